//! What git has at a path, and how that compares with a state on disk.

use bstr::ByteSlice;
use turnback_platform::stat::HAS_EXECUTABLE_BIT;

use super::State;
use crate::error::Result;
use crate::store::{ObjectId, Store};

#[derive(Debug, PartialEq)]
pub enum GitVersion {
    Absent,
    Folder,
    File { content: Vec<u8>, executable: bool },
    Symlink(Vec<u8>),
}

impl GitVersion {
    /// Whether it is that state, but for permissions and the line endings that git may convert.
    pub fn is(&self, store: &Store, state: State) -> Result<bool> {
        Ok(match (state, self) {
            (State::Absent, Self::Absent) | (State::Folder { .. }, Self::Folder) => true,
            (State::Symlink { target }, Self::Symlink(link)) => target == ObjectId::of(link),
            (State::File { content, .. }, Self::File { content: committed, .. }) => {
                content == ObjectId::of(committed)
                    || (state.in_store(store)? == state
                        && store.get(content)?.replace("\r\n", "\n")
                            == committed.replace("\r\n", "\n"))
            }
            _ => false,
        })
    }

    /// How it would look on disk, going by the line endings and permissions of the file `like`.
    /// Also returns the content of that state, which the store may lack.
    pub fn as_state(&self, store: &Store, like: State) -> Result<(State, Option<Vec<u8>>)> {
        let (content, executable) = match self {
            Self::Absent => return Ok((State::Absent, None)),
            Self::Folder if like.is_folder() => return Ok((like, None)),
            Self::Folder => return Ok((State::Folder { mode: 0o755 }, None)),
            Self::Symlink(link) => {
                return Ok((State::Symlink { target: ObjectId::of(link) }, Some(link.clone())));
            }
            Self::File { content, executable } => (content, *executable),
        };
        let (other, mode) = match like {
            State::File { content, mode } => (store.get(content)?, mode),
            _ => (Vec::new(), 0o644),
        };
        let mode = match (mode & 0o100 != 0, executable && HAS_EXECUTABLE_BIT) {
            (false, true) => mode | (mode & 0o444) >> 2,
            (true, false) => mode & !0o111,
            _ => mode,
        };
        let converted =
            other.contains_str("\r\n") && !content.contains(&b'\r') && !content.contains(&0);
        let content = if converted { content.replace("\n", "\r\n") } else { content.clone() };
        Ok((State::File { content: ObjectId::of(&content), mode }, Some(content)))
    }
}
