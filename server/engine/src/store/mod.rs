//! One SQLite file per project. A checkpoint and its content commit together.

mod borrowed;
pub(crate) mod checksum;
mod column;
mod compression;
mod copies;
mod end;
mod gutter;
mod in_place;
mod lease;
mod log;
mod memo;
mod moment;
mod objects;
mod packing;
mod readers;
mod removals;
mod reserve;
mod rewrite;
mod salvage;
pub mod spelling;
mod syncing;
mod table;
mod tuning;

use std::cell::RefCell;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::FromSql;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Row};

pub use borrowed::{BlobId, Packs};
pub(crate) use column::{ByName, Json, Packed, Spelt, row_id, select_from};
pub(crate) use compression::{compress, compress_like, decompress, decompress_like};
pub use copies::Parts;
pub use gutter::Listing;
pub use lease::{Claim, Lease};
pub use moment::{Clock, Moment};
pub use objects::{Object, ObjectId};
pub use packing::{Delta, FULL_CHAIN};
pub use readers::Readers;
pub use removals::Removal;
pub use reserve::{Need, Reserve, Room};
pub use rewrite::Rewrite;
pub use salvage::{FindUnreadable, Unreadable};
pub use tuning::tune_sqlite;

use crate::error::{Context, Error, ErrorCode, Result};
use crate::testing::crash_point;

/// The Nth script takes a store from format N to format N + 1.
const MIGRATIONS: &[&str] = &[
    include_str!("format-1.sql"),
    include_str!("format-2.sql"),
    include_str!("format-3.sql"),
    include_str!("format-4.sql"),
    include_str!("format-5.sql"),
    include_str!("format-6.sql"),
];

/// 8 MiB. Hashes and ids fall anywhere in their indexes, so a large job touches all of their pages.
const CACHE: &str = "PRAGMA cache_size = -8192";

/// For an import, whose jobs would otherwise write the same pages to the log again and again.
const LARGE_CACHE: &str = "PRAGMA cache_size = -32768";

pub struct Store {
    mover: log::LogMover,
    connection: Connection,
    path: PathBuf,
    memo: memo::Memo,
    files: in_place::OpenFiles,
    /// During a clean-up: the content that has been put since it began.
    spared: RefCell<Option<HashSet<ObjectId>>>,
    packs: RefCell<Option<Packs>>,
}

impl Store {
    pub const FORMAT: usize = MIGRATIONS.len();

    /// How many digits of a session's or a checkpoint's id must be typed.
    pub const SHORTEST_NAME: usize = 4;

