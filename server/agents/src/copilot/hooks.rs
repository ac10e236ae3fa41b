//! Reads Copilot's hooks. They name neither a call's id nor, but for a few, the transcript.

use parking_lot::Mutex;
use serde_json::{Value, json};
use turnback_engine::agent::{HookReply, Hooks};
use turnback_engine::error::Result;
use turnback_engine::timeline::{CallStatus, HookEvent, HookKind, Limits, Outcome};

use super::{Copilot, tools};
use crate::hook_input::{self, Malformed, missing, required};
use crate::json::text;
use crate::push_bounded;

impl Hooks for Copilot {
    fn read_hook(&self, payload: &str) -> Result<Option<HookEvent>> {
        hook_input::read(self.program.title, payload, event)
    }

    fn answer(&self, reply: HookReply) -> String {
        let answer = match reply {
            HookReply::Notice(text) => json!({"additionalContext": text}),
            HookReply::Refusal(reason) => {
                json!({"permissionDecision": "deny", "permissionDecisionReason": reason})
            }
        };
        answer.to_string()
    }
}

fn event(payload: &Value) -> Result<Option<HookEvent>, Malformed> {
    // VS Code's own chat runs the same files.
    if text(payload, "transcript_path").is_some_and(|path| path.contains("GitHub.copilot-chat")) {
        return Ok(None);
    }
    let subagent = text(payload, "agent_id");
    let call = || Ok(tools::call("", required(payload, "tool_name")?, &payload["tool_input"]));
    let ended = |has_succeeded, output: Option<&str>| {
        let mut result = tools::result(has_succeeded, output.unwrap_or_default());
        let background = result.status == CallStatus::Running;
        if background {
            result.status = CallStatus::Done;
        }
        Ok(HookKind::CallEnded { call: call()?, result, duration: None, background })
    };
    let kind = match text(payload, "hook_event_name") {
        Some("SessionStart") => HookKind::SessionStarted,
        Some("UserPromptSubmit") => match payload["prompt"].as_str().unwrap_or_default() {
            _ if subagent.is_some() => HookKind::SubagentStarted,
            prompt if tools::is_notification(prompt) => HookKind::Woken,
            prompt => HookKind::Prompted { id: None, text: tools::as_typed(prompt).into() },
        },
        Some("PreToolUse") => HookKind::CallStarted(call()?),
        Some("PostToolUse") => {
            let result = &payload["tool_result"];
            ended(result["result_type"] == "success", text(result, "text_result_for_llm"))?
        }
        Some("PostToolUseFailure") => ended(false, text(payload, "error"))?,
        Some("Notification") if payload["notification_type"] == "permission_prompt" => {
            HookKind::QuestionShown(required(payload, "message")?.into())
        }
        Some("PreCompact") => {
            HookKind::CompactionStarted { automatic: payload["trigger"] != "manual" }
        }
        None | Some("SubagentStart") if subagent.is_some() => HookKind::SubagentStarted,
        Some("SubagentStop") => HookKind::SubagentStopped,
        // Only the transcript tells an error.
        Some("Stop") => HookKind::Stopped { background: None, outcome: Outcome::COMPLETED },
        Some("SessionEnd") if subagent.is_none() => HookKind::SessionEnded,
        Some(_) => return Ok(None),
        None => return Err(missing("hook_event_name")),
    };
    // A subagent's events have an id of its own in the session's place.
    let session =
        ["parent_agent_id", "session_id", "sessionId"].iter().find_map(|key| text(payload, key));
    Ok(Some(HookEvent {
        session: root_of(session.ok_or_else(|| missing("session_id"))?, subagent),
        cwd: hook_input::cwd(payload)?,
        transcript: None,
        subagent: subagent.map(String::from),
        model: None,
        limits: Limits::default(),
        kind,
    }))
}

/// A subagent's subagent names only its parent, so each one's session is remembered.
fn root_of(parent: &str, subagent: Option<&str>) -> String {
    static SESSIONS: Mutex<Vec<(String, String)>> = Mutex::new(Vec::new());
    let mut sessions = SESSIONS.lock();
    let session_of =
        |id: &str| sessions.iter().find(|(known, _)| known == id).map(|it| it.1.clone());
    if let Some(known) = subagent.and_then(session_of) {
        return known;
    }
    let session = session_of(parent).unwrap_or_else(|| parent.into());
    if let Some(subagent) = subagent {
        push_bounded(&mut sessions, (subagent.into(), session.clone()));
    }
    session
}
