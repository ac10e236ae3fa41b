//! Follows one repository of a lane from snapshot to snapshot. While git's files stay as they are,
//! that costs a few stats.

mod change;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};
use turnback_platform::stat::{Stat, nanoseconds};

pub use self::change::{MovedBy, ReferenceMove, RepositoryChange};
use super::commits::commit_id;
use super::git::{GitCause, Span, stash_spans};
use super::location::{git_folder, open_repository, shared_folder};
use super::references::{self, BRANCHES, TAGS};
use super::{
    GitMove, Head, HeadMove, LaneId, LanePath, References, Staged, StagedPaths, Unfinished, reflog,
    staged,
};
use crate::error::Result;
use crate::store::{Json, Store};

/// How long git is given to finish a move of HEAD that it has already logged.
const MOVE_PATIENCE: Duration = Duration::from_millis(200);

/// Where one repository in the lane stood at the last snapshot. Stored as JSON.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Repository {
    pub top: LanePath,
    pub head: Head,
    /// Oldest first.
    pub stashes: Vec<String>,
    pub unfinished: Option<Unfinished>,
    /// Its branches and tags, if they could be read.
    pub references: Option<References>,
    /// If the index could be read.
    pub staged: Option<StagedPaths>,
    /// The folders of its linked worktrees, once they have been read.
    pub worktrees: Option<BTreeSet<String>>,
    /// The commit that HEAD was last at, while it is at none. `rm -rf .git` may take the branches first.
    left_commit: Option<String>,
    /// How much of HEAD's log has been read.
    reflog_length: u64,
    /// The commit that is being brought in, while git waits for conflicts to be resolved.
    incoming: Option<String>,
    /// While the files in these stay the same, nothing else is read.
    stamps: Stamps,
}

/// What git has done since the last snapshot.
#[derive(Default)]
pub struct GitNews {
    /// What the store has of the repositories is out of date.
    pub is_stale: bool,
    pub moves: Vec<GitMove>,
    /// Each with the top of its repository.
    pub changes: Vec<(LanePath, RepositoryChange)>,
}

impl Repository {
    pub fn new(top: LanePath) -> Self {
        Self { top, ..Self::default() }
    }

    /// A lane's repositories as of its newest snapshot.
    pub fn stored(store: &Store, lane: LaneId) -> Result<Vec<Self>> {
        Ok(store.value::<Json<_>>("SELECT repositories FROM lanes WHERE id = ?", [lane])?.0)
    }

    /// The same as they are on disk now. Nothing is recorded.
    pub fn all_now(store: &Store, lane: LaneId, root: &Path) -> Result<Vec<Self>> {
        let mut all = Self::stored(store, lane)?;
        all.iter_mut().for_each(|it| it.refresh(root, &mut GitNews::default()));
        Ok(all)
    }

    /// Catches up, and adds what git has done since the last time.
    pub(super) fn refresh(&mut self, root: &Path, news: &mut GitNews) {
        let Some(git) = git_folder(&self.top.on_disk(root)) else { return };
        let mut stamps = Stamps::of(&git, &self.stamps.folders);
        if self.stamps.are_trusted && stamps == self.stamps {
            return;
        }
        news.is_stale = true;
        let has_logged = stamps.files.first() != self.stamps.files.first();
        let is_settled =
            is_head_settled(&git, if has_logged { MOVE_PATIENCE } else { Duration::ZERO });
        stamps = Stamps::of(&git, &reference_folders(&git));
        // The end of a move changes no stamp, so the next snapshot must look again.
        stamps.are_trusted &= is_settled;

        let opened = open_repository(&git);
        let is_kept = |commit: &String| {
            opened.as_ref().zip(commit_id(commit)).is_some_and(|(it, id)| it.has_object(id))
        };
        let last = self.head.commit.clone().or(self.left_commit.take());
        let lost = last.clone().filter(|commit| !is_kept(commit));
        let is_lost = lost.is_some();
        news.changes
            .extend(lost.map(|commit| (self.top.clone(), RepositoryChange::Lost { commit })));
        let Some(repository) = opened else {
            *self = Self { stamps, ..Self::new(self.top.clone()) };
            return;
        };
        let (mut entries, length) =
            reflog::of_head(&git, self.head.commit.as_ref().map(|_| self.reflog_length));
        let mut now = self.read(&repository, length, stamps);
        if now.head.commit.is_none() && !is_lost {
            now.left_commit = last;
        }
        // HEAD may have moved on since its log was read. The next look could not tell how.
        if entries.last().is_some_and(|last| Some(&last.to) != now.head.commit.as_ref()) {
            let (later, length) = reflog::of_head(&git, Some(length));
            entries.extend(later);
            now.reflog_length = length;
        }
        let then = std::mem::replace(self, now);
        let changes = change::between(&repository, &then, self);
        news.changes.extend(changes.into_iter().map(|change| (self.top.clone(), change)));
        // Without the old commit, every file would seem to have come from git.
        if is_lost {
            return;
        }
        let spans = self.spans(&repository, &then, &entries).into_iter();
        news.moves.extend(spans.map(|span| GitMove::new(&self.top, &repository, span)));
    }

