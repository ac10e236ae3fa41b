//! Moves the write-ahead log into the store's file on a thread of its own.
//!
//! Left to SQLite, that is part of whichever commit fills the log, and some hook waits for it.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::OpenFlags;

use super::Store;
use crate::error::Result;

/// This many pages are worth moving.
const BACKLOG_PAGES: i64 = 1000;

/// The log starts over only if no commit came while it was moved. Past this, the writer moves the rest.
const MAX_PAGES: i64 = 4000;

/// A handle on that thread. Only the writer starts it.
#[derive(Clone, Default)]
pub struct LogMover(Arc<Mutex<Option<JoinHandle<()>>>>);

impl LogMover {
    pub(super) fn is_at_work(&self) -> bool {
        self.0.try_lock().is_none_or(|thread| thread.as_ref().is_some_and(|it| !it.is_finished()))
    }

    pub fn wait(&self) {
        let mut thread = self.0.lock();
        let _ = thread.take().map(JoinHandle::join);
    }
}

impl Drop for Store {
    /// The last connection to close removes the log, and that is to be this one.
    fn drop(&mut self) {
        self.mover.wait();
    }
}

impl Store {
    pub fn log_mover(&self) -> LogMover {
        self.mover.clone()
    }

    /// After a commit. What fails here is tried again after the next.
    pub(super) fn tend_log(&self) {
        if self.mover.is_at_work() {
            return;
        }
        let Ok(Some((pages, moved))) = self.move_pages("NOOP") else { return };
        if pages - moved > BACKLOG_PAGES {
            self.start_moving_log();
        } else if pages > MAX_PAGES {
            let _ = self.move_pages("PASSIVE");
        }
    }

    pub fn start_moving_log(&self) {
        if self.mover.is_at_work() {
            return;
        }
        let path = self.path.clone();
        let work = move || drop(Self::move_log(path));
        *self.mover.0.lock() = thread::Builder::new().name("log".into()).spawn(work).ok();
    }

    fn move_log(path: PathBuf) -> Result<()> {
        let store = Self::connect(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        store.connection.busy_timeout(Duration::ZERO)?;
        let done = store.move_pages("PASSIVE")?;
        // The next commit would have to cut a long log back, which is slow too.
        if done.is_some_and(|(pages, moved)| pages == moved && pages > MAX_PAGES) {
            store.move_pages("TRUNCATE")?;
        }
        Ok(())
    }

    /// Moves all of the log and cuts it off. Returns whether it could. Not in a transaction.
    pub(super) fn empty_log(&self) -> bool {
        self.mover.wait();
        matches!(self.move_pages("TRUNCATE"), Ok(Some(_)))
    }

    /// The pages in the log, and how many have been moved. `None` if another connection is in the way.
    pub(super) fn move_pages(&self, mode: &str) -> Result<Option<(i64, i64)>> {
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?)));
        let state = self.row(&format!("PRAGMA wal_checkpoint({mode})"), [], read)?;
        Ok(state.and_then(|(busy, pages): (bool, _)| (!busy).then_some(pages)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_stays_short_however_much_is_written() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.sqlite");
        let log_bytes = || path.with_extension("sqlite-wal").metadata().unwrap().len();
        let (store, mut random) = (Store::open(&path).unwrap(), fastrand::Rng::with_seed(1));
        let mut content = vec![0; 1 << 20];
        for _ in 0..30 {
            random.fill(&mut content);
            store.begin().unwrap();
            store.put(&content).unwrap();
            store.commit().unwrap();
            store.mover.wait();
            assert!(log_bytes() < 6 << 20);
        }

        assert!(store.empty_log());

        assert_eq!(log_bytes(), 0);
        assert_eq!(store.get(store.put(&content).unwrap()).unwrap(), content);
    }
}
