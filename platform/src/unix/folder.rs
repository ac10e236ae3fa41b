//! An open folder. What is done through it happens in it, whatever becomes of its path, and
//! follows no symlink.

use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustix::fs::{self as at, AtFlags, Dir, Mode, OFlags};
use rustix::io::Errno;

use crate::file::{PLAIN_READ, nanoseconds_of, sync};
use crate::path::from_bytes;
use crate::stat::Stat;
use crate::syncing::OnDisk;
use crate::system;

const FOLDER: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);

pub struct Folder {
    path: PathBuf,
    file: File,
}

/// What a file keeps when it is replaced, beside its mode: its user and group.
#[derive(Clone, Copy, PartialEq)]
pub struct Owner(pub(crate) u32, pub(crate) u32);

impl Folder {
    pub fn open(path: PathBuf) -> io::Result<Self> {
        Ok(Self { file: at::open(&path, FOLDER, Mode::empty())?.into(), path })
    }

    /// If `path` is a symlink, the error is `NotADirectory`.
    pub fn open_unless_link(path: PathBuf) -> io::Result<Self> {
        let file = at::open(&path, FOLDER | OFlags::NOFOLLOW, Mode::empty());
        Ok(Self { file: file.map_err(link_is_no_folder)?.into(), path })
    }

    /// The same for one of its entries.
    pub fn enter(&self, name: &[u8]) -> io::Result<Self> {
        let file = at::openat(&self.file, name, FOLDER | OFlags::NOFOLLOW, Mode::empty());
        let path = self.path.join(from_bytes(name));
        Ok(Self { file: file.map_err(link_is_no_folder)?.into(), path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its ctime, which adding, removing or renaming an entry moves.
    pub fn changed(&self) -> io::Result<i64> {
        self.file.metadata().map(|it| nanoseconds_of(it.ctime(), it.ctime_nsec()))
    }

    /// Whether every change of its names after `time` is sure to move it from `changed`.
    pub fn vouches_from(&self, changed: i64, time: SystemTime) -> bool {
        !Stat { changed, ..Stat::default() }.is_fresh_at(time) && system::keeps_times(&self.file)
    }

    pub fn each_name(&self, mut see: impl FnMut(&[u8])) -> io::Result<()> {
        for entry in Dir::new(self.file.try_clone()?)? {
            match entry?.file_name().to_bytes() {
                b"." | b".." => {}
                name => see(name),
            }
        }
        Ok(())
    }

    pub fn stat(&self, name: &[u8]) -> io::Result<Stat> {
        system::stat_in(&self.file, &self.path, name)
    }

    pub fn owner(&self, name: &[u8]) -> Option<Owner> {
        let stat = at::statat(&self.file, name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
        Some(Owner(stat.st_uid, stat.st_gid))
    }

    pub fn read(&self, name: &[u8]) -> io::Result<File> {
        Ok(at::openat(&self.file, name, PLAIN_READ, Mode::empty())?.into())
    }

    /// A file that is there, for writing over it.
    pub fn write(&self, name: &[u8]) -> io::Result<File> {
        Ok(at::openat(&self.file, name, PLAIN_READ | OFlags::WRONLY, Mode::empty())?.into())
    }

    pub fn read_symlink(&self, name: &[u8]) -> io::Result<Vec<u8>> {
        Ok(at::readlinkat(&self.file, name, Vec::new())?.into_bytes())
    }

    /// A new file that `write` fills. It is not synced.
    pub fn create_file(
        &self,
        name: &[u8],
        mode: u32,
        owner: Option<Owner>,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<File> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let mut file = File::from(at::openat(&self.file, name, flags, Mode::RUSR | Mode::WUSR)?);
        write(&mut file)?;
        if let Some(Owner(user, group)) = owner {
            // Only root, or a member of the file's group, may keep these.
            let _ = std::os::unix::fs::fchown(&file, Some(user), Some(group));
        }
        at::fchmod(&file, Mode::from_raw_mode(mode as _))?;
        Ok(file)
    }

    pub fn create_folder(&self, name: &[u8]) -> io::Result<()> {
        Ok(at::mkdirat(&self.file, name, Mode::RWXU)?)
    }

    pub fn create_symlink(&self, name: &[u8], target: &[u8]) -> io::Result<()> {
        Ok(at::symlinkat(target, &self.file, name)?)
    }

    /// A file's new mode is synced at once, and a folder's with the folder above it.
    pub fn set_mode(&self, name: &[u8], mode: u32) -> io::Result<()> {
        let file = self.read(name)?;
        at::fchmod(&file, Mode::from_raw_mode(mode as _))?;
        if file.metadata()?.is_file() { sync(&file) } else { Ok(()) }
    }

    /// Renames `new` to `name` or, without it, removes that file. `is_unchanged` is asked at the
    /// last moment, and its answer is returned.
    pub fn replace(
        &self,
        name: &[u8],
        new: Option<&[u8]>,
        is_unchanged: impl Fn() -> io::Result<bool>,
    ) -> io::Result<bool> {
        if !is_unchanged()? {
            return Ok(false);
        }
        match new {
            Some(new) => at::renameat(&self.file, new, &self.file, name)?,
            None => at::unlinkat(&self.file, name, AtFlags::empty())?,
        }
        Ok(true)
    }

    /// If it holds anything, the error is `DirectoryNotEmpty`.
    pub fn remove_folder(&self, name: &[u8]) -> io::Result<()> {
        match at::unlinkat(&self.file, name, AtFlags::REMOVEDIR) {
            Err(Errno::EXIST) => Err(Errno::NOTEMPTY.into()),
            removed => Ok(removed?),
        }
    }

    /// Makes its new and removed names durable.
    pub fn sync(&self) -> io::Result<()> {
        unless_unsupported(sync(&self.file))
    }
}

impl OnDisk for Folder {
    fn disk(&self) -> Option<u64> {
        self.file.disk()
    }

    fn write_out(&self) -> io::Result<()> {
        unless_unsupported(self.file.write_out())
    }

    fn flush(&self) -> io::Result<()> {
        self.sync()
    }
}

/// Some file systems cannot sync a folder.
fn unless_unsupported(synced: io::Result<()>) -> io::Result<()> {
    match synced.as_ref().err().and_then(Errno::from_io_error) {
        Some(Errno::INVAL | Errno::NOTSUP) => Ok(()),
        _ => synced,
    }
}

fn link_is_no_folder(error: Errno) -> Errno {
    if error == Errno::LOOP { Errno::NOTDIR } else { error }
}
