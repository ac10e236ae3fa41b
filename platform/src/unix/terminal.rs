//! Runs a program in a terminal of its own, so that this process can type into it.

#![expect(unsafe_code, reason = "the standard library has no calls for terminals")]

use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::null_mut;

use libc::{STDIN_FILENO, TCSANOW, termios, winsize};
use rustix::io::{FdFlags, fcntl_setfd};

/// For when this process has no terminal.
const USUAL_SIZE: winsize = winsize { ws_row: 40, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 };

/// While it lives, this process's own terminal passes every key on untouched.
pub struct InnerTerminal {
    /// Reading it gives what the program draws, and writing it types.
    pub device: File,
    pub program: Child,
    outer_modes: Option<termios>,
}

impl InnerTerminal {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let (mut ours, mut theirs, mut size) = (0, 0, outer_size());
        // SAFETY: the pointers are valid or null, and both descriptors are new if it succeeds.
        let (device, theirs) = unsafe {
            checked(libc::openpty(&mut ours, &mut theirs, null_mut(), null_mut(), &raw mut size))?;
            (File::from_raw_fd(ours), File::from_raw_fd(theirs))
        };
        fcntl_setfd(&device, FdFlags::CLOEXEC)?;
        fcntl_setfd(&theirs, FdFlags::CLOEXEC)?;
        command.stdin(theirs.try_clone()?).stdout(theirs.try_clone()?).stderr(theirs);
        // SAFETY: both calls are allowed between `fork` and `exec`.
        unsafe {
            command.pre_exec(|| {
                checked(libc::setsid())?;
                checked(libc::ioctl(STDIN_FILENO, libc::TIOCSCTTY as _, 0))
            });
        }
        let program = command.spawn()?;
        Ok(Self { device, program, outer_modes: make_outer_raw() })
    }

    /// The program is told only if the size has changed.
    pub fn follow_size(&self) {
        // SAFETY: the request takes a pointer to a size.
        unsafe { libc::ioctl(self.device.as_raw_fd(), libc::TIOCSWINSZ, &outer_size()) };
    }
}

impl Drop for InnerTerminal {
    fn drop(&mut self) {
        if let Some(modes) = &self.outer_modes {
            // SAFETY: they are what `tcgetattr` gave.
            unsafe { libc::tcsetattr(STDIN_FILENO, TCSANOW, modes) };
        }
    }
}

fn outer_size() -> winsize {
    let mut size = USUAL_SIZE;
    // SAFETY: the request takes a pointer to a size, which it leaves alone if it fails.
    unsafe { libc::ioctl(STDIN_FILENO, libc::TIOCGWINSZ, &raw mut size) };
    if size.ws_col == 0 { USUAL_SIZE } else { size }
}

/// Returns the modes that it had, or `None` if there is no terminal.
fn make_outer_raw() -> Option<termios> {
    let mut modes = MaybeUninit::uninit();
    // SAFETY: the modes are read only once `tcgetattr` has filled them.
    unsafe {
        checked(libc::tcgetattr(STDIN_FILENO, modes.as_mut_ptr())).ok()?;
        let mut raw = modes.assume_init();
        libc::cfmakeraw(&mut raw);
        libc::tcsetattr(STDIN_FILENO, TCSANOW, &raw);
        Some(modes.assume_init())
    }
}

fn checked(result: libc::c_int) -> io::Result<()> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
