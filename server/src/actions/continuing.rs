//! Starts a new session from a checkpoint. No file in the lane is written.

use std::path::Path;

use turnback_protocol::{CompactFirst, ContinueParams, Launch};

use super::notice::{RESUMED, later_changes, list, tell_model};
use super::preview::fresh_target;
use super::resume::{FirstPrompt, Given, launch, resume_at};
use super::{Worker, compact};
use crate::agents::{self, Environment};
use crate::config::CompactWhen;
use crate::error::Result;
use crate::store::{Moment, Store};
use crate::timeline::{Base, Native, Position, Session, Target};
use crate::workspace::LaneRow;

pub struct Continued {
    pub session: Session,
    pub native: Native,
    pub launch: Launch,
    pub compact_first: Option<CompactFirst>,
    pub notes: Vec<String>,
}

pub fn continue_from(
    worker: &mut Worker,
    root: &Path,
    environment: &Environment,
    params: &ContinueParams,
) -> Result<Continued> {
    let prompt = FirstPrompt::new(params.prompt.clone(), &params.attach)?;
    let chosen = params.agent.as_deref().map(agents::named).transpose()?;
    let lane = LaneRow::find(worker.store(), root)?.map(|lane| lane.id);
    let target = fresh_target(worker, |store| {
        Target::find(store, lane, params.session.as_deref(), &params.checkpoint)
    })?;
    let now = worker.tick();
    let (store, parent) = (worker.store(), &target.history.session);
    let point = target.point(params.before);
    // The parent's run may go on, so "the whole run" is pinned to what it is now.
    let position = point.position.map(|position| position.pinned(store)).transpose()?;
    let position = target.history.as_edited_at_head(store, position)?;
    let agent = chosen.map_or(parent.agent.as_str(), |agent| agent.name());
    let session = branch_off(store, parent, agent, position, point.moment, now)?;
    let mut native = resume_at(
        store,
        environment,
        &session,
        position,
        if params.summary { Given::Brief } else { Given::History },
    )?;

    let later = later_changes(store, &target.history, point.moment)?;
    tell_model(store, &mut native, RESUMED, &later)?;
    let mut notes = Vec::new();
    if !later.is_empty() {
        notes.push(format!(
            "No file was changed, so these are not as they were at that point: {}.",
            list(&later)
        ));
    }
    if target.checkpoint.as_ref().is_some_and(|checkpoint| checkpoint.by_subagent) {
        notes.push("A conversation cannot resume inside a subagent, so it resumes before the subagent's start.".into());
    }
    let mut launch = launch(worker, environment, &native, &prompt)?;
    let mut compact_first =
        compact::offer(worker, environment, parent, &session, &native, &prompt)?;
    if let Some(offer) =
        compact_first.take_if(|_| worker.config().continuing.compact_first == CompactWhen::Always)
    {
        notes.push(
            "The context is large and its cache has expired, so it is compacted first.".into(),
        );
        launch = offer.launch;
    }
    Ok(Continued { session, native, launch, compact_first, notes })
}

/// A new session that inherits the conversation up to `position`, and the changes up to `moment`.
pub(super) fn branch_off(
    store: &Store,
    parent: &Session,
    agent: &str,
    position: Option<Position>,
    moment: Moment,
    now: Moment,
) -> Result<Session> {
    let session = Session::add(
        store,
        agent,
        parent.lane,
        Some(Base { session: parent.id, position, moment }),
        now,
    )?;
    if agent == parent.agent {
        Session::learn_limits(store, session.id, parent.limits)?;
    }
    Ok(session)
}
