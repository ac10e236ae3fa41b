//! What a path holds. These types are stored packed: add variants at the end only.

use std::io::Write;

use serde::{Deserialize, Serialize};
use turnback_platform::stat::Stat;
use turnback_protocol::{FileKind, FileVersion};

use super::LanePath;
use crate::error::{Context, Result};
use crate::store::{BlobId, ObjectId, Removal, Store};

/// The low bits of a mode. Those above them are [`State::attributes`].
pub const PERMISSIONS: u32 = 0o7777;
pub(super) const PERMISSION_BITS: u32 = PERMISSIONS.count_ones();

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
    /// A file that is kept only so that it can be restored. It is never merged, shown or searched.
    /// The state is known from the file's stat, and its `copy` is made later, or perhaps never.
    Protected {
        copy: ObjectId,
        mode: u32,
        /// In nanoseconds since 1970.
        modified: i64,
        /// Why it is not captured like a source.
        why: Skip,
    },
    /// A source that has not changed since the lane's first snapshot, and is still to be read.
    /// Only the newest snapshot has this state, never a change.
    Unread {
        /// What git's index says that it holds.
        blob: Option<BlobId>,
        mode: u32,
    },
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
    NoRoom,
    /// Never stored either.
    Lost,
    /// An SQLite database with rows in its log.
    InUse,
    /// A file that changed before it could be read, or a protected one whose copy has not been made.
    NotCopied,
}

impl State {
    /// The same path and stat give the same state.
    pub(super) fn protected(path: &LanePath, stat: Stat, why: Skip) -> Self {
        let name = postcard::to_extend(&(path, stat), Vec::new()).expect("both have a length");
        let copy = blake3::Hash::from(blake3::derive_key("turnback copy", &name)).into();
        Self::Protected { copy, mode: stat.permissions(), modified: stat.modified, why }
    }

    pub fn content(self) -> Option<ObjectId> {
        match self {
            Self::File { content, .. } | Self::Symlink { target: content } => Some(content),
            _ => None,
        }
    }

    pub fn copy(self) -> Option<ObjectId> {
        if let Self::Protected { copy, .. } = self { Some(copy) } else { None }
    }

    pub fn is_protected(self) -> bool {
        self.copy().is_some()
    }

    /// A regular file, captured or protected.
    pub fn is_file(self) -> bool {
        matches!(self, Self::File { .. } | Self::Protected { .. } | Self::Unread { .. })
    }

    pub fn is_unread(self) -> bool {
        matches!(self, Self::Unread { .. })
    }

    /// For those who compare or show content, and do not wait for it.
    pub(super) fn unless_unread(self) -> Self {
        if self.is_unread() { Self::Skipped(Skip::NotCopied) } else { self }
    }

    /// A protected file that is not a source. The person's own programs write to such files unasked.
    pub fn is_data(self) -> bool {
        matches!(self, Self::Protected { why, .. } if why != Skip::TooLarge)
    }

    pub fn without_protection(self) -> Self {
        if let Self::Protected { why, .. } = self { Self::Skipped(why) } else { self }
    }

    /// As one lane passes it on to another.
    pub fn as_source(self) -> Self {
        self.without_protection().with_attributes(0)
    }

    /// The number of its owner, group and extended attributes in the store. Zero for the usual ones.
    pub fn attributes(self) -> u32 {
        self.mode().unwrap_or(0) >> PERMISSION_BITS
    }

    pub fn with_attributes(mut self, number: u32) -> Self {
        let permissions = self.permissions().unwrap_or(0);
        if let Self::Folder { mode }
        | Self::File { mode, .. }
        | Self::Protected { mode, .. }
        | Self::Unread { mode, .. } = &mut self
        {
            *mode = permissions | number << PERMISSION_BITS;
        }
        self
    }

    pub fn permissions(self) -> Option<u32> {
        self.mode().map(|mode| mode & PERMISSIONS)
    }

    fn mode(self) -> Option<u32> {
        match self {
            Self::Folder { mode }
            | Self::File { mode, .. }
            | Self::Protected { mode, .. }
            | Self::Unread { mode, .. } => Some(mode),
            _ => None,
        }
    }

