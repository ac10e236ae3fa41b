//! Finds the step after which a command has stopped passing. The client runs it, in a scratch lane.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use turnback_protocol::{BisectParams, EventType, Launch, NewLane};

use super::bisect_order::{self, Next};
use super::files::{files_at, present_files};
use super::ignored_data::{redirect_settings, turn_back};
use super::land::plan_transitions;
use super::make::{Start, make};
use super::scratch;
use crate::error::{Error, ErrorCode, Result};
use crate::project::{Project, Worker};
use crate::record::fresh_timeline;
use crate::store::{Moment, Store};
use crate::timeline::{
    Change, Checkpoint, LaneRecord, Note, NoteBody, NoteStep, Owner, Session, SessionId, Target,
    Timeline,
};
use crate::workspace::{Depth, Git, LaneId, LaneRow, Skip, State, Write, WriteFailure, Writes};

/// The files just before or just after a call.
#[derive(Clone)]
pub struct Stop {
    pub call: Checkpoint,
    pub before: bool,
}

impl Stop {
    pub fn moment(&self) -> Moment {
        if self.before { self.call.before } else { self.call.after }
    }
}

impl Display for Stop {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        write!(formatter, "{} {}", if self.before { "before" } else { "after" }, self.call.label())
    }
}

pub enum Bisected {
    Probe {
        stop: Stop,
        folder: std::path::PathBuf,
        setup: Option<Launch>,
        remaining: u32,
    },
    /// It passes at `last_good`, and fails at the stop after it.
    Found {
        last_good: Moment,
        stop: Stop,
    },
    PassesAtTheEnd,
    /// It has been tried at that many of all the points.
    NeverPasses {
        tried: usize,
        points: usize,
    },
}

/// The topic of the note on the call that a bisect has found.
pub const CULPRIT: &str = "bisect";

pub fn bisect(
    project: &Arc<Project>,
    session: SessionId,
    params: &BisectParams,
) -> Result<Bisected> {
    let _lock = project.flow_lock.lock();
    let timeline = project.run(|worker| fresh_timeline(worker, session))?;
    timeline.require_rest()?;
    let stops = project.read_stored(|store| stops(store, &timeline, params.from.as_deref()))?;
    let mut lanes = project.read_stored(LaneRecord::all)?.into_iter();
    let scratch = lanes.find(|lane| lane.details.lives_with == Some(params.process));
    let next = match bisect_order::next(stops.len(), &params.passed) {
        Next::Try(next) => Ok(next),
        Next::PassesAtTheEnd => Err(Bisected::PassesAtTheEnd),
        Next::NeverPasses { tried } => Err(Bisected::NeverPasses { tried, points: stops.len() }),
        Next::Found(bad) => {
            Err(Bisected::Found { last_good: stops[bad - 1].moment(), stop: stops[bad].clone() })
        }
    };
    let stop = match next {
        Ok(next) => stops[next].clone(),
        Err(result) => {
            project.run(|worker| tell(worker, &timeline.session, params, &result))?;
            if let Some(lane) = scratch {
                scratch::clear_away(project, &lane, scratch::Ending::Finished)?;
            }
            return Ok(result);
        }
    };
    let remaining = bisect_order::most_to_come(stops.len(), &params.passed);
    let (source, moment) = (timeline.session.lane, stop.moment());
    let (folder, setup) = match scratch {
        Some(lane) => {
            move_to(project, &lane, source, [stops[0].moment(), moment])?;
            (lane.row.root, None)
        }
        None => {
            let start = project.read_stored(|store| {
                Start::snapshot(store, LaneRecord::get(store, source)?, moment, "bisect".into())
            })?;
            make(project, &start, &NewLane::default(), Some(params.process), |_, made| {
                Ok((made.lane.row.root, made.setup))
            })?
        }
    };
    Ok(Bisected::Probe { stop, folder, setup, remaining })
}

/// Its note has no step, so it never counts as the result of the checkpoint's own tests.
fn tell(
    worker: &mut Worker,
    session: &Session,
    params: &BisectParams,
    end: &Bisected,
) -> Result<()> {
    let (verdict, call) = match end {
        Bisected::Found { stop, .. } => (format!("first fails {stop}"), Some(&stop.call)),
        Bisected::PassesAtTheEnd => ("passes at the end".into(), None),
        _ => ("never passes".into(), None),
    };
    let (now, store) = (worker.tick(), worker.store());
    let summary = format!("Bisect: the command {verdict}");
    let note = Note {
        session: Some(session.id),
        topic: matches!(end, Bisected::Found { stop, .. } if !stop.before).then(|| CULPRIT.into()),
        ..Note::new(EventType::Check, NoteStep::Unnamed, session.lane, &summary, now)
    };
    let body = NoteBody::with_facts([("Command", params.command.clone())]);
    call.map_or(note.clone(), |call| note.at_checkpoint(call)).insert(store, &body).map(drop)
}

