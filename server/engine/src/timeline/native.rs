//! The agent's own sessions, which back a Turnback session, and their transcripts.

use std::path::PathBuf;

use rusqlite::params;
use rusqlite::types::{FromSql, FromSqlResult, ValueRef};
use serde::{Deserialize, Serialize};
use turnback_protocol::Process;

use super::{CheckpointId, NativeId, Position, RunId, SessionId, ThreadId};
use crate::error::Result;
use crate::store::spelling::Spelled;
use crate::store::{Json, Moment, Spelt, Store, select_from};
use crate::workspace::LanePath;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Native {
    pub id: NativeId,
    pub session: SessionId,
    pub agent: String,
    /// The agent's own id.
    pub name: String,
    /// The folder of an imported transcript, which stands for the lane's root.
    pub recorded_in: Option<PathBuf>,
    /// Where it started, which may be below the lane's root.
    pub cwd: Option<PathBuf>,
    /// The end of the history that it was given, where its first own run attaches.
    pub start: Option<Position>,
    /// Its newest run.
    pub run: Option<RunId>,
    pub process: Option<Process>,
    /// Its agent is believed to be running.
    pub open: bool,
    /// A shell that it started may still be running.
    pub background: bool,
    /// What the model is told with its next prompt.
    pub notice: Option<String>,
}

fn stored(path: &Option<PathBuf>) -> Option<LanePath> {
    path.as_deref().map(LanePath::new)
}

/// Reads what [`stored`] gives.
struct Loaded(Option<PathBuf>);

impl FromSql for Loaded {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Ok(Self(Option::<LanePath>::column_result(value)?.map(|path| path.as_path().into_owned())))
    }
}

impl Native {
    pub fn add(store: &Store, session: SessionId, agent: &str, name: &str) -> Result<Self> {
        let id = store.insert(
            "INSERT INTO natives (session, agent, name, start, process, open, background)
             VALUES (?, ?, ?, 'null', 'null', 0, 0)",
            params![session, agent, name],
        )?;
        Self::get(store, NativeId(id))
    }

    pub fn get(store: &Store, id: NativeId) -> Result<Self> {
        let found = Self::select(store, "id = ?", [id])?.pop();
        Ok(found.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    pub fn find(store: &Store, agent: &str, name: &str) -> Result<Option<Self>> {
        Ok(Self::select(store, "agent = ? AND name = ?", [agent, name])?.pop())
    }

    /// Its transcript is never read again.
    pub fn is_forgotten(store: &Store, agent: &str, name: &str) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM forgotten WHERE agent = ? AND name = ?)";
        store.value(sql, [agent, name])
    }

    /// The oldest first.
    pub fn of_session(store: &Store, session: SessionId) -> Result<Vec<Self>> {
        Self::select(store, "session = ? ORDER BY id", [session])
    }

    pub fn all_open(store: &Store) -> Result<Vec<Self>> {
        Self::select(store, "open", [])
    }

    /// The folder in which the conversation at `position` was held.
    pub fn started_in(store: &Store, position: Option<Position>) -> Result<Option<PathBuf>> {
        let run = position.map(|position| position.run);
        let native = Self::select(store, "id = (SELECT native FROM runs WHERE id = ?)", [run])?;
        Ok(native.into_iter().find_map(|native| native.cwd))
    }

    /// Where its next run attaches.
    pub fn tip(&self) -> Option<Position> {
        self.run.map(Position::end_of).or(self.start)
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        let Self { id, run, open, background, notice, .. } = self;
        let (recorded_in, cwd) = (stored(&self.recorded_in), stored(&self.cwd));
        let (start, process) = (Json(self.start), Json(self.process.spell()));
        store.execute(
            "UPDATE natives SET (recorded_in, start, run, process, open, background, notice, cwd)
                 = (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
             WHERE id = ?9 AND (recorded_in, start, run, process, open, background, notice, cwd)
                 IS NOT (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            (recorded_in, start, run, process, open, background, notice, cwd, id),
        )
    }

    select_from!("natives":
        id, session, agent, name, recorded_in as Loaded, start as Json, run, process as Spelt, open,
        background, notice, cwd as Loaded
    );
}

/// How far a transcript has been read. Stored as JSON, so fields may only be added.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Cursor {
    pub offset: u64,
    pub line: u64,
    /// Whatever else the agent's reader has to remember.
    pub state: serde_json::Value,
}

/// The main conversation of a native session, or one subagent's.
#[derive(Debug, Clone, PartialEq)]
pub struct Thread {
    pub id: ThreadId,
    pub native: NativeId,
    /// Empty for the main conversation.
    pub subagent: String,
    pub transcript: Option<PathBuf>,
    pub cursor: Cursor,
    /// Where the next record belongs, unless it says otherwise.
    pub run: Option<RunId>,
    pub checkpoint: Option<CheckpointId>,
    /// The call that started the subagent.
    pub container: Option<CheckpointId>,
    /// Of the last record. Moments that come from a transcript are made to rise.
    pub moment: Moment,
    /// The subagent is working.
    pub alive: bool,
}

impl Thread {
    pub fn find_or_add(store: &Store, native: NativeId, subagent: Option<&str>) -> Result<Self> {
        let key = params![native, subagent.unwrap_or_default()];
        store.execute("INSERT OR IGNORE INTO threads (native, subagent) VALUES (?, ?)", key)?;
        let found = Self::select(store, "native = ? AND subagent = ?", key)?.pop();
        Ok(found.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    pub fn of_native(store: &Store, native: NativeId) -> Result<Vec<Self>> {
        Self::select(store, "native = ?", [native])
    }

    pub fn is_main(&self) -> bool {
        self.subagent.is_empty()
    }

    /// Nests the subagent's checkpoints, past and future, in the call that started it.
    pub fn nest_in(&mut self, store: &Store, container: CheckpointId, run: RunId) -> Result<()> {
        if self.is_main() || self.container.is_some() || (self.alive && self.run > Some(run)) {
            return Ok(());
        }
        store.execute(
            "UPDATE checkpoints SET container = coalesce(container, ?1), run = ?2
             WHERE run = ?3 AND thread = ?4 AND id != ?1",
            params![container, run, self.run, self.id],
        )?;
        (self.container, self.run) = (Some(container), Some(run));
        self.save(store)
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        let Self { id, transcript, cursor, run, checkpoint, container, moment, alive, .. } = self;
        store.execute(
            "UPDATE threads SET (transcript, cursor, run, checkpoint, container, moment, alive)
                 = (?1, ?2, ?3, ?4, ?5, ?6, ?7)
             WHERE id = ?8 AND (transcript, cursor, run, checkpoint, container, moment, alive)
                 IS NOT (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
            (stored(transcript), Json(cursor), run, checkpoint, container, moment, alive, id),
        )
    }

    select_from!("threads":
        id, native, subagent, transcript as Loaded, cursor as Json, run, checkpoint, container,
        moment, alive
    );
}
