//! The rows of the history.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use jiff::ZonedDateTime;
use turnback_engine::agent;
use turnback_engine::error::Result;
use turnback_engine::ledger::{Event, Links, Source};
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::{
    Change, Checkpoint, CheckpointKind, LaneRecord, Note, NoteStep, Owner, Run, Session, headline,
};
use turnback_engine::workspace::LaneId;
use turnback_feed::index::Query;
use turnback_protocol::{EventType, HistoryEvent, Icon, LaneBadge, RunOutcome, Tokens};

use super::{checkpoint, commit, words};

/// Draws events, looking each lane up once.
pub struct EventView<'a> {
    pub(super) store: &'a Store,
    pub(super) now: &'a ZonedDateTime,
    query: Option<&'a Query>,
    lanes: HashMap<LaneId, LaneBadge>,
    pub(super) links: Links<'a>,
}

impl<'a> EventView<'a> {
    pub fn new(store: &'a Store, now: &'a ZonedDateTime, query: Option<&'a Query>) -> Self {
        Self { store, now, query, lanes: HashMap::new(), links: Links::new(store) }
    }

    pub fn draw(&mut self, event: &Event) -> Result<HistoryEvent> {
        let store = self.store;
        let session = event.session.map(|id| Session::get(store, id)).transpose()?;
        let run = event.run.map(|id| Run::get(store, id)).transpose()?;
        let checkpoint = event.checkpoint.map(|id| Checkpoint::get(store, id)).transpose()?;
        let agent = session.as_ref().and_then(agent_title);
        let (icon, description) = match (event.source, &run, &checkpoint) {
            (Source::SessionStart(_), Some(run), _) => {
                (Icon::Session, words::join([agent, Some(run.shown_title())]))
            }
            (_, Some(run), _) if event.kind == EventType::Session => {
                (Icon::SessionEnd, session_end(store, run, agent)?)
            }
            (Source::RunEnd(_), Some(run), _) => (run_icon(run), run_end(store, run, event.at)?),
            (Source::Checkpoint(_), Some(run), Some(checkpoint)) => {
                of_checkpoint(store, checkpoint, run, agent)?
            }
            (Source::Changes(at), ..) => {
                let changes = Change::unowned_at(store, at)?;
                let is_own = changes.iter().any(|change| change.owner == Owner::Person);
                let icon = if is_own { Icon::Person } else { Icon::Edit };
                (icon, removal(store, &changes)?.unwrap_or_default())
            }
            _ if event.failed => (Icon::Failed, String::new()),
            (Source::Note(id), ..) => {
                (icon(event.kind, Note::find(store, id)?.map(|note| note.step)), String::new())
            }
            _ => (icon(event.kind, None), String::new()),
        };
        let excerpt = self.query.map(|query| query.excerpt(store, event)).transpose()?;
        Ok(HistoryEvent {
            id: event.name(),
            kind: event.kind,
            time: event.at.timestamp().to_string(),
            age: words::age(event.at.timestamp()),
            icon,
            label: event.summary.clone(),
            description,
            failed: event.failed,
            lane: self.badge(event.lane)?,
            session: session.map(|session| session.name),
            native_id: checkpoint.as_ref().and_then(checkpoint::call_id),
            checkpoint: checkpoint.map(|checkpoint| checkpoint.name),
            group: None,
            marked_label: self.query.map(|query| query.mark(&event.summary)).unwrap_or_default(),
            excerpt: excerpt.unwrap_or_default(),
        })
    }

    /// The events of those that have one.
    pub fn draw_all(&mut self, sources: impl Iterator<Item = Source>) -> Result<Vec<HistoryEvent>> {
        let mut rows = Vec::new();
        for source in sources {
            if let Some(event) = Event::of(self.store, source)? {
                rows.push(self.draw(&event)?);
            }
        }
        Ok(rows)
    }

    pub(super) fn badge(&mut self, lane: LaneId) -> Result<LaneBadge> {
        if let Entry::Vacant(vacancy) = self.lanes.entry(lane) {
            let details = LaneRecord::get(self.store, lane)?.details;
            vacancy.insert(LaneBadge { name: details.name, colour: details.colour });
        }
        Ok(self.lanes[&lane].clone())
    }
}

pub(super) fn agent_title(session: &Session) -> Option<String> {
    agent::named(&session.agent).ok().map(|agent| agent.title.into())
}

