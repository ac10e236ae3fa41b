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

pub type Keep<'a> = &'a mut dyn FnMut(&[u8]) -> Result<ObjectId>;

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
    pub fn as_state(&self, store: &Store, like: State) -> Result<State> {
        self.as_state_kept_by(store, like, &mut |content| store.put(content))
    }

    /// The same for a reader, which cannot put the content in the store.
    pub fn as_state_kept_by(&self, store: &Store, like: State, keep: Keep) -> Result<State> {
        let (content, executable) = match self {
            Self::Absent => return Ok(State::Absent),
            Self::Folder => {
                return Ok(if like.is_folder() { like } else { State::Folder { mode: 0o755 } });
            }
            Self::Symlink(target) => return Ok(State::Symlink { target: keep(target)? }),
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
        let content = if converted { keep(&content.replace("\n", "\r\n")) } else { keep(content) };
        Ok(State::File { content: content?, mode })
    }
}
