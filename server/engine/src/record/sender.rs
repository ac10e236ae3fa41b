//! Which session, thread and run a hook event comes from.

use std::path::Path;

use super::waiter::Waiter;
use crate::error::Result;
use crate::project::Worker;
use crate::timeline::{Native, Run, RunId, Session, Thread};
use crate::workspace::Depth;

/// Whose event it is, and from where.
pub struct Sender<'a> {
    pub session: Session,
    pub native: Native,
    pub thread: Thread,
    /// The agent's working folder at the event.
    pub cwd: &'a Path,
    pub waiter: &'a Waiter,
}

/// The run that an event belongs to. Hooks may have been installed in the middle of it.
pub fn run_of(worker: &mut Worker, sender: &mut Sender) -> Result<RunId> {
    let own = sender.thread.run.filter(|_| !sender.thread.is_main());
    if let Some(run) = own.or(sender.native.run) {
        return Ok(run);
    }
    let now = worker.tick();
    Ok(Run::begin(worker.store(), &mut sender.native, "", now)?.id)
}

/// Notes that the agent, or a subagent, is working on its run.
pub fn activate(worker: &mut Worker, sender: &mut Sender) -> Result<RunId> {
    let Sender { thread, native, .. } = sender;
    if !thread.is_main() && !thread.alive && thread.run.is_some() && thread.run < native.run {
        // A later run has given it more work, which is that run's.
        (thread.run, thread.container) = (native.run, None);
    }
    let id = run_of(worker, sender)?;
    let mut run = Run::get(worker.store(), id)?;
    if !run.active {
        // What the person did in the meantime is theirs.
        worker.snapshot(sender.session.lane, Depth::Call)?;
    }
    let store = worker.store();
    if !sender.thread.is_main() {
        (sender.thread.alive, sender.thread.run) = (true, Some(id));
        sender.thread.save(store)?;
    }
    let replying = run.replying || sender.thread.is_main();
    if !run.active || run.replying != replying {
        (run.active, run.replying) = (true, replying);
        run.save(store)?;
    }
    Ok(id)
}
