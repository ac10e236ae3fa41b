//! A program that the daemon runs. It has a time limit, and nothing of it outlives it or the daemon.

use std::fs::File;
use std::path::Path;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use turnback_engine::error::{Context, Result};
use turnback_engine::home::Home;
use turnback_platform::child::Group;
use turnback_platform::file::read_at;

/// Output goes to a file, which must not fill the disk.
pub const MAX_OUTPUT_BYTES: u64 = 64 << 20;

pub struct Program {
    group: Group,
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
            let (output, errors) =
                (stdout.try_clone()?, stderr.as_ref().unwrap_or(&stdout).try_clone()?);
            let group = Group::start(start.argv, start.folder, |command| {
                command.envs(start.variables.iter().copied()).stdout(output).stderr(errors)
            })?;
            Ok(Self { group, stdout, stderr, started: Instant::now(), limit: start.limit })
        };
        attempt().could_not(|| format!("run a command in {}", start.folder.display()))
    }

    /// `None` while it may go on.
    pub fn poll(&self) -> Option<End> {
        if let Some(status) = self.group.status() {
            return Some(End::Exited(status));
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

fn length(file: &File) -> u64 {
    file.metadata().map_or(0, |metadata| metadata.len())
}

fn excerpt(file: &File, max_bytes: u64) -> String {
    let read = |from: u64, bytes: u64| {
        let mut buffer = vec![0; bytes as usize];
        let read = read_at(file, &mut buffer, from);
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
