//! Notes the sources of events as Turnback writes them, for sealing.
//!
//! The triggers are temporary, and so belong to the worker's connection alone. What another program
//! writes is not noted, is never signed, and makes `verify` fail.

use crate::error::Result;
use crate::store::Store;

/// Each kind of write, and the sources that it touches. The numbers are those of `Source::stored`.
const TRIGGERS: &[(&str, &[&str])] = &[
    ("INSERT ON runs", &["0, new.session", "4, new.id"]),
    ("UPDATE ON runs", &["4, new.id"]),
    ("DELETE ON runs", &["0, old.session", "4, old.id"]),
    ("UPDATE ON natives WHEN old.open != new.open", &[LAST_RUN_OF_SESSION]),
    ("INSERT ON usage", &["4, new.run"]),
    ("UPDATE ON usage", &["4, new.run"]),
    ("INSERT ON costs", &["4, new.run"]),
    ("UPDATE ON costs", &["4, new.run", "4, old.run"]),
    ("INSERT ON records WHEN new.run IS NOT NULL", &["4, new.run"]),
    ("UPDATE ON records WHEN new.run IS NOT NULL", &["4, new.run"]),
    ("INSERT ON checkpoints", &["2, new.id", "4, new.run"]),
    ("UPDATE ON checkpoints", &["2, new.id", "4, new.run", "4, old.run"]),
    ("DELETE ON checkpoints", &["2, old.id"]),
    ("INSERT ON changes", &[NEW_CHANGE]),
    ("UPDATE ON changes", &[NEW_CHANGE, OLD_CHANGE]),
    ("DELETE ON changes", &[OLD_CHANGE]),
    ("INSERT ON lane_events", &["1, new.id"]),
    ("DELETE ON lane_events", &["1, old.id"]),
    ("INSERT ON notes", &["5, new.id"]),
    ("UPDATE ON notes", &["5, new.id"]),
    ("DELETE ON notes", &["5, old.id"]),
];

const LAST_RUN_OF_SESSION: &str =
    "4, id FROM runs WHERE session = new.session AND native IS NOT NULL ORDER BY id DESC LIMIT 1";

/// A change belongs to its checkpoint, or else to the unowned changes of its snapshot.
const NEW_CHANGE: &str = "iif(new.checkpoint IS NULL, 3, 2), coalesce(new.checkpoint, new.at)";
const OLD_CHANGE: &str = "iif(old.checkpoint IS NULL, 3, 2), coalesce(old.checkpoint, old.at)";

/// Makes this connection note what it writes from here on.
pub fn note_writes(store: &Store) -> Result<()> {
    let note = |source| format!("INSERT INTO unsealed SELECT {source} ON CONFLICT DO NOTHING;");
    TRIGGERS.iter().enumerate().try_for_each(|(number, (write, sources))| {
        let notes: String = sources.iter().map(note).collect();
        let sql = format!("CREATE TEMP TRIGGER write_{number} AFTER {write} BEGIN {notes} END");
        store.execute_script(&sql)
    })
}
