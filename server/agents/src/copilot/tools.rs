//! What Copilot's tools do, the same for hooks and transcripts.

use std::path::Path;

use serde_json::Value;
use turnback_engine::timeline::patch::hunks;
use turnback_engine::timeline::{
    Call, CallResult, CallStatus, Edit, Effect, Original, Replacement,
};

use crate::codex::patch;
use crate::json::text;
use crate::purpose::Purpose;
use crate::tool_table::Tools;

const PATCH: &str = "apply_patch";

pub const TOOLS: Tools = Tools {
    shells: &["bash"],
    writers: &["create", "edit"],
    paths: &["path"],
    readers: &[
        "ask_user",
        "exit_plan_mode",
        "fetch_copilot_cli_documentation",
        "glob",
        "grep",
        "list_agents",
        "list_bash",
        "list_powershell",
        "read_agent",
        "read_bash",
        "read_powershell",
        "report_intent",
        "rg",
        "session_store_sql",
        "skill",
        "sql",
        "task_complete",
        "update_todo",
        "view",
        "web_fetch",
        "web_search",
        "write_agent",
    ],
    subjects: &["command", "pattern", "path", "url", "description", "query", "skill", "question"],
    purposes: &[
        (Purpose::ProposesPlan, &["exit_plan_mode"]),
        (Purpose::Delegates, &["task"]),
        (Purpose::Fetches, &["web_fetch"]),
        (Purpose::SearchesWeb, &["web_search"]),
    ],
};

/// Hooks give these tools the names that Claude Code has for them.
const RENAMED: &[(&str, &str)] = &[
    ("Agent", "task"),
    ("AskUserQuestion", "ask_user"),
    ("Bash", if cfg!(windows) { "powershell" } else { "bash" }),
    ("Edit", "edit"),
    ("Glob", "glob"),
    ("Grep", "grep"),
    ("Read", "view"),
    ("TodoWrite", "update_todo"),
    ("WebFetch", "web_fetch"),
    ("WebSearch", "web_search"),
    ("Write", "create"),
];

pub fn call(id: &str, tool: &str, input: &Value) -> Call {
    let tool = match RENAMED.iter().find(|(in_hooks, _)| *in_hooks == tool) {
        Some((_, "edit")) if input.is_string() => PATCH,
        Some((_, own)) => own,
        // The same tool, as some models know it.
        None if tool == "rg" => "grep",
        None => tool,
    };
    let mut call = TOOLS.call(id, tool, input);
    let paths = patch_in(tool, input).map(|patch| patch::paths(patch, Path::new("")));
    if let Some(paths) = paths.filter(|paths| !paths.is_empty()) {
        call.subject = paths[0].to_string_lossy().into();
        call.effect = Effect::Writes(paths);
    }
    call
}

fn patch_in<'a>(tool: &str, input: &'a Value) -> Option<&'a str> {
    input.as_str().or(text(input, "input")).filter(|_| tool == PATCH)
}

/// A command's exit code and its move to the background are told only in its output's last line.
pub fn result(has_succeeded: bool, output: &str) -> CallResult {
    let last = output.lines().last().unwrap_or_default();
    let code = last.strip_prefix("<shellId: ").and_then(|it| it.split_once(" with exit code "));
    let status = match code {
        _ if !has_succeeded => CallStatus::Failed,
        Some((_, code)) if code != "0>" => CallStatus::Failed,
        _ if last.starts_with("<command ") && last.contains("shellId") => CallStatus::Running,
        _ => CallStatus::Done,
    };
    CallResult { status, output: output.into(), subagent: None }
}

/// For a call that succeeded. `diff` is the one that Copilot shows.
pub fn edits(tool: &str, input: &Value, diff: &str) -> Vec<Edit> {
    if let Some(patch) = patch_in(tool, input) {
        return patch::requested(patch, Path::new(""));
    }
    let Some(path) = text(input, "path") else { return Vec::new() };
    let (edit, member) = (Edit { path: path.into(), ..Edit::default() }, |key| input[key].as_str());
    vec![match (tool, member("old_str")) {
        // It refuses to replace a file.
        ("create", _) => Edit {
            original: Original::Absent,
            written: member("file_text").map(String::from),
            ..edit
        },
        (_, Some(old)) => {
            let new = member("new_str").unwrap_or_default().into();
            let mut hunks = hunks(diff.trim_end_matches('\n'));
            // Its diff counts what follows the file's last line break as one more line.
            if let Some(last) = hunks.last_mut() {
                last.lines.pop_if(|line| line == " ");
            }
            let replacements = vec![Replacement { old: old.into(), new, all: false }];
            Edit { replacements, hunks, ..edit }
        }
        _ => edit,
    }]
}

/// Copilot tells the model of a finished command or subagent in the person's name.
pub fn is_notification(prompt: &str) -> bool {
    prompt.trim_start().starts_with("<system_notification>")
}

/// Without the space of no width that keeps a launch's prompt from being taken for a command.
pub fn as_typed(prompt: &str) -> &str {
    prompt.trim_start_matches('\u{200b}')
}
