//! What a person knows a lane by, and what has happened to it.

use std::collections::BTreeSet;
use std::path::Path;

use rusqlite::params;
use serde::{Deserialize, Serialize};
use turnback_protocol::{Colour, LaneEvent, LaneEventKind, LaneState, Process};

use crate::error::{Error, Result};
use crate::store::{ByName, Json, Moment, Store, spelling};
use crate::workspace::{Commits, LaneId, LanePath, LaneRow, Sparse};

const COLOURS: [Colour; 6] =
    [Colour::Blue, Colour::Green, Colour::Orange, Colour::Purple, Colour::Red, Colour::Yellow];

#[derive(Debug, Clone)]
pub struct LaneRecord {
    pub row: LaneRow,
    pub details: LaneDetails,
}

/// Stored as JSON.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaneDetails {
    pub name: String,
    #[serde(default, with = "spelling")]
    pub state: LaneState,
    #[serde(default, with = "spelling")]
    pub colour: Colour,
    pub issue: Option<String>,
    /// Issues that its branches seem to name, and the person has said that they do not.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unlinked: BTreeSet<String>,
    pub source: Option<LaneId>,
    pub base: Option<String>,
    /// Its HEAD has moved, and git has yet to be asked for the base.
    pub may_have_new_base: bool,
    /// Turnback made it, so its first snapshot is what its own work starts from.
    pub forked: bool,
    /// The moment of the source's snapshot that it was filled from.
    pub forked_at: Option<Moment>,
    /// When a bisect last put other files in it. Its own work starts there.
    pub refilled: Moment,
    /// The branch that Turnback made for it.
    pub branch: Option<String>,
    /// The commits at which that branch has stood while the lane was made.
    pub made_at: Vec<String>,
    /// It is half made, or a scratch lane, and goes when this process does.
    #[serde(default, with = "spelling")]
    pub lives_with: Option<Process>,
    /// A bisect has made it, and nobody else has worked in it. No list shows it or its events.
    pub is_scratch: bool,
    /// The ignored paths that it was given, each with the time of its newest change just after.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub supplied: Vec<(LanePath, i64)>,
    /// The moment of the last snapshot of a deleted lane, until its history is removed.
    pub deleted: Option<Moment>,
    /// Its folder went missing while it was archived, and nobody asked for its history to go.
    pub is_kept: bool,
    /// Its folder was last removed by something other than Turnback, so with no last snapshot.
    pub vanished: bool,
    /// As last seen, since git's own record goes with the worktree.
    pub sparse: Option<Sparse>,
    /// How much of HEAD's log has been read.
    pub reflog: Option<u64>,
}

impl LaneRecord {
    pub fn get(store: &Store, id: LaneId) -> Result<Self> {
        Self::of(store, LaneRow::get(store, id)?)
    }

    /// Without those whose history has been removed.
    pub fn all(store: &Store) -> Result<Vec<Self>> {
        let all = LaneRow::all(store)?.into_iter().map(|row| Self::of(store, row));
        let mut all: Vec<_> = all.collect::<Result<_>>()?;
        all.retain(|lane| !lane.is_deleted() || lane.details.deleted.is_some());
        Ok(all)
    }

    fn of(store: &Store, row: LaneRow) -> Result<Self> {
        let sql = "SELECT details FROM lane_details WHERE lane = ?";
        if let Some(Json(details)) = store.row(sql, [row.id], |row| row.get(0))? {
            return Ok(Self { row, details });
        }
        let name = row.root.file_name().unwrap_or_default().to_string_lossy().into();
        let colour = COLOURS[(row.id.0 as usize - 1) % COLOURS.len()];
        Ok(Self { row, details: LaneDetails { name, colour, ..LaneDetails::default() } })
    }

    /// By name, path or branch. A deleted lane counts only if no other fits.
    pub fn find(store: &Store, name: &str) -> Result<Self> {
        let mut all = Self::all(store)?;
        all.retain(|lane| lane.details.lives_with.is_none());
        all.sort_by_key(|lane| (lane.is_deleted(), std::cmp::Reverse(lane.row.id)));
        let given = Path::new(name);
        let path = turnback_platform::path::canonical(given).ok().filter(|_| given.is_absolute());
        let is_on_branch = |lane: &&Self| {
            Commits::open(&lane.row.root)
                .is_some_and(|git| git.head().branch.as_deref() == Some(name))
        };
        let path = path.as_deref().unwrap_or(given);
        let is_named = |lane: &&Self| lane.details.name == name || lane.row.root == path;
        let (deleted, named): (Vec<_>, Vec<_>) =
            all.iter().filter(is_named).partition(|lane| lane.is_deleted());
        if let [one, other, ..] = named[..] {
            let (one, other) = (one.row.root.display(), other.row.root.display());
            return Err(Error::bad_input(
                format!("Several lanes are named {name:?}"),
                format!("Give its branch or its folder, such as {one} or {other}."),
            ));
        }
        let found = named.into_iter().chain(all.iter().filter(is_on_branch)).chain(deleted).next();
        let hint = "`turnback lane list` lists them.";
        found.cloned().ok_or_else(|| Error::not_found(format!("There is no lane {name:?}"), hint))
    }

