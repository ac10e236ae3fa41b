//! What a request asks for, as far as the history tells: its target, its steps and its new head.

use std::collections::BTreeSet;

use turnback_protocol::{Form, GoBack};

use super::asker::Asker;
use crate::error::{Error, Result};
use crate::plan::{self, Steps};
use crate::project::Worker;
use crate::record::fresh_target;
use crate::store::{Moment, Store};
use crate::timeline::holdings::Holdings;
use crate::timeline::{
    Change, Checkpoint, Flips, Operation, Point, Position, Session, Target, Timeline, path_to,
};
use crate::workspace::LaneId;

/// A request, with its names looked up.
pub struct Aim<'a> {
    pub request: &'a GoBack,
    pub target: Target,
    pub goal: Goal,
    /// The agent asks for its own work to be undone.
    pub asker: Option<Asker>,
}

pub enum Goal {
    Point(Point),
    Revert,
    Redo(Box<Checkpoint>),
}

impl<'a> Aim<'a> {
    /// `here` is the lane that the person is in.
    pub fn of(worker: &mut Worker, here: Option<LaneId>, request: &'a GoBack) -> Result<Self> {
        let session = request.session.as_deref();
        let asker = Asker::of(worker, request)?;
        let asking_run = asker.as_ref().map(|Asker(call)| call.run);
        let is_last = request.checkpoint.as_deref() == Some(Target::LAST);
        let mut target = fresh_target(worker, |store| match (&request.checkpoint, request.form) {
            _ if is_last => Target::last(store, here, session, asking_run),
            (Some(name), Form::Rollback | Form::Exact) => {
                Target::find_or_time(store, here, session, name)
            }
            (Some(name), _) => Target::find(store, here, session, name),
            (None, Form::Redo) => {
                let session = session.or(asker.as_ref().and(request.caller.as_deref()));
                Target::find(store, here, None, &newest_operation(store, here, session)?.name)
            }
            (None, _) => {
                Err(Error::bad_input("No checkpoint was given", "`turnback timeline` lists them."))
            }
        })?;
        let (mut goal, asker) =
            (goal(&target, request)?, asker.filter(|it| it.owns(&target, request)));
        if let Some(asker) = &asker {
            target.spares_other_sessions = true;
            // Going back to before the last run would undo the run that asks as well.
            if is_last && request.before && asker.has_changed_anything_in_its_run(worker.store())? {
                goal = Goal::Revert;
            }
        }
        Ok(Self { request, target, goal, asker })
    }
}

fn newest_operation(store: &Store, lane: Option<LaneId>, name: Option<&str>) -> Result<Checkpoint> {
    let session = name.map(|name| Session::find(store, Some(name), lane)).transpose()?;
    let standing = "operation != 'null' AND NOT operation ->> 'undone' AND operation ->> 'form' != 'redo'
                    AND coalesce(session = ?2, lane = ?1 OR session IN (SELECT id FROM sessions WHERE lane = ?1))
                    ORDER BY id DESC LIMIT 1";
    let newest = Checkpoint::select(store, standing, (lane, session.map(|it| it.id)))?.pop();
    let hint = "`turnback timeline` shows what has been done.";
    newest.ok_or_else(|| Error::not_found("There is no rollback or revert to redo", hint))
}

fn goal(target: &Target, request: &GoBack) -> Result<Goal> {
    let has_form = |it: &&Checkpoint| it.operation.as_ref().is_some_and(|it| it.form.is_some());
    let operation = target.checkpoint.as_ref().filter(has_form);
    match (request.form, operation) {
        (Form::Redo, Some(found)) if found.operation.as_ref().is_some_and(|it| it.undone) => {
            Err(Error::bad_input(
                format!("{} has already been undone", target.title()),
                "`turnback timeline` shows what has been done since.",
            ))
        }
        (Form::Redo | Form::Revert, Some(operation)) => Ok(Goal::Redo(Box::new(operation.clone()))),
        (Form::Redo, None) => Err(Error::bad_input(
            format!("{} is not a rollback or revert", target.title()),
            "To go forward to it, roll back to it.",
        )),
        (Form::Revert, None) => Ok(Goal::Revert),
        (Form::Exact, _) if !target.point(request.before).has_snapshot => Err(target.no_snapshot(
            "Roll back without --exact, which reverses the edits that the transcript records.",
        )),
        _ => Ok(Goal::Point(target.point(request.before))),
    }
}

