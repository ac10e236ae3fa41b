//! Reading connections, kept between requests with their parsed schema and prepared statements.

use std::path::Path;
use std::time::Duration;

use parking_lot::{Mutex, RwLock, RwLockWriteGuard};
use rusqlite::OpenFlags;
use turnback_platform::stat::Stat;

use super::{CACHE, Store};
use crate::error::Result;

/// More are opened when requests overlap, and closed afterwards.
const MAX_KEPT: usize = 2;

/// How long the writer waits for reads to end, before it gives a file up regardless.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Readers {
    /// Each with the inode that it has open. No other file can get that number in the meantime.
    kept: Mutex<Vec<(u64, Store)>>,
    /// Shared by the reads that are under way.
    reading: RwLock<()>,
}

impl Readers {
    /// Gives `read` a view of the store as it is now, which later writes do not disturb.
    /// An empty one stands in if there is no file, so that looking creates none.
    pub fn read<T>(&self, path: &Path, read: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        let _reading = self.reading.read_recursive();
        let inode = || Stat::of_target(path).ok().map(|stat| stat.inode);
        let Some(file) = inode() else { return read(&Store::empty()?) };
        let kept = self.kept.lock().pop().filter(|(opened, _)| *opened == file);
        let store = match kept {
            Some((_, store)) => store,
            None => {
                let store = Store::connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
                store.connection.execute_batch(CACHE)?;
                store
            }
        };
        store.execute("BEGIN", [])?;
        // The worker has just made the file, and has yet to make its tables.
        if store.value::<usize>("PRAGMA user_version", [])? == 0 {
            return read(&Store::empty()?);
        }
        store.memo.keep_if_at(store.value("PRAGMA data_version", [])?);
        let result = read(&store)?;
        store.execute("ROLLBACK", [])?;
        store.close_packs();
        let mut kept = self.kept.lock();
        if kept.len() < MAX_KEPT && inode() == Some(file) {
            kept.push((file, store));
        }
        Ok(result)
    }

    /// For giving up a file. All connections of a process share the index of its log, so one that
    /// stayed open would pass that on to the file that comes next.
    pub fn keep_out<T>(&self, work: impl FnOnce() -> T) -> T {
        let _alone = self.reading.try_write_for(PATIENCE);
        self.close();
        work()
    }

    /// Closes them, and holds new ones off while the result is kept. `None` if one stays in use.
    pub fn hold_off(&self, patience: Duration) -> Option<RwLockWriteGuard<'_, ()>> {
        self.reading.try_write_for(patience).inspect(|_| self.close())
    }

    /// Must come before the writing connection closes, which removes the log only if it is the last.
    pub fn close(&self) {
        self.kept.lock().clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(readers: &Readers, path: &Path) -> usize {
        let count = |store: &Store| store.remember(0, || Ok(store.object_sizes()?.len()));
        readers.read(path, count).unwrap()
    }

    #[test]
    fn a_kept_reader_remembers_only_until_the_next_commit() {
        let (folder, readers) = (tempfile::tempdir().unwrap(), Readers::default());
        let path = folder.path().join("store.sqlite");
        let store = Store::open(&path).unwrap();
        assert_eq!(count(&readers, &path), 0);
        assert_eq!(readers.read(&path, |store| store.remember(0, || Ok(9_usize))).unwrap(), 0);

        store.put(b"new").unwrap();

        assert_eq!(count(&readers, &path), 1);
    }

    #[test]
    fn a_store_that_is_just_being_made_reads_as_empty() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert_eq!(count(&Readers::default(), file.path()), 0);
    }

    #[test]
    fn a_store_that_was_set_aside_is_not_read_again() {
        let (folder, readers) = (tempfile::tempdir().unwrap(), Readers::default());
        let path = folder.path().join("store.sqlite");
        Store::open(&path).unwrap().put(b"old").unwrap();
        assert_eq!(count(&readers, &path), 1);

        crate::store::salvage::set_aside(&path).unwrap();
        let _new = Store::open(&path).unwrap();

        assert_eq!(count(&readers, &path), 0);
    }
}
