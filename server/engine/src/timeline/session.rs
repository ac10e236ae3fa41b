//! One conversation with one agent.

use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{Position, SessionId};
use crate::error::{Error, Result};
use crate::store::{Json, Moment, Store, select_from};
use crate::workspace::LaneId;

#[derive(Debug, Clone)]
pub struct Session {
    pub id: SessionId,
    /// The id that people see.
    pub name: String,
    /// Empty for the session that holds a lane's marks and commits before any agent ran.
    pub agent: String,
    pub lane: LaneId,
    pub base: Option<Base>,
    /// `None` before the first prompt.
    pub head: Option<Position>,
    /// When its agent last worked, or else when it was made.
    pub updated: Moment,
    pub limits: Limits,
}

/// The point of another session from which a continuation starts.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Base {
    pub session: SessionId,
    pub position: Option<Position>,
    /// That session's changes up to here count as the continuation's too.
    pub moment: Moment,
}

/// The size of the context in tokens, as far as the agent tells.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    pub window: Option<u64>,
    /// Where the agent compacts by itself.
    pub compacts_at: Option<u64>,
}

const HAS_RUNS: &str = "EXISTS (SELECT 1 FROM runs WHERE session = sessions.id)";

/// When the last prompt, reply or call began. Closing a terminal, a commit, a rollback and a
/// checkpoint by hand also add to a session, but are no work of its agent's.
const LAST_WORK: &str = "coalesce(
    (SELECT before FROM checkpoints WHERE session = sessions.id AND thread IS NOT NULL
     ORDER BY after DESC LIMIT 1),
    updated) AS worked";

impl Session {
    pub fn add(
        store: &Store,
        agent: &str,
        lane: LaneId,
        base: Option<Base>,
        now: Moment,
    ) -> Result<Self> {
        let name = store.new_name("sessions")?;
        let head = base.and_then(|base| base.position);
        let id = store.insert(
            "INSERT INTO sessions (name, agent, lane, base, head, updated) VALUES (?, ?, ?, ?, ?, ?)",
            params![name, agent, lane, Json(base), Json(head), now],
        )?;
        Self::get(store, SessionId(id))
    }

    pub fn get(store: &Store, id: SessionId) -> Result<Self> {
        let found = Self::select(store, "id = ?", [id])?.pop();
        Ok(found.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    /// By Turnback's id, the start of it, or the agent's own; with no name, the latest.
    pub fn find(store: &Store, name: Option<&str>, lane: Option<LaneId>) -> Result<Self> {
        let Some(name) = name else {
            return Self::latest(store, lane)?.ok_or_else(Self::none_recorded);
        };
        let condition = "name = ?1 OR id IN (SELECT session FROM natives WHERE name = ?1)";
        let hint = "`turnback sessions` lists them.";
        let missing = || Error::not_found(format!("There is no session {name:?} here"), hint);
        let mut found = Self::select(store, condition, [name])?;
        if found.is_empty() && name.len() >= Store::SHORTEST_NAME {
            found = Self::select(store, "name > ? AND name < ?", [name, &format!("{name}g")])?;
            if found.len() > 1 {
                let message = format!("Several sessions begin with {name:?}");
                return Err(Error::bad_input(message, "Give more of the id."));
            }
        }
        found.pop().ok_or_else(missing)
    }

    pub fn none_recorded() -> Error {
        Error::not_found(
            "No session has been recorded in this folder",
            "Run `turnback setup` to record new sessions, or `turnback import` to read earlier ones.",
        )
    }

    /// Other lanes count only if no agent has a session in `lane`.
    pub fn latest(store: &Store, lane: Option<LaneId>) -> Result<Option<Self>> {
        let own = lane.map(|lane| Self::latest_in(store, lane)).transpose()?.flatten();
        if own.as_ref().is_some_and(|own| !own.agent.is_empty()) {
            return Ok(own);
        }
        let others = format!("{HAS_RUNS} AND agent != '' ORDER BY worked DESC LIMIT 1");
        Ok(Self::select(store, &others, [])?.pop().or(own))
    }

    /// The lane's own latest, where one with a run of its own comes first.
    pub fn latest_in(store: &Store, lane: LaneId) -> Result<Option<Self>> {
        let condition = format!(
            "lane = ? AND (base != 'null' OR {HAS_RUNS}) ORDER BY agent != '' DESC, {HAS_RUNS} DESC, worked DESC LIMIT 1"
        );
        Ok(Self::select(store, &condition, [lane])?.pop())
    }

    /// Those with something to show, the most recently active first, and their total number.
    pub fn page(store: &Store, offset: usize, limit: usize) -> Result<(Vec<Self>, u32)> {
        let shown = format!("(base != 'null' OR {HAS_RUNS})");
        let page = format!("{shown} ORDER BY worked DESC LIMIT ? OFFSET ?");
        let total = store.value(&format!("SELECT count(*) FROM sessions WHERE {shown}"), [])?;
        Ok((Self::select(store, &page, [limit, offset])?, total))
    }

    pub fn move_head(store: &Store, id: SessionId, head: Option<Position>) -> Result<()> {
        let sql = "UPDATE sessions SET head = ?1 WHERE id = ?2 AND head != ?1";
        store.execute(sql, params![Json(head), id])
    }

    pub fn set_base(store: &Store, id: SessionId, base: Base) -> Result<()> {
        let sql = "UPDATE sessions SET base = ? WHERE id = ? AND base = 'null'";
        store.execute(sql, params![Json(base), id])
    }

    /// What `limits` does not tell stays as it was.
    pub fn learn_limits(store: &Store, id: SessionId, limits: Limits) -> Result<()> {
        let known = Self::get(store, id)?.limits;
        let limits = Limits {
            window: limits.window.or(known.window),
            compacts_at: limits.compacts_at.or(known.compacts_at),
        };
        if limits != known {
            store.execute("UPDATE sessions SET limits = ? WHERE id = ?", (Json(limits), id))?;
        }
        Ok(())
    }

    /// The clock goes on from the newest of these moments.
    pub fn touch(store: &Store, id: SessionId, moment: Moment) -> Result<()> {
        let sql = "UPDATE sessions SET updated = ?1 WHERE id = ?2 AND updated < ?1";
        store.execute(sql, params![moment, id])
    }

    /// The sessions that may be changing files in a lane: with an active run, or a background shell.
    pub fn working_in(store: &Store, lane: LaneId) -> Result<Vec<SessionId>> {
        let sql = "SELECT id FROM sessions WHERE lane = ? AND id IN (
                       SELECT session FROM runs WHERE active
                       UNION SELECT session FROM natives WHERE open AND background)";
        store.column(sql, [lane])
    }

    pub fn any_worked_in(store: &Store, lane: LaneId) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM sessions WHERE lane = ?1)
                       OR EXISTS (SELECT 1 FROM checkpoints WHERE lane = ?1)";
        store.value(sql, [lane])
    }

    select_from!("sessions":
        id, name, agent, lane, base as Json, head as Json, updated = LAST_WORK, limits as Json
    );
}
