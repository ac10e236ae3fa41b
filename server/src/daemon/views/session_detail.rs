//! The details of a session and of a run.

use serde_json::json;
use turnback_engine::error::Result;
use turnback_engine::store::Store;
use turnback_engine::timeline::{
    Checkpoint, CheckpointKind, Native, Run, RunContents, Session, SessionId, Timeline,
};
use turnback_engine::workspace::LaneRow;
use turnback_protocol::{
    ActionKind, EventAction, EventDetail, PreparedRequest, Section, Share, methods,
};

use super::detail::{at, changes, fact, prepare, reveal, text};
use super::event::{Spent, agent_title};
use super::menu::{action, busy};
use super::{files, words};

pub fn session(store: &Store, id: SessionId, detail: &mut EventDetail) -> Result<()> {
    let timeline = Timeline::load(store, Session::get(store, id)?)?;
    let session = &timeline.session;
    let own: Vec<_> =
        timeline.runs.iter().filter(|run| run.session == id && run.native.is_some()).collect();
    let Some(first) = own.first() else { return Ok(()) };
    detail.facts.push(fact("Runs", own.len().to_string()));
    summarise(store, session, &own, detail)?;
    detail.sections.push(starting_context(store, &timeline, first)?);
    let mut transcript = String::new();
    for run in timeline.runs.iter() {
        transcript += &spoken(store, &timeline.contents(store, run)?)?;
    }
    detail.sections.push(text("Transcript", Some(transcript)));

    let start = format!("run:{}", first.number);
    // From the prompt itself, a client can ask `turnback/show` what a replay sends first.
    let opening = timeline.contents(store, first)?;
    let prompt = opening.conversation().find(|it| it.kind == CheckpointKind::Prompt);
    let from = prompt.map_or(&start, |prompt| &prompt.name);
    let replay = super::run(store, &timeline, first)?.row.actions.into_iter();
    let replay = replay.filter(|action| action.kind == ActionKind::Replay).map(|replay| {
        let replay = action(replay.kind, "Replay This Session", replay.disabled.as_deref());
        EventAction { before: true, ..at(replay, session, Some(from)) }
    });
    let forget = PreparedRequest {
        confirm: Some("Remove this session's conversation and checkpoints for good? Your files, their stored versions, commits and your own checkpoints stay. So does the agent's own transcript.".into()),
        ..prepare::<methods::Forget>(json!({"session": session.name, "confirmed": true}))
    };
    let busy = busy(&timeline);
    detail.actions.extend(replay);
    detail.actions.extend([
        at(reveal(), session, Some(&start)),
        at(action(ActionKind::Export, "Export", None), session, None),
        EventAction {
            request: Some(forget),
            ..at(action(ActionKind::Request, "Forget This Session", busy), session, None)
        },
    ]);
    Ok(())
}

pub fn run(store: &Store, run: &Run, detail: &mut EventDetail) -> Result<()> {
    let timeline = Timeline::load(store, Session::get(store, run.session)?)?;
    let contents = timeline.contents(store, run)?;
    let steps = contents.checkpoints.iter().filter(|checkpoint| checkpoint.thread.is_some());
    let changed = files::changed_by(store, &steps.map(|step| step.id).collect::<Vec<_>>())?;
    let reply = contents.conversation().rfind(|it| it.kind == CheckpointKind::Reply);
    detail.sections.push(text("Prompt", Checkpoint::prompt_of(store, run.id)?));
    summarise(store, &timeline.session, &[run], detail)?;
    detail.sections.extend([
        text("Reply", reply.and_then(|it| it.output).map(|id| store.get_text(id)).transpose()?),
        changes(store, changed),
    ]);
    let name = format!("run:{}", run.number);
    let actions = [reveal()].into_iter().chain(super::run(store, &timeline, run)?.row.actions);
    detail.actions.extend(actions.map(|action| at(action, &timeline.session, Some(&name))));
    Ok(())
}

/// Agent, models, outcome, cost and tokens.
fn summarise(store: &Store, of: &Session, runs: &[&Run], detail: &mut EventDetail) -> Result<()> {
    let Some(last) = runs.last() else { return Ok(()) };
    let mut models: Vec<_> = runs.iter().filter_map(|run| run.model.clone()).collect();
    models.dedup();
    let Spent { tokens, cost } = Spent::of(store, runs.iter().copied())?;
    let outcome = if last.active { Some("working") } else { last.outcome.map(|it| it.word()) };
    let facts = [
        ("Agent", agent_title(of)),
        ("Model", (!models.is_empty()).then(|| models.join(", "))),
        ("Outcome", outcome.map(Into::into)),
        ("Cause", last.failure.clone()),
        ("Cost", cost.map(words::dollars)),
    ];
    detail.facts.extend(facts.into_iter().filter_map(|(label, value)| Some(fact(label, value?))));
    let shares = [("in", tokens.input), ("from the cache", tokens.cached), ("out", tokens.output)];
    let bar = shares.into_iter().filter(|(_, amount)| *amount > 0);
    let bar = bar
        .map(|(what, amount)| Share { label: format!("{} {what}", words::amount(amount)), amount });
    detail.sections.push(Section { bar: bar.collect(), ..Section::titled("Tokens") });
    Ok(())
}

fn starting_context(store: &Store, timeline: &Timeline, first: &Run) -> Result<Section> {
    let session = &timeline.session;
    let folder = first.native.map(|id| Native::get(store, id)).transpose()?.and_then(|it| it.cwd);
    let head = LaneRow::head_at(store, session.lane, first.started)?;
    let inherited = timeline.runs.iter().filter(|run| run.session != session.id).count();
    let parent = session.base.map(|base| Session::get(store, base.session)).transpose()?;
    let measured = Checkpoint::first_measured(store, first.id)?;
    let conversation = parent.map_or("empty".into(), |parent| {
        format!("{} of session {}", words::count(inherited, "run"), parent.name)
    });
    let facts = [
        ("Folder", folder.map(|folder| folder.display().to_string())),
        ("Git", head.map(|head| head.to_string())),
        ("Conversation", Some(conversation)),
        ("First request", measured.and_then(|it| it.context_tokens).map(words::tokens)),
    ];
    Ok(Section {
        facts: facts.into_iter().filter_map(|(label, value)| Some(fact(label, value?))).collect(),
        ..text("Starting context", Checkpoint::prompt_of(store, first.id)?)
    })
}

/// Prompts and replies in full, and a line for each call.
fn spoken(store: &Store, contents: &RunContents) -> Result<String> {
    let mut text = String::new();
    for item in contents.conversation() {
        let said = || item.output_text(store).map(Option::unwrap_or_default);
        text += &match item.kind {
            CheckpointKind::Prompt => {
                format!("You (run {}): {}\n\n", contents.run.number, said()?.trim())
            }
            CheckpointKind::Reply => format!("Agent: {}\n\n", said()?.trim()),
            CheckpointKind::Reasoning => continue,
            _ => format!("    {}\n\n", item.label()),
        };
    }
    Ok(text)
}
