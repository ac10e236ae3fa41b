//! Reads the hooks of Cline's extension, which name neither the session nor the call.
//!
//! It saves a reply before it runs the reply's calls, so the transcripts tell both.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::Value;
use turnback_engine::timeline::{Call, HookEvent, HookKind, Outcome};

use super::hooks::{in_session, time_since};
use super::writing::FORMAT;
use super::{reading, tools, transcripts};
use crate::hook_input::{Malformed, required};
use crate::json::{self, items, text};

/// How many of a workspace's latest sessions may be at work at once.
const MAX_AT_WORK: usize = 4;

pub fn event(sessions: &Path, payload: &Value) -> Result<Option<HookEvent>, Malformed> {
    let latest = latest_transcripts(sessions, &payload["workspaceRoots"]);
    let (transcript, kind) = match required(payload, "hookName")? {
        "PreToolUse" => {
            let (transcript, call) = find_call(&latest, &payload["preToolUse"])?;
            (transcript, HookKind::CallStarted(call))
        }
        "PostToolUse" => {
            let (transcript, call) = find_call(&latest, &payload["postToolUse"])?;
            (transcript, ended(call, payload))
        }
        "TaskComplete" => {
            (None, HookKind::Stopped { background: None, outcome: Outcome::COMPLETED })
        }
        "TaskCancel" => (None, HookKind::Interrupted),
        _ => return Ok(None),
    };
    let session = transcript.or(latest.first()).and_then(|path| transcripts::name(path));
    // A version that keeps its sessions elsewhere is still recorded, from its hooks alone.
    let session = session.map_or_else(|| required(payload, "taskId"), Ok)?;
    in_session(sessions, session, payload, kind).map(Some)
}

/// Those of the extension in this workspace, the last written first.
fn latest_transcripts(sessions: &Path, roots: &Value) -> Vec<PathBuf> {
    let mut all = transcripts::all(sessions);
    all.sort_by_cached_key(|path| Reverse(path.metadata().and_then(|it| it.modified()).ok()));
    let is_own = |path: &PathBuf| {
        let manifest = transcripts::manifest(path);
        manifest["source"] != "cli" && items(roots).contains(&manifest["workspace_root"])
    };
    all.into_iter().filter(is_own).take(MAX_AT_WORK).collect()
}

/// A subagent's call is in no transcript yet, and gets no id. Nor does one of several alike.
fn find_call<'a>(
    transcripts: &'a [PathBuf],
    report: &Value,
) -> Result<(Option<&'a PathBuf>, Call), Malformed> {
    let (tool, parameters) = (required(report, "toolName")?, &report["parameters"]);
    for transcript in transcripts {
        let messages = reading::messages(transcript).unwrap_or_default();
        let Some(reply) = messages.iter().rfind(|it| it["role"] == "assistant") else { continue };
        let mut alike = FORMAT.blocks(reply).iter().filter(|block| {
            block["name"] == tool && restored(&block["input"]) == restored(parameters)
        });
        let Some(block) = alike.next() else { continue };
        let id = text(block, "id").filter(|_| alike.next().is_none()).unwrap_or_default();
        return Ok((Some(transcript), tools::call(id, tool, &block["input"])));
    }
    Ok((None, tools::call("", tool, &restored(parameters))))
}

/// The extension turns every member of an input into text. Those that hold a file's text stay so.
fn restored(parameters: &Value) -> Value {
    let member = |(key, value): (&String, &Value)| {
        let is_text = key.ends_with("_text") || ["path", "input", "task"].contains(&key.as_str());
        let parsed = value.as_str().filter(|_| !is_text).map(|it| json::parse(it.as_bytes()));
        (key.clone(), parsed.and_then(Result::ok).unwrap_or_else(|| value.clone()))
    };
    // A model may fill a member that it does not use with null, which arrives as that word.
    let is_used = |(_, value): &(String, Value)| !value.is_null() && value != "null";
    parameters.as_object().into_iter().flatten().map(member).filter(is_used).collect()
}

/// A result that is not text arrives as `[object Object]`, and the transcript has the real one.
fn ended(call: Call, payload: &Value) -> HookKind {
    let report = &payload["postToolUse"];
    let output = text(report, "result").filter(|result| !result.starts_with("[object Object]"));
    let result = tools::result(&output.unwrap_or_default().into(), report["success"] != true);
    let reported = text(payload, "timestamp").and_then(|time| time.parse().ok());
    let since = reported.and_then(|time| time_since(Timestamp::from_millisecond(time).ok()?));
    // A member whose value is zero or false is left out.
    let running = json::milliseconds(&report["executionTimeMs"]).unwrap_or_default();
    let duration = since.map(|since| since.saturating_add(running));
    HookKind::CallEnded { call, result, duration, background: false }
}
