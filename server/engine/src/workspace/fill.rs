//! Writes a snapshot into a folder that has just been made, and removes such a folder.
//!
//! There is nothing in it to lose, so it needs no journal.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use turnback_platform::file::{create_symlink, set_mode, verbatim};
use turnback_platform::path::{is_possible, other_spelling};

use super::{LanePath, State};
use crate::error::{Context, Result};
use crate::progress;
use crate::store::ObjectId;
use crate::testing::{crash_point, failure_point};

/// `files` has the folder of each of its paths, so no write can pass through a symlink.
pub fn fill(
    root: &Path,
    files: &BTreeMap<LanePath, State>,
    read: impl Fn(ObjectId) -> Result<Vec<u8>>,
) -> Result<()> {
    progress::stage("Writing the files")?;
    for (done, (path, state)) in files.iter().enumerate() {
        progress::advance(done, files.len())?;
        let is_possible = is_possible(path.as_bytes());
        let path = verbatim(&path.on_disk(root));
        let content = state.content().map(&read).transpose()?.unwrap_or_default();
        let write = || match state {
            _ if !is_possible => Err(io::ErrorKind::InvalidFilename.into()),
            _ if let Some(other) = other_spelling(&path) => {
                Err(io::Error::other(format!("the file system takes it for {}", other.display())))
            }
            State::Folder { .. } => fs::create_dir(&path),
            State::File { mode, .. } => {
                File::create_new(&path)?.write_all(&content).and_then(|()| set_mode(&path, *mode))
            }
            State::Symlink { .. } => create_symlink(&content, &path),
            _ => Ok(()),
        };
        failure_point().and_then(|()| write()).could_not(|| format!("write {}", path.display()))?;
        crash_point();
    }
    for (path, state) in files.iter().rev() {
        if let State::Folder { mode } = state {
            set_mode(&path.on_disk(root), *mode).could_not(|| format!("set the mode of {path}"))?;
        }
    }
    Ok(())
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
