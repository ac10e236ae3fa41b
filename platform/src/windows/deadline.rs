//! Ends the process quietly after a while, whatever it is waiting for.

use std::time::Duration;
use std::{io, process, thread};

/// With exit code 0.
pub fn succeed_after(time: Duration) -> io::Result<()> {
    let watchdog = thread::Builder::new().spawn(move || {
        thread::sleep(time);
        process::exit(0)
    });
    watchdog.map(drop)
}
