//! Puts a new store in the place of a damaged one, with all of it that can still be read.
//!
//! The damaged files are kept. Where something is lost, going back says so and claims no success.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::types::Value;
use rusqlite::{OpenFlags, params, params_from_iter};
use turnback_platform::path::{from_bytes, to_bytes};

use super::table::{Table, values};
use super::{Moment, Store, damaged};
use crate::error::{Context, Result};

const DAMAGED: &str = "damaged-";

/// What a person knows each table's rows as. The loss of any other is not felt.
const MEANINGS: &[(&str, &[&str])] = &[
    ("stored file versions and texts", &["objects", "copies", "attributes"]),
    ("records of changes", &["changes", "flips", "journals"]),
    ("the list of hunks that were kept", &["kept"]),
    ("the newest snapshot", &["files"]),
    ("checkpoints", &["checkpoints"]),
    ("details of sessions and runs", &["sessions", "natives", "runs", "usage", "costs"]),
    ("copies of transcripts", &["threads", "records", "context_edits"]),
    ("details of lanes", &["lanes", "lane_details", "lane_events", "heads"]),
    ("events", &["events", "event_paths", "notes", "unsealed"]),
    ("the ledger", &["ledger"]),
    ("the list of what was removed or forgotten", &["removals", "forgotten"]),
];

/// No table has had this many rows.
const MAX_ROWID: i64 = 1 << 40;

/// A row that SQLite can read, and that makes no sense. Without a rowid, it is any of its table.
pub struct Unreadable {
    pub table: &'static str,
    pub rowid: Option<i64>,
}

pub type FindUnreadable = fn(&Store) -> Result<Vec<Unreadable>>;

impl Store {
    /// The topic of the note that a salvage leaves if changes were lost.
    pub const LOST_CHANGES: &str = "records of changes";

    /// `project` is its main folder. Returns what was done, and what was lost, in words.
    pub fn salvage(path: &Path, project: &Path, unreadable: FindUnreadable) -> Result<String> {
        let folder = set_aside(path)?;
        let (old, new) = (folder.join("store.sqlite"), folder.join("salvaged.sqlite"));
        let lost = copy_readable(&old, &new, project, unreadable).and_then(|lost| {
            fs::rename(&new, path).could_not(|| format!("write {}", path.display()))?;
            Ok(lost)
        });
        let _ = fs::remove_file(&new);
        let fate = match lost {
            Ok(lost) if lost.is_empty() => {
                "All of it could be read, and is in the new store".into()
            }
            Ok(lost) => format!(
                "The new store has all that could be read, but lacks part of: {}",
                lost.join(", ")
            ),
            Err(cause) => format!("None of it is in the new store. {cause}"),
        };
        Ok(format!("It has been set aside in {}. {fate}", folder.display()))
    }

    /// The folders in which damaged stores are kept.
    pub fn damaged_copies(path: &Path) -> Vec<PathBuf> {
        let entries = path.parent().and_then(|folder| fs::read_dir(folder).ok());
        let entries = entries.into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(DAMAGED))
            .map(|entry| entry.path())
            .collect()
    }

    /// Reads every page, row and stored content, on a connection that has cached none.
    pub fn check(path: &Path, unreadable: FindUnreadable) -> Result<()> {
        let store = Self::read(path)?;
        store.check_pages()?;
        let Some(row) = store.unreadable(unreadable)?.into_iter().next() else { return Ok(()) };
        Err(damaged(format!("one of its {} cannot be read", row.table)))
    }

    pub(crate) fn check_pages(&self) -> Result<()> {
        let finding: String = self.value("PRAGMA integrity_check(1)", [])?;
        if finding == "ok" { Ok(()) } else { Err(damaged(finding.replace('\n', " "))) }
    }

    /// The rows that `find` finds, and the damaged content.
    fn unreadable(&self, find: FindUnreadable) -> Result<Vec<Unreadable>> {
        let mut found = find(self)?;
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, row.get(1).ok()));
        for (rowid, id) in self.rows("SELECT rowid, id FROM objects", [], read)? {
            if !id.is_some_and(|id| matches!(self.intact(id), Ok(Some(_)))) {
                found.push(Unreadable { table: "objects", rowid });
            }
        }
        Ok(found)
    }
}

