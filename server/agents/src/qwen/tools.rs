//! What Qwen Code's tools do and how their results read, the same for hooks and transcripts.

use serde_json::{Value, json};
use turnback_engine::timeline::{Call, CallResult, CallStatus, Decision, Edit};

use crate::gemini;
use crate::gemini::tools::{REPLACE, SHELL, WRITE};
use crate::json::text;
use crate::purpose::Purpose;
use crate::tool_table::Tools;

const EDIT: &str = "edit";
const MONITOR: &str = "monitor";

#[rustfmt::skip]
pub const TOOLS: Tools = Tools {
    shells: &[SHELL, MONITOR],
    writers: &[WRITE, EDIT, REPLACE, "notebook_edit"],
    paths: &["file_path", "notebook_path"],
    readers: &[
        "read_file", "read_many_files", "zoom_image", "display_image", "list_directory", "glob",
        "grep_search", "lsp", "web_search", "web_fetch", "read_mcp_resource", "skill",
        "tool_search", "ask_user_question", "enter_plan_mode", "exit_plan_mode", "todo_write",
        "task_create", "task_update", "task_list", "list_agents", "send_message", "get_goal",
        "update_goal", "propose_goal", "cron_list", "structured_output",
    ],
    subjects: &[
        "command", "file_path", "notebook_path", "pattern", "query", "url", "description", "path",
        "skill",
    ],
    purposes: &[
        (Purpose::EntersPlanning, &["enter_plan_mode"]),
        (Purpose::ProposesPlan, &["exit_plan_mode"]),
        (Purpose::ListsTasks, &["todo_write", "task_create", "task_update"]),
        (Purpose::Delegates, &["agent", "task"]),
        (Purpose::Fetches, &["web_fetch"]),
        (Purpose::SearchesWeb, &["web_search"]),
        (Purpose::ReadsMcpResource, &["read_mcp_resource"]),
    ],
};

/// How the errors begin with which a call is refused, and the person is not asked.
const REFUSALS: &[&str] = &["Qwen Code requires permission to use", "Blocked by auto mode policy"];

/// The model reaches its rarer tools through one that names them.
pub fn call(id: &str, tool: &str, input: &Value) -> Call {
    match text(input, "name").filter(|_| tool == "tool_call") {
        Some(inner) => TOOLS.call(id, inner, &input["arguments"]),
        None => TOOLS.call(id, tool, input),
    }
}

/// From what the model reads, which is either output or an error.
pub fn result(tool: &str, output: Option<&str>, error: Option<&str>) -> CallResult {
    let is_refusal = |error: &str| REFUSALS.iter().any(|refusal| error.starts_with(refusal));
    let status = match error {
        Some(error) if is_refusal(error) => CallStatus::Denied,
        _ => gemini::tools::status(tool, output.unwrap_or_default(), error),
    };
    CallResult { status, output: error.or(output).unwrap_or_default().into(), subagent: None }
}

pub fn decision(result: &CallResult) -> Option<Decision> {
    (result.status == CallStatus::Denied).then(|| gemini::tools::refusal(&result.output))
}

/// Whether a command has left a process behind.
pub fn runs_on(call: &Call, result: &CallResult) -> bool {
    let was_sent_there = call.tool == MONITOR
        || call.input["is_background"] == true
        || result.output.starts_with("Foreground command \"");
    (call.is_command && was_sent_there && result.status == CallStatus::Done)
        || gemini::tools::runs_on(&call.tool, &result.output)
}

/// For a call that succeeded. `shown` is what the person saw of it, in which long files are cut.
pub fn edit(call: &Call, shown: &Value, output: &str) -> Option<Edit> {
    let is_cut = shown["originalContentTruncated"] == true || shown["newContentTruncated"] == true;
    let shown = if is_cut { &Value::Null } else { shown };
    let tool = if call.tool == EDIT { REPLACE } else { &call.tool };
    let call = json!({"name": tool, "args": call.input, "resultDisplay": shown});
    gemini::edits::from_call(&call, output)
}
