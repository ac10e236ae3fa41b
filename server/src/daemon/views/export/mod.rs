//! Events as a document for other people: their details, the oldest first, without what is private.

mod findings;
mod html;
mod markdown;
mod redaction;
mod scope;

use std::collections::BTreeSet;
use std::path::Path;

use jiff::ZonedDateTime;
use serde::Serialize;
use turnback_engine::error::{Error, ErrorCode, Result};
use turnback_engine::ledger::{Event, Source};
use turnback_engine::store::Store;
use turnback_engine::timeline::Session;
use turnback_engine::{printable, progress, testing};
use turnback_feed::{Filter, Grouping};
use turnback_protocol::{
    EventDetail, EventType, Export, ExportFormat, ExportParams, FileChange, HistoryFilter,
    MAX_FRAME_BYTES,
};

pub use self::findings::findings;
use self::redaction::Redaction;
use self::scope::Scope;
use super::event::EventView;
use super::{detail, run, words};

/// Escaping may double it on the way to the client.
const MAX_BYTES: usize = MAX_FRAME_BYTES / 2;

#[derive(Serialize)]
struct Document {
    title: String,
    /// RFC 3339.
    exported: String,
    /// What it holds, and what it does not.
    summary: String,
    /// Each `age` is a local time, since "5 min ago" would not stay true.
    events: Vec<EventDetail>,
}

pub fn export(
    store: &Store,
    project: &Path,
    filter: &Filter,
    params: &ExportParams,
    now: &ZonedDateTime,
) -> Result<Export> {
    let mut listed = turnback_feed::list(store, filter, Grouping::None, now.time_zone())?;
    listed.sort_by_key(|event| (event.at, event.id));
    if listed.is_empty() {
        let hint = "`turnback history` takes the same filters, and shows what they find.";
        return Err(Error::not_found("There is no event to export", hint));
    }
    let listed = listed.iter().map(|it| Event::get(store, it.id)).collect::<Result<Vec<_>>>()?;
    let scope = Scope::of(store, &params.filter, &listed);
    let mut redaction = Redaction::new(store, project, params)?;
    let (mut view, mut events, mut bytes) = (EventView::new(store, now, None), Vec::new(), 0);
    let total = listed.len();
    progress::stage("Writing the events")?;
    testing::gate("export");
    for (done, event) in listed.into_iter().enumerate() {
        progress::advance(done, total)?;
        let mut detail = detail::content(&mut view, &event)?;
        if let Some(scope) = &scope
            && !scope.narrow(&mut view, &event, &mut detail)?
        {
            continue;
        }
        drop_repetitions(&event, &mut detail, has_every_step(&params.filter));
        detail.actions.clear();
        detail.facts.retain(|fact| !["Time", "Lane"].contains(&fact.label.as_str()));
        detail.event.age = words::time(event.at.timestamp(), now);
        redaction.apply(&event, &mut detail)?;
        detail.sections.retain(|section| !detail::is_empty(section));
        let texts = detail.sections.iter().flat_map(|it| it.text.iter().chain(&it.patch));
        bytes += texts.map(String::len).sum::<usize>();
        require_room(bytes)?;
        events.push(detail);
    }
    // `name` is the heart of the file's name.
    let (mut title, name) = if let Some([session]) = params.filter.session.as_deref() {
        let session = Session::find(store, Some(session), None)?;
        (run::session_heading(store, &session)?, session.name)
    } else {
        let project = project.file_name().unwrap_or_default().display();
        (format!("History of {project}"), format!("history-{}", now.date()))
    };
    redaction.headline(&mut title);
    let summary = format!("{}. {}", words::count(events.len(), "event"), redaction.summary());
    let document = Document { title, exported: now.timestamp().to_string(), summary, events };
    let (text, extension) = match params.format {
        ExportFormat::Markdown => (markdown::write(&document), "md"),
        ExportFormat::Json => (printable::json(&document)?, "json"),
        ExportFormat::Html => (html::write(&document), "html"),
    };
    require_room(text.len())?;
    let message = format!("Exported {}", document.summary);
    Ok(Export { text, name: format!("turnback-{name}.{extension}"), message })
}

fn has_every_step(filter: &HistoryFilter) -> bool {
    let is_empty = |list: &Option<Vec<String>>| list.as_ref().is_none_or(Vec::is_empty);
    filter.all == Some(true)
        && filter.text.is_none()
        && is_empty(&filter.types)
        && is_empty(&filter.file)
}

/// The detail of a session or run repeats what its own events hold.
fn drop_repetitions(event: &Event, detail: &mut EventDetail, has_every_step: bool) {
    let sections = &mut detail.sections;
    match (event.kind, event.source) {
        (EventType::Session, Source::SessionStart(_)) => {
            sections.iter_mut().for_each(|section| section.text = None)
        }
        (EventType::Session, _) => sections.clear(),
        (EventType::Run, Source::Checkpoint(_)) => {
            detail.facts.retain(|fact| fact.copyable);
            sections.retain(|section| section.title == "Prompt");
        }
        (EventType::Run, _) if has_every_step => {
            sections.iter_mut().for_each(|section| (section.text, section.patch) = (None, None))
        }
        _ => {}
    }
}

fn require_room(bytes: usize) -> Result<()> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    let message = format!("The export is over the limit of {} MiB", MAX_BYTES >> 20);
    Err(Error::new(ErrorCode::OverLimit, message, "Export a session, or a few days, at a time."))
}

impl Document {
    /// With one lane, its name on every event would say nothing.
    fn has_several_lanes(&self) -> bool {
        self.events.iter().map(|it| &it.event.lane.name).collect::<BTreeSet<_>>().len() > 1
    }
}

/// What happened to a file, and how much.
fn extent(file: &FileChange) -> String {
    let lines =
        (file.added + file.removed > 0).then(|| format!("+{} −{}", file.added, file.removed));
    words::join([Some(words::wire_name(&file.kind)), lines])
}

/// Whole lines in which no control character is left but tabs and line feeds.
fn block(text: &str) -> String {
    printable::block(&text.replace("\r\n", "\n"))
}
