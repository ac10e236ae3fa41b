//! Checkpoints that are not part of the conversation.

use std::path::Path;

use crate::error::Result;
use crate::project::Worker;
use crate::store::{Moment, Store};
use crate::timeline::{Checkpoint, CheckpointKind, Operation, Run, Session, Timeline};
use crate::workspace::{Depth, LaneId, LaneRow};

/// The session that shows what happens in a lane outside any conversation.
pub fn session_for(store: &Store, lane: LaneId, now: Moment) -> Result<Session> {
    Session::latest_in(store, lane)?.map_or_else(|| Session::add(store, "", lane, None, now), Ok)
}

/// A checkpoint at the end of the session's newest run, not yet stored. It leaves the head where it is.
pub fn aside(
    store: &Store,
    timeline: &Timeline,
    lane: LaneId,
    kind: CheckpointKind,
    text: &str,
    now: Moment,
) -> Result<Checkpoint> {
    let session = &timeline.session;
    let run = match timeline.runs.last() {
        Some(run) => run.id,
        None => Run::without_agent(store, session, now)?,
    };

    let (output, operation) =
        (Some(store.put(text.as_bytes())?), Some(Operation::at(session.head)));
    let checkpoint = Checkpoint::new(session, run, kind, text, now);
    Ok(Checkpoint { lane, has_snapshot: true, output, operation, ..checkpoint })
}

/// Makes a checkpoint by hand, in the named session or the lane's latest.
pub fn mark(
    worker: &mut Worker,
    root: &Path,
    session: Option<&str>,
    text: &str,
) -> Result<Checkpoint> {
    worker.catch_up()?;
    let lane = LaneRow::find_or_add(worker.store(), root)?;
    let named =
        session.map(|name| Session::find(worker.store(), Some(name), Some(lane))).transpose()?;
    let now = worker.snapshot(lane, Depth::Full)?;
    let store = worker.store();
    let session = named.map_or_else(|| session_for(store, lane, now), Ok)?;
    aside(store, &Timeline::load(store, session)?, lane, CheckpointKind::Mark, text, now)?
        .insert(store)
}
