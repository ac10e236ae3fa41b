//! What the `turnback` program does in a terminal tab, because it needs the person's environment.

use turnback_engine::error::Result;
use turnback_protocol::{Dialog, Field, Launch, TerminalTab};

use super::parts::*;
use super::{Flow, Step, sessions};

/// The tab becomes the agent's once the compaction is done.
pub fn compact(flow: &Flow) -> Result<Dialog> {
    let session = sessions::chosen(flow)?;
    let tab = own_tab(flow, session.title, &["compact", &session.id, "--resume"]);
    let tab = TerminalTab { session: Some(session.id.clone()), ..tab };
    let open = Dialog { tab: Some(tab), ..Dialog::default() };
    Ok(sessions::ask_to_restart(flow, &session.id, show(open.clone()))?.map_or(open, asking))
}

pub fn ask_bisect(flow: &Flow) -> Result<Dialog> {
    let from = flow.params.checkpoint.clone();
    let passed = if from.is_some() { ", and passed at the end of this run" } else { "" };
    let prompt = &format!(
        "A shell command that fails now{passed}. It runs in a temporary copy, and your folder stays as it is."
    );
    let command = Field {
        required: Some("Type a command.".into()),
        remembered: true,
        ..line("command", "Command", prompt, "npm test")
    };
    let next = Step::Bisect { session: sessions::chosen(flow)?.id, from };
    Ok(form("Find the Step That Broke a Command", vec![command], "Find", next))
}

pub fn bisect(flow: &Flow, session: &str, from: Option<&str>) -> Result<Dialog> {
    let command = flow.required("command")?;
    let mut arguments = vec!["bisect", "--session", session];
    arguments.extend(from.into_iter().flat_map(|from| ["--from", from]));
    arguments.extend(["--shell", "--", &command]);
    let tab = own_tab(flow, format!("Bisect: {command}"), &arguments);
    Ok(Dialog { tab: Some(TerminalTab { stay: true, ..tab }), ..Dialog::default() })
}

fn own_tab(flow: &Flow, title: String, arguments: &[&str]) -> TerminalTab {
    let argv = arguments.iter().map(|&argument| argument.into()).collect();
    let launch = Launch { title, argv, cwd: flow.folder(), ..Launch::default() };
    TerminalTab { own_program: true, ..running(launch) }
}
