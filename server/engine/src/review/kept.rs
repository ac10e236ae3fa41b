//! What the person has accepted.

use std::collections::HashMap;

use rusqlite::params;

use super::hunk::{Hunk, Part};
use crate::error::Result;
use crate::store::{Json, Moment, Store};
use crate::timeline::{Change, ChangeId, CheckpointId, Portion};
use crate::workspace::LaneId;

/// Of those changes of which anything is kept.
pub fn portions(store: &Store, changes: &[ChangeId]) -> Result<HashMap<ChangeId, Portion>> {
    let sql = "SELECT change, is_kept, but_for FROM kept WHERE change IN (SELECT value FROM json_each(?))";
    let read = |row: &rusqlite::Row| {
        let (change, has_rest, Json(but_for)) = row.try_into()?;
        Ok((change, Portion { has_rest, but_for }))
    };
    Ok(store.rows(sql, [Json(changes)], read)?.into_iter().collect())
}

/// The moment up to which all changes in the lane are kept.
pub fn until(store: &Store, lane: LaneId) -> Result<Moment> {
    store.value("SELECT kept_until FROM lanes WHERE id = ?", [lane])
}

pub fn keep_all(store: &Store, lane: LaneId, now: Moment) -> Result<()> {
    store.execute("UPDATE lanes SET kept_until = ? WHERE id = ?", (now, lane))
}

pub fn keep_calls(store: &Store, calls: &[CheckpointId]) -> Result<()> {
    Change::of_checkpoints(store, calls)?
        .iter()
        .try_for_each(|it| save(store, it.id, &Portion::ALL))
}

pub fn keep_hunks(store: &Store, hunks: &[&Hunk]) -> Result<()> {
    for (change, portion, count) in Part::by_change(hunks.iter().flat_map(|hunk| &*hunk.parts)) {
        let earlier = portions(store, &[change])?.remove(&change).unwrap_or(Portion::NONE);
        save(store, change, &earlier.with(&portion).simplified(count))?;
    }
    Ok(())
}

fn save(store: &Store, change: ChangeId, Portion { has_rest, but_for }: &Portion) -> Result<()> {
    let sql = "INSERT OR REPLACE INTO kept (change, is_kept, but_for) VALUES (?, ?, ?)";
    store.execute(sql, params![change, has_rest, Json(but_for)])
}
