//! A lane's newest snapshot, in memory and in the store.

use std::collections::{BTreeMap, HashSet};
use std::ops::Bound;

use serde::{Deserialize, Serialize};
use turnback_platform::stat::Stat;

use super::{LaneId, LanePath, Skip, State};
use crate::error::Result;
use crate::store::{ObjectId, Store, checksum};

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

    /// From a row that begins with `path` and `entry`.
    fn read(row: &rusqlite::Row) -> rusqlite::Result<(LanePath, Self)> {
        let path: LanePath = row.get(0)?;
        checksum::unpack(row.get_ref(1)?, path.as_bytes()).map(|entry| (path, entry))
    }

    fn save(&self, store: &Store, lane: LaneId, path: &LanePath) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO files (lane, path, entry) VALUES (?, ?, ?)";
        store.execute(sql, (lane, path, checksum::pack(self, path.as_bytes())?))
    }
}

/// Every path of every lane's newest snapshot, without loading the lanes.
pub fn each_present(store: &Store, mut see: impl FnMut(LaneId, &LanePath, State)) -> Result<()> {
    let read = |row: &rusqlite::Row| {
        let (path, entry) = Entry::read(row)?;
        see(row.get(2)?, &path, entry.state);
        Ok(())
    };
    store.rows("SELECT path, entry, lane FROM files", [], read).map(drop)
}

/// The new entry of every path whose entry changes. `None` removes it.
pub type Updates = BTreeMap<LanePath, Option<Entry>>;

/// Drops the content of `top` and all in it from every lane's newest snapshot. A file whose content is
/// in `held_out` is not read again until it changes or is named. Any other is, by the next scan.
pub fn forget_present(store: &Store, top: &LanePath, held_out: &HashSet<ObjectId>) -> Result<()> {
    let rows = rows_below(store, top)?.into_iter();
    for (lane, path, entry) in
        rows.filter(|(.., entry)| entry.state.is_captured() && !entry.state.is_folder())
    {
        let fresh = entry.state.content().is_some_and(|id| !held_out.contains(&id));
        Entry { state: State::Skipped(Skip::Forgotten), fresh, ..entry }
            .save(store, lane, &path)?;
    }
    Ok(())
}

/// Those of `top` and all in it, in every lane.
fn rows_below(store: &Store, top: &LanePath) -> Result<Vec<(LaneId, LanePath, Entry)>> {
    let sql =
        "SELECT path, entry, lane FROM files WHERE lane IN (SELECT id FROM lanes) AND path = ?1
               UNION ALL SELECT path, entry, lane FROM files
               WHERE lane IN (SELECT id FROM lanes) AND path >= ?2 AND path < ?3";
    let read = |row: &rusqlite::Row| {
        let (path, entry) = Entry::read(row)?;
        Ok((row.get(2)?, path, entry))
    };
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
        let entries =
            store.rows("SELECT path, entry FROM files WHERE lane = ?", [lane], Entry::read)?;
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
            let sql = "SELECT path, entry FROM files WHERE lane = ? AND path = ?";
            entries.extend(store.row(sql, (lane, path), Entry::read)?);
        }
        Ok(Self { lane, named_only, entries }.state(path))
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn get(&self, path: &LanePath) -> Option<&Entry> {
        self.entries.get(path)
    }

    pub fn all(&self) -> impl Iterator<Item = (&LanePath, &Entry)> {
        self.entries.iter()
    }

    pub fn after(&self, path: &LanePath) -> impl Iterator<Item = (&LanePath, &Entry)> {
        self.entries.range((Bound::Excluded(path), Bound::Unbounded))
    }

    pub fn is_loose(&self, path: &LanePath) -> bool {
        self.named_only || path.is_outside()
    }

    /// The paths that `updates` lack, and that are hard links to a file that they change.
    pub fn other_names(&self, updates: &Updates) -> Vec<LanePath> {
        let changed = updates.keys().filter_map(|path| self.get(path));
        let files = changed.filter(|old| old.state.is_file() && old.stat.linked);
        let files: HashSet<_> = files.map(|old| old.stat.identity()).collect();
        if files.is_empty() {
            return Vec::new();
        }
        let others = self.tree(&LanePath::ROOT).filter(|(path, entry)| {
            files.contains(&entry.stat.identity()) && !updates.contains_key(*path)
        });
        others.map(|(path, _)| path.clone()).collect()
    }

    pub fn state(&self, path: &LanePath) -> State {
        if let Some(entry) = self.get(path) {
            return entry.state;
        }
        let above = path.ancestors().find_map(|folder| self.get(&folder));
        if self.is_loose(path) && above.is_none_or(|folder| folder.state != State::Absent) {
            return State::Skipped(Skip::Ignored);
        }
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
        let delete = "DELETE FROM files WHERE lane = ? AND path = ?";
        for (path, entry) in &updates {
            match entry {
                Some(entry) => entry.save(store, self.lane, path)?,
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
