//! Reading the user's repositories. Nothing here writes, and no filter or hook of git runs.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use gix::ObjectId;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::LanePath;
use super::location::{common_folder, git_folder};
use super::state::Stat;

fn stat(path: &Path) -> Option<Stat> {
    fs::metadata(path).ok().map(|metadata| Stat::of(&metadata))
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
            let index =
                gix::index::File::at(&self.file, gix::hash::Kind::Sha1, true, Default::default());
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
        let markers =
            [&reflog, &stash_log, &git.join("HEAD"), &git.join("index")].map(|file| stat(file));
        if markers == self.markers {
            return Vec::new();
        }
        let Ok(repository) = gix::open_opts(&git, gix::open::Options::isolated()) else {
            return Vec::new();
        };
        let now = Self {
            top: self.top.clone(),
            head: Head {
                commit: repository.head_id().ok().map(|id| id.to_string()),
                branch: repository
                    .head_name()
                    .ok()
                    .flatten()
                    .map(|name| name.shorten().to_string()),
            },
            reflog_length: markers[0].map_or(0, |stat| stat.size),
            stashes: read_log(&stash_log, 0).iter().map(|entry| entry.to.to_string()).collect(),
            markers,
        };
        let then = std::mem::replace(self, now);
        let gone = then.stashes.iter().filter(|stash| !self.stashes.contains(stash));
        let spans = self.head_span(&then, &reflog).into_iter();
        let spans = spans.chain(gone.flat_map(|stash| stash_spans(&repository, stash)));
        spans
            .map(|span| GitMove { top: self.top.clone(), repository: repository.clone(), span })
            .collect()
    }

    /// From before the first move that was no commit to after the last one.
    fn head_span(&self, then: &Self, reflog: &Path) -> Option<Span> {
        let old = ObjectId::from_hex(then.head.commit.as_ref()?.as_bytes()).ok()?;
        let new = ObjectId::from_hex(self.head.commit.as_ref()?.as_bytes()).ok()?;
        let switched = then.head.branch != self.head.branch;
        let entries = read_log(reflog, then.reflog_length);
        if entries.first().is_none_or(|entry| entry.from != old) {
            // The log is off, or has been rewritten.
            return (old != new).then_some(Span { from: Some(old), to: new, switched });
        }
        let moves = || entries.iter().filter(|entry| !entry.is_commit && entry.from != entry.to);
        Some(Span { from: Some(moves().next()?.from), to: moves().next_back()?.to, switched })
    }
}

struct LogEntry {
    from: ObjectId,
    to: ObjectId,
    is_commit: bool,
}

fn read_log(path: &Path, offset: u64) -> Vec<LogEntry> {
    let mut text = Vec::new();
    // A log that cannot be read counts as empty.
    let _ = File::open(path).and_then(|mut file| {
        file.seek(SeekFrom::Start(offset))?;
        file.read_to_end(&mut text)
    });
    let lines = gix::refs::file::log::iter::forward(&text).flatten();
    lines
        .map(|line| LogEntry {
            from: line.previous_oid(),
            to: line.new_oid(),
            is_commit: line.message.starts_with(b"commit"),
        })
        .collect()
}

/// A stash is a commit on top of HEAD, whose third parent holds the untracked files.
fn stash_spans(repository: &gix::Repository, stash: &str) -> Vec<Span> {
    let stash = ObjectId::from_hex(stash.as_bytes()).ok();
    let Some(commit) = stash.and_then(|id| repository.find_commit(id).ok()) else {
        return Vec::new();
    };
    let parents: Vec<_> = commit.parent_ids().map(gix::Id::detach).collect();
    let tracked = Span { from: parents.first().copied(), to: commit.id, switched: false };
    let untracked = parents.get(2).map(|&to| Span { from: None, to, switched: false });
    std::iter::once(tracked).chain(untracked).collect()
}

struct Span {
    from: Option<ObjectId>,
    to: ObjectId,
    switched: bool,
}

/// Git took the files from one commit's version to another's.
pub struct GitMove {
    top: LanePath,
    repository: gix::Repository,
    span: Span,
}

#[derive(Debug, PartialEq)]
pub enum GitVersion {
    Absent,
    Folder,
    File { content: Vec<u8>, executable: bool },
    Symlink(Vec<u8>),
}

impl GitMove {
    pub fn switched_branch(&self) -> bool {
        self.span.switched
    }

    /// The path before and after, if the move changed it.
    pub fn versions(&self, path: &LanePath) -> Option<(GitVersion, GitVersion)> {
        let path = path.below(&self.top).filter(|path| !path.is_empty())?;
        let entry = |commit: Option<ObjectId>| {
            let tree = self.repository.find_commit(commit?).ok()?.tree().ok()?;
            let entry = tree.lookup_entry(path.split_str("/")).ok()??;
            Some((entry.mode(), entry.object_id()))
        };
        let (from, to) = (entry(self.span.from), entry(Some(self.span.to)));
        if from == to {
            return None;
        }
        let version = |entry: Option<(gix::object::tree::EntryMode, ObjectId)>| {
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
}
