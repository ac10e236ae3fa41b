//! Runs the user's own git, for the few commands whose purpose is a git change: lanes and undo.
//!
//! Its worktree records, locks and identity rules then hold exactly as they do for the user.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bstr::ByteSlice;
use turnback_platform::path::{canonical, from_bytes};

use super::{LanePath, Location};
use crate::config::ToolVariables;
use crate::error::{Error, ErrorCode, Result};

#[derive(Clone, Copy)]
pub struct Git<'a> {
    root: &'a Path,
    index: Option<&'a Path>,
}

impl<'a> Git<'a> {
    pub fn at(root: &'a Path) -> Self {
        Self { root, index: None }
    }

    /// Leaves the user's own index alone.
    pub fn with_index(self, index: &'a Path) -> Self {
        Self { index: Some(index), ..self }
    }

    /// Returns what it printed, without the last newline.
    pub fn run(self, arguments: &[&dyn AsRef<OsStr>]) -> Result<String> {
        Ok(self.output(arguments)?.trim_end().to_str_lossy().into_owned())
    }

    /// For a command that is given `-z`.
    pub fn paths(self, arguments: &[&dyn AsRef<OsStr>]) -> Result<Vec<LanePath>> {
        let output = self.output(arguments)?;
        let names = output.split_str("\0").filter(|name| !name.is_empty());
        Ok(names.map(|name| LanePath::from_bytes(name.into())).collect())
    }

    pub fn commit(self, revision: &str) -> Result<String> {
        self.run(&[
            &"rev-parse",
            &"--verify",
            &"--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
        .map_err(|_| {
            Error::not_found(
                format!("There is no commit {revision:?}"),
                "Give a commit's id, a branch or a tag.",
            )
        })
    }

    pub fn has_branch(self, name: &str) -> bool {
        self.run(&[&"show-ref", &"--verify", &format!("refs/heads/{name}")]).is_ok()
    }

    /// Whether `commit` is `tip` or one of its ancestors.
    pub fn leads_to(self, commit: &str, tip: &str) -> bool {
        self.run(&[&"merge-base", &"--is-ancestor", &"--end-of-options", &commit, &tip]).is_ok()
    }

    /// The main checkout first.
    pub fn worktrees(self) -> Result<Vec<PathBuf>> {
        let roots = self.listed_worktrees()?.into_iter().filter_map(|root| canonical(&root).ok());
        Ok(roots.filter(|root| root.join(".git").exists()).collect())
    }

    /// Also those whose folder is missing.
    pub fn listed_worktrees(self) -> Result<Vec<PathBuf>> {
        // Git has `-z` for this only since 2.36. A name with a line break runs on to the next field.
        let listed = self.output(&[&"worktree", &"list", &"--porcelain"])?;
        let listed = [b"\n\n", &listed[..]].concat();
        let roots = listed.split_str("\n\nworktree ").skip(1).map(|record| {
            let end = record.rfind("\nHEAD ").or_else(|| record.rfind("\nbare"));
            from_bytes(&record[..end.unwrap_or(record.len())]).into()
        });
        Ok(roots.collect())
    }

    fn output(self, arguments: &[&dyn AsRef<OsStr>]) -> Result<Vec<u8>> {
        let mut command = Command::new("git");
        command.args(arguments).current_dir(self.root).stdin(Stdio::null());
        command
            .envs(ToolVariables::of(&Location::at(self.root).project))
            .envs(self.index.map(|index| ("GIT_INDEX_FILE", index)))
            // A plain folder may lie in a repository that is not its project, such as one of dotfiles.
            .envs(self.root.parent().map(|above| ("GIT_CEILING_DIRECTORIES", above)))
            .env("GIT_OPTIONAL_LOCKS", "0");
        let name =
            arguments.first().map(|name| name.as_ref().display().to_string()).unwrap_or_default();
        let failed = |cause: &str| {
            Error::new(
                ErrorCode::Failed,
                format!("`git {name}` failed: {}", cause.trim()),
                "Mend that and try again.",
            )
        };
        let output = command.output().map_err(|cause| failed(&cause.to_string()))?;
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(failed(&output.stderr.to_str_lossy()))
        }
    }
}
