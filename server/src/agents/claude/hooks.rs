//! Reads what Claude Code writes to a hook's standard input.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::{prompts, tools};
use crate::agents::json::{self, items, text};
use crate::error::{Error, Result};
use crate::timeline::{Call, CallResult, CallStatus, Event, EventKind, Limits};

/// Cursor, Copilot and VS Code also run the hooks in Claude Code's settings. These members give
/// away their payloads, and those of Codex and Gemini.
const FOREIGN_MEMBERS: &[&str] =
    &["conversation_id", "cursor_version", "timestamp", "sessionId", "hookEventName", "turn_id"];

pub fn read(payload: &str) -> Result<Option<Event>> {
    let payload = payload.trim_start_matches('\u{feff}');
    if payload.trim().is_empty() {
        return Err(malformed("it is empty"));
    }
    let payload =
        json::parse(payload.as_bytes()).map_err(|error| malformed(&json::cause(&error)))?;
    if is_foreign(&payload) {
        return Ok(None);
    }
    let Some(kind) = kind(&payload)? else { return Ok(None) };
    let cwd = PathBuf::from(required(&payload, "cwd")?);
    if !cwd.is_absolute() {
        return Err(malformed("\"cwd\" is not an absolute path"));
    }
    let transcript = text(&payload, "transcript_path").map(PathBuf::from);
    Ok(Some(Event {
        session: required(&payload, "session_id")?.into(),
        cwd,
        transcript: transcript.filter(|path| path.is_absolute()),
        subagent: text(&payload, "agent_id").map(String::from),
        model: text(&payload, "model").map(String::from),
        limits: Limits {
            window: payload["context_window"]["context_window_size"].as_u64(),
            compacts_at: None,
        },
        kind,
    }))
}

/// The place of the transcript overrules the members, which Claude Code may yet adopt.
fn is_foreign(payload: &Value) -> bool {
    let transcript = Path::new(text(payload, "transcript_path").unwrap_or_default());
    let in_claudes_folder =
        transcript.ancestors().nth(2).is_some_and(|it| it.ends_with("projects"));
    // Codex's session events differ in nothing else.
    let is_codexs =
        transcript.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"rollout-"));
    let has_foreign_member = FOREIGN_MEMBERS.iter().any(|member| payload.get(member).is_some());
    is_codexs || (has_foreign_member && !in_claudes_folder)
}

fn kind(payload: &Value) -> Result<Option<EventKind>> {
    Ok(Some(match required(payload, "hook_event_name")? {
        // A compaction starts the session again, in the middle of a run.
        "SessionStart" if payload["source"] == "compact" => return Ok(None),
        "SessionStart" => EventKind::SessionStarted,
        "UserPromptSubmit" => {
            let prompt = payload["prompt"].as_str().ok_or_else(|| missing("prompt"))?;
            let by_machine = matches!(
                payload["source"].as_str(),
                Some("system" | "loop_wakeup" | "schedule_wakeup" | "poll_event")
            );
            if by_machine || prompts::is_notification(prompt) {
                EventKind::Woken
            } else {
                let id = text(payload, "prompt_id").map(String::from);
                EventKind::Prompted { id, text: prompt.into() }
            }
        }
        "PreToolUse" => EventKind::CallStarted(call(payload)?),
        "PermissionRequest" => EventKind::PermissionAsked {
            tool: required(payload, "tool_name")?.into(),
            input: payload["tool_input"].clone(),
        },
        "PostToolUse" => {
            let response = &payload["tool_response"];
            let stopped = response["interrupted"] == true;
            let status = if stopped { CallStatus::Interrupted } else { CallStatus::Done };
            ended(payload, status, tools::response_text(required(payload, "tool_name")?, response))?
        }
        "PostToolUseFailure" => {
            let stopped = payload["is_interrupt"] == true;
            let status = if stopped { CallStatus::Interrupted } else { CallStatus::Failed };
            ended(payload, status, tools::content_text(&payload["error"]))?
        }
        "PermissionDenied" => {
            ended(payload, CallStatus::Denied, tools::content_text(&payload["reason"]))?
        }
        "PostToolBatch" => {
            let calls = payload["tool_calls"].as_array().ok_or_else(|| missing("tool_calls"))?;
            EventKind::BatchEnded(calls.iter().map(batch_member).collect::<Result<_>>()?)
        }
        // Claude Code's own helpers, such as the one that compacts, stop without having started.
        "SubagentStop" if payload["agent_type"] == "" => return Ok(None),
        "SubagentStart" => required(payload, "agent_id").map(|_| EventKind::SubagentStarted)?,
        "SubagentStop" => required(payload, "agent_id").map(|_| EventKind::SubagentStopped)?,
        // An API error ends a subagent's work, not that of the run.
        "StopFailure" if text(payload, "agent_id").is_some() => EventKind::SubagentStopped,
        "Stop" | "StopFailure" => EventKind::Stopped {
            background: payload.get("background_tasks").map(|all| items(all).iter().any(may_write)),
        },
        "Interrupt" => EventKind::Interrupted,
        "SessionEnd" => EventKind::SessionEnded,
        _ => return Ok(None),
    }))
}

/// Subagents report their own calls.
fn may_write(task: &Value) -> bool {
    let over = matches!(task["status"].as_str(), Some("completed" | "failed" | "killed"));
    !over && task["type"] != "subagent"
}

fn call(payload: &Value) -> Result<Call> {
    let (id, tool) = (required(payload, "tool_use_id")?, required(payload, "tool_name")?);
    Ok(tools::call(id, tool, &payload["tool_input"]))
}

fn ended(payload: &Value, status: CallStatus, output: String) -> Result<EventKind> {
    let call = call(payload)?;
    let response = &payload["tool_response"];
    let subagent = text(response, "agentId").map(String::from);
    let asked_for = call.tool == "Monitor"
        || (matches!(&*call.tool, "Bash" | "PowerShell")
            && call.input["run_in_background"] == true);
    // A command also goes to the background when it times out, or when the person sends it there.
    let background =
        text(response, "backgroundTaskId").is_some() || (asked_for && status == CallStatus::Done);
    let milliseconds = payload["duration_ms"].as_f64();
    Ok(EventKind::CallEnded {
        call,
        result: CallResult { status, output, subagent },
        duration: milliseconds.and_then(|it| Duration::try_from_secs_f64(it / 1000.0).ok()),
        background,
    })
}

/// A batch gives only the text that the model reads, with no mark for errors.
fn batch_member(member: &Value) -> Result<(Call, CallResult)> {
    let call = call(member)?;
    let output = tools::response_text(&call.tool, &member["tool_response"]);
    let status = tools::failure(&output).unwrap_or(CallStatus::Done);
    Ok((call, CallResult { status, output, subagent: None }))
}

fn required<'a>(payload: &'a Value, key: &str) -> Result<&'a str> {
    text(payload, key).ok_or_else(|| missing(key))
}

fn missing(key: &str) -> Error {
    malformed(&format!("it has no {key:?}"))
}

fn malformed(cause: &str) -> Error {
    Error::bad_input(
        format!("Could not understand a hook's input from Claude Code: {cause}"),
        "That event was skipped. If this keeps happening, update Claude Code and Turnback.",
    )
}
