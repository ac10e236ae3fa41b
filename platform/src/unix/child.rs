//! Starting and ending processes.

use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io};

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions};
use tokio::signal::unix::{SignalKind, signal};

/// The end of its input tells a helper that the daemon has died. `$0` is the umask, since the
/// daemon's own would make every new file private.
const GUARDED: &str = r#"umask "$0"; exec 3<&0 </dev/null
{ read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 &
exec "$@" 3<&-"#;

/// Between being asked to end and being killed. Git removes its lock files then.
const TIME_TO_TIDY_UP: Duration = Duration::from_millis(250);

/// Starts a process that is not ended with this one's parent, and holds none of its files open.
/// For a go-between that has no threads and exits afterwards.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    // This fails only for the leader of a process group, which a go-between never is.
    let _ = process::setsid();
    for entry in fs::read_dir("/dev/fd").or_else(|_| fs::read_dir("/proc/self/fd"))? {
        if let Ok(number @ 3..) = entry?.file_name().to_string_lossy().parse::<RawFd>() {
            #[expect(unsafe_code, reason = "an inherited descriptor is known only by its number")]
            // SAFETY: it was just listed as open, and this process has no thread to close it.
            let descriptor = unsafe { BorrowedFd::borrow_raw(number) };
            fcntl_setfd(descriptor, FdFlags::CLOEXEC)?;
        }
    }
    command.spawn()
}

/// For a [`Group`] that also ends when this process dies, and whose new files are as open to others
/// as `folder` is. `argv` is not empty, and gets no input.
pub fn guarded(argv: &[&str], folder: &Path) -> io::Result<Command> {
    let umask = !folder.metadata()?.mode() & 0o077 | 0o002;
    let mut command = Command::new("/bin/sh");
    command.args(["-c", GUARDED, &format!("{umask:03o}")]).args(argv);
    command.current_dir(folder).stdin(Stdio::piped());
    Ok(command)
}

/// A program and all that it starts. They end when this is dropped.
pub struct Group(Child);

impl Group {
    pub fn start(mut command: Command) -> io::Result<Self> {
        command.process_group(0).spawn().map(Self)
    }

    /// How the program has ended, if it has.
    pub fn status(&self) -> Option<ExitStatus> {
        // It is not reaped yet, so that its id cannot go to another process before `drop`.
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let status = process::waitid(WaitId::Pid(Pid::from_child(&self.0)), options).ok()??;
        let raw = status.exit_status().map(|code| code << 8).or(status.terminating_signal());
        Some(ExitStatus::from_raw(raw.unwrap_or(1)))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let (group, deadline) = (Pid::from_child(&self.0), Instant::now() + TIME_TO_TIDY_UP);
        let _ = process::kill_process_group(group, Signal::TERM);
        while self.status().is_none() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
        let _ = process::kill_process_group(group, Signal::KILL);
        // It may have left its group.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Tells `child` and what it has started to end, as closing their terminal would.
pub fn hang_up(child: &Child) {
    // Only a group that this process leads is known to hold nothing but its own descendants.
    if process::getpgrp() != process::getpid() {
        let _ = process::kill_process(Pid::from_child(child), Signal::HUP);
        return;
    }
    #[expect(unsafe_code, reason = "no safe call ignores a signal for a moment")]
    // SAFETY: it sets no handler but the one that was there.
    unsafe {
        let usual = libc::signal(libc::SIGHUP, libc::SIG_IGN);
        let _ = process::kill_current_process_group(Signal::HUP);
        libc::signal(libc::SIGHUP, usual);
    }
}

/// Hands this process's terminal and exit code to `command`. Returns only if that cannot start.
pub fn become_program(command: &mut Command) -> io::Error {
    command.exec()
}

/// As a shell would report it.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1)
}

/// Whether the program was told to stop, also if it handled that and then exited as a shell would.
pub fn was_interrupted(status: ExitStatus) -> bool {
    let stops = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
    stops.contains(&SignalKind::from_raw(exit_code(status) - 128))
}

/// From now on, Ctrl-C ends this process's children but not itself.
pub fn outlive_interrupts() -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let _inside = runtime.enter();
    // The handlers stay for the life of the process.
    signal(SignalKind::interrupt()).and(signal(SignalKind::quit())).map(drop)
}

/// Completes when the system asks this process to end. Needs a tokio runtime.
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    let mut asked = signal(SignalKind::terminate())?;
    Ok(async move { asked.recv().await.unwrap_or_default() })
}

/// Ends this process as a power cut would.
pub fn crash() {
    let _ = process::kill_process(process::getpid(), Signal::KILL);
}
