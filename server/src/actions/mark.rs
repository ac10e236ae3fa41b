//! Checkpoints that are not part of the conversation.

use std::path::Path;

use super::Worker;
use crate::error::Result;
use crate::store::{Moment, Store};
use crate::timeline::{Checkpoint, CheckpointKind, History, Operation, Run, Session};
use crate::workspace::{Depth, LaneId, LaneRow};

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
    let now = worker.look(lane, Depth::Full)?;
    let store = worker.store();
    let session =
        match named.or(Session::latest(store, Some(lane))?.filter(|latest| latest.lane == lane)) {
            Some(session) => session,
            None => Session::add(store, "", lane, None, now)?,
        };
    aside(store, &History::load(store, session)?, lane, CheckpointKind::Mark, text, now)?
        .insert(store)
}

/// A checkpoint at the end of the session's newest run, not yet stored. It leaves the head where it is.
pub(super) fn aside(
    store: &Store,
    history: &History,
    lane: LaneId,
    kind: CheckpointKind,
    text: &str,
    now: Moment,
) -> Result<Checkpoint> {
    let session = &history.session;
    let run = match history.runs.last() {
        Some(run) => run.id,
        None => {
            let run = Run::add(store, session.id, None, None, "Checkpoints made by hand", now)?;
            Session::move_head(store, session.id, session.head)?;
            run.id
        }
    };
    let operation = Operation {
        form: None,
        head_before: session.head,
        head_after: session.head,
        undone: false,
    };
    let output = Some(store.put(text.as_bytes())?);
    Ok(Checkpoint {
        lane,
        live: true,
        output,
        operation: Some(operation),
        ..Checkpoint::new(session, run, kind, text, now)
    })
}
