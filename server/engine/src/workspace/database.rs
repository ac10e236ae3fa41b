//! An SQLite database is one file to a lane, whatever SQLite keeps beside it.
//!
//! One that is in use is read and written through SQLite, whose locks keep its other users safe.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OpenFlags};
use tempfile::NamedTempFile;
use turnback_platform::process;
use turnback_platform::stat::{Kind, Stat};

use super::{DATABASE_PARTS, State};
use crate::store::Store;

const SIGNATURE: &[u8; 16] = b"SQLite format 3\0";

const HEADER_BYTES: usize = 100;

/// The parts of the header that tell how and how often it was written, and nothing of its rows.
const BOOKKEEPING: [std::ops::Range<usize>; 4] = [18..20, 24..28, 40..44, 92..100];

/// A database is made of whole pages, and the smallest page has this size.
const LEAST_PAGE_BYTES: u64 = 512;

/// How long another program's transaction is waited for.
const PATIENCE: Duration = Duration::from_secs(5);

/// Closing any descriptor of a file drops all locks that this process has on it. So whoever opens a
/// database beside the queue, or through SQLite, holds this.
pub static OPENING: Mutex<()> = Mutex::new(());

pub fn has_whole_pages(stat: Stat) -> bool {
    stat.kind() == Kind::File && stat.size > 0 && stat.size.is_multiple_of(LEAST_PAGE_BYTES)
}

pub fn is_database(file: &Path) -> bool {
    let mut start = [0; SIGNATURE.len()];
    Stat::at(file).is_ok_and(has_whole_pages)
        && File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *SIGNATURE
}

/// Whether its file must not be replaced.
pub fn is_in_use(file: &Path) -> bool {
    is_database(file) && (has_parts(file) || process::is_open(file) != Some(false))
}

pub fn has_parts(file: &Path) -> bool {
    DATABASE_PARTS.iter().any(|ending| part(file, ending).exists())
}

/// A log that was left by another database of that name would damage the one that takes its place.
pub fn remove_parts(file: &Path) -> io::Result<()> {
    let parts = DATABASE_PARTS.map(|ending| part(file, ending));
    parts.iter().filter(|part| part.exists()).try_for_each(fs::remove_file)
}

fn part(file: &Path, ending: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

/// If it has a log or a journal that is not empty: a stat that changes when any of them does.
pub fn stat_with_log(file: &Path, own: Stat) -> Option<Stat> {
    let logs = ["-wal", "-journal"].iter().filter(|_| has_whole_pages(own));
    let log = logs.filter_map(|it| Stat::at(&part(file, it)).ok()).find(|log| log.size > 0)?;
    // Whoever opens a log as root sets its owner again, and with that its ctime.
    let (modified, changed) = (own.modified.max(log.modified), own.changed.max(log.modified));
    Some(Stat { size: own.size + log.size, modified, changed, ..own })
}

/// As a snapshot would find it now.
pub fn stat(file: &Path) -> io::Result<Stat> {
    Stat::at(file).map(|own| stat_with_log(file, own).unwrap_or(own))
}

/// Its committed rows as one file, beside the `store`. `None` if its [`stat`] is not `expected`.
pub fn read(
    file: &Path,
    expected: Option<Stat>,
    store: &Path,
) -> io::Result<Option<NamedTempFile>> {
    let image = temporary_beside(store)?;
    let copy = || -> rusqlite::Result<bool> {
        let source = open(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        // What is written from here on is not seen.
        source.execute_batch("BEGIN")?;
        source.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
        if expected.is_some_and(|expected| stat(file).ok() != Some(expected)) {
            return Ok(false);
        }
        let mut target = open(image.path(), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        target.pragma_update(None, "journal_mode", "OFF")?;
        target.pragma_update(None, "synchronous", "OFF")?;
        Ok(Backup::new(&source, &mut target)?.step(-1)? == StepResult::Done)
    };
    Ok(copy().map_err(io::Error::other)?.then_some(image))
}

/// Its stat, if it has the rows of that state.
pub fn stat_if_it_holds(file: &Path, store: &Store, state: State) -> io::Result<Option<Stat>> {
    let (seen, mut rows) = (stat(file)?, Rows::default());
    let Some(mut present) = read(file, Some(seen), store.path())? else { return Ok(None) };
    io::copy(&mut present, &mut rows)?;
    Ok((rows.digest() == digest(store, state)).then_some(seen))
}

/// Takes a database that is in use from one state to another, in one transaction of its own.
/// If it has other rows than `from`, nothing is written and the result is `false`.
pub fn restore(file: &Path, store: &Store, from: State, to: State) -> io::Result<bool> {
    let _alone = OPENING.lock();
    let Some(seen) = stat_if_it_holds(file, store, from)? else { return Ok(false) };
    let mut image = temporary_beside(store.path())?;
    to.write_content(store, &mut image).map_err(io::Error::other)?;
    let write = || -> rusqlite::Result<Option<StepResult>> {
        let source = open(image.path(), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        let mut target = open(file, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        let backup = Backup::new(&source, &mut target)?;
        // This takes the lock, and copies nothing.
        match backup.step(0)? {
            StepResult::More if stat(file).ok() != Some(seen) => Ok(None),
            StepResult::More => backup.step(-1).map(Some),
            other => Ok(Some(other)),
        }
    };
    match write().map_err(io::Error::other)? {
        None => Ok(false),
        Some(StepResult::Done) => Ok(true),
        Some(_) => Err(io::Error::other("another program keeps the database locked")),
    }
}

fn open(file: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(file, flags)?;
    connection.busy_timeout(PATIENCE).map(|()| connection)
}

fn temporary_beside(store: &Path) -> io::Result<NamedTempFile> {
    NamedTempFile::with_prefix_in(IMAGE_PREFIX, store.parent().unwrap_or(store))
}

const IMAGE_PREFIX: &str = "database-";

/// Removes the images that a crash has left beside a store.
pub fn remove_images(store: &Path) {
    let Some(_alone) = OPENING.try_lock() else { return };
    let entries = store.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
    let images = entries.filter(|it| it.file_name().to_string_lossy().starts_with(IMAGE_PREFIX));
    images.for_each(|image| drop(fs::remove_file(image.path())));
}

/// The same for a database before and after its log has been moved into it. `None` for anything else.
pub fn digest(store: &Store, state: State) -> Option<blake3::Hash> {
    let mut rows = Rows::default();
    state.write_content(store, &mut rows).ok().and_then(|()| rows.digest())
}

/// Whether a stored version is a database. Of a copy, it reads the start only.
pub fn is_stored_in(store: &Store, state: State) -> bool {
    let mut start = [0; SIGNATURE.len()];
    // The write fails once this is full.
    let _ = state.write_content(store, &mut &mut start[..]);
    start == *SIGNATURE
}

/// Hashes a database as it is written to this, with its header apart.
#[derive(Default)]
struct Rows {
    header: Vec<u8>,
    rest: blake3::Hasher,
}

impl Rows {
    fn digest(mut self) -> Option<blake3::Hash> {
        if self.header.len() < HEADER_BYTES || !self.header.starts_with(SIGNATURE) {
            return None;
        }
        BOOKKEEPING.into_iter().for_each(|range| self.header[range].fill(0));
        Some(self.rest.update(&self.header).finalize())
    }
}

impl Write for Rows {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (header, rest) = bytes.split_at(bytes.len().min(HEADER_BYTES - self.header.len()));
        self.header.extend(header);
        self.rest.update(rest);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
