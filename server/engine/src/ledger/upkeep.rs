//! When the history is brought up to date: while the queue is quiet, and before it is read.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Ledger;
use crate::error::Result;
use crate::ledger;
use crate::project::{Project, Worker};
use crate::store::Store;

/// Longer steps sign faster, and a hook may have to wait for the commit of one.
const STEP_TIME: Duration = Duration::from_millis(100);

/// After this a reader makes do with the events that there are.
const READER_PATIENCE: Duration = Duration::from_secs(2);

/// Gives way to any job that is queued meanwhile. Returns whether more is left.
pub fn step(worker: &mut Worker) -> Result<bool> {
    if !ledger::has_pending(worker.store())? {
        return Ok(false);
    }
    let project = Arc::clone(&worker.project);
    let until = Instant::now() + STEP_TIME;
    let go_on = || Instant::now() < until && !project.has_waiting_job();
    let mut ledger = Ledger::open(worker.store(), &worker.project.home)?;
    let more = worker.unannounced(|worker| {
        let (store, mut notes) = (worker.store(), worker.project.companion.note_maker());
        // One odd call must not keep all that follows from being signed.
        let derive = |source| {
            notes(store, source).unwrap_or_else(|it| worker.project.problems.report_once(it))
        };
        ledger::seal(store, &mut ledger, derive, go_on)
    })?;
    worker.after_commit(move || ledger.note_end());
    Ok(more)
}

impl Project {
    /// Like [`Project::read`], for a reader of events. After a large import some may be pending.
    pub fn read_history<T>(self: &Arc<Self>, read: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        let until = Instant::now() + READER_PATIENCE;
        if let Err(error) = self.update_history(|| Instant::now() < until) {
            self.carry_on_after(error)?;
        }
        self.read_stored(read)
    }

    pub fn update_history(self: &Arc<Self>, go_on: impl Fn() -> bool) -> Result<()> {
        let first = |worker: &mut Worker| worker.catch_up().and_then(|()| step(worker));
        let mut more = self.has_history() && self.run(first)?;
        while more && go_on() {
            more = self.run(step)?;
        }
        Ok(())
    }
}
