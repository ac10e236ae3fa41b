//! Checkpoints that are not part of the conversation.

use crate::error::Result;
use crate::store::{Moment, Store};
use crate::timeline::{Checkpoint, CheckpointKind, Operation, Run, Session, Timeline};
use crate::workspace::LaneId;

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

    let output = Some(store.put(text.as_bytes())?);
    Ok(Checkpoint {
        lane,
        has_snapshot: true,
        output,
        operation: Some(Operation::at(session.head)),
        ..Checkpoint::new(session, run, kind, text, now)
    })
}
