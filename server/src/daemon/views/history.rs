//! What surrounds the history's rows: headings, the strip of activity, and the choices of filters.

use std::collections::HashMap;

use jiff::ZonedDateTime;
use turnback_engine::agent;
use turnback_engine::error::Result;
use turnback_engine::ledger::{self, Event, Links, Listed};
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::{LaneRecord, Session, SessionId};
use turnback_engine::workspace::LaneId;
use turnback_feed::{Filter, Grouping};
use turnback_protocol::{Activity, Choice, EventGroup, EventType, Facet, History};

use super::event::EventView;
use super::{run, words, worker};

const STRETCHES: i64 = 48;

/// Older ones are found by grouping.
const MAX_WORKER_CHOICES: usize = 50;

/// No agent is this old, so an earlier time is a transcript's lack of one.
const EARLIEST: Moment = Moment(1_000_000_000_000_000);

const TYPES: &[(EventType, &str)] = &[
    (EventType::Session, "Sessions"),
    (EventType::Run, "Runs"),
    (EventType::Command, "Commands"),
    (EventType::Edit, "Edits by agents"),
    (EventType::Change, "Other changes"),
    (EventType::Commit, "Commits"),
    (EventType::Lane, "Lanes"),
    (EventType::Rollback, "Rollbacks"),
    (EventType::Checkpoint, "Checkpoints by hand"),
    (EventType::Worker, "Planned work and subagents"),
    (EventType::Check, "Test results"),
    (EventType::Automation, "Automations"),
    (EventType::Pack, "Work summaries"),
    (EventType::Conflict, "Conflicts"),
    (EventType::Pr, "Pull requests"),
    (EventType::Connection, "Connections"),
    (EventType::Refusal, "Permissions and refusals"),
    (EventType::Reply, "Replies"),
    (EventType::Tool, "Other calls"),
    (EventType::Context, "Context"),
    (EventType::Cleanup, "Clean-ups"),
];

const DATES: [(&str, &str); 3] =
    [("today", "Today"), ("7d", "Last 7 days"), ("30d", "Last 30 days")];

pub fn history(
    store: &Store,
    filter: &Filter,
    grouping: Grouping,
    (offset, limit): (usize, usize),
    now: &ZonedDateTime,
) -> Result<History> {
    let listed = turnback_feed::list(store, filter, grouping, now.time_zone())?;
    let mut sizes: HashMap<i64, u32> = HashMap::new();
    listed.iter().for_each(|event| *sizes.entry(event.group).or_default() += 1);
    let (mut view, mut events) = (EventView::new(store, now, filter.query.as_ref()), Vec::new());
    let page = listed.get(offset..listed.len().min(offset + limit)).unwrap_or_default();
    for of_group in page.chunk_by(|one, next| one.group == next.group) {
        let first = of_group[0];
        let group = heading(&mut view, grouping, first)?.map(|label| EventGroup {
            id: first.group.to_string(),
            label,
            count: sizes[&first.group],
        });
        for each in of_group {
            let event = view.draw(&Event::get(store, each.id)?)?;
            events.push(turnback_protocol::HistoryEvent { group: group.clone(), ..event });
        }
    }
    let pending = ledger::pending(store)? + filter.unsearched;
    let message = if pending > 0 {
        "The history is still being indexed."
    } else if filter.query.as_ref().is_some_and(|query| query.is_empty()) {
        "Nothing was found. Only letters and digits are searched for."
    } else if Event::any(store)? {
        "Nothing was found."
    } else {
        "Nothing has been recorded here yet."
    };
    Ok(History {
        events,
        total: listed.len() as u32,
        is_count_skipped: filter.has_newest_only,
        activity: activity(&listed, now),
        facets: facets(store)?,
        groupings: Grouping::ALL.iter().map(|(_, value, label)| choice(value, label)).collect(),
        pending,
        message: listed.is_empty().then(|| message.into()),
    })
}

fn heading(view: &mut EventView, grouping: Grouping, event: Listed) -> Result<Option<String>> {
    let whole = || Event::get(view.store, event.id);
    Ok(Some(match grouping {
        Grouping::None => return Ok(None),
        Grouping::Day => words::day(event.at.timestamp(), view.now),
        Grouping::Lane => view.badge(LaneId(event.group))?.name,
        Grouping::Issue => view.links.issue(&whole()?)?.unwrap_or("No issue".into()),
        Grouping::Worker => match view.links.worker(&whole()?)? {
            Some(id) => worker::title(view.store, &id)?,
            None => "Outside any planned work".into(),
        },
        Grouping::Session if event.group == 0 => "Outside any session".into(),
        Grouping::Session => {
            run::session_heading(view.store, &Session::get(view.store, SessionId(event.group))?)?
        }
    }))
}

fn activity(listed: &[Listed], now: &ZonedDateTime) -> Vec<Activity> {
    let dated = || listed.iter().enumerate().filter(|(_, event)| event.at > EARLIEST);
    let times = || dated().map(|(_, event)| event.at.0);
    let Some((start, end)) = times().min().zip(times().max()) else { return Vec::new() };
    let length = (end - start) / STRETCHES + 1;
    let empty = Activity { label: String::new(), count: 0, failures: 0, offset: None };
    let mut strip = vec![empty; STRETCHES as usize];
    for (offset, event) in dated() {
        let stretch = &mut strip[((event.at.0 - start) / length) as usize];
        stretch.count += 1;
        stretch.failures += u32::from(event.failed);
        stretch.offset.get_or_insert(offset as u32);
    }
    for (index, stretch) in (0..).zip(&mut strip) {
        let from = now.time_zone().to_datetime(Moment(start + index * length).timestamp());
        stretch.label = words::join([
            Some(from.strftime("%a %-d %b %H:%M").to_string()),
            Some(words::count(stretch.count as usize, "event")),
            (stretch.failures > 0).then(|| format!("{} failed", stretch.failures)),
        ]);
    }
    strip
}

fn facets(store: &Store) -> Result<Vec<Facet>> {
    let facet = |name: &str, label: &str, choices| Facet {
        name: name.into(),
        label: label.into(),
        multiple: name != "since",
        choices,
    };
    let types = TYPES.iter().map(|(kind, label)| choice(&words::wire_name(kind), label));
    let lanes = LaneRecord::all(store)?;
    let lanes = lanes.iter().filter(|lane| lane.is_listed()).map(|lane| {
        let deleted = if lane.is_deleted() { " (deleted)" } else { "" };
        choice(&lane.row.root.to_string_lossy(), &format!("{}{deleted}", lane.details.name))
    });
    let names = Session::agents_and_models(store)?;
    let agents =
        names.iter().map(|name| choice(name, agent::named(name).map_or(name, |it| it.title)));
    let issues = Links::issues(store)?.into_iter().map(|issue| choice(&issue, &issue));
    let workers = Links::workers(store, MAX_WORKER_CHOICES)?;
    let workers = workers.iter().map(|(id, summary)| choice(id, &worker::label(id, summary)));
    let stories = [
        facet("issue", "Issue", issues.collect()),
        facet("worker", "Planned work", workers.collect()),
    ];
    let mut facets = vec![
        facet("type", "Type", types.collect()),
        facet("lane", "Lane", lanes.collect()),
        facet("since", "Date", DATES.iter().map(|(value, label)| choice(value, label)).collect()),
        facet("agent", "Agent or model", agents.collect()),
    ];
    facets.extend(stories.into_iter().filter(|facet| !facet.choices.is_empty()));
    Ok(facets)
}

fn choice(value: &str, label: &str) -> Choice {
    Choice { value: value.into(), label: label.into() }
}
