//! What OpenCode's tools do and how their results read, the same for hooks and transcripts.

use std::path::PathBuf;

use serde_json::Value;
use turnback_engine::timeline::{Call, CallResult, CallStatus, Decision, Effect, Entry};

use crate::json::text;
use crate::mcp;
use crate::purpose::Purpose;
use crate::tool_table::Tools;

/// `patch` is the older name.
const PATCH_TOOLS: &[&str] = &["apply_patch", "patch"];

const PATCH_HEADINGS: &[&str] =
    &["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

#[rustfmt::skip]
pub const TOOLS: Tools = Tools {
    shells: &["bash"],
    writers: &["write", "edit", "multiedit"],
    paths: &["filePath"],
    // `invalid` stands in for a call that could not be understood.
    readers: &[
        "read", "glob", "grep", "list", "lsp", "webfetch", "websearch", "codesearch", "skill",
        "question", "todoread", "todowrite", "plan_enter", "plan_exit", "invalid",
        "StructuredOutput", "list_mcp_resources", "list_mcp_resource_templates",
        "read_mcp_resource",
        // These are Kilo's.
        "board_read", "board_post", "cron_list", "goal", "kilo_local_recall", "suggest",
    ],
    subjects: &[
        "command", "filePath", "pattern", "url", "query", "description", "path", "name", "tool",
    ],
    purposes: &[
        (Purpose::EntersPlanning, &["plan_enter"]),
        (Purpose::ProposesPlan, &["plan_exit"]),
        (Purpose::ListsTasks, &["todowrite"]),
        (Purpose::Delegates, &["task"]),
        (Purpose::Fetches, &["webfetch"]),
        (Purpose::SearchesWeb, &["websearch", "codesearch"]),
        (Purpose::ReadsMcpResource, mcp::RESOURCE_TOOLS),
    ],
};

const REFUSALS: &[&str] =
    &["The user rejected permission", "The user has specified a rule which prevents"];

pub fn call_in(part: &Value) -> Option<Call> {
    let input = &part["state"]["input"];
    let mut call = TOOLS.call(text(part, "callID")?, text(part, "tool")?, input);
    let patched = patched_paths(input);
    if PATCH_TOOLS.contains(&&*call.tool) && !patched.is_empty() {
        call.subject = patched.join(", ");
        call.effect = Effect::Writes(patched.into_iter().map(PathBuf::from).collect());
    }
    Some(call)
}

/// The same part, of a command that the person has typed after `!`.
pub fn typed_in(part: &Value) -> Option<Vec<Entry>> {
    let (call, result) = (call_in(part)?, result_in(part)?);
    Some(Entry::typed(&call.id, &call.subject, result.output, result.status != CallStatus::Done))
}

/// Kilo has a tool that leaves a process running.
pub fn starts_process(part: &Value) -> bool {
    let action = text(&part["state"]["input"], "action");
    part["tool"] == "background_process" && matches!(action, Some("start" | "restart" | "monitor"))
}

fn patched_paths(input: &Value) -> Vec<&str> {
    let lines = text(input, "patchText").unwrap_or_default().lines();
    let paths = lines.filter_map(|line| PATCH_HEADINGS.iter().find_map(|it| line.strip_prefix(it)));
    paths.map(str::trim).filter(|path| !path.is_empty()).collect()
}

/// `None` while the call is not over.
pub fn result_in(part: &Value) -> Option<CallResult> {
    let state = &part["state"];
    let metadata = &state["metadata"];
    let output = text(state, "output").or_else(|| text(state, "error")).unwrap_or_default();
    let status = match text(state, "status")? {
        "completed" if part["tool"] == "invalid" => CallStatus::Failed,
        // A command that fails or is stopped is a call that completes.
        "completed" if part["tool"] == "bash" => match metadata.get("exit") {
            Some(Value::Null) if output.contains("User aborted the command") => {
                CallStatus::Interrupted
            }
            Some(code) if *code != 0 => CallStatus::Failed,
            _ => CallStatus::Done,
        },
        "completed" => CallStatus::Done,
        "error" if metadata["interrupted"] == true || output == "Tool execution aborted" => {
            CallStatus::Interrupted
        }
        "error" => {
            let words = output.strip_prefix("Error: ").unwrap_or(output);
            let refused = REFUSALS.iter().any(|refusal| words.starts_with(refusal));
            if refused { CallStatus::Denied } else { CallStatus::Failed }
        }
        _ => return None,
    };
    let subagent = text(metadata, "sessionId").filter(|_| part["tool"] == "task");
    Some(CallResult { status, output: output.into(), subagent: subagent.map(String::from) })
}

pub fn decision(result: &CallResult) -> Option<Decision> {
    (result.status == CallStatus::Denied).then(|| {
        let asked = result.output.contains(REFUSALS[0]);
        Decision { allowed: false, asked, by: if asked { "you" } else { "a rule" }.into() }
    })
}
