//! Snapshots the present and plans a request. Nothing in the lane is written.

mod beyond_snapshots;
mod disk;
mod goal;
mod remarks;
mod repository;
mod transitions;
mod venue;
mod whose;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use turnback_protocol::{Form, Gap, GoBack, Scope, Verdict};

use self::disk::Disk;
use self::goal::{Goal, calls_undone, find_target, goal, new_head};
use self::remarks::{gaps, notes, title};
pub use self::transitions::plan_transitions;
pub use self::whose::others_affected;
use super::plan::{self, Choices, PathPlan, Selector, Steps};
use crate::conversation::tabs;
use crate::error::{Error, Result};
use crate::lanes::undo::Reversal;
use crate::project::Worker;
use crate::record::follow;
use crate::store::{Moment, Store};
use crate::timeline::{
    CheckpointId, Circumstances, Native, Position, Session, SessionId, Target, Timeline,
};
use crate::workspace::{Depth, Lane, LaneId, LanePath, LaneRow, Skip, State, resolve, unspell};

/// A plan, with all that a person needs to judge it.
pub struct Prepared {
    /// Changes when the plan does.
    pub id: String,
    pub timeline: Timeline,
    pub lane: LaneRow,
    /// The moment of the snapshot that it starts from.
    pub now: Moment,
    pub title: String,
    pub paths: Vec<PathPlan>,
    pub gaps: Vec<Gap>,
    pub notes: Vec<String>,
    pub unsaved: BTreeSet<PathBuf>,
    /// Where the head moves to, if it does.
    pub head: Option<Option<Position>>,
    /// The operation that it reverses.
    pub redoes: Option<CheckpointId>,
    /// The lane that it lands, and the moment of that lane's snapshot.
    pub landed: Option<(LaneId, Moment)>,
    /// The commit that it makes.
    pub reversal: Option<Reversal>,
}

impl Prepared {
    pub fn writes(&self) -> impl Iterator<Item = &PathPlan> {
        self.paths.iter().filter(|plan| plan.is_listed() && plan.verdict.writes())
    }

    pub fn is_partial(&self) -> bool {
        !self.gaps.is_empty() || self.paths.iter().any(PathPlan::is_partial)
    }
}

pub fn preview(worker: &mut Worker, root: &Path, request: &GoBack) -> Result<Prepared> {
    let mut prepared = match request.form {
        Form::Land | Form::Undo => transitions::preview(worker, root, request)?,
        _ => going_back(worker, root, request)?,
    };
    if prepared.head.is_some()
        && tabs::has_tab(&worker.project.home, &prepared.timeline.session.name)
    {
        prepared.notes.push(tabs::RESTART_WARNING.into());
    }
    prepared.id = digest(&prepared);
    Ok(prepared)
}

fn going_back(worker: &mut Worker, root: &Path, request: &GoBack) -> Result<Prepared> {
    let here = LaneRow::find(worker.store(), root)?.map(|lane| lane.id);
    let target = find_target(worker, here, request)?;
    let goal = goal(&target, request)?;
    whose::require_others_at_rest(worker, &target, request)?;
    let venue = venue::choose(worker, &target, &goal, here, request)?;
    let lane = venue.lane;
    let select = |store: &Store| match request.scope {
        Scope::ChatOnly => Ok(Steps::new()),
        _ => {
            let mut steps =
                repository::with_whole_merges(store, lane, &target, &goal, request.form)?;
            beyond_snapshots::keep_only_copies(&mut steps, &calls_undone(store, &target, &goal)?);
            Ok(steps)
        }
    };
    let (plan, steps) = plan_request(worker, lane, venue.timeline, request, select)?;
    let chosen = choices(worker.lane(lane)?, &steps, request)?;
    let store = worker.store();
    let mut gaps = gaps(store, &target, &goal, request, &plan.paths)?;
    let calls = calls_undone(store, &target, &goal)?;
    let running = beyond_snapshots::notes(worker, &calls);
    gaps.extend(beyond_snapshots::gaps(worker, calls, request, &chosen, &steps)?);
    gaps.extend(repository::gaps(store, &target, &goal, request, &plan, &chosen)?);
    let moves_head =
        request.scope != Scope::FilesOnly && request.paths.is_empty() && !venue.is_copy;
    let whose = whose::notes(store, lane, &target, &goal, request)?;
    let notes = [whose, venue.notes, notes(store, lane, &target, &goal, &steps)?, running].concat();
    Ok(Prepared {
        title: title(&target, &goal, request),
        gaps,
        notes,
        head: if moves_head { new_head(store, &target.timeline, &goal)? } else { None },
        redoes: if let Goal::Redo(operation) = &goal { Some(operation.id) } else { None },
        ..plan
    })
}

