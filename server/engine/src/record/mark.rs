//! Checkpoints that the person makes by hand.

use std::path::Path;

use super::aside::{aside, session_for};
use crate::error::Result;
use crate::project::Worker;
use crate::timeline::{Checkpoint, CheckpointKind, Session, Timeline};
use crate::workspace::{Depth, LaneRow};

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
