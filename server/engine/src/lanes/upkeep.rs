//! Looks after lanes in passing. What goes wrong with one lane is reported, and never fails the
//! hook or command that happened to come by.

use super::scratch;
use crate::error::{ErrorCode, Result};
use crate::process;
use crate::project::Worker;
use crate::timeline::LaneRecord;

/// Cleans up after dead processes, and finds the commits that no snapshot has.
pub fn keep_up(worker: &mut Worker) -> Result<()> {
    for lane in LaneRecord::all(worker.store())?.into_iter().filter(|lane| !lane.is_deleted()) {
        if lane.details.lives_with.is_some_and(|owner| !process::lives(owner)) {
            scratch::clear_away(worker, &lane, scratch::Ending::Abandoned)?;
        }
    }
    Ok(())
}

/// Returns whether `work` succeeded. If not, what it had stored is taken back and the job goes on.
pub(super) fn attempt(
    worker: &mut Worker,
    lane: &LaneRecord,
    work: impl FnOnce(&mut Worker) -> Result<()>,
) -> Result<bool> {
    worker.commit()?;
    match work(worker) {
        Ok(()) => Ok(true),
        Err(error) if error.code == ErrorCode::StoreDamaged => Err(error),
        Err(error) => {
            worker.project.problems.report(format!("In the lane {}: {error}", lane.details.name));
            worker.start_over().map(|()| false)
        }
    }
}
