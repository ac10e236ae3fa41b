//! What Codex's tools do and how their results read, the same for hooks and rollouts.

use std::path::Path;

use serde_json::{Value, json};
use turnback_engine::timeline::{Call, CallResult, CallStatus, Decision, Effect};

use super::patch;
use crate::json::{self, items, text};
use crate::mcp;
use crate::purpose::Purpose;
use crate::tool_table::Tools;

pub const SHELL: &str = "shell";
pub const PATCH: &str = "apply_patch";
pub const SCRIPT: &str = "exec";
/// Waits for a script that was left running.
pub const WAIT: &str = "wait";
/// Types into a command that was left running, or only waits for it. No hook reports it.
pub const STDIN: &str = "write_stdin";
const SPAWN: &str = "spawn_agent";

const SHELLS: &[&str] = &["Bash", "exec_command", "shell_command", "local_shell", "container.exec"];

/// Hooks join these to a tool's name, with nothing in between.
const NAMESPACES: &[&str] =
    &["collaboration", "multi_agent_v1", "clock", "goals", "message_user", "web"];

#[rustfmt::skip]
pub const TOOLS: Tools = Tools {
    shells: &[SHELL],
    // A patch names its files in its own text.
    writers: &[],
    paths: &[],
    readers: &[
        "view_image", "read_file", "list_dir", "grep_files", "tool_search", "web_search",
        "image_generation", "list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource",
        "update_plan", "request_user_input", "request_user_input_async", "request_permissions",
        "create_goal", "get_goal", "update_goal", "sleep", "curr_time", "wait_agent", "list_agents",
        "send_message", "send_input", "followup_task", "interrupt_agent", "close_agent", "resume_agent",
    ],
    subjects: &[
        "cmd", "command", "chars", "path", "file_path", "query", "url", "task_name", "target", "message",
    ],
    purposes: &[
        (Purpose::ListsTasks, &["update_plan"]),
        (Purpose::Delegates, &[SPAWN]),
        (Purpose::SearchesWeb, &["web_search"]),
        (Purpose::ReadsMcpResource, mcp::RESOURCE_TOOLS),
    ],
};

/// One name for a tool, however a hook or a version spells it.
pub fn name(tool: &str) -> &str {
    let is_known = |bare: &&str| *bare == SPAWN || TOOLS.readers.contains(bare);
    let mut bare = NAMESPACES.iter().filter_map(|namespace| tool.strip_prefix(namespace));
    if SHELLS.contains(&tool) { SHELL } else { bare.find(is_known).unwrap_or(tool) }
}

/// Codex makes up the ids of the calls that a script makes.
pub fn is_in_script(call: &str) -> bool {
    call.starts_with("exec-")
}

pub fn call(id: &str, tool: &str, input: &Value) -> Call {
    let tool = name(tool);
    let patch = patch_in(tool, input);
    let paths = patch.map(|(patch, folder)| patch::paths(patch, folder)).unwrap_or_default();
    let subject = match (paths.first(), input.as_str()) {
        (Some(path), _) => path.to_string_lossy().into(),
        (None, Some(script)) if tool == SCRIPT => script_subject(script),
        (None, Some(input)) => input.into(),
        (None, None) => {
            TOOLS.subjects.iter().find_map(|key| command(&input[key])).unwrap_or_default()
        }
    };
    let usual = TOOLS.call(id, if patch.is_some() { PATCH } else { tool }, input);
    let effect = match tool {
        _ if !paths.is_empty() => Effect::Writes(paths),
        STDIN if text(input, "chars").is_none() => Effect::Reads,
        SCRIPT | WAIT | STDIN => Effect::Contains,
        _ => usual.effect,
    };
    Call { subject, effect, ..usual }
}

/// A call as the model made it.
pub fn requested(id: &str, item: &Value) -> Call {
    let kind = item["type"].as_str().unwrap_or_default();
    let tool = text(item, "name").unwrap_or(kind.trim_end_matches("_call"));
    let tool = match text(item, "namespace") {
        Some(namespace) if namespace.starts_with("mcp__") => {
            format!("{}__{tool}", namespace.trim_end_matches('_'))
        }
        _ => tool.into(),
    };
    let input = match &item["arguments"] {
        Value::String(arguments) => json::parse(arguments.as_bytes()).unwrap_or(json!(arguments)),
        Value::Null => item.get("input").unwrap_or(&item["action"]).clone(),
        arguments => arguments.clone(),
    };
    call(id, &tool, &input)
}

/// The patch that a call applies, and the folder that its paths start from.
pub fn patch_in<'a>(tool: &str, input: &'a Value) -> Option<(&'a str, &'a Path)> {
    let patch = match (tool, items(&input["command"])) {
        (SHELL | PATCH, [program, patch]) if program == PATCH => patch.as_str(),
        (PATCH, _) => input.as_str().or(text(input, "command")).or(text(input, "input")),
        _ => None,
    };
    Some((patch?, Path::new(text(input, "workdir").unwrap_or_default())))
}

