//! What is kept only for speed: the words of each event, and counts of lines.
//!
//! It has a file of its own, which follows the store's ledger. That file may be deleted or damaged
//! at any moment, and is then built again. The project's writer never touches it.

mod file;
pub mod line_counts;
mod query;
mod texts;
mod words;

use std::sync::Arc;
use std::time::{Duration, Instant};

use rusqlite::Connection;
use turnback_engine::error::Result;
use turnback_engine::ledger::{Event, EventId, Link};
use turnback_engine::project::Project;
use turnback_engine::store::{Removal, Store};

use self::file::{Failure, IndexFile};
pub use self::query::Query;

/// Longer steps index faster, and a search may have to wait for one.
const STEP_TIME: Duration = Duration::from_millis(200);

const ENTRIES_AT_ONCE: usize = 4096;

/// Passing over the hits among this many ids costs about as much as another query.
const WIDEST_GAP: i64 = 4096;

/// One step of merging writes about this many pages.
const MERGED_PAGES: i64 = 1000;

const ALL_IDS: (i64, i64) = (0, i64::MAX);

pub struct Index(Arc<IndexFile>);

pub struct Found {
    pub events: Vec<EventId>,
    /// How many entries of the ledger the index has yet to take in.
    pub unsearched: u32,
}

impl Index {
    pub fn of(project: &Project) -> Self {
        Self(IndexFile::beside(&project.store))
    }

    pub fn bytes(&self) -> u64 {
        self.0.bytes()
    }

    pub fn close(&self) {
        self.0.close();
    }

    /// Catches up with `store` while `go_on` says so, and searches what it has then.
    /// With a `limit`, it finds any of the hits.
    pub fn find(
        &self,
        project: &Project,
        store: &Store,
        query: &Query,
        limit: Option<usize>,
        go_on: impl Fn() -> bool,
    ) -> Result<Found> {
        if Link::newest_number(store)? == 0 {
            return Ok(Found { events: Vec::new(), unsearched: 0 });
        }
        loop {
            let found = self.write(project, |index| {
                let unsearched = take_in(index, store)?;
                if unsearched > 0 && go_on() {
                    return Ok(None);
                }
                Ok(Some(Found { events: search(index, query, ALL_IDS, limit)?, unsearched }))
            })?;
            if let Some(found) = found {
                return Ok(found);
            }
        }
    }

    /// Without catching up. `None` if the file cannot be read.
    pub(crate) fn search(&self, query: &Query) -> Option<Vec<EventId>> {
        self.0.read(|index| search(index, query, ALL_IDS, None))
    }

    /// The same among some events, which is quick if their ids lie close together.
    pub(crate) fn search_among(
        &self,
        query: &Query,
        mut ids: Vec<EventId>,
    ) -> Option<Vec<EventId>> {
        ids.sort_unstable();
        let mut hits = Vec::new();
        for close in ids.chunk_by(|one, next| next.0 - one.0 <= WIDEST_GAP) {
            let range = (close[0].0, close[close.len() - 1].0);
            hits.extend(self.0.read(|index| search(index, query, range, None))?);
        }
        hits.retain(|hit| ids.binary_search(hit).is_ok());
        Some(hits)
    }

    /// One step of making the index one piece, since a search looks each word up in every piece.
    /// Returns whether more is left.
    pub(crate) fn merge(&self, project: &Project, is_first_step: bool) -> Result<bool> {
        // Below zero, it takes all pieces. From then on, it goes on with that merge.
        let pages = if is_first_step { -MERGED_PAGES } else { MERGED_PAGES };
        self.write(project, |index| {
            let before = index.total_changes();
            index.execute("INSERT INTO search (search, rank) VALUES ('merge', ?)", [pages])?;
            Ok(index.total_changes() - before > 1)
        })
    }

    /// The number of the last entry of the ledger that it has taken in.
    pub(crate) fn reached(&self) -> i64 {
        self.0.read(reached).unwrap_or_default().number
    }

    /// Returns whether events are left to take in.
    pub(crate) fn step(&self, project: &Project, store: &Store) -> Result<bool> {
        Ok(Link::newest_number(store)? > 0
            && self.write(project, |index| take_in(index, store))? > 0)
    }

