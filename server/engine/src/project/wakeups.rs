//! Wakes a hook when its job is done, or when a slow scan begins that it need not wait for.

use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

#[derive(Default)]
pub struct Wakeups {
    /// During a slow scan: when those who need not see its end give up.
    slow_scan: Mutex<Option<Instant>>,
    changed: Condvar,
}

impl Wakeups {
    pub fn note_slow_scan(&self, give_up_at: Option<Instant>) {
        *self.slow_scan.lock() = give_up_at;
        self.changed.notify_all();
    }

    /// Call it after the job's result has been sent.
    pub(super) fn note_end_of_job(&self) {
        self.note_slow_scan(None);
    }

    /// `None` if the result has not come by `deadline`, or by the time that a slow scan allows.
    pub fn wait_for<T>(
        &self,
        result: &Receiver<T>,
        deadline: Instant,
        waits_for_slow_scan: impl Fn() -> bool,
    ) -> Option<T> {
        let mut slow_scan = self.slow_scan.lock();
        loop {
            match result.try_recv() {
                Err(TryRecvError::Empty) => {}
                received => return received.ok(),
            }
            let until = match *slow_scan {
                Some(give_up_at) if !waits_for_slow_scan() => give_up_at.min(deadline),
                _ => deadline,
            };
            if Instant::now() >= until {
                return None;
            }
            self.changed.wait_until(&mut slow_scan, until);
        }
    }
}
