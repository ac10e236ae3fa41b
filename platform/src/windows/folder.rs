//! An open folder. While it is held, neither it nor a folder above it can be swapped for a link.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION, ERROR_USER_MAPPED_FILE,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_BACKUP_SEMANTICS, FILE_SHARE_READ, FILE_SHARE_WRITE,
};

use crate::file::{self, ITSELF, verbatim};
use crate::path::{from_bytes, is_possible};
use crate::stat::{Kind, Stat};

/// Virus scanners and indexers hold a file for a moment after it was written.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

pub struct Folder {
    path: PathBuf,
    /// A scan holds none, so that it never stands in the way of another program.
    _held: Option<File>,
}

/// A new file has the access of its folder.
#[derive(Clone, Copy, PartialEq)]
pub struct Owner;

impl crate::syncing::OnDisk for Folder {
    fn disk(&self) -> Option<u64> {
        None
    }

    fn write_out(&self) -> io::Result<()> {
        self.sync()
    }

    fn flush(&self) -> io::Result<()> {
        self.sync()
    }
}

impl Folder {
    pub fn open(path: PathBuf) -> io::Result<Self> {
        Ok(Self { path: verbatim(&path), _held: None })
    }

    pub fn open_unless_link(path: PathBuf) -> io::Result<Self> {
        let (path, mut options) = (verbatim(&path), OpenOptions::new());
        options.read(true).share_mode(FILE_SHARE_READ | FILE_SHARE_WRITE).custom_flags(ITSELF);
        if Stat::at(&path)?.kind() == Kind::Folder {
            let held = once_unlocked(|| options.open(&path))?;
            if file::stat_of_open(&held)?.kind() == Kind::Folder {
                return Ok(Self { path, _held: Some(held) });
            }
        }
        Err(ErrorKind::NotADirectory.into())
    }

    pub fn enter(&self, name: &[u8]) -> io::Result<Self> {
        Self::open_unless_link(self.entry(name)?)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn changed(&self) -> io::Result<i64> {
        Ok(0)
    }

    pub fn vouches_from(&self, _changed: i64, _time: SystemTime) -> bool {
        false
    }

    pub fn each_name(&self, mut see: impl FnMut(&[u8])) -> io::Result<()> {
        for entry in fs::read_dir(&self.path)? {
            see(entry?.file_name().as_encoded_bytes());
        }
        Ok(())
    }

    pub fn stat(&self, name: &[u8]) -> io::Result<Stat> {
        Stat::at(&self.entry(name)?)
    }

    pub fn owner(&self, _name: &[u8]) -> Option<Owner> {
        None
    }

    pub fn read(&self, name: &[u8]) -> io::Result<File> {
        let path = self.entry(name)?;
        once_unlocked(|| file::open_regular(&path))
    }

    pub fn write(&self, name: &[u8]) -> io::Result<File> {
        let path = self.entry(name)?;
        once_unlocked(|| OpenOptions::new().write(true).open(&path))
    }

    pub fn read_symlink(&self, _name: &[u8]) -> io::Result<Vec<u8>> {
        Err(ErrorKind::Unsupported.into())
    }

    pub fn create_file(
        &self,
        name: &[u8],
        mode: u32,
        _owner: Option<Owner>,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<File> {
        let mut file = File::create_new(self.entry(name)?)?;
        write(&mut file)?;
        self.set_mode(name, mode)?;
        Ok(file)
    }

    pub fn create_folder(&self, name: &[u8]) -> io::Result<()> {
        fs::create_dir(self.entry(name)?)
    }

    pub fn create_symlink(&self, name: &[u8], target: &[u8]) -> io::Result<()> {
        file::create_symlink(target, &self.entry(name)?)
    }

    pub fn set_mode(&self, name: &[u8], mode: u32) -> io::Result<()> {
        file::set_mode(&self.entry(name)?, mode)
    }

    pub fn replace(
        &self,
        name: &[u8],
        new: Option<&[u8]>,
        is_unchanged: impl Fn() -> io::Result<bool>,
    ) -> io::Result<bool> {
        let (path, new) = (self.entry(name)?, new.map(|new| self.entry(new)).transpose()?);
        let act =
            || new.as_ref().map_or_else(|| fs::remove_file(&path), |new| fs::rename(new, &path));
        // Windows replaces no read-only file. Clearing the flag moves the ctime, so it is done once.
        let is_read_only = Stat::at(&path).is_ok_and(|stat| stat.permissions() == 0o444);
        if !is_read_only {
            return once_unlocked(|| is_unchanged()?.then(act).transpose()).map(|it| it.is_some());
        }
        if !is_unchanged()? {
            return Ok(false);
        }
        file::set_mode(&path, 0o644)?;
        let cleared = Stat::at(&path)?;
        let acted = once_unlocked(|| (Stat::at(&path)? == cleared).then(act).transpose());
        if !matches!(acted, Ok(Some(()))) {
            file::set_mode(&path, 0o444)?;
        }
        acted.map(|it| it.is_some())
    }

    pub fn remove_folder(&self, name: &[u8]) -> io::Result<()> {
        let path = self.entry(name)?;
        // OneDrive marks its folders read-only, which forbids nothing but this.
        let marked = fs::symlink_metadata(&path)?.permissions();
        let mut cleared = marked.clone();
        #[expect(clippy::permissions_set_readonly_false, reason = "it is only a flag here")]
        cleared.set_readonly(false);
        if marked.readonly() {
            fs::set_permissions(&path, cleared)?;
        }
        let removed = once_unlocked(|| fs::remove_dir(&path));
        if removed.is_err() && marked.readonly() {
            fs::set_permissions(&path, marked)?;
        }
        removed
    }

    /// NTFS can sync a folder. Other file systems refuse, and have no other way.
    pub fn sync(&self) -> io::Result<()> {
        let mut options = OpenOptions::new();
        let folder = options.write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(&self.path);
        let _ = folder.and_then(|folder| file::sync(&folder));
        Ok(())
    }

    fn entry(&self, name: &[u8]) -> io::Result<PathBuf> {
        match is_possible(name) {
            true => Ok(self.path.join(from_bytes(name))),
            false => Err(ErrorKind::InvalidFilename.into()),
        }
    }
}

fn once_unlocked<T>(act: impl Fn() -> io::Result<T>) -> io::Result<T> {
    let locks = [
        ERROR_SHARING_VIOLATION,
        ERROR_LOCK_VIOLATION,
        ERROR_USER_MAPPED_FILE,
        ERROR_ACCESS_DENIED,
    ];
    let deadline = Instant::now() + LOCK_PATIENCE;
    loop {
        match act() {
            Err(error) if error.raw_os_error().is_some_and(|it| locks.contains(&(it as u32))) => {
                if Instant::now() >= deadline {
                    let cause = "another program has it open, or it is protected";
                    return Err(io::Error::new(ErrorKind::ResourceBusy, cause));
                }
                thread::sleep(Duration::from_millis(20));
            }
            acted => return acted,
        }
    }
}
