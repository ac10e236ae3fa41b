mod in_project;

use turnback_agents::setup;
use turnback_engine::error::{ErrorCode, Result};
use turnback_engine::lanes;
use turnback_engine::project::{Place, configuration};
use turnback_engine::store::Store;
use turnback_engine::timeline::Checkpoint;
use turnback_engine::version::version;
use turnback_engine::workspace::{LanePath, unspell};
use turnback_feed::index::Index;
use turnback_protocol::{
    AgentStatus, FolderParams, Gap, HookState, Problem, Status, WatcherState, methods,
};

use super::{Handler, Request};

const MAX_GAPS: usize = 100;
const IDLE: &str = "idle until a session or an editor opens this folder";
const NOTHING_PROTECTED: &str = "nothing yet; that begins with an agent's first session here";
const LATE: &str = "watching for changes, and scanning around commands";

impl Handler for methods::Status {
    fn handle(request: &Request, params: FolderParams) -> Result<Status> {
        let engine = request.engine();
        let place = engine.recorded_place(&params.folder)?;
        let capture = match capture(&place) {
            Err(error) if error.code == ErrorCode::StoreDamaged => None,
            capture => capture?,
        };
        let Capture { watcher, watcher_message, gaps, protection, unprotected } =
            capture.unwrap_or_else(Capture::none);
        let store = &place.project.store;
        let mut problems = engine.problems.recent();
        let copies = Store::damaged_copies(store).into_iter();
        let set_aside =
            copies.map(|it| format!("A damaged store has been set aside in {}", it.display()));
        for message in set_aside.chain(configuration(&engine.home).problems()) {
            problems.retain(|problem| problem.message != message);
            problems.push(Problem { time: jiff::Timestamp::now().to_string(), message });
        }
        let environment = request.environment();
        let mut agents = setup::status(&engine.home, &environment);
        let files = agents.iter().map(|agent| agent.settings.clone().into());
        let caller = &request.caller;
        caller.settings.add(files.chain([engine.home.hook_program()]), &caller.outbox);
        // Setting up cannot mend what a project's own settings do.
        let to_set_up = names(&agents, &[HookState::Missing, HookState::Broken]);
        for agent in &mut agents {
            in_project::check(&place, &unspell(&params.folder), &environment, agent)?;
        }
        agents.iter_mut().for_each(|agent| caller.adapt(&mut agent.message));
        problems.iter_mut().for_each(|problem| caller.adapt(&mut problem.message));
        let with = |states| names(&agents, states);
        Ok(Status {
            version: version().into(),
            pid: std::process::id(),
            store: store.display().to_string(),
            store_bytes: Store::file_bytes(store) + Index::of(&place.project).bytes(),
            lane: place.root.display().to_string(),
            watcher,
            watcher_message,
            recording: !with(&[HookState::Installed]).is_empty(),
            to_set_up,
            to_remove: with(&[HookState::Installed, HookState::AwaitingTrust, HookState::Broken]),
            agents,
            protection,
            unprotected,
            gaps,
            problems,
            log: engine.home.log().display().to_string(),
        })
    }
}

fn names(agents: &[AgentStatus], states: &[HookState]) -> Vec<String> {
    let found = agents.iter().filter(|agent| states.contains(&agent.hooks));
    found.map(|agent| agent.name.clone()).collect()
}

struct Capture {
    watcher: WatcherState,
    watcher_message: String,
    gaps: Vec<Gap>,
    protection: String,
    unprotected: Vec<Gap>,
}

impl Capture {
    fn none() -> Self {
        let (watcher_message, protection) = (IDLE.into(), NOTHING_PROTECTED.into());
        Self {
            watcher: WatcherState::Idle,
            watcher_message,
            gaps: Vec::new(),
            protection,
            unprotected: Vec::new(),
        }
    }
}

/// `None` for a lane that is not recorded.
fn capture(place: &Place) -> Result<Option<Capture>> {
    if !place.project.has_history() {
        return Ok(None);
    }
    lanes::upkeep::clear_abandoned(&place.project)?;
    place.project.run(|worker| {
        worker.catch_up()?;
        let Some(id) = place.lane(worker.store())? else {
            return Ok(None);
        };
        let calls = Checkpoint::missed_calls(worker.store(), id, MAX_GAPS)?;
        let (config, home) = (worker.config(), worker.project.home.clone());
        let (lane, store) = worker.lane_and_store(id)?;
        if !lane.is_in_use() {
            lane.configure(&config.capture, home.root());
        }
        let (protection, unprotected) = match lane.size() {
            Some(_) => lane.protection(store)?,
            None => (NOTHING_PROTECTED.into(), Vec::new()),
        };
        let gap = |(path, reason): (LanePath, _)| Gap {
            path: Some(path.to_string()),
            reason,
            ..Gap::default()
        };
        let unprotected = unprotected.into_iter().take(MAX_GAPS).map(gap).collect();
        let (watcher, watcher_message) = match lane.why_unwatched() {
            _ if !lane.is_in_use() => (WatcherState::Idle, IDLE.into()),
            Some(reason) => (WatcherState::Scanning, format!("not watching: {reason}")),
            None if lane.has_late_watcher() => (WatcherState::Watching, LATE.into()),
            None => (WatcherState::Watching, "watching for changes".into()),
        };
        let mut gaps = Vec::from_iter(lane.gaps().take(MAX_GAPS).map(|(path, skip)| Gap {
            path: Some(path.to_string()),
            reason: format!("not captured ({})", skip.cause()),
            ..Gap::default()
        }));
        let finished = calls.iter().filter(|call| !call.is_unfinished());
        gaps.extend(Checkpoint::labelled_gaps(worker.store(), finished)?);
        Ok(Some(Capture { watcher, watcher_message, gaps, protection, unprotected }))
    })
}
