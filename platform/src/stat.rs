//! What the file system says about a path.

use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// How far a file's timestamps may lag behind the clock: two ticks of a slow kernel timer.
pub const TIMESTAMP_LAG: Duration = Duration::from_millis(20);

/// The same for a file system that keeps whole seconds, or every other one.
const COARSE_TIMESTAMP_LAG: Duration = Duration::from_secs(2);

/// What [`Kind::Special`] stands for on this system.
pub const SPECIAL: &str =
    if cfg!(windows) { "a symlink or junction" } else { "a pipe, socket or device" };

pub const HAS_EXECUTABLE_BIT: bool = cfg!(unix);

/// Whether a new file that takes another's name is given that file's time of birth, as on NTFS.
pub const INHERITS_BIRTH: bool = cfg!(windows);

/// While it stays the same, the content is taken to. It is stored packed, so its fields are fixed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stat {
    pub size: u64,
    /// In nanoseconds since 1970, like the other times.
    pub modified: i64,
    pub changed: i64,
    /// Zero where the file system does not keep it.
    pub born: i64,
    pub inode: u64,
    /// As on Unix, on every system.
    pub mode: u32,
    /// A file with a second name.
    pub linked: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Folder,
    File,
    Symlink,
    Special,
}

pub fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}

impl Stat {
    pub(crate) const FOLDER: u32 = 0o040_000;
    pub(crate) const FILE: u32 = 0o100_000;
    const SYMLINK: u32 = 0o120_000;

    /// Of the path itself, if it is a symlink.
    pub fn at(path: &Path) -> io::Result<Self> {
        crate::file::stat(path)
    }

    /// Of what the path leads to.
    pub fn of_target(path: &Path) -> io::Result<Self> {
        let stat = Self::at(path)?;
        match stat.kind() {
            Kind::Folder | Kind::File => Ok(stat),
            Kind::Symlink | Kind::Special => Self::at(&crate::path::canonical(path)?),
        }
    }

    pub(crate) fn as_compared(self) -> Self {
        match self.kind() {
            // A folder's times move with its entries, which are compared one by one.
            Kind::Folder => Self { size: 0, modified: 0, changed: 0, linked: false, ..self },
            Kind::File => self,
            _ => Self { linked: false, ..self },
        }
    }

    pub fn kind(&self) -> Kind {
        match self.mode & 0o170_000 {
            Self::FOLDER => Kind::Folder,
            Self::FILE => Kind::File,
            Self::SYMLINK => Kind::Symlink,
            _ => Kind::Special,
        }
    }

    pub fn permissions(&self) -> u32 {
        self.mode & 0o7777
    }

    pub(crate) fn modified_time(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_nanos(self.modified.try_into().unwrap_or(0))
    }

    /// The same for a file under any name. The birth time tells a reused inode apart.
    pub fn identity(&self) -> (u64, i64) {
        (self.inode, self.born)
    }

    /// Whether a write at `time` could leave these timestamps as they are.
    pub fn is_fresh_at(&self, time: SystemTime) -> bool {
        let coarse = self.changed % 1_000_000_000 == 0;
        self.changed > nanoseconds(time - if coarse { COARSE_TIMESTAMP_LAG } else { TIMESTAMP_LAG })
    }
}
