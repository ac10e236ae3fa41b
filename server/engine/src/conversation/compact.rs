//! Has the agent compact a session. The client runs the command, since the daemon has no keys.
//!
//! It works on a new native session, so that an agent that is still open is not written under.

use turnback_protocol::{CompactFirst, EndCompactionParams, Launch, Process};

use super::context;
use super::resume::{FirstPrompt, Given, agent_of, launch, own_launch, resume_at, written};
use crate::agent::Environment;
use crate::config::CompactWhen;
use crate::error::{Error, ErrorCode, Result};
use crate::project::Worker;
use crate::record::{follow, fresh_timeline};
use crate::store::Moment;
use crate::time;
use crate::timeline::{Checkpoint, Native, Run, Session, SessionId, Target, Thread};

/// Below this, reading the context afresh costs less than compacting it.
const WORTH_COMPACTING_TOKENS: u64 = 100_000;

/// Returns the compaction's checkpoint and the command to run.
pub fn begin_compaction(
    worker: &mut Worker,
    environment: &Environment,
    session: SessionId,
    process: Option<Process>,
) -> Result<(Checkpoint, Launch)> {
    let timeline = fresh_timeline(worker, session)?;
    timeline.require_rest()?;
    let now = worker.tick();
    let (store, session) = (worker.store(), &timeline.session);
    if session.head.is_none() {
        let message = format!("There is nothing to compact in session {}", session.name);
        return Err(Error::bad_input(message, "Choose a session that has a conversation."));
    }
    // An agent that cannot compact says so before a session is written for it.
    if let Some(reason) = agent_of(session)?.why_no_compaction() {
        return Err(reason);
    }
    let notice = Native::of_session(store, session.id)?.pop().and_then(|newest| newest.notice);
    let native = resume_at(store, environment, session, session.head, Given::History)?;
    let resume = agent_of(session)?.require_resume()?;
    let command = crate::agent::direct(resume.compaction(environment, &written(store, &native)?)?)?;
    let mut native = Native { process, open: true, notice, ..native };
    let run = Run::begin(store, &mut native, Run::COMPACTION, now)?;
    let thread = Thread::find_or_add(store, native.id, None)?;
    Ok((Checkpoint::begin_compaction(store, session, &thread, run.id, false, now)?, command))
}

/// Goes by the transcript, not by how the command ended.
pub fn end_compaction(
    worker: &mut Worker,
    environment: &Environment,
    params: &EndCompactionParams,
) -> Result<(Checkpoint, Launch)> {
    let prompt = FirstPrompt::new(params.prompt.clone(), &params.attach)?;
    let target = Target::find(worker.store(), None, None, &params.checkpoint)?;
    let compaction = target.checkpoint.filter(|checkpoint| checkpoint.compaction.is_some());
    let Some((checkpoint, native)) = compaction.zip(target.contents.run.native) else {
        let message = format!("{} is not a compaction", params.checkpoint);
        return Err(Error::bad_input(message, "Use the id that `turnback/compact` returned."));
    };
    follow::keep_up(worker, native)?;
    let store = worker.store();
    let (checkpoint, native) =
        (Checkpoint::get(store, checkpoint.id)?, Native::get(store, native)?);
    if checkpoint.record.is_some() {
        return Ok((checkpoint, launch(worker, environment, &native, &prompt)?));
    }
    let reported = checkpoint.compaction.as_ref().and_then(|compaction| compaction.failure.clone());
    let cause = reported.filter(|cause| cause != Checkpoint::UNFINISHED).or(params.failure.clone());
    let cause = cause.filter(|cause| !cause.trim().is_empty());
    let cause = cause.as_deref().unwrap_or(Checkpoint::UNFINISHED);
    checkpoint.fail_compaction(store, cause)?;
    worker.keep_so_far()?;
    Err(Error::new(
        ErrorCode::CompactionFailed,
        format!("The compaction failed: {}", cause.trim()),
        "The conversation is as it was, and no prompt has been sent. Run `turnback compact` to retry.",
    ))
}

/// Resuming `parent` as `session` would pay for its whole context again, if the provider's cache has expired.
pub fn offer(
    worker: &Worker,
    environment: &Environment,
    parent: &Session,
    session: &Session,
    native: &Native,
    prompt: &FirstPrompt,
) -> Result<Option<CompactFirst>> {
    let store = worker.store();
    let Some(lifetime) = agent_of(session)?.cache_lifetime else { return Ok(None) };
    let tokens = context::usage(store, native.start)?.map_or(0, |usage| usage.tokens);
    let last_spoken: Moment = store.value(
        "SELECT coalesce(max(after), 0) FROM checkpoints WHERE (session = ? OR run = ?) AND thread IS NOT NULL",
        rusqlite::params![parent.id, native.start.map(|start| start.run)],
    )?;
    let is_cached = time::now() < worker.project.clock.time_of(last_spoken) + lifetime;
    let is_wanted = worker.config().continuing.compact_first != CompactWhen::Never;
    if !is_wanted || tokens < WORTH_COMPACTING_TOKENS || is_cached {
        return Ok(None);
    }
    let plain = launch(worker, environment, native, prompt)?;
    let arguments = ["compact", "--resume", "--session", &session.name].map(String::from).into();
    let launch = own_launch(worker, arguments, prompt, plain);
    let question = format!(
        "This conversation holds {}k tokens and has been idle for over an hour, so its cache has expired. Compact it first?",
        tokens / 1000
    );
    Ok(Some(CompactFirst { question, launch }))
}