pub(super) fn set_aside(path: &Path) -> Result<PathBuf> {
    let folder =
        path.with_file_name(format!("{DAMAGED}{}", jiff::Timestamp::now().as_microsecond()));
    let attempt = || format!("set {} aside", path.display());
    fs::create_dir(&folder).could_not(attempt)?;
    for file in super::in_place::files(path).iter().rev().filter(|file| file.exists()) {
        fs::rename(file, folder.join(file.file_name().unwrap_or_default())).could_not(attempt)?;
    }
    Ok(folder)
}

/// The new store gets the old one's format, and is upgraded when it is opened. Returns what was lost.
fn copy_readable(
    old: &Path,
    new: &Path,
    project: &Path,
    unreadable: FindUnreadable,
) -> Result<Vec<&'static str>> {
    let old = Store::connect(old, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    // Or SQLite would refuse a file that has been cut short.
    old.execute_script("PRAGMA writable_schema = ON")?;
    let format: usize = old.value("PRAGMA user_version", [])?;
    let new = Store::connect(new, OpenFlags::default())?;
    new.execute_script("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA foreign_keys = OFF")?;
    new.migrate(0, format.clamp(1, Store::FORMAT))?;
    new.begin()?;
    let mut harmed = Vec::new();
    for table in Table::all(&new)? {
        // SQLite counts in an index, which may know of rows that the table has silently lost.
        let count = |store: &Store| {
            store.value::<u64>(&format!("SELECT count(*) FROM {}", table.name), []).ok()
        };
        if !copy_table(&old, &new, &table)? || count(&old) > count(&new) {
            harmed.push(table.name);
        }
    }
    for Unreadable { table, rowid } in new.unreadable(unreadable)? {
        let row = rowid.map(|rowid| format!("WHERE rowid = {rowid}")).unwrap_or_default();
        new.execute_script(&format!("DELETE FROM {table} {row}"))?;
        harmed.push(table.into());
    }
    let is_harmed = |tables: &[&str]| harmed.iter().any(|table| tables.contains(&&**table));
    if !harmed.is_empty() {
        let main_lane = "INSERT OR IGNORE INTO lanes (id, root) VALUES (1, ?)";
        new.execute(main_lane, [&*to_bytes(project)])?;
        if is_harmed(&["changes", "flips"]) {
            new.execute_script(include_str!("salvage-changes.sql"))?;
            note_loss(&new, Store::LOST_CHANGES)?;
        }
        new.execute_script(include_str!("salvage.sql"))?;
        drop_dangling_references(&new)?;
    }
    if is_harmed(&["objects"]) {
        note_lost_content(&old, &new)?;
    }
    if is_harmed(&["objects", "files", "lanes"]) {
        begin_snapshots_anew(&new)?;
    }
    // No event's id is given out twice.
    new.execute_script(
        "DELETE FROM sqlite_sequence;
         INSERT INTO sqlite_sequence SELECT 'events', max(id) FROM (SELECT id FROM events UNION ALL SELECT event FROM ledger)
         HAVING count(*) > 0;
         COMMIT",
    )?;
    Ok(MEANINGS.iter().filter(|(_, tables)| is_harmed(tables)).map(|(words, _)| *words).collect())
}

