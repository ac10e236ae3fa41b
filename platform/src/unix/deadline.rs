//! Ends the process quietly after a while, whatever it is waiting for.

#![expect(unsafe_code, reason = "a thread that sleeps would be safe, but a hook feels its start")]

use std::io;
use std::time::Duration;

use libc::{SIGALRM, c_int, sighandler_t};

/// With exit code 0. The time is rounded up to seconds, and children do not inherit it.
pub fn succeed_after(time: Duration) -> io::Result<()> {
    // SAFETY: the set is initialised before it is read, and the handler only calls `_exit`.
    unsafe {
        if libc::signal(SIGALRM, succeed as extern "C" fn(c_int) as sighandler_t) == libc::SIG_ERR {
            return Err(io::Error::last_os_error());
        }
        // The program that started this one may have blocked it.
        let mut alarm: libc::sigset_t = std::mem::zeroed();
        libc::sigemptyset(&mut alarm);
        libc::sigaddset(&mut alarm, SIGALRM);
        libc::sigprocmask(libc::SIG_UNBLOCK, &alarm, std::ptr::null_mut());
        libc::alarm(time.as_secs_f64().ceil() as u32);
    }
    Ok(())
}

extern "C" fn succeed(_: c_int) {
    // SAFETY: it may be called in a signal handler.
    unsafe { libc::_exit(0) }
}
