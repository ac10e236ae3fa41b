//! Which events fit a filter, and in what order.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;
use rusqlite::{ToSql, params_from_iter};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use turnback_engine::error::{Error, Result};
use turnback_engine::ledger::{Event, EventId, Query};
use turnback_engine::store::{Json, Moment, Store};
use turnback_engine::timeline::{LaneRecord, Session, issue};
use turnback_engine::workspace::{LanePath, name_in_lane};
use turnback_protocol::{EventType, HistoryFilter};

use super::{Links, dates};

/// A filter with its names looked up.
pub struct Filter {
    pub query: Option<Query>,
    /// On `events`, with one `?` for each value.
    conditions: Vec<&'static str>,
    values: Vec<Box<dyn ToSql>>,
    issues: Option<Vec<String>>,
    workers: Option<Vec<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Grouping {
    None,
    Day,
    Session,
    Lane,
    Issue,
    Worker,
}

/// As much of an event as ordering and counting need.
#[derive(Debug, Clone, Copy)]
pub struct Listed {
    pub id: EventId,
    pub at: Moment,
    pub failed: bool,
    /// The id of its session or lane, its day, or a hash of its issue or worker run. Zero for none.
    pub group: i64,
}

impl Filter {
    /// Relative paths start from `root`.
    pub fn new(
        store: &Store,
        root: &Path,
        wanted: &HistoryFilter,
        now: &ZonedDateTime,
    ) -> Result<Self> {
        let given = |list: &Option<Vec<String>>| list.clone().filter(|list| !list.is_empty());
        let typed = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
        let query = typed(&wanted.text).map(|text| Query::new(&text));
        let issues =
            given(&wanted.issue).map(|all| all.iter().filter_map(|it| issue::typed(it)).collect());
        let workers = given(&wanted.worker);
        let mut filter =
            Self { query, conditions: Vec::new(), values: Vec::new(), issues, workers };
        if let Some(query) = &filter.query {
            filter.add("id IN (SELECT rowid FROM search (?))", query.expression());
        }
        if let Some(types) = given(&wanted.types) {
            let types: Vec<_> = types.iter().map(|name| kind(name)).collect::<Result<_>>()?;
            filter.add("kind IN (SELECT value FROM json_each(?))", Json(types));
        }
        if let Some(files) = given(&wanted.file) {
            let mut events = Vec::new();
            for file in files {
                events.extend(touching(store, &name_in_lane(store, root, &file)?)?);
            }
            filter.add("id IN (SELECT value FROM json_each(?))", Json(events));
        }
        if filter.conditions.is_empty() && wanted.all != Some(true) {
            filter.conditions.push("major");
        }
        if let Some(lanes) = given(&wanted.lane) {
            let lanes = lanes.iter().map(|name| Ok(LaneRecord::find(store, name)?.row.id));
            let lanes: Vec<_> = lanes.collect::<Result<_>>()?;
            filter.add("lane IN (SELECT value FROM json_each(?))", Json(lanes));
        }
        if let Some(sessions) = given(&wanted.session) {
            let sessions =
                sessions.iter().map(|name| Ok(Session::find(store, Some(name), None)?.id));
            let sessions: Vec<_> = sessions.collect::<Result<_>>()?;
            filter.add("session IN (SELECT value FROM json_each(?))", Json(sessions));
        }
        if let Some(agents) = given(&wanted.agent) {
            let by_agent_or_model = "run IN (
                SELECT runs.id FROM runs JOIN sessions ON sessions.id = runs.session, json_each(lower(?))
                WHERE agent = value OR (instr(lower(model), value) AND value NOT IN (SELECT agent FROM sessions)))";
            filter.add(by_agent_or_model, Json(agents));
        }
        if let Some(models) = given(&wanted.model) {
            let by_model = "run IN (SELECT runs.id FROM runs, json_each(lower(?)) WHERE instr(lower(model), value))";
            filter.add(by_model, Json(models));
        }
        if let Some(since) = typed(&wanted.since) {
            filter.add("at >= ?", dates::range(&since, now)?.0);
        }
        if let Some(until) = typed(&wanted.until) {
            filter.add("at < ?", dates::range(&until, now)?.1);
        }
        Ok(filter)
    }

    fn add(&mut self, condition: &'static str, value: impl ToSql + 'static) {
        self.conditions.push(condition);
        self.values.push(Box::new(value));
    }
}

fn kind(name: &str) -> Result<EventType> {
    EventType::deserialize(name.into_deserializer()).map_err(|error: serde::de::value::Error| {
        let known =
            error.to_string().rsplit("expected").next().unwrap_or_default().replace('`', "");
        Error::bad_input(format!("There is no type of event {name:?}"), format!("Give{known}."))
    })
}

