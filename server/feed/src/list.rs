//! Which events fit a filter, and in what order.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use turnback_engine::error::{Error, Result};
use turnback_engine::ledger::{Event, Links, Listed, Selection};
use turnback_engine::project::Project;
use turnback_engine::store::Store;
use turnback_engine::timeline::{LaneRecord, Session, issue};
use turnback_engine::workspace::{LanePath, name_in_lane};
use turnback_protocol::{EventType, HistoryFilter};

use crate::dates;
use crate::index::{Index, Query};

/// So few hits take no time to count.
const FEW_HITS: usize = 256;

/// A search with more hits looks among this many of the newest events first.
const NEWEST_EVENTS: usize = 2048;

/// A filter with its names looked up.
pub struct Filter {
    pub query: Option<Query>,
    /// How many events the search has not looked at, since the index has yet to take them in.
    pub unsearched: u32,
    /// It leaves older hits out, since it had enough without them.
    pub has_newest_only: bool,
    selection: Selection,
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

impl Filter {
    /// Relative paths start from `root`. A search brings the index up to date while `go_on` says so.
    pub fn new(
        project: &Project,
        store: &Store,
        root: &Path,
        wanted: &HistoryFilter,
        now: &ZonedDateTime,
        go_on: impl Fn() -> bool,
    ) -> Result<Self> {
        let mut filter = Self::before_search(store, root, wanted, now)?;
        filter.search(project, store, go_on).map(|()| filter)
    }

    /// Its text counts once it has been searched for.
    pub fn before_search(
        store: &Store,
        root: &Path,
        wanted: &HistoryFilter,
        now: &ZonedDateTime,
    ) -> Result<Self> {
        let typed = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
        let range = |text| typed(text).map(|text| dates::range(&text, now)).transpose();
        let as_typed = |name: &str| Ok(name.to_owned());
        let mut selection = Selection {
            kinds: each(&wanted.types, kind)?,
            paths: each(&wanted.file, |file| meant_by(store, root, file))?.map(|all| all.concat()),
            lanes: each(&wanted.lane, |name| Ok(LaneRecord::find(store, name)?.row.id))?,
            sessions: each(&wanted.session, |name| Ok(Session::find(store, Some(name), None)?.id))?,
            agents: each(&wanted.agent, as_typed)?,
            models: each(&wanted.model, as_typed)?,
            since: range(&wanted.since)?.map(|range| range.0),
            before: range(&wanted.until)?.map(|range| range.1),
            ..Selection::default()
        };
        let query = typed(&wanted.text).map(|text| Query::new(&text));
        let asks_for_some =
            query.is_some() || selection.kinds.is_some() || selection.paths.is_some();
        selection.only_major = !asks_for_some && wanted.all != Some(true);
        selection.without_echoes =
            query.is_some() && selection.kinds.is_none() && wanted.all != Some(true);
        let issues = each(&wanted.issue, |name| Ok(issue::typed(name)))?;
        let issues = issues.map(|issues| issues.into_iter().flatten().collect());
        let workers = each(&wanted.worker, as_typed)?;
        Ok(Self { query, unsearched: 0, has_newest_only: false, selection, issues, workers })
    }

    pub fn search(
        &mut self,
        project: &Project,
        store: &Store,
        go_on: impl Fn() -> bool,
    ) -> Result<()> {
        self.find(project, store, None, go_on).map(drop)
    }

    /// It may stop once it has more than `wanted` of the newest hits.
    pub fn search_newest(
        &mut self,
        project: &Project,
        store: &Store,
        wanted: usize,
        go_on: impl Fn() -> bool,
    ) -> Result<()> {
        // A story is told from its start.
        if self.issues.is_none() && self.workers.is_none() {
            if self.find(project, store, Some(FEW_HITS), &go_on)? < FEW_HITS {
                return Ok(());
            }
            let newest = Event::newest(store, NEWEST_EVENTS)?;
            let hits =
                self.query.as_ref().and_then(|it| Index::of(project).search_among(it, newest));
            self.selection.among = Some(hits.unwrap_or_default());
            if self.selection.list(store, |_, _| 0)?.len() > wanted {
                self.has_newest_only = true;
                return Ok(());
            }
        }
        self.search(project, store, go_on)
    }

    /// Returns how many hits it has.
    fn find(
        &mut self,
        project: &Project,
        store: &Store,
        limit: Option<usize>,
        go_on: impl Fn() -> bool,
    ) -> Result<usize> {
        let Some(query) = &self.query else { return Ok(0) };
        let found = Index::of(project).find(project, store, query, limit, go_on)?;
        self.unsearched = found.unsearched;
        Ok(self.selection.among.insert(found.events).len())
    }
}

/// That path, or if the project has none, those that end in it: `cart.js` finds `src/cart.js`.
fn meant_by(store: &Store, root: &Path, typed: &str) -> Result<Vec<LanePath>> {
    let path = name_in_lane(store, root, typed)?;
    if path.is_outside() || path.on_disk(root).symlink_metadata().is_ok() {
        return Ok(vec![path]);
    }
    let alike = Event::paths_ending_in(store, &path)?;
    let is_known = alike.iter().any(|known| known.below(&path).is_some());
    Ok(if is_known { vec![path] } else { alike })
}

/// Looks each name up. `None` if none is given.
fn each<T>(
    names: &Option<Vec<String>>,
    look_up: impl Fn(&str) -> Result<T>,
) -> Result<Option<Vec<T>>> {
    let names = names.as_ref().filter(|names| !names.is_empty());
    names.map(|names| names.iter().map(|name| look_up(name)).collect()).transpose()
}

fn kind(name: &str) -> Result<EventType> {
    EventType::deserialize(name.into_deserializer()).map_err(|error: serde::de::value::Error| {
        let known =
            error.to_string().rsplit("expected").next().unwrap_or_default().replace('`', "");
        Error::bad_input(format!("There is no type of event {name:?}"), format!("Give{known}."))
    })
}

impl Grouping {
    pub const ALL: [(Self, &str, &str); 6] = [
        (Self::None, "none", "No groups"),
        (Self::Day, "day", "By day"),
        (Self::Session, "session", "By session"),
        (Self::Lane, "lane", "By lane"),
        (Self::Issue, "issue", "By issue"),
        (Self::Worker, "worker", "By planned work"),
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
    let mut listed = if is_one_story || has_stories {
        linked(store, filter.selection.events(store)?, filter, grouping)?
    } else {
        filter.selection.list(store, |lane, session| match grouping {
            Grouping::Session => session.unwrap_or_default().0,
            Grouping::Lane => lane.0,
            _ => 0,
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