/// The calls that a goal takes back, whether or not their changes are known.
pub fn calls_undone(store: &Store, Aim { target, goal, .. }: &Aim) -> Result<Vec<Checkpoint>> {
    let point = match goal {
        Goal::Point(_) if target.is_for_all_sessions() => return target.later_calls_in_lane(store),
        Goal::Point(point) => point,
        Goal::Revert => return Ok(target.members().into_iter().cloned().collect()),
        Goal::Redo(operation) => return Ok(vec![Checkpoint::clone(operation)]),
    };
    let mut calls = Vec::new();
    for (session, until) in target.timeline.lineage(store)? {
        let later = "session = ? AND after > ? AND after <= ? AND kind IN ('tool', 'rollback')";
        calls.extend(Checkpoint::select(store, later, (session, point.moment, until))?);
    }
    calls.sort_by_key(|call| call.after);
    Ok(calls)
}

/// The lanes in which those calls changed something.
pub fn lanes_changed(
    store: &Store,
    target: &Target,
    calls: &[Checkpoint],
) -> Result<BTreeSet<LaneId>> {
    let ran_git = calls.iter().filter(|call| call.git_changes().next().is_some());
    Change::lanes_of(store, &calls.iter().map(|call| call.id).collect::<Vec<_>>())?
        .into_iter()
        .chain(ran_git.map(|call| call.lane))
        .map(|lane| target.timeline.lane_for(store, lane))
        .collect()
}

pub fn steps(
    store: &Store,
    lane: LaneId,
    Aim { request, target, goal, .. }: &Aim,
) -> Result<Steps> {
    let since = |moment| Change::between(store, lane, moment, Moment::END);
    Ok(match goal {
        Goal::Point(point) => {
            let mut changes = Change::touched_since(store, lane, point.moment)?;
            // A change that is put back may be older than the point, and its file renamed in between.
            if let Some(oldest) = changes.first().map(|it| it.at).filter(|at| *at < point.moment) {
                changes.extend(Change::between(store, lane, oldest.previous(), point.moment)?);
                changes = Change::in_order(changes);
            }
            let flips = Flips::of(store, lane, &changes)?;
            if request.form == Form::Exact {
                return Ok(plan::exact(&changes, &flips, point.moment));
            }
            plan::rollback(&changes, &flips, &target.sessions_undone(store)?, point.moment)
        }
        Goal::Revert => {
            let (from, to) = (target.point(true).moment, target.point(false).moment);
            // A command in the background goes on after its call.
            let members = target.members();
            let to =
                members.iter().filter_map(|it| it.call.as_ref()?.lingered).fold(to, Moment::max);
            let (later, session) = (since(from)?, target.contents.run.session);
            let mut own = Change::of_checkpoints(store, &target.member_ids())?;
            let holdings = Holdings::of(store, lane)?;
            // A step that was landed or merged here has no change of this lane's own.
            if own.iter().any(|change| holdings.inherits(change)) {
                own.retain(|change| holdings.inherits(change));
            }
            let unsure = later.iter().filter(|it| it.owner.checkpoint().is_none() && it.at <= to);
            own.extend(unsure.filter(|change| change.owner.sessions().contains(&session)).cloned());
            own.sort_by_key(|change| (change.at, change.id));
            plan::revert(&own, &later, &Flips::of(store, lane, own.iter().chain(&later))?)
        }
        Goal::Redo(operation) => {
            let written = Change::of_checkpoints(store, &[operation.id])?;
            let flipped = Change::flipped_at(store, operation.after)?;
            let later = since(operation.after)?;
            let flips = Flips::of(store, lane, written.iter().chain(&flipped).chain(&later))?;
            plan::redo(&written, &flipped, &later, &flips, operation.after)
        }
    })
}

pub fn new_head(store: &Store, aim: &Aim) -> Result<Option<Option<Position>>> {
    let timeline = &aim.target.timeline;
    let wanted = match &aim.goal {
        Goal::Point(point) => point.position,
        Goal::Redo(checkpoint) => match &checkpoint.operation {
            Some(operation)
                if operation.head_before != operation.head_after
                    && !has_its_runs_back(store, timeline, operation)? =>
            {
                operation.head_before
            }
            _ => return Ok(None),
        },
        Goal::Revert => return Ok(None),
    };
    let pinned =
        |position: Option<Position>| position.map(|position| position.pinned(store)).transpose();
    Ok((pinned(wanted)? != pinned(timeline.session.head)?).then_some(wanted))
}

/// Whether the conversation has returned past the runs that the operation took off it, as it has
/// once an earlier rollback is redone.
fn has_its_runs_back(store: &Store, timeline: &Timeline, operation: &Operation) -> Result<bool> {
    let Some(before) = operation.head_before else { return Ok(false) };
    let kept = path_to(store, operation.head_after)?.iter().any(|(run, _)| run.id == before.run);
    let is_last = timeline.session.head.is_some_and(|head| head.run == before.run);
    Ok(!kept && !is_last && timeline.is_at_head(before.run))
}
