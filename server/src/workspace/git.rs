//! Reading the user's repositories. Nothing here writes, and no filter or hook of git runs.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use gix::ObjectId;
use gix::object::tree::{EntryKind, EntryMode};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::location::{common_folder, git_folder};
use super::{Git, HeadMove, LanePath, State, reflog};
use crate::error::Result;
use crate::store::Moment;
use crate::store::Store;
use turnback_platform::stat::{HAS_EXECUTABLE_BIT, Stat};

/// Each names the commit that is being brought in, while git waits for conflicts to be resolved.
const INCOMING: [&str; 3] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge/stopped-sha"];

/// How long git is given to finish a move of HEAD that it has already logged.
const MOVE_PATIENCE: Duration = Duration::from_millis(200);

/// Git logs a move before it makes it, and holds `HEAD.lock` over both.
fn is_head_settled(git: &Path, patience: Duration) -> bool {
    let (lock, deadline) = (git.join("HEAD.lock"), Instant::now() + patience);
    while lock.exists() {
        if Instant::now() >= deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    true
}

fn stat(path: &Path) -> Option<Stat> {
    Stat::of_target(path).ok()
}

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
        let now = stat(&self.file)?;
        let mut loaded = self.loaded.lock();
        if loaded.as_ref().is_none_or(|(then, _)| *then != now) {
            let repository =
                gix::open_opts(self.file.parent()?, gix::open::Options::isolated()).ok()?;
            let index = gix::index::File::at(
                &self.file,
                repository.object_hash(),
                true,
                Default::default(),
            );
            *loaded = index.ok().map(|index| (now, Arc::new(index)));
        }
        loaded.as_ref().map(|(_, index)| Arc::clone(index))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Head {
    pub commit: Option<String>,
    pub branch: Option<String>,
}

impl Head {
    pub(super) fn of(repository: &gix::Repository) -> Self {
        let folder = repository.git_dir();
        let (commit, branch) = if has_reftable(folder) {
            let git = Git::at(folder);
            (git.commit("HEAD").ok(), git.run(&[&"symbolic-ref", &"--short", &"HEAD"]).ok())
        } else {
            let branch =
                repository.head_name().ok().flatten().map(|name| name.shorten().to_string());
            (repository.head_id().ok().map(|id| id.to_string()), branch)
        };
        Self { commit, branch: branch.or_else(|| rebased_branch(folder)) }
    }
}

/// gix reads such a repository's objects, but not its references or their logs.
fn has_reftable(git: &Path) -> bool {
    git.join("reftable").is_dir()
}

impl std::fmt::Display for Head {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:.10}", self.commit.as_deref().unwrap_or("no commit"))?;
        self.branch.iter().try_for_each(|branch| write!(formatter, " on {branch}"))
    }
}

/// Where one repository in the lane stood at the last snapshot.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Repository {
    pub top: LanePath,
    pub head: Head,
    reflog_length: u64,
    stashes: Vec<String>,
    incoming: Option<String>,
    /// While these files stay the same, nothing else is read.
    markers: [Option<Stat>; 4],
}

impl Repository {
    pub fn new(top: LanePath) -> Self {
        Self { top, ..Self::default() }
    }

    /// Catches up, and returns what git has done to the files since the last time.
    pub fn refresh(&mut self, root: &Path) -> Vec<GitMove> {
        let Some(git) = git_folder(&self.top.on_disk(root)) else { return Vec::new() };
        let reflog = git.join("logs/HEAD");
        let stash_log = common_folder(&git).unwrap_or_else(|| git.clone()).join("logs/refs/stash");
        let markers = [
            &reflog,
            &stash_log,
            &git.join(if has_reftable(&git) { "reftable/tables.list" } else { "HEAD" }),
            &git.join("index"),
        ]
        .map(|file| stat(file));
        let incoming = INCOMING.iter().find_map(|name| {
            Some(fs::read_to_string(git.join(name)).ok()?.lines().next()?.to_owned())
        });
        if markers == self.markers && incoming == self.incoming {
            return Vec::new();
        }
        let Ok(repository) = gix::open_opts(&git, gix::open::Options::isolated()) else {
            return Vec::new();
        };
        let reflog_length = markers[0].map_or(0, |stat| stat.size);
        let patience =
            if reflog_length == self.reflog_length { Duration::ZERO } else { MOVE_PATIENCE };
        // The end of a move changes no marker, so the next snapshot must look again.
        let markers = if is_head_settled(&git, patience) { markers } else { Default::default() };
        let now = Self {
            top: self.top.clone(),
            head: Head::of(&repository),
            reflog_length,
            stashes: reflog::read(&stash_log, 0).0.into_iter().map(|entry| entry.to).collect(),
            incoming,
            markers,
        };
        let then = std::mem::replace(self, now);
        let gone = then.stashes.iter().filter(|stash| !self.stashes.contains(stash));
        let mut spans = Vec::from_iter(self.head_span(&then, &reflog));
        let only_committed = spans.is_empty() && then.head != self.head;
        spans.extend(gone.flat_map(|stash| stash_spans(&repository, stash)));
        if then.incoming != self.incoming {
            // Giving a merge up clears its conflict markers away, which are nobody's work.
            spans.extend(then.merge_span().filter(|_| !only_committed));
            spans.extend(self.merge_span());
        }
        let git_move = |span| GitMove {
            top: self.top.clone(),
            repository: repository.clone(),
            span,
            listings: RefCell::default(),
        };
        spans.into_iter().map(git_move).collect()
    }

