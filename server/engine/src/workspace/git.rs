//! Git's versions of a lane's files. Nothing here writes, and no filter or hook of git runs.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use gix::ObjectId;
use jiff::Timestamp;
use parking_lot::Mutex;
use turnback_platform::stat::{HAS_EXECUTABLE_BIT, Stat};

use super::location::open_repository;
use super::{Commits, GitEntry, LanePath, State};
use crate::error::Result;
use crate::store::Store;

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

pub(super) fn commit_id(hex: &str) -> Option<ObjectId> {
    ObjectId::from_hex(hex.as_bytes()).ok()
}

/// A stash is a commit on top of HEAD, whose third parent holds the untracked files.
pub(super) fn stash_spans(repository: &gix::Repository, stash: &str) -> Vec<Span> {
    let Some(commit) = commit_id(stash).and_then(|id| repository.find_commit(id).ok()) else {
        return Vec::new();
    };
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

#[derive(Debug, PartialEq)]
pub enum GitVersion {
    Absent,
    Folder,
    File { content: Vec<u8>, executable: bool },
    Symlink(Vec<u8>),
}

pub type Keep<'a> = &'a mut dyn FnMut(&[u8]) -> Result<crate::store::ObjectId>;

impl GitVersion {
    /// Whether it is that state, but for permissions and the line endings that git may convert.
    pub fn is(&self, store: &Store, state: State) -> Result<bool> {
        Ok(match (state, self) {
            (State::Absent, Self::Absent) | (State::Folder { .. }, Self::Folder) => true,
            (State::Symlink { target }, Self::Symlink(link)) => {
                target == crate::store::ObjectId::of(link)
            }
            (State::File { content, .. }, Self::File { content: committed, .. }) => {
                content == crate::store::ObjectId::of(committed)
                    || (state.in_store(store)? == state
                        && store.get(content)?.replace("\r\n", "\n")
                            == committed.replace("\r\n", "\n"))
            }
            _ => false,
        })
    }

    /// How it would look on disk, going by the line endings and permissions of the file `like`.
    pub fn as_state(&self, store: &Store, like: State) -> Result<State> {
        self.as_state_kept_by(store, like, &mut |content| store.put(content))
    }

    /// The same for a reader, which cannot put the content in the store.
    pub fn as_state_kept_by(&self, store: &Store, like: State, keep: Keep) -> Result<State> {
        let (content, executable) = match self {
            Self::Absent => return Ok(State::Absent),
            Self::Folder => {
                return Ok(if like.is_folder() { like } else { State::Folder { mode: 0o755 } });
            }
            Self::Symlink(target) => return Ok(State::Symlink { target: keep(target)? }),
            Self::File { content, executable } => (content, *executable),
        };
        let (other, mode) = match like {
            State::File { content, mode } => (store.get(content)?, mode),
            _ => (Vec::new(), 0o644),
        };
        let mode = match (mode & 0o100 != 0, executable && HAS_EXECUTABLE_BIT) {
            (false, true) => mode | (mode & 0o444) >> 2,
            (true, false) => mode & !0o111,
            _ => mode,
        };
        let converted =
            other.contains_str("\r\n") && !content.contains(&b'\r') && !content.contains(&0);
        let content = if converted { keep(&content.replace("\n", "\r\n")) } else { keep(content) };
        Ok(State::File { content: content?, mode })
    }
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
