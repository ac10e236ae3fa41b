//! What Gemini CLI's tools do and how their results read, the same for hooks and transcripts.

use serde_json::Value;
use turnback_engine::timeline::{Call, CallStatus, Decision, Effect};

use crate::purpose::Purpose;
use crate::tool_table::Tools;

pub const SHELL: &str = "run_shell_command";
pub const WRITE: &str = "write_file";
pub const REPLACE: &str = "replace";
pub const SUBAGENT: &str = "invoke_agent";

#[rustfmt::skip]
pub const TOOLS: Tools = Tools {
    shells: &[SHELL],
    writers: &[WRITE, REPLACE],
    paths: &["file_path"],
    readers: &[
        "read_file", "read_many_files", "list_directory", "glob", "grep_search",
        "search_file_content", "google_web_search", "web_fetch", "get_internal_docs",
        "read_mcp_resource", "list_mcp_resources", "activate_skill", "ask_user", "enter_plan_mode",
        "exit_plan_mode", "update_topic", "write_todos", "complete_task",
        "list_background_processes", "read_background_output", "tracker_create_task",
        "tracker_update_task", "tracker_get_task", "tracker_list_tasks", "tracker_add_dependency",
        "tracker_visualize",
    ],
    subjects: &[
        "command", "file_path", "absolute_path", "pattern", "query", "url", "prompt", "dir_path",
        "path", "name", "title",
    ],
    purposes: &[
        (Purpose::EntersPlanning, &["enter_plan_mode"]),
        (Purpose::ProposesPlan, &["exit_plan_mode"]),
        (Purpose::ListsTasks, &["write_todos", "tracker_create_task"]),
        (Purpose::Delegates, &[SUBAGENT]),
        (Purpose::Fetches, &["web_fetch"]),
        (Purpose::SearchesWeb, &["google_web_search"]),
        (Purpose::ReadsMcpResource, &["list_mcp_resources", "read_mcp_resource"]),
    ],
};

pub fn call(id: &str, tool: &str, input: &Value) -> Call {
    let mut call = TOOLS.call(id, tool, input);
    if let Effect::Writes(paths) = &mut call.effect {
        // A leading `@` is dropped unless something of that name exists.
        let bare = TOOLS.path(input).and_then(|path| path.strip_prefix('@'));
        paths.extend(bare.map(|path| path.trim_start_matches('/').into()));
    }
    call
}

/// A command's output without the tags that warn the model of it.
pub fn readable(output: &str) -> &str {
    let inner = output.strip_prefix("<untrusted_context>\n");
    inner.and_then(|inner| inner.strip_suffix("\n</untrusted_context>")).unwrap_or(output)
}

/// `error` is Gemini CLI's own message. A denied call owns no changes, so nothing that a command
/// can print may lead to `Denied`.
pub fn status(tool: &str, output: &str, error: Option<&str>) -> CallStatus {
    const DENIALS: &[&str] = &[
        "Tool execution denied by policy",
        "Tool execution blocked: ",
        "[Operation Cancelled] Reason: User denied execution",
        "[Operation Cancelled] Reason: User did not allow",
    ];
    match error {
        Some(error) if DENIALS.iter().any(|denial| error.starts_with(denial)) => CallStatus::Denied,
        Some(error) if error.starts_with("[Operation Cancelled]") => CallStatus::Interrupted,
        Some("Response was lost or interrupted.") => CallStatus::Interrupted,
        Some(_) => CallStatus::Failed,
        None if tool != SHELL => CallStatus::Done,
        None if output.starts_with("Command was cancelled") => CallStatus::Interrupted,
        None if output.starts_with("Command was automatically cancelled") => CallStatus::Failed,
        None if fact(output, "Exit Code: ").is_some_and(|code| code != "0") => CallStatus::Failed,
        None if fact(output, "Signal: ").is_some_and(|it| it != "0") => CallStatus::Failed,
        None => CallStatus::Done,
    }
}

/// Of a call that was denied with these words.
pub fn refusal(error: &str) -> Decision {
    let asked = error.starts_with("[Operation Cancelled]");
    let unasked = if error.starts_with("Tool execution blocked") { "a hook" } else { "a policy" };
    Decision { allowed: false, asked, by: if asked { "you" } else { unasked }.into() }
}

/// Whether a command has left a process behind.
pub fn runs_on(tool: &str, output: &str) -> bool {
    let openings = ["Command is running in background", "Command moved to background"];
    tool == SHELL
        && (openings.iter().any(|opening| output.starts_with(opening))
            || fact(output, "Background PIDs: ").is_some())
}

/// One of the lines that follow a command's own output. Old versions write them all.
fn fact<'a>(output: &'a str, label: &str) -> Option<&'a str> {
    const LABELS: &[&str] =
        &["Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: "];
    let facts =
        output.lines().rev().take_while(|line| LABELS.iter().any(|it| line.starts_with(it)));
    facts.filter_map(|line| line.strip_prefix(label)).find(|value| *value != "(none)")
}
