//! Runs the user's own git, wherever a repository is changed.
//!
//! Its worktree records, locks and identity rules then hold exactly as they do for the user.

use std::ffi::OsStr;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use bstr::ByteSlice;
use turnback_platform::path::from_bytes;
use turnback_platform::running::{End, Errors, Limits, Running};

use super::{LanePath, Location};
use crate::config::ToolVariables;
use crate::error::{Error, ErrorCode, Result};
use crate::progress;

/// Within a job, which hooks wait behind.
const TIME_IN_A_JOB: Duration = Duration::from_secs(10);

const USUAL_TIME: Duration = Duration::from_secs(300);

/// A checkout runs the person's filters, which may download gigabytes.
const CHECKOUT_TIME: Duration = Duration::from_secs(3600);

const MAX_OUTPUT_BYTES: usize = 1 << 30;

#[derive(Clone, Copy)]
pub struct Git<'a> {
    root: &'a Path,
    variable: Option<(&'a str, &'a OsStr)>,
    input: &'a [u8],
    /// For one command only, as `NAME=VALUE`.
    settings: &'a [String],
    time_limit: Duration,
    is_cancellable: bool,
}

impl<'a> Git<'a> {
    /// For a thread that no hook waits for.
    pub fn at(root: &'a Path) -> Self {
        Self {
            root,
            variable: None,
            input: &[],
            settings: &[],
            time_limit: USUAL_TIME,
            is_cancellable: false,
        }
    }

    /// For the little that a job cannot do without, such as reading a reftable.
    pub fn in_job(root: &'a Path) -> Self {
        Self { time_limit: TIME_IN_A_JOB, ..Self::at(root) }
    }

    pub fn for_checkout(root: &'a Path) -> Self {
        let time_limit = crate::testing::checkout_time().unwrap_or(CHECKOUT_TIME);
        Self { time_limit, ..Self::at(root) }
    }

    /// Git is ended if the person cancels. Only for a folder that is then removed.
    pub fn cancellable(self) -> Self {
        Self { is_cancellable: true, ..self }
    }

    /// Leaves the user's own index alone.
    pub fn with_index(self, index: &'a Path) -> Self {
        self.with_variable("GIT_INDEX_FILE", index.as_os_str())
    }

    pub(super) fn with_variable(self, name: &'a str, value: &'a OsStr) -> Self {
        Self { variable: Some((name, value)), ..self }
    }

    pub(super) fn with_input(self, input: &'a [u8]) -> Self {
        Self { input, ..self }
    }

    pub(super) fn with_settings(self, settings: &'a [String]) -> Self {
        Self { settings, ..self }
    }

    /// Returns what it printed, without the last newline. Only `command` is split at spaces.
    pub fn run(self, command: &str, values: &[&dyn AsRef<OsStr>]) -> Result<String> {
        Ok(self.output(command, values)?.trim_end().to_str_lossy().into_owned())
    }

    /// For a command that is given `-z`.
    pub fn paths(self, command: &str, values: &[&dyn AsRef<OsStr>]) -> Result<Vec<LanePath>> {
        let output = self.output(command, values)?;
        let names = output.split_str("\0").filter(|name| !name.is_empty());
        Ok(names.map(|name| LanePath::from_bytes(name.into())).collect())
    }

    pub fn commit(self, revision: &str) -> Result<String> {
        let hint = "Give a commit's id, a branch or a tag.";
        self.run("rev-parse --verify --end-of-options", &[&format!("{revision}^{{commit}}")])
            .map_err(|_| Error::not_found(format!("There is no commit {revision:?}"), hint))
    }

    pub fn has_branch(self, name: &str) -> bool {
        self.run("show-ref --verify", &[&format!("refs/heads/{name}")]).is_ok()
    }

    /// Whether `commit` is `tip` or one of its ancestors.
    pub fn leads_to(self, commit: &str, tip: &str) -> bool {
        self.run("merge-base --is-ancestor --end-of-options", &[&commit, &tip]).is_ok()
    }

    /// The main checkout first, and also those whose folder is missing.
    pub fn worktrees(self) -> Result<Vec<PathBuf>> {
        // Git has `-z` for this only since 2.36. A name with a line break runs on to the next field.
        let listed = self.output("worktree list", &["--porcelain"])?;
        let listed = [b"\n\n", &listed[..]].concat();
        let roots = listed.split_str("\n\nworktree ").skip(1).map(|record| {
            let end = record.rfind("\nHEAD ").or_else(|| record.rfind("\nbare"));
            from_bytes(&record[..end.unwrap_or(record.len())]).into()
        });
        Ok(roots.collect())
    }

    fn open_input(self) -> io::Result<Stdio> {
        if self.input.is_empty() {
            return Ok(Stdio::null());
        }
        let mut file = tempfile::tempfile()?;
        file.write_all(self.input).and_then(|()| file.rewind())?;
        Ok(file.into())
    }

    pub fn output(self, words: &str, values: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        let mut command = Command::new("git");
        command.args(self.settings.iter().flat_map(|setting| ["-c", setting]));
        command.args(words.split(' ')).args(values).current_dir(self.root);
        command
            .envs(ToolVariables::of(&Location::at(self.root).project))
            .envs(self.variable)
            // A plain folder may lie in a repository that is not its project, such as one of dotfiles.
            .envs(self.root.parent().map(|above| ("GIT_CEILING_DIRECTORIES", above)))
            .env("GIT_OPTIONAL_LOCKS", "0");
        let name = words.split(' ').next().unwrap_or_default();
        let failed = |cause: &str| {
            let message = format!("`git {name}` failed: {}", cause.trim());
            Error::new(ErrorCode::Failed, message, "Mend that and try again.")
        };
        command.stdin(self.open_input().map_err(|cause| failed(&cause.to_string()))?);
        let limits = Limits { time: self.time_limit, output_bytes: MAX_OUTPUT_BYTES };
        let started = Running::start(command, limits, Errors::Apart);
        let mut git = started.map_err(|cause| failed(&cause.to_string()))?;
        let is_wanted = || !(self.is_cancellable && progress::is_cancelled());
        match git.wait_while(is_wanted).ok_or_else(progress::cancelled)? {
            End::Exited(status) if status.success() => Ok(git.output()),
            End::Exited(_) => Err(failed(&git.errors().to_str_lossy())),
            End::TooMuchOutput => Err(failed("it printed too much")),
            End::OutOfTime => {
                let seconds = self.time_limit.as_secs();
                let hint = "See whether one of git's hooks or filters hangs, and try again.";
                Err(failed(&format!("it was stopped after {seconds} s")).with_hint(hint))
            }
        }
    }
}