fn icon(kind: EventType, step: Option<NoteStep>) -> Icon {
    match (kind, step.unwrap_or(NoteStep::Unnamed)) {
        (EventType::Worker, NoteStep::WorkerStarted | NoteStep::WorkerFinished) => Icon::Subagent,
        (EventType::Worker, NoteStep::Completed) | (EventType::Check, _) => Icon::Done,
        (EventType::Worker, NoteStep::Cancelled | NoteStep::Rejected) => Icon::Denied,
        (EventType::Worker, _) => Icon::Plan,
        (EventType::Refusal, NoteStep::Allowed | NoteStep::Approved) => Icon::Done,
        (EventType::Refusal, NoteStep::Asked) => Icon::Person,
        (EventType::Refusal, _) => Icon::Denied,
        (EventType::Lane, _) => Icon::Lane,
        (EventType::Cleanup, _) => Icon::Cleanup,
        (EventType::Automation, _) => Icon::Automation,
        (EventType::Pack, _) => Icon::Pack,
        (EventType::Conflict, _) => Icon::Conflict,
        (EventType::Pr, _) => Icon::PullRequest,
        (EventType::Connection, _) => Icon::Connection,
        _ => Icon::Tool,
    }
}

fn run_icon(run: &Run) -> Icon {
    match run.outcome {
        None => Icon::Run,
        Some(RunOutcome::Completed) => Icon::Done,
        Some(RunOutcome::Cancelled) => Icon::Denied,
        Some(RunOutcome::Error | RunOutcome::TimedOut) => Icon::Failed,
    }
}

fn session_end(store: &Store, last: &Run, agent: Option<String>) -> Result<String> {
    let runs = Run::of_session(store, last.session)?;
    let spent = Spent::of(store, runs.iter().filter(|run| run.number <= last.number))?;
    let outcome = last.outcome.map(|outcome| outcome.word().into());
    Ok(words::join([agent, outcome, words::total(spent.tokens), spent.cost.map(words::dollars)]))
}

fn run_end(store: &Store, run: &Run, at: Moment) -> Result<String> {
    Ok(words::join([
        words::total(run.tokens(store)?),
        run.cost(store)?.map(words::dollars),
        words::duration(run.started.timestamp(), at.timestamp()),
        Some(run.shown_title()),
    ]))
}

fn of_checkpoint(
    store: &Store,
    checkpoint: &Checkpoint,
    run: &Run,
    agent: Option<String>,
) -> Result<(Icon, String)> {
    let status = checkpoint.progress();
    let changes = Change::of_checkpoints(store, &[checkpoint.id])?;
    let description = match checkpoint.kind {
        CheckpointKind::Prompt => {
            let state = if run.active { "working" } else { "started" };
            words::join([Some(format!("Run {} {state}", run.number)), agent, run.model.clone()])
        }
        CheckpointKind::Commit => commit::commit(store, checkpoint)?
            .map(|it| {
                words::join([Some(format!("{:.7}", it.sha)), it.branch, Some(headline(&it.author))])
            })
            .unwrap_or_default(),
        _ => {
            let is_file = |it: &&Change| !it.before.is_folder() && !it.after.is_folder();
            let files: HashSet<_> = changes.iter().filter(is_file).map(|it| &it.path).collect();
            let took = words::duration(checkpoint.before.timestamp(), checkpoint.after.timestamp());
            words::join([
                checkpoint
                    .own_check()
                    .map(|check| check.to_string())
                    .or(status.and_then(checkpoint::status_word).map(Into::into)),
                checkpoint.compaction.as_ref().map(checkpoint::tell_compaction),
                (!files.is_empty()).then(|| words::count(files.len(), "file")),
                checkpoint.call.as_ref().and(took),
                removal(store, &changes)?,
            ])
        }
    };
    Ok((checkpoint::icon(checkpoint, status, false), description))
}

fn removal(store: &Store, changes: &[Change]) -> Result<Option<String>> {
    for change in changes {
        if let Some(removal) = change.removal(store)? {
            return Ok(Some(format!("content {}", removal.cause())));
        }
    }
    Ok(None)
}

/// What some runs have used.
#[derive(Default)]
pub(super) struct Spent {
    pub tokens: Tokens,
    pub cost: Option<f64>,
}

impl Spent {
    pub fn of<'a>(store: &Store, runs: impl IntoIterator<Item = &'a Run>) -> Result<Self> {
        let mut spent = Self::default();
        for run in runs {
            let (tokens, more) = (&mut spent.tokens, run.tokens(store)?);
            tokens.input += more.input;
            tokens.cached += more.cached;
            tokens.output += more.output;
            spent.cost =
                spent.cost.into_iter().chain(run.cost(store)?).reduce(|all, one| all + one);
        }
        Ok(spent)
    }
}
