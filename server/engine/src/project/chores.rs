//! Work that no hook should wait for. It is done in small steps, while a project's queue is quiet.

use std::time::Duration;

use super::Worker;
use crate::error::Result;
use crate::ledger::upkeep;
use crate::retention::{cleanup, packing};

/// An agent's hooks come in bursts, with a model's answer in between.
pub const QUIET_TIME: Duration = Duration::from_secs(1);

/// Each does a few milliseconds of work, and tells whether it has more.
const CHORES: &[fn(&mut Worker) -> Result<bool>] =
    &[upkeep::step, |worker| worker.unannounced(packing::step), cleanup::chore];

/// Returns whether there is more to do.
pub fn step(worker: &mut Worker) -> Result<bool> {
    for chore in CHORES {
        if chore(worker)? {
            return Ok(true);
        }
    }
    Ok(false)
}