    fn merge_span(&self) -> Option<Span> {
        let to = commit_id(self.incoming.as_ref()?)?;
        Some(Span { from: commit_id(self.head.commit.as_ref()?), to, cause: GitCause::OpenMerge })
    }

    /// From before the first move that was no commit to after the last one.
    fn head_span(&self, then: &Self, log: &Path) -> Option<Span> {
        let old = commit_id(then.head.commit.as_ref()?)?;
        let new = commit_id(self.head.commit.as_ref()?)?;
        let cause =
            if then.head.branch == self.head.branch { GitCause::Move } else { GitCause::Switch };
        let (entries, _) = reflog::read(log, then.reflog_length);
        if entries.first().is_none_or(|entry| commit_id(&entry.from) != Some(old)) {
            // The log is off, or has been rewritten.
            return (old != new).then_some(Span { from: Some(old), to: new, cause });
        }
        // A merge whose conflicts no snapshot saw has brought its files in with its commit.
        let is_move = |entry: &HeadMove| {
            !entry.message.starts_with("commit")
                || (entry.message.starts_with("commit (merge)") && then.incoming.is_none())
        };
        let moves = || entries.iter().filter(|entry| is_move(entry) && entry.from != entry.to);
        let (first, last) = (moves().next()?, moves().next_back()?);
        Some(Span { from: Some(commit_id(&first.from)?), to: commit_id(&last.to)?, cause })
    }
}

/// A rebase detaches HEAD while it works, without leaving its branch.
fn rebased_branch(git: &Path) -> Option<String> {
    let name = fs::read_to_string(git.join("rebase-merge/head-name")).ok()?;
    Some(name.trim_end().strip_prefix("refs/heads/")?.to_owned())
}

fn commit_id(hex: &str) -> Option<ObjectId> {
    ObjectId::from_hex(hex.as_bytes()).ok()
}

/// A stash is a commit on top of HEAD, whose third parent holds the untracked files.
fn stash_spans(repository: &gix::Repository, stash: &str) -> Vec<Span> {
    let Some(commit) = commit_id(stash).and_then(|id| repository.find_commit(id).ok()) else {
        return Vec::new();
    };
    let parents: Vec<_> = commit.parent_ids().map(gix::Id::detach).collect();
    let seconds = commit.time().map_or(0, |time| time.seconds);
    let cause = GitCause::Pop { stashed: Moment::from_system(seconds.saturating_mul(1_000_000)) };
    let tracked = Span { from: parents.first().copied(), to: commit.id, cause };
    let untracked = parents.get(2).map(|&to| Span { from: None, to, cause });
    std::iter::once(tracked).chain(untracked).collect()
}

struct Span {
    from: Option<ObjectId>,
    to: ObjectId,
    cause: GitCause,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum GitCause {
    /// HEAD moved along its branch.
    Move,
    Switch,
    /// The stash was made no earlier than this.
    Pop {
        stashed: Moment,
    },
    /// A merge, cherry-pick or rebase has stopped at conflicts, or has been given up.
    OpenMerge,
}

type Listing = HashMap<Vec<u8>, (EntryMode, ObjectId)>;

/// Git took the files from one commit's version to another's.
pub struct GitMove {
    top: LanePath,
    repository: gix::Repository,
    span: Span,
    /// By commit or tree, so that a folder is read once and not for each file in it.
    listings: RefCell<HashMap<ObjectId, Listing>>,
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
        let version = |entry: Option<(EntryMode, ObjectId)>| {
            let Some((mode, id)) = entry else { return Some(GitVersion::Absent) };
            if mode.is_tree() || mode.is_commit() {
                return Some(GitVersion::Folder);
            }
            let content = self.repository.find_blob(id).ok()?.take_data();
            Some(match mode.is_link() {
                true => GitVersion::Symlink(content),
                false => GitVersion::File { content, executable: mode.is_executable() },
            })
        };
        version(from).zip(version(to)).filter(|(from, to)| from != to)
    }

    fn entry(&self, commit: ObjectId, path: &[u8]) -> Option<(EntryMode, ObjectId)> {
        let mut listings = self.listings.borrow_mut();
        path.split_str("/").try_fold((EntryKind::Tree.into(), commit), |(mode, id), name| {
            let folder = EntryMode::is_tree(&mode).then_some(id)?;
            let listing =
                listings.entry(folder).or_insert_with(|| self.list(folder).unwrap_or_default());
            listing.get(name).copied()
        })
    }

    fn list(&self, folder: ObjectId) -> Option<Listing> {
        let tree = self.repository.find_object(folder).ok()?.peel_to_tree().ok()?;
        let entries = tree.iter().flatten();
        Some(entries.map(|it| (it.filename().to_vec(), (it.mode(), it.object_id()))).collect())
    }
}