/// A command line, without the shell that Codex wraps around it.
fn command(value: &Value) -> Option<String> {
    let words: Vec<_> = items(value).iter().filter_map(Value::as_str).collect();
    match words[..] {
        [] => value.as_str().map(String::from),
        [_, "-c" | "-lc", line] => Some(line.into()),
        _ => shlex::try_join(words).ok(),
    }
}

fn script_subject(script: &str) -> String {
    let mut tools: Vec<_> = named_by(script).filter(|tool| !tool.is_empty()).collect();
    tools.dedup();
    if tools.is_empty() { script.into() } else { tools.join(", ") }
}

/// The tools that a script names. One whose name it works out while running is empty.
fn named_by(script: &str) -> impl Iterator<Item = &str> {
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let uses = script.match_indices("tools").filter_map(move |(at, word)| {
        let is_whole_word = !script[..at].ends_with(|it| is_in_name(it) || "/.-".contains(it));
        is_whole_word.then(|| &script[at + word.len()..])
    });
    uses.filter_map(move |rest| match rest.strip_prefix('.') {
        Some(rest) => rest.split(|it| !is_in_name(it)).next().filter(|it| !it.is_empty()).map(name),
        None => rest.starts_with('[').then_some(""),
    })
}

/// Whether a call that only contains others may reach a tool that can write anywhere.
pub fn may_run_commands(call: &Call) -> bool {
    let is_harmless =
        |tool: &str| tool == PATCH || TOOLS.readers.contains(&name(&tool.replacen("__", "", 1)));
    match &*call.tool {
        SCRIPT => !named_by(call.input.as_str().unwrap_or_default()).all(is_harmless),
        tool => tool == STDIN && call.effect == Effect::Contains,
    }
}

/// The readable part of a message, an output or a tool's response.
pub fn text_of(content: &Value) -> String {
    match content.get("content") {
        Some(inner) => text_of(inner),
        None => json::joined(content, |part| part.as_str().or(text(part, "text"))),
    }
}

/// How a call went, by the words that Codex puts before what the model reads of it.
pub fn outcome(output: &Value) -> (CallStatus, String) {
    let by_code = |is_zero| if is_zero { CallStatus::Done } else { CallStatus::Failed };
    let output = text_of(output);
    if output.starts_with("{\"output\":")
        && let Ok(wrapped) = json::parse(output.as_bytes())
        && let Some(code) = wrapped["metadata"]["exit_code"].as_i64()
    {
        return (by_code(code == 0), text_of(&wrapped["output"]));
    }
    let status = output.lines().take(3).take_while(|line| *line != "Output:").find_map(|line| {
        let starts = |openings: &[&str]| openings.iter().any(|opening| line.starts_with(opening));
        if starts(&["Exit code: ", "Process exited with code "]) {
            Some(by_code(line.ends_with(" 0")))
        } else if starts(&["Process running with ", "Script running with "]) {
            Some(CallStatus::Running)
        } else if starts(&["aborted", "Script terminated"]) {
            Some(CallStatus::Interrupted)
        } else if starts(&["exec command rejected", "patch rejected"])
            || (starts(&["exec_command failed"]) && line.contains("rejected by user"))
            || line.contains(" blocked by PreToolUse hook")
            || is_by_policy(line)
        {
            Some(CallStatus::Denied)
        } else {
            let failures = [
                "Script failed",
                "apply_patch verification failed",
                "exec_command failed",
                "write_stdin failed",
                "failed to parse function arguments",
                "failed in sandbox",
                "execution error",
                "unsupported ",
            ];
            starts(&failures).then_some(CallStatus::Failed)
        }
    });
    (status.unwrap_or(CallStatus::Done), output)
}

fn is_by_policy(line: &str) -> bool {
    line.starts_with("approval policy is ")
        || line.starts_with("MCP tool call requires approval, but approval policy")
}

/// Codex names only what refused a call. Its sandbox mostly shows as the command's own error.
pub fn decision(result: &CallResult) -> Option<Decision> {
    let line = result.output.lines().next()?;
    let by = match result.status {
        CallStatus::Failed if line.starts_with("failed in sandbox") => "the sandbox",
        CallStatus::Denied if is_by_policy(line) => "the approval policy",
        CallStatus::Denied if line.contains("rejected by user") => "you",
        _ => return None,
    };
    Some(Decision { allowed: false, asked: by == "you", by: by.into() })
}

/// How a call went, by what the interface shows of it.
pub fn shown_status(item: &Value) -> CallStatus {
    match item["status"].as_str() {
        Some("declined") => CallStatus::Denied,
        Some("failed") if text(&item["error"], "message").is_some_and(is_by_policy) => {
            CallStatus::Denied
        }
        Some("failed") => CallStatus::Failed,
        _ if item["success"] == false => CallStatus::Failed,
        _ => CallStatus::Done,
    }
}

/// Only the first generation of subagent tools answers with the thread's id.
pub fn started_subagent(tool: &str, output: &str) -> Option<String> {
    let answer = (tool == SPAWN).then(|| json::parse(output.as_bytes()).ok())??;
    text(&answer, "agent_id").map(String::from)
}
