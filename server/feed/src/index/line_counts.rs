//! How many lines a change adds and removes.
//!
//! Lines are never counted while an agent waits. A count is stored when the project is quiet, and
//! one that is shown before that is kept in memory.

use std::sync::LazyLock;
use std::time::Instant;

use bstr::ByteSlice;
use dashmap::DashMap;
use rusqlite::{Connection, OptionalExtension};

use turnback_engine::error::Result;
use turnback_engine::plan::merge::is_binary;
use turnback_engine::store::{ObjectId, Store};
use turnback_engine::timeline::{Change, ChangeId};
use turnback_engine::workspace::State;

use super::file::{Failure, IndexFile};
use crate::diff;

/// The lines of a larger file are counted only if they are shown.
const MAX_STORED_BYTES: usize = 1 << 20;

const MAX_REMEMBERED: usize = 200_000;

/// Added, and removed.
pub type Counts = (u32, u32);

static REMEMBERED: LazyLock<DashMap<i64, Counts>> = LazyLock::new(DashMap::new);

/// Content that cannot be read says so when it is needed. Here it counts as nothing.
pub fn between(store: &Store, before: State, after: State) -> Result<Counts> {
    let Some(pair) = Pair::of(before, after) else { return Ok((0, 0)) };
    let remembered = || REMEMBERED.get(&pair.key).map(|counts| *counts);
    if let Some(counts) =
        remembered().or_else(|| IndexFile::beside(store.path()).read(|index| pair.stored(index))?)
    {
        return Ok(counts);
    }
    let Some([old, new]) = pair.read(store) else { return Ok((0, 0)) };
    let counts = count(&old, &new);
    if REMEMBERED.len() >= MAX_REMEMBERED {
        REMEMBERED.clear();
    }
    REMEMBERED.insert(pair.key, counts);
    Ok(counts)
}

/// Counts those of each change, for its call's row, and of all that its run did to the path, for
/// the run's. Returns whether changes are left.
pub(super) fn step(index: &mut Connection, store: &Store, until: Instant) -> Result<bool, Failure> {
    let index = index.transaction()?;
    let counted =
        index.query_row("SELECT change FROM progress", [], |row| row.get(0).map(ChangeId))?;
    // The ids of changes that were removed from the end are given out again.
    let mut done = counted.min(Change::newest_id(store)?);
    while let Some(change) = Change::next_after(store, done)?.filter(|_| Instant::now() < until) {
        for before in [change.before].into_iter().chain(change.state_before_run(store)?) {
            keep(&index, store, before, change.after)?;
        }
        done = change.id;
    }
    index.execute("UPDATE progress SET change = ?1 WHERE change != ?1", [done.0])?;
    index.commit()?;
    Ok(Instant::now() >= until)
}

fn keep(index: &Connection, store: &Store, before: State, after: State) -> Result<(), Failure> {
    let Some(pair) = Pair::of(before, after) else { return Ok(()) };
    for id in pair.contents.into_iter().flatten() {
        if store.is_larger_than(id, MAX_STORED_BYTES)? {
            return Ok(());
        }
    }
    if pair.stored(index)?.is_none()
        && let Some([old, new]) = pair.read(store)
    {
        let (added, removed) = count(&old, &new);
        let sql = "INSERT INTO line_counts (pair, added, removed) VALUES (?, ?, ?)";
        index.prepare_cached(sql)?.execute((pair.key, added, removed))?;
    }
    Ok(())
}

pub fn count(old: &[u8], new: &[u8]) -> Counts {
    if is_binary(old) || is_binary(new) {
        return (0, 0);
    }
    if old.is_empty() || new.is_empty() {
        return (new.lines().count() as u32, old.lines().count() as u32);
    }
    let (old, new) = without_common_ends(old, new);
    diff::count(old, new)
}

/// Most edits are small, and splitting the rest into lines would be most of the work.
fn without_common_ends<'a>(old: &'a [u8], new: &'a [u8]) -> (&'a [u8], &'a [u8]) {
    let same = |(one, other): &(&u8, &u8)| one == other;
    let common = old.iter().zip(new).take_while(same).count();
    let start = old[..common].rfind_byte(b'\n').map_or(0, |end| end + 1);
    let (old, new) = (&old[start..], &new[start..]);
    let common = old.iter().rev().zip(new.iter().rev()).take_while(same).count();
    let tail = old[old.len() - common..].find_byte(b'\n').map_or(0, |end| common - end - 1);
    (&old[..old.len() - tail], &new[..new.len() - tail])
}

struct Pair {
    contents: [Option<ObjectId>; 2],
    key: i64,
}

impl Pair {
    /// `None` if no line can differ, or a side is not known.
    fn of(before: State, after: State) -> Option<Self> {
        let lines = |state: State| state.content().filter(|_| matches!(state, State::File { .. }));
        let contents = [before, after].map(lines);
        if before.skip().or(after.skip()).is_some() || contents[0] == contents[1] {
            return None;
        }
        let hash = blake3::hash(&postcard::to_stdvec(&contents).ok()?);
        Some(Self { contents, key: i64::from_le_bytes(*hash.as_bytes().first_chunk()?) })
    }

    fn stored(&self, index: &Connection) -> rusqlite::Result<Option<Counts>> {
        let mut statement =
            index.prepare_cached("SELECT added, removed FROM line_counts WHERE pair = ?")?;
        statement.query_row([self.key], |row| Ok((row.get(0)?, row.get(1)?))).optional()
    }

    fn read(&self, store: &Store) -> Option<[Vec<u8>; 2]> {
        let read = |id: Option<ObjectId>| id.map_or(Some(Vec::new()), |id| store.get(id).ok());
        Some([read(self.contents[0])?, read(self.contents[1])?])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_common_lines_are_cut_off() {
        for (old, new, counts) in [
            ("a\nb\nc\n", "a\nB\nc\n", (1, 1)),
            ("a\nb\n", "a\nxb\n", (1, 1)),
            ("a\nb", "a\nb\n", (1, 1)),
            ("a\na\n", "a\na\na\n", (1, 0)),
            ("a\nb\nc\n", "c\n", (0, 2)),
            ("a\r\nb\r\n", "a\r\nx\r\nb\r\n", (1, 0)),
        ] {
            assert_eq!(count(old.as_bytes(), new.as_bytes()), counts, "{old:?} to {new:?}");
        }
    }
}
