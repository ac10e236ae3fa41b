//! Adds the events that an orchestrator or a CI job sends.

use std::path::Path;

use turnback_engine::error::Result;
use turnback_engine::lanes::find_lane;
use turnback_engine::project::Worker;
use turnback_engine::workspace::Depth;

use crate::notes::outside;

/// Returns how many there were.
pub fn record_notes(worker: &mut Worker, root: &Path, lines: &str) -> Result<u32> {
    // Its snapshot tells which branch, and so which issue, the events belong to.
    let lane = find_lane(worker, root, None)?.row.id;
    let now = worker.snapshot(lane, Depth::Call)?;
    outside::record(worker.store(), lane, lines, now)
}