    /// Opens the project's one writing connection, creating or upgrading the file.
    pub fn open(path: &Path) -> Result<Self> {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).could_not(|| format!("create {}", folder.display()))?;
        }
        let mut store = Self::connect(path, OpenFlags::default())?;
        let format: usize = store.value("PRAGMA user_version", [])?;
        if format > Self::FORMAT {
            let (file, newest) = (path.display(), Self::FORMAT);
            let message = format!(
                "{file} was written by a newer Turnback: it has format {format}, and this version reads up to {newest}"
            );
            let hint = "Upgrade Turnback. The store has not been changed.";
            return Err(Error::new(ErrorCode::StoreTooNew, message, hint));
        }
        if format == 0 {
            store.connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL")?;
        }
        store.execute_script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")?;
        store.execute_script(
            "PRAGMA journal_size_limit = 16777216; PRAGMA wal_autocheckpoint = 0",
        )?;
        store.execute_script(CACHE)?;
        store.migrate(format, Self::FORMAT)?;
        // A file that had no write-ahead log gets one only when it is read.
        store.value::<usize>("PRAGMA user_version", [])?;
        store.files = in_place::OpenFiles::at(path);
        Ok(store)
    }

    /// Each step is one transaction, so the store is in a whole format wherever this stops.
    fn migrate(&self, from: usize, to: usize) -> Result<()> {
        for (done, script) in MIGRATIONS.iter().enumerate().take(to).skip(from) {
            self.begin()?;
            self.connection.execute_batch(script)?;
            self.connection.pragma_update(None, "user_version", done + 1)?;
            self.commit()?;
        }
        Ok(())
    }

    /// A view of the store as it is now, on a new connection that has no page cached.
    pub fn read(path: &Path) -> Result<Self> {
        let store = Self::connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        store.execute("BEGIN", [])?;
        Ok(store)
    }

    /// Stands in for a project that has recorded nothing, so that looking creates no file.
    pub fn empty() -> Result<Self> {
        let store = Self::connect(Path::new(":memory:"), OpenFlags::default())?;
        MIGRATIONS.iter().try_for_each(|script| store.connection.execute_batch(script))?;
        Ok(store)
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self> {
        let connection =
            Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.busy_timeout(Duration::from_secs(10))?;
        connection.set_prepared_statement_cache_capacity(128);
        // Otherwise SQLite compiles some statements anew for each value that is bound.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        // On macOS, a plain sync leaves the data in the drive's cache.
        connection.execute_batch("PRAGMA fullfsync = ON")?;
        let (mover, memo, files, spared, packs) = Default::default();
        Ok(Self { mover, connection, path: path.to_owned(), memo, files, spared, packs })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// With its write-ahead log.
    pub fn file_bytes(path: &Path) -> u64 {
        in_place::files(path)[..2].iter().flat_map(fs::metadata).map(|file| file.len()).sum()
    }

    /// The size of the file, without its free pages.
    pub fn used_bytes(&self) -> Result<u64> {
        let sql = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        self.value(sql, [])
    }

    /// Whether foreign keys are enforced. Not in a transaction.
    pub fn check_references(&self, is_on: bool) -> Result<()> {
        Ok(self.connection.pragma_update(None, "foreign_keys", is_on)?)
    }

    pub(crate) fn use_large_cache(&self, is_on: bool) -> Result<()> {
        self.execute_script(if is_on { LARGE_CACHE } else { CACHE })
    }

    pub fn begin(&self) -> Result<()> {
        self.execute("BEGIN IMMEDIATE", [])
    }

    pub fn commit(&self) -> Result<()> {
        crash_point();
        self.execute("COMMIT", [])?;
        crash_point();
        self.close_packs();
        self.tend_log();
        self.note_sizes();
        Ok(())
    }

    /// Commits in the middle of a job. A journal must be durable before the first file is written.
    pub fn write_ahead(&self) -> Result<()> {
        self.commit()?;
        self.begin()
    }

    /// Sets the point that [`Store::take_back`] returns to.
    pub fn keep_so_far(&self) -> Result<()> {
        self.execute("SAVEPOINT kept", [])
    }

    /// Returns `false` if the transaction has no such point, or SQLite has ended it.
    pub fn take_back(&self) -> bool {
        self.execute("ROLLBACK TO kept", []).is_ok()
    }

    pub fn abandon(&self) {
        // SQLite has already ended the transaction after some errors.
        let _ = self.connection.execute_batch("ROLLBACK");
    }

    /// Rises with every row that is written.
    pub fn revision(&self) -> u64 {
        self.connection.total_changes()
    }

    pub(crate) fn execute(&self, sql: &str, params: impl Params) -> Result<()> {
        Ok(self.connection.prepare_cached(sql)?.execute(params).map(drop)?)
    }

    pub(crate) fn execute_script(&self, sql: &str) -> Result<()> {
        Ok(self.connection.execute_batch(sql)?)
    }

    /// Returns the new row's id.
    pub(crate) fn insert(&self, sql: &str, params: impl Params) -> Result<i64> {
        Ok(self.connection.prepare_cached(sql)?.insert(params)?)
    }

    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.connection.prepare_cached(sql)?;
        Ok(statement.query_map(params, read)?.collect::<rusqlite::Result<_>>()?)
    }

    /// The first column of each row.
    pub(crate) fn column<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.rows(sql, params, |row| row.get(0))
    }

    pub(crate) fn row<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.connection.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    /// The first column of a row that is sure to exist.
    pub(crate) fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<T> {
        Ok(self.connection.prepare_cached(sql)?.query_row(params, |row| row.get(0))?)
    }

    /// Eight hex digits that `table` does not have in its `name` column.
    pub(crate) fn new_name(&self, table: &str) -> Result<String> {
        let is_taken = format!("SELECT EXISTS (SELECT 1 FROM {table} WHERE name = ?)");
        loop {
            let name = format!("{:08x}", uuid::Uuid::new_v4().as_fields().0);
            if !self.value::<bool>(&is_taken, [&name])? {
                return Ok(name);
            }
        }
    }
}

pub(crate) fn damaged(cause: impl std::fmt::Display) -> Error {
    let hint = "Run `turnback verify`, which saves all of it that can be read.";
    Error::new(ErrorCode::StoreDamaged, format!("The store is damaged: {cause}"), hint)
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode::{DatabaseCorrupt, DiskFull, NotADatabase};
        if let rusqlite::Error::FromSqlConversionFailure(..)
        | rusqlite::Error::IntegralValueOutOfRange(..)
        | rusqlite::Error::InvalidColumnType(..)
        | rusqlite::Error::Utf8Error(..) = error
        {
            return damaged(error);
        }
        match error.sqlite_error_code() {
            Some(DatabaseCorrupt | NotADatabase) => damaged(error),
            Some(DiskFull) => Self::failed(format!("Could not write to the store: {error}"))
                .with_hint("Free some space on its disk. `turnback status` says where it is."),
            _ => Self::failed(format!("Could not use the store: {error}")),
        }
    }
}
