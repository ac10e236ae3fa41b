//! Learns what no hook tells: new records, dead agents, commits, and changes while a call waits.

use super::{calls, commits, events, follow, witness};
use crate::error::{ErrorCode, Result};
use crate::project::Worker;
use crate::store::Store;
use crate::timeline::{Checkpoint, LaneRecord, Native, Session, SessionId, Target, Timeline};
use crate::workspace::{Depth, LaneId, LaneRow, has_head_moved};

impl Worker {
    pub fn catch_up(&mut self) -> Result<()> {
        self.next_catch_up = None;
        calls::notice_approvals(self)?;
        for lane in self.lanes_with_waiting_calls()? {
            if LaneRow::get(self.store(), lane)?.can_be_read() {
                self.snapshot(lane, Depth::Waiting)?;
            }
        }
        follow_agents(self)?;
        witness::look_around(self)
    }
}

/// A call may have ended while no daemon ran, and must not own what the first snapshot finds.
pub fn resume(worker: &mut Worker) -> Result<()> {
    if Checkpoint::all_open(worker.store())?.is_empty() {
        return Ok(());
    }
    follow_agents(worker)
}

fn follow_agents(worker: &mut Worker) -> Result<()> {
    events::bury_dead_agents(worker)?;
    follow_heads(worker)?;
    let natives = Native::all_open(worker.store())?;
    natives.into_iter().try_for_each(|native| follow::keep_up(worker, native.id))
}

/// Finds the commits that no snapshot has. A lane that cannot be followed fails no other.
fn follow_heads(worker: &mut Worker) -> Result<()> {
    for lane in LaneRecord::all(worker.store())? {
        if lane.is_deleted() || !has_head_moved(&lane.row.root, lane.details.reflog) {
            continue;
        }
        worker.keep_so_far()?;
        if let Err(error) = follow_head(worker, lane.row.id) {
            if error.code == ErrorCode::StoreDamaged || !worker.take_back() {
                return Err(error);
            }
            worker
                .project
                .problems
                .report_once(format!("In the lane {}: {error}", lane.details.name));
        }
    }
    Ok(())
}

fn follow_head(worker: &mut Worker, lane: LaneId) -> Result<()> {
    if worker.is_watching(lane) {
        worker.snapshot(lane, Depth::Call)?;
    }
    let now = worker.tick();
    commits::follow(worker.store(), &worker.project.clock, lane, now, false)
}

/// Looks the target up once its session's transcripts have been read to the end.
pub fn fresh_target(
    worker: &mut Worker,
    find: impl Fn(&Store) -> Result<Target>,
) -> Result<Target> {
    worker.catch_up()?;
    worker.keep_so_far()?;
    fresh_timeline(worker, find(worker.store())?.timeline.session.id)?;
    find(worker.store())
}

/// A session's timeline, once its transcripts have been read to the end.
pub fn fresh_timeline(worker: &mut Worker, session: SessionId) -> Result<Timeline> {
    worker.catch_up()?;
    for native in Native::of_session(worker.store(), session)? {
        follow::keep_up(worker, native.id)?;
    }
    worker.keep_so_far()?;
    Timeline::load(worker.store(), Session::get(worker.store(), session)?)
}
