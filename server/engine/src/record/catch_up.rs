//! Learns what no hook tells: new records, dead agents, commits, and changes while a call waits.

use std::collections::BTreeSet;

use super::run_ends::{Ending, end};
use super::witness::agent_processes;
use super::{commits, exits, follow, permission};
use crate::error::{ErrorCode, Result};
use crate::project::Worker;
use crate::store::Store;
use crate::timeline::{Checkpoint, LaneRecord, Native, Run, Session, SessionId, Target, Timeline};
use crate::workspace::{Depth, LaneId, LaneRow, database, has_head_moved};

impl Worker {
    pub fn catch_up(&mut self) -> Result<()> {
        self.next_catch_up = None;
        permission::notice_approvals(self)?;
        for lane in self.lanes_with_waiting_calls()? {
            if LaneRow::get(self.store(), lane)?.can_be_read() {
                self.snapshot(lane, Depth::Waiting)?;
            }
        }
        follow_agents(self)?;
        look_around(self)
    }
}

/// A call may have ended while no daemon ran, and must not own what the first snapshot finds.
pub fn resume(worker: &mut Worker) -> Result<()> {
    database::remove_images(&worker.project.store);
    if Checkpoint::all_open(worker.store())?.is_empty() {
        return Ok(());
    }
    follow_agents(worker)
}

fn follow_agents(worker: &mut Worker) -> Result<()> {
    exits::bury_dead_agents(worker)?;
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
            let problem = format!("In the lane {}: {error}", lane.details.name);
            worker.project.problems.report_once(problem);
        }
    }
    Ok(())
}

fn follow_head(worker: &mut Worker, lane: LaneId) -> Result<()> {
    if worker.is_watching(lane) {
        worker.snapshot(lane, Depth::Call)?;
    }
    let now = worker.tick();
    commits::follow(worker, lane, now, false)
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

/// Keeps up with the processes that may write beside an agent.
fn look_around(worker: &mut Worker) -> Result<()> {
    let project = worker.project.clone();
    let store = worker.store();
    project.sightings().lingering.lock().review(store)?;
    if Run::all_active(store)?.is_empty() {
        return Ok(());
    }
    project.sightings().other_editors.lock().survey(&agent_processes(store)?);
    let mut commands = Checkpoint::all_open(store)?;
    commands.retain(Checkpoint::is_running_command);
    for lane in commands.iter().map(|call| call.lane).collect::<BTreeSet<_>>() {
        let root = LaneRow::get(worker.store(), lane)?.root;
        let has_editor = project.sightings().other_editors.lock().any_in(&root);
        // This keeps a command's write and a save of the same file apart.
        if has_editor && !worker.lane(lane)?.will_scan(Depth::Waiting) {
            worker.snapshot(lane, Depth::Waiting)?;
        }
    }
    Ok(())
}

/// Takes the person's word that a session's agent has stopped.
pub fn end_runs(worker: &mut Worker, session: SessionId) -> Result<()> {
    worker.catch_up()?;
    let natives = Native::of_session(worker.store(), session)?;
    natives.iter().try_for_each(|native| end(worker, native, Ending::Lost))
}
