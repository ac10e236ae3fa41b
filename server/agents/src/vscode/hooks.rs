//! Reads the chat's hooks. Copilot CLI runs the same file of hooks, and its events are left out.

use std::path::Path;

use serde_json::Value;
use turnback_engine::agent::{HookReply, Hooks};
use turnback_engine::error::Result;
use turnback_engine::timeline::{Call, HookEvent, HookKind, Outcome};

use super::{VsCode, storage, subagents, tools};
use crate::hook_input::{self, Malformed, required};
use crate::json::text;

pub const EVENTS: &[&str] =
    &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStop", "Stop"];

impl Hooks for VsCode {
    fn read_hook(&self, payload: &str) -> Result<Option<HookEvent>> {
        hook_input::read(self.program.title, payload, event)
    }

    fn answer(&self, reply: HookReply) -> String {
        hook_input::usual_answer(reply)
    }
}

fn event(payload: &Value) -> Result<Option<HookEvent>, Malformed> {
    let log = Path::new(text(payload, "transcript_path").unwrap_or_default());
    let Some(chat) = storage::chat_of_log(log) else { return Ok(None) };
    let kind = match text(payload, "hook_event_name").unwrap_or_default() {
        "SessionStart" => HookKind::SessionStarted,
        "UserPromptSubmit" if subagents::is_task(log) => return Ok(None),
        "UserPromptSubmit" => HookKind::Prompted {
            id: None,
            text: text(payload, "prompt").unwrap_or_default().into(),
        },
        "PreToolUse" => HookKind::CallStarted(call(payload)?),
        "PostToolUse" => ended(payload)?,
        "SubagentStop" => HookKind::SubagentStopped,
        "Stop" => HookKind::Stopped { background: None, outcome: Outcome::COMPLETED },
        _ => return Ok(None),
    };
    let subagent = match &kind {
        HookKind::CallStarted(call) | HookKind::CallEnded { call, .. } => {
            subagents::maker_of(log, &call.id)
        }
        HookKind::SubagentStopped => Some(tools::models_id(required(payload, "agent_id")?).into()),
        _ => None,
    };
    let event = hook_input::usual_event(payload, kind)?;
    Ok(Some(HookEvent { transcript: Some(chat), subagent, ..event }))
}

fn call(payload: &Value) -> Result<Call, Malformed> {
    let (id, tool) = (required(payload, "tool_use_id")?, required(payload, "tool_name")?);
    Ok(tools::call(id, tool, &payload["tool_input"]))
}

/// A file tool's answer is empty here, also when it has failed. The chat tells that later.
fn ended(payload: &Value) -> Result<HookKind, Malformed> {
    let call = call(payload)?;
    let result = tools::result(&call, text(payload, "tool_response").unwrap_or_default().into());
    let goes_on = call.input["mode"] == "async" || call.input["isBackground"] == true;
    Ok(HookKind::CallEnded { background: call.is_command && goes_on, call, result, duration: None })
}
