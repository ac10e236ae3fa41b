//! Starts a new session from a checkpoint: in the same lane, where no file is written, or in a new one.

use std::path::Path;

use turnback_protocol::{CompactFirst, ContinueParams, Launch};

use super::compact;
use super::notice::{RESUMED, later_changes, tell, tell_model};
use super::replay::later_prompts;
use super::resume::{FirstPrompt, Given, launch, own_launch, require_saved, resume_at};
use crate::agent::{self, Environment};
use crate::config::CompactWhen;
use crate::error::{Error, Result};
use crate::lanes::{self, Made, Start};
use crate::project::{Place, Worker};
use crate::record::fresh_target;
use crate::timeline::holdings::lane_seen_from;
use crate::timeline::{Base, CheckpointKind, Conversation, LaneRecord, Native, Session, Target};
use crate::words::list;
use crate::workspace::{LaneId, LaneRow};

pub struct Continued {
    pub session: Session,
    pub native: Native,
    pub lane: Option<LaneRecord>,
    pub launch: Launch,
    pub compact_first: Option<CompactFirst>,
    pub notes: Vec<String>,
}

/// A request with its names looked up.
struct Plan<'a> {
    environment: &'a Environment,
    params: &'a ContinueParams,
    target: Target,
    /// Where the session starts, unless it gets a new lane.
    lane: LaneId,
    agent: String,
    base: Base,
    first: FirstPrompt,
    /// A replay's prompts after the first.
    later: Vec<String>,
}

pub fn continue_from(
    place: &Place,
    environment: &Environment,
    params: &ContinueParams,
) -> Result<Continued> {
    let Place { project, root } = place;
    let _room = project.room_for_repair()?;
    let (plan, start) = project.run(|worker| plan(worker, root, environment, params))?;
    match start.zip(params.lane.as_ref()) {
        Some((start, wanted)) => lanes::make(project, &start, wanted, None, |worker, made| {
            begin(worker, plan, Some(made))
        }),
        None => project.run(|worker| begin(worker, plan, None)),
    }
}

/// Also returns what the new lane starts from, if one is asked for.
fn plan<'a>(
    worker: &mut Worker,
    root: &Path,
    environment: &'a Environment,
    params: &'a ContinueParams,
) -> Result<(Plan<'a>, Option<Start>)> {
    let chosen = params.agent.as_deref().map(agent::named).transpose()?;
    let lane = LaneRow::find(worker.store(), root)?.map(|lane| lane.id);
    let target = fresh_target(worker, |store| {
        Target::find(store, lane, params.session.as_deref(), &params.checkpoint)
    })?;
    // Before a lane is made for it, and before any wait for a transcript.
    let continuing = chosen.or(agent::named(&target.timeline.session.agent).ok());
    if let Some(agent) = continuing {
        agent.require_resume()?;
    }
    let store = worker.store();
    // To replay from a prompt is to send that prompt again.
    let is_prompt =
        target.checkpoint.as_ref().is_some_and(|found| found.kind == CheckpointKind::Prompt);
    let before = params.before || (params.rerun && is_prompt);
    let point = target.point(before);
    // The parent's run may go on, so "the whole run" is pinned to what it is now.
    let position = point.position.map(|position| position.pinned(store)).transpose()?;
    if !params.summary && chosen.is_none_or(|agent| agent.name == target.timeline.session.agent) {
        let conversation = Conversation::at(store, position)?;
        conversation.require_written()?;
        continuing.map_or(Ok(()), |agent| require_saved(store, agent, &conversation))?;
    }
    let prompts = if params.rerun { later_prompts(store, &target, position)? } else { Vec::new() };
    let mut prompts = prompts.into_iter();
    let first = FirstPrompt::new(params.prompt.clone().or(prompts.next()), &params.attach)?;
    if params.rerun && first.text.is_none() {
        let hint = "Choose an earlier checkpoint, or give a prompt.";
        return Err(Error::bad_input(format!("No prompt follows {}", target.title()), hint));
    }
    if let Some(agent) = continuing.filter(|it| it.is_part_of_editor && prompts.len() > 0) {
        let message = format!("{} cannot be sent one prompt after another", agent.title);
        let hint = "Continue without the later prompts, or replay them with another agent.";
        return Err(Error::bad_input(message, hint));
    }
    let start = params.lane.as_ref().map(|_| Start::at(store, &target, before)).transpose()?;
    let seen = lane_seen_from(store, &target, lane, point.moment)?;
    let is_in_fork = Some(seen) == lane && seen != target.lane();
    let parent = &target.timeline.session;
    let lane = if is_in_fork { seen } else { parent.lane };
    let agent = chosen.map_or(parent.agent.clone(), |agent| agent.name.into());
    let position = target.timeline.as_edited_at_head(store, position)?;
    let base = Base { session: parent.id, position, moment: point.moment };
    let later = prompts.collect();
    Ok((Plan { environment, params, target, lane, agent, base, first, later }, start))
}

