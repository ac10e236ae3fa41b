//! A lane's newest snapshot, in memory and in the store.

use std::collections::{BTreeMap, HashSet};
use std::ops::Bound;

use serde::{Deserialize, Serialize};
use turnback_platform::stat::Stat;

use super::{LaneId, LanePath, Skip, State};
use crate::error::Result;
use crate::store::{ObjectId, Packed, Store};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub state: State,
    pub stat: Stat,
    /// It was read too soon after a write for `stat` to vouch for the content.
    pub fresh: bool,
    /// A folder's ctime when the index last got all its names. Zero if that vouches for nothing.
    pub listed: i64,
}

impl Entry {
    pub fn new(state: State, stat: Stat) -> Self {
        Self { state, stat, fresh: false, listed: 0 }
    }
}

/// Every path of every lane's newest snapshot, without loading the lanes.
pub fn each_present(store: &Store, mut see: impl FnMut(LaneId, &LanePath, State)) -> Result<()> {
    let read = |row: &rusqlite::Row| {
        see(row.get(0)?, &row.get(1)?, row.get::<_, Packed<Entry>>(2)?.0.state);
        Ok(())
    };
    store.rows("SELECT lane, path, entry FROM files", [], read).map(drop)
}

/// The new entry of every path whose entry changes. `None` removes it.
pub type Updates = BTreeMap<LanePath, Option<Entry>>;

/// Drops the content of `top` and all in it from every lane's newest snapshot. A file whose content is
/// in `held_out` is not read again until it changes or is named. Any other is, by the next scan.
pub fn forget_present(store: &Store, top: &LanePath, held_out: &HashSet<ObjectId>) -> Result<()> {
    let rows = rows_below(store, top)?.into_iter();
    for (lane, path, entry) in rows.filter(|(.., entry)| entry.state.content().is_some()) {
        let fresh = entry.state.content().is_some_and(|id| !held_out.contains(&id));
        let entry = Entry { state: State::Skipped(Skip::Forgotten), fresh, ..entry };
        let sql = "UPDATE files SET entry = ? WHERE lane = ? AND path = ?";
        store.execute(sql, (Packed(entry), lane, path))?;
    }
    Ok(())
}

/// Those of `top` and all in it, in every lane.
fn rows_below(store: &Store, top: &LanePath) -> Result<Vec<(LaneId, LanePath, Entry)>> {
    let sql =
        "SELECT lane, path, entry FROM files WHERE lane IN (SELECT id FROM lanes) AND path = ?1
               UNION ALL SELECT lane, path, entry FROM files
               WHERE lane IN (SELECT id FROM lanes) AND path >= ?2 AND path < ?3";
    let read = |row: &rusqlite::Row| Ok((row.get(0)?, row.get(1)?, row.get::<_, Packed<_>>(2)?.0));
    let contents = top.contents();
    store.rows(sql, (top, contents.start, contents.end), read)
}

/// A skipped folder has one entry, and nothing in it has any. A path that is followed on its own
/// ("loose") keeps an entry while it is absent.
pub struct Index {
    lane: LaneId,
    /// Every path is loose, not just those outside the lane.
    named_only: bool,
    entries: BTreeMap<LanePath, Entry>,
}

impl Index {
    pub fn load(store: &Store, lane: LaneId, named_only: bool) -> Result<Self> {
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, row.get::<_, Packed<Entry>>(1)?.0));
        let entries = store.rows("SELECT path, entry FROM files WHERE lane = ?", [lane], read)?;
        Ok(Self { lane, named_only, entries: entries.into_iter().collect() })
    }

    pub fn reload(&mut self, store: &Store, top: &LanePath) -> Result<()> {
        let own = rows_below(store, top)?.into_iter().filter(|(lane, ..)| *lane == self.lane);
        self.entries.extend(own.map(|(_, path, entry)| (path, entry)));
        Ok(())
    }

    /// Loads only `path` and the folders above it.
    pub fn state_of(
        store: &Store,
        lane: LaneId,
        named_only: bool,
        path: &LanePath,
    ) -> Result<State> {
        let mut entries = BTreeMap::new();
        for path in path.ancestors().chain([path.clone()]) {
            let sql = "SELECT entry FROM files WHERE lane = ? AND path = ?";
            let entry = store.row(sql, (lane, &path), |row| row.get(0))?;
            entries.extend(entry.map(|Packed(entry)| (path, entry)));
        }
        Ok(Self { lane, named_only, entries }.state(path))
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn get(&self, path: &LanePath) -> Option<&Entry> {
        self.entries.get(path)
    }

    pub fn is_loose(&self, path: &LanePath) -> bool {
        self.named_only || path.is_outside()
    }

    pub fn state(&self, path: &LanePath) -> State {
        if let Some(entry) = self.get(path) {
            return entry.state;
        }
        if self.is_loose(path) {
            return State::Skipped(Skip::Ignored);
        }
        let above = path.ancestors().find_map(|folder| self.get(&folder));
        above.and_then(|entry| entry.state.skip()).map_or(State::Absent, State::Skipped)
    }

    pub fn loose(&self) -> Box<dyn Iterator<Item = &LanePath> + '_> {
        if self.named_only {
            return Box::new(self.entries.keys());
        }
        Box::new(self.entries.range(LanePath::ROOT.contents()).map(|(path, _)| path))
    }

    /// The entries of `top` and of everything in it.
    pub fn tree(&self, top: &LanePath) -> Box<dyn Iterator<Item = (&LanePath, &Entry)> + '_> {
        if top.is_root() {
            return Box::new(self.entries.iter().filter(|(path, _)| !path.is_outside()));
        }
        let contents = self.entries.range(top.contents());
        Box::new(self.entries.get_key_value(top).into_iter().chain(contents))
    }

    /// The entries directly in a folder of the lane, sorted by name.
    pub fn children(&self, folder: &LanePath) -> Vec<(&LanePath, &Entry)> {
        let (start, end) = match folder.contents() {
            _ if folder.is_root() => (LanePath::ROOT, Bound::Unbounded),
            contents => (contents.start, Bound::Excluded(contents.end)),
        };
        let from = |start: &LanePath| self.entries.range((Bound::Included(start), end.as_ref()));
        let (mut rest, mut children) = (from(&start), Vec::new());
        while let Some((path, entry)) = rest.next() {
            match path.deeper_in(folder) {
                Some(child) => rest = from(&child.contents().end),
                None => children.push((path, entry)),
            }
        }
        children
    }

    pub fn update(&mut self, store: &Store, updates: Updates) -> Result<()> {
        let put = "INSERT OR REPLACE INTO files (lane, path, entry) VALUES (?, ?, ?)";
        let delete = "DELETE FROM files WHERE lane = ? AND path = ?";
        for (path, entry) in &updates {
            match entry {
                Some(entry) => store.execute(put, (self.lane, path, Packed(entry)))?,
                None => store.execute(delete, (self.lane, path))?,
            };
        }
        if self.entries.is_empty() {
            // A map that is built at once has full nodes, and takes half the memory.
            self.entries =
                updates.into_iter().filter_map(|(path, entry)| Some((path, entry?))).collect();
            return Ok(());
        }
        for (path, entry) in updates {
            match entry {
                Some(entry) => self.entries.insert(path, entry),
                None => self.entries.remove(&path),
            };
        }
        Ok(())
    }
}
