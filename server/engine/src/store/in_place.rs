//! Notices that a store's files have been removed or replaced while they were open.
//!
//! SQLite goes on writing to a file that has lost its name, and would apply the old write-ahead log
//! to a file that has taken that name.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::config::DbConfig;
use turnback_platform::file;
use turnback_platform::path::to_bytes;
use turnback_platform::stat::Stat;

use super::Store;
use crate::error::{Context, Result};

/// The store's own file, its write-ahead log, and the log's index.
const SUFFIXES: [&str; 3] = ["", "-wal", "-shm"];

#[derive(Default)]
pub(super) struct OpenFiles {
    identities: [Option<(u64, i64)>; 3],
    /// As of the last commit, unless the log was being moved then.
    sizes: Cell<Option<Sizes>>,
}

#[derive(Clone, Copy)]
struct Sizes {
    file_bytes: u64,
    log_pages: (i64, i64),
}

impl OpenFiles {
    pub(super) fn at(path: &Path) -> Self {
        Self { identities: files(path).map(|file| identity(&file)), sizes: Cell::default() }
    }
}

impl Store {
    /// Whether what this connection writes is found by its path. Not in a transaction.
    pub fn is_in_place(&self) -> bool {
        OpenFiles::at(&self.path).identities == self.files.identities && !self.is_overwritten()
    }

    /// Before closing a store that is not in place: leaves nothing that could harm the file which is.
    pub fn let_go(&self) {
        if self.is_overwritten() {
            let _ = self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
        } else if !self.empty_log() && identity(&self.path) == self.files.identities[0] {
            // The log still holds commits of the file that stays.
            return;
        }
        for (file, opened) in files(&self.path).iter().zip(self.files.identities).skip(1) {
            if identity(file) == opened {
                let _ = fs::remove_file(file);
            }
        }
    }

    /// Writes all that this connection can still read to its path, where a command has deleted it.
    pub fn write_again(&self) -> Result<()> {
        let new = self.path.with_extension("sqlite-again");
        let attempt = || format!("write {} again", self.path.display());
        file::create_private_folders(new.parent().unwrap_or(&new)).could_not(attempt)?;
        let _ = fs::remove_file(&new);
        self.execute("VACUUM INTO CAST(? AS TEXT)", [&*to_bytes(&new)])?;
        let written = fs::File::options().write(true).open(&new).and_then(|it| file::sync(&it));
        written.and_then(|()| fs::rename(&new, &self.path)).could_not(attempt)
    }

    /// After a commit.
    pub(super) fn note_sizes(&self) {
        self.files.sizes.set(if self.mover.is_at_work() { None } else { self.sizes() });
    }

    /// As by `cp`. SQLite itself changes the file's size only by moving the log into it.
    fn is_overwritten(&self) -> bool {
        let (Some(noted), Some(now)) = (self.files.sizes.get(), self.sizes()) else { return false };
        identity(&self.path) == self.files.identities[0]
            && now.file_bytes != noted.file_bytes
            && now.log_pages == noted.log_pages
    }

    fn sizes(&self) -> Option<Sizes> {
        let file_bytes = Stat::of_target(&self.path).ok()?.size;
        Some(Sizes { file_bytes, log_pages: self.move_pages("NOOP").ok()?? })
    }
}

pub(super) fn files(path: &Path) -> [PathBuf; 3] {
    SUFFIXES.map(|suffix| {
        let mut name = path.as_os_str().to_owned();
        name.push(suffix);
        name.into()
    })
}

fn identity(file: &Path) -> Option<(u64, i64)> {
    Stat::of_target(file).ok().map(|stat| stat.identity())
}
