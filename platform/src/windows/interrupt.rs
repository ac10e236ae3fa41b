//! Hears of Ctrl-C for a while, in place of being ended by it.

#![expect(unsafe_code, reason = "tokio's signal handlers cannot be removed again")]

use std::sync::atomic::{AtomicBool, Ordering};

use windows_sys::Win32::System::Console::{CTRL_C_EVENT, SetConsoleCtrlHandler};

static HAS_COME: AtomicBool = AtomicBool::new(false);

/// While it lives, the first Ctrl-C is only noted. A second ends the process as usual.
pub struct Interrupt(());

impl Interrupt {
    /// `None` if the system refuses.
    pub fn catch() -> Option<Self> {
        HAS_COME.store(false, Ordering::SeqCst);
        // SAFETY: the handler lives as long as the process.
        (unsafe { SetConsoleCtrlHandler(Some(note), 1) } != 0).then(|| Self(()))
    }

    pub fn has_come(&self) -> bool {
        HAS_COME.load(Ordering::SeqCst)
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        // SAFETY: this removes the handler that `catch` has added.
        unsafe { SetConsoleCtrlHandler(Some(note), 0) };
    }
}

/// Returns whether the event has been handled.
extern "system" fn note(event: u32) -> i32 {
    (event == CTRL_C_EVENT && !HAS_COME.swap(true, Ordering::SeqCst)).into()
}