/// Returns whether all of it could be read.
fn copy_table(
    old: &Store,
    new: &Store,
    Table { name: table, key, columns }: &Table,
) -> Result<bool> {
    let (list, marks) = (columns.join(", "), vec!["?"; columns.len()].join(", "));
    let insert = format!("INSERT OR IGNORE INTO {table} ({list}) VALUES ({marks})");
    new.execute(&format!("DELETE FROM {table}"), [])?;
    // Copies rows until one cannot be read. Returns whether that was all, and the last rowid.
    let copy = |order: &str, from: Option<i64>| -> Result<(bool, Option<i64>)> {
        let (mut last, mut written) = (None, Ok(()));
        let sql = format!("SELECT {list} FROM {table} NOT INDEXED {order}");
        let read = old.rows(&sql, params_from_iter(from), |row| {
            let values = values(row)?;
            last = row.get(0).ok();
            if written.is_ok() {
                written = new.execute(&insert, params_from_iter(values));
            }
            Ok(())
        });
        written.map(|_| (read.is_ok(), last))
    };
    if *key != ["rowid"] {
        // What lies behind the damage is reached from the other end.
        let is_whole = copy("", None)?.0;
        return Ok(is_whole
            || copy(&format!("ORDER BY {} DESC", key.join(" DESC, ")), None).map(|_| false)?);
    }
    let (mut next, mut skipped, mut is_whole) = (0, 0, true);
    while skipped < MAX_ROWID {
        match copy("WHERE rowid >= ? ORDER BY rowid", Some(next + skipped))? {
            (true, _) => break,
            (false, Some(last)) => (next, skipped) = (last + 1, 0),
            // Row by row at first, then in longer strides, since the damage may reach to the end.
            (false, None) => skipped += 1 + skipped / 256,
        }
        is_whole = false;
    }
    Ok(is_whole)
}

/// Empties each reference to a lost row, and removes the rows that cannot do without it.
fn drop_dangling_references(store: &Store) -> Result<()> {
    let references = r#"
        SELECT format(iif(own."notnull" OR own.pk, 'DELETE FROM %s%.0s', 'UPDATE %s SET %s = NULL'), tables.name, own.name)
               || format(' WHERE %s NOT IN (SELECT id FROM %s) AND %s IS NOT NULL', own.name, keys."table", own.name)
        FROM sqlite_schema AS tables, pragma_foreign_key_list(tables.name) AS keys, pragma_table_info(tables.name) AS own
        WHERE tables.type = 'table' AND own.name = keys."from""#;
    let statements: Vec<String> = store.column(references, [])?;
    loop {
        let revision = store.revision();
        statements.iter().try_for_each(|sql| store.execute(sql, []))?;
        if store.revision() == revision {
            return Ok(());
        }
    }
}

/// Adds an event, and returns the id of its note.
fn note_loss(store: &Store, topic: &str) -> Result<i64> {
    let sql = "INSERT INTO notes (kind, step, topic, at, lane, summary, failed)
               VALUES ('cleanup', 'removed', ?, (SELECT max(coalesce(max(at), 0) + 1, ?) FROM events), 1, ?, 1)";
    let summary = format!("Lost {topic} to damage in the store's file");
    let note = store.insert(sql, (topic, Moment::shown_as(crate::time::now()), summary))?;
    store.execute("INSERT INTO unsealed VALUES (5, ?)", [note]).map(|()| note)
}

/// Then going back takes it for content that was not captured, and restores the rest.
fn note_lost_content(old: &Store, new: &Store) -> Result<()> {
    let note = note_loss(new, "stored content")?;
    let lost = "INSERT OR IGNORE INTO removals SELECT ?1, ?2, 2 WHERE NOT EXISTS (SELECT 1 FROM objects WHERE id = ?1)";
    let mut written = Ok(());
    // The index of ids has pages of its own. If it is damaged too, a read tells what is missing.
    let _ = old.rows("SELECT id FROM objects ORDER BY id", [], |row| {
        if written.is_ok() {
            written = new.execute(lost, params![row.get::<_, Value>(0)?, note]);
        }
        Ok(())
    });
    written
}

/// Or a file whose row is lost would seem new, and one whose content is lost would seem stored.
fn begin_snapshots_anew(store: &Store) -> Result<()> {
    let read = |row: &rusqlite::Row| Ok((row.get::<_, i64>(0)?, row.get::<_, Vec<u8>>(1)?));
    for (lane, root) in store.rows("SELECT id, root FROM lanes", [], read)? {
        if from_bytes(&root).exists() {
            store.execute("DELETE FROM files WHERE lane = ?", [lane])?;
            store.execute("UPDATE lanes SET since = NULL WHERE id = ?", [lane])?;
        }
    }
    let running = "UPDATE checkpoints SET call = json_set(call, '$.gap', 'its snapshot was lost to damage in the store')
                   WHERE open AND call != 'null' AND call ->> 'effect' != 'reads'";
    store.execute(running, [])
}
