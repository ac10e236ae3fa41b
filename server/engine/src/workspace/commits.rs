//! Reading commits, and comparing their trees.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use gix::ObjectId;
use gix::object::tree::EntryMode;

use super::location::{git_folder, open_repository};
use super::references::{self, REMOTES};
use super::staged::CleanFiles;
use super::{GitVersion, Head, LanePath};
use crate::error::{Context, Result};

/// How much older than its parent a commit may claim to be, by a wrong clock.
const CLOCK_ERROR_SECONDS: i64 = 24 * 60 * 60;

pub struct CommitInfo {
    pub message: String,
    pub author: String,
    pub parent: Option<String>,
    pub is_merge: bool,
}

/// One side of a path that differs between two commits.
#[derive(Clone, Copy, PartialEq)]
pub struct GitEntry {
    mode: EntryMode,
    id: ObjectId,
}

impl GitEntry {
    /// A submodule counts as one.
    pub fn is_folder(self) -> bool {
        self.mode.is_tree() || self.mode.is_commit()
    }

    /// Its id, if it can be listed.
    pub(super) fn tree(self) -> Option<String> {
        self.mode.is_tree().then(|| self.id())
    }

    pub fn is_symlink(self) -> bool {
        self.mode.is_link()
    }

    /// As git prints it, such as `100644`.
    pub fn mode(self) -> String {
        format!("{:o}", self.mode.kind() as u16)
    }

    pub fn id(self) -> String {
        self.id.to_string()
    }
}

pub type TreeDifferences = BTreeMap<LanePath, (Option<GitEntry>, Option<GitEntry>)>;

pub struct Commits(gix::Repository);

impl Commits {
    /// `None` for a plain folder.
    pub fn open(root: &Path) -> Option<Self> {
        open_repository(&git_folder(root)?).map(Self)
    }

    pub(super) fn of(repository: &gix::Repository) -> Self {
        Self(repository.clone())
    }

