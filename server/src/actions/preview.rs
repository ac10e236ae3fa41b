//! Snapshots the present and plans a request. Nothing in the lane is written.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rusqlite::params;
use turnback_protocol::{Form, Gap, GoBack, Scope, Verdict};

use super::{Worker, follow};
use crate::error::{Error, ErrorCode, Result};
use crate::rollback::{self, Choices, PathPlan, Present, Selector, Steps};
use crate::store::{Moment, ObjectId, Store};
use crate::timeline::{
    Change, Checkpoint, CheckpointId, Circumstances, Flips, History, Native, Owner, Point,
    Position, Session, SessionId, Target,
};
use crate::workspace::{Depth, Lane, LaneId, LanePath, LaneRow, State, resolve, unspell};

/// A plan, with all that a person needs to judge it.
pub struct Prepared {
    /// Changes when the plan does.
    pub id: String,
    pub history: History,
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
}

impl Prepared {
    pub fn writes(&self) -> impl Iterator<Item = &PathPlan> {
        self.paths.iter().filter(|plan| plan.is_listed() && plan.verdict.writes())
    }

    pub fn is_partial(&self) -> bool {
        !self.gaps.is_empty() || self.paths.iter().any(PathPlan::is_blocked)
    }
}

/// What a request asks for, before the disk is looked at.
enum Goal {
    Point(Point),
    Revert,
    Redo(Box<Checkpoint>),
}

pub fn preview(worker: &mut Worker, root: &Path, request: &GoBack) -> Result<Prepared> {
    let here = LaneRow::find(worker.store(), root)?.map(|lane| lane.id);
    let target = find_target(worker, here, request)?;
    let goal = goal(&target, request)?;
    let lane = choose_lane(worker.store(), &target, &goal, here)?;
    let depth = if request.form == Form::Exact { Depth::Full } else { Depth::Watched };
    worker.look(lane, depth)?;
    let select = |store: &Store| match request.scope {
        Scope::ChatOnly => Ok(Steps::new()),
        _ => steps(store, lane, &target, &goal, request.form),
    };
    // The watcher is not trusted with the paths that may be written, and some may be ignored by now.
    let planned = select(worker.store())?.into_iter().filter(|(_, steps)| steps.needs_capture());
    let now = worker.look_with(
        lane,
        Depth::Watched,
        planned.map(|(path, _)| path).collect(),
        &Circumstances::default(),
    )?;
    worker.commit()?;

    let editors = worker.project.editors.clone();
    let (lane, store) = worker.lane_and_store(lane)?;
    let steps = select(store)?;
    let paths = rollback::plan(&Disk { lane, store }, &steps, &choices(lane, &steps, request)?)?;
    let at_stake = paths
        .iter()
        .filter(|plan| plan.is_listed() && !matches!(plan.verdict, Verdict::Keep | Verdict::Stay));
    let at_stake: BTreeSet<_> = at_stake.map(|plan| plan.path.on_disk(lane.root())).collect();
    let moves_head = request.scope != Scope::FilesOnly && request.paths.is_empty();
    let mut prepared = Prepared {
        id: String::new(),
        lane: LaneRow::get(store, lane.id)?,
        now,
        title: title(&target, &goal, request),
        gaps: gaps(store, &target, &goal, request, &paths)?,
        notes: notes(store, lane.id, &target, &goal, &steps)?,
        unsaved: editors.unsaved(|file| at_stake.contains(file)),
        head: if moves_head { new_head(store, &target.history, &goal)? } else { None },
        redoes: if let Goal::Redo(operation) = &goal { Some(operation.id) } else { None },
        history: target.history,
        paths,
    };
    prepared.id = digest(&prepared);
    Ok(prepared)
}

/// Looks the target up once its session's transcripts have been read to the end.
pub(super) fn fresh_target(
    worker: &mut Worker,
    find: impl Fn(&Store) -> Result<Target>,
) -> Result<Target> {
    worker.catch_up()?;
    worker.commit()?;
    fresh_history(worker, find(worker.store())?.history.session.id)?;
    find(worker.store())
}

pub(super) fn fresh_history(worker: &mut Worker, session: SessionId) -> Result<History> {
    worker.catch_up()?;
    for native in Native::of_session(worker.store(), session)? {
        follow::keep_up(worker, native.id)?;
    }
    worker.commit()?;
    History::load(worker.store(), Session::get(worker.store(), session)?)
}

fn find_target(worker: &mut Worker, lane: Option<LaneId>, request: &GoBack) -> Result<Target> {
    let session = request.session.as_deref();
    let target = fresh_target(worker, |store| match (&request.checkpoint, request.form) {
        (Some(name), _) => Target::find(store, lane, session, name),
        (None, Form::Redo) => {
            Target::find(store, lane, None, &newest_operation(store, lane, session)?.name)
        }
        (None, _) => {
            Err(Error::bad_input("No checkpoint was given", "`turnback timeline` lists them."))
        }
    })?;
    target.history.require_rest()?;
    Ok(target)
}

