//! What the chat's tools do and how their results read, the same for hooks and chats.

use std::path::{Path, PathBuf};

use serde_json::Value;
use turnback_engine::timeline::{Call, CallResult, CallStatus, Effect};

use crate::codex::patch;
use crate::json::{items, text};
use crate::purpose::Purpose;
use crate::tool_table::Tools;

/// The one that runs a whole agent, which reports its task as a prompt.
pub const RUN_SUBAGENT: &str = "runSubagent";

pub const SUBAGENTS: &[&str] =
    &[RUN_SUBAGENT, "search_subagent", "explore_subagent", "execution_subagent"];

pub const TOOLS: Tools = Tools {
    shells: &["run_in_terminal"],
    writers: &[
        "create_file",
        "create_directory",
        "replace_string_in_file",
        "insert_edit_into_file",
        "edit_notebook_file",
    ],
    paths: &["filePath", "dirPath"],
    readers: &[
        "copilot_getNotebookSummary",
        "fetch_webpage",
        "file_search",
        "get_changed_files",
        "get_errors",
        "get_task_output",
        "get_terminal_output",
        "get_vscode_api",
        "github_repo",
        "github_text_search",
        "grep_search",
        "list_dir",
        "manage_todo_list",
        "memory",
        "read_file",
        "read_notebook_cell_output",
        "read_project_structure",
        "resolve_memory_file_uri",
        "search_workspace_symbols",
        "semantic_search",
        "switch_agent",
        "terminal_last_command",
        "terminal_selection",
        "testFailure",
        "test_search",
        "tool_search",
        "view_image",
        "vscode_askQuestions",
        "vscode_listCodeUsages",
        "vscode_reviewPlan",
    ],
    subjects: &["command", "filePath", "dirPath", "path", "query", "description", "explanation"],
    purposes: &[(Purpose::Delegates, SUBAGENTS), (Purpose::Fetches, &["fetch_webpage"])],
};

/// How results begin that are no success. Nothing else tells.
const ENDINGS: &[(&str, CallStatus)] = &[
    ("ERROR", CallStatus::Failed),
    ("String replacement failed", CallStatus::Failed),
    ("Applying patch failed", CallStatus::Failed),
    ("The user cancelled", CallStatus::Interrupted),
    ("The user chose to skip", CallStatus::Denied),
    ("Tool execution denied", CallStatus::Denied),
];

pub fn call(id: &str, tool: &str, input: &Value) -> Call {
    let call = TOOLS.call(id, tool, input);
    let mut paths: Vec<PathBuf> = match tool {
        "apply_patch" => patch::paths(text(input, "input").unwrap_or_default(), Path::new("")),
        "multi_replace_string_in_file" => {
            let named = items(&input["replacements"]).iter().filter_map(|it| TOOLS.path(it));
            named.map(PathBuf::from).collect()
        }
        _ => return call,
    };
    paths.dedup();
    if paths.is_empty() {
        return call;
    }
    let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    Call { subject: names.join(", "), effect: Effect::Writes(paths), ..call }
}

pub fn result(call: &Call, output: String) -> CallResult {
    let ending = ENDINGS.iter().find(|(start, _)| output.starts_with(start));
    let status = ending.map_or(CallStatus::Done, |(_, status)| *status);
    let subagent = SUBAGENTS.contains(&&*call.tool).then(|| models_id(&call.id).into());
    CallResult { status, output, subagent }
}

/// A call's id without what VS Code has added to make it unique. A subagent has that of its call.
pub fn models_id(id: &str) -> &str {
    id.split_once("__vscode").map_or(id, |(models, _)| models)
}

/// A saved result is a list of texts and of trees of texts.
pub fn saved_output(result: &Value) -> String {
    fn leaves(node: &Value) -> String {
        let own = node["text"].as_str().unwrap_or_default().to_owned();
        items(&node["children"]).iter().fold(own, |text, child| text + &leaves(child))
    }
    let part = |part: &Value| match &part["value"] {
        Value::String(text) => text.clone(),
        tree => leaves(&tree["node"]),
    };
    items(&result["content"]).iter().map(part).collect::<Vec<_>>().join("\n")
}
