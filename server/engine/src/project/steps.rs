//! Does much writing in jobs of a few milliseconds, so that hooks get their turns in between.

use std::sync::Arc;

use super::{Project, Worker};
use crate::error::Result;
use crate::progress;

impl Project {
    /// Each step is committed, so the store must be whole after every item. All are synced at the end.
    pub fn in_steps<T>(
        self: &Arc<Self>,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Worker, T) -> Result<()>,
    ) -> Result<()> {
        let mut items = items.into_iter().peekable();
        let total = items.size_hint().0;
        while items.peek().is_some() {
            progress::report(total.saturating_sub(items.size_hint().0), total);
            let mut step = |worker: &mut Worker| {
                let may_go_on = worker.step_timer();
                for item in items.by_ref() {
                    write(worker, item)?;
                    if !may_go_on() {
                        break;
                    }
                }
                Ok(worker.store().log_mover())
            };
            // Otherwise the log would grow until a hook's commit had to move it.
            self.borrow_worker(|it| it.run_unsynced_job(|it| it.unannounced(&mut step)))?.wait();
            if items.peek().is_none() {
                self.borrow_worker(Worker::sync)?;
            }
        }
        Ok(())
    }
}