/// After each call of the conversation that changed files, and before it if someone else had changed some.
/// They begin with the files as they were at the checkpoint `from`.
fn stops(store: &Store, timeline: &Timeline, from: Option<&str>) -> Result<Vec<Stop>> {
    let (lane, mut calls) = (timeline.session.lane, Vec::new());
    for run in timeline.runs.iter() {
        let contents = timeline.contents(store, run)?;
        let at_head = timeline.at_head(&contents);
        let own = contents.checkpoints.into_iter().filter(|call| at_head.contains(&call.id));
        calls.extend(own.filter(|call| call.has_snapshot && call.lane == lane));
    }
    // A probe with files missing would blame the wrong step.
    let mut whole_from = Moment(0);
    for change in Change::between(store, lane, Moment(0), Moment::END)? {
        if change.before.in_store(store)? == State::Skipped(Skip::Removed) {
            whole_from = change.at;
        }
    }
    calls.retain(|call| call.before >= whole_from);
    calls.sort_by_key(|call| call.after);
    let mut stops: Vec<Stop> = Vec::new();
    for call in calls {
        if Change::of_checkpoints(store, &[call.id])?.is_empty() {
            continue;
        }
        let between = |last: &Stop| Change::between(store, lane, last.moment(), call.before);
        let between = stops.last().map(between).transpose()?;
        if between.is_none_or(|changes| changes.iter().any(|it| it.owner != Owner::Nobody)) {
            stops.push(Stop { call: call.clone(), before: true });
        }
        stops.push(Stop { call, before: false });
    }
    if let Some(name) = from {
        let target = Target::find(store, Some(lane), Some(&timeline.session.name), name)?;
        let start = target.point(false).moment;
        stops.drain(..stops.partition_point(|stop| stop.moment() <= start).saturating_sub(1));
        if stops.len() == 1 {
            let message = format!("No call has changed files since {}", target.title());
            return Err(Error::bad_input(message, "Start from an earlier checkpoint."));
        }
    }
    if stops.is_empty() {
        let message =
            format!("Session {} has no recorded call that changed files", timeline.name());
        return Err(Error::new(ErrorCode::NotRecorded, message, "Choose another with --session."));
    }
    Ok(stops)
}

/// What the command left in ignored folders stays, so that builds are incremental.
/// `first` is the earliest moment that the lane may have stood for.
fn move_to(
    project: &Arc<Project>,
    scratch: &LaneRecord,
    source: LaneId,
    [first, moment]: [Moment; 2],
) -> Result<()> {
    let have = present_files(project, scratch)?;
    let want = project.read_stored(|store| files_at(store, source, moment))?;
    let mut paths = BTreeMap::new();
    for path in have.keys().chain(want.keys()) {
        let [from, to] =
            [&have, &want].map(|files| files.get(path).copied().unwrap_or(State::Absent));
        if from != to && from.skip().or(to.skip()).is_none() {
            paths.insert(path.clone(), (from, to));
        }
    }
    let written = project.run(|worker| {
        let plans = plan_transitions(worker, scratch.row.id, &paths)?;
        let writes = plans.into_iter().filter(|plan| plan.is_listed() && plan.verdict.writes());
        let writes: Vec<_> =
            writes.map(|plan| Write { path: plan.path, from: plan.now, to: plan.wanted }).collect();
        let (lane, store) = worker.lane_and_store(scratch.row.id)?;
        lane.write(store, &Writes { files: writes, ..Writes::default() })
    })?;
    written.map_err(|failure| {
        let cause = match failure {
            WriteFailure::Changed => "something else is writing there".into(),
            WriteFailure::Cancelled => "it was cancelled".into(),
            WriteFailure::Io { path, cause } => format!("{path}: {cause}"),
        };
        Error::new(
            ErrorCode::WriteFailed,
            format!("Could not prepare the scratch lane {}: {cause}", scratch.row.root.display()),
            "Mend the cause, stop what the command has left running, and bisect again.",
        )
    })?;
    let source_root = project.read_stored(|store| LaneRow::get(store, source))?.root;
    redirect_settings(&want, &source_root, &scratch.row.root)?;
    turn_back(project, (source, &source_root), [first, moment], &scratch.row.root)?;
    let commit = project.read_stored(|store| LaneRow::commit_at(store, source, moment))?;
    if let Some(commit) = &commit {
        Git::for_checkout(&scratch.row.root).run("reset --quiet", &[commit])?;
    }
    // Should the lane stay, it is a fork from here.
    project.run(|worker| {
        let now = worker.snapshot(scratch.row.id, Depth::Watched)?;
        let mut lane = LaneRecord::get(worker.store(), scratch.row.id)?;
        (lane.details.forked_at, lane.details.refilled) = (Some(moment), now);
        lane.details.made_at = commit.into_iter().collect();
        lane.save(worker.store())
    })
}
