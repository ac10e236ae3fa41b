//! Making a checkpoint by hand, and adding or removing the agents' hooks.

use turnback_engine::error::Result;
use turnback_protocol::{
    AgentStatus, Dialog, HookState, MarkParams, NoticeLevel, SetupParams, methods,
};

use super::parts::*;
use super::{Flow, Step};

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
        return Ok(report(&status.agents, ""));
    }
    let edited = status.agents.iter().filter(|agent| agents.contains(&agent.name));
    let files =
        bullets(edited.map(|it| format!("{} ({})", flow.short_path(&it.settings), it.title)));
    let next = Step::SetUp { agents, remove };
    if remove {
        let detail =
            format!("Turnback takes its hooks out of:\n\n{files}\n\nWhat was recorded stays.");
        return Ok(confirm("Stop recording?", &detail, "Remove Hooks", next));
    }
    let detail = format!(
        "Turnback adds its hooks to:\n\n{files}\n\n\
         Your other settings stay as they are. Stop Recording takes the hooks out again."
    );
    Ok(confirm("Start recording?", &detail, "Add Hooks", next))
}

pub fn set_up(flow: &Flow, names: &[String], remove: bool) -> Result<Dialog> {
    for name in names {
        flow.call::<methods::Setup>(SetupParams { agent: Some(name.clone()), remove })?;
    }
    if remove {
        return Ok(done("The hooks were removed."));
    }
    let mut agents = flow.call::<methods::Status>(flow.in_folder())?.agents;
    agents.retain(|agent| names.contains(&agent.name));
    Ok(report(&agents, "Restart any agent that is running."))
}

fn report(agents: &[AgentStatus], next_step: &str) -> Dialog {
    let states = agents.iter().map(|it| sentence(&format!("{}: {}", it.title, it.message)));
    let is_broken = agents.iter().any(|agent| agent.hooks == HookState::Broken);
    let level = if is_broken { NoticeLevel::Warning } else { NoticeLevel::Information };
    let text = joined("\n", states.chain([next_step.into()]));
    Dialog { changed: true, ..notify(level, &text, Vec::new()) }
}
