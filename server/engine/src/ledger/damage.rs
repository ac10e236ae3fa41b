//! Finds damage that SQLite does not: rows that make no sense, and a store that has lost its end.

use super::event::{Event, EventId};
use crate::error::Result;
use crate::project::Worker;
use crate::store::{Store, Unreadable};
use crate::timeline::{
    Change, ChangeId, Checkpoint, CheckpointId, LaneRecord, Native, NativeId, Note, NoteId, Run,
    RunId, Session, SessionId, StoredRecord, Thread,
};
use crate::workspace::{LaneId, LaneRow, Repository, each_present};

type CanBeRead = fn(&Store, i64) -> bool;

/// For each table, whether the row with a rowid can be read.
const READERS: &[(&str, CanBeRead)] = &[
    ("lanes", |store, id| {
        LaneRow::get(store, LaneId(id)).is_ok() && Repository::stored(store, LaneId(id)).is_ok()
    }),
    ("threads", |store, id| Thread::select(store, "id = ?", [id]).is_ok()),
    ("lane_details", |store, id| LaneRecord::get(store, LaneId(id)).is_ok()),
    ("changes", |store, id| Change::find(store, ChangeId(id)).is_ok()),
    ("sessions", |store, id| Session::get(store, SessionId(id)).is_ok()),
    ("natives", |store, id| Native::get(store, NativeId(id)).is_ok()),
    ("runs", |store, id| Run::get(store, RunId(id)).is_ok()),
    ("checkpoints", |store, id| Checkpoint::get(store, CheckpointId(id)).is_ok()),
    ("records", |store, id| StoredRecord::get(store, id).is_ok()),
    ("notes", |store, id| Note::find(store, NoteId(id)).is_ok()),
    ("events", |store, id| Event::get(store, EventId(id)).is_ok()),
];

pub fn unreadable_rows(store: &Store) -> Result<Vec<Unreadable>> {
    let mut found = Vec::new();
    for &(table, can_be_read) in READERS {
        let ids = store.column(&format!("SELECT rowid FROM {table}"), [])?;
        let unreadable = ids.into_iter().filter(|id| !can_be_read(store, *id));
        found.extend(unreadable.map(|id| Unreadable { table, rowid: Some(id) }));
    }
    if each_present(store, |_, _, _| ()).is_err() {
        found.push(Unreadable { table: "files", rowid: None });
    }
    Ok(found)
}

/// As after damage to the write-ahead log, or with a backup. Going back over that is no full success.
pub fn notice_lost_end(worker: &Worker) -> Result<()> {
    let store = worker.store();
    if !store.has_lost_end()? {
        return Ok(());
    }
    worker.project.problems.report(format!(
        "{} has lost its newest part. `turnback import` reads the agents' transcripts again.",
        store.path().display()
    ));
    store.execute_script(
        "UPDATE checkpoints SET call = json_set(call, '$.gap', 'the store has lost what was recorded after it')
         WHERE id IN (SELECT max(id) FROM checkpoints WHERE kind = 'tool' AND session IN (
             SELECT session FROM natives WHERE open UNION SELECT id FROM (SELECT id, max(updated) FROM sessions)
         ) GROUP BY session)",
    )
}
