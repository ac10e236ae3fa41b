//! What Cline's tools do and how their results read, the same for hooks and transcripts.

use std::path::PathBuf;

use serde_json::Value;
use turnback_engine::timeline::{
    Call, CallResult, CallStatus, Decision, Edit, Effect, Original, Replacement,
};

use crate::codex::patch;
use crate::json::{self, text};
use crate::purpose::Purpose;
use crate::tool_table::Tools;

const SHELL: &str = "run_commands";
const EDITOR: &str = "editor";
const PATCH: &str = "apply_patch";

#[rustfmt::skip]
pub const TOOLS: Tools = Tools {
    shells: &[SHELL],
    writers: &[EDITOR],
    paths: &["path"],
    readers: &[
        "read_files", "search_codebase", "fetch_web_content", "web_search", "skills",
        "ask_question", "submit_and_exit", "switch_to_act_mode", "team_spawn_teammate",
        "team_shutdown_teammate", "team_status", "team_task", "team_cancel_run", "team_list_runs",
        "team_await_runs", "team_send_message", "team_broadcast", "team_read_mailbox",
        "team_mission_log", "team_create_outcome", "team_attach_outcome_fragment",
        "team_review_outcome_fragment", "team_finalize_outcome", "team_list_outcomes",
    ],
    subjects: &["path", "task", "question", "skill", "query", "summary"],
    purposes: &[
        (Purpose::Delegates, &["spawn_agent", "team_run_task"]),
        (Purpose::Fetches, &["fetch_web_content"]),
        (Purpose::SearchesWeb, &["web_search"]),
    ],
};

const REFUSED_BY_PERSON: &str = "This tool call was rejected by the user";

/// How the errors end with which a call is refused, and the person is not asked.
const REFUSED_UNASKED: &[&str] = &["is disabled by policy", "was blocked by a runtime hook"];

pub fn call(id: &str, tool: &str, input: &Value) -> Call {
    let mut call = TOOLS.call(id, tool, input);
    if tool == SHELL {
        call.subject = command_line(input);
    } else if tool == PATCH {
        let patch = input.as_str().or(text(input, "input")).unwrap_or_default();
        let paths = patch::paths(patch, &PathBuf::new());
        let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        call.subject = names.join(", ");
        if !paths.is_empty() {
            call.effect = Effect::Writes(paths);
        }
    } else if call.subject.is_empty() {
        let lists = ["files", "queries", "requests"].iter().flat_map(|it| json::items(&input[it]));
        let names = lists.filter_map(|it| it.as_str().or(text(it, "path")).or(text(it, "url")));
        call.subject = names.collect::<Vec<_>>().join(", ");
    }
    call
}

/// Each of several commands has a shell of its own, so a `cd` in one does not hold for the next.
fn command_line(input: &Value) -> String {
    let commands = commands(input);
    if let [only] = &commands[..] {
        return only.clone();
    }
    let in_subshell = |command: &String| {
        // A comment or a here-document would take the closing bracket in.
        let end = if command.contains(['#', '\n']) { "\n" } else { "" };
        format!("( {command}{end} )")
    };
    commands.iter().map(in_subshell).collect::<Vec<_>>().join("; ")
}

/// Cline accepts a line or a program with its arguments, alone or in a list, under several names.
fn commands(input: &Value) -> Vec<String> {
    match input {
        Value::String(line) => vec![line.clone()],
        Value::Array(all) => all.iter().flat_map(commands).collect(),
        Value::Object(_) if let Some(arguments) = input["args"].as_array() => {
            let words = [&input["command"]].into_iter().chain(arguments).filter_map(Value::as_str);
            Vec::from_iter(shlex::try_join(words).ok())
        }
        Value::Object(_) => {
            ["commands", "command", "cmd"].iter().flat_map(|key| commands(&input[key])).collect()
        }
        _ => Vec::new(),
    }
}

/// A tool answers with text, a report or a list of reports. Transcripts have some as JSON text.
/// `is_error` is Cline's own mark, for a call that it refused or whose tool crashed.
pub fn result(output: &Value, is_error: bool) -> CallResult {
    let parsed = output.as_str().and_then(|text| json::parse(text.as_bytes()).ok());
    let parsed = parsed.filter(|it| it.is_object() || it.is_array());
    let output = parsed.as_ref().unwrap_or(output);
    let reports = output.as_array().map_or(std::slice::from_ref(output), Vec::as_slice);
    let error = reports.iter().find_map(|report| text(report, "error")).unwrap_or_default();
    let is_refusal = error.starts_with(REFUSED_BY_PERSON)
        || REFUSED_UNASKED.iter().any(|ending| error.ends_with(ending));
    let status = if is_error && is_refusal {
        CallStatus::Denied
    } else if error.ends_with("Command was aborted") {
        CallStatus::Interrupted
    } else if is_error || reports.iter().any(|report| report["success"] == false) {
        CallStatus::Failed
    } else {
        CallStatus::Done
    };
    let output = reports.iter().map(readable).filter(|text| !text.is_empty());
    CallResult { status, output: output.collect::<Vec<_>>().join("\n"), subagent: None }
}

fn readable(report: &Value) -> String {
    let words = ["result", "error", "text"].iter().find_map(|key| text(report, key));
    match report.as_str().or(words) {
        Some(words) => words.into(),
        None if report.get("result").is_some() || report["type"] == "image" => String::new(),
        None if report.is_null() => String::new(),
        None => report.to_string(),
    }
}

pub fn decision(result: &CallResult) -> Option<Decision> {
    (result.status == CallStatus::Denied).then(|| {
        let asked = result.output.starts_with(REFUSED_BY_PERSON);
        Decision { allowed: false, asked, by: if asked { "you" } else { "a policy" }.into() }
    })
}

/// For a call that succeeded with this output.
pub fn edits(call: &Call, output: &str) -> Vec<Edit> {
    let Effect::Writes(paths) = &call.effect else { return Vec::new() };
    let mut edits: Vec<_> =
        paths.iter().map(|path| Edit { path: path.clone(), ..Edit::default() }).collect();
    if let (EDITOR, [edit]) = (&*call.tool, &mut edits[..]) {
        let new = call.input["new_text"].as_str().unwrap_or_default().to_owned();
        if output.starts_with("File created successfully") {
            (edit.original, edit.written) = (Original::Absent, Some(new));
        } else if let Some(old) = text(&call.input, "old_text")
            && output.starts_with("Edited ")
        {
            edit.replacements.push(Replacement { old: old.into(), new, all: false });
        }
    }
    edits
}
