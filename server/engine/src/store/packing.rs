//! Stores an older version of a file as a delta against the next, and removes objects.
//!
//! Deltas point forward in time. So new content is written and read whole, whatever came before,
//! and the oldest content can go without touching the rest. Chains are bounded and never circular.

use std::collections::{HashMap, HashSet};

use rusqlite::params;

use super::compression::{MAX_CHAIN, content_size, make_delta};
use super::{Object, ObjectId, Store};
use crate::error::Result;
use crate::testing::crash_point;

/// Large files get shorter chains, so that reading one unpacks about this much at most.
const MAX_CHAIN_BYTES: usize = 256 << 20;

/// A smaller saving is not worth the slower read, and the base's id in the row and the index.
const LEAST_SAVING: usize = 256;

/// New rows will soon take these.
const SPARE_PAGES: usize = 32;

const PAGES_AT_ONCE: usize = 256;

impl Store {
    /// Stores `older` as a delta against `newer`, if that saves space and keeps every chain in bounds.
    /// Content that is missing or damaged is left as it is.
    pub fn pack(&self, older: ObjectId, newer: ObjectId) -> Result<()> {
        let sql = "SELECT length(data) FROM objects WHERE id = ? AND base IS NULL";
        let whole: Option<usize> = self.row(sql, [older], |row| row.get(0))?;
        let Some(whole) = whole.filter(|&bytes| bytes > LEAST_SAVING) else { return Ok(()) };
        let bases = self.chain_of(newer)?;
        let length = self.longest_chain_to(older)? + bases.len();
        if bases.contains(&older) || length > MAX_CHAIN {
            return Ok(());
        }
        let Some((content, base)) = self.intact(older)?.zip(self.intact(newer)?) else {
            return Ok(());
        };
        if length > 1 && length * content.len().max(base.len()) > MAX_CHAIN_BYTES {
            return Ok(());
        }
        let delta = make_delta(&base, &content)?;
        if delta.len() + LEAST_SAVING > whole {
            return Ok(());
        }
        // A row that shrinks in place leaves its page nearly empty. A new one lets SQLite free that.
        let sql = "INSERT OR REPLACE INTO objects (id, base, data) VALUES (?, ?, ?)";
        self.execute(sql, params![older, newer, delta])?;
        crash_point();
        if self.intact(older)?.is_none() {
            self.put_object(&Object::new(older, &content)?)?;
        }
        Ok(())
    }

    /// Judges the content's size without unpacking it, or reading a long row.
    pub fn is_larger_than(&self, id: ObjectId, bytes: usize) -> Result<bool> {
        let sql = "SELECT CASE WHEN length(data) <= ? THEN data END FROM objects WHERE id = ?";
        let is_larger = |data: &[u8]| content_size(data).is_some_and(|size| size > bytes);
        let judge =
            |row: &rusqlite::Row| Ok(row.get_ref(0)?.as_blob_or_null()?.is_none_or(is_larger));
        Ok(self.row(sql, params![bytes, id], judge)?.unwrap_or(false))
    }

    /// Gives some free pages back to the file system. Returns whether there were any to spare.
    pub fn shrink(&self) -> Result<bool> {
        let free = || self.value::<usize>("PRAGMA freelist_count", []);
        let before = free()?;
        if before > SPARE_PAGES {
            self.rows(&format!("PRAGMA incremental_vacuum({PAGES_AT_ONCE})"), [], |_| Ok(()))?;
        }
        Ok(free()? < before)
    }

    /// Removes objects, while all others stay readable. No row keeps a byte that only they had,
    /// but the file's unused space may until it is vacuumed.
    pub fn remove_objects(&self, ids: &HashSet<ObjectId>) -> Result<()> {
        for &id in ids {
            let deltas: Vec<ObjectId> =
                self.rows("SELECT id FROM objects WHERE base = ?", [id], |row| row.get(0))?;
            for delta in deltas.into_iter().filter(|delta| !ids.contains(delta)) {
                // One that is damaged already must not keep a secret from being removed.
                if let Some(content) = self.intact(delta)? {
                    self.put_object(&Object::new(delta, &content)?)?;
                }
            }
        }
        ids.iter()
            .try_for_each(|id| self.execute("DELETE FROM objects WHERE id = ?", [id]).map(drop))
    }

    /// The stored bytes of every object. No content is read.
    pub fn object_sizes(&self) -> Result<HashMap<ObjectId, u64>> {
        let sql = "SELECT id, length(data) FROM objects";
        Ok(self.rows(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?.into_iter().collect())
    }

    /// The object and its bases.
    fn chain_of(&self, id: ObjectId) -> Result<Vec<ObjectId>> {
        self.rows(
            "WITH RECURSIVE chain (id) AS (
                 SELECT ? UNION SELECT base FROM objects JOIN chain USING (id) WHERE base IS NOT NULL)
             SELECT id FROM chain",
            [id],
            |row| row.get(0),
        )
    }

    /// The most deltas that lie between any object and this one.
    fn longest_chain_to(&self, id: ObjectId) -> Result<usize> {
        self.value(
            "WITH RECURSIVE chain (id, length) AS (
                 SELECT ?1, 0 UNION ALL
                 SELECT objects.id, length + 1 FROM objects JOIN chain ON base = chain.id WHERE length < ?2)
             SELECT max(length) FROM chain",
            params![id, MAX_CHAIN],
        )
    }
}

#[cfg(test)]
mod tests;
