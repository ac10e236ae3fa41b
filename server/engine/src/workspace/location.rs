//! Which lane and project a folder belongs to.

use std::fs;
use std::path::{Path, PathBuf};

use turnback_platform::path::{canonical, from_bytes};

use crate::error::{Error, Result};

#[derive(Debug, Clone, PartialEq)]
pub struct Location {
    /// The lane's root.
    pub root: PathBuf,
    /// The main checkout, so that a plain folder keeps its history when it becomes a repository.
    pub project: PathBuf,
}

impl Location {
    /// The worktree that holds `folder`, or else `folder` itself.
    pub fn of(folder: &Path) -> Result<Self> {
        let found = canonical(folder).ok().filter(|found| folder.is_absolute() && found.is_dir());
        let Some(folder) = found else {
            let message = format!("{} is not a folder", folder.display());
            return Err(Error::bad_input(
                message,
                "Name an existing folder: with -C, or in a request by its absolute path.",
            ));
        };
        // A repository of dotfiles in the home folder does not make that everyone's project.
        let mut tops = folder.ancestors().take_while(|top| !is_too_wide(top));
        let root = tops.find(|top| git_folder(top).is_some()).unwrap_or(&folder);
        Ok(Self::at(root))
    }

    /// The lane whose root is known.
    pub fn at(root: &Path) -> Self {
        let common = git_folder(root).and_then(|git| common_folder(&git));
        let project = common.map(|common| match common.parent() {
            Some(checkout) if common.ends_with(".git") => checkout.to_owned(),
            _ => common,
        });
        Self { root: root.to_owned(), project: project.unwrap_or_else(|| root.to_owned()) }
    }

    /// By `git worktree lock`.
    pub fn is_locked(&self) -> bool {
        git_folder(&self.root).is_some_and(|git| git.join("locked").exists())
    }

    /// In the home folder or `/`, only the paths that file tools name are captured.
    pub fn is_named_only(&self) -> bool {
        is_too_wide(&self.root)
    }
}

fn is_too_wide(folder: &Path) -> bool {
    let home = std::env::home_dir().and_then(|home| canonical(&home).ok());
    folder.parent().is_none() || home.is_some_and(|home| home.starts_with(folder))
}

/// Where git keeps the HEAD and index of the worktree at `top`.
pub(super) fn git_folder(top: &Path) -> Option<PathBuf> {
    let dot_git = top.join(".git");
    let folder = if fs::metadata(&dot_git).ok()?.is_file() {
        top.join(gix::discover::path::from_gitdir_file(&dot_git).ok()?)
    } else {
        dot_git
    };
    folder.join("HEAD").exists().then_some(folder)
}

/// Reads none of the person's settings or variables.
pub(super) fn open_repository(git: &Path) -> Option<gix::Repository> {
    gix::open_opts(git, gix::open::Options::isolated()).ok()
}

/// The main repository's folder, if `git` belongs to a linked worktree.
pub(super) fn common_folder(git: &Path) -> Option<PathBuf> {
    let common = fs::read(git.join("commondir")).ok()?;
    canonical(&git.join(from_bytes(common.trim_ascii_end()))).ok()
}

/// Where git keeps the objects, branches and tags that all worktrees share.
pub(super) fn shared_folder(git: &Path) -> PathBuf {
    common_folder(git).unwrap_or_else(|| git.to_owned())
}
