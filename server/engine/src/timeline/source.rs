//! Names the rows behind one event of the history.

use super::{CheckpointId, NoteId, RunId, SessionId};
use crate::store::Moment;

/// The rows that an event is worked out from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Source {
    SessionStart(SessionId),
    Lane(i64),
    Checkpoint(CheckpointId),
    /// Those of one snapshot that no checkpoint owns.
    Changes(Moment),
    RunEnd(RunId),
    Note(NoteId),
}

impl Source {
    /// The numbers are stored, also by the triggers in `ledger/writes.rs`.
    pub fn stored(self) -> (i64, i64) {
        match self {
            Self::SessionStart(id) => (0, id.0),
            Self::Lane(id) => (1, id),
            Self::Checkpoint(id) => (2, id.0),
            Self::Changes(at) => (3, at.0),
            Self::RunEnd(id) => (4, id.0),
            Self::Note(id) => (5, id.0),
        }
    }

    /// From the first two columns.
    pub fn read(row: &rusqlite::Row) -> rusqlite::Result<Self> {
        let key = row.get(1)?;
        Ok(match row.get(0)? {
            0 => Self::SessionStart(SessionId(key)),
            1 => Self::Lane(key),
            2 => Self::Checkpoint(CheckpointId(key)),
            3 => Self::Changes(Moment(key)),
            4 => Self::RunEnd(RunId(key)),
            5 => Self::Note(NoteId(key)),
            other => return Err(rusqlite::Error::IntegralValueOutOfRange(0, other)),
        })
    }
}
