//! The detail of a worker run, which every note of it shows.

use std::collections::BTreeSet;

use turnback_agents::purpose::Tasks;
use turnback_engine::error::Result;
use turnback_engine::ledger::Source;
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::{Checkpoint, Note, NoteStep, Run, RunId};
use turnback_engine::{time, words};
use turnback_feed::notes::worker::{PLAN, Subagent, Work, subagents};
use turnback_protocol::{EventDetail, EventType, Section, Share};

use super::detail::{fact, text};
use super::event::EventView;
use super::files;

/// Of the files that a subagent changed.
const MAX_NAMED_FILES: usize = 5;

pub fn title(store: &Store, id: &str) -> Result<String> {
    Ok(label(id, Note::of_worker(store, id)?.first().map_or("", |note| &note.summary)))
}

/// `summary` is that of its first note.
pub fn label(id: &str, summary: &str) -> String {
    format!("{id}: {}", summary.split_once(": ").map_or(summary, |(_, title)| title))
}

pub fn detail(view: &mut EventView, id: &str, detail: &mut EventDetail) -> Result<()> {
    let (store, notes) = (view.store, Note::of_worker(view.store, id)?);
    let no_phases = [NoteStep::WorkerStarted, NoteStep::WorkerFinished, NoteStep::Unnamed];
    let is_phase = |note: &&Note| note.kind == EventType::Worker && !no_phases.contains(&note.step);
    let phases: Vec<_> = notes.iter().filter(is_phase).collect();
    let runs: BTreeSet<RunId> = phases.iter().filter_map(|note| note.run).collect();
    let mut works = Vec::new();
    for run in &runs {
        works.extend(Work::load(store, Run::get(store, *run)?)?);
    }
    detail.facts.extend(phases.last().map(|note| fact("State", name(note.step))));
    let intent = runs.first().map(|run| Checkpoint::prompt_of(store, *run)).transpose()?;
    let mut tasks = Tasks::default();
    works.iter().for_each(|work| work.add_tasks(store, &mut tasks));
    let plan = plan(store, &phases)?;
    let repeats_plan = |own: &Section| plan.as_ref().is_some_and(|plan| plan.text == own.text);
    detail.sections.retain(|own| own.title != PLAN || !repeats_plan(own));
    detail.sections.push(text("Intent", intent.flatten()));
    detail.sections.extend(plan);
    detail.sections.push(text("Tasks", Some(tasks.lines())));
    detail.sections.extend(workers(view, &works)?);

    let ends = phases.iter().skip(1).map(|next| Some(next.at)).chain([None]);
    let times = phases.iter().zip(ends).map(|(note, end)| {
        let began = view.now.time_zone().to_datetime(note.at.timestamp()).strftime("%H:%M:%S");
        let took = end.and_then(|end| words::duration(note.at.timestamp(), end.timestamp()));
        fact(name(note.step), words::join([Some(began.to_string()), took]))
    });
    detail.sections.push(Section { facts: times.collect(), ..Section::titled("Phases") });

    let checks = Note::checks_of(store, id, &Vec::from_iter(runs))?;
    let events = view.draw_all(checks.iter().map(|check| Source::Note(check.id)))?;
    detail.sections.push(Section { events, ..Section::titled("Tests") });
    Ok(())
}

/// The last that was approved, or else the last that was proposed.
fn plan(store: &Store, phases: &[&Note]) -> Result<Option<Section>> {
    let approved = phases.iter().rposition(|note| note.step == NoteStep::Approved);
    let until = &phases[..approved.unwrap_or(phases.len())];
    let Some(proposal) = until.iter().rfind(|note| note.step == NoteStep::ApprovalRequested) else {
        return Ok(None);
    };
    let plan = proposal.body(store)?.sections.into_iter().find_map(|section| section.text);
    Ok(Some(text(if approved.is_some() { "Approved plan" } else { "Proposed plan" }, plan)))
}

/// Who did what in which lane, and the tokens of each.
fn workers(view: &mut EventView, works: &[Work]) -> Result<[Section; 2]> {
    let (mut facts, mut shares, mut own) = (Vec::new(), Vec::new(), 0);
    let share =
        |name: &str, amount| Share { label: format!("{name}: {}", words::amount(amount)), amount };
    for work in works {
        let used = work.run.tokens_by_thread(view.store)?;
        own += used.iter().map(|(_, tokens)| tokens).sum::<u64>();
        for subagent in subagents(view.store, work)? {
            let tokens =
                used.iter().find(|(thread, _)| Some(*thread) == subagent.thread).map(|it| it.1);
            own -= tokens.unwrap_or(0);
            shares.extend(tokens.map(|tokens| share(&subagent.task, tokens)));
            facts.push(fact(&subagent.task, deeds(view, &subagent, tokens)?));
        }
    }
    shares.splice(..0, (own > 0).then(|| share("Main agent", own)));
    Ok([
        Section { facts, ..Section::titled("Subagents") },
        Section { bar: shares, ..Section::titled("Tokens") },
    ])
}

fn deeds(view: &mut EventView, subagent: &Subagent, tokens: Option<u64>) -> Result<String> {
    let calls: Vec<_> =
        subagent.steps.iter().filter(|step| step.call.is_some()).map(|call| call.id).collect();
    let changed = files::changed_by(view.store, &calls)?;
    let mut paths: Vec<_> =
        changed.iter().take(MAX_NAMED_FILES).map(|file| file.path.clone()).collect();
    if changed.len() > MAX_NAMED_FILES {
        paths.push(format!("{} more", changed.len() - MAX_NAMED_FILES));
    }
    let until = subagent.ended.map_or_else(time::now, Moment::timestamp);
    Ok(words::join([
        Some(format!("in {}", view.badge(subagent.lane)?.name)),
        Some(words::count(calls.len(), "call")),
        (!paths.is_empty()).then(|| format!("changed {}", paths.join(", "))),
        tokens.map(words::tokens),
        words::duration(subagent.call.before.timestamp(), until),
        subagent.ended.is_none().then(|| "working".into()),
    ]))
}

fn name(phase: NoteStep) -> &'static str {
    match phase {
        NoteStep::Created => "Created",
        NoteStep::Planning => "Planning",
        NoteStep::ApprovalRequested => "Approval requested",
        NoteStep::Approved => "Approved",
        NoteStep::Rejected => "Not approved",
        NoteStep::Validation => "Running tests",
        NoteStep::Completed => "Completed",
        NoteStep::Failed => "Failed",
        NoteStep::Cancelled => "Cancelled",
        _ => "Making changes",
    }
}
