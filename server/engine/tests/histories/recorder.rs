//! An engine for one history's folder, told and asked what the daemon would tell and ask it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use turnback_engine::agent::{Environment, OTHER};
use turnback_engine::home::Home;
use turnback_engine::project::{ClientId, Engine, Place, Worker};
use turnback_engine::record;
use turnback_engine::review::{self, Hunk, Reviewer};
use turnback_engine::rollback::{self, Applied, Prepared};
use turnback_engine::store::Store;
use turnback_engine::timeline::{
    Call, CallResult, CallStatus, Effect, HookEvent, HookKind, Limits, Outcome, Session,
};
use turnback_engine::workspace::{Depth, LaneRow, State};
use turnback_protocol::{GoBack, RunOutcome};

use crate::edits::ACTORS;

/// While this file is in the batch's folder, the writer takes nothing in.
pub const BUSY: &str = "busy";

const EDITOR: ClientId = ClientId(1);

#[derive(Clone, Debug, PartialEq)]
pub struct Pending {
    pub id: String,
    /// It is text, and nobody has edited or moved it since.
    pub is_plain: bool,
}

pub struct Recorder {
    engine: Engine,
    place: Place,
    busy: PathBuf,
}

impl Recorder {
    /// `batch` is the folder in which the histories of this process keep their stores.
    pub fn new(batch: &Path, root: &Path) -> Self {
        let engine = Engine::new(Home::create(&batch.join("turnback")).unwrap(), |_| Box::new(()));
        let place = engine.place(root.to_str().unwrap()).unwrap();
        Self { engine, place, busy: batch.join(BUSY) }
    }

    pub fn prompt(&self, session: &str, text: String) {
        self.record(session, HookKind::Prompted { id: None, text });
    }

    pub fn begin(&self, session: &str, call: Call) {
        self.record(session, HookKind::CallStarted(call));
    }

    pub fn end(&self, session: &str, call: Call) {
        let result = CallResult { status: CallStatus::Done, output: String::new(), subagent: None };
        self.record(session, HookKind::BatchEnded(vec![(call, result)]));
    }

    pub fn stop(&self, session: &str) {
        let outcome = Outcome::new(RunOutcome::Completed, None);
        self.record(session, HookKind::Stopped { background: None, outcome });
    }

    fn record(&self, session: &str, kind: HookKind) {
        let event = HookEvent {
            session: session.into(),
            cwd: self.place.root.clone(),
            transcript: None,
            subagent: None,
            model: None,
            limits: Limits::default(),
            kind,
        };
        record::record_event(&self.place, OTHER, event, None, Arc::default()).unwrap();
    }

    /// Returns the name of the checkpoint.
    pub fn mark(&self, session: &'static str) -> String {
        let root = self.place.root.clone();
        let job = move |worker: &mut _| record::mark(worker, &root, Some(session), "Checkpoint");
        self.place.project.run(job).unwrap().name
    }

    pub fn type_in(&self, file: &Path) {
        self.engine.note_edit(EDITOR, file);
        self.catch_up();
    }

    pub fn report_save(&self, file: &Path) {
        self.engine.note_save(EDITOR, file, Some(fs::read_to_string(file).unwrap()));
        self.catch_up();
    }

    /// As under a long job, an event waits for a while and then lets its agent go on.
    pub fn become_busy(&self) {
        fs::write(&self.busy, "").unwrap();
    }

    /// Returns once all that has been reported is taken in.
    pub fn catch_up(&self) {
        let _ = fs::remove_file(&self.busy);
        self.place.project.run(|worker| worker.catch_up()).unwrap();
    }

    /// A protected file's state as if it were a source's.
    pub fn as_read(&self, state: State) -> State {
        self.place.project.read_stored(|store| state.as_read(store)).unwrap()
    }

    /// The hunks that are left to review.
    pub fn hunks(&self) -> Vec<Pending> {
        let root = self.place.root.clone();
        let job = move |worker: &mut Worker| {
            let lane = LaneRow::find_or_add(worker.store(), &root)?;
            worker.snapshot(lane, Depth::Watched).map(|_| lane)
        };
        let lane = self.place.project.run(job).unwrap();
        let read = |store: &Store| {
            let mut hunks = Vec::new();
            for file in Reviewer::new(store, lane)?.files()? {
                hunks.extend(file.trace.hunks().map(|it| Pending {
                    id: it.id(&file.path),
                    is_plain: !it.is_edited && !it.is_binary && !file.is_from_before_move(it),
                }));
            }
            Ok(hunks)
        };
        self.place.project.read_stored(read).unwrap()
    }

    pub fn keep(&self, ids: Vec<String>) {
        let job = |worker: &mut Worker| {
            let store = worker.store();
            for (file, ids) in
                Reviewer::new(store, self.place.lane(store)?.unwrap())?.files_of(&ids)?
            {
                review::keep_hunks(store, &file.find(&ids, Hunk::edits_in)?)?;
            }
            Ok(())
        };
        self.place.project.run_recorded(job).unwrap();
    }

    /// The ids of those that do not conflict.
    pub fn planned_hunks(&self, request: &GoBack) -> Vec<String> {
        let plan = self.preview(request);
        let read = |store: &Store| {
            let hunks = plan
                .paths
                .iter()
                .flat_map(|file| rollback::planned_hunks(store, plan.lane.id, file).unwrap());
            Ok(hunks.filter(|hunk| !hunk.conflicts).map(|hunk| hunk.id).collect())
        };
        self.place.project.read_stored(read).unwrap()
    }

    /// The actor in whose timeline the plan gets its checkpoint.
    pub fn session_of(&self, plan: &Prepared) -> usize {
        let is_it = |actor: &&str| {
            let found = self.place.project.read(|store| Session::find(store, Some(actor), None));
            found.is_ok_and(|it| it.id == plan.timeline.session.id)
        };
        ACTORS.iter().position(is_it).unwrap()
    }

    pub fn preview(&self, request: &GoBack) -> Prepared {
        rollback::preview(&self.place, request).unwrap()
    }

    /// Returns what was carried out, and the name of its checkpoint if there was anything to do.
    pub fn apply(&self, request: GoBack, preview: &Prepared) -> (Prepared, Option<String>) {
        let environment = Environment::default();
        match rollback::apply(&self.place, &environment, &request, &preview.id).unwrap() {
            Applied::Done(plan, done) => (plan, done.checkpoint),
            Applied::Stale(plan) => panic!("the plan has changed to {:#?}", plan.paths),
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.busy);
        self.engine.finish();
        let _ = fs::remove_dir_all(self.place.project.store.parent().unwrap());
    }
}

/// A command, or with an `effect` that names what it writes, a file tool.
pub fn call(id: String, subject: &str, effect: Effect) -> Call {
    Call {
        id,
        tool: "Tool".into(),
        input: Default::default(),
        subject: subject.into(),
        is_command: effect == Effect::Unknown,
        effect,
        inside: None,
    }
}