fn newest_operation(
    store: &Store,
    lane: Option<LaneId>,
    session: Option<&str>,
) -> Result<Checkpoint> {
    let session = session.map(|name| Session::find(store, Some(name), lane)).transpose()?;
    let standing = "operation != 'null' AND NOT operation ->> 'undone' AND operation ->> 'form' != 'redo'
                    AND coalesce(session = ?2, lane = ?1 OR session IN (SELECT id FROM sessions WHERE lane = ?1))
                    ORDER BY id DESC LIMIT 1";
    Checkpoint::select(store, standing, params![lane, session.map(|session| session.id)])?
        .pop()
        .ok_or_else(|| {
            Error::not_found(
                "There is no rollback or revert to redo",
                "`turnback timeline` shows what has been done.",
            )
        })
}

fn goal(target: &Target, request: &GoBack) -> Result<Goal> {
    let operation = target
        .checkpoint
        .as_ref()
        .filter(|found| found.operation.as_ref().is_some_and(|it| it.form.is_some()));
    match (request.form, operation) {
        (Form::Redo | Form::Revert, Some(operation)) => Ok(Goal::Redo(Box::new(operation.clone()))),
        (Form::Redo, None) => Err(Error::bad_input(
            format!("{} is not a rollback or revert", target.title()),
            "To go forward to it, roll back to it.",
        )),
        (Form::Revert, None) => Ok(Goal::Revert),
        (Form::Exact, _) if !target.point(request.before).live => Err(Error::new(
            ErrorCode::NotRecorded,
            format!("There is no snapshot of {}", target.title()),
            "Roll back without --exact, which reverses the edits that the transcript records.",
        )),
        (Form::Rollback | Form::Exact, _) => Ok(Goal::Point(target.point(request.before))),
    }
}

/// The calls that a goal takes back, whether or not their changes are known.
fn calls_undone(store: &Store, target: &Target, goal: &Goal) -> Result<Vec<Checkpoint>> {
    let point = match goal {
        Goal::Point(point) => point,
        Goal::Revert => return Ok(target.members().into_iter().cloned().collect()),
        Goal::Redo(operation) => return Ok(vec![Checkpoint::clone(operation)]),
    };
    let mut calls = Vec::new();
    for (session, until) in target.history.lineage(store)? {
        let later = "session = ? AND after > ? AND after <= ? AND kind IN ('tool', 'rollback')";
        calls.extend(Checkpoint::select(store, later, params![session, point.moment, until])?);
    }
    calls.sort_by_key(|call| call.after);
    Ok(calls)
}

/// The lanes in which those calls changed something.
fn lanes_changed(store: &Store, target: &Target, goal: &Goal) -> Result<BTreeSet<LaneId>> {
    let calls: Vec<_> = calls_undone(store, target, goal)?.iter().map(|call| call.id).collect();
    Change::lanes_of(store, &calls)
}

/// One lane is written at a time: the one that the person is in, if the session has changed it.
fn choose_lane(
    store: &Store,
    target: &Target,
    goal: &Goal,
    here: Option<LaneId>,
) -> Result<LaneId> {
    let lanes = lanes_changed(store, target, goal)?;
    let own = target.lane();
    let preferred = here.into_iter().chain([own]).find(|lane| lanes.contains(lane));
    Ok(preferred.or(lanes.first().copied()).unwrap_or(own))
}

fn steps(store: &Store, lane: LaneId, target: &Target, goal: &Goal, form: Form) -> Result<Steps> {
    let since = |moment| Change::between(store, lane, moment, Moment::END);
    Ok(match goal {
        Goal::Point(point) => {
            let changes = Change::touched_since(store, lane, point.moment)?;
            let flips = Flips::of(store, &changes)?;
            match form {
                Form::Exact => rollback::exact(&changes, &flips, point.moment),
                _ => rollback::rollback(
                    &changes,
                    &flips,
                    &target.history.lineage(store)?,
                    point.moment,
                ),
            }
        }
        Goal::Revert => {
            let (from, to) = (target.point(true).moment, target.point(false).moment);
            let (later, session) = (since(from)?, target.contents.run.session);
            let mut own = Change::of_checkpoints(store, &target.member_ids())?;
            own.retain(|change| change.lane == lane);
            let unsure =
                later.iter().filter(|change| change.checkpoint.is_none() && change.at <= to);
            own.extend(unsure.filter(|change| change.sessions.contains(&session)).cloned());
            own.sort_by_key(|change| (change.at, change.id));
            rollback::revert(&own, &later, &Flips::of(store, &own)?)
        }
        Goal::Redo(operation) => {
            let written = Change::of_checkpoints(store, &[operation.id])?;
            let flipped = Change::flipped_at(store, operation.after)?;
            let flips = Flips::of(store, written.iter().chain(&flipped))?;
            rollback::redo(&written, &flipped, &since(operation.after)?, &flips, operation.after)
        }
    })
}

