//! What a path holds. These types are stored packed: add variants at the end only.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use rustix::fs::{FileType, Statx, StatxFlags, StatxTimestamp};
use serde::{Deserialize, Serialize};
use turnback_protocol::{FileKind, FileVersion};

use crate::error::Result;
use crate::store::{Moment, ObjectId, Removal, Store};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum State {
    Absent,
    Folder {
        mode: u32,
    },
    File {
        content: ObjectId,
        mode: u32,
    },
    Symlink {
        target: ObjectId,
    },
    /// Something is there, or may be, and the store does not have it.
    Skipped(Skip),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Skip {
    Ignored,
    Cache,
    Git,
    OtherLane,
    TooLarge,
    OverBudget,
    Unreadable,
    Special,
    /// Known only from a transcript.
    Unrecorded,
    /// Never stored as a state: see [`State::in_store`].
    Removed,
    Forgotten,
    MayBeExcluded,
}

impl State {
    pub fn content(self) -> Option<ObjectId> {
        match self {
            Self::File { content, .. } | Self::Symlink { target: content } => Some(content),
            _ => None,
        }
    }

    pub fn with_content(self, content: ObjectId) -> Self {
        match self {
            Self::File { mode, .. } => Self::File { content, mode },
            Self::Symlink { .. } => Self::Symlink { target: content },
            other => other,
        }
    }

    /// Skipped if its content has been removed. Compare states before this, since two versions
    /// that have both gone are still not the same.
    pub fn in_store(self, store: &Store) -> Result<Self> {
        Ok(match self.content().map(|id| store.removal(id)).transpose()?.flatten() {
            Some(Removal::ForSpace) => Self::Skipped(Skip::Removed),
            Some(Removal::Forgotten) => Self::Skipped(Skip::Forgotten),
            None => self,
        })
    }

    pub fn is_folder(self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    pub fn skip(self) -> Option<Skip> {
        if let Self::Skipped(skip) = self { Some(skip) } else { None }
    }

    /// How the protocol tells of it.
    pub fn version(self) -> Option<FileVersion> {
        let (kind, mode) = match self {
            Self::Absent => return None,
            Self::Folder { mode } => (FileKind::Folder, Some(mode)),
            Self::File { mode, .. } => (FileKind::File, Some(mode)),
            Self::Symlink { .. } => (FileKind::Symlink, None),
            Self::Skipped(_) => (FileKind::NotCaptured, None),
        };
        Some(FileVersion { kind, mode, content: self.content().map(|id| id.to_string()) })
    }

    pub fn is_captured(self) -> bool {
        !matches!(self, Self::Absent | Self::Skipped(_))
    }
}

impl Skip {
    /// Whether a rule leaves it out on purpose, rather than a limit or a fault.
    pub fn is_by_rule(self) -> bool {
        matches!(self, Self::Ignored | Self::Cache | Self::Git | Self::OtherLane)
    }

    /// Follows "it was" or "it is".
    pub fn describe(self) -> String {
        match self {
            Self::Removed | Self::Forgotten => self.cause().into(),
            _ => format!("not captured ({})", self.cause()),
        }
    }

    /// Follows "not captured".
    pub fn cause(self) -> &'static str {
        match self {
            Self::Ignored => "ignored",
            Self::Cache => "a cache or dependency folder",
            Self::Git => "git's own data",
            Self::OtherLane => "another worktree",
            Self::TooLarge => "over the size limit for a file, 64 MiB by default",
            Self::OverBudget => "over the limit for one call's changes, 1 GiB by default",
            Self::MayBeExcluded => "`exclude` in config.toml cannot be read",
            Self::Unreadable => "unreadable",
            Self::Special => "a pipe, socket or device",
            Self::Unrecorded => "there is no snapshot",
            Self::Removed => Removal::ForSpace.cause(),
            Self::Forgotten => Removal::Forgotten.cause(),
        }
    }
}

/// How far a file's timestamps may lag behind the clock: two ticks of a slow kernel timer.
pub const TIMESTAMP_LAG: Duration = Duration::from_millis(20);

/// The same for a file system that keeps whole seconds, or every other one.
const COARSE_TIMESTAMP_LAG: Duration = Duration::from_secs(2);

/// What the file system says about a path. While it stays the same, the content is taken to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stat {
    pub size: u64,
    pub modified: i64,
    pub changed: i64,
    /// Zero where the file system does not keep it.
    pub born: i64,
    pub inode: u64,
    pub mode: u32,
    /// A file with a second name.
    pub linked: bool,
}

pub fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}

pub fn nanoseconds_of(seconds: i64, rest: i64) -> i64 {
    seconds.wrapping_mul(1_000_000_000).wrapping_add(rest)
}

impl Stat {
    pub fn of(metadata: &Metadata) -> Self {
        let stat = Self {
            size: metadata.len(),
            modified: nanoseconds_of(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanoseconds_of(metadata.ctime(), metadata.ctime_nsec()),
            born: metadata.created().map_or(0, nanoseconds),
            inode: metadata.ino(),
            mode: metadata.mode(),
            linked: metadata.nlink() > 1,
        };
        stat.as_compared()
    }

    pub fn of_statx(statx: &Statx) -> Self {
        let time = |time: StatxTimestamp| nanoseconds_of(time.tv_sec, time.tv_nsec.into());
        let has_birth =
            statx.stx_mask & StatxFlags::BTIME.bits() != 0 && statx.stx_btime.tv_sec >= 0;
        let stat = Self {
            size: statx.stx_size,
            modified: time(statx.stx_mtime),
            changed: time(statx.stx_ctime),
            born: if has_birth { time(statx.stx_btime) } else { 0 },
            inode: statx.stx_ino,
            mode: statx.stx_mode.into(),
            linked: statx.stx_nlink > 1,
        };
        stat.as_compared()
    }

    fn as_compared(self) -> Self {
        match self.file_type() {
            // A folder's times move with its entries, which are compared one by one.
            FileType::Directory => Self { size: 0, modified: 0, changed: 0, linked: false, ..self },
            FileType::RegularFile => self,
            _ => Self { linked: false, ..self },
        }
    }

    pub fn file_type(&self) -> FileType {
        FileType::from_raw_mode(self.mode)
    }

    pub fn permissions(&self) -> u32 {
        self.mode & 0o7777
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

    pub fn changed_at(&self) -> Option<Moment> {
        (self.changed != 0).then(|| Moment::from_system(self.changed / 1000))
    }
}
