//! Launches that take several steps: a new lane's set-up, and the prompts of a replay.
//!
//! The client runs them, as `turnback replay`, because they need the person's environment.

use std::collections::BTreeMap;

use turnback_protocol::{Launch, LaunchParams};

use super::resume::{FirstPrompt, agent_of, launch, written};
use crate::agent::Environment;
use crate::error::{Error, ErrorCode, Result};
use crate::home::HOME_VARIABLE;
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

/// A launch of Turnback itself, which ends by doing what `plain` does.
pub fn own_launch(
    worker: &Worker,
    arguments: Vec<String>,
    prompt: &FirstPrompt,
    plain: Launch,
) -> Launch {
    let home = &worker.project.home;
    let copy = Some(home.hook_program()).filter(|copy| copy.exists());
    let program = copy.or_else(|| std::env::current_exe().ok()).unwrap_or("turnback".into());
    let mut argv = vec![program.to_string_lossy().into_owned()];
    argv.extend(arguments);
    argv.extend(prompt.text.iter().map(|text| format!("--prompt={text}")));
    argv.extend(prompt.attachments.iter().map(|file| format!("--attach={}", file.display())));
    let mut env = BTreeMap::from([(HOME_VARIABLE.into(), home.root().to_string_lossy().into())]);
    env.extend(plain.env);
    Launch { argv, env, in_editor: None, ..plain }
}

pub fn launch_again(
    worker: &mut Worker,
    environment: &Environment,
    session: SessionId,
    params: &LaunchParams,
) -> Result<Launch> {
    let prompt = FirstPrompt::new(params.prompt.clone(), &params.attach)?;
    let session = fresh_timeline(worker, session)?.session;
    let agent = agent_of(&session)?.require_resume()?;
    let Some(native) = Native::of_session(worker.store(), session.id)?.pop() else {
        let message = format!("Session {} has no transcript", session.name);
        let hint = "`turnback continue` writes one from a checkpoint.";
        return Err(Error::new(ErrorCode::NotRecorded, message, hint));
    };
    if !params.headless {
        return launch(worker, environment, &native, &prompt);
    }
    let written = written(worker.store(), &native)?;
    crate::agent::direct(agent.headless(environment, &written, &prompt.start(None)))
}
