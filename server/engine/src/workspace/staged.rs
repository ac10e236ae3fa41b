//! Where a repository's index differs from its HEAD.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use gix::ObjectId;
use gix::index::entry::Flags;
use gix::index::{Entry, extension};
use gix::object::tree::EntryKind;
use serde::{Deserialize, Serialize};
use turnback_platform::stat::Stat;

use super::LanePath;

/// What the next commit would do to a path.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Staged {
    Version {
        mode: u32,
        blob: String,
    },
    Removal,
    /// By `git add -N`.
    Intent,
    /// Git waits for a conflict in it to be resolved. Each side has its stage, mode and blob.
    Sides(Vec<(u32, u32, String)>),
    /// The same as older formats have it, which is too little to put back.
    Conflict,
}

impl Staged {
    pub fn is_conflict(&self) -> bool {
        matches!(self, Self::Sides(_) | Self::Conflict)
    }

    /// Its entries in the index, each with its stage, mode and object.
    pub(super) fn entries(&self) -> Vec<(u32, u32, String)> {
        match self {
            Self::Version { mode, blob } => vec![(0, *mode, blob.clone())],
            Self::Sides(sides) => sides.clone(),
            Self::Removal | Self::Intent | Self::Conflict => Vec::new(),
        }
    }

    /// The objects that it needs. A submodule's commit is in another repository.
    pub fn blobs(&self) -> impl Iterator<Item = String> {
        const SUBMODULE: u32 = 0o160_000;
        self.entries().into_iter().filter(|(_, mode, _)| *mode != SUBMODULE).map(|(.., blob)| blob)
    }
}

/// By path from the repository's top, in the protocol's spelling.
pub type StagedPaths = BTreeMap<String, Staged>;

/// `None` if the index or HEAD's tree cannot be read. A folder that git knows to be as in HEAD is
/// not entered, so the cost follows what is staged.
pub(super) fn read(repository: &gix::Repository, head: Option<ObjectId>) -> Option<StagedPaths> {
    let index = open_index(repository)?;
    let tree = match head {
        Some(head) => Some(repository.find_commit(head).ok()?.tree_id().ok()?.detach()),
        None => None,
    };
    let mut comparison = Comparison { repository, index: &index, staged: StagedPaths::new() };
    comparison.folder(&LanePath::ROOT, tree, index.entries(), index.tree())?;
    Some(comparison.staged)
}

/// Tells the files that are as in HEAD without reading them, as `git status` does.
pub struct CleanFiles {
    root: PathBuf,
    index: gix::index::File,
    staged: StagedPaths,
}

impl CleanFiles {
    pub(super) fn of(repository: &gix::Repository, root: &Path, head: ObjectId) -> Option<Self> {
        let staged = read(repository, Some(head))?;
        Some(Self { root: root.to_owned(), index: open_index(repository)?, staged })
    }

    /// False where only the content could tell.
    pub fn has(&self, path: &LanePath) -> bool {
        let entry = self.index.entry_by_path(path.as_bytes().as_bstr());
        entry.zip(Stat::at(&path.on_disk(&self.root)).ok()).is_some_and(|(entry, stat)| {
            let time = entry.stat.mtime;
            i64::from(time.secs) * 1_000_000_000 + i64::from(time.nsecs) == stat.modified
                && u64::from(entry.stat.size) == stat.size
                && !self.staged.contains_key(&path.to_string())
        })
    }
}

/// The tracked files whose edits git does not look for.
pub(super) fn overlooked(repository: &gix::Repository) -> Vec<String> {
    let Some(index) = open_index(repository) else { return Vec::new() };
    let marks = Flags::SKIP_WORKTREE | Flags::ASSUME_VALID;
    let marked = index.entries().iter().filter(|entry| entry.flags.intersects(marks));
    marked.map(|entry| LanePath::from_bytes(entry.path(&index).to_vec()).to_string()).collect()
}

pub(super) fn open_index(repository: &gix::Repository) -> Option<gix::index::File> {
    let (file, hash) = (repository.git_dir().join("index"), repository.object_hash());
    gix::index::File::at_or_default(file, hash, true, Default::default()).ok()
}

struct Comparison<'a> {
    repository: &'a gix::Repository,
    index: &'a gix::index::State,
    staged: StagedPaths,
}

impl Comparison<'_> {
    /// `entries` are those in the folder. `known` is what git remembers of their tree.
    fn folder(
        &mut self,
        folder: &LanePath,
        tree: Option<ObjectId>,
        mut entries: &[Entry],
        known: Option<&extension::Tree>,
    ) -> Option<()> {
        if known.is_some_and(|known| known.num_entries.is_some() && Some(known.id) == tree) {
            return Some(());
        }
        let (mut files, mut folders) = (HashMap::new(), HashMap::new());
        if let Some(tree) = tree {
            for entry in self.repository.find_tree(tree).ok()?.iter().flatten() {
                let (name, id) = (entry.filename().to_vec(), entry.object_id());
                if entry.mode().is_tree() {
                    folders.insert(name, id);
                } else {
                    files.insert(name, (entry.mode().kind(), id));
                }
            }
        }
        let start = folder.as_bytes().len() + usize::from(!folder.is_root());
        while let Some(entry) = entries.first() {
            let path = entry.path(self.index);
            let Some(length) = path[start..].find_byte(b'/') else {
                let name = &path[start..].as_bytes();
                self.file(folder.join(name), entry, files.remove(*name));
                entries = &entries[1..];
                continue;
            };
            let (name, prefix) = (path[start..start + length].as_bytes(), &path[..=start + length]);
            let end = entries.partition_point(|it| it.path(self.index).starts_with(prefix));
            let (inside, committed) = (&entries[..end], folders.remove(name));
            // A sparse index has one entry for a whole folder that is not checked out.
            if !entry.mode.is_sparse() || path.len() > prefix.len() {
                let mut children = known.iter().flat_map(|known| &known.children);
                let known = children.find(|child| child.name.as_slice() == name);
                self.folder(&folder.join(name), committed, inside, known)?;
            }
            entries = &entries[end..];
        }
        for name in files.into_keys() {
            self.staged.insert(folder.join(&name).to_string(), Staged::Removal);
        }
        let mut gone = folders.into_iter();
        gone.try_for_each(|(name, tree)| self.folder(&folder.join(&name), Some(tree), &[], None))
    }

    fn file(&mut self, path: LanePath, entry: &Entry, committed: Option<(EntryKind, ObjectId)>) {
        let indexed = entry.mode.to_tree_entry_mode().map(|mode| (mode.kind(), entry.id));
        if entry.stage_raw() != 0 {
            let known = self.staged.entry(path.to_string()).or_insert(Staged::Sides(Vec::new()));
            if let Staged::Sides(sides) = known {
                sides.push((entry.stage_raw(), entry.mode.bits(), entry.id.to_string()));
            }
        } else if entry.flags.contains(Flags::INTENT_TO_ADD) {
            self.staged.insert(path.to_string(), Staged::Intent);
        } else if indexed != committed {
            let version = Staged::Version { mode: entry.mode.bits(), blob: entry.id.to_string() };
            self.staged.insert(path.to_string(), version);
        }
    }
}
