//! Starts a new session from a checkpoint: in the same lane, where no file is written, or in a new one.

use std::path::Path;

use turnback_protocol::{CompactFirst, ContinueParams, Launch};

use super::compact;
use super::notice::{RESUMED, later_changes, tell, tell_model};
use super::replay::{later_prompts, own_launch};
use super::resume::{FirstPrompt, Given, launch, resume_at};
use crate::agent::{self, Environment};
use crate::config::CompactWhen;
use crate::error::{Error, Result};
use crate::lanes::{self, Made, Start};
use crate::project::{Place, Worker};
use crate::record::fresh_target;
use crate::store::{Moment, Store};
use crate::timeline::holdings::lane_seen_from;
use crate::timeline::{
    Base, CheckpointKind, Conversation, LaneRecord, Native, Position, Session, Target,
};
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
    target: Target,
    /// Where the session starts, unless it gets a new lane.
    lane: LaneId,
    agent: String,
    given: Given,
    moment: Moment,
    position: Option<Position>,
    first: FirstPrompt,
    /// A replay's prompts after the first.
    later: Vec<String>,
    is_replay: bool,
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
    params: &ContinueParams,
) -> Result<(Plan<'a>, Option<Start>)> {
    let chosen = params.agent.as_deref().map(agent::named).transpose()?;
    let lane = LaneRow::find(worker.store(), root)?.map(|lane| lane.id);
    let target = fresh_target(worker, |store| {
        Target::find(store, lane, params.session.as_deref(), &params.checkpoint)
    })?;
    // Before a lane is made for it, and before any wait for a transcript.
    if let Some(agent) = chosen.or(agent::named(&target.timeline.session.agent).ok()) {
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
        Conversation::at(store, position)?.require_written()?;
    }
    let mut prompts =
        if params.rerun { later_prompts(store, &target, position)? } else { Vec::new() }
            .into_iter();
    let first = FirstPrompt::new(params.prompt.clone().or(prompts.next()), &params.attach)?;
    if params.rerun && first.text.is_none() {
        return Err(Error::bad_input(
            format!("No prompt follows {}", target.title()),
            "Choose an earlier checkpoint, or give a prompt.",
        ));
    }
    let start = params.lane.as_ref().map(|_| Start::at(store, &target, before)).transpose()?;
    let seen = lane_seen_from(store, &target, lane, point.moment)?;
    let is_in_fork = Some(seen) == lane && seen != target.lane();
    let plan = Plan {
        environment,
        lane: if is_in_fork { seen } else { target.timeline.session.lane },
        agent: chosen.map_or(target.timeline.session.agent.clone(), |agent| agent.name.into()),
        given: if params.summary { Given::Brief } else { Given::History },
        moment: point.moment,
        position: target.timeline.as_edited_at_head(store, position)?,
        first,
        later: prompts.collect(),
        is_replay: params.rerun,
        target,
    };
    Ok((plan, start))
}

fn begin(worker: &mut Worker, plan: Plan, made: Option<Made>) -> Result<Continued> {
    let now = worker.tick();
    let (store, parent) = (worker.store(), &plan.target.timeline.session);
    let lane = made.as_ref().map_or(plan.lane, |made| made.lane.row.id);
    let session = branch_off(store, parent, &plan.agent, lane, plan.position, plan.moment, now)?;
    let mut native = resume_at(store, plan.environment, &session, plan.position, plan.given)?;
    if lane != parent.lane {
        let (old, new) = (LaneRow::get(store, parent.lane)?.root, LaneRow::get(store, lane)?.root);
        let (old, new) = (old.display(), new.display());
        tell(
            store,
            &mut native,
            &format!(
                "This session was forked with Turnback. Its files are now in {new}. Do not use paths in {old}."
            ),
        )?;
    }
    let mut notes = match &made {
        Some(made) => made.notes.clone(),
        None => {
            let mut timeline = plan.target.timeline.clone();
            timeline.session.lane = lane;
            let later = later_changes(store, &timeline, plan.moment)?;
            tell_model(store, &mut native, RESUMED, &later)?;
            let note = format!(
                "No file was changed, so these are not as they were at that point: {}.",
                list(&later)
            );
            (!later.is_empty()).then_some(note).into_iter().collect()
        }
    };
    if plan.is_replay {
        worker.project.companion.brief_replay(
            store,
            &mut native,
            plan.target.lane(),
            plan.moment,
            now,
        )?;
    }
    if plan.target.checkpoint.as_ref().is_some_and(|checkpoint| checkpoint.by_subagent) {
        notes.push("A conversation cannot resume inside a subagent, so it resumes before the subagent's start.".into());
    }

    let mut launch = launch(worker, plan.environment, &native, &plan.first)?;
    let (lane, setup) = made.map(|made| (made.lane, made.setup)).unzip();
    let mut steps: Vec<_> = plan.later.iter().map(|prompt| format!("--then={prompt}")).collect();
    let mut compact_first = None;
    if let Some(mut setup) = setup.flatten() {
        steps.extend(setup.argv.pop().map(|command| format!("--setup={command}")));
        launch.env.extend(setup.env);
    }
    if steps.is_empty() {
        compact_first =
            compact::offer(worker, plan.environment, parent, &session, &native, &plan.first)?;
    } else {
        launch = own_launch(
            worker,
            [vec!["replay".into(), session.name.clone()], steps].concat(),
            &plan.first,
            launch,
        );
    }
    if let Some(offer) =
        compact_first.take_if(|_| worker.config().continuing.compact_first == CompactWhen::Always)
    {
        notes.push(
            "The context is large and its cache has expired, so it is compacted first.".into(),
        );
        launch = offer.launch;
    }
    Ok(Continued { session, native, lane, launch, compact_first, notes })
}

/// A new session that inherits the conversation up to `position`, and the changes up to `moment`.
pub fn branch_off(
    store: &Store,
    parent: &Session,
    agent: &str,
    lane: LaneId,
    position: Option<Position>,
    moment: Moment,
    now: Moment,
) -> Result<Session> {
    let session =
        Session::add(store, agent, lane, Some(Base { session: parent.id, position, moment }), now)?;
    if agent == parent.agent {
        Session::learn_limits(store, session.id, parent.limits)?;
    }
    Ok(session)
}
