//! Follows one repository of a lane from snapshot to snapshot. While git's files stay as they are,
//! that costs a few stats.

mod change;
mod copying;
mod files;
mod mirrors;
mod restore;
mod stamps;
mod writes;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use turnback_platform::stat::Stat;

pub use self::change::{IndexChange, MovedBy, ReferenceMove, RepositoryChange, differences};
pub use self::copying::Effort;
pub use self::files::{is_followed_in_git, is_of_unfinished_work};
pub use self::mirrors::{Mirrors, Original};
pub(super) use self::restore::GitWriter;
use self::stamps::Stamps;
pub use self::writes::GitWrite;
use super::commits::commit_id;
use super::git::{GitCause, Span, stash_spans};
use super::location::{git_folder, open_repository};
use super::references::{self, FOLLOWED};
use super::{
    Commits, GitMove, Head, HeadMove, LaneId, LanePath, References, Staged, StagedPaths, State,
    Unfinished, reflog, resolve, staged,
};
use crate::error::Result;
use crate::store::{Json, Store};

/// How long git is given to finish a move of HEAD that it has already logged.
const MOVE_PATIENCE: Duration = Duration::from_millis(200);

/// See [`Stat::identity`].
pub type Identity = (u64, i64);

/// Where one repository in the lane stood at the last snapshot. Stored as JSON.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Repository {
    pub top: LanePath,
    pub head: Head,
    /// Oldest first.
    pub stashes: Vec<String>,
    pub unfinished: Option<Unfinished>,
    /// Its branches, tags and notes, if they could be read.
    pub references: Option<References>,
    /// If the index could be read.
    pub staged: Option<StagedPaths>,
    /// The folders of its linked worktrees, once they have been read.
    pub worktrees: Option<BTreeSet<String>>,
    /// Its configuration, its hooks and the files of what is unfinished, once they have been read.
    pub files: Option<BTreeMap<String, State>>,
    pub stash_titles: BTreeMap<String, String>,
    /// The folder that has its objects, with the identity of those. `None` while it is gone or broken.
    shared: Option<(LanePath, Identity)>,
    /// The identity of the last one that went. It may only have been moved aside.
    lost: Option<Identity>,
    /// Git's records of its linked worktrees, by their names.
    records: BTreeMap<String, Identity>,
    /// The text of its `.git`, if that is a file.
    link: Option<String>,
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

    /// As it is now, for one that no lane follows. `None` if it is not whole.
    pub fn at(top: LanePath, folder: &Path, store: &Store) -> Result<Option<Self>> {
        let Some(opened) = git_folder(folder).and_then(|git| open_whole(&git)) else {
            return Ok(None);
        };
        Self::new(top).read(&opened, Path::new(""), store, 0, Stamps::default()).map(Some)
    }

    pub fn is_there(&self) -> bool {
        self.shared.is_some()
    }

    pub fn original(&self, root: &Path) -> Option<Original> {
        let (folder, identity) = self.shared.as_ref()?;
        Some(Original { folder: folder.on_disk(root), identity: *identity })
    }

    /// Catches up, and adds what git has done since the last time.
    pub(super) fn refresh(
        &mut self,
        root: &Path,
        store: &Store,
        mirrors: &Mirrors,
        news: &mut GitNews,
    ) -> Result<()> {
        let git = git_folder(&self.top.on_disk(root));
        let Some(git) = git else {
            news.is_stale |= self.is_there();
            self.note_losses(root, None, mirrors, news);
            return Ok(());
        };
        let stamps = self.stamps.again(&git);
        if self.stamps.are_trusted && stamps == self.stamps && self.files.is_some() {
            return Ok(());
        }
        news.is_stale = true;
        let patience =
            if stamps.has_logged_since(&self.stamps) { MOVE_PATIENCE } else { Duration::ZERO };
        let is_settled = is_head_settled(&git, patience);
        let mut stamps = Stamps::of(&git);
        // The end of a move changes no stamp, so the next snapshot must look again.
        stamps.are_trusted &= is_settled;
        let opened = open_whole(&git);
        self.note_losses(root, opened.as_ref(), mirrors, news);
        let Some(repository) = opened else {
            (self.stamps, self.files) = (stamps, Some(BTreeMap::new()));
            return Ok(());
        };

        let (mut entries, length) =
            reflog::of_head(&git, self.head.commit.as_ref().map(|_| self.reflog_length));
        let mut now = self.read(&repository, root, store, length, stamps)?;
        // HEAD may have moved on since its log was read. The next look could not tell how.
        if entries.last().is_some_and(|last| Some(&last.to) != now.head.commit.as_ref()) {
            let (later, length) = reflog::of_head(&git, Some(length));
            entries.extend(later);
            now.reflog_length = length;
        }
        let then = std::mem::replace(self, now);
        if then.lost.is_some() && then.lost == self.shared.as_ref().map(|(_, identity)| *identity) {
            return Ok(());
        }
        let changes = change::between(&repository, &then, self);
        news.changes.extend(changes.into_iter().map(|change| (self.top.clone(), change)));
        // Without the old commit, every file would seem to have come from git.
        if then.head.commit.as_ref().is_none_or(|old| Commits::of(&repository).has(old)) {
            let spans = self.spans(&repository, &then, &entries).into_iter();
            news.moves.extend(spans.map(|span| GitMove::new(&self.top, &repository, span)));
        }
        Ok(())
    }

    /// Keeps the mirror of what has gone. `opened` is the whole repository that is at its top now.
    fn note_losses(
        &mut self,
        root: &Path,
        opened: Option<&gix::Repository>,
        mirrors: &Mirrors,
        news: &mut GitNews,
    ) {
        let Some(original) = self.original(root) else { return };
        let mut tell = |change| news.changes.push((self.top.clone(), change));
        let kept = |folder: &Path, identity| {
            let (path, before) =
                (name_in(root, folder), mirrors.keep_lost(&original, folder, identity));
            before.is_some().then_some(RepositoryChange::Folder {
                path,
                identity: Some(identity),
                before,
                after: None,
            })
        };
        let is_same = |it: &gix::Repository| {
            Original::identity_at(it.common_dir()) == Some(original.identity)
        };
        let is_here = opened.is_some_and(is_same);
        let is_lost = !is_here && !open_whole(&original.folder).is_some_and(|it| is_same(&it));
        if is_lost {
            let commit = self.head.commit.clone();
            let change = kept(&original.folder, original.identity);
            change
                .or(commit.map(|commit| RepositoryChange::Lost { commit }))
                .into_iter()
                .for_each(&mut tell);
        } else {
            let records = self
                .records
                .iter()
                .map(|(name, it)| (original.folder.join("worktrees").join(name), *it));
            records
                .filter(|(folder, _)| !folder.exists())
                .filter_map(|(folder, it)| kept(&folder, it))
                .for_each(&mut tell);
        }
        if self.link.is_some() && !self.top.on_disk(root).join(".git").exists() {
            tell(RepositoryChange::Link { before: self.link.clone(), after: None });
        }
        if !is_here {
            // All that one in its place comes to have is news.
            let (references, lost) = (is_lost.then(References::new), Some(original.identity));
            *self = Self { references, lost, ..Self::new(self.top.clone()) };
        }
    }

    fn read(
        &self,
        repository: &gix::Repository,
        root: &Path,
        store: &Store,
        reflog_length: u64,
        stamps: Stamps,
    ) -> Result<Self> {
        let (git, shared) = (repository.git_dir(), resolve(repository.common_dir()));
        let (head, unfinished) = (Head::of(repository), Unfinished::of(git));
        let is_index_as_it_was = head == self.head && stamps.index == self.stamps.index;
        let known = self.staged.clone().filter(|_| is_index_as_it_was);
        let commit = head.commit.as_deref().and_then(commit_id);
        let staged = known.or_else(|| staged::read(repository, commit));
        let stashes = reflog::of_reference(git, "refs/stash");
        let records = fs::read_dir(shared.join("worktrees")).into_iter().flatten().flatten();
        let record = |it: fs::DirEntry| {
            Some((it.file_name().into_string().ok()?, Stat::at(&it.path()).ok()?.identity()))
        };
        Ok(Self {
            top: self.top.clone(),
            stashes: stashes.iter().map(|it| it.to.clone()).collect(),
            stash_titles: stashes.into_iter().map(|it| (it.to, it.message)).collect(),
            references: references::list(repository, &FOLLOWED),
            worktrees: Some(references::linked_worktrees(git)),
            incoming: unfinished.as_ref().and_then(|unfinished| unfinished.incoming(git)),
            files: Some(files::read(git, store, self.files.as_ref())?),
            shared: Original::identity_at(&shared)
                .map(|identity| (name_in(root, &shared), identity)),
            lost: None,
            records: records.filter_map(record).collect(),
            link: fs::read_to_string(self.top.on_disk(root).join(".git")).ok(),
            head,
            unfinished,
            staged,
            reflog_length,
            stamps,
        })
    }

    pub fn title_of(&self, stash: &str) -> String {
        self.stash_titles.get(stash).cloned().unwrap_or_default()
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

/// `None` also for one that lacks the commit that it is at.
fn open_whole(git: &Path) -> Option<gix::Repository> {
    let repository = open_repository(git)?;
    let commit = repository.head().ok().and_then(|head| head.id()).map(gix::Id::detach);
    commit.is_none_or(|id| repository.has_object(id)).then_some(repository)
}

fn name_in(root: &Path, folder: &Path) -> LanePath {
    LanePath::new(folder.strip_prefix(root).unwrap_or(folder))
}
