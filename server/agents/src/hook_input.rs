//! The JSON that an agent writes to a hook's standard input, and what to say when it is wrong.

use std::path::PathBuf;

use serde_json::{Value, json};
use turnback_engine::error::{Error, Result};

use super::json::{self, text};

/// Holds the agent's title.
pub struct HookInput(pub &'static str);

impl HookInput {
    pub fn parse(&self, payload: &str) -> Result<Value> {
        let payload = payload.trim_start_matches('\u{feff}');
        if payload.trim().is_empty() {
            return Err(self.malformed("it is empty"));
        }
        json::parse(payload.as_bytes()).map_err(|error| self.malformed(&json::cause(&error)))
    }

    pub fn cwd(&self, payload: &Value) -> Result<PathBuf> {
        let cwd = Some(PathBuf::from(self.required(payload, "cwd")?));
        cwd.filter(|cwd| cwd.is_absolute())
            .ok_or_else(|| self.malformed("\"cwd\" is not an absolute path"))
    }

    pub fn required<'a>(&self, payload: &'a Value, key: &str) -> Result<&'a str> {
        text(payload, key).ok_or_else(|| self.missing(key))
    }

    pub fn missing(&self, key: &str) -> Error {
        self.malformed(&format!("it has no {key:?}"))
    }

    pub fn malformed(&self, cause: &str) -> Error {
        let title = self.0;
        Error::bad_input(
            format!("Could not understand a hook's input from {title}: {cause}"),
            format!(
                "That event was skipped. If this keeps happening, update {title} and Turnback."
            ),
        )
    }
}

/// What the hook of a prompt's `event` prints so that the model reads `text` with that prompt.
pub fn added_context(event: &str, text: &str) -> String {
    json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}).to_string()
}

/// What stops a call, in the form that Claude Code and Codex share.
pub fn denial(reason: &str) -> String {
    let output = json!({"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason});
    json!({"hookSpecificOutput": output}).to_string()
}
