//! Makes versions of what the person saves while no hook and no editor tells of it.
//!
//! The snapshot waits for a pause, so that it sees a save or a checkout whole. Logs and data that a
//! dev server writes all day do not bring one about.

use std::time::{Duration, Instant};

use crate::error::Result;
use crate::project::Worker;
use crate::timeline::Checkpoint;
use crate::workspace::Depth;

/// Sources that keep changing are recorded after this long all the same.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// Runs a while after a watcher has seen something, and again until that is recorded.
pub fn look_for_saves(worker: &mut Worker) -> Result<()> {
    let calls = Checkpoint::all_open(worker.store())?;
    for id in worker.lanes_in_use() {
        let is_busy = worker.project.flow_lock.is_locked()
            || calls.iter().any(|call| call.lane == id && call.is_unfinished());
        let lane = worker.lane(id)?;
        if !lane.root().is_dir() {
            continue;
        }
        let (has_news, has_unrecorded) = lane.look_at_touched_sources();
        if !has_unrecorded {
            worker.unrecorded.remove(&id);
            continue;
        }
        let since = *worker.unrecorded.entry(id).or_insert_with(Instant::now);
        if is_busy || (has_news && since.elapsed() < LONGEST_WAIT) {
            worker.look_for_saves_soon();
        } else {
            worker.unrecorded.remove(&id);
            worker.snapshot(id, Depth::Waiting)?;
        }
    }
    Ok(())
}
