//! Reads Cursor's hooks, which also tell its prompts and replies.

use std::path::PathBuf;

use serde_json::{Value, json};
use turnback_engine::agent::{HookReply, Hooks};
use turnback_engine::error::Result;
use turnback_engine::timeline::{
    Call, CallResult, CallStatus, HookEvent, HookKind, Limits, Outcome,
};
use turnback_protocol::RunOutcome;

use super::{Cursor, PROGRAM};
use crate::hook_input::{self, Malformed, missing, required};
use crate::json::{self, items, text};
use crate::tool_table::Tools;

/// The input of its file tools is not documented. One that names no path here counts as a command.
/// So does `Task`, since the documents do not promise hooks for a subagent's calls.
pub const TOOLS: Tools = Tools {
    shells: &["Shell"],
    writers: &["Write", "Delete"],
    paths: &["file_path", "path", "target_file"],
    readers: &["Read", "Grep"],
    subjects: &["command", "pattern", "file_path", "path", "target_file", "description", "url"],
    purposes: &[],
};

impl Hooks for Cursor {
    fn read_hook(&self, payload: &str) -> Result<Option<HookEvent>> {
        hook_input::read(PROGRAM.title, payload, event)
    }

    fn answer(&self, reply: HookReply) -> String {
        let answer = match reply {
            HookReply::Notice(text) => json!({"continue": true, "user_message": text}),
            HookReply::Refusal(reason) => {
                json!({"permission": "deny", "user_message": reason, "agent_message": reason})
            }
        };
        answer.to_string()
    }

    fn usual_answer(&self, payload: &str) -> &'static str {
        no_objection(&hook_input::parse(payload).unwrap_or_default())
    }
}

/// Cursor blocks a step unless its hook prints a verdict. Another hook's refusal outranks these.
pub fn no_objection(payload: &Value) -> &'static str {
    match text(payload, "hook_event_name") {
        Some("beforeSubmitPrompt") => r#"{"continue":true}"#,
        // A payload that cannot be read may be of a call too.
        Some("preToolUse" | "subagentStart") | None => r#"{"permission":"allow"}"#,
        Some(_) => "{}",
    }
}

fn event(payload: &Value) -> Result<Option<HookEvent>, Malformed> {
    let ended = |status, output: String| {
        let (result, duration) = (
            CallResult { status, output, subagent: None },
            json::milliseconds(&payload["duration"]),
        );
        Ok(HookKind::CallEnded { call: call(payload)?, result, duration, background: false })
    };
    let member = |key| text(payload, key).unwrap_or_default().to_owned();
    let kind = match required(payload, "hook_event_name")? {
        "sessionStart" => HookKind::SessionStarted,
        "beforeSubmitPrompt" => {
            let id = text(payload, "generation_id").map(String::from);
            HookKind::Prompted { id, text: member("prompt") }
        }
        "preToolUse" => HookKind::CallStarted(call(payload)?),
        "postToolUse" => {
            let (status, output) = output(member("tool_output"));
            ended(status, output)?
        }
        "postToolUseFailure" => ended(failure(payload), member("error_message"))?,
        "afterAgentResponse" => HookKind::Replied(member("text")),
        "stop" if payload["status"] == "aborted" => HookKind::Interrupted,
        "stop" => {
            let has_failed = payload["status"] == "error";
            let outcome =
                if has_failed { Outcome::new(RunOutcome::Error, None) } else { Outcome::COMPLETED };
            HookKind::Stopped { background: None, outcome }
        }
        "sessionEnd" => HookKind::SessionEnded,
        _ => return Ok(None),
    };
    // A window without a folder has no project.
    let Some(cwd) = folder(payload) else { return Ok(None) };
    let session = text(payload, "conversation_id").or(text(payload, "session_id"));
    Ok(Some(HookEvent {
        session: session.ok_or_else(|| missing("conversation_id"))?.into(),
        cwd,
        transcript: None,
        subagent: None,
        model: text(payload, "model").map(String::from),
        limits: Limits::default(),
        kind,
    }))
}

fn call(payload: &Value) -> Result<Call, Malformed> {
    let id = text(payload, "tool_use_id").unwrap_or_default().replace('\n', " ");
    Ok(TOOLS.call(&id, required(payload, "tool_name")?, &payload["tool_input"]))
}

/// The hook itself starts in Cursor's own folder.
fn folder(payload: &Value) -> Option<PathBuf> {
    let root = items(&payload["workspace_roots"]).first().and_then(Value::as_str);
    // On Windows a root is the path of a URI, as in `/c:/shop`.
    let root =
        root.map(|it| if it.get(2..3) == Some(":") { it.trim_start_matches('/') } else { it });
    let own = text(&payload["tool_input"], "working_directory").or(text(payload, "cwd"));
    let folder = PathBuf::from(root.unwrap_or_default()).join(own.unwrap_or_default());
    folder.is_absolute().then(|| folder.components().collect())
}

/// A result comes as JSON in a string.
fn output(whole: String) -> (CallStatus, String) {
    let result = json::parse(whole.as_bytes()).unwrap_or_default();
    let has_failed = result["exitCode"].as_i64().is_some_and(|code| code != 0);
    let streams = ["output", "stdout", "stderr"].map(|key| result[key].as_str());
    let said = streams.into_iter().flatten().map(String::from).reduce(|all, more| all + &more);
    (if has_failed { CallStatus::Failed } else { CallStatus::Done }, said.unwrap_or(whole))
}

fn failure(payload: &Value) -> CallStatus {
    match text(payload, "failure_type") {
        _ if payload["is_interrupt"] == true => CallStatus::Interrupted,
        Some("permission_denied") => CallStatus::Denied,
        _ => CallStatus::Failed,
    }
}
