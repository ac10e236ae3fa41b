//! Looks after lanes in passing. What goes wrong with one lane is reported, and never fails the
//! hook or command that happened to come by.

use std::fs;
use std::io::ErrorKind;

use super::{commits, scratch};
use crate::error::{ErrorCode, Result};
use crate::process;
use crate::project::Worker;
use crate::store::Store;
use crate::timeline::{Checkpoint, LaneRecord, Native, Session};
use crate::workspace::{Depth, LaneId, LaneRow, has_head_moved};

/// Cleans up after dead processes, and finds the commits that no snapshot has.
pub fn keep_up(worker: &mut Worker) -> Result<()> {
    for lane in LaneRecord::all(worker.store())?.into_iter().filter(|lane| !lane.is_deleted()) {
        if lane.details.lives_with.is_some_and(|owner| !process::lives(owner)) {
            scratch::clear_away(worker, &lane, scratch::Ending::Abandoned)?;
        } else if has_head_moved(&lane.row.root, lane.details.reflog) {
            attempt(worker, &lane, |worker| follow_head(worker, &lane))?;
        }
    }
    Ok(())
}

/// A snapshot of a lane that cannot be listed fails. One that is gone is merely empty.
pub fn can_be_read(store: &Store, lane: LaneId) -> Result<bool> {
    let failure = fs::read_dir(LaneRow::get(store, lane)?.root).err();
    Ok(failure.is_none_or(|error| error.kind() == ErrorKind::NotFound))
}

/// Whether its last snapshots can be taken. Until then, a dead agent's run stays as it is.
pub fn can_be_ended(store: &Store, native: &Native) -> Result<bool> {
    let calls = Checkpoint::all_open(store)?.into_iter();
    let lanes = calls.filter(|call| call.session == native.session).map(|call| call.lane);
    for lane in lanes.chain([Session::get(store, native.session)?.lane]) {
        if !can_be_read(store, lane)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn follow_head(worker: &mut Worker, lane: &LaneRecord) -> Result<()> {
    if worker.is_watching(lane.row.id) {
        worker.snapshot(lane.row.id, Depth::Call)?;
    }
    let now = worker.tick();
    commits::follow(worker.store(), &worker.project.clock, lane.row.id, now, false)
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