    /// As it is found by reading the file, which tells nothing of attributes. Skipped if that is not known.
    pub fn as_read(self, store: &Store) -> Result<Self> {
        let plain = self.with_attributes(0);
        let Self::Protected { copy, mode, .. } = plain else { return Ok(plain) };
        let file = store.hash_of_copy(copy)?.map(|content| Self::File { content, mode });
        Ok(file.unwrap_or(Self::Skipped(Skip::NotCopied)))
    }

    pub fn write_content(self, store: &Store, to: &mut dyn Write) -> Result<()> {
        if let Some(copy) = self.copy() {
            return store.write_copy(copy, to);
        }
        let content = self.content().map(|id| store.get(id)).transpose()?.unwrap_or_default();
        to.write_all(&content).could_not(|| "write stored content out")
    }

    /// Empty if it has no content, or the store cannot give it.
    pub fn bytes_or_empty(self, store: &Store) -> Vec<u8> {
        self.content().and_then(|id| store.get(id).ok()).unwrap_or_default()
    }

    /// Empty where there is no content. Unlike [`Self::bytes_or_empty`], it fails if that cannot be read.
    pub fn bytes(self, store: &Store) -> Result<Vec<u8>> {
        self.content().map_or(Ok(Vec::new()), |id| store.get(id))
    }

    pub fn with_content(self, content: ObjectId) -> Self {
        match self {
            Self::File { mode, .. } => Self::File { content, mode },
            Self::Symlink { .. } => Self::Symlink { target: content },
            Self::Protected { mode, modified, why, .. } => {
                Self::Protected { copy: content, mode, modified, why }
            }
            other => other,
        }
    }

    /// Skipped if its content has been removed. Compare states before this, since two versions
    /// that have both gone are still not the same.
    pub fn in_store(self, store: &Store) -> Result<Self> {
        if self.copy().map_or(Ok(false), |copy| store.has_copy(copy))? {
            return Ok(self);
        }
        let id = self.content().or(self.copy());
        Ok(match id.map(|id| store.removal(id)).transpose()?.flatten() {
            Some(Removal::ForSpace) => Self::Skipped(Skip::Removed),
            Some(Removal::Forgotten) => Self::Skipped(Skip::Forgotten),
            Some(Removal::Lost) => Self::Skipped(Skip::Lost),
            None if self.is_protected() => Self::Skipped(Skip::NotCopied),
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
        let kind = match self {
            Self::Absent => return None,
            Self::Folder { .. } => FileKind::Folder,
            Self::File { .. } | Self::Protected { .. } => FileKind::File,
            Self::Symlink { .. } => FileKind::Symlink,
            Self::Skipped(_) | Self::Unread { .. } => FileKind::NotCaptured,
        };
        let content = self.content().map(|id| id.to_string());
        let placeholder = match self {
            Self::Skipped(_) => Some("(This version was not captured.)".into()),
            Self::Protected { .. } => {
                Some("(Ignored or large, so its content is not shown.)".into())
            }
            _ => None,
        };
        Some(FileVersion { kind, mode: self.permissions(), content, placeholder })
    }

    pub fn is_captured(self) -> bool {
        !matches!(self, Self::Absent | Self::Skipped(_))
    }
}

impl Skip {
    /// It was captured, and has left the store since.
    pub fn is_removal(self) -> bool {
        matches!(self, Self::Removed | Self::Forgotten | Self::Lost)
    }

    /// Whether a rule leaves it out on purpose, rather than a limit or a fault.
    pub fn is_by_rule(self) -> bool {
        matches!(self, Self::Ignored | Self::Cache | Self::Git | Self::OtherLane)
    }

    /// Follows "it was" or "it is".
    pub fn describe(self) -> String {
        match self {
            _ if self.is_removal() => self.cause().into(),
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
            Self::NoRoom => "there is no room for it on the store's disk",
            Self::InUse => "a database that is in use",
            Self::NotCopied => "Turnback had no time or no room to copy it",
            Self::Unreadable => "unreadable",
            Self::Special => turnback_platform::stat::SPECIAL,
            Self::Unrecorded => "there is no snapshot",
            Self::Lost => Removal::Lost.cause(),
            Self::Removed => Removal::ForSpace.cause(),
            Self::Forgotten => Removal::Forgotten.cause(),
        }
    }
}
