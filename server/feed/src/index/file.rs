//! The index's SQLite file. Whatever is wrong with it, it is thrown away and made anew.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use dashmap::DashMap;
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use turnback_engine::error::{self, Context};
use turnback_platform::stat::Stat;

const VERSION: u32 = 2;

/// The file itself, its write-ahead log, and the log's index.
const EXTENSIONS: [&str; 3] = ["sqlite", "sqlite-wal", "sqlite-shm"];

type Identities = [Option<(u64, i64)>; 3];

pub struct IndexFile {
    path: PathBuf,
    /// With the files that it has open.
    writer: Mutex<Option<(Connection, Identities)>>,
    /// So that a reader never waits for a step of indexing.
    reader: Mutex<Option<Connection>>,
}

pub enum Failure {
    /// Of this file.
    Index(rusqlite::Error),
    Store(error::Error),
}

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        Self::Index(error)
    }
}

impl From<error::Error> for Failure {
    fn from(error: error::Error) -> Self {
        Self::Store(error)
    }
}

impl IndexFile {
    pub fn beside(store: &Path) -> Arc<Self> {
        static OPEN: LazyLock<DashMap<PathBuf, Arc<IndexFile>>> = LazyLock::new(DashMap::new);
        let (path, (writer, reader)) = (store.with_file_name("index.sqlite"), Default::default());
        OPEN.entry(path.clone()).or_insert_with(|| Arc::new(Self { path, writer, reader })).clone()
    }

    pub fn bytes(&self) -> u64 {
        self.files()[..2].iter().flat_map(fs::metadata).map(|file| file.len()).sum()
    }

    /// If the file is damaged, `on_damage` hears of it, and `work` is done again on an empty one.
    pub fn write<T>(
        &self,
        mut work: impl FnMut(&mut Connection) -> Result<T, Failure>,
        on_damage: impl FnOnce(String),
    ) -> error::Result<T> {
        let mut writer = self.writer.lock();
        let mut result = self.open(&mut writer).and_then(&mut work);
        if let Err(Failure::Index(error)) = &result
            && !is_caused_by_disk(error)
        {
            // To remove it is no damage, even in the middle of a write.
            if self.path.exists() {
                on_damage(format!(
                    "{} was damaged, and is built again: {error}",
                    self.path.display()
                ));
            }
            self.remove(&mut writer);
            result = self.open(&mut writer).and_then(work);
        }
        // A search may be waiting behind the thread that indexes.
        parking_lot::MutexGuard::unlock_fair(writer);
        match result {
            Ok(value) => Ok(value),
            Err(Failure::Store(error)) => Err(error),
            Err(Failure::Index(error)) => {
                Err(error).could_not(|| format!("update {}", self.path.display()))
            }
        }
    }

    /// `None` if the file is missing or cannot be read.
    pub fn read<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Option<T> {
        let mut reader = self.reader.lock();
        let open =
            || Connection::open_with_flags(&self.path, OpenFlags::SQLITE_OPEN_READ_ONLY).ok();
        let connection = reader.take().or_else(open)?;
        let value = work(&connection).ok()?;
        *reader = Some(connection);
        Some(value)
    }

    pub fn discard(&self) {
        self.remove(&mut self.writer.lock());
    }

    pub fn close(&self) {
        let mut writer = self.writer.lock();
        // Only the last connection removes the log, and only if it may write.
        *self.reader.lock() = None;
        *writer = None;
    }

    fn open<'a>(
        &self,
        writer: &'a mut Option<(Connection, Identities)>,
    ) -> Result<&'a mut Connection, Failure> {
        if writer.as_ref().is_some_and(|(_, opened)| *opened != self.identities()) {
            self.remove(writer);
        }
        if let Some((connection, _)) = writer {
            return Ok(connection);
        }
        let mut connection = Connection::open(&self.path)?;
        let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if version != VERSION {
            drop(connection);
            self.remove(writer);
            connection = Connection::open(&self.path)?;
        }
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4194304",
        )?;
        if version != VERSION {
            let schema = include_str!("schema.sql");
            connection.execute_batch(&format!(
                "BEGIN; {schema} PRAGMA user_version = {VERSION}; COMMIT"
            ))?;
        }
        Ok(&mut writer.insert((connection, self.identities())).0)
    }

    fn remove(&self, writer: &mut Option<(Connection, Identities)>) {
        let mut reader = self.reader.lock();
        (*reader, *writer) = (None, None);
        for file in self.files() {
            // One that stays fails the next step, which names the cause.
            let _ = fs::remove_file(file);
        }
    }

    fn files(&self) -> [PathBuf; 3] {
        EXTENSIONS.map(|extension| self.path.with_extension(extension))
    }

    fn identities(&self) -> Identities {
        self.files().map(|file| Stat::of_target(&file).ok().map(|stat| stat.identity()))
    }
}

/// Then a new file would fare no better.
fn is_caused_by_disk(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DiskFull | ErrorCode::DatabaseBusy))
}
