//! What Pi's tools do and how its messages read, the same for hooks and transcripts.

use serde_json::Value;
use turnback_engine::timeline::{Call, CallResult, CallStatus, Effect};

use crate::files;
use crate::json::{self, text};
use crate::tool_table::Tools;

pub const TOOLS: Tools = Tools {
    shells: &["bash"],
    writers: &["write", "edit"],
    paths: &["path"],
    readers: &["read", "grep", "find", "ls", "tool_search"],
    subjects: &["command", "pattern", "path", "query", "url", "task", "code"],
    purposes: &[],
};

/// From a `toolCall` block.
pub fn call(block: &Value, home: Option<&str>) -> Option<Call> {
    let mut call = TOOLS.call(text(block, "id")?, text(block, "name")?, &block["arguments"]);
    if let (Effect::Writes(_), Some(path)) = (&call.effect, TOOLS.path(&call.input)) {
        // Old versions drop a leading `@`.
        let spellings = [path].into_iter().chain(path.strip_prefix('@'));
        let paths = spellings.map(|path| files::expand(path, home)).collect();
        call.effect =
            if path.starts_with("file://") { Effect::Unknown } else { Effect::Writes(paths) };
    }
    Some(call)
}

/// From a `toolResult` message.
pub fn result(message: &Value) -> CallResult {
    let output = text_of(&message["content"]);
    let status = match output.lines().last() {
        _ if message["isError"] != true => CallStatus::Done,
        Some("Operation aborted" | "Command aborted") => CallStatus::Interrupted,
        _ => CallStatus::Failed,
    };
    CallResult { status, output, subagent: None }
}

fn text_of(content: &Value) -> String {
    json::joined(content, |block| block["text"].as_str())
}

/// A prompt without the files and the skill that Pi has put before it.
pub fn as_typed(content: &Value) -> String {
    let whole = text_of(content);
    let mut rest = whole.as_str();
    while rest.starts_with("<file name=\"")
        && let Some((_, after)) = rest.split_once("</file>\n")
    {
        rest = after;
    }
    let skill = rest.strip_prefix("<skill name=\"").and_then(|skill| {
        let (name, arguments) = (skill.split_once('"')?.0, skill.split_once("\n</skill>")?.1);
        Some(format!("/skill:{name} {}", arguments.trim()))
    });
    let typed = skill.as_deref().unwrap_or(rest).trim().trim_start_matches('\u{200b}');
    if typed.is_empty() { whole.clone() } else { typed.into() }
}
