//! Tells a new lane's git index which copied files are as committed, so that git need not hash them.
//!
//! A copy is as clean as its original, of which the original lane's index knows.

use std::path::Path;

use bstr::ByteSlice;

use gix::index::entry::Stat as GitStat;
use gix::index::fs::Metadata;
use gix::index::write::{Extensions, Options};
use turnback_platform::file::set_mode;
use turnback_platform::stat::Stat;

use super::fill::Copied;
use super::git_blobs::vouches_for;

use super::location::{git_folder, open_repository};
use super::staged::open_index;

/// The index of the lane in `root` has just been read from a tree, and `copied` is sorted by path.
/// Returns whether that has settled all its entries. It only saves time, so a failure is none.
pub fn note_clean_copies(root: &Path, original: &Path, copied: &[Copied]) -> bool {
    let note = || {
        let (theirs, their_file) = open(original)?;
        let (mut own, own_file) = open(root).filter(|(index, _)| !index.is_sparse())?;
        let mut is_whole = true;
        for (entry, path) in own.entries_mut_with_paths() {
            let clean_stat = || {
                let at = copied.binary_search_by_key(&path.as_bytes(), |it| it.path.as_bytes());
                let (copy, known) = (&copied[at.ok()?], theirs.entry_by_path(path)?);
                let is_clean = (known.id, known.mode) == (entry.id, entry.mode)
                    && vouches_for(known, copy.original, their_file.modified);
                let now = Metadata::from_path_no_follow(&copy.path.on_disk(root)).ok()?;
                let now = GitStat::from_fs(&now).ok()?;
                (is_clean && (now.mtime, now.size) == (known.stat.mtime, known.stat.size))
                    .then_some(now)
            };
            match clean_stat() {
                Some(stat) => entry.stat = stat,
                None => is_whole = false,
            }
        }
        // No entry has changed its content, so what git remembers of the trees still holds.
        let options = Options { extensions: Extensions::AllUnconditionally, skip_hash: false };
        own.write(options, Default::default()).ok()?;
        set_mode(own.path(), own_file.permissions()).ok()?;
        Some(is_whole)
    };
    note().unwrap_or(false)
}

/// With the stat of its file. That is taken first, so an index that is replaced in between only seems older.
fn open(root: &Path) -> Option<(gix::index::File, Stat)> {
    let git = git_folder(root)?;
    let stat = Stat::of_target(&git.join("index")).ok()?;
    Some((open_index(&open_repository(&git)?)?, stat))
}
