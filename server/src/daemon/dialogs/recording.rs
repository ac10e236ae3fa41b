//! Making a checkpoint by hand, and adding or removing the agents' hooks.

use std::path::{Path, PathBuf};

use turnback_agents::setup::{self, ExtraFiles};
use turnback_engine::agent;
use turnback_engine::error::Result;
use turnback_protocol::{
    AgentStatus, Dialog, HookState, MarkParams, NoticeLevel, SetupParams, methods,
};

use super::parts::*;
use super::{Flow, Step};

const RESTART: &str = "Restart any agent that is running.";

pub fn ask_mark() -> Dialog {
    let name = line("name", "Name", "", "A name to find it by (optional)");
    form("Create Checkpoint", vec![name], "Create", Step::Mark)
}

/// In the folder's latest session.
pub fn mark(flow: &Flow) -> Result<Dialog> {
    let params = MarkParams { folder: flow.folder(), session: None, message: flow.answer("name") };
    flow.write::<methods::Mark>("Making the checkpoint", params)?;
    Ok(mention("Checkpoint created"))
}

/// The person sees each file before it is edited.
pub fn ask_set_up(flow: &Flow, remove: bool) -> Result<Dialog> {
    let status = flow.read::<methods::Status>("Looking for agents", flow.in_folder())?;
    let agents = if remove { status.to_remove } else { status.to_set_up };
    if agents.is_empty() {
        return report(flow, &status.agents, Vec::new());
    }
    let (mut hooks, mut commands, mut servers) = (Vec::new(), Vec::new(), Vec::new());
    for agent in status.agents.iter().filter(|agent| agents.contains(&agent.name)) {
        let ExtraFiles { command, has_command, mcp, is_registered } = extras(flow, &agent.name)?;
        let named = |path: PathBuf| file_of(flow, &agent.title, &path);
        hooks.push(named(agent.settings.clone().into()));
        commands.extend(command.filter(|_| has_command || !remove).map(named));
        servers.extend(mcp.filter(|_| is_registered).map(named));
    }
    let next = Step::SetUp { agents, remove, mcp: false };
    if remove {
        let detail = paragraphs([
            format!("Turnback takes its hooks out of:\n\n{}", bullets(hooks)),
            list("It deletes its /turnback command", commands),
            list("It takes its MCP server out of", servers),
            "What was recorded stays.".into(),
        ]);
        return Ok(confirm("Stop recording?", &detail, "Remove Hooks", next));
    }
    let detail = paragraphs([
        format!("Turnback adds its hooks to:\n\n{}", bullets(hooks)),
        list("It adds a /turnback command, unless you have your own", commands),
        "Your other settings stay as they are. Stop Recording takes all this out again.".into(),
    ]);
    Ok(confirm("Start recording?", &detail, "Add Hooks", next))
}

pub fn ask_mcp(flow: &Flow, agents: Vec<String>) -> Result<Dialog> {
    let mut files = Vec::new();
    for name in &agents {
        let title = agent::named(name)?.title;
        files.extend(extras(flow, name)?.mcp.map(|path| file_of(flow, title, &path)));
    }
    let detail = format!(
        "The model can then search a project's history, read earlier versions of files, and revert \
         its own steps. What it reads goes to its provider, with likely secrets masked.\n\n\
         Turnback adds its MCP server to:\n\n{}\n\nStop Recording takes it out again.",
        bullets(files)
    );
    let next = Step::SetUp { agents, remove: false, mcp: true };
    Ok(confirm("Let agents read the history?", &detail, "Add MCP Server", next))
}

pub fn set_up(flow: &Flow, names: &[String], remove: bool, mcp: bool) -> Result<Dialog> {
    let mut notes = Vec::new();
    for name in names {
        let params = SetupParams { agent: Some(name.clone()), remove, mcp };
        notes.extend(
            flow.call::<methods::Setup>(params)?.agents.into_iter().flat_map(|it| it.notes),
        );
    }
    if remove {
        return Ok(done("The hooks were removed."));
    }
    if mcp && notes.is_empty() {
        return Ok(done(&format!("The MCP server was added. {RESTART}")));
    }
    let mut agents = flow.call::<methods::Status>(flow.in_folder())?.agents;
    agents.retain(|agent| names.contains(&agent.name));
    notes.push(RESTART.into());
    report(flow, &agents, notes)
}

/// Offers the MCP server for the agents that have hooks and lack it.
fn report(flow: &Flow, agents: &[AgentStatus], notes: Vec<String>) -> Result<Dialog> {
    let mut lacking = Vec::new();
    for agent in agents {
        let ExtraFiles { mcp, is_registered, .. } = extras(flow, &agent.name)?;
        let has_hooks = matches!(agent.hooks, HookState::Installed | HookState::AwaitingTrust);
        if has_hooks && mcp.is_some() && !is_registered {
            lacking.push(agent.name.clone());
        }
    }
    let offer =
        (!lacking.is_empty()).then(|| button("Add MCP Server…", Step::AskMcp { agents: lacking }));
    let is_any_found = agents.iter().any(|it| it.hooks != HookState::NoAgent);
    let found = agents.iter().filter(|it| it.hooks != HookState::NoAgent || !is_any_found);
    let states = found.map(|it| sentence(&format!("{}: {}", it.title, it.message)));
    let is_broken = agents.iter().any(|agent| agent.hooks == HookState::Broken);
    let level = if is_broken { NoticeLevel::Warning } else { NoticeLevel::Information };
    let text = joined("\n", states.chain(notes));
    Ok(Dialog { changed: true, ..notify(level, &text, Vec::from_iter(offer)) })
}

fn extras(flow: &Flow, name: &str) -> Result<ExtraFiles> {
    let (home, environment) = (&flow.request.engine().home, flow.request.environment());
    Ok(setup::extras(home, &environment, agent::named(name)?))
}

fn file_of(flow: &Flow, title: &str, path: &Path) -> String {
    format!("{} ({title})", flow.short_path(&path.to_string_lossy()))
}
