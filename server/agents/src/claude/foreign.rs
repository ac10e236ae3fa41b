//! Other programs run the hooks in Claude Code's settings too: Cursor, Copilot, VS Code, and plugins
//! of OpenCode. None of their events is recorded as Claude Code's.

use std::path::Path;

use serde_json::Value;

use crate::hook_input;
use crate::json::text;

/// Members by which a program says who it is.
const SIGNATURES: &[&str] = &["hook_source", CURSOR];

const CURSOR: &str = "cursor_version";

/// How the programs name a session. A payload with none of these is broken, whoever sent it.
const SESSION_IDS: &[&str] = &["session_id", "sessionId", "conversation_id"];

/// Some copy every member of Claude Code's payloads. But only Claude Code keeps its transcripts in
/// `projects/FOLDER/`, and it names the place even where it writes none.
pub fn is_foreign(payload: &Value) -> bool {
    let has = |members: &[&str]| members.iter().any(|member| payload.get(member).is_some());
    let transcript = Path::new(text(payload, "transcript_path").unwrap_or_default());
    let in_claudes_folder =
        transcript.ancestors().nth(2).is_some_and(|it| it.ends_with("projects"));
    has(SIGNATURES) || (has(SESSION_IDS) && !in_claudes_folder)
}

/// Cursor blocks a step unless its hook prints a verdict. These are the ones that object to nothing.
pub fn answer(payload: &str) -> Option<&'static str> {
    // Nearly every payload is Claude Code's, and is not parsed twice.
    if !payload.contains(CURSOR) {
        return None;
    }
    let payload = hook_input::parse(payload).ok()?;
    payload.get(CURSOR)?;
    Some(match text(&payload, "hook_event_name") {
        Some("preToolUse" | "subagentStart") => r#"{"permission":"allow"}"#,
        Some("beforeSubmitPrompt") => r#"{"continue":true}"#,
        _ => "{}",
    })
}