    fn read(&self, repository: &gix::Repository, reflog_length: u64, stamps: Stamps) -> Self {
        let git = repository.git_dir();
        let (head, unfinished) = (Head::of(repository), Unfinished::of(git));
        let is_index_as_it_was = head == self.head && stamps.index == self.stamps.index;
        let known = self.staged.clone().filter(|_| is_index_as_it_was);
        let commit = head.commit.as_deref().and_then(commit_id);
        let staged = known.or_else(|| staged::read(repository, commit));
        Self {
            top: self.top.clone(),
            stashes: reflog::of_reference(git, "refs/stash").into_iter().map(|it| it.to).collect(),
            references: references::list(repository, &[BRANCHES, TAGS]),
            worktrees: Some(references::linked_worktrees(git)),
            incoming: unfinished.as_ref().and_then(|unfinished| unfinished.incoming(git)),
            head,
            unfinished,
            staged,
            left_commit: None,
            reflog_length,
            stamps,
        }
    }

    /// `path` is from the repository's top.
    pub fn staged_at(&self, path: &LanePath) -> Option<&Staged> {
        self.staged.as_ref()?.get(&path.to_string())
    }

    /// What a branch, a tag or a detached HEAD holds. `name` is in full.
    pub fn value_of(&self, name: &str) -> Option<&String> {
        match name {
            "HEAD" => self.head.commit.as_ref().filter(|_| self.head.branch.is_none()),
            _ => self.references.as_ref()?.get(name),
        }
    }

    /// What git has done to the files. `entries` are those that HEAD's log has gained.
    fn spans(&self, repository: &gix::Repository, then: &Self, entries: &[HeadMove]) -> Vec<Span> {
        let mut spans = Vec::from_iter(self.head_span(then, entries));
        let only_committed = spans.is_empty() && then.head != self.head;
        let gone = then.stashes.iter().filter(|stash| !self.stashes.contains(stash));
        spans.extend(gone.flat_map(|stash| stash_spans(repository, stash)));
        if then.incoming != self.incoming {
            // Giving a merge up clears its conflict markers away, which are nobody's work.
            spans.extend(then.merge_span().filter(|_| !only_committed));
            spans.extend(self.merge_span());
        }
        spans
    }

    fn merge_span(&self) -> Option<Span> {
        let to = commit_id(self.incoming.as_ref()?)?;
        Some(Span { from: commit_id(self.head.commit.as_ref()?), to, cause: GitCause::OpenMerge })
    }

    /// From before the first move that was no commit to after the last one.
    fn head_span(&self, then: &Self, entries: &[HeadMove]) -> Option<Span> {
        let old = commit_id(then.head.commit.as_ref()?)?;
        let new = commit_id(self.head.commit.as_ref()?)?;
        let cause =
            if then.head.branch == self.head.branch { GitCause::Move } else { GitCause::Switch };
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

/// What the file system says of the files that git rewrites when a repository changes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Stamps {
    index: Option<Stat>,
    /// HEAD's log comes first.
    files: Vec<Option<Stat>>,
    /// The folders that hold branches and tags, below the shared folder.
    folders: Vec<PathBuf>,
    /// When each was last changed. Git writes a reference by renaming it into its folder.
    times: Vec<Option<i64>>,
    /// A later change is sure to alter one of them.
    are_trusted: bool,
}

impl Stamps {
    fn of(git: &Path, folders: &[PathBuf]) -> Self {
        let (shared, now) = (shared_folder(git), SystemTime::now());
        let stat = |path: PathBuf| Stat::of_target(&path).ok();
        let own =
            ["logs/HEAD", "HEAD", "reftable/tables.list"].into_iter().chain(Unfinished::SIGNS);
        let common =
            ["logs/refs/stash", "packed-refs", "reftable/tables.list", "objects", "worktrees"];
        let files = own.map(|name| git.join(name)).chain(common.map(|name| shared.join(name)));
        let time =
            |folder| Some(nanoseconds(fs::metadata(shared.join(folder)).ok()?.modified().ok()?));
        let times: Vec<_> = folders.iter().map(time).collect();
        let is_fresh = |&changed: &i64| Stat { changed, ..Stat::default() }.is_fresh_at(now);
        Self {
            index: stat(git.join("index")),
            files: files.map(stat).collect(),
            folders: folders.to_vec(),
            are_trusted: !times.iter().flatten().any(is_fresh),
            times,
        }
    }
}

fn reference_folders(git: &Path) -> Vec<PathBuf> {
    let shared = shared_folder(git);
    let (mut folders, mut next) = (Vec::from([BRANCHES, TAGS].map(PathBuf::from)), 0);
    while let Some(folder) = folders.get(next).cloned() {
        let entries = fs::read_dir(shared.join(&folder)).into_iter().flatten().flatten();
        let inner = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let inner = inner.filter_map(|entry| entry.file_name().into_string().ok());
        folders.extend(inner.map(|name| folder.join(name)));
        next += 1;
    }
    folders
}
