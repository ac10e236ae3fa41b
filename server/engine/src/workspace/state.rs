//! What a path holds. These types are stored packed: add variants at the end only.

use serde::{Deserialize, Serialize};
use turnback_protocol::{FileKind, FileVersion};

use crate::error::Result;
use crate::store::{ObjectId, Removal, Store};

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
    NoRoom,
    /// Never stored either.
    Lost,
}

impl State {
    pub fn content(self) -> Option<ObjectId> {
        match self {
            Self::File { content, .. } | Self::Symlink { target: content } => Some(content),
            _ => None,
        }
    }

    /// Empty if it has no content, or the store cannot give it.
    pub fn bytes_or_empty(self, store: &Store) -> Vec<u8> {
        self.content().and_then(|id| store.get(id).ok()).unwrap_or_default()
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
            Some(Removal::Lost) => Self::Skipped(Skip::Lost),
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
            Self::Unreadable => "unreadable",
            Self::Special => turnback_platform::stat::SPECIAL,
            Self::Unrecorded => "there is no snapshot",
            Self::Lost => Removal::Lost.cause(),
            Self::Removed => Removal::ForSpace.cause(),
            Self::Forgotten => Removal::Forgotten.cause(),
        }
    }
}
