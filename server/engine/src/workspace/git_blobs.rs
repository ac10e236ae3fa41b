//! Tells which packed blob a tracked file is, without reading the file.
//!
//! That holds if its stat is the one in git's index, it has the blob's size, and nothing converts it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use gix::index::entry::{Flags, stat::Time};
use rayon::prelude::*;
use turnback_platform::stat::Stat;

use super::LanePath;
use super::git_conversions::Conversions;
use super::location::{git_folder, open_repository, shared_folder};
use super::staged::open_index;
use super::walk::{Found, Kind};
use crate::store::{BlobId, Packs};

/// The packs are opened anew for this many files, since what is read of them counts as memory.
const FILES_AT_ONCE: usize = 1024;

pub struct Blobs {
    /// For each of the files that were asked about.
    pub ids: Vec<Option<BlobId>>,
    pub packs: BTreeSet<PathBuf>,
}

/// `found` is all that is in the lane, sorted by path.
pub fn of(root: &Path, found: &[Found]) -> Blobs {
    let mut blobs = Blobs { ids: vec![None; found.len()], packs: BTreeSet::new() };
    for dot_git in found.iter().filter(|it| it.path.name() == b".git") {
        add_repository(root, &dot_git.path.parent().unwrap_or_default(), found, &mut blobs);
    }
    blobs
}

fn add_repository(root: &Path, top: &LanePath, found: &[Found], blobs: &mut Blobs) -> Option<()> {
    let git = git_folder(&top.on_disk(root))?;
    let packs = Packs::list_safe(&shared_folder(&git).join("objects/pack"));
    // Before it is read: an index that is replaced in between only seems older.
    let written = Stat::of_target(&git.join("index")).ok().filter(|_| !packs.is_empty())?.modified;
    let index = open_index(&open_repository(&git)?)?;

    let place = |bound: &LanePath| found.partition_point(|it| it.path < *bound);
    let inside = match top.contents() {
        _ if top.is_root() => 0..found.len(),
        contents => place(&contents.start)..place(&contents.end),
    };
    let (found, ids) = (&found[inside.clone()], &mut blobs.ids[inside]);
    let paths = found.iter().map(|it| &it.path);
    let attributes: Vec<_> = paths.filter(|path| path.name() == b".gitattributes").collect();
    let conversions = Conversions::of(root, top, &git, &attributes);

    let indexed = |file: &Found| {
        let entry = index.entry_by_path(file.path.below(top)?.as_bstr())?;
        let is_clean = file.kind == Kind::File && vouches_for(entry, file.stat, written);
        BlobId::of(&entry.id).filter(|_| is_clean && !conversions.may_touch(&file.path))
    };
    let look_up = |(files, ids): (&[Found], &mut [Option<BlobId>])| {
        let (mut open, mut used) = (Packs::open(&packs), BTreeSet::<PathBuf>::new());
        for (file, id) in files.iter().zip(ids) {
            if let Some(blob) = indexed(file)
                && let Some((size, pack)) = open.locate(blob)
                && size == file.stat.size
            {
                *id = Some(blob);
                if !used.contains(pack) {
                    used.insert(pack.to_owned());
                }
            }
        }
        used
    };
    let chunks = found.par_chunks(FILES_AT_ONCE).zip(ids.par_chunks_mut(FILES_AT_ONCE));
    blobs.packs.par_extend(chunks.flat_map_iter(look_up));
    Some(())
}

/// Stricter than git, which by default passes over the nanoseconds.
pub(super) fn vouches_for(entry: &gix::index::Entry, stat: Stat, index_written: i64) -> bool {
    let nanoseconds = |time: Time| i64::from(time.secs) * 1_000_000_000 + i64::from(time.nsecs);
    let doubtful =
        Flags::STAGE_MASK | Flags::ASSUME_VALID | Flags::SKIP_WORKTREE | Flags::INTENT_TO_ADD;
    // A write in the tick in which the index was written would have left the stat as it is.
    let is_racy = stat.changed.max(stat.modified) >= index_written;
    let known = entry.stat;
    !is_racy
        && !entry.flags.intersects(doubtful)
        && (nanoseconds(known.mtime), nanoseconds(known.ctime)) == (stat.modified, stat.changed)
        && (u64::from(known.size), known.ino) == (stat.size, stat.inode as u32)
}