/// Snapshots the lane and plans the steps that `select` then gives. The rest is for the caller to fill in.
fn plan_request(
    worker: &mut Worker,
    lane: LaneId,
    timeline: Timeline,
    request: &GoBack,
    select: impl Fn(&Store) -> Result<Steps>,
) -> Result<(Prepared, Steps)> {
    worker
        .snapshot(lane, if request.form == Form::Exact { Depth::Full } else { Depth::Watched })?;
    // The watcher is not trusted with the paths that may be written, and some may be ignored by now.
    let planned = select(worker.store())?.into_iter().filter(|(_, steps)| steps.needs_capture());
    let mut planned: BTreeSet<_> = planned.map(|(path, _)| path).collect();
    // A mere preview must not store a forgotten file again.
    let present = worker.lane(lane)?;
    planned.retain(|path| present.state(path) != State::Skipped(Skip::Forgotten));
    let now = worker.snapshot_with(lane, Depth::Watched, planned, &Circumstances::default())?;
    worker.commit()?;

    let editors = worker.project.editors.clone();
    let (lane, store) = worker.lane_and_store(lane)?;
    let steps = select(store)?;
    let paths = plan::plan(&Disk { lane, store }, &steps, &choices(lane, &steps, request)?)?;
    let at_stake = paths
        .iter()
        .filter(|plan| plan.is_listed() && !matches!(plan.verdict, Verdict::Keep | Verdict::Stay));
    let at_stake: BTreeSet<_> = at_stake.map(|plan| plan.path.on_disk(lane.root())).collect();
    let prepared = Prepared {
        id: String::new(),
        timeline,
        lane: LaneRow::get(store, lane.id)?,
        now,
        title: String::new(),
        paths,
        gaps: Vec::new(),
        notes: Vec::new(),
        unsaved: editors.unsaved(|file| at_stake.contains(file)),
        head: None,
        redoes: None,
        landed: None,
        reversal: None,
    };
    Ok((prepared, steps))
}

/// Looks the target up once its session's transcripts have been read to the end.
pub fn fresh_target(
    worker: &mut Worker,
    find: impl Fn(&Store) -> Result<Target>,
) -> Result<Target> {
    worker.catch_up()?;
    worker.commit()?;
    fresh_timeline(worker, find(worker.store())?.timeline.session.id)?;
    find(worker.store())
}

pub fn fresh_timeline(worker: &mut Worker, session: SessionId) -> Result<Timeline> {
    worker.catch_up()?;
    for native in Native::of_session(worker.store(), session)? {
        follow::keep_up(worker, native.id)?;
    }
    worker.commit()?;
    Timeline::load(worker.store(), Session::get(worker.store(), session)?)
}

fn choices(lane: &Lane, steps: &Steps, request: &GoBack) -> Result<Choices> {
    let name = |path: &String| {
        let path = lane.root().join(unspell(path));
        if resolve(&path) == lane.root() { LanePath::ROOT } else { lane.name(&path) }
    };
    for path in request.paths.iter().chain(&request.include).chain(&request.exclude) {
        let selector = Selector::new([name(path)]);
        if lane.root().join(unspell(path)).symlink_metadata().is_err()
            && lane.state(&name(path)).skip().is_none()
            && !steps.contains_key(&name(path))
            && !steps.keys().any(|step| selector.covers(step))
        {
            return Err(Error::bad_input(
                format!("{path} does not exist, and is not among the changes"),
                "Check the spelling against a preview without it.",
            ));
        }
    }
    let selector = |paths: &[String]| Selector::new(paths.iter().map(name));
    Ok(Choices {
        only: selector(&request.paths),
        exclude: selector(&request.exclude),
        include: selector(&request.include),
        overwrite: selector(&request.overwrite),
    })
}

/// A kept file may go on changing, as a log does, without making the preview stale.
fn digest(prepared: &Prepared) -> String {
    let mut hasher = blake3::Hasher::new();
    hasher.update(
        format!("{} {:?} {:?}", prepared.title, prepared.lane.id, prepared.head).as_bytes(),
    );
    for plan in prepared.paths.iter().filter(|plan| plan.is_listed()) {
        if !matches!(plan.verdict, Verdict::Keep | Verdict::Stay) {
            hasher.update(
                format!("{:?}", (&plan.path, plan.verdict, plan.now, plan.wanted)).as_bytes(),
            );
        }
    }
    hasher.finalize().to_hex()[..16].to_owned()
}
