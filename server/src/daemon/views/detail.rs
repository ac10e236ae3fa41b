//! All that there is to show of one event.

use jiff::ZonedDateTime;
use serde_json::{Value, json};
use turnback_engine::error::Result;
use turnback_engine::ledger::{Event, Source};
use turnback_engine::store::Store;
use turnback_engine::timeline::{
    CallDetails, Change, Checkpoint, CheckpointKind, Effect, LaneRecord, Note, Run, Session, Target,
};
use turnback_feed::open_conflict;
use turnback_protocol::methods::{DismissConflict, Method};
use turnback_protocol::{
    Action, ActionKind, EventAction, EventDetail, EventType, Fact, FileChange, PreparedRequest,
    Section,
};

use super::event::EventView;
use super::menu::action;
use super::{CheckpointView, commit, files, links, session_detail, words, worker};

/// A patch is drawn for this many files, and cut after this many bytes. `turnback/diff` has it all.
const MAX_PATCHED_FILES: usize = 50;
const MAX_TEXT_BYTES: usize = 1 << 20;

/// Of the notes on one topic, those around the one that is shown.
const MAX_STORY: usize = 50;

pub fn detail(store: &Store, event: &Event, now: &ZonedDateTime) -> Result<EventDetail> {
    let mut view = EventView::new(store, now, None);
    let mut detail = content(&mut view, event)?;
    match event.source {
        Source::Checkpoint(id) if event.kind != EventType::Session => {
            add_actions(store, &Checkpoint::get(store, id)?, &mut detail)?
        }
        Source::Note(id) if let Some(note) = Note::find(store, id)? => {
            around_note(&mut view, &note, &mut detail)?
        }
        _ => {}
    }
    links::add_links(&mut view, event, &mut detail)?;
    detail.sections.retain(|section| !is_empty(section));
    Ok(detail)
}

/// What the event itself holds, without what takes a look at its neighbours. A section may be empty.
pub(super) fn content(view: &mut EventView, event: &Event) -> Result<EventDetail> {
    let (store, now) = (view.store, view.now);
    let row = view.draw(event)?;
    let facts =
        vec![fact("Time", words::time(event.at.timestamp(), now)), fact("Lane", &row.lane.name)];
    let mut detail = EventDetail { event: row, facts, sections: Vec::new(), actions: Vec::new() };
    detail.facts.extend(detail.event.session.as_ref().map(|name| copyable("Session", name)));
    detail.facts.extend(detail.event.checkpoint.as_ref().map(|name| copyable("Checkpoint", name)));
    match event.source {
        _ if let (EventType::Session, Some(id)) = (event.kind, event.session) => {
            session_detail::session(store, id, &mut detail)?
        }
        Source::RunEnd(id) => session_detail::run(store, &Run::get(store, id)?, &mut detail)?,
        Source::Checkpoint(id) => of_checkpoint(view, &Checkpoint::get(store, id)?, &mut detail)?,
        Source::Changes(at) => {
            let changed = files::files(store, &Change::unowned_at(store, at)?)?;
            detail.sections.push(changes(store, changed));
        }
        Source::Lane(id) => of_lane(store, &LaneRecord::get(store, event.lane)?, id, &mut detail)?,
        Source::Note(id) if let Some(note) = Note::find(store, id)? => {
            let body = note.body(store)?;
            detail.facts.extend(body.facts.iter().map(|(label, value)| fact(label, value)));
            detail.sections.extend(body.sections);
        }
        Source::SessionStart(_) | Source::Note(_) => {}
    }
    Ok(detail)
}

pub(super) fn is_empty(it: &Section) -> bool {
    *it == Section { collapsed: it.collapsed, ..Section::titled(&it.title) }
}

fn of_checkpoint(view: &mut EventView, step: &Checkpoint, detail: &mut EventDetail) -> Result<()> {
    let store = view.store;
    match step.kind {
        CheckpointKind::Prompt => {
            session_detail::run(store, &Run::get(store, step.run)?, detail)?;
            detail.actions.clear();
        }
        CheckpointKind::Commit => of_commit(view, step, detail)?,
        _ => {
            let input = step.input_text(store)?;
            let output = step.output_text(store)?.filter(|text| text.trim() != step.summary);
            let changed = files::changed_by(store, &[step.id])?;
            let title = if input.is_some() { "Output" } else { "Text" };
            let mut sections = [
                changes(store, changed),
                text("Input", input.map(words::indented)),
                text(title, output),
            ];
            // A command's output is short beside its patch, and says more.
            if step.effect() == Some(&Effect::Unknown) {
                sections.rotate_left(1);
            }
            detail.sections.extend(sections);
            detail
                .facts
                .extend(step.call.as_ref().and_then(permission).map(|it| fact("Permission", it)));
        }
    }
    Ok(())
}

fn permission(call: &CallDetails) -> Option<String> {
    let answer = match (call.is_allowed(), call.was_asked()) {
        (None, was_asked) => return was_asked.then(|| "asked for".into()),
        (Some(true), true) => "asked for and approved",
        (Some(true), false) => "let through",
        (Some(false), _) => "refused",
    };
    Some(call.decision.as_ref().map_or(answer.into(), |it| format!("{answer} by {}", it.by)))
}

