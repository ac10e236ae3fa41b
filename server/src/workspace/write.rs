//! One atomic step on disk. No step passes through a symlink or touches `.git`.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write as _};
use std::os::fd::OwnedFd;
use std::path::Path;

use bstr::ByteSlice;
use rustix::fs::{self as at, AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;

use super::{LanePath, Skip, State};
use crate::store::{ObjectId, Store};
use crate::testing::{crash_point, failure_point};

pub struct Writer<'a> {
    root: &'a Path,
    store: &'a Store,
    /// The name under which content is prepared, beside its place.
    temporary: &'a str,
    /// One path in every folder that was written in.
    touched: BTreeSet<LanePath>,
}

impl<'a> Writer<'a> {
    pub fn new(root: &'a Path, store: &'a Store, temporary: &'a str) -> Self {
        Self { root, store, temporary, touched: BTreeSet::new() }
    }

    /// Takes `path` from one state to the next. If it is not as expected, nothing is written and
    /// the result is `false`. At most one of two unlike states is a folder, and then the other is absent.
    pub fn step(&mut self, path: &LanePath, from: State, to: State) -> io::Result<bool> {
        let folder = match self.open_folder_of(path) {
            Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => return Ok(false),
            folder => folder?,
        };
        let name = path.name();
        let (found, stat) = examine(&folder, name)?;
        if found != from {
            return Ok(false);
        }
        failure_point()?;
        self.touched.insert(path.parent().unwrap_or_default().join(self.temporary.as_bytes()));
        let mode_of = |mode: u32| Mode::from_raw_mode(mode as _);
        match (from, to) {
            (State::Folder { .. }, State::Absent) => {
                match at::unlinkat(&folder, name, AtFlags::REMOVEDIR) {
                    Err(Errno::NOTEMPTY | Errno::EXIST) => return Ok(false),
                    removed => removed?,
                }
            }

            (State::Folder { .. }, State::Folder { mode }) => {
                at::fchmod(open(&folder, name)?, mode_of(mode))?
            }
            (State::File { content: old, .. }, State::File { content, mode }) if old == content => {
                let file = open(&folder, name)?;
                at::fchmod(&file, mode_of(mode))?;
                file.sync_all()?;
            }
            _ => {
                let replaced = self.replace(&folder, name, stat, to);
                self.remove_temporary(&folder);
                return replaced;
            }
        }
        crash_point();
        Ok(true)
    }

    fn replace(
        &self,
        folder: &OwnedFd,
        name: &[u8],
        seen: Option<at::Stat>,
        to: State,
    ) -> io::Result<bool> {
        let content =
            to.content().map(|id| self.store.get(id)).transpose().map_err(io::Error::other)?;
        match (to, &content) {
            (State::File { mode, .. }, Some(content)) => {
                let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
                let mut file =
                    File::from(at::openat(folder, self.temporary, flags, Mode::RUSR | Mode::WUSR)?);
                crash_point();
                file.write_all(content)?;
                if let Some(old) = &seen {
                    // Only root, or a member of the file's group, may keep these.
                    let _ = std::os::unix::fs::fchown(&file, Some(old.st_uid), Some(old.st_gid));
                }
                at::fchmod(&file, Mode::from_raw_mode(mode as _))?;
                file.sync_all()?;
            }
            (State::Folder { mode }, _) => {
                at::mkdirat(folder, self.temporary, Mode::RWXU)?;
                crash_point();
                at::fchmod(
                    open(folder, self.temporary.as_bytes())?,
                    Mode::from_raw_mode(mode as _),
                )?;
            }
            (_, Some(target)) => at::symlinkat(target.as_slice(), folder, self.temporary)?,
            _ => {}
        }
        crash_point();
        // Syncing takes long enough for an editor to save in between.
        let times = |stat: at::Stat| (stat.st_ino, stat.st_size, stat.st_ctime, stat.st_ctime_nsec);
        if look(folder, name)?.map(times) != seen.map(times) {
            return Ok(false);
        }
        match to {
            State::Absent => at::unlinkat(folder, name, AtFlags::empty())?,
            _ => at::renameat(folder, self.temporary, folder, name)?,
        }
        crash_point();
        Ok(true)
    }

    /// Removes what an interrupted step may have left beside `path`.
    pub fn sweep(&self, path: &LanePath) {
        if let Ok(folder) = self.open_folder_of(path) {
            self.remove_temporary(&folder);
        }
    }

    fn remove_temporary(&self, folder: &OwnedFd) {
        if matches!(
            at::unlinkat(folder, self.temporary, AtFlags::empty()),
            Err(Errno::ISDIR | Errno::PERM)
        ) {
            let _ = at::unlinkat(folder, self.temporary, AtFlags::REMOVEDIR);
        }
    }

    /// Makes the new and removed names durable.
    pub fn sync(&mut self) -> io::Result<()> {
        for path in std::mem::take(&mut self.touched) {
            if let Ok(folder) = self.open_folder_of(&path) {
                match at::fsync(folder) {
                    // Some file systems cannot sync a folder.
                    Err(Errno::INVAL) => {}
                    synced => synced?,
                }
            }
        }
        Ok(())
    }

    fn open_folder_of(&self, path: &LanePath) -> Result<OwnedFd, Errno> {
        let mut names: Vec<_> =
            path.as_bytes().split_str("/").filter(|name| !name.is_empty()).collect();
        if path.is_in_git()
            || names.iter().any(|name| matches!(*name, b"." | b".."))
            || names.pop().is_none()
        {
            return Err(Errno::PERM);
        }
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let top = at::open(
            if path.is_outside() { Path::new("/") } else { self.root },
            flags,
            Mode::empty(),
        )?;
        names
            .into_iter()
            .try_fold(top, |folder, name| at::openat(folder, name, flags, Mode::empty()))
    }
}

fn open(folder: &OwnedFd, name: &[u8]) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(at::openat(folder, name, flags, Mode::empty())?.into())
}

fn look(folder: &OwnedFd, name: &[u8]) -> io::Result<Option<at::Stat>> {
    match at::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) {
        Err(Errno::NOENT) => Ok(None),
        stat => Ok(Some(stat?)),
    }
}

/// Reads the content itself: timestamps are not trusted with a file that is about to be replaced.
fn examine(folder: &OwnedFd, name: &[u8]) -> io::Result<(State, Option<at::Stat>)> {
    let Some(stat) = look(folder, name)? else { return Ok((State::Absent, None)) };
    let mode = Mode::from_raw_mode(stat.st_mode).bits() & 0o7777;
    let state = match FileType::from_raw_mode(stat.st_mode) {
        FileType::Directory => State::Folder { mode },
        FileType::Symlink => State::Symlink {
            target: ObjectId::of(at::readlinkat(folder, name, Vec::new())?.as_bytes()),
        },
        FileType::RegularFile => {
            State::File { content: ObjectId::of_stream(open(folder, name)?)?, mode }
        }
        _ => State::Skipped(Skip::Special),
    };
    Ok((state, Some(stat)))
}
