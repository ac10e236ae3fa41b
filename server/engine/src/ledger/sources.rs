//! Works an event out from the rows that it stands for.

use std::time::Duration;

use turnback_protocol::{EventType, RunOutcome};

use super::{Event, Source};
use crate::error::Result;
use crate::store::{Moment, Store};
use crate::timeline::{
    CallState, CallStatus, Change, Checkpoint, CheckpointKind, Effect, LaneRecord, Note, NoteStep,
    Owner, Run, RunId, Session, SessionId, headline,
};
use crate::workspace::LanePath;

/// A command that takes this long is worth listing, even if it changed nothing.
const LONG_COMMAND: Duration = Duration::from_secs(10);

pub struct Derived {
    pub event: Event,
    /// The paths that it changed or names.
    pub paths: Vec<LanePath>,
}

impl Derived {
    /// `None` if the source is gone, or is no event yet.
    pub fn of(store: &Store, source: Source) -> Result<Option<Self>> {
        match source {
            Source::SessionStart(id) => session_start(store, id),
            Source::Lane(id) => lane_event(store, id),
            Source::Checkpoint(id) => {
                let found = Checkpoint::with_id(store, id)?;
                let found = found.filter(|call| !call.is(CallState::is_under_way));
                found.map(|found| checkpoint(store, found)).transpose()
            }
            Source::Changes(at) => Ok(changes(at, &Change::unowned_at(store, at)?)),
            Source::RunEnd(id) => run_end(store, id),
            Source::Note(id) => Ok(Note::find(store, id)?.map(note)),
        }
    }
}

fn session_start(store: &Store, id: SessionId) -> Result<Option<Derived>> {
    let sql =
        "SELECT id, started FROM runs WHERE session = ? AND native IS NOT NULL ORDER BY id LIMIT 1";
    let first: Option<(RunId, Moment)> = store.row(sql, [id], |row| row.try_into())?;
    let Some((run, started)) = first else { return Ok(None) };
    let session = Session::get(store, id)?;
    let before_its_prompt = started.previous();
    let event = Event {
        session: Some(id),
        run: Some(run),
        summary: "Session started".into(),
        ..Event::new(Source::SessionStart(id), EventType::Session, before_its_prompt, session.lane)
    };
    Ok(Some(Derived { event, paths: Vec::new() }))
}

fn lane_event(store: &Store, id: i64) -> Result<Option<Derived>> {
    let Some((lane, at, what)) = LaneRecord::event(store, id)? else { return Ok(None) };
    let name = LaneRecord::get(store, lane)?.details.name;
    let event = Event {
        summary: headline(&format!("Lane {name} {}", what.label())),
        ..Event::new(Source::Lane(id), EventType::Lane, at, lane)
    };
    Ok(Some(Derived { event, paths: Vec::new() }))
}

fn checkpoint(store: &Store, checkpoint: Checkpoint) -> Result<Derived> {
    let changes = Change::of_checkpoints(store, &[checkpoint.id])?;
    let status = checkpoint.progress();
    let failed = status == Some(CallStatus::Failed);
    let kind = match (checkpoint.kind, checkpoint.effect()) {
        (CheckpointKind::Prompt, _) => EventType::Run,
        (CheckpointKind::Reply | CheckpointKind::Reasoning, _) => EventType::Reply,
        (CheckpointKind::Tool, Some(Effect::Unknown)) => EventType::Command,
        (CheckpointKind::Tool, Some(Effect::Writes(_))) => EventType::Edit,
        (CheckpointKind::Tool, _) => EventType::Tool,
        (CheckpointKind::Compaction | CheckpointKind::ContextEdit, _) => EventType::Context,
        (CheckpointKind::Rollback, _) => EventType::Rollback,
        (CheckpointKind::Commit, _) => EventType::Commit,
        (CheckpointKind::Mark, _) => EventType::Checkpoint,
        (CheckpointKind::SessionEnd, _) => EventType::Session,
    };
    let is_long = checkpoint.after.timestamp() >= checkpoint.before.timestamp() + LONG_COMMAND;
    let major = match kind {
        EventType::Reply | EventType::Tool => failed,
        EventType::Edit => failed || !changes.is_empty(),
        // Its check is listed.
        EventType::Command if checkpoint.own_check().is_some() => !changes.is_empty(),
        EventType::Command => failed || !changes.is_empty() || is_long,
        EventType::Checkpoint => checkpoint.is_named(),
        _ => true,
    };
    let mut paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
    paths.extend(checkpoint.named_paths());
    if checkpoint.effect() == Some(&Effect::Reads) {
        paths.push(LanePath::new(checkpoint.summary.as_ref()));
    }
    let event = Event {
        session: Some(checkpoint.session),
        run: Some(checkpoint.run),
        checkpoint: Some(checkpoint.id),
        major,
        failed,
        summary: checkpoint.label(),
        ..Event::new(Source::Checkpoint(checkpoint.id), kind, checkpoint.after, checkpoint.lane)
    };
    Ok(Derived { event, paths })
}

fn changes(at: Moment, changes: &[Change]) -> Option<Derived> {
    let telling = changes.iter().find(|change| change.owner != Owner::Nobody);
    let first = telling.or(changes.first())?;
    let what = match first.owner {
        Owner::Person => "You changed",
        Owner::Git(_) | Owner::Switch(_) => "Git changed",
        Owner::Nobody => "Capture began or ended for",
        _ => "Someone changed",
    };
    let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
    let summary = match paths.len() {
        1 => format!("{what} {}", first.path),
        count => format!("{what} {} and {} more", first.path, count - 1),
    };
    let event = Event {
        major: false,
        summary: headline(&summary),
        ..Event::new(Source::Changes(at), EventType::Change, at, first.lane)
    };
    Some(Derived { event, paths })
}

fn run_end(store: &Store, id: RunId) -> Result<Option<Derived>> {
    let found = Run::find(store, id)?.filter(|run| !run.active && run.native.is_some());
    let Some(run) = found else { return Ok(None) };
    let after_its_steps = run.last_moment(store)?.next();
    let outcome = run.outcome.map_or("ended", RunOutcome::word);
    let cause = run.failure.as_ref().map(|cause| format!(": {cause}")).unwrap_or_default();
    let lane = Session::get(store, run.session)?.lane;
    let event = Event {
        session: Some(run.session),
        run: Some(id),
        failed: matches!(run.outcome, Some(RunOutcome::Error | RunOutcome::TimedOut)),
        summary: headline(&format!("Run {} {outcome}{cause}", run.number)),
        ..Event::new(Source::RunEnd(id), EventType::Run, after_its_steps, lane)
    };
    Ok(Some(Derived { event, paths: Vec::new() }))
}

fn note(note: Note) -> Derived {
    // A call is one row, with its permission in its detail. One that was refused has no other row.
    let is_own = note.topic.as_ref().is_some_and(|topic| !topic.starts_with(Note::OUTSIDE));
    let is_permission = note.kind == EventType::Refusal && note.step != NoteStep::Refused;
    let is_routine = (is_own && is_permission)
        || matches!(
            (note.kind, note.step),
            (EventType::Pack, _)
                | (EventType::Refusal, NoteStep::Allowed)
                | (EventType::Connection, NoteStep::Local)
        );
    let event = Event {
        major: !is_routine,
        session: note.session,
        run: note.run,
        checkpoint: note.checkpoint,
        failed: note.failed,
        summary: note.summary,
        ..Event::new(Source::Note(note.id), note.kind, note.at, note.lane)
    };
    Derived { event, paths: Vec::new() }
}