    /// The lanes whose changes led to this one's files, each up to a moment. It comes first itself.
    pub fn ancestry(store: &Store, id: LaneId) -> Result<Vec<(LaneId, Moment)>> {
        let mut ancestry = vec![(id, Moment::END)];
        while let Some(&(lane, until)) = ancestry.last() {
            let LaneDetails { source, forked_at, .. } = Self::get(store, lane)?.details;
            let Some((source, fork)) = source.zip(forked_at).filter(|(source, _)| *source < lane)
            else {
                break;
            };
            ancestry.push((source, fork.min(until)));
        }
        Ok(ancestry)
    }

    /// It is in use: whole, on disk, and neither archived nor a scratch lane.
    pub fn is_active(&self) -> bool {
        self.details.state == LaneState::Active
            && self.details.lives_with.is_none()
            && self.row.root.exists()
    }

    /// Half-made lanes and scratch lanes are not.
    pub fn is_listed(&self) -> bool {
        self.details.lives_with.is_none() && !self.details.is_scratch
    }

    pub fn is_deleted(&self) -> bool {
        self.details.state == LaneState::Deleted
    }

    /// The moment of the newest snapshot before `moment` that has a checkpoint, or zero.
    pub fn last_checkpoint_before(&self, store: &Store, moment: Moment) -> Result<Moment> {
        let sql =
            "SELECT coalesce(max(after), 0) FROM checkpoints WHERE lane = ? AND live AND after < ?";
        store.value(sql, params![self.row.id, moment])
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        let sql = "INSERT INTO lane_details (lane, details) VALUES (?1, ?2)
                   ON CONFLICT (lane) DO UPDATE SET details = ?2 WHERE details != ?2";
        store.execute(sql, params![self.row.id, Json(&self.details)])
    }

    pub fn add_event(
        &self,
        store: &Store,
        at: Moment,
        kind: LaneEventKind,
        commits: Option<(&str, &str)>,
    ) -> Result<()> {
        let (from, to) = commits.unzip();
        let sql = "INSERT INTO lane_events (lane, at, kind, from_commit, to_commit) VALUES (?, ?, ?, ?, ?)";
        store.execute(sql, params![self.row.id, at, ByName(kind), from, to])
    }

    pub fn events(&self, store: &Store) -> Result<Vec<LaneEvent>> {
        let events = Self::select_events(store, "lane = ? ORDER BY id", self.row.id.0)?;
        Ok(events.into_iter().map(|(.., event)| event).collect())
    }

    pub fn event(store: &Store, id: i64) -> Result<Option<(LaneId, Moment, LaneEvent)>> {
        Ok(Self::select_events(store, "id = ?", id)?.pop())
    }

    fn select_events(
        store: &Store,
        condition: &str,
        key: i64,
    ) -> Result<Vec<(LaneId, Moment, LaneEvent)>> {
        let sql = format!(
            "SELECT lane, at, kind, from_commit, to_commit FROM lane_events WHERE {condition}"
        );
        store.rows(&sql, [key], |row| {
            let (at, ByName(kind)): (Moment, _) = (row.get(1)?, row.get(2)?);
            let time = at.timestamp().to_string();
            Ok((row.get(0)?, at, LaneEvent { time, kind, from: row.get(3)?, to: row.get(4)? }))
        })
    }

    /// Only for a lane in which no session has worked.
    pub fn remove(&self, store: &Store) -> Result<()> {
        store.execute("DELETE FROM notes WHERE lane = ?", [self.row.id])?;
        self.clear(store)?;
        store.execute("DELETE FROM lanes WHERE id = ?", [self.row.id])
    }

    /// Deletes its snapshots, its events and its details.
    pub fn clear(&self, store: &Store) -> Result<()> {
        // Another lane may have reverted work that it landed from this one.
        for table in ["flips", "kept"] {
            let own = "change IN (SELECT id FROM changes WHERE lane = ?)";
            store.execute(&format!("DELETE FROM {table} WHERE {own}"), [self.row.id])?;
        }
        for table in
            ["files", "heads", "flips", "changes", "journals", "lane_details", "lane_events"]
        {
            store.execute(&format!("DELETE FROM {table} WHERE lane = ?"), [self.row.id])?;
        }
        Ok(())
    }
}
