//! Writes a snapshot into a folder that has just been made, and removes such a folder.
//!
//! There is nothing in it to lose, so it needs no journal.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use turnback_platform::file::{self, create_symlink, set_mode, verbatim};
use turnback_platform::path::{is_possible, other_spelling};
use turnback_platform::stat::Stat;

use super::index::{Entry, Index};
use super::{LanePath, LaneRow, State};
use crate::error::{Context, Result};
use crate::progress;
use crate::store::{ObjectId, Store};
use crate::testing::{crash_point, failure_point};

/// How many files are written between two reports of progress.
const BATCH: usize = 4096;

/// A thread takes neighbours, since two that write in one folder wait for each other.
const NEIGHBOURS: usize = 128;

/// The lane that a new one is made from. Copying its files is quicker than unpacking them from the store.
pub struct Source {
    root: PathBuf,
    index: Index,
}

/// A file that was copied from the original lane, with its modification time. Any later write
/// gives it another, so its stat vouches for its content at once.
pub struct Copied<'a> {
    pub path: &'a LanePath,
    pub entry: Entry,
    pub(super) original: Stat,
}

impl Source {
    pub fn load(store: &Store, lane: &LaneRow) -> Result<Self> {
        Ok(Self { root: lane.root.clone(), index: Index::load(store, lane.id, false)? })
    }

    /// Leaves nothing at `to`, unless the original is still in that state.
    fn copy<'a>(&self, path: &'a LanePath, state: State, to: &Path) -> Option<Copied<'a>> {
        let State::File { mode, .. } = state else { return None };
        let known = self.index.get(path)?;
        if known.fresh || !known.state.is_file() || known.state.content() != state.content() {
            return None;
        }
        let from = file::open(&path.on_disk(&self.root)).ok()?;
        let is_as_known = || file::stat_of_open(&from).is_ok_and(|now| now == known.stat);
        let copy = is_as_known().then(|| file::copy(&from, known.stat, to, mode))?.ok()?;
        if !is_as_known() || (copy.size, copy.modified) != (known.stat.size, known.stat.modified) {
            let _ = fs::remove_file(to);
            return None;
        }
        Some(Copied { path, entry: Entry::new(state, copy), original: known.stat })
    }
}

/// `files` has the folder of each of its paths, so no write can pass through a symlink.
pub fn fill<'a>(
    root: &Path,
    files: &'a BTreeMap<LanePath, State>,
    original: &Source,
    read: impl Fn(ObjectId) -> Result<Vec<u8>> + Sync,
    threads: &rayon::ThreadPool,
) -> Result<Vec<Copied<'a>>> {
    progress::stage("Writing the files")?;
    let write = |&(path, &state): &(&'a LanePath, &State)| -> Result<_> {
        let to = verbatim(&path.on_disk(root));
        let attempt = || format!("write {}", to.display());
        if !is_possible(path.as_bytes()) {
            return Err(io::Error::from(io::ErrorKind::InvalidFilename)).could_not(attempt);
        }
        failure_point().could_not(attempt)?;
        let copied = original.copy(path, state, &to);
        if copied.is_none() {
            let content = state.content().map(&read).transpose()?.unwrap_or_default();
            create(&to, state, &content).could_not(attempt)?;
        }
        crash_point();
        Ok(copied)
    };
    let (folders, others): (Vec<_>, Vec<_>) = files.iter().partition(|(_, it)| it.is_folder());
    folders.iter().try_for_each(|folder| write(folder).map(drop))?;
    let mut copies = Vec::with_capacity(others.len());
    for (number, batch) in others.chunks(BATCH).enumerate() {
        progress::advance(number * BATCH, others.len())?;
        let written = batch.par_iter().with_min_len(NEIGHBOURS).map(write);
        let written: Vec<_> = threads.install(|| written.collect::<Result<_>>())?;
        copies.extend(written.into_iter().flatten());
    }
    for (path, state) in folders.into_iter().rev() {
        if let State::Folder { mode } = state {
            set_mode(&path.on_disk(root), *mode).could_not(|| format!("set the mode of {path}"))?;
        }
    }
    Ok(copies)
}

/// It never replaces anything.
fn create(path: &Path, state: State, content: &[u8]) -> io::Result<()> {
    let created = match state {
        State::Folder { .. } => fs::create_dir(path),
        State::File { mode, .. } => File::create_new(path)
            .and_then(|mut file| file.write_all(content))
            .and_then(|()| set_mode(path, mode)),
        State::Symlink { .. } => create_symlink(content, path),
        _ => Ok(()),
    };
    created.map_err(|cause| match other_spelling(path) {
        Some(other) => {
            io::Error::other(format!("the file system takes it for {}", other.display()))
        }
        None => cause,
    })
}

/// Files that cannot be removed, such as those that a container made as root, are moved out of
/// the way. Then it returns the folder that they are in, and the cause.
pub fn remove_folder(root: &Path) -> Result<Option<(PathBuf, io::Error)>> {
    let removed = match fs::remove_dir_all(verbatim(root)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(_) => remove_what_can_go(&verbatim(root)),
        removed => removed,
    };
    let Err(cause) = removed else { return Ok(None) };
    let remains =
        root.with_added_extension(format!("remains-{}", crate::time::now().as_microsecond()));
    fs::rename(root, &remains).could_not(|| format!("remove {}", root.display()))?;
    Ok(Some((remains, cause)))
}

/// It goes on after a failure, and returns the first.
fn remove_what_can_go(path: &Path) -> io::Result<()> {
    if !path.symlink_metadata()?.is_dir() {
        return fs::remove_file(path);
    }
    // Some package managers make their folders read-only.
    let _ = set_mode(path, 0o700);
    let mut removed = Ok(());
    for entry in fs::read_dir(path)? {
        removed = removed.and(entry.and_then(|entry| remove_what_can_go(&entry.path())));
    }
    removed.and_then(|()| fs::remove_dir(path))
}
