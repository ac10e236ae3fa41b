//! Launches that take several steps: a new lane's set-up, and the prompts of a replay.
//!
//! The client runs them, as `turnback replay`, because they need the person's environment.

use turnback_protocol::{Launch, LaunchParams};

use super::resume::{FirstPrompt, agent_of, launch, with_typing, written};
use crate::agent::Environment;
use crate::error::{Error, ErrorCode, Result};
use crate::project::Worker;
use crate::record::fresh_timeline;
use crate::store::Store;
use crate::timeline::{Checkpoint, Native, Position, RunContents, SessionId, Target, path_to};

/// For a replay that starts in the middle of a run, whose prompt the model already has.
const CARRY_ON: &str = "Carry on with the request above.";

/// The prompts that led from `position` to the session's head, or on a rolled-back branch, to the end of the target's run.
pub fn later_prompts(
    store: &Store,
    target: &Target,
    position: Option<Position>,
) -> Result<Vec<String>> {
    let mut path = path_to(store, target.timeline.session.head)?;
    if !target.timeline.is_at_head(target.contents.run.id) {
        path = path_to(store, Some(Position::end_of(target.contents.run.id)))?;
    }
    let cut = position.and_then(|position| {
        path.iter().position(|(run, _)| run.id == position.run).zip(Some(position))
    });
    let mut prompts = Vec::new();
    if let Some((index, position)) = cut {
        let (run, end) = &path[index];
        let contents = RunContents::load(store, run.clone())?;
        prompts.extend(
            (contents.last_at(position) != contents.last_at(*end)).then(|| CARRY_ON.into()),
        );
    }
    for (run, _) in &path[cut.map_or(0, |(index, _)| index + 1)..] {
        prompts.extend(Checkpoint::prompt_of(store, run.id)?);
    }
    Ok(prompts)
}

pub fn launch_again(
    worker: &mut Worker,
    environment: &Environment,
    session: SessionId,
    params: &LaunchParams,
) -> Result<Launch> {
    let prompt = FirstPrompt::new(params.prompt.clone(), &params.attach)?;
    let session = fresh_timeline(worker, session)?.session;
    let agent = agent_of(&session)?;
    let Some(native) = Native::of_session(worker.store(), session.id)?.pop() else {
        let message = format!("Session {} has no transcript", session.name);
        let hint = "`turnback continue` writes one from a checkpoint.";
        return Err(Error::new(ErrorCode::NotRecorded, message, hint));
    };
    if !params.headless {
        return launch(worker, environment, &native, &prompt);
    }
    let written = written(worker.store(), &native)?;
    let resume = agent.require_resume()?;
    let plain = crate::agent::direct(resume.headless(environment, &written, &prompt.start(None)))?;
    Ok(with_typing(worker, agent, &prompt, Some(&written.transcript), plain))
}
