//! `turnback setup`

use turnback_engine::error::Result;
use turnback_protocol::{AgentSetup, HookState, SetupParams, methods};

use super::{Exit, Invocation, draw, text};

#[derive(clap::Args)]
pub struct Arguments {
    /// Only this agent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Also let the model search and read the history, and revert its own steps
    #[arg(long)]
    mcp: bool,
    /// Take out all that set-up has added, or with --mcp only that
    #[arg(long)]
    remove: bool,
}

pub fn run(Arguments { agent, mcp, remove }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let result = invocation.request::<methods::Setup>(SetupParams { agent, remove, mcp })?;
    let changed = result.agents.iter().any(|setup| setup.changed);
    let ending =
        if changed { "Restart any agent that is running.\n" } else { "Nothing was changed.\n" };
    let agents = || result.agents.iter().map(|setup| &setup.agent);
    let table = if remove { removals(&result.agents) } else { draw::agents(agents()) };
    invocation.print(&result, |_| table + &remarks(&result.agents) + ending)?;

    // A script that runs `setup` must be able to tell that nothing will be recorded.
    let any = |state| agents().any(|agent| agent.hooks == state);
    let lacks_mcp = result.agents.iter().any(|setup| !setup.mcp && !setup.notes.is_empty());
    Ok(match (any(HookState::Installed), any(HookState::Broken)) {
        _ if remove => Exit::Done,
        (true, false) if mcp && lacks_mcp => Exit::Partial,
        (true, false) => Exit::Done,
        (false, _) if !changed => Exit::Failed,
        _ => Exit::Partial,
    })
}

fn removals(agents: &[AgentSetup]) -> String {
    let changed = agents.iter().filter(|setup| setup.changed);
    changed.map(|setup| format!("Removed from {}.\n", setup.agent.title)).collect()
}

fn remarks(agents: &[AgentSetup]) -> String {
    let with_mcp = Vec::from_iter(agents.iter().filter(|it| it.mcp).map(|it| &*it.agent.title));
    let mut lines = Vec::from_iter(agents.iter().flat_map(|setup| setup.notes.clone()));
    if !with_mcp.is_empty() {
        lines.push(format!("The MCP server is registered with {}.", with_mcp.join(", ")));
    }
    lines.iter().map(|line| text::block(line)).collect()
}
