//! Writes the store anew beside the writer. The new file has no free pages, and no byte of what
//! was deleted, which SQLite leaves in the gaps of pages even with `secure_delete`.
//!
//! Triggers note which rows the writer changes meanwhile, and those are copied again. Then the new
//! file takes the old one's name. While it lies beside the store, a rewrite is owed.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use rusqlite::types::Value;
use rusqlite::{OpenFlags, params_from_iter};
use turnback_platform::folder::Folder;
use turnback_platform::{file, path};

use super::Store;
use super::table::{Table, values};
use crate::error::{Context, Result};
use crate::progress;
use crate::testing::crash_point;

const NEW: &str = "sqlite-new";

/// A second name for the old file, so that giving up its first takes the writer no time.
const OLD: &str = "sqlite-old";

/// The new file is synced whenever it has grown by this much, since a hook's sync waits behind it.
const SYNC_BYTES: u64 = 1 << 20;

pub struct Rewrite {
    path: PathBuf,
    tables: Vec<Table>,
    /// On the new file, with the store attached as `live`.
    copy: Option<Store>,
}

/// For each table, the keys of the rows that have been added, changed or deleted.
pub struct WrittenRows(Vec<Vec<Vec<Value>>>);

impl WrittenRows {
    pub fn count(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }
}

impl Rewrite {
    /// Notes on disk that a rewrite is owed, and drops what an unfinished one has left.
    pub fn owe(path: &Path) -> Result<()> {
        let new = path.with_extension(NEW);
        File::create(&new).could_not(|| format!("create {}", new.display()))?;
        for leftover in ["sqlite-new-journal", "sqlite-new-wal", "sqlite-new-shm", OLD] {
            let _ = fs::remove_file(path.with_extension(leftover));
        }
        Ok(())
    }

    /// Takes [`Self::owe`] back.
    pub fn waive(path: &Path) -> Result<()> {
        let new = path.with_extension(NEW);
        fs::remove_file(&new).could_not(|| format!("remove {}", new.display()))
    }

    pub fn is_owed(path: &Path) -> bool {
        [NEW, OLD].iter().any(|extension| path.with_extension(extension).exists())
    }

    /// On the writer. From now on, its connection notes what it writes.
    pub fn begin(writer: &Store) -> Result<Self> {
        let rewrite = Self { path: writer.path.clone(), tables: Table::all(writer)?, copy: None };
        rewrite.note_writes(writer).map(|()| rewrite)
    }

    fn note_writes(&self, writer: &Store) -> Result<()> {
        // Otherwise no trigger hears of the row that `INSERT OR REPLACE` deletes.
        writer.execute_script("PRAGMA recursive_triggers = ON")?;
        for Table { name, key, .. } in &self.tables {
            let [old, new] = ["old", "new"].map(|row| {
                Vec::from_iter(key.iter().map(|column| format!("{row}.{column}"))).join(", ")
            });
            let (key, note) = (key.join(", "), format!("INSERT INTO written_{name} VALUES"));
            writer.execute_script(&format!(
                "CREATE TEMP TABLE written_{name} ({key});
                 CREATE TEMP TRIGGER insert_{name} AFTER INSERT ON {name} BEGIN {note} ({new}); END;
                 CREATE TEMP TRIGGER update_{name} AFTER UPDATE ON {name} BEGIN {note} ({old}), ({new}); END;
                 CREATE TEMP TRIGGER delete_{name} AFTER DELETE ON {name} BEGIN {note} ({old}); END;"
            ))?;
        }
        Ok(())
    }

    /// On the writer, after a failure.
    pub fn give_up(self, writer: &Store) -> Result<()> {
        self.tables.iter().try_for_each(|Table { name, .. }| {
            writer.execute_script(&format!(
                "DROP TRIGGER IF EXISTS insert_{name}; DROP TRIGGER IF EXISTS update_{name};
                 DROP TRIGGER IF EXISTS delete_{name}; DROP TABLE IF EXISTS written_{name};"
            ))
        })
    }

