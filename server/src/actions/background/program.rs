//! A program that the daemon runs. It has a time limit, and nothing of it outlives it or the daemon.

use std::fs::File;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use crate::error::{Context, Result};
use crate::home::Home;

/// Output goes to a file, which must not fill the disk.
pub const MAX_OUTPUT_BYTES: u64 = 64 << 20;

/// The end of its input tells a helper that the daemon has died. `$0` is the umask, since the
/// daemon's own would make every new file private.
const GUARDED: &str = r#"umask "$0"; exec 3<&0 </dev/null
{ read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 &
exec "$@" 3<&-"#;

pub struct Program {
    child: Child,
    stdout: File,
    stderr: Option<File>,
    started: Instant,
    limit: Duration,
}

#[derive(Clone, Copy)]
pub enum End {
    Exited(ExitStatus),
    OutOfTime,
    TooMuchOutput,
}

pub struct Start<'a> {
    pub argv: &'a [&'a str],
    pub folder: &'a Path,
    pub variables: &'a [(&'a str, &'a str)],
    pub limit: Duration,
    /// Otherwise its errors are part of its output.
    pub errors_apart: bool,
}

impl Program {
    pub fn start(home: &Home, start: &Start) -> Result<Self> {
        let attempt = || -> std::io::Result<Self> {
            let stdout = tempfile::tempfile_in(home.root())?;
            let stderr =
                start.errors_apart.then(|| tempfile::tempfile_in(home.root())).transpose()?;
            let umask = !start.folder.metadata()?.permissions().mode() & 0o077 | 0o002;
            let mut command = Command::new("sh");
            command.args(["-c", GUARDED, &format!("{umask:03o}")]).args(start.argv);
            command.current_dir(start.folder).envs(start.variables.iter().copied());
            command
                .stdout(stdout.try_clone()?)
                .stderr(stderr.as_ref().unwrap_or(&stdout).try_clone()?);
            let child = command.stdin(Stdio::piped()).process_group(0).spawn()?;
            Ok(Self { child, stdout, stderr, started: Instant::now(), limit: start.limit })
        };
        attempt().could_not(|| format!("run a command in {}", start.folder.display()))
    }

    /// `None` while it may go on.
    pub fn poll(&self) -> Option<End> {
        // It is not reaped yet, so that its id cannot go to another process before `drop`.
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        if let Ok(Some(status)) = waitid(WaitId::Pid(Pid::from_child(&self.child)), options) {
            let raw = status.exit_status().map(|code| code << 8).or(status.terminating_signal());
            return Some(End::Exited(std::os::unix::process::ExitStatusExt::from_raw(
                raw.unwrap_or(1),
            )));
        }
        if self.stderr.iter().chain([&self.stdout]).any(|file| length(file) > MAX_OUTPUT_BYTES) {
            return Some(End::TooMuchOutput);
        }
        (self.elapsed() > self.limit).then_some(End::OutOfTime)
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Of a longer output, its start and its end.
    pub fn output(&self, max_bytes: u64) -> String {
        excerpt(&self.stdout, max_bytes)
    }

    pub fn errors(&self, max_bytes: u64) -> String {
        self.stderr.as_ref().map(|file| excerpt(file, max_bytes)).unwrap_or_default()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        // It may have left its group.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn length(file: &File) -> u64 {
    file.metadata().map_or(0, |metadata| metadata.len())
}

fn excerpt(file: &File, max_bytes: u64) -> String {
    let read = |from: u64, bytes: u64| {
        let mut buffer = vec![0; bytes as usize];
        let read = file.read_exact_at(&mut buffer, from);
        read.map(|()| String::from_utf8_lossy(&buffer).into_owned()).unwrap_or_default()
    };
    let (length, half) = (length(file), max_bytes / 2);
    match length.checked_sub(2 * half) {
        None | Some(0) => read(0, length),
        Some(gap) => {
            format!("{}\n[{gap} bytes left out]\n{}", read(0, half), read(length - half, half))
        }
    }
}
