//! Reads what Codex writes to a hook's standard input.
//!
//! A patch that fails, a refused call and a command that is left running have no end event, and
//! nor has a run that fails. The transcript ends those.

use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use serde::Deserialize;
use serde_json::Value;
use turnback_engine::agent::{Environment, HookReply, Hooks};
use turnback_engine::error::Result;
use turnback_engine::timeline::{
    Call, CallResult, CallStatus, Effect, HookEvent, HookKind, Outcome,
};

use super::line::{self, Kind};
use super::{Codex, shared_server, tools, transcripts};
use crate::hook_input::{self, Malformed, missing, required};
use crate::json::text;
use crate::json_lines::objects;

/// These give away the payloads of Claude Code, Gemini, Cursor and Copilot.
const FOREIGN_MEMBERS: &[&str] =
    &["prompt_id", "timestamp", "conversation_id", "sessionId", "hookEventName"];

/// How far from a rollout's end a command that has just finished is looked for: first near, then
/// far enough for the longest output that Codex keeps.
const TAIL_BYTES: [u64; 2] = [32 << 10, 4 << 20];

/// Codex starts a command's clock only after giving it this long to finish at once.
const UNTIMED: Duration = Duration::from_millis(150);

impl Hooks for Codex {
    fn read_hook(&self, payload: &str) -> Result<Option<HookEvent>> {
        hook_input::read(self.program.title, payload, event)
    }

    fn answer(&self, reply: HookReply) -> String {
        hook_input::usual_answer(reply)
    }

    fn stop_unseen_work(
        &self,
        environment: &Environment,
        session: &str,
        transcript: &Path,
    ) -> Result<()> {
        shared_server::stop(&self.program, environment, session, transcript)
    }

    fn plan_in<'a>(&self, reply: &'a str) -> Option<&'a str> {
        Some(reply.split_once("<proposed_plan>")?.1.split("</proposed_plan>").next()?.trim())
    }
}

fn event(payload: &Value) -> Result<Option<HookEvent>, Malformed> {
    let transcript = text(payload, "transcript_path").map(PathBuf::from);
    let looks_foreign = transcript.as_deref().is_some_and(|path| !transcripts::is_rollout(path))
        || FOREIGN_MEMBERS.iter().any(|member| payload.get(member).is_some());
    if looks_foreign && payload.get("turn_id").is_none() {
        return Ok(None);
    }
    let transcript = transcript.filter(|path| path.is_absolute());
    let Some(kind) = kind(payload, transcript.as_deref())? else { return Ok(None) };
    let mut event = hook_input::usual_event(payload, kind)?;
    // A subagent's events name its own rollout.
    if event.subagent.is_some() {
        event.transcript = None;
    }
    Ok(Some(event))
}

fn kind(payload: &Value, transcript: Option<&Path>) -> Result<Option<HookKind>, Malformed> {
    let by_subagent = text(payload, "agent_id").is_some();
    Ok(Some(match required(payload, "hook_event_name")? {
        "SubagentStart" | "SubagentStop" if !by_subagent => return Err(missing("agent_id")),
        "SubagentStart" | "SessionStart" | "UserPromptSubmit" if by_subagent => {
            HookKind::SubagentStarted
        }
        "SubagentStop" | "Interrupt" | "SessionEnd" if by_subagent => HookKind::SubagentStopped,
        // A compaction starts the session again, in the middle of a run.
        "SessionStart" if payload["source"] == "compact" => return Ok(None),
        // A thread without a rollout may be there only to make a title. Its prompt will tell.
        "SessionStart" if transcript.is_none() => return Ok(None),
        "UserPromptSubmit" if transcript.is_none() && asks_for_title(payload) => return Ok(None),
        "SessionStart" => HookKind::SessionStarted,
        "UserPromptSubmit" => HookKind::Prompted {
            id: text(payload, "turn_id").map(String::from),
            text: payload["prompt"].as_str().ok_or_else(|| missing("prompt"))?.into(),
        },
        "PreToolUse" => HookKind::CallStarted(call(payload)?),
        "PermissionRequest" => {
            let mut input = payload["tool_input"].clone();
            let tool = tools::name(required(payload, "tool_name")?);
            if let Some(members) = input.as_object_mut().filter(|_| tool == tools::SHELL) {
                // The model's reason for asking, which the call's start does not have.
                members.shift_remove("description");
            }
            HookKind::PermissionAsked { tool: tool.into(), input }
        }
        "PostToolUse" => ended(call(payload)?, &payload["tool_response"], transcript),
        "PreCompact" => HookKind::CompactionStarted { automatic: payload["trigger"] == "auto" },
        "PostCompact" => HookKind::CompactionEnded { failure: None },
        "Stop" => HookKind::Stopped { background: None, outcome: Outcome::COMPLETED },
        "Interrupt" => HookKind::Interrupted,
        "SessionEnd" => HookKind::SessionEnded,
        _ => return Ok(None),
    }))
}

/// `codex-acp` has a second thread name each conversation, while the first one works.
fn asks_for_title(payload: &Value) -> bool {
    text(payload, "prompt")
        .is_some_and(|it| it.starts_with("Your task is to generate a very short title"))
}

fn call(payload: &Value) -> Result<Call, Malformed> {
    let (id, tool) = (required(payload, "tool_use_id")?, required(payload, "tool_name")?);
    let mut call = tools::call(id, tool, &payload["tool_input"]);
    if payload["tool_target_is_remote"] == true {
        call.effect = Effect::Reads;
    }
    // A patch may also come as a shell command, which Codex then applies in a call of its own.
    let outer = text(payload, "parent_tool_use_id").or(tools::is_in_script(id).then_some(""));
    Ok(Call { inside: outer.map(String::from), ..call })
}

/// The event has neither a command's exit code nor its duration, but the rollout has by then.
fn ended(call: Call, response: &Value, transcript: Option<&Path>) -> HookKind {
    let shown = transcript.filter(|_| call.tool == tools::SHELL).and_then(|rollout| {
        TAIL_BYTES.iter().find_map(|&bytes| finished_command(rollout, bytes, &call.id))
    });
    let status = match &shown {
        Some(shown) => tools::shown_status(line::subject(shown)),
        None if response["isError"] == true => CallStatus::Failed,
        None => CallStatus::Done,
    };
    let output = tools::text_of(response);
    let subagent = tools::started_subagent(&call.tool, &output);
    let result = CallResult { status, output, subagent };
    let duration = shown.as_ref().and_then(time_since_start);
    HookKind::CallEnded { call, result, duration, background: false }
}

fn finished_command(rollout: &Path, tail_bytes: u64, call: &str) -> Option<Value> {
    let offset = rollout.metadata().ok()?.len().saturating_sub(tail_bytes);
    objects(rollout, offset)
        .find(|line| Kind::of(line) == Kind::ShownCommand && line::call_id(line) == Some(call))
}

fn time_since_start(shown: &Value) -> Option<Duration> {
    let ended = Duration::from_millis(shown["payload"]["completed_at_ms"].as_u64()?);
    let ran = Duration::deserialize(&line::subject(shown)["duration"]).ok()?;
    UNIX_EPOCH.elapsed().ok()?.checked_sub(ended.checked_sub(ran)?.checked_sub(UNTIMED)?)
}
