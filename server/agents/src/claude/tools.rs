//! What Claude Code's tools do and how their results read, the same for hooks and transcripts.

use serde_json::Value;
use turnback_engine::timeline::CallStatus;

use crate::json::{self, text};
use crate::purpose::Purpose;
use crate::tool_table::Tools;

#[rustfmt::skip]
pub const TOOLS: Tools = Tools {
    shells: &["Bash", "PowerShell"],
    writers: &["Write", "Edit", "MultiEdit", "NotebookEdit"],
    paths: &["file_path", "notebook_path"],
    // `Skill` is not among them, since loading a skill can run its shell commands.
    readers: &[
        "Read", "Glob", "Grep", "LS", "NotebookRead", "LSP", "WebFetch", "WebSearch", "ToolSearch",
        "ListMcpResourcesTool", "ReadMcpResourceTool", "AskUserQuestion", "EnterPlanMode",
        "ExitPlanMode", "exit_plan_mode", "TodoRead", "TodoWrite", "TaskCreate", "TaskGet",
        "TaskList", "TaskUpdate", "TaskOutput", "TaskStop", "BashOutput", "AgentOutputTool",
        "KillShell", "KillBash", "CronCreate", "CronDelete", "CronList", "ScheduleWakeup",
        "SendMessage", "StructuredOutput",
    ],
    subjects: &[
        "command", "file_path", "notebook_path", "pattern", "url", "query", "skill", "subject",
        "description", "path", "name",
    ],
    purposes: &[
        (Purpose::EntersPlanning, &["EnterPlanMode"]),
        (Purpose::ProposesPlan, &["ExitPlanMode", "exit_plan_mode"]),
        (Purpose::ListsTasks, &["TodoWrite", "TaskCreate", "TaskUpdate"]),
        (Purpose::Delegates, &["Agent", "Task"]),
        (Purpose::Fetches, &["WebFetch"]),
        (Purpose::SearchesWeb, &["WebSearch"]),
        (Purpose::ReadsMcpResource, &["ListMcpResourcesTool", "ReadMcpResourceTool"]),
    ],
};

/// The readable part of a message's or a result's content.
pub fn content_text(content: &Value) -> String {
    json::joined(content, |block| match block["type"].as_str()? {
        "text" => block["text"].as_str(),
        "tool_reference" => block["tool_name"].as_str(),
        _ => None,
    })
}

/// The readable part of the structured response that a hook gets.
pub fn response_text(tool: &str, response: &Value) -> String {
    if !response.is_object() {
        return content_text(response);
    }
    if let Some(path) = text(response, "filePath").or_else(|| text(response, "notebook_path"))
        && TOOLS.writers.contains(&tool)
    {
        return format!("Wrote {path}");
    }
    if let Some(task) = text(response, "backgroundTaskId") {
        return format!("Command running in background with ID: {task}");
    }
    if let Some(id) = text(&response["task"], "id").filter(|_| tool == "TaskCreate") {
        return format!("Task #{id} created");
    }
    if response["isImage"] == true {
        return String::new();
    }
    let parts = ["/stdout", "/stderr", "/file/content", "/content", "/result", "/message"];
    let parts = parts.iter().filter_map(|part| response.pointer(part)).map(content_text);
    let names = response["filenames"].as_array().filter(|_| response.get("content").is_none());
    let parts = parts.chain(names.into_iter().flatten().map(content_text));
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// What a result's wording says about a call that did not succeed.
///
/// A denied call owns no changes, so `Denied` needs proof that the call never ran. The words for
/// the person's refusal are also those for stopping a command halfway, and count as an interrupt.
pub fn failure(output: &str) -> Option<CallStatus> {
    let output = output.strip_prefix("Error: ").unwrap_or(output);
    let starts = |openings: &[&str]| openings.iter().any(|opening| output.starts_with(opening));
    let first_line = output.lines().next().unwrap_or_default();
    if starts(&["Claude requested permissions to ", "Permission to use ", "Permission for this "])
        || [" needs approval", " requires approval"].iter().any(|words| first_line.contains(words))
        || (starts(&["PreToolUse:"]) && first_line.contains(" hook error"))
    {
        Some(CallStatus::Denied)
    } else if starts(&["The user doesn't want to ", "Interrupted by user"])
        || starts(&["[Request interrupted", "[Tool call interrupted"])
    {
        Some(CallStatus::Interrupted)
    } else {
        starts(&["<tool_use_error>", "Exit code "]).then_some(CallStatus::Failed)
    }
}

/// Whether a block of a message is a call of a file tool.
pub fn writes(block: &Value) -> bool {
    block["type"] == "tool_use" && text(block, "name").is_some_and(|it| TOOLS.writers.contains(&it))
}
