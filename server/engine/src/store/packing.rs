//! Stores an older version of a file as a delta against the next, and removes objects.
//!
//! Deltas point forward in time. So new content is written and read whole, whatever came before,
//! and the oldest content can go without touching the rest. Chains are bounded and never circular.

use std::collections::{HashMap, HashSet};

use rusqlite::params;

use super::borrowed::loan;
use super::compression::{MAX_CHAIN, apply_deltas, content_size, make_delta};
use super::{Object, ObjectId, Store};
use crate::error::Result;
use crate::testing::crash_point;

/// A chain of neighbouring versions ends here. Only the end of another full chain may lengthen it.
pub const FULL_CHAIN: usize = 50;

/// Large files get shorter chains, so that reading one unpacks about this much at most.
const MAX_CHAIN_BYTES: usize = 256 << 20;

/// A smaller saving is not worth the slower read, and the base's id in the row and the index.
const LEAST_SAVING: usize = 256;

/// New rows will soon take these.
const SPARE_PAGES: usize = 32;

const PAGES_AT_ONCE: usize = 256;

/// An older version as its difference from a newer one, ready to be stored.
pub struct Delta {
    older: ObjectId,
    newer: ObjectId,
    data: Vec<u8>,
    /// Of the larger version.
    content_bytes: usize,
}

impl Store {
    /// It only reads. `None` if a delta would not pay, or the content is missing or damaged.
    pub fn make_delta(&self, older: ObjectId, newer: ObjectId) -> Result<Option<Delta>> {
        let sql = "SELECT length(data) FROM objects WHERE id = ? AND base IS NULL";
        let whole = self.row(sql, [older], |row| row.get(0))?.unwrap_or(0_usize);
        if whole <= LEAST_SAVING || !self.keeps_chains_in_bounds(older, newer, 0)? {
            return Ok(None);
        }
        let Some((content, base)) = self.intact(older)?.zip(self.intact(newer)?) else {
            return Ok(None);
        };
        let content_bytes = content.len().max(base.len());
        let data = make_delta(&base, &content)?;
        let is_good = data.len() + LEAST_SAVING <= whole
            && apply_deltas(base, std::slice::from_ref(&data)).is_ok_and(|it| it == content);
        Ok(is_good.then_some(Delta { older, newer, data, content_bytes }))
    }

    /// Leaves the store as it is if the delta no longer fits it.
    pub fn put_delta(&self, Delta { older, newer, data, content_bytes }: Delta) -> Result<()> {
        if !self.has(older)?
            || !self.has(newer)?
            || !self.keeps_chains_in_bounds(older, newer, content_bytes)?
        {
            return Ok(());
        }
        // A row that shrinks in place leaves its page nearly empty. A new one lets SQLite free that.
        let sql = "INSERT OR REPLACE INTO objects (id, base, data) VALUES (?, ?, ?)";
        self.execute(sql, params![older, newer, data])?;
        crash_point();
        Ok(())
    }

    fn keeps_chains_in_bounds(
        &self,
        older: ObjectId,
        newer: ObjectId,
        bytes: usize,
    ) -> Result<bool> {
        let bases = self.chain_of(newer)?;
        let length = self.longest_chain_to(older)? + bases.len();
        Ok(!bases.contains(&older)
            && (length <= FULL_CHAIN || (length <= MAX_CHAIN && self.ends_full_chain(newer)?))
            && (length == 1 || length * bytes <= MAX_CHAIN_BYTES))
    }

    /// Whether it has stayed whole because so many deltas lead to it.
    pub fn ends_full_chain(&self, id: ObjectId) -> Result<bool> {
        Ok(self.chain_of(id)?.len() == 1 && self.longest_chain_to(id)? >= FULL_CHAIN)
    }

    /// Judges the content's size without unpacking it, or reading a long row.
    pub fn is_larger_than(&self, id: ObjectId, bytes: usize) -> Result<bool> {
        let sql = "SELECT CASE WHEN length(data) <= ? THEN data END FROM objects WHERE id = ?";
        let is_larger = |data: &[u8]| {
            let size = loan(data).map(|(_, size)| size).or_else(|| content_size(data));
            size.is_some_and(|size| size > bytes)
        };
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

    /// From now on, content that is put is spared by [`Store::remove_unless_spared`]. Whatever
    /// comes to need stored content puts it, so a search for unused content may begin after this.
    pub fn begin_sparing(&self) {
        self.spared.replace(Some(HashSet::new()));
    }

    pub fn end_sparing(&self) {
        self.spared.take();
    }

    /// Returns whether it has gone. A connection that was opened since the search spares all.
    pub fn remove_unless_spared(&self, id: ObjectId) -> Result<bool> {
        if self.spared.borrow().as_ref().is_none_or(|spared| spared.contains(&id)) {
            return Ok(false);
        }
        self.remove_object(id).map(|()| true)
    }

    /// All others stay readable. The file's unused space may keep its bytes until that is rewritten.
    fn remove_object(&self, id: ObjectId) -> Result<()> {
        for delta in self.column("SELECT id FROM objects WHERE base = ?", [id])? {
            // One that is damaged already must not keep a secret from being removed.
            if let Some(content) = self.intact(delta)? {
                self.put_whole(&Object::new(delta, &content)?)?;
            }
        }
        self.execute("DELETE FROM copies WHERE id = ?", [id])?;
        self.execute("DELETE FROM objects WHERE id = ?", [id])
    }

    /// Each before its base, so that none is made whole only to be removed, and a copy before its chunks.
    pub fn in_order_of_removal(&self, ids: &HashSet<ObjectId>) -> Result<Vec<ObjectId>> {
        let with_depth = |&id| Ok(((self.has_copy(id)?, self.chain_of(id)?.len()), id));
        let mut ids = ids.iter().map(with_depth).collect::<Result<Vec<_>>>()?;
        ids.sort_by_key(|(depth, _)| *depth);
        Ok(ids.into_iter().rev().map(|(_, id)| id).collect())
    }

    /// The stored bytes of every object. No content is read.
    pub fn object_sizes(&self) -> Result<HashMap<ObjectId, u64>> {
        let sql = "SELECT id, length(data) FROM objects";
        Ok(self.rows(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?.into_iter().collect())
    }

    /// The object and its bases.
    fn chain_of(&self, id: ObjectId) -> Result<Vec<ObjectId>> {
        let sql = "WITH RECURSIVE chain (id) AS (
                       SELECT ? UNION SELECT base FROM objects JOIN chain USING (id) WHERE base IS NOT NULL)
                   SELECT id FROM chain";
        self.column(sql, [id])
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