fn begin(worker: &mut Worker, plan: Plan, made: Option<Made>) -> Result<Continued> {
    let Plan { environment, params, target, base, first, .. } = &plan;
    let now = worker.tick();
    let (store, parent) = (worker.store(), &target.timeline.session);
    let lane = made.as_ref().map_or(plan.lane, |made| made.lane.row.id);
    let session = Session::add(store, &plan.agent, lane, Some(*base), now)?;
    if session.agent == parent.agent {
        Session::learn_limits(store, session.id, parent.limits)?;
    }
    let given = if params.summary { Given::Brief } else { Given::History };
    let mut native = resume_at(store, environment, &session, base.position, given)?;
    if lane != parent.lane {
        let (old, new) = (LaneRow::get(store, parent.lane)?.root, LaneRow::get(store, lane)?.root);
        let (old, new) = (old.display(), new.display());
        let moved = format!("Its files are now in {new}. Do not use paths in {old}.");
        tell(store, &mut native, &format!("This session was forked with Turnback. {moved}"))?;
    }
    let mut notes = made.as_ref().map_or(Vec::new(), |made| made.notes.clone());
    if made.is_none() {
        let mut timeline = target.timeline.clone();
        timeline.session.lane = lane;
        let later = later_changes(store, &timeline, base.moment)?;
        tell_model(store, &mut native, RESUMED, &later)?;
        if !later.is_empty() {
            let note = "No file was changed, so these are not as they were at that point";
            notes.push(format!("{note}: {}.", list(&later)));
        }
    }
    if params.rerun {
        let companion = &worker.project.companion;
        companion.brief_replay(store, &mut native, target.lane(), base.moment, now)?;
    }
    if target.checkpoint.as_ref().is_some_and(|checkpoint| checkpoint.by_subagent) {
        notes.push("A conversation cannot resume inside a subagent, so it resumes before the subagent's start.".into());
    }

    let mut launch = launch(worker, environment, &native, first)?;
    let (lane, setup) = made.map(|made| (made.lane, made.setup)).unzip();
    let mut steps: Vec<_> = plan.later.iter().map(|prompt| format!("--then={prompt}")).collect();
    let mut compact_first = None;
    if let Some(mut setup) = setup.flatten() {
        steps.extend(setup.argv.pop().map(|command| format!("--setup={command}")));
        launch.env.extend(setup.env);
    }
    if steps.is_empty() {
        compact_first = compact::offer(worker, environment, parent, &session, &native, first)?;
    } else {
        let arguments = [vec!["replay".into(), session.name.clone()], steps].concat();
        launch = own_launch(worker, arguments, first, launch);
    }
    let always_compacts = worker.config().continuing.compact_first == CompactWhen::Always;
    if always_compacts && let Some(offer) = compact_first.take() {
        let note = "The context is large and its cache has expired, so it is compacted first.";
        notes.push(note.into());
        launch = offer.launch;
    }
    Ok(Continued { session, native, lane, launch, compact_first, notes })
}
