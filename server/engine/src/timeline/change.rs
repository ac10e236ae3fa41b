//! The log of changes.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::types::{FromSqlError, ValueRef};
use rusqlite::{Params, params};

use super::{CheckpointId, Edit, LaneRecord, Owner};
use crate::error::Result;
use crate::store::{
    ByName, Json, Moment, Packed, Store, checksum, compress, damaged, decompress, row_id,
};
use crate::workspace::{LaneId, LanePath, Origin, Skip, State};

row_id!(ChangeId);

#[derive(Debug, Clone)]
pub struct Change {
    pub id: ChangeId,
    pub lane: LaneId,
    pub at: Moment,
    pub path: LanePath,
    pub before: State,
    pub after: State,
    pub origin: Origin,
    pub linked: bool,
    pub owner: Owner,
    /// Stands in for `before` and `after` until a rollback has worked them out.
    pub edit: Option<Edit>,
}

impl Change {
    pub fn insert(&self, store: &Store) -> Result<()> {
        Self { id: ChangeId(0), ..self.clone() }.save(store)
    }

    /// Its lane, moment, path and origin stay as they are.
    pub fn save(&self, store: &Store) -> Result<()> {
        let edit = self.edit.as_ref().map(|edit| serde_json::json!(edit).to_string());
        let before = checksum::pack(&self.before, &self.checked(edit.as_deref()))?;
        let edit = edit.map(|edit| compress(edit.as_bytes())).transpose()?;
        store.execute(
            "INSERT INTO changes (id, lane, at, path, before, after, origin, linked, owner, checkpoint, sessions, edit)
             VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)
             ON CONFLICT (id) DO UPDATE SET (before, after, owner, checkpoint, sessions, edit) = (?5, ?6, ?9, ?10, ?11, ?12)",
            params![
                self.id, self.lane, self.at, self.path, before, Packed(self.after), Packed(&self.origin),
                self.linked, ByName(self.owner.kind()), self.owner.checkpoint(), Json(self.owner.sessions()), edit
            ],
        )
    }

    /// What the checksum in `before` covers besides. It is part of the store's format.
    fn checked(&self, edit: Option<&str>) -> Vec<u8> {
        let columns = (self.lane, self.at, &self.path, self.after, &self.origin, self.linked, edit);
        postcard::to_extend(&columns, Vec::with_capacity(128)).expect("they all have a length")
    }

    /// Turns a transcript's edit into an ordinary change, so that it can be put back in effect.
    pub fn resolve(store: &Store, id: ChangeId, before: State, after: State) -> Result<()> {
        let Some(change) = Self::find(store, id)? else { return Ok(()) };
        Self { before, after, edit: None, ..change }.save(store)
    }

    pub fn find(store: &Store, id: ChangeId) -> Result<Option<Self>> {
        Ok(Self::select(store, "id = ?", [id])?.pop())
    }

    /// In the order in which they were stored.
    pub fn next_after(store: &Store, id: ChangeId) -> Result<Option<Self>> {
        Ok(Self::select(store, "id = (SELECT min(id) FROM changes WHERE id > ?)", [id])?.pop())
    }

    /// Those after `from` up to and including `to`, oldest first.
    pub fn between(store: &Store, lane: LaneId, from: Moment, to: Moment) -> Result<Vec<Self>> {
        Self::select(store, "lane = ? AND at > ? AND at <= ?", params![lane, from, to])
    }

    /// Those that were made, or flipped, after `moment`: in the lane, or before a fork in its source.
    pub fn touched_since(store: &Store, lane: LaneId, moment: Moment) -> Result<Vec<Self>> {
        let flipped = "id IN (SELECT change FROM flips WHERE lane = ? AND at > ? AND at <= ?)";
        let mut changes = Vec::new();
        for (lane, until) in LaneRecord::ancestry(store, lane)? {
            changes.extend(Self::select(store, flipped, params![lane, moment, until])?);
            changes.extend(Self::between(store, lane, moment, until)?);
        }
        Ok(Self::in_order(changes))
    }

    /// A garbled index leaves rows out without a word, so going back compares it with the table.
    pub fn check_indexes_since(store: &Store, moment: Moment) -> Result<()> {
        let is_whole = store.value(include_str!("changes-are-indexed.sql"), [moment])?;
        if is_whole { Ok(()) } else { Err(damaged("an index lacks some of its changes")) }
    }

    /// Oldest first, and each once.
    pub(crate) fn in_order(mut changes: Vec<Self>) -> Vec<Self> {
        changes.sort_by_key(|change| (change.at, change.id));
        changes.dedup_by_key(|change| change.id);
        changes
    }

    pub fn of_checkpoints(store: &Store, checkpoints: &[CheckpointId]) -> Result<Vec<Self>> {
        Self::select(store, "checkpoint IN (SELECT value FROM json_each(?))", [Json(checkpoints)])
    }

    /// Whether the person has had some version of a file forgotten.
    pub fn has_forgotten(store: &Store, path: &LanePath) -> Result<bool> {
        if !store.value("SELECT EXISTS (SELECT 1 FROM removals WHERE forgotten)", [])? {
            return Ok(false);
        }
        for state in Self::below(store, path)?.iter().flat_map(|it| [it.before, it.after]) {
            if state.in_store(store)? == State::Skipped(Skip::Forgotten) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Those of a path, and of all in it, in any lane.
    pub fn below(store: &Store, top: &LanePath) -> Result<Vec<Self>> {
        let contents = top.contents();
        let condition = "path = ? OR (path >= ? AND path < ?)";
        Self::select(store, condition, (top, contents.start, contents.end))
    }

    /// Those of one snapshot that no checkpoint owns.
    pub fn unowned_at(store: &Store, at: Moment) -> Result<Vec<Self>> {
        let condition = "lane IN (SELECT id FROM lanes) AND at = ? AND checkpoint IS NULL";
        Self::select(store, condition, [at])
    }

    /// Why the store no longer has one of its two versions, if so.
    pub fn removal(&self, store: &Store) -> Result<Option<Skip>> {
        let Self { before, after, .. } = self.clone().in_store(store)?;
        let mut skips = before.skip().into_iter().chain(after.skip());
        Ok(skips.find(|skip| skip.is_removal()))
    }

    /// For those who read content: a protected file then counts as not captured.
    pub fn without_protection(self) -> Self {
        let [before, after] = [self.before, self.after].map(State::without_protection);
        Self { before, after, ..self }
    }

    /// See [`State::in_store`].
    pub fn in_store(self, store: &Store) -> Result<Self> {
        Ok(Self {
            before: self.before.in_store(store)?,
            after: self.after.in_store(store)?,
            ..self
        })
    }

    /// The lanes in which these checkpoints changed something.
    pub fn lanes_of(store: &Store, checkpoints: &[CheckpointId]) -> Result<BTreeSet<LaneId>> {
        let sql = "SELECT DISTINCT lane FROM changes WHERE checkpoint IN (SELECT value FROM json_each(?))";
        Ok(store.column(sql, [Json(checkpoints)])?.into_iter().collect())
    }

    /// Those that the operation at `moment` flipped.
    pub fn flipped_at(store: &Store, moment: Moment) -> Result<Vec<Self>> {
        Self::select(store, "id IN (SELECT change FROM flips WHERE at = ?)", [moment])
    }

    /// In every lane.
    pub fn of_path(store: &Store, path: &LanePath) -> Result<Vec<Self>> {
        Self::select(store, "path = ?", [path])
    }

    /// The last of those that came before `change`, in every lane.
    pub fn of_path_before(store: &Store, change: &Self, limit: usize) -> Result<Vec<Self>> {
        let condition =
            "id IN (SELECT id FROM changes WHERE path = ? AND at < ? ORDER BY at DESC LIMIT ?)";
        Self::select(store, condition, params![change.path, change.at, limit])
    }

    /// Those that snapshots of one lane have seen after `moment`.
    pub fn of_path_since(
        store: &Store,
        lane: LaneId,
        path: &LanePath,
        moment: Moment,
    ) -> Result<Vec<Self>> {
        let condition = "path = ? AND at > ? AND +lane = ? AND owner != 'rebuilt'";
        Self::select(store, condition, params![path, moment, lane])
    }

    /// The newest after `from`, up to and including `to`.
    pub fn last_of_path(
        store: &Store,
        lane: LaneId,
        path: &LanePath,
        from: Moment,
        to: Moment,
    ) -> Result<Option<Self>> {
        let condition = "path = ? AND at > ? AND at <= ? AND +lane = ?";
        Ok(Self::select(store, condition, params![path, from, to, lane])?.pop())
    }

    pub fn of_path_flipped_at(store: &Store, path: &LanePath, moment: Moment) -> Result<Vec<Self>> {
        let condition = "+path = ? AND id IN (SELECT change FROM flips WHERE at = ?)";
        Self::select(store, condition, params![path, moment])
    }

    /// Some of the removals that the same snapshot found.
    pub fn removals_beside(store: &Store, change: &Self, limit: usize) -> Result<Vec<Self>> {
        let condition =
            "id IN (SELECT id FROM changes WHERE lane = ? AND at = ? AND after = ? LIMIT ?)";
        Self::select(store, condition, (change.lane, change.at, Packed(State::Absent), limit))
    }

    /// Each path's state before the first of `changes` and after the last, where the two differ.
    /// A path that only began to be captured counts as having been that way all along.
    pub fn net<'a>(
        changes: impl IntoIterator<Item = &'a Self>,
    ) -> BTreeMap<LanePath, (State, State)> {
        let mut net = BTreeMap::new();
        for change in changes.into_iter().filter(|change| change.owner != Owner::Nobody) {
            net.entry(change.path.clone()).or_insert((change.before, change.after)).1 =
                change.after;
        }
        net.retain(|_, (before, after)| before != after || before.skip().is_some());
        net
    }

    /// Reads the column `edit`, which was not compressed before format 6.
    pub(crate) fn edit_as_json(column: ValueRef) -> rusqlite::Result<Option<String>> {
        let ValueRef::Blob(data) = column else {
            return Ok(column.as_str_or_null()?.map(Into::into));
        };
        let json = decompress(data).map_err(|error| FromSqlError::Other(error.message.into()))?;
        Ok(Some(String::from_utf8(json).map_err(FromSqlError::other)?))
    }

    fn select(store: &Store, condition: &str, params: impl Params) -> Result<Vec<Self>> {
        let sql = format!(
            "SELECT id, lane, at, path, before, after, origin, linked, owner, checkpoint, sessions, edit
             FROM changes WHERE {condition} ORDER BY at, id"
        );
        store.rows(&sql, params, |row| {
            let (ByName(kind), Json(sessions)) = (row.get(8)?, row.get(10)?);
            let json = Self::edit_as_json(row.get_ref(11)?)?;
            let edit = json.as_deref().map(serde_json::from_str).transpose();
            let change = Self {
                id: row.get(0)?,
                lane: row.get(1)?,
                at: row.get(2)?,
                path: row.get(3)?,
                before: State::Absent,
                after: row.get::<_, Packed<_>>(5)?.0,
                origin: row.get::<_, Packed<_>>(6)?.0,
                linked: row.get(7)?,
                owner: Owner::from_columns(kind, row.get(9)?, sessions),
                edit: edit.map_err(FromSqlError::other)?,
            };
            let checked = change.checked(json.as_deref());
            Ok(Self { before: checksum::unpack(row.get_ref(4)?, &checked)?, ..change })
        })
    }
}