    /// Returns whether changes are left to count.
    pub(crate) fn count_lines(&self, project: &Project, store: &Store) -> Result<bool> {
        self.write(project, |index| line_counts::step(index, store, Instant::now() + STEP_TIME))
    }

    /// Reads all of the file, for damage that no search has met.
    pub fn check(&self, project: &Project) -> Result<()> {
        self.write(project, |index| {
            Ok(index.execute_batch("INSERT INTO search (search) VALUES ('integrity-check')")?)
        })
    }

    /// Leaves no trace of what has gone from the store.
    pub(crate) fn purge(&self, project: &Arc<Project>, why: Removal) -> Result<()> {
        let rewrite = || {
            while project.read_stored(|store| self.step(project, store))? {}
            self.write(project, |index| {
                // They are keyed by a hash of the versions, which would let a short secret be guessed.
                if why == Removal::Forgotten {
                    index.execute_batch("DELETE FROM line_counts")?;
                }
                index.execute_batch("INSERT INTO search (search) VALUES ('optimize'); VACUUM")?;
                Ok(index.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| {
                    Ok(!row.get::<_, bool>(0)?)
                })?)
            })
        };
        // As on a full disk. Building it again takes longer, and is as sure.
        if !rewrite().unwrap_or(false) {
            self.0.discard();
        }
        Ok(())
    }

    fn write<T>(
        &self,
        project: &Project,
        work: impl FnMut(&mut Connection) -> Result<T, Failure>,
    ) -> Result<T> {
        self.0.write(work, |damage| project.problems.report(damage))
    }
}

/// Does one step, and returns how many entries of the ledger are left.
fn take_in(index: &mut Connection, store: &Store) -> Result<u32, Failure> {
    let (until, index) = (Instant::now() + STEP_TIME, index.transaction()?);
    let (mut last, newest) = (reached(&index)?, Link::newest_number(store)?);
    let entries = match last.following(store, ENTRIES_AT_ONCE)? {
        Some(entries) if entries.is_empty() => return Ok(0),
        Some(entries) => entries,
        // The index has gone ahead of this view of the store.
        None if last.number > newest
            && last.following(&Store::read(store.path())?, 0)?.is_some() =>
        {
            return Ok(0);
        }
        // It was built from another store, such as the one that a backup has replaced.
        None => {
            index.execute_batch(
                "INSERT INTO search (search) VALUES ('delete-all'); UPDATE progress SET change = 0",
            )?;
            last = Link::default();
            Vec::new()
        }
    };
    for (link, id) in entries {
        index.prepare_cached("DELETE FROM search WHERE rowid = ?")?.execute([id.0])?;
        if let Some(event) = Event::as_signed(store, id, link.number)? {
            let texts = texts::texts(store, &event, texts::LineNumbers::Dropped)?;
            let words = texts::words_of([event.summary].into_iter().chain(texts));
            index
                .prepare_cached("INSERT INTO search (rowid, words) VALUES (?, ?)")?
                .execute((id.0, words))?;
        }
        last = link;
        if Instant::now() >= until {
            break;
        }
    }
    index.execute("UPDATE progress SET entry = ?, signature = ?", (last.number, last.signature))?;
    index.commit()?;
    Ok((newest - last.number) as u32)
}

fn reached(index: &Connection) -> rusqlite::Result<Link> {
    let mut statement = index.prepare_cached("SELECT entry, signature FROM progress")?;
    statement.query_row([], |row| Ok(Link { number: row.get(0)?, signature: row.get(1)? }))
}

fn search(
    index: &Connection,
    query: &Query,
    (first, last): (i64, i64),
    limit: Option<usize>,
) -> rusqlite::Result<Vec<EventId>> {
    let sql = "SELECT rowid FROM search (?) WHERE rowid BETWEEN ? AND ?";
    let mut statement = index.prepare_cached(sql)?;
    let hits =
        statement.query_map((query.expression(), first, last), |row| row.get(0).map(EventId))?;
    hits.take(limit.unwrap_or(usize::MAX)).collect()
}
