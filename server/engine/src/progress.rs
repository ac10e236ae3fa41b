//! Tells whoever has asked for some work how far it has come, and lets them cancel it.
//!
//! A request does all its work on one thread, its jobs too, so the listener belongs to the thread.
//! Work stops only where it calls a function that returns a `Result`. Call those only where a
//! failure leaves nothing half done, and never in code that tidies up after one.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use crate::error::{Error, ErrorCode, Result};

/// Within a stage, reports are at least this far apart.
const REPORT_PERIOD: Duration = Duration::from_millis(100);

pub trait Listener {
    fn report(&self, stage: &str, percentage: Option<usize>);
    fn is_cancelled(&self) -> bool;
}

struct Work {
    listener: Box<dyn Listener>,
    stage: &'static str,
    reported: Instant,
    must_finish: bool,
}

thread_local! {
    static WORK: RefCell<Option<Work>> = const { RefCell::new(None) };
}

/// Runs `work`, with `listener` hearing of what this thread does.
pub fn listen<T>(listener: impl Listener + 'static, work: impl FnOnce() -> T) -> T {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            WORK.set(None);
        }
    }
    let (listener, _leave) = (Box::new(listener), Leave);
    WORK.set(Some(Work { listener, stage: "", reported: Instant::now(), must_finish: false }));
    work()
}

/// Begins a stage, which has a name such as "Writing the files".
pub fn stage(name: &'static str) -> Result<()> {
    with_work(|work| {
        (work.stage, work.reported) = (name, Instant::now());
        work.listener.report(name, None);
    });
    check()
}

/// Tells how much of the stage is done. The work does not stop here.
pub fn report(done: usize, total: usize) {
    with_work(|work| {
        if !work.stage.is_empty() && work.reported.elapsed() >= REPORT_PERIOD {
            work.reported = Instant::now();
            work.listener.report(work.stage, Some((100 * done / total.max(1)).min(100)));
        }
    });
}

/// Both [`report`] and [`check`].
pub fn advance(done: usize, total: usize) -> Result<()> {
    report(done, total);
    check()
}

/// Fails if the work has been cancelled.
pub fn check() -> Result<()> {
    if is_cancelled() { Err(cancelled()) } else { Ok(()) }
}

pub fn is_cancelled() -> bool {
    with_work(|work| !work.must_finish && work.listener.is_cancelled()).unwrap_or(false)
}

/// The last place to stop, before what cannot be taken back. The rest of the request is carried out.
pub fn point_of_no_return() -> Result<()> {
    check()?;
    with_work(|work| work.must_finish = true);
    Ok(())
}

pub fn cancelled() -> Error {
    Error::new(ErrorCode::Cancelled, "Cancelled; nothing was changed", "You can run it again.")
}

fn with_work<T>(call: impl FnOnce(&mut Work) -> T) -> Option<T> {
    WORK.with_borrow_mut(|work| work.as_mut().map(call))
}
