//! Copies an ignored file or folder into a new lane, so that nothing in the copy leads back.
//!
//! No file is linked, and symlinks and launchers that spell the old folder are given the new one.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rayon::prelude::*;
use turnback_platform::file::{self, create_symlink, set_mode};
use turnback_platform::stat::{Kind, Stat};

use super::capture::cost;
use super::database::{self, OPENING};
use super::unprotected::SERVER_MARKERS;
use super::{DATABASE_PARTS, LanePath, State, resolve_above};
use crate::error::{Context, Result};
use crate::progress;
use crate::store::Store;

/// How many files are copied between two reports of progress.
const BATCH: usize = 4096;

/// A larger file is no script that an installer has written.
const MAX_LAUNCHER_BYTES: u64 = 1 << 20;

/// All that is in an ignored folder, or one ignored file.
pub struct IgnoredTree<'a> {
    root: &'a Path,
    /// A folder comes before what is in it.
    entries: Vec<(LanePath, Stat)>,
    pub bytes: u64,
}

impl<'a> IgnoredTree<'a> {
    /// `None` if it is too large, cannot be read or is a database server's. `private` is Turnback's own folder.
    pub fn list(root: &'a Path, top: &LanePath, max_bytes: u64, private: &Path) -> Option<Self> {
        let private = private.to_owned();
        // A copy of a worktree would share its index and its HEAD with the original.
        let is_wanted = move |entry: &ignore::DirEntry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            !is_folder || (entry.path() != private && !entry.path().join(".git").is_file())
        };
        let mut tree = Self { root, entries: Vec::new(), bytes: 0 };
        let top_stat = Stat::at(&top.on_disk(root)).ok()?;
        if top_stat.kind() != Kind::Folder {
            (tree.entries, tree.bytes) = (vec![(top.clone(), top_stat)], top_stat.size);
            return (tree.bytes <= max_bytes).then_some(tree);
        }
        let mut walk = ignore::WalkBuilder::new(top.on_disk(root));
        for entry in walk.standard_filters(false).filter_entry(is_wanted.clone()).build() {
            let entry = entry.ok().filter(|it| it.depth() > 0 || is_wanted(it))?;
            let Ok(stat) = Stat::at(entry.path()) else { continue };
            tree.bytes += cost(stat.size);
            if tree.bytes > max_bytes || SERVER_MARKERS.iter().any(|it| entry.file_name() == *it) {
                return None;
            }
            tree.entries.push((LanePath::new(entry.path().strip_prefix(root).ok()?), stat));
        }
        Some(tree)
    }

    /// It changes whenever anything in the tree does.
    pub fn newest_change(root: &Path, top: &LanePath) -> Option<i64> {
        let tree = IgnoredTree::list(root, top, u64::MAX, Path::new(""))?;
        tree.entries.iter().map(|(_, stat)| stat.changed).max()
    }

    /// Leaves nothing behind after a failure. The images of databases are made beside the `store`.
    pub fn copy_to(&self, lane: &Path, store: &Path, threads: &rayon::ThreadPool) -> Result<()> {
        self.copy_all(lane, store, threads).inspect_err(|_| {
            let top = self.entries[0].0.on_disk(lane);
            let _ = fs::remove_file(&top).or_else(|_| fs::remove_dir_all(&top));
        })
    }

    fn copy_all(&self, lane: &Path, store: &Path, threads: &rayon::ThreadPool) -> Result<()> {
        let copy = |(path, stat): &&(LanePath, Stat)| match self.copy(path, *stat, lane, store) {
            // A dev server may have removed it since.
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            copied => copied.could_not(|| format!("copy {path}")),
        };
        let (folders, others): (Vec<_>, Vec<_>) =
            self.entries.iter().partition(|(_, stat)| stat.kind() == Kind::Folder);
        folders.iter().try_for_each(copy)?;
        for (number, batch) in others.chunks(BATCH).enumerate() {
            progress::advance(number * BATCH, others.len())?;
            threads.install(|| batch.par_iter().with_min_len(128).try_for_each(copy))?;
        }
        folders.iter().rev().try_for_each(|(path, stat)| {
            set_mode(&path.on_disk(lane), stat.permissions()).could_not(|| format!("copy {path}"))
        })
    }

    fn copy(&self, path: &LanePath, stat: Stat, lane: &Path, store: &Path) -> io::Result<()> {
        let (from, to) = (path.on_disk(self.root), path.on_disk(lane));
        match stat.kind() {
            Kind::Folder => fs::create_dir(to),
            Kind::Symlink => {
                let target = self.link_target(&from, lane)?;
                create_symlink(target.as_os_str().as_encoded_bytes(), &to)
            }
            Kind::File if is_part_of_database(path, self.root) => Ok(()),
            Kind::File if is_launcher(path) && stat.size <= MAX_LAUNCHER_BYTES => {
                fs::write(&to, with_root(&fs::read(from)?, self.root, lane))?;
                set_mode(&to, stat.permissions())
            }
            Kind::File => {
                let _alone = database::has_whole_pages(stat).then(|| OPENING.lock());
                let image = match database::is_in_use(&from) {
                    true => database::read(&from, None, store)?,
                    false => None,
                };
                let source = file::open(image.as_ref().map_or(&from, |image| image.path()))?;
                file::copy(&source, file::stat_of_open(&source)?, &to, stat.permissions()).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// A link into the old lane leads into the new one, and any other to where it did.
    fn link_target(&self, link: &Path, lane: &Path) -> io::Result<PathBuf> {
        let target = fs::read_link(link)?;
        let reached = resolve_above(&link.with_file_name("").join(&target));
        Ok(match reached.strip_prefix(self.root) {
            Ok(inside) if target.is_absolute() => lane.join(inside),
            Err(_) if target.is_relative() => reached,
            _ => target,
        })
    }
}

/// Whether a write to it passes through no symlink.
pub fn is_in_plain_folders(path: &LanePath, lane: &Path) -> bool {
    path.ancestors().all(|it| it.on_disk(lane).symlink_metadata().is_ok_and(|it| it.is_dir()))
}

/// In a lane that nobody works in yet. Returns whether it could.
pub fn replace_ignored(lane: &Path, path: &LanePath, state: State, store: &Store) -> Result<bool> {
    let (file, attempt) = (path.on_disk(lane), || format!("write {path}"));
    let is_known = state == State::Absent || state.is_protected();
    let is_in_the_way = |folder: LanePath| {
        folder.on_disk(lane).symlink_metadata().is_ok_and(|found| !found.is_dir())
    };
    if !is_known || file.is_dir() || path.ancestors().any(is_in_the_way) {
        return Ok(false);
    }
    for ending in DATABASE_PARTS.iter().chain(&[""]) {
        let mut part = file.clone().into_os_string();
        part.push(ending);
        if Path::new(&part).symlink_metadata().is_ok() {
            fs::remove_file(part).could_not(attempt)?;
        }
    }
    if let Some(mode) = state.permissions() {
        fs::create_dir_all(file.with_file_name("")).could_not(attempt)?;
        state.write_content(store, &mut fs::File::create_new(&file).could_not(attempt)?)?;
        set_mode(&file, mode).could_not(attempt)?;
    }
    Ok(true)
}

/// Where a small text file in a new lane spells the `old` folder, it gets the lane's.
pub fn lead_into_lane(path: &LanePath, old: &Path, lane: &Path) -> Result<()> {
    let (file, attempt) = (path.on_disk(lane), || format!("write {path}"));
    let is_small = |it: &Stat| it.kind() == Kind::File && it.size <= MAX_LAUNCHER_BYTES;
    let Some(stat) = Stat::at(&file).ok().filter(is_small) else { return Ok(()) };
    let content = fs::read(&file).could_not(attempt)?;
    let changed = with_root(&content, old, lane);
    if changed == content {
        return Ok(());
    }
    // It may be read-only.
    let written = set_mode(&file, 0o600).and_then(|()| fs::write(&file, changed));
    written.and_then(|()| set_mode(&file, stat.permissions())).could_not(attempt)
}

fn is_part_of_database(path: &LanePath, root: &Path) -> bool {
    path.without_database_part().is_some_and(|whole| {
        let _alone = OPENING.lock();
        database::is_database(&whole.on_disk(root))
    })
}

/// Installers write the project's path into these, so that `pip` or a test would use the old folder.
fn is_launcher(path: &LanePath) -> bool {
    let (name, folder) = (path.name(), path.parent().unwrap_or_default());
    matches!(folder.name(), b"bin" | b".bin" | b"Scripts")
        || name.starts_with(b"__editable__")
        || [".pth", ".egg-link"].iter().any(|ending| name.ends_with(ending.as_bytes()))
}

/// Binary content stays as it is, since a path of another length would break it.
fn with_root(content: &[u8], old: &Path, new: &Path) -> Vec<u8> {
    if content.contains(&0) {
        return content.into();
    }
    let [old, new] = [old, new].map(|root| root.as_os_str().as_encoded_bytes());
    let mut parts = content.split_str(old);
    let mut result = parts.next().unwrap_or_default().to_vec();
    for part in parts {
        let is_other_name =
            part.first().is_some_and(|next| next.is_ascii_alphanumeric() || b"-_.".contains(next));
        result.extend([if is_other_name { old } else { new }, part].concat());
    }
    result
}