    /// Beside the writer. It takes long.
    pub fn copy_all(&self) -> Result<()> {
        Self::owe(&self.path)?;
        let name = self.path.with_extension(NEW);
        let attempt = || format!("write {}", name.display());
        let open = || File::options().write(true).open(&name);
        let (new, mut synced) = (open().could_not(attempt)?, 0);
        let mut source = Store::connect(&self.path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let total = source.used_bytes()?;
        let sync_or_stop = move || {
            let bytes = new.metadata().map_or(0, |file| file.len());
            if bytes >= synced + SYNC_BYTES && new.sync_data().is_ok() {
                synced = bytes;
            }
            progress::advance(bytes as usize, total as usize).is_err()
        };
        source.connection.progress_handler(32, Some(sync_or_stop))?;
        let copied = source.execute("VACUUM INTO CAST(? AS TEXT)", [&*path::to_bytes(&name)]);
        progress::check().and(copied)?;
        open().and_then(|new| file::sync(&new)).could_not(attempt)
    }

    /// On the writer: what it has written since this was last asked.
    pub fn take_written(&self, writer: &Store) -> Result<WrittenRows> {
        let take = |Table { name, .. }: &Table| {
            let keys =
                writer.rows(&format!("SELECT DISTINCT * FROM written_{name}"), [], values)?;
            writer.execute(&format!("DELETE FROM written_{name}"), []).map(|_| keys)
        };
        self.tables.iter().map(take).collect::<Result<_>>().map(WrittenRows)
    }

    /// Makes those rows of the new file as the store has them by now.
    pub fn copy_again(&mut self, written: WrittenRows) -> Result<()> {
        let copy = self.copy.take().map_or_else(|| self.connect_to_copy(), Ok)?;
        copy.execute("BEGIN", [])?;
        for (Table { name, key, columns }, keys) in self.tables.iter().zip(written.0) {
            let row = format!("({}) = ({})", key.join(", "), vec!["?"; key.len()].join(", "));
            let columns = columns.join(", ");
            let delete = format!("DELETE FROM main.{name} WHERE {row}");
            let insert = format!(
                "INSERT OR REPLACE INTO main.{name} ({columns}) SELECT {columns} FROM live.{name} WHERE {row}"
            );
            for key in keys {
                copy.execute(&delete, params_from_iter(&key))?;
                copy.execute(&insert, params_from_iter(&key))?;
            }
        }
        copy.execute_script(
            "DELETE FROM main.sqlite_sequence;
             INSERT INTO main.sqlite_sequence SELECT * FROM live.sqlite_sequence;
             COMMIT; PRAGMA main.wal_checkpoint(TRUNCATE)",
        )?;
        self.copy = Some(copy);
        Ok(())
    }

    /// On the writer, between jobs and with no reader open. Opens `writer` anew, with `prepare`.
    /// Returns `false` if another program has the store open, and may then be tried again.
    pub fn take_over(
        &mut self,
        writer: &mut Store,
        prepare: fn(&Store) -> Result<()>,
    ) -> Result<bool> {
        self.copy_again(self.take_written(writer)?)?;
        self.copy = None;
        // If opening fails, the queue finds that this stand-in is not in place, and tries again.
        let mut closed = Store::connect(Path::new(":memory:"), OpenFlags::default())?;
        closed.path.clone_from(&self.path);
        *writer = closed;
        // The last connection to close moves the log into the file, and removes it.
        let is_closed = !self.path.with_extension("sqlite-wal").exists();
        let renamed = if is_closed { self.rename() } else { Ok(()) };
        let opened = Store::open(&self.path)?;
        prepare(&opened)?;
        *writer = opened;
        if !is_closed {
            self.note_writes(writer)?;
        }
        renamed.map(|()| is_closed)
    }

    /// Beside the writer, once the new file has taken over.
    pub fn remove_old_file(&self) -> Result<()> {
        let old = self.path.with_extension(OLD);
        match fs::remove_file(&old) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
            removed => removed.could_not(|| format!("remove {}", old.display())),
        }
    }

