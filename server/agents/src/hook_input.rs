//! The JSON that an agent writes to a hook's standard input, and what to say when it is wrong.

use std::path::PathBuf;

use serde_json::{Value, json};
use turnback_engine::agent::HookReply;
use turnback_engine::error::{Error, Result};
use turnback_engine::timeline::{HookEvent, HookKind, Limits};

use super::json::text;
use crate::json;

/// Why a payload makes no sense.
pub struct Malformed(String);

/// `event` says what the payload means. `title` is the agent's.
pub fn read(
    title: &str,
    payload: &str,
    event: impl FnOnce(&Value) -> Result<Option<HookEvent>, Malformed>,
) -> Result<Option<HookEvent>> {
    parse(payload).and_then(|payload| event(&payload)).map_err(|Malformed(cause)| {
        Error::bad_input(
            format!("Could not understand a hook's input from {title}: {cause}"),
            format!(
                "That event was skipped. If this keeps happening, update {title} and Turnback."
            ),
        )
    })
}

pub fn parse(payload: &str) -> Result<Value, Malformed> {
    let payload = payload.trim_start_matches('\u{feff}');
    if payload.trim().is_empty() {
        return Err(Malformed("it is empty".into()));
    }
    json::parse(payload.as_bytes()).map_err(|error| Malformed(json::cause(&error)))
}

/// From the members that Claude Code's payloads have, and that other agents have taken over.
pub fn usual_event(payload: &Value, kind: HookKind) -> Result<HookEvent, Malformed> {
    Ok(HookEvent {
        session: required(payload, "session_id")?.into(),
        cwd: cwd(payload)?,
        transcript: text(payload, "transcript_path")
            .map(PathBuf::from)
            .filter(|it| it.is_absolute()),
        subagent: text(payload, "agent_id").map(String::from),
        model: text(payload, "model").map(String::from),
        limits: Limits::default(),
        kind,
    })
}

pub fn cwd(payload: &Value) -> Result<PathBuf, Malformed> {
    let cwd = PathBuf::from(required(payload, "cwd")?);
    if !cwd.is_absolute() {
        return Err(Malformed("\"cwd\" is not an absolute path".into()));
    }
    Ok(cwd)
}

pub fn required<'a>(payload: &'a Value, key: &str) -> Result<&'a str, Malformed> {
    text(payload, key).ok_or_else(|| missing(key))
}

pub fn missing(key: &str) -> Malformed {
    Malformed(format!("it has no {key:?}"))
}

/// In the form that Claude Code has, and that other agents have taken over.
pub fn usual_answer(reply: HookReply) -> String {
    let output = match reply {
        HookReply::Notice(text) => {
            json!({"hookEventName": "UserPromptSubmit", "additionalContext": text})
        }
        HookReply::Refusal(reason) => {
            json!({"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason})
        }
    };
    json!({"hookSpecificOutput": output}).to_string()
}
