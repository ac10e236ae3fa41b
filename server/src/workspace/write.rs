//! One atomic step on disk. No step passes through a symlink or touches `.git`.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, Write as _};
use std::os::fd::OwnedFd;
use std::panic::resume_unwind;
use std::path::Path;
use std::thread;

use bstr::ByteSlice;
use rustix::fs::{self as at, AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;

use super::{LanePath, Skip, State, Write};
use crate::store::{ObjectId, Store};
use crate::testing::{crash_point, failure_point};

/// How many files are open, and synced together.
pub const GROUP: usize = 64;

/// A file system joins the syncs that wait at the same time into one.
const SYNCING_THREADS: usize = 16;

/// A file's user and group.
type Owner = (u32, u32);

pub struct Writer<'a> {
    root: &'a Path,
    store: &'a Store,
    /// Begins the names under which content is prepared, beside its place.
    prefix: &'a str,
    /// The paths whose content is there and synced, each with the owner that it was to keep.
    prepared: HashMap<LanePath, Option<Owner>>,
    /// One path in every folder that was written in.
    touched: BTreeSet<LanePath>,
}

impl<'a> Writer<'a> {
    pub fn new(root: &'a Path, store: &'a Store, prefix: &'a str) -> Self {
        Self { root, store, prefix, prepared: HashMap::new(), touched: BTreeSet::new() }
    }

    /// Writes the new files of up to [`GROUP`] steps beside their places, and syncs them together.
    /// Where that fails, the step tries by itself and reports the cause.
    pub fn prepare(&mut self, steps: &[Write]) {
        let (mut files, mut prepared) = (Vec::new(), HashMap::new());
        for Write { path, from, to } in steps {
            let &State::File { content, mode } = to else { continue };
            if matches!(*from, State::File { content: old, .. } if old == content) {
                continue;
            }
            let create = || -> io::Result<_> {
                let folder = self.open_folder_of(path)?;
                let owner = look(&folder, path.name())?.as_ref().map(owner);
                Ok((self.create(&folder, path, content, mode, owner)?, owner))
            };
            if let Ok((file, owner)) = create() {
                files.push(file);
                prepared.insert(path.clone(), owner);
            }
        }
        self.prepared = if sync_together(&files).is_ok() { prepared } else { HashMap::new() };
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
        self.touched.insert(path.parent().unwrap_or_default().join(self.prefix.as_bytes()));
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
                let replaced = self.replace(&folder, path, stat, to);
                if !matches!(replaced, Ok(true)) {
                    self.remove_temporary(&folder, path);
                }
                return replaced;
            }
        }
        crash_point();
        Ok(true)
    }

    fn replace(
        &self,
        folder: &OwnedFd,
        path: &LanePath,
        seen: Option<at::Stat>,
        to: State,
    ) -> io::Result<bool> {
        let (name, temporary, owner) =
            (path.name(), self.temporary(path), seen.as_ref().map(owner));
        match to {
            State::File { .. } if self.prepared.get(path) == Some(&owner) => {}
            State::File { content, mode } => {
                self.remove_temporary(folder, path);
                self.create(folder, path, content, mode, owner)?.sync_all()?;
            }
            State::Folder { mode } => {
                at::mkdirat(folder, &temporary, Mode::RWXU)?;
                crash_point();
                at::fchmod(open(folder, temporary.as_bytes())?, Mode::from_raw_mode(mode as _))?;
            }
            State::Symlink { target } => {
                let target = self.store.get(target).map_err(io::Error::other)?;
                at::symlinkat(target.as_slice(), folder, &temporary)?;
            }
            State::Absent | State::Skipped(_) => {}
        }
        crash_point();
        // Syncing takes long enough for an editor to save in between.
        let times = |stat: at::Stat| (stat.st_ino, stat.st_size, stat.st_ctime, stat.st_ctime_nsec);
        if look(folder, name)?.map(times) != seen.map(times) {
            return Ok(false);
        }
        match to {
            State::Absent => at::unlinkat(folder, name, AtFlags::empty())?,
            _ => at::renameat(folder, &temporary, folder, name)?,
        }
        crash_point();
        Ok(true)
    }

    /// Writes the temporary file of `path`, and does not sync it.
    fn create(
        &self,
        folder: &OwnedFd,
        path: &LanePath,
        content: ObjectId,
        mode: u32,
        owner: Option<Owner>,
    ) -> io::Result<File> {
        let content = self.store.get(content).map_err(io::Error::other)?;
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let mut file =
            File::from(at::openat(folder, self.temporary(path), flags, Mode::RUSR | Mode::WUSR)?);
        crash_point();
        file.write_all(&content)?;
        if let Some((user, group)) = owner {
            // Only root, or a member of the file's group, may keep these.
            let _ = std::os::unix::fs::fchown(&file, Some(user), Some(group));
        }
        at::fchmod(&file, Mode::from_raw_mode(mode as _))?;
        Ok(file)
    }

    /// The path's own name may be as long as a name can be, so its hash stands for it.
    fn temporary(&self, path: &LanePath) -> String {
        format!("{}-{}.tmp", self.prefix, &blake3::hash(path.name()).to_hex()[..16])
    }

    /// Removes what an interrupted step, or one that was only prepared, may have left beside `path`.
    pub fn sweep(&self, path: &LanePath) {
        if let Ok(folder) = self.open_folder_of(path) {
            self.remove_temporary(&folder, path);
        }
    }

    fn remove_temporary(&self, folder: &OwnedFd, path: &LanePath) {
        let name = self.temporary(path);
        if matches!(at::unlinkat(folder, &name, AtFlags::empty()), Err(Errno::ISDIR | Errno::PERM))
        {
            let _ = at::unlinkat(folder, &name, AtFlags::REMOVEDIR);
        }
    }

    /// Makes the new and removed names durable.
    pub fn sync(&mut self) -> io::Result<()> {
        for paths in Vec::from_iter(std::mem::take(&mut self.touched)).chunks(GROUP) {
            let folders = paths.iter().filter_map(|path| self.open_folder_of(path).ok());
            match sync_together(&folders.map(File::from).collect::<Vec<_>>()) {
                // Some file systems cannot sync a folder.
                Err(error) if Errno::from_io_error(&error) == Some(Errno::INVAL) => {}
                synced => synced?,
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

/// Each is synced even if another fails.
fn sync_together(files: &[File]) -> io::Result<()> {
    let sync = |share: &[File]| share.iter().map(File::sync_all).fold(Ok(()), Result::and);
    let mut shares = files.chunks(files.len().div_ceil(SYNCING_THREADS).max(1));
    let own = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        let start = |share| thread::Builder::new().spawn_scoped(scope, move || sync(share));
        let threads: Vec<_> = shares.map(start).collect();
        threads.into_iter().fold(sync(own), |synced, thread| {
            synced.and(thread.and_then(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic))))
        })
    })
}

fn owner(stat: &at::Stat) -> Owner {
    (stat.st_uid, stat.st_gid)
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