    fn rename(&self) -> Result<()> {
        let attempt = || format!("replace {}", self.path.display());
        let _ = fs::hard_link(&self.path, self.path.with_extension(OLD));
        crash_point();
        fs::rename(self.path.with_extension(NEW), &self.path).could_not(attempt)?;
        crash_point();
        let folder = self.path.parent().unwrap_or(&self.path);
        Folder::open(folder.into()).and_then(|folder| folder.sync()).could_not(attempt)
    }

    fn connect_to_copy(&self) -> Result<Store> {
        let copy =
            Store::connect(&self.path.with_extension(NEW), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        copy.execute_script("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")?;
        copy.check_references(false)?;
        copy.execute("ATTACH CAST(? AS TEXT) AS live", [&*path::to_bytes(&self.path)])?;
        Ok(copy)
    }
}

#[cfg(test)]
mod tests {
    use bstr::ByteSlice;

    use super::*;

    fn all_rows(store: &Store, rewrite: &Rewrite) -> Vec<Vec<Vec<Value>>> {
        let tables = rewrite
            .tables
            .iter()
            .map(|it| format!("SELECT {} FROM {}", it.columns.join(", "), it.name));
        let queries = tables.chain(["SELECT * FROM sqlite_sequence".into()]);
        queries.map(|sql| store.rows(&sql, [], values).unwrap()).collect()
    }

    /// Each kind of write, to tables with each kind of key.
    fn write_at_random(store: &Store, random: &mut fastrand::Rng) {
        for _ in 0..200 {
            let (one, other) = (random.u8(..20), random.u8(..20));
            let statements = [
                format!("INSERT OR REPLACE INTO objects (id, data) VALUES ({one}, {other})"),
                format!("DELETE FROM objects WHERE id = {one}"),
                format!("INSERT OR REPLACE INTO lanes (id, root) VALUES ({one}, {other})"),
                format!("UPDATE OR IGNORE lanes SET root = {other} WHERE id = {one}"),
                format!("INSERT OR IGNORE INTO event_paths VALUES ({one}, x'{other:02x}')"),
                format!("UPDATE OR REPLACE event_paths SET event = {other} WHERE event = {one}"),
                format!("DELETE FROM event_paths WHERE event = {one}"),
                format!("UPDATE packed SET change = {one}"),
                format!(
                    "INSERT OR REPLACE INTO events VALUES (NULL, 0, {one}, '', 0, 0, 0, 0, 0, 0, 0, '', '', 0)"
                ),
            ];
            store.execute_script(&random.choice(statements).unwrap()).unwrap();
        }
    }

    #[test]
    fn the_new_file_has_all_that_was_written_meanwhile_and_nothing_that_was_deleted() {
        let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
        let path = folder.path().join("store.sqlite");
        let mut store = Store::open(&path).unwrap();
        store.execute_script("PRAGMA synchronous = OFF").unwrap();
        store
            .execute_script("INSERT INTO forgotten VALUES ('', 'secret'); DELETE FROM forgotten")
            .unwrap();
        write_at_random(&store, &mut random);

        let mut rewrite = Rewrite::begin(&store).unwrap();
        write_at_random(&store, &mut random);
        rewrite.copy_all().unwrap();
        for _ in 0..5 {
            let written = rewrite.take_written(&store).unwrap();
            write_at_random(&store, &mut random);
            rewrite.copy_again(written).unwrap();
        }
        let other_program = Store::read(&path).unwrap();
        other_program.used_bytes().unwrap();
        assert!(!rewrite.take_over(&mut store, |_| Ok(())).unwrap());
        drop(other_program);
        write_at_random(&store, &mut random);
        let expected = all_rows(&store, &rewrite);
        assert!(rewrite.take_over(&mut store, |_| Ok(())).unwrap() && Rewrite::is_owed(&path));
        rewrite.remove_old_file().unwrap();

        assert_eq!(all_rows(&store, &rewrite), expected);
        assert!(store.is_in_place() && !Rewrite::is_owed(&path));
        for file in fs::read_dir(folder.path()).unwrap() {
            assert!(!fs::read(file.unwrap().path()).unwrap().contains_str("secret"));
        }
    }
}
