//! Notes beside the store how far its history goes, since it cannot show that it has lost its end.
//!
//! The note is never synced, so no hook waits for it. It may lag behind the store, but must not lead.

use std::fs::{self, File};
use std::io::Write;

use super::Store;
use crate::error::Result;

const EXTENSION: &str = "end";

impl Store {
    /// Rises with each checkpoint and each change, and falls if the newest are removed.
    pub fn end(&self) -> Result<i64> {
        let sql = "SELECT coalesce((SELECT max(id) FROM checkpoints), 0) + coalesce((SELECT max(id) FROM changes), 0)";
        self.value(sql, [])
    }

    /// Commits, and returns the end that is noted now. It rises from `noted` only with a commit that `is_synced`.
    pub fn commit_and_note_end(&self, noted: i64, is_synced: bool) -> Result<i64> {
        let end = if is_synced { self.end()? } else { self.end()?.min(noted) };
        if end < noted {
            self.note_end(end);
        }
        self.commit()?;
        if end > noted {
            self.note_end(end);
        }
        Ok(end)
    }

    pub fn has_lost_end(&self) -> Result<bool> {
        let bytes = fs::read(self.path.with_extension(EXTENSION)).unwrap_or_default();
        Ok(self.end()? < bytes.try_into().map_or(0, i64::from_be_bytes))
    }

    /// In place, since some file systems sync a file that is emptied or takes another's name.
    fn note_end(&self, end: i64) {
        let path = self.path.with_extension(EXTENSION);
        let file = File::options().write(true).create(true).truncate(false).open(path);
        let _ = file.and_then(|mut file| file.write_all(&end.to_be_bytes()));
    }
}
