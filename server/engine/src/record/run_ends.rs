//! Ends runs and subagents, with their last snapshots.

use std::collections::BTreeSet;

use rusqlite::params;

use super::calls;
use crate::error::Result;
use crate::project::Worker;
use crate::store::{Moment, Store};
use crate::timeline::{CallStatus, Checkpoint, Native, Run, Session, Thread, ThreadId};
use crate::workspace::{Depth, LaneId};

/// The transcript's word that a subagent stopped at `moment`. It may have been given more work since.
pub fn interrupt_subagent(
    worker: &mut Worker,
    native: &Native,
    id: ThreadId,
    moment: Moment,
) -> Result<()> {
    let store = worker.store();
    let thread = Thread::of_native(store, native.id)?.into_iter().find(|thread| thread.id == id);
    let Some(thread) = thread.filter(|thread| thread.alive) else { return Ok(()) };
    let later = "run = ? AND thread = ? AND before > ?";
    if !Checkpoint::select(store, later, params![thread.run, id, moment])?.is_empty() {
        return Ok(());
    }
    stop_subagent(worker, native, &thread)
}

pub fn stop_subagent(worker: &mut Worker, native: &Native, thread: &Thread) -> Result<()> {
    if !thread.alive {
        return Ok(());
    }
    let now = worker.snapshot(Session::get(worker.store(), native.session)?.lane, Depth::Call)?;
    calls::close_where(worker, now, |call| call.thread == Some(thread.id))?;
    Thread { alive: false, ..thread.clone() }.save(worker.store())?;
    settle_runs(worker.store(), native, now)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// The agent has finished. Its subagents may go on.
    Replied,
    /// The agent has finished, and so have its subagents.
    Finished,
    /// The person has stopped the agent, and the subagents that it was waiting for.
    Interrupted,
    /// The agent has left, and its subagents with it.
    Exited,
    /// A new prompt has come without the last one's end.
    Superseded,
    /// Nobody saw the end, so what has changed since the last snapshot is uncertain.
    Lost,
}

pub fn end(worker: &mut Worker, native: &Native, ending: Ending) -> Result<()> {
    let store = worker.store();
    let runs: Vec<_> =
        Run::all_active(store)?.into_iter().filter(|run| run.native == Some(native.id)).collect();
    let threads = threads_that_stop(store, native, ending)?;
    let is_ending = |call: &Checkpoint| threads.iter().any(|thread| call.thread == Some(thread.id));
    let open = Checkpoint::all_open(store)?;
    let mut lanes: BTreeSet<LaneId> =
        open.iter().filter(|call| is_ending(call)).map(|call| call.lane).collect();
    if runs.is_empty() && lanes.is_empty() {
        return Ok(());
    }
    lanes.insert(Session::get(store, native.session)?.lane);
    let mut now = worker.tick();
    if matches!(ending, Ending::Superseded | Ending::Lost) {
        calls::close_where(worker, now, is_ending)?;
    }
    let depth = if ending == Ending::Superseded { Depth::Call } else { Depth::Full };
    for lane in lanes {
        now = worker.snapshot(lane, depth)?;
    }
    calls::close_where(worker, now, is_ending)?;
    let store = worker.store();
    threads.into_iter().try_for_each(|thread| Thread { alive: false, ..thread }.save(store))?;
    runs.into_iter().try_for_each(|run| Run { replying: false, ..run }.save(store))?;
    settle_runs(worker.store(), native, now)
}

fn threads_that_stop(store: &Store, native: &Native, ending: Ending) -> Result<Vec<Thread>> {
    let mut threads = Thread::of_native(store, native.id)?;
    // A subagent comes after the thread that started it.
    threads.sort_by_key(|thread| thread.id);
    let mut stopping: Vec<Thread> = Vec::new();
    for thread in threads {
        let stops = match (ending, thread.container) {
            _ if thread.is_main() => true,
            (Ending::Replied | Ending::Superseded, _) => false,
            (Ending::Interrupted, Some(call)) if thread.alive => {
                let call = Checkpoint::get(store, call)?;
                let is_in_background = call.status() == Some(CallStatus::Done);
                !is_in_background && stopping.iter().any(|parent| call.thread == Some(parent.id))
            }
            _ => true,
        };
        stopping.extend(stops.then_some(thread));
    }
    Ok(stopping)
}

/// Ends the runs on which neither the agent nor a subagent is working.
fn settle_runs(store: &Store, native: &Native, now: Moment) -> Result<()> {
    Run::settle(store, native.id, Some(now))?;
    Session::touch(store, native.session, now)
}