fn choices(lane: &Lane, steps: &Steps, request: &GoBack) -> Result<Choices> {
    let name = |path: &String| {
        let path = lane.root().join(unspell(path));
        if resolve(&path) == lane.root() { LanePath::ROOT } else { lane.name(&path) }
    };
    for path in request.paths.iter().chain(&request.include).chain(&request.exclude) {
        let selector = Selector::new([name(path)]);
        if lane.root().join(unspell(path)).symlink_metadata().is_err()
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

fn new_head(store: &Store, history: &History, goal: &Goal) -> Result<Option<Option<Position>>> {
    let wanted = match goal {
        Goal::Point(point) => point.position,
        Goal::Redo(checkpoint) => match &checkpoint.operation {
            Some(operation) if operation.head_before != operation.head_after => {
                operation.head_before
            }
            _ => return Ok(None),
        },
        Goal::Revert => return Ok(None),
    };
    let pinned =
        |position: Option<Position>| position.map(|position| position.pinned(store)).transpose();
    Ok((pinned(wanted)? != pinned(history.session.head)?).then_some(wanted))
}

fn title(target: &Target, goal: &Goal, request: &GoBack) -> String {
    let side = if request.before {
        "before "
    } else if target.checkpoint.is_none() {
        "the end of "
    } else {
        ""
    };
    match (goal, request.form) {
        (Goal::Point(_), Form::Exact) => format!("Restore everything to {side}{}", target.title()),
        (Goal::Point(_), _) => format!("Roll back to {side}{}", target.title()),
        (Goal::Revert, _) => format!("Revert {}", target.title()),
        (Goal::Redo(_), _) => format!("Redo: take back {}", target.title()),
    }
}

fn gaps(
    store: &Store,
    target: &Target,
    goal: &Goal,
    request: &GoBack,
    paths: &[PathPlan],
) -> Result<Vec<Gap>> {
    let mut gaps = Vec::new();
    if request.scope != Scope::ChatOnly && request.form != Form::Exact {
        let calls = calls_undone(store, target, goal)?;
        gaps.extend(Checkpoint::labelled_gaps(store, &calls)?);
    }
    for plan in paths.iter().filter(|plan| plan.is_blocked()) {
        for (call, reason) in &plan.failed {
            let call = Checkpoint::get(store, *call)?;
            gaps.push(call.gap_at(Some(&plan.path), format!("{}: {reason}", call.label())));
        }
    }
    Ok(gaps)
}

fn notes(
    store: &Store,
    lane: LaneId,
    target: &Target,
    goal: &Goal,
    steps: &Steps,
) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    let then = LaneRow::head_at(store, lane, target.point(true).moment)?;
    if let Some((then, now)) =
        then.zip(LaneRow::head_at(store, lane, Moment::END)?).filter(|(then, now)| then != now)
    {
        notes.push(format!("Git's HEAD was at {then}, and stays at {now}."));
    }
    if steps.values().any(|steps| steps.is_switched_away()) {
        let (from, lane) = (target.point(true).moment, LaneRow::get(store, lane)?);
        let mut changes = Change::between(store, lane.id, from, Moment::END)?;
        changes.retain(|change| change.owner == Owner::Switch);
        let left = changes
            .first()
            .map(|switch| LaneRow::head_at(store, lane.id, Moment(switch.at.0 - 1)))
            .transpose()?;
        let left = left
            .flatten()
            .and_then(|head| head.branch.or(head.commit))
            .unwrap_or_else(|| "BRANCH".into());
        notes.push(format!(
            "The agent's work is on {left}. Switch back to roll it back, or open it in a new lane with `git worktree add FOLDER {left}`."
        ));
    }
    for other in lanes_changed(store, target, goal)?.into_iter().filter(|other| *other != lane) {
        let root = LaneRow::get(store, other)?.root;
        notes.push(format!(
            "The session also changed {}. Go back in that folder to undo it there.",
            root.display()
        ));
    }
    if matches!(goal, Goal::Point(_))
        && target.checkpoint.as_ref().is_some_and(|checkpoint| checkpoint.by_subagent)
    {
        notes.push("A conversation cannot resume inside a subagent, so it goes back to before the subagent's start.".into());
    }
    if target.history.session.agent.is_empty() && steps.is_empty() {
        notes.push("No agent has worked in this session. To undo your own changes, restore everything (--exact).".into());
    }
    Ok(notes)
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

struct Disk<'a> {
    lane: &'a Lane,
    store: &'a Store,
}

impl Present for Disk<'_> {
    fn state(&self, path: &LanePath) -> State {
        self.lane.state(path)
    }

    fn is_linked(&self, path: &LanePath) -> bool {
        self.lane.is_linked(path)
    }

    fn list(&self, folder: &LanePath) -> Option<Vec<LanePath>> {
        self.lane.list(folder)
    }

    fn read(&self, content: ObjectId) -> Result<Vec<u8>> {
        self.store.get(content)
    }

    fn keep(&self, content: &[u8]) -> Result<ObjectId> {
        self.store.put(content)
    }
}
