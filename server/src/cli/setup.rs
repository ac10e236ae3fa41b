//! `turnback setup`

use turnback_engine::error::Result;
use turnback_protocol::{HookState, SetupParams, methods};

use super::{Exit, Invocation, draw};

#[derive(clap::Args)]
pub struct Arguments {
    /// Only this agent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Take Turnback's hooks out again
    #[arg(long)]
    remove: bool,
}

pub fn run(Arguments { agent, remove }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let result = invocation.request::<methods::Setup>(SetupParams { agent, remove })?;
    let changed = result.agents.iter().any(|setup| setup.changed);
    let ending =
        if changed { "Restart any agent that is running.\n" } else { "Nothing was changed.\n" };
    let agents = || result.agents.iter().map(|setup| &setup.agent);
    invocation.print(&result, |_| draw::agents(agents()) + ending)?;

    // A script that runs `setup` must be able to tell that nothing will be recorded.
    let any = |state| agents().any(|agent| agent.hooks == state);
    Ok(match (any(HookState::Installed), any(HookState::Broken)) {
        _ if remove => Exit::Done,
        (true, false) => Exit::Done,
        (false, _) if !changed => Exit::Failed,
        _ => Exit::Partial,
    })
}