    pub(super) fn commit(&self, sha: &str) -> Option<gix::Commit<'_>> {
        self.0.find_commit(commit_id(sha)?).ok()
    }

    /// When a commit was made, since 1970.
    pub fn seconds(&self, sha: &str) -> Option<i64> {
        Some(self.commit(sha)?.time().ok()?.seconds)
    }

    /// Whether the repository has an object.
    pub fn has(&self, sha: &str) -> bool {
        commit_id(sha).is_some_and(|id| self.0.has_object(id))
    }

    /// Whether `commit` is one of `tips`, or an ancestor of one.
    pub fn leads_to<'a>(&self, commit: &str, tips: impl IntoIterator<Item = &'a str>) -> bool {
        let Some(wanted) = self.commit(commit) else { return false };
        let made = wanted.time().map_or(0, |time| time.seconds);
        self.ancestors(tips, made).any(|ancestor| ancestor == commit)
    }

    /// `tips` and their ancestors, nearest first, back to about `seconds` since 1970.
    pub fn ancestors<'a>(
        &self,
        tips: impl IntoIterator<Item = &'a str>,
        seconds: i64,
    ) -> impl Iterator<Item = String> {
        let mut pending: VecDeque<_> = tips.into_iter().filter_map(commit_id).collect();
        let mut seen: HashSet<_> = pending.iter().copied().collect();
        std::iter::from_fn(move || {
            let id = pending.pop_front()?;
            if let Ok(commit) = self.0.find_commit(id)
                && commit.time().is_ok_and(|time| time.seconds >= seconds - CLOCK_ERROR_SECONDS)
            {
                let parents = commit.parent_ids().map(gix::Id::detach);
                pending.extend(parents.filter(|parent| seen.insert(*parent)));
            }
            Some(id.to_string())
        })
    }

    /// Whether a remote has the commit, as far as the last push or fetch tells.
    pub fn is_pushed(&self, commit: &str) -> bool {
        self.is_pushed_to(commit, |_| true)
    }

    /// The same for the remote branches whose full name `counts`.
    pub fn is_pushed_to(&self, commit: &str, counts: impl Fn(&str) -> bool) -> bool {
        let remotes = references::list(&self.0, &[REMOTES]).unwrap_or_default();
        self.leads_to(
            commit,
            remotes.iter().filter(|(name, _)| counts(name)).map(|(_, tip)| tip.as_str()),
        )
    }

    /// The full names of the branches that other worktrees have checked out.
    pub fn checked_out_elsewhere(&self) -> HashSet<String> {
        references::checked_out_elsewhere(self.0.git_dir())
    }

    /// Where its objects and branches are.
    pub fn shared_folder(&self) -> PathBuf {
        super::resolve(self.0.common_dir())
    }

    /// For the lane at `root`, whose HEAD is at `head`.
    pub fn clean_files(&self, root: &Path, head: &str) -> Option<CleanFiles> {
        CleanFiles::of(&self.0, root, commit_id(head)?)
    }

    /// A path in a commit, from the repository's top.
    pub fn entry(&self, commit: &str, path: &LanePath) -> Option<GitEntry> {
        let tree = self.commit(commit)?.tree().ok()?;
        let entry = tree.lookup_entry(path.as_bytes().split(|&byte| byte == b'/')).ok()??;
        Some(GitEntry { mode: entry.mode(), id: entry.object_id() })
    }

    /// A file in the index.
    pub fn staged_entry(&self, path: &LanePath) -> Option<GitEntry> {
        let index = self.0.index().ok()?;
        let entry = index.entry_by_path(path.as_bytes().into())?;
        Some(GitEntry { mode: entry.mode.to_tree_entry_mode()?, id: entry.id })
    }

    pub fn overlooked_files(&self) -> Vec<String> {
        super::staged::overlooked(&self.0)
    }

    pub fn head(&self) -> Head {
        Head::of(&self.0)
    }

    /// The operation that git is in the middle of, in words.
    pub fn unfinished_operation(&self) -> Option<&'static str> {
        use gix::state::InProgress::{
            Bisect, CherryPick, CherryPickSequence, Merge, Revert, RevertSequence,
        };
        Some(match self.0.state()? {
            Bisect => return None,
            Merge => "a merge",
            CherryPick | CherryPickSequence => "a cherry-pick",
            Revert | RevertSequence => "a revert",
            _ => "a rebase",
        })
    }

    /// The entries of a tree, or of a commit's, by name.
    pub(super) fn list(&self, tree: &str) -> Result<HashMap<Vec<u8>, GitEntry>> {
        let attempt = || format!("read {tree}");
        let tree = self.0.find_object(id(tree)?).could_not(attempt)?.peel_to_tree();
        let tree = tree.could_not(attempt)?;
        let entries = tree.iter().flatten();
        Ok(entries
            .map(|it| (it.filename().to_vec(), GitEntry { mode: it.mode(), id: it.object_id() }))
            .collect())
    }

    pub fn info(&self, sha: &str) -> Result<CommitInfo> {
        let attempt = || format!("read commit {sha}");
        let commit = self.0.find_commit(id(sha)?).could_not(attempt)?;
        Ok(CommitInfo {
            message: commit.message_raw_sloppy().to_string(),
            author: commit.author().could_not(attempt)?.name.to_string(),
            parent: commit.parent_ids().next().map(|parent| parent.to_string()),
            is_merge: commit.parent_ids().count() > 1,
        })
    }

    /// There are none if git does not have the commit.
    pub fn parents(&self, sha: &str) -> Vec<String> {
        let commit = self.commit(sha);
        commit.iter().flat_map(gix::Commit::parent_ids).map(|id| id.to_string()).collect()
    }

    pub fn blob(&self, sha: &str) -> Result<Vec<u8>> {
        Ok(self.0.find_blob(id(sha)?).could_not(|| format!("read git's object {sha}"))?.take_data())
    }

    /// That of a file or a symlink. `None` if git does not have it.
    pub fn content(&self, entry: Option<GitEntry>) -> Option<Vec<u8>> {
        self.blob(&entry?.id()).ok()
    }

    pub fn version(&self, entry: Option<GitEntry>) -> Result<GitVersion> {
        Ok(match entry {
            None => GitVersion::Absent,
            Some(entry) if entry.is_folder() => GitVersion::Folder,
            Some(entry) if entry.is_symlink() => GitVersion::Symlink(self.blob(&entry.id())?),
            Some(entry) => GitVersion::File {
                content: self.blob(&entry.id())?,
                executable: entry.mode.is_executable(),
            },
        })
    }

    /// [`Self::differences`] without folders and submodules. Empty if git no longer has one of the commits.
    pub fn changed_files(&self, from: Option<&str>, to: &str) -> TreeDifferences {
        let mut differences = self.differences(from, to).unwrap_or_default();
        differences.retain(|_, (old, new)| {
            [old, new].iter().any(|entry| entry.is_some_and(|entry| !entry.is_folder()))
        });
        differences
    }

    /// Between two commits or trees. A folder is listed only if it comes or goes.
    pub fn differences(&self, from: Option<&str>, to: &str) -> Result<TreeDifferences> {
        let mut differences = TreeDifferences::new();
        let mut pending = vec![(LanePath::ROOT, [from.map(String::from), Some(to.into())])];
        while let Some((folder, trees)) = pending.pop() {
            let mut entries: BTreeMap<LanePath, [Option<GitEntry>; 2]> = BTreeMap::new();
            for (side, tree) in trees.iter().enumerate() {
                let Some(tree) = tree else { continue };
                for (name, entry) in self.list(tree)? {
                    entries.entry(folder.join(&name)).or_default()[side] = Some(entry);
                }
            }
            entries.retain(|_, [old, new]| old != new);
            for (path, sides) in entries {
                let trees = sides.map(|side| side?.tree());
                if trees.iter().any(Option::is_some) {
                    pending.push((path.clone(), trees));
                }
                if !sides.iter().all(|side| side.is_some_and(GitEntry::is_folder)) {
                    differences.insert(path, sides.into());
                }
            }
        }
        Ok(differences)
    }
}

pub(super) fn commit_id(hex: &str) -> Option<ObjectId> {
    ObjectId::from_hex(hex.as_bytes()).ok()
}

fn id(sha: &str) -> Result<ObjectId> {
    ObjectId::from_hex(sha.as_bytes()).could_not(|| format!("read {sha:?} as an id of git's"))
}
