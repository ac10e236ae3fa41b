//! Hears of Ctrl-C for a while, in place of being ended by it.

#![expect(unsafe_code, reason = "tokio's signal handlers cannot be removed again")]

use std::sync::atomic::{AtomicBool, Ordering};

use libc::{SIG_DFL, SIGINT, c_int, sighandler_t};

static HAS_COME: AtomicBool = AtomicBool::new(false);

/// While it lives, the first Ctrl-C is only noted. A second ends the process as usual.
pub struct Interrupt {
    earlier: sighandler_t,
}

impl Interrupt {
    /// `None` if the process ignores or handles Ctrl-C already.
    pub fn catch() -> Option<Self> {
        HAS_COME.store(false, Ordering::SeqCst);
        // SAFETY: a zeroed action is valid, and the handler only stores to an atomic.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(SIGINT, std::ptr::null(), &mut action);
            let earlier = action.sa_sigaction;
            if earlier != SIG_DFL {
                return None;
            }
            action.sa_sigaction = note as extern "C" fn(c_int) as sighandler_t;
            action.sa_flags = libc::SA_RESETHAND | libc::SA_RESTART;
            libc::sigaction(SIGINT, &action, std::ptr::null_mut());
            Some(Self { earlier })
        }
    }

    pub fn has_come(&self) -> bool {
        HAS_COME.load(Ordering::SeqCst)
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        // SAFETY: it is what the system had before.
        unsafe { libc::signal(SIGINT, self.earlier) };
    }
}

extern "C" fn note(_: c_int) {
    HAS_COME.store(true, Ordering::SeqCst);
}
