//! Resumes a conversation from a point, by writing a new native session. No file in the lane is written.

use std::path::Path;

use turnback_protocol::{ContinueParams, Launch};

use super::Worker;
use super::preview::fresh_target;
use crate::agents::{self, Conversation, Environment, Start};
use crate::error::{Context, Error, ErrorCode, Result};
use crate::rollback;
use crate::store::{Moment, Store};
use crate::timeline::{
    Base, Change, Flips, Native, Position, Session, Target, Thread, Transcript, headline,
};
use crate::workspace::{LanePath, LaneRow};

pub(super) const STILL_THERE: &str = "This conversation was resumed from an earlier point with Turnback. These files are not as they were at that point";

const MAX_PATHS_NAMED: usize = 20;

pub struct Continued {
    pub session: Session,
    pub native: Native,
    pub launch: Launch,
    pub notes: Vec<String>,
}

pub fn continue_from(
    worker: &mut Worker,
    root: &Path,
    environment: &Environment,
    params: &ContinueParams,
) -> Result<Continued> {
    let lane = LaneRow::find(worker.store(), root)?.map(|lane| lane.id);
    let target = fresh_target(worker, |store| {
        Target::find(store, lane, params.session.as_deref(), &params.checkpoint)
    })?;
    let now = worker.tick();
    let (store, parent) = (worker.store(), &target.history.session);
    let point = target.point(params.before);
    // The parent's run may go on, so "the whole run" is pinned to what it is now.
    let position = point.position.map(|position| position.pinned(store)).transpose()?;
    let base = Base { session: parent.id, position, moment: point.moment };
    let session = Session::add(store, &parent.agent, parent.lane, Some(base), now)?;
    let (mut native, launch) =
        resume_at(store, environment, &session, position, params.prompt.as_deref())?;

    let later = later_changes(store, &target, point.moment)?;
    let later: Vec<_> = later.iter().collect();
    tell_model(&mut native, STILL_THERE, &later);
    native.save(store)?;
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
    Ok(Continued { session, native, launch, notes })
}

/// Writes a native session that holds the conversation at `position`. The caller saves the `Native`.
pub(super) fn resume_at(
    store: &Store,
    environment: &Environment,
    session: &Session,
    position: Option<Position>,
    prompt: Option<&str>,
) -> Result<(Native, Launch)> {
    if session.agent.is_empty() {
        return Err(Error::new(
            ErrorCode::NotRecorded,
            "These checkpoints were made by hand, and have no conversation",
            "Choose a checkpoint in an agent's session.",
        ));
    }
    let agent = agents::named(&session.agent)?;
    let Transcript { records, calls } = Transcript::at(store, position)?;
    let cwd = Native::started_in(store, position)?
        .filter(|cwd| cwd.is_dir())
        .unwrap_or(LaneRow::get(store, session.lane)?.root);
    let written = agent.write_transcript(
        environment,
        &Conversation { intact: records.len(), records, calls, cwd: cwd.clone() },
    )?;
    let native = Native::add(store, session.id, agent.name(), &written.session)?;
    let cursor = serde_json::to_value(&written.cursor).could_not(|| "store a cursor")?;
    Thread {
        transcript: Some(written.transcript.clone()),
        cursor,
        ..Thread::find_or_add(store, native.id, None)?
    }
    .save(store)?;
    let mut launch =
        agent.launch(environment, &written, &cwd, &Start { prompt, ..Start::default() });
    if let Some(position) = position {
        launch.title =
            format!("{}: {}", launch.title, crate::timeline::Run::get(store, position.run)?.title);
        launch.title = headline(&launch.title);
    }
    Ok((Native { start: position, cwd: Some(cwd), ..native }, launch))
}

/// The paths on which the session's own changes are not as they were at `moment`.
pub(super) fn later_changes(
    store: &Store,
    target: &Target,
    moment: Moment,
) -> Result<Vec<LanePath>> {
    let changes = Change::touched_since(store, target.history.session.lane, moment)?;
    let steps = rollback::rollback(
        &changes,
        &Flips::of(store, &changes)?,
        &target.history.lineage(store)?,
        moment,
    );
    Ok(steps
        .into_iter()
        .filter(|(_, steps)| steps.changes_a_file())
        .map(|(path, _)| path)
        .collect())
}

/// Adds to what the model reads with its next prompt.
pub(super) fn tell_model(native: &mut Native, news: &str, paths: &[&LanePath]) {
    const MAX_LINES: usize = 3;
    if paths.is_empty() {
        return;
    }
    let line = format!("{news}, so read them again before relying on them: {}.", list(paths));
    let earlier = native.notice.take().unwrap_or_default();
    let lines: Vec<_> = earlier.lines().chain([line.as_str()]).collect();
    native.notice = Some(lines[lines.len().saturating_sub(MAX_LINES)..].join("\n"));
}

/// Names are quoted, so that none can pass for an instruction or start a line.
fn list(paths: &[&LanePath]) -> String {
    let mut names: Vec<_> =
        paths.iter().take(MAX_PATHS_NAMED).map(|path| format!("{:?}", path.to_string())).collect();
    if paths.len() > MAX_PATHS_NAMED {
        names.push(format!("and {} more", paths.len() - MAX_PATHS_NAMED));
    }
    names.join(", ")
}
