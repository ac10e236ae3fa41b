//! Whether hooks that are installed also run in one project.

use std::path::Path;

use turnback_engine::agent::{self, Agent, Environment};
use turnback_engine::error::Result;
use turnback_engine::project::Place;
use turnback_engine::record::unknown;
use turnback_engine::store::Store;
use turnback_engine::timeline::Native;
use turnback_engine::workspace::{Location, resolve};
use turnback_protocol::{AgentStatus, HookState};

/// Corrects the status of hooks that the user's own settings show as working.
pub fn check(
    place: &Place,
    folder: &Path,
    environment: &Environment,
    status: &mut AgentStatus,
) -> Result<()> {
    if status.hooks != HookState::Installed {
        return Ok(());
    }
    let agent = agent::named(&status.name)?;
    if let Some(obstacle) = agent.hooks.obstacle_in(environment, folder) {
        (status.hooks, status.message) = (HookState::Broken, obstacle);
    } else if let Some(warning) = unknown::warning(&place.project.home, agent) {
        status.message = format!("The hooks are installed, but {warning}");
    } else if latest_session_was_missed(place, environment, agent, Path::new(&status.settings)) {
        status.message = format!(
            "The hooks are installed, but the latest session here ran without them. \
             Restart {}, and look for a container sandbox, an option or a policy that keeps it from running hooks.",
            agent.title
        );
    }
    Ok(())
}

/// Options and policies show in no file that can be read, but their effect does.
fn latest_session_was_missed(
    place: &Place,
    environment: &Environment,
    agent: &Agent,
    settings: &Path,
) -> bool {
    let session_since_setup = || {
        let installed = settings.metadata().ok()?.modified().ok()?;
        let transcript = agent.transcripts?.find_transcripts(environment, &place.root).pop()?;
        (transcript.metadata().ok()?.created().ok()? > installed).then_some(())?;
        let header = agent.transcripts?.identify(&transcript).ok()??;
        (Location::of(&resolve(&header.cwd)).ok()?.root == place.root).then_some(header.session)
    };
    let Some(session) = session_since_setup() else { return false };
    let is_known = |store: &Store| match Native::find(store, agent.name, &session)? {
        Some(native) => Ok(native.recorded_in.is_none() || native.process.is_some()),
        None => Native::is_forgotten(store, agent.name, &session),
    };
    !place.project.has_history() || place.project.read_stored(is_known).is_ok_and(|known| !known)
}
