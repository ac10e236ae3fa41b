//! One row of the history.

use rusqlite::{Params, params};
use turnback_protocol::EventType;

use crate::error::{Error, Result};
use crate::store::{ByName, Moment, Store, row_id};
use crate::timeline::{CheckpointId, RunId, SessionId, Source};
use crate::workspace::{LaneId, LanePath};

row_id!(EventId);

#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    /// Zero until it is stored.
    pub id: EventId,
    pub source: Source,
    pub kind: EventType,
    pub at: Moment,
    pub lane: LaneId,
    pub session: Option<SessionId>,
    pub run: Option<RunId>,
    pub checkpoint: Option<CheckpointId>,
    /// It is listed without being asked for.
    pub major: bool,
    pub failed: bool,
    pub summary: String,
}

impl Event {
    pub fn new(source: Source, kind: EventType, at: Moment, lane: LaneId) -> Self {
        let (id, session, run, checkpoint, failed, summary) = Default::default();
        Self { id, source, kind, at, lane, session, run, checkpoint, major: true, failed, summary }
    }

    /// The id that people see.
    pub fn name(&self) -> String {
        format!("e{}", self.id.0)
    }

    pub fn find(store: &Store, name: &str) -> Result<Self> {
        let id = name.strip_prefix('e').and_then(|number| number.parse::<i64>().ok());
        let message = format!("There is no event {name:?} in this project");
        let found = Self::select(store, "id = ?", [id])?.pop();
        found.ok_or_else(|| Error::not_found(message, "`turnback history --all` lists them."))
    }

    pub fn get(store: &Store, id: EventId) -> Result<Self> {
        let found = Self::select(store, "id = ?", [id])?.pop();
        Ok(found.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    /// `None` if that entry of the ledger is not its newest, or it has gone.
    pub fn as_signed(store: &Store, id: EventId, entry: i64) -> Result<Option<Self>> {
        Ok(Self::select(store, "id = ? AND entry = ?", (id, entry))?.pop())
    }

    /// Those that a list has first.
    pub fn newest(store: &Store, count: usize) -> Result<Vec<EventId>> {
        store.column("SELECT id FROM events ORDER BY at DESC, id DESC LIMIT ?", [count])
    }

    pub fn any(store: &Store) -> Result<bool> {
        store.value("SELECT EXISTS (SELECT 1 FROM events)", [])
    }

    /// Those that it changed or names.
    pub fn paths(&self, store: &Store) -> Result<Vec<LanePath>> {
        store.column("SELECT path FROM event_paths WHERE event = ?", [self.id])
    }

    /// The paths of events that end in these names, or lie in a folder that does.
    pub fn paths_ending_in(store: &Store, names: &LanePath) -> Result<Vec<LanePath>> {
        let sql = "SELECT DISTINCT path FROM event_paths WHERE instr('/' || path || '/', '/' || ? || '/')";
        store.column(sql, [names])
    }

    pub fn of(store: &Store, source: Source) -> Result<Option<Self>> {
        Ok(Self::select(store, "source = ? AND key = ?", source.stored())?.pop())
    }

    /// Stores it under its id, or under a new one. `entry` is the number of its entry in the ledger.
    pub fn insert(&mut self, store: &Store, entry: i64) -> Result<()> {
        let (source, key) = self.source.stored();
        self.id = EventId(store.insert(
            "INSERT INTO events (id, source, key, kind, at, lane, session, run, checkpoint, major, failed, summary, salt, entry)
             VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, randomblob(16), ?)",
            params![
                self.id, source, key, ByName(self.kind), self.at, self.lane, self.session, self.run,
                self.checkpoint, self.major, self.failed, self.summary, entry
            ],
        )?);
        Ok(())
    }

    pub(crate) fn select(store: &Store, condition: &str, params: impl Params) -> Result<Vec<Self>> {
        let sql = format!(
            "SELECT source, key, id, kind, at, lane, session, run, checkpoint, major, failed, summary
             FROM events WHERE {condition}"
        );
        store.rows(&sql, params, |row| {
            Ok(Self {
                source: Source::read(row)?,
                id: row.get(2)?,
                kind: row.get::<_, ByName<_>>(3)?.0,
                at: row.get(4)?,
                lane: row.get(5)?,
                session: row.get(6)?,
                run: row.get(7)?,
                checkpoint: row.get(8)?,
                major: row.get(9)?,
                failed: row.get(10)?,
                summary: row.get(11)?,
            })
        })
    }
}
