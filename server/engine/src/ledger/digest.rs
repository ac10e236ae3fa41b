//! What an entry of the ledger vouches for: its event, and the stored rows behind that.
//!
//! Stored entries are checked against this code, so it is part of the store's format. It reads raw
//! columns, which no change of wording or of a Rust type can move.

use rusqlite::types::ValueRef;

use super::{EventId, Source};
use crate::error::Result;
use crate::store::Store;

/// Each takes the event's id.
const EVENT: [&str; 2] = [
    "SELECT salt, source, key, kind, at, lane, session, run, checkpoint, major, failed, summary FROM events WHERE id = ?",
    "SELECT path FROM event_paths WHERE event = ? ORDER BY path",
];

macro_rules! changes {
    ($condition:literal) => {
        concat!(
            "SELECT lane, at, path, before, after, origin, owner, sessions, edit FROM changes WHERE ",
            $condition,
            " ORDER BY id"
        )
    };
}

/// Each takes the source's key.
fn rows_behind(source: Source) -> &'static [&'static str] {
    match source {
        Source::SessionStart(_) => &["SELECT name, agent, lane FROM sessions WHERE id = ?"],
        Source::Lane(_) => &["SELECT lane, at, kind, from_commit, to_commit FROM lane_events WHERE id = ?"],
        Source::Checkpoint(_) => &[
            "SELECT name, session, run, lane, kind, native_id, before, after, live, summary, input, output,
                    thread, container, call, operation, compaction FROM checkpoints WHERE id = ?",
            changes!("checkpoint = ?"),
        ],
        Source::Changes(_) => &[changes!("lane IN (SELECT id FROM lanes) AND at = ? AND checkpoint IS NULL")],
        Source::RunEnd(_) => &[
            "SELECT session, number, title, parent, started, ended, active, model, outcome, failure FROM runs WHERE id = ?",
            "SELECT message, input, cached, output FROM usage WHERE run = ? ORDER BY message",
            "SELECT dollars FROM costs WHERE run = ? ORDER BY dollars",
            "SELECT data FROM records WHERE run = ? ORDER BY thread, id",
        ],
        Source::Note(_) => &[
            "SELECT kind, step, topic, at, lane, session, run, checkpoint, summary, failed, body, worker, issue FROM notes WHERE id = ?",
            "SELECT id, forgotten FROM removals WHERE note = ? ORDER BY id",
        ],
    }
}

pub fn digest(store: &Store, event: EventId, source: Source) -> Result<Vec<u8>> {
    let mut hasher = blake3::Hasher::new();
    let behind = rows_behind(source).iter().map(|sql| (*sql, source.stored().1));
    for (sql, key) in EVENT.map(|sql| (sql, event.0)).into_iter().chain(behind) {
        store.rows(sql, [key], |row| {
            (0..row.as_ref().column_count())
                .try_for_each(|column| row.get_ref(column).map(|value| add(&mut hasher, value)))
        })?;
        hasher.update(b".");
    }
    Ok(hasher.finalize().as_bytes().to_vec())
}

fn add(hasher: &mut blake3::Hasher, value: ValueRef) {
    let (tag, number, bytes): (_, _, &[u8]) = match value {
        ValueRef::Null => (b"n", 0, &[]),
        ValueRef::Integer(number) => (b"i", number as u64, &[]),
        ValueRef::Real(number) => (b"r", number.to_bits(), &[]),
        ValueRef::Text(bytes) => (b"t", bytes.len() as u64, bytes),
        ValueRef::Blob(bytes) => (b"b", bytes.len() as u64, bytes),
    };
    hasher.update(tag).update(&number.to_be_bytes()).update(bytes);
}
