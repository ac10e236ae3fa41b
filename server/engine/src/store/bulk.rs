//! Removing much at once, and the space that this leaves.

use super::Store;
use crate::error::{Error, Result};

impl Store {
    /// Commits, and does `work` in a transaction of its own, which is kept only if `keep` says so.
    ///
    /// References are checked once at the end, since checking each deleted row would scan whole tables.
    pub fn in_bulk<T>(&self, keep: bool, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.commit()?;
        self.execute_script("PRAGMA foreign_keys = OFF")?;
        let result = self.begin().and_then(|()| {
            let result = work()?;
            if keep {
                self.require_whole_references()?;
                self.commit()?;
            }
            Ok(result)
        });
        self.abandon();
        self.execute_script("PRAGMA foreign_keys = ON")?;
        self.begin().and(result)
    }

    fn require_whole_references(&self) -> Result<()> {
        let read = |row: &rusqlite::Row| Ok((row.get::<_, String>(0)?, row.get::<_, String>(2)?));
        self.row("PRAGMA foreign_key_check", [], read)?.map_or(Ok(()), |(table, parent)| {
            Err(Error::failed(format!(
                "Nothing was removed, since the store's {table} would lack their {parent}"
            ))
            .with_hint("Run `turnback verify`. If it finds no fault, please report this."))
        })
    }

    /// Commits, writes the file anew without its free pages, and empties the write-ahead log.
    pub fn vacuum(&self) -> Result<()> {
        self.commit()?;
        let done = self.execute_script("VACUUM").and_then(|()| self.empty_log());
        self.begin().and(done)
    }

    /// The size of the file, without its free pages.
    pub fn used_bytes(&self) -> Result<u64> {
        let sql = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        self.value(sql, [])
    }
}
