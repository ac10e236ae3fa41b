//! Ends all that an agent had under way when its process ended or was killed.

use turnback_protocol::RunOutcome;

use super::follow;
use super::run_ends::{Ending, end};
use crate::agent;
use crate::error::Result;
use crate::process::lives;
use crate::project::Worker;
use crate::store::Store;
use crate::timeline::{
    Checkpoint, CheckpointKind, Native, NativeId, Operation, Outcome, Session, Thread,
};
use crate::workspace::{Depth, LaneRow};

/// The agent's process is gone, or going.
pub fn end_process(worker: &mut Worker, id: NativeId, ending: Ending) -> Result<()> {
    follow::keep_up(worker, id)?;
    let native = Native::get(worker.store(), id)?;
    if ending == Ending::Lost {
        let failure = "The agent's process ended in the middle of the run";
        Outcome::new(RunOutcome::Error, Some(failure)).assume(worker.store(), id)?;
    } else if agent::named(&native.agent).is_ok_and(|agent| agent.reports_every_failure) {
        Outcome::CANCELLED.assume(worker.store(), id)?;
    }
    end(worker, &native, ending)?;
    fail_compaction(worker, &native, Checkpoint::UNFINISHED)?;
    let session = Session::get(worker.store(), native.session)?;
    if let Some(run) = native.run.filter(|_| native.open && ending != Ending::Lost) {
        let now = worker.snapshot(session.lane, Depth::Call)?;
        let operation = Some(Operation::at(session.head));
        let checkpoint =
            Checkpoint::new(&session, run, CheckpointKind::SessionEnd, "Session ended", now);
        Checkpoint { has_snapshot: true, operation, ..checkpoint }.insert(worker.store())?;
    } else if native.background {
        worker.snapshot(session.lane, Depth::Call)?;
    }
    Native { open: false, background: false, ..native }.save(worker.store())
}

/// A killed agent fires no hook.
pub fn bury_dead_agents(worker: &mut Worker) -> Result<()> {
    for native in Native::all_open(worker.store())? {
        if native.process.is_some_and(|process| !lives(process))
            && can_be_ended(worker.store(), &native)?
        {
            end_process(worker, native.id, Ending::Lost)?;
        }
    }
    Ok(())
}

/// Whether its last snapshots can be taken. Until then, a dead agent's run stays as it is.
fn can_be_ended(store: &Store, native: &Native) -> Result<bool> {
    let calls = Checkpoint::all_open(store)?.into_iter();
    let lanes = calls.filter(|call| call.session == native.session).map(|call| call.lane);
    for lane in lanes.chain([Session::get(store, native.session)?.lane]) {
        if !LaneRow::get(store, lane)?.can_be_read() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Fails the compactions that are running, unless the transcript shows that they are done.
pub fn fail_compaction(worker: &mut Worker, native: &Native, cause: &str) -> Result<()> {
    let session = Session::get(worker.store(), native.session)?;
    for thread in Thread::of_native(worker.store(), native.id)? {
        let running = |store: &Store| Checkpoint::running_compaction(store, &session, thread.id);
        if running(worker.store())?.is_some() {
            follow::keep_up(worker, native.id)?;
        }
        if let Some(running) = running(worker.store())? {
            running.fail_compaction(worker.store(), cause)?;
        }
    }
    Ok(())
}
