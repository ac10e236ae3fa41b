//! A new session from a checkpoint: here, with another agent, or in a new lane.

use std::path::Path;

use turnback_engine::agent;
use turnback_engine::error::{Error, Result};
use turnback_protocol::{
    CheckpointParams, ContinueParams, Dialog, Field, FieldKind, FieldOption, HookState, NewLane,
    TerminalTab, methods,
};

use super::parts::*;
use super::{Flow, Step, lanes, sessions};

/// Follows an agent's name in the answer to "Who continues?".
const FROM_BRIEF: &str = " from a brief";

pub fn point(flow: &Flow) -> Result<ContinueParams> {
    let CheckpointParams { folder, session, checkpoint } = sessions::checkpoint(flow)?;
    let before = flow.params.before.unwrap_or_default();
    Ok(ContinueParams { folder, session, checkpoint, before, ..ContinueParams::default() })
}

pub fn ask_fork(flow: &Flow) -> Result<Dialog> {
    Ok(form("Fork From Here", vec![lanes::name_field()], "Fork", Step::Fork(point(flow)?)))
}

pub fn fork(flow: &Flow, point: ContinueParams) -> Result<Dialog> {
    let lane = NewLane { name: flow.answer("name"), base: flow.answer("base") };
    start(flow, ContinueParams { lane: Some(lane), ..point })
}

pub fn ask_replay(flow: &Flow) -> Result<Dialog> {
    let first = flow.call::<methods::Show>(sessions::checkpoint(flow)?)?.next_prompt;
    let mut ways = match first.clone() {
        Some(detail) => vec![
            FieldOption { detail, ..option("original", "Re-run the Original Prompts", "") },
            option("edited", "Edit the Prompt…", ""),
        ],
        None => vec![option("edited", "Send a New Prompt…", "")],
    };
    ways.push(option("none", "Do Not Re-run", "the agent waits for you"));
    let base = "The branch or commit that the lane stands on.";
    let fields = vec![
        lanes::name_field(),
        line("base", "Base", base, "The checkpoint's commit"),
        pick("prompts", "Prompts", "What should the agent do there?", ways),
        Field {
            value: first.unwrap_or_default(),
            required: Some("Type a prompt.".into()),
            only_after: after("prompts", &["edited"]),
            ..prompt_field("Prompt")
        },
    ];
    Ok(form("Replay From Here", fields, "Replay", Step::Replay(point(flow)?)))
}

pub fn replay(flow: &Flow, point: ContinueParams) -> Result<Dialog> {
    let (rerun, prompt) = match flow.required("prompts")?.as_str() {
        "original" => (true, None),
        "edited" => (true, Some(flow.required("prompt")?)),
        _ => (false, None),
    };
    fork(flow, ContinueParams { rerun, prompt, ..point })
}

pub fn ask_handover(flow: &Flow) -> Result<Dialog> {
    let mut agents = flow.read::<methods::Status>("Looking for agents", flow.in_folder())?.agents;
    let can_resume = |name: &str| agent::named(name).is_ok_and(|it| it.resume.is_some());
    let has_link = |name: &str| agent::named(name).is_ok_and(|it| it.prompt_link.is_some());
    agents.retain(|it| {
        it.hooks != HookState::NoAgent && (can_resume(&it.name) || has_link(&it.name))
    });
    if agents.is_empty() {
        let hint = "Install one, and try again.";
        return Err(Error::not_found("No agent was found on this machine", hint));
    }
    let own = sessions::chosen(flow)?.agent;
    let others = agents.iter().filter(|agent| agent.name != own && can_resume(&agent.name));
    let whole = others.map(|agent| option(&agent.name, &agent.title, "with the conversation"));
    let brief = agents.iter().map(|agent| {
        option(&format!("{}{FROM_BRIEF}", agent.name), &agent.title, "a fresh session from a brief")
    });
    let starts = vec![
        option("now", "Start Now", ""),
        option("prompt", "Send a First Prompt…", ""),
        option("file", "Attach a File…", "a spec, a log or an image"),
    ];
    let fields = vec![
        pick("agent", "Who continues", "Who continues?", whole.chain(brief).collect()),
        pick("start", "Start", "How should it start?", starts),
        Field {
            kind: FieldKind::File,
            only_after: after("start", &["file"]),
            ..line("file", "Attach a file", "", "A spec, a log or an image")
        },
        Field { only_after: after("start", &["prompt", "file"]), ..prompt_field("First prompt") },
    ];
    Ok(form("Continue With Another Agent", fields, "Continue", Step::HandOver(point(flow)?)))
}

pub fn hand_over(flow: &Flow, point: ContinueParams) -> Result<Dialog> {
    let who = flow.required("agent")?;
    let file = flow.answer("file").map(|file| Path::new(&point.folder).join(file));
    let params = ContinueParams {
        agent: Some(who.trim_end_matches(FROM_BRIEF).into()),
        summary: who.ends_with(FROM_BRIEF),
        prompt: flow.text("prompt"),
        attach: file.iter().map(|file| file.display().to_string()).collect(),
        ..point
    };
    start(flow, params)
}

fn prompt_field(label: &str) -> Field {
    Field { kind: FieldKind::Text, ..line("prompt", label, "The first prompt to send.", "") }
}

pub fn start(flow: &Flow, params: ContinueParams) -> Result<Dialog> {
    let title = if params.lane.is_some() { "Making the lane" } else { "Writing the new session" };
    let once = params.lane.is_some() || params.prompt.is_some() || !params.attach.is_empty();
    let made = flow.write::<methods::Continue>(title, params)?;
    let mut dialog = match made.lane {
        Some(lane) => lanes::announce(flow, lane, made.notes),
        None if made.notes.is_empty() => Dialog::default(),
        None => inform(&made.notes.join(" ")),
    };
    if made.native_id.is_empty() {
        // It only opens a link, and the old session keeps its tab.
        return Ok(Dialog { tab: Some(running(made.launch)), ..dialog });
    }
    let tab = |launch, once| Some(TerminalTab { once, ..resuming(&made.session, launch) });
    let Some(offer) = made.compact_first else {
        return Ok(Dialog { tab: tab(made.launch, once), ..dialog });
    };

    let open = |launch, once| show(Dialog { tab: tab(launch, once), ..Dialog::default() });
    let title = "Resuming would read everything again";
    let mut question = question(title, &offer.question, "Compact First", open(offer.launch, true));
    question.buttons.push(button("Keep It Whole", open(made.launch, once)));
    dialog.question = Some(question);
    Ok(dialog)
}
