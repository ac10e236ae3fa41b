//! `turnback setup`

use turnback_engine::error::Result;
use turnback_protocol::{HookState, SetupParams, SetupResult, methods};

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
    invocation.print(&result, draw)?;
    Ok(if remove { Exit::Done } else { exit_after_installing(&result) })
}

/// A script that runs `setup` must be able to tell that nothing will be recorded.
fn exit_after_installing(result: &SetupResult) -> Exit {
    let any = |state| result.agents.iter().any(|setup| setup.agent.hooks == state);
    let changed = result.agents.iter().any(|setup| setup.changed);
    match (any(HookState::Installed), any(HookState::Broken)) {
        (true, false) => Exit::Done,
        (false, _) if !changed => Exit::Failed,
        _ => Exit::Partial,
    }
}

fn draw(result: &SetupResult) -> String {
    let text = draw::agents(result.agents.iter().map(|setup| &setup.agent));
    let changed = result.agents.iter().any(|setup| setup.changed);
    text + if changed { "Restart any agent that is running.\n" } else { "Nothing was changed.\n" }
}
