//! Which files git tracks, and how its moves change them.
//! Nothing here writes, and no filter or hook of git runs.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use gix::ObjectId;
use jiff::Timestamp;
use parking_lot::Mutex;
use turnback_platform::stat::Stat;

use super::location::open_repository;
use super::{Commits, GitEntry, GitVersion, LanePath};

/// The paths in a repository's index, read only when an ignored path is in question.
pub struct Tracked {
    top: LanePath,
    file: PathBuf,
    loaded: Mutex<Option<(Stat, Arc<gix::index::File>)>>,
}

impl Tracked {
    pub fn new(top: LanePath, git: &Path) -> Self {
        Self { top, file: git.join("index"), loaded: Mutex::new(None) }
    }

    pub fn has_file(&self, path: &LanePath) -> bool {
        let found = self.index().zip(path.below(&self.top));
        found.is_some_and(|(index, path)| index.entry_index_by_path(path.as_bstr()).is_ok())
    }

    /// Whether it holds a tracked file, or is a submodule.
    pub fn has_folder(&self, path: &LanePath) -> bool {
        let found = self.index().zip(path.below(&self.top));
        found.is_some_and(|(index, path)| index.path_is_directory(path.as_bstr()))
            || self.has_file(path)
    }

    fn index(&self) -> Option<Arc<gix::index::File>> {
        let now = Stat::of_target(&self.file).ok()?;
        let mut loaded = self.loaded.lock();
        if loaded.as_ref().is_none_or(|(then, _)| *then != now) {
            let hash = open_repository(self.file.parent()?)?.object_hash();
            let index = gix::index::File::at(&self.file, hash, true, Default::default());
            *loaded = index.ok().map(|index| (now, Arc::new(index)));
        }
        loaded.as_ref().map(|(_, index)| Arc::clone(index))
    }
}

impl Commits {
    /// The files that any stash holds a change to.
    pub fn stashed_paths(&self) -> BTreeSet<LanePath> {
        let paths = |stash: String| {
            let parents = self.parents(&stash);
            let tracked = self.changed_files(parents.first().map(String::as_str), &stash);
            let untracked = parents.get(2).map(|files| self.changed_files(None, files));
            tracked.into_keys().chain(untracked.unwrap_or_default().into_keys())
        };
        let stashes = super::reflog::of_reference(&self.shared_folder(), "refs/stash");
        stashes.into_iter().flat_map(|entry| paths(entry.to)).collect()
    }
}

/// A stash is a commit on top of HEAD, whose third parent holds the untracked files.
pub(super) fn stash_spans(repository: &gix::Repository, stash: &str) -> Vec<Span> {
    let commits = Commits::of(repository);
    let Some(commit) = commits.commit(stash) else { return Vec::new() };
    let parents: Vec<_> = commit.parent_ids().map(gix::Id::detach).collect();
    let seconds = commit.time().map_or(0, |time| time.seconds);
    let cause =
        GitCause::Pop { stashed: crate::time::from_system(seconds.saturating_mul(1_000_000_000)) };
    let tracked = Span { from: parents.first().copied(), to: commit.id, cause };
    let untracked = parents.get(2).map(|&to| Span { from: None, to, cause });
    std::iter::once(tracked).chain(untracked).collect()
}

pub(super) struct Span {
    pub from: Option<ObjectId>,
    pub to: ObjectId,
    pub cause: GitCause,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum GitCause {
    /// HEAD moved along its branch.
    Move,
    Switch,
    /// The stash was made no earlier than this.
    Pop {
        stashed: Timestamp,
    },
    /// A merge, cherry-pick or rebase has stopped at conflicts, or has been given up.
    OpenMerge,
}

/// Git took the files from one commit's version to another's.
pub struct GitMove {
    top: LanePath,
    commits: Commits,
    span: Span,
    /// By commit or tree, so that a folder is read once and not for each file in it.
    listings: RefCell<HashMap<String, HashMap<Vec<u8>, GitEntry>>>,
}

impl GitMove {
    pub(super) fn new(top: &LanePath, repository: &gix::Repository, span: Span) -> Self {
        let commits = Commits::of(repository);
        Self { top: top.clone(), commits, span, listings: RefCell::default() }
    }

    pub fn cause(&self) -> GitCause {
        self.span.cause
    }

    /// The path before and after, if the move changed it.
    pub fn versions(&self, path: &LanePath) -> Option<(GitVersion, GitVersion)> {
        let path = path.below(&self.top).filter(|path| !path.is_empty())?;
        let entry = |commit: Option<ObjectId>| self.entry(commit?, path);
        let (from, to) = (entry(self.span.from), entry(Some(self.span.to)));
        if from == to {
            return None;
        }
        let version = |entry| self.commits.version(entry).ok();
        version(from).zip(version(to)).filter(|(from, to)| from != to)
    }

    fn entry(&self, commit: ObjectId, path: &[u8]) -> Option<GitEntry> {
        let mut listings = self.listings.borrow_mut();
        let (mut tree, mut entry) = (Some(commit.to_string()), None);
        for name in path.split_str("/") {
            let list = |tree: &String| self.commits.list(tree).unwrap_or_default();
            entry = listings.entry(tree?).or_insert_with_key(list).get(name).copied();
            tree = entry?.tree();
        }
        entry
    }
}
