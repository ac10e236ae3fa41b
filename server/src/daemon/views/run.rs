//! The rows of sessions and runs.

use turnback_engine::error::Result;
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::{
    Change, Checkpoint, Flips, LaneRecord, Native, Portion, Run, Session, Timeline,
};
use turnback_protocol::{self as wire, Icon, Row, RunOutcome, Tokens};

use super::event::agent_title;
use super::menu::{Subject, actions, bisect, session_actions};
use super::{files, words};

pub fn session(store: &Store, timeline: &Timeline) -> Result<wire::Session> {
    let session = &timeline.session;
    let title = timeline.title();
    let is_own = |run: &Run| run.session == session.id && run.title != Run::COMPACTION;
    let (active, lane) = (timeline.is_active(), LaneRecord::get(store, session.lane)?);
    let parent = session.base.map(|base| Session::get(store, base.session)).transpose()?;
    let head =
        session.head.map(|head| head.pinned(store)).transpose()?.and_then(|head| head.through);
    let context = super::context::meter(store, session)?;
    let description = words::join([
        agent_title(session),
        Some(words::count(timeline.runs.len(), "run")),
        parent.as_ref().filter(|_| timeline.runs.iter().any(is_own)).map(|_| "continued".into()),
        active.then(|| "working".into()),
        context.as_ref().map(|meter| meter.label.clone()),
    ]);
    let row = Row {
        tooltip: format!("{title}\n{description}\nSession {}", session.name),
        // A narrow view cuts off the end, and a fork has its source's title.
        label: match lane.details.source {
            Some(_) => format!("[{}] {title}", lane.details.name),
            None => title.clone(),
        },
        description,
        icon: if active { Icon::Running } else { Icon::Session },
        dimmed: false,
        actions: session_actions(timeline),
    };
    Ok(wire::Session {
        id: session.name.clone(),
        agent: session.agent.clone(),
        native_id: Native::of_session(store, session.id)?.pop().map(|native| native.name),
        title,
        lane: lane.row.root.display().to_string(),
        updated: session.updated.timestamp().to_string(),
        active,
        head: head.map(|head| Checkpoint::get(store, head)).transpose()?.map(|head| head.name),
        parent: parent.map(|parent| parent.name),
        context,
        row,
    })
}

pub fn run(store: &Store, timeline: &Timeline, run: &Run) -> Result<wire::Run> {
    let contents = timeline.contents(store, run)?;
    let steps: Vec<_> =
        contents.checkpoints.iter().filter(|checkpoint| checkpoint.thread.is_some()).collect();
    let changes =
        Change::of_checkpoints(store, &steps.iter().map(|step| step.id).collect::<Vec<_>>())?;
    let (diff, tokens) = (files::summary(&files::files(store, &changes)?), run.tokens(store)?);
    let (active, rolled_back) = (contents.run.active, is_rolled_back(timeline, run));
    let dimmed = rolled_back || (!steps.is_empty() && timeline.at_head(&contents).is_empty());
    // An agent may take a run out of its context and leave its files.
    let flips = Flips::of(store, timeline.session.lane, &changes)?;
    let is_whole = changes.iter().all(|change| *flips.portion(change, Moment::END) == Portion::ALL);
    let is_any_left = changes.iter().any(|change| flips.in_effect(change, Moment::END));
    let state = match (dimmed, is_whole) {
        (true, false) if rolled_back => Some("rolled back"),
        (true, _) => Some("out of context"),
        (false, false) => Some(if is_any_left { "partly undone" } else { "undone" }),
        (false, true) => None,
    };
    let description = words::join([
        active.then(|| "working".into()),
        run.outcome.filter(|it| *it != RunOutcome::Completed).map(|it| it.word().into()),
        words::diff(diff),
        words::total(tokens),
        run.model.clone(),
    ]);
    // In the description, a long prompt would push it out of sight.
    let label =
        state.map_or(label(run), |it| format!("Run {} ({it}): {}", run.number, run.shown_title()));
    let subject = Subject {
        has_snapshot: run.native.is_none() || steps.iter().any(|step| step.has_snapshot),
        is_step: true,
        has_changes: !changes.is_empty(),
        has_output: steps.iter().any(|step| step.output.is_some()),
        ..Subject::default()
    };
    let Tokens { input, cached, output } = tokens;
    let used = format!("Tokens: {input} in, {cached} from the cache, {output} out");
    let failure = run.failure.as_ref().map(|failure| format!("\n{failure}")).unwrap_or_default();
    let row = Row {
        tooltip: format!("{label}\n{description}\n{used}{failure}"),
        label,
        description,
        icon: if active { Icon::Running } else { Icon::Run },
        dimmed,
        actions: [actions(timeline, &subject), vec![bisect(timeline)]].concat(),
    };
    Ok(wire::Run {
        id: format!("run:{}", run.number),
        number: run.number,
        title: run.shown_title(),
        time: run.started.timestamp().to_string(),
        active,
        outcome: run.outcome,
        failure: run.failure.clone(),
        model: run.model.clone(),
        tokens,
        cost: run.cost(store)?,
        diff,
        row,
    })
}

/// The title of its first run, and its agent.
pub fn session_heading(store: &Store, session: &Session) -> Result<String> {
    let title = Run::of_session(store, session.id)?.first().map(Run::shown_title);
    Ok(words::join([title, agent_title(session)]))
}

pub fn is_rolled_back(timeline: &Timeline, run: &Run) -> bool {
    run.native.is_some() && !timeline.is_at_head(run.id)
}

pub fn label(run: &Run) -> String {
    format!("Run {}: {}", run.number, run.shown_title())
}
