//! Other programs run the hooks in Claude Code's settings too: Cursor, Copilot, VS Code, and plugins
//! of OpenCode. None of their events is recorded as Claude Code's.

use std::path::Path;

use serde_json::Value;

use crate::json::text;
use crate::{cursor, hook_input};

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

/// What Cursor needs to hear if the payload is its own. Its events are recorded by its own hooks.
pub fn answer(payload: &str) -> Option<&'static str> {
    // Nearly every payload is Claude Code's, and is not parsed twice.
    if !payload.contains(CURSOR) {
        return None;
    }
    let payload = hook_input::parse(payload).ok()?;
    payload.get(CURSOR).map(|_| cursor::no_objection(&payload))
}
