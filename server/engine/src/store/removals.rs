//! Content that is known to have gone, as opposed to content that is missing.

use rusqlite::params;

use super::{ObjectId, Store};
use crate::error::Result;

/// The numbers are stored.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Removal {
    ForSpace = 0,
    Forgotten = 1,
    Lost = 2,
}

impl Removal {
    pub fn cause(self) -> &'static str {
        match self {
            Self::ForSpace => "removed to keep the store within its size limit",
            Self::Forgotten => "removed by `turnback forget`",
            Self::Lost => "lost to damage in the store",
        }
    }
}

impl Store {
    /// `None` if the content is there, also if it has come back since.
    pub fn removal(&self, id: ObjectId) -> Result<Option<Removal>> {
        let sql = "SELECT forgotten FROM removals WHERE id = ?1
                   AND NOT EXISTS (SELECT 1 FROM objects WHERE id = ?1) ORDER BY note DESC";
        let read = |why: u8| match why {
            0 => Removal::ForSpace,
            1 => Removal::Forgotten,
            _ => Removal::Lost,
        };
        self.row(sql, [id], |row| row.get(0).map(read))
    }

    /// `note` is the event that tells of it.
    pub fn note_removal(&self, id: ObjectId, note: i64, why: Removal) -> Result<()> {
        let sql = "INSERT INTO removals (id, note, forgotten) VALUES (?, ?, ?)";
        self.execute(sql, params![id, note, why as u8])
    }
}
