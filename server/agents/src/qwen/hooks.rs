//! Reads what Qwen Code writes to a hook's standard input, where that differs from Claude Code.

use serde_json::Value;
use turnback_engine::agent::{HookReply, Hooks};
use turnback_engine::error::Result;
use turnback_engine::timeline::{Call, CallResult, CallStatus, HookEvent, HookKind, Outcome};

use super::{Qwen, limits, reading, tools};
use crate::gemini::messages::text_of;
use crate::hook_input::{self, Malformed, required};
use crate::json::{self, text};
use crate::{claude, failure, prompt_text};

impl Hooks for Qwen {
    fn read_hook(&self, payload: &str) -> Result<Option<HookEvent>> {
        hook_input::read(self.program.title, payload, event)
    }

    fn answer(&self, reply: HookReply) -> String {
        hook_input::usual_answer(reply)
    }
}

fn event(payload: &Value) -> Result<Option<HookEvent>, Malformed> {
    let Some(kind) = kind(payload)? else { return Ok(None) };
    let mut event = hook_input::usual_event(payload, kind)?;
    event.limits = limits(payload["context_limit"].as_u64());
    if let HookKind::CallStarted(call) | HookKind::CallEnded { call, .. } = &event.kind {
        event.cwd.extend(text(&call.input, "directory").filter(|_| call.is_command));
    }
    Ok(Some(event))
}

fn kind(payload: &Value) -> Result<Option<HookKind>, Malformed> {
    Ok(Some(match required(payload, "hook_event_name")? {
        "UserPromptSubmit" => return Ok(prompt(payload)),
        "PreToolUse" => HookKind::CallStarted(call(payload)?),
        "PostToolUse" | "PostToolUseFailure" => ended(payload)?,
        // Its list of background tasks does not tell whether a shell is running.
        "Stop" => HookKind::Stopped { background: None, outcome: Outcome::COMPLETED },
        "StopFailure" if let Some(cause) = text(payload, "error_details") => {
            HookKind::Stopped { background: None, outcome: failure::outcome(cause) }
        }
        // An interrupt has no event but this. A run that has completed is over by now.
        "Notification" if payload["notification_type"] == "idle_prompt" => HookKind::Interrupted,
        // Under ACP it also ends a session that it has never begun.
        "SessionEnd" if payload["transcript_path"] == "" => return Ok(None),
        _ => return claude::hooks::kind(payload),
    }))
}

/// The event also comes with every batch of results. A prompt's id is not unique in its session.
fn prompt(payload: &Value) -> Option<HookKind> {
    if text(payload, "agent_id").is_some() {
        return None;
    }
    let sent = text(payload, "prompt").filter(|sent| !reading::is_added(sent));
    let typed = text(payload, "submitted_prompt").or(sent)?;
    Some(HookKind::Prompted { id: None, text: prompt_text::unguarded(typed) })
}

/// `tool_use_id` is made up for the hooks, and is not in the transcript.
fn call(payload: &Value) -> Result<Call, Malformed> {
    let (id, tool) = (required(payload, "tool_call_id")?, required(payload, "tool_name")?);
    Ok(tools::call(id, tool, &payload["tool_input"]))
}

fn ended(payload: &Value) -> Result<HookKind, Malformed> {
    let (call, output) = (call(payload)?, text_of(&payload["tool_response"]["llmContent"]));
    let mut result = tools::result(&call.tool, Some(&output), text(payload, "error"));
    if payload["is_interrupt"] == true {
        result = CallResult { status: CallStatus::Interrupted, ..result };
    }
    let background = tools::runs_on(&call, &result);
    let duration = json::milliseconds(&payload["duration_ms"]);
    Ok(HookKind::CallEnded { call, result, duration, background })
}