fn touching(store: &Store, path: &LanePath) -> Result<Vec<EventId>> {
    let sql =
        "SELECT DISTINCT event FROM event_paths WHERE ? OR path = ? OR (path >= ? AND path < ?)";
    let contents = path.contents();
    store.rows(sql, (path.is_root(), path, contents.start, contents.end), |row| row.get(0))
}

impl Grouping {
    pub const ALL: [(Self, &str, &str); 6] = [
        (Self::None, "none", "No groups"),
        (Self::Day, "day", "By day"),
        (Self::Session, "session", "By session"),
        (Self::Lane, "lane", "By lane"),
        (Self::Issue, "issue", "By issue"),
        (Self::Worker, "worker", "By worker run"),
    ];

    pub fn named(name: Option<&str>) -> Result<Self> {
        let name = name.unwrap_or("none");
        Self::ALL.iter().find(|known| known.1 == name).map(|known| known.0).ok_or_else(|| {
            let known = Self::ALL.map(|known| known.1).join(", ");
            Error::bad_input(
                format!("Events cannot be grouped by {name:?}"),
                format!("Give one of {known}."),
            )
        })
    }
}

/// The newest first. A group stands where its newest event would. An issue or a worker run is a
/// story, and is told from its start.
pub fn list(
    store: &Store,
    filter: &Filter,
    grouping: Grouping,
    zone: &TimeZone,
) -> Result<Vec<Listed>> {
    let is_one_story = filter.issues.is_some() || filter.workers.is_some();
    let has_stories = matches!(grouping, Grouping::Issue | Grouping::Worker);
    let condition = [&["1"], &filter.conditions[..]].concat().join(" AND ");
    let mut listed = if is_one_story || has_stories {
        linked(
            store,
            Event::select(store, &condition, params_from_iter(&filter.values))?,
            filter,
            grouping,
        )?
    } else {
        let group = match grouping {
            Grouping::Session => "coalesce(session, 0)",
            Grouping::Lane => "lane",
            _ => "0",
        };
        // SQLite would look a search's hits up in the table, which has five times the pages.
        let index = if filter.query.is_some() { "INDEXED BY listed_events" } else { "" };
        let sql = format!("SELECT id, at, failed, {group} FROM events {index} WHERE {condition}");
        store.rows(&sql, params_from_iter(&filter.values), |row| {
            Ok(Listed { id: row.get(0)?, at: row.get(1)?, failed: row.get(2)?, group: row.get(3)? })
        })?
    };
    listed.sort_unstable_by_key(|event| Reverse((event.at, event.id)));
    if is_one_story && !has_stories {
        listed.reverse();
    }
    if grouping == Grouping::Day {
        for event in &mut listed {
            let date = zone.to_datetime(event.at.timestamp()).date();
            event.group = i64::from(date.year()) * 1000 + i64::from(date.day_of_year());
        }
    } else if grouping != Grouping::None {
        let mut places = HashMap::new();
        for (place, event) in listed.iter().enumerate() {
            places.entry(event.group).or_insert(place);
        }
        listed.sort_by_key(|event| (has_stories && event.group == 0, places[&event.group]));
    }
    if has_stories {
        let groups = listed.chunk_by_mut(|one, next| one.group == next.group);
        groups.filter(|group| is_one_story || group[0].group != 0).for_each(<[_]>::reverse);
    }
    Ok(listed)
}

/// For a filter or a grouping that needs each event's issue or worker run.
fn linked(
    store: &Store,
    events: Vec<Event>,
    filter: &Filter,
    grouping: Grouping,
) -> Result<Vec<Listed>> {
    let (mut links, mut listed) = (Links::new(store), Vec::new());
    let is_among =
        |wanted: &[String], own: Option<String>| own.is_some_and(|own| wanted.contains(&own));
    let hash = |name: Option<String>| {
        name.map_or(0, |name| {
            (BuildHasherDefault::<DefaultHasher>::new().hash_one(name) | 1) as i64
        })
    };
    for event in events {
        if let Some(issues) = &filter.issues
            && !is_among(issues, links.issue(&event)?)
        {
            continue;
        }
        if let Some(workers) = &filter.workers
            && !is_among(workers, links.worker(&event)?)
        {
            continue;
        }
        let group = match grouping {
            Grouping::None | Grouping::Day => 0,
            Grouping::Session => event.session.unwrap_or_default().0,
            Grouping::Lane => event.lane.0,
            Grouping::Issue => hash(links.issue(&event)?),
            Grouping::Worker => hash(links.worker(&event)?),
        };
        listed.push(Listed { id: event.id, at: event.at, failed: event.failed, group });
    }
    Ok(listed)
}
