//! Threads for a flow that keeps every core busy.

use turnback_platform::lower_priority_of_thread;

use crate::error::{Context, Result};

/// The common ones serve hooks, and these give way to them.
pub fn own_threads() -> Result<rayon::ThreadPool> {
    let threads = rayon::ThreadPoolBuilder::new().start_handler(|_| lower_priority_of_thread());
    threads.build().could_not(|| "start a thread")
}