fn add_actions(store: &Store, checkpoint: &Checkpoint, detail: &mut EventDetail) -> Result<()> {
    let session = Session::get(store, checkpoint.session)?;
    let Some(target) = Target::of(store, session.clone(), checkpoint)? else { return Ok(()) };
    let drawn = CheckpointView::new(store, &target)
        .draw(target.checkpoint.as_ref().unwrap_or(checkpoint))?;
    let gaps = drawn.gaps.into_iter().map(|gap| words::join([gap.path, Some(gap.reason)]));
    detail.sections.push(text("Cannot be undone", Some(gaps.collect::<Vec<_>>().join("\n"))));
    let mut actions = drawn.row.actions;
    if checkpoint.kind == CheckpointKind::Commit {
        actions.sort_by_key(|action| action.kind != ActionKind::NewLane);
    }
    actions.insert(0, reveal());
    detail.actions.extend(actions.into_iter().map(|it| at(it, &session, Some(&checkpoint.name))));
    Ok(())
}

fn of_commit(
    view: &mut EventView,
    checkpoint: &Checkpoint,
    detail: &mut EventDetail,
) -> Result<()> {
    let store = view.store;
    if let Some(commit) = commit::commit(store, checkpoint)? {
        detail.facts.insert(0, copyable("Commit", &commit.sha));
        detail.facts.extend(commit.branch.map(|branch| fact("Branch", branch)));
        detail.facts.push(fact("Author", commit.author));
    }
    let steps = checkpoint.steps(store)?;
    let events = view.draw_all(steps.iter().map(|step| Source::Checkpoint(step.id)))?;
    detail.sections.extend([
        text("Message", checkpoint.output_text(store)?),
        changes(store, commit::commit_files(store, checkpoint)?),
        Section { events, ..Section::titled("Steps") },
    ]);
    Ok(())
}

fn of_lane(store: &Store, lane: &LaneRecord, id: i64, detail: &mut EventDetail) -> Result<()> {
    detail.facts.push(copyable("Folder", &lane.row.root.to_string_lossy()));
    if let Some(source) = lane.details.source {
        detail.facts.push(fact("Made from", LaneRecord::get(store, source)?.details.name));
    }
    if let Some((_, _, event)) = LaneRecord::event(store, id)? {
        detail.facts.extend(event.from.map(|sha| copyable("From commit", &sha)));
        detail.facts.extend(event.to.map(|sha| copyable("To commit", &sha)));
    }
    Ok(())
}

fn around_note(view: &mut EventView, note: &Note, detail: &mut EventDetail) -> Result<()> {
    let store = view.store;
    if let Some(id) = note.worker.as_deref().filter(|_| note.kind == EventType::Worker) {
        worker::detail(view, id, detail)?;
    }
    let mut all =
        note.topic.as_ref().map_or(Ok(Vec::new()), |it| Note::about(store, note.kind, it))?;
    all.sort_by_key(|other| other.at);
    let start = all.partition_point(|other| other.at < note.at).saturating_sub(MAX_STORY / 2);
    let story = all.iter().skip(start).take(MAX_STORY);
    let events = view.draw_all(story.map(|other| Source::Note(other.id)))?;
    if events.len() > 1 {
        detail.sections.push(Section { events, ..Section::titled("In order") });
    }
    if open_conflict(store, note)?.is_some() {
        let request = prepare::<DismissConflict>(json!({"event": detail.event.id}));
        detail.actions.push(sending("Dismiss", request));
    }
    if let Some(checkpoint) = note.checkpoint.map(|id| Checkpoint::get(store, id)).transpose()? {
        let is_about_it =
            matches!(note.kind, EventType::Check | EventType::Connection | EventType::Refusal);
        if is_about_it && checkpoint.call.is_some() {
            of_checkpoint(view, &checkpoint, detail)?;
        }
        if is_about_it || note.kind == EventType::Worker {
            return add_actions(store, &checkpoint, detail);
        }
        let session = Session::get(store, checkpoint.session)?;
        detail.actions.push(at(reveal(), &session, Some(&checkpoint.name)));
    }
    Ok(())
}

pub(super) fn reveal() -> Action {
    action(ActionKind::Reveal, "Show in Timeline", None)
}

pub(super) fn at(action: Action, session: &Session, checkpoint: Option<&str>) -> EventAction {
    let (session, checkpoint) = (Some(session.name.clone()), checkpoint.map(Into::into));
    EventAction { action, session, checkpoint, before: false, lane: None, request: None }
}

pub(super) fn prepare<M: Method>(params: Value) -> PreparedRequest {
    PreparedRequest { method: M::NAME.into(), params, confirm: None, input: None }
}

/// An action that is nothing but its request.
pub(super) fn sending(label: &str, request: PreparedRequest) -> EventAction {
    let (action, request) = (action(ActionKind::Request, label, None), Some(request));
    EventAction { action, session: None, checkpoint: None, before: false, lane: None, request }
}

pub(super) fn fact(label: &str, value: impl Into<String>) -> Fact {
    Fact { label: label.into(), value: value.into(), copyable: false }
}

pub(super) fn copyable(label: &str, value: &str) -> Fact {
    Fact { copyable: true, ..fact(label, value) }
}

pub(super) fn text(title: &str, text: Option<String>) -> Section {
    let text = text.filter(|text| !text.trim().is_empty()).map(cut);
    Section { text, ..Section::titled(title) }
}

/// Content that cannot be read must not hide the rest.
pub(super) fn changes(store: &Store, files: Vec<FileChange>) -> Section {
    let patch = files::patch(store, &files[..files.len().min(MAX_PATCHED_FILES)]);
    let patch = patch.ok().filter(|patch| !patch.is_empty()).map(cut);
    Section { files, patch, ..Section::titled("Changes") }
}

fn cut(mut text: String) -> String {
    if text.len() > MAX_TEXT_BYTES {
        let rest = text.split_off(text.floor_char_boundary(MAX_TEXT_BYTES));
        text += &format!("\n… and {} more", words::bytes(rest.len() as u64));
    }
    text
}
