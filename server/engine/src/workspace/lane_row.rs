//! Lanes as the store has them, which can be read without loading their files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rusqlite::params;

use super::index::Index;
use super::{Head, LaneId, LanePath, Location, State};
use crate::error::Result;
use crate::store::{Moment, Store};

#[derive(Debug, Clone)]
pub struct LaneRow {
    pub id: LaneId,
    pub root: PathBuf,
    /// The moment of the first snapshot.
    pub since: Option<Moment>,
}

impl LaneRow {
    pub fn all(store: &Store) -> Result<Vec<Self>> {
        store.rows("SELECT id, root, since FROM lanes", [], Self::read)
    }

    pub fn get(store: &Store, id: LaneId) -> Result<Self> {
        let row = store.row("SELECT id, root, since FROM lanes WHERE id = ?", [id], Self::read)?;
        Ok(row.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    pub fn find(store: &Store, root: &Path) -> Result<Option<Self>> {
        let sql = "SELECT id, root, since FROM lanes WHERE root = ?";
        store.row(sql, [LanePath::new(root)], Self::read)
    }

    pub fn find_or_add(store: &Store, root: &Path) -> Result<LaneId> {
        if let Some(lane) = Self::find(store, root)? {
            return Ok(lane.id);
        }
        store.insert("INSERT INTO lanes (root) VALUES (?)", [LanePath::new(root)]).map(LaneId)
    }

    /// A snapshot of a lane that cannot be listed fails. One that is gone is merely empty.
    pub fn can_be_read(&self) -> bool {
        let failure = std::fs::read_dir(&self.root).err();
        failure.is_none_or(|error| error.kind() == std::io::ErrorKind::NotFound)
    }

    fn read(row: &rusqlite::Row) -> rusqlite::Result<Self> {
        let root = row.get::<_, LanePath>(1)?.as_path().into_owned();
        Ok(Self { id: row.get(0)?, root, since: row.get(2)? })
    }

    /// What a path holds in the newest snapshot.
    pub fn state(store: &Store, lane: LaneId, path: &LanePath) -> Result<State> {
        let is_named_only = Location::at(&Self::get(store, lane)?.root).is_named_only();
        Index::state_of(store, lane, is_named_only, path).map(State::unless_unread)
    }

    /// The newest snapshot, without the paths outside the lane.
    pub fn states(store: &Store, lane: LaneId) -> Result<BTreeMap<LanePath, State>> {
        let index = Index::load(store, lane, false)?;
        Ok(index
            .tree(&LanePath::ROOT)
            .map(|(path, entry)| (path.clone(), entry.state.unless_unread()))
            .collect())
    }

    /// The lanes whose first snapshot has left files that are still to be read.
    pub fn with_unread_files(store: &Store) -> Result<Vec<LaneId>> {
        store.column("SELECT id FROM lanes WHERE has_unread", [])
    }

    pub fn set_has_unread(store: &Store, lane: LaneId, has_unread: bool) -> Result<()> {
        store.execute("UPDATE lanes SET has_unread = ? WHERE id = ?", (has_unread, lane))
    }

    /// When git's HEAD came to the commit that it is at, if a snapshot has seen it there.
    pub fn head_reached(store: &Store, lane: LaneId, commit: &str) -> Result<Option<Moment>> {
        let sql = "SELECT min(at) FROM heads WHERE lane = ?1 AND at >
                   (SELECT coalesce(max(at), 0) FROM heads WHERE lane = ?1 AND commit_id IS NOT ?2)";
        store.value(sql, params![lane, commit])
    }

    pub fn commit_at(store: &Store, lane: LaneId, moment: Moment) -> Result<Option<String>> {
        Ok(Self::head_at(store, lane, moment)?.and_then(|head| head.commit))
    }

    /// Where git's HEAD stood at a moment.
    pub fn head_at(store: &Store, lane: LaneId, moment: Moment) -> Result<Option<Head>> {
        store.row(
            "SELECT commit_id, branch FROM heads WHERE lane = ? AND at <= ? ORDER BY at DESC LIMIT 1",
            params![lane, moment],
            |row| Ok(Head { commit: row.get(0)?, branch: row.get(1)?, is_rebasing: false }),
        )
    }
}

/// A file has the same name in every lane.
pub fn name_in_lane(store: &Store, root: &Path, typed: &str) -> Result<LanePath> {
    let path = super::resolve_above(&root.join(super::unspell(typed)));
    let roots = LaneRow::all(store)?.into_iter().map(|lane| lane.root).chain([root.to_owned()]);
    let inside = roots.filter_map(|root| Some(LanePath::new(path.strip_prefix(root).ok()?)));
    Ok(inside.min_by_key(|path| path.as_bytes().len()).unwrap_or_else(|| LanePath::new(&path)))
}
