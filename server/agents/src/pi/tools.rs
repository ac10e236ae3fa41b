//! What Pi's tools do and how its messages read, the same for hooks and transcripts.

use serde_json::Value;
use turnback_engine::timeline::{Call, CallResult, CallStatus, Effect};

use super::folders;
use crate::json::{items, text};

const READING_TOOLS: &[&str] = &["read", "grep", "find", "ls", "tool_search"];

/// The first of these that an input has says what the call acts on.
const SUBJECTS: &[&str] = &["command", "pattern", "path", "query", "url", "task", "code"];

/// From a `toolCall` block.
pub fn call(block: &Value, home: Option<&str>) -> Option<Call> {
    let (tool, input) = (text(block, "name")?, &block["arguments"]);
    let effect = match text(input, "path").filter(|path| !path.starts_with("file://")) {
        Some(path) if tool == "write" || tool == "edit" => {
            // Old versions drop a leading `@`.
            let spellings = [path].into_iter().chain(path.strip_prefix('@'));
            Effect::Writes(spellings.map(|path| folders::expand(path, home)).collect())
        }
        _ if READING_TOOLS.contains(&tool) => Effect::Reads,
        _ => Effect::Unknown,
    };
    Some(Call {
        id: text(block, "id")?.into(),
        tool: tool.into(),
        input: input.clone(),
        subject: SUBJECTS.iter().find_map(|key| text(input, key)).unwrap_or_default().into(),
        effect,
        is_command: tool == "bash",
        inside: None,
    })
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

pub fn text_of(content: &Value) -> String {
    let texts = items(content).iter().filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(texts).collect::<Vec<_>>().join("\n")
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
