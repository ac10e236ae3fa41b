//! Picks events by what the store knows of them.

use rusqlite::{ToSql, params_from_iter};
use turnback_protocol::EventType;

use super::{Event, EventId};
use crate::error::Result;
use crate::store::spelling::Spelled;
use crate::store::{Json, Moment, Store};
use crate::timeline::SessionId;
use crate::workspace::{LaneId, LanePath};

/// An event must fit every field that is given, and one value of each list.
#[derive(Default)]
pub struct Selection {
    pub among: Option<Vec<EventId>>,
    /// The number of an entry of the ledger.
    pub signed_after: Option<i64>,
    pub only_major: bool,
    pub kinds: Option<Vec<EventType>>,
    /// Leave out the notes that only say again what a prompt or a call has.
    pub without_echoes: bool,
    /// Files, or folders with all that is in them.
    pub paths: Option<Vec<LanePath>>,
    pub lanes: Option<Vec<LaneId>>,
    pub sessions: Option<Vec<SessionId>>,
    /// A word that is no agent's name is taken for part of a model's.
    pub agents: Option<Vec<String>>,
    pub models: Option<Vec<String>>,
    pub since: Option<Moment>,
    pub before: Option<Moment>,
}

/// As much of an event as ordering and counting need.
#[derive(Debug, Clone, Copy)]
pub struct Listed {
    pub id: EventId,
    pub at: Moment,
    pub failed: bool,
    /// What the caller groups by. Zero for none.
    pub group: i64,
}

/// Packs, a call's permission and test result, and the note with which planned work begins.
const NO_ECHO: &str = "NOT EXISTS (
    SELECT 1 FROM events AS own JOIN notes ON own.source = 5 AND notes.id = own.key
    WHERE own.id = events.id AND (notes.kind = 'pack'
        OR (notes.kind IN ('refusal', 'check') AND topic GLOB 'call:*')
        OR (notes.kind = 'worker' AND step = 'created' AND topic = worker)))";

const NOT_IN_SCRATCH_LANE: &str =
    "lane NOT IN (SELECT lane FROM lane_details WHERE details ->> 'is_scratch')";

const BY_AGENT: &str = "run IN (
    SELECT runs.id FROM runs JOIN sessions ON sessions.id = runs.session, json_each(lower(?))
    WHERE agent = value OR (instr(lower(model), value) AND value NOT IN (SELECT agent FROM sessions)))";

const BY_MODEL: &str =
    "run IN (SELECT runs.id FROM runs, json_each(lower(?)) WHERE instr(lower(model), value))";

impl Selection {
    pub fn events(&self, store: &Store) -> Result<Vec<Event>> {
        let (condition, values) = self.condition(store)?;
        Event::select(store, &condition, params_from_iter(values))
    }

    /// Much quicker than [`Selection::events`].
    pub fn list(
        &self,
        store: &Store,
        group: impl Fn(LaneId, Option<SessionId>) -> i64,
    ) -> Result<Vec<Listed>> {
        let (condition, values) = self.condition(store)?;
        // SQLite would look a search's hits up in the table, which has five times the pages.
        let index = if self.among.is_some() { "INDEXED BY listed_events" } else { "" };
        let sql =
            format!("SELECT id, at, failed, lane, session FROM events {index} WHERE {condition}");
        store.rows(&sql, params_from_iter(values), |row| {
            let group = group(row.get(3)?, row.get(4)?);
            Ok(Listed { id: row.get(0)?, at: row.get(1)?, failed: row.get(2)?, group })
        })
    }

    /// On `events`, with one `?` for each value.
    fn condition(&self, store: &Store) -> Result<(String, Vec<Box<dyn ToSql + '_>>)> {
        fn list<'a>(values: Option<impl serde::Serialize + 'a>) -> Option<Box<dyn ToSql + 'a>> {
            values.map(|values| Box::new(Json(values)) as _)
        }
        let number = |value: Option<i64>| value.map(|value| Box::new(value) as _);
        let touching = self.paths.as_ref().map(|paths| touching(store, paths)).transpose()?;
        let parts = [
            ("id IN (SELECT value FROM json_each(?))", list(self.among.as_ref())),
            ("id IN (SELECT value FROM json_each(?))", list(touching)),
            (
                "kind IN (SELECT value FROM json_each(?))",
                list(self.kinds.as_ref().map(Spelled::spell)),
            ),
            ("lane IN (SELECT value FROM json_each(?))", list(self.lanes.as_ref())),
            ("session IN (SELECT value FROM json_each(?))", list(self.sessions.as_ref())),
            (BY_AGENT, list(self.agents.as_ref())),
            (BY_MODEL, list(self.models.as_ref())),
            ("entry > ?", number(self.signed_after)),
            ("at >= ?", number(self.since.map(|moment| moment.0))),
            ("at < ?", number(self.before.map(|moment| moment.0))),
        ];
        let given = parts.into_iter().filter_map(|(part, value)| Some((part, value?)));
        let (mut conditions, values): (Vec<_>, Vec<_>) = given.unzip();
        conditions.insert(0, if self.only_major { "major" } else { "1" });
        conditions.extend(self.lanes.is_none().then_some(NOT_IN_SCRATCH_LANE));
        conditions.extend(self.without_echoes.then_some(NO_ECHO));
        Ok((conditions.join(" AND "), values))
    }
}

fn touching(store: &Store, paths: &[LanePath]) -> Result<Vec<EventId>> {
    let sql =
        "SELECT DISTINCT event FROM event_paths WHERE ? OR path = ? OR (path >= ? AND path < ?)";
    let mut events = Vec::new();
    for path in paths {
        let (is_root, contents) = (path.is_root(), path.contents());
        let values = (is_root, path, contents.start, contents.end);
        events.append(&mut store.column(sql, values)?);
    }
    Ok(events)
}
