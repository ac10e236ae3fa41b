//! Reads what Claude Code writes to a hook's standard input.

use serde_json::Value;
use turnback_engine::agent::{HookReply, Hooks};
use turnback_engine::error::Result;
use turnback_engine::timeline::{Call, CallResult, CallStatus, HookEvent, HookKind, Outcome};

use super::tools::{self, TOOLS};
use super::{Claude, foreign, prompts};
use crate::failure;
use crate::hook_input::{self, Malformed, missing, required};
use crate::json::{self, items, text};

impl Hooks for Claude {
    fn read_hook(&self, payload: &str) -> Result<Option<HookEvent>> {
        hook_input::read(self.program.title, payload, event)
    }

    fn answer(&self, reply: HookReply) -> String {
        hook_input::usual_answer(reply)
    }

    fn answer_for_another(&self, payload: &str) -> Option<&'static str> {
        foreign::answer(payload)
    }
}

fn event(payload: &Value) -> Result<Option<HookEvent>, Malformed> {
    if foreign::is_foreign(payload) {
        return Ok(None);
    }
    let Some(kind) = kind(payload)? else { return Ok(None) };
    let mut event = hook_input::usual_event(payload, kind)?;
    event.limits.window = payload["context_window"]["context_window_size"].as_u64();
    Ok(Some(event))
}

pub fn kind(payload: &Value) -> Result<Option<HookKind>, Malformed> {
    let by_subagent = text(payload, "agent_id").is_some();
    Ok(Some(match required(payload, "hook_event_name")? {
        // A compaction starts the session again, in the middle of a run.
        "SessionStart" if payload["source"] == "compact" => {
            HookKind::CompactionEnded { failure: None }
        }
        "SessionStart" => HookKind::SessionStarted,
        "UserPromptSubmit" => {
            let prompt = payload["prompt"].as_str().ok_or_else(|| missing("prompt"))?;
            let machines = ["system", "loop_wakeup", "schedule_wakeup", "poll_event"];
            let by_machine = machines.iter().any(|machine| payload["source"] == *machine);
            if by_machine || prompts::is_notification(prompt) {
                HookKind::Woken
            } else {
                let id = text(payload, "prompt_id").map(String::from);
                HookKind::Prompted { id, text: prompt.into() }
            }
        }
        "PreToolUse" => HookKind::CallStarted(call(payload)?),
        "PermissionRequest" => HookKind::PermissionAsked {
            tool: required(payload, "tool_name")?.into(),
            input: payload["tool_input"].clone(),
        },
        "PostToolUse" => {
            let response = &payload["tool_response"];
            let stopped = response["interrupted"] == true;
            let status = if stopped { CallStatus::Interrupted } else { CallStatus::Done };
            ended(payload, status, tools::response_text(required(payload, "tool_name")?, response))?
        }
        "PostToolUseFailure" => {
            let stopped = payload["is_interrupt"] == true;
            let status = if stopped { CallStatus::Interrupted } else { CallStatus::Failed };
            ended(payload, status, tools::content_text(&payload["error"]))?
        }
        "PermissionDenied" => {
            ended(payload, CallStatus::Denied, tools::content_text(&payload["reason"]))?
        }
        "PostToolBatch" => {
            let calls = payload["tool_calls"].as_array().ok_or_else(|| missing("tool_calls"))?;
            HookKind::BatchEnded(calls.iter().map(batch_member).collect::<Result<_, _>>()?)
        }
        // Claude Code's own helpers, such as the one that compacts, stop without having started.
        "SubagentStop" if payload["agent_type"] == "" => return Ok(None),
        "SubagentStart" | "SubagentStop" if !by_subagent => return Err(missing("agent_id")),
        "SubagentStart" => HookKind::SubagentStarted,
        "SubagentStop" => HookKind::SubagentStopped,
        "PreCompact" => HookKind::CompactionStarted { automatic: payload["trigger"] == "auto" },
        "PostCompact" => HookKind::CompactionEnded { failure: None },
        // An API error ends a subagent's work, not that of the run.
        "StopFailure" if by_subagent && text(payload, "agent_type").is_some() => {
            HookKind::SubagentStopped
        }
        // A helper's failure is the only sign that an automatic compaction gives of its own.
        "StopFailure" if by_subagent => {
            HookKind::CompactionEnded { failure: Some(cause(payload).into()) }
        }
        "StopFailure" => stopped(payload, failure::outcome(cause(payload))),
        "Stop" => stopped(payload, Outcome::COMPLETED),
        "Interrupt" => HookKind::Interrupted,
        "SessionEnd" => HookKind::SessionEnded,
        _ => return Ok(None),
    }))
}

fn cause(failure: &Value) -> &str {
    let words = text(failure, "last_assistant_message").or_else(|| text(failure, "error"));
    words.unwrap_or("the request failed")
}

fn stopped(payload: &Value, outcome: Outcome) -> HookKind {
    let may_write = |task: &Value| {
        let over = matches!(task["status"].as_str(), Some("completed" | "failed" | "killed"));
        // Subagents report their own calls.
        !over && task["type"] != "subagent"
    };
    let background = payload.get("background_tasks").map(|all| items(all).iter().any(may_write));
    HookKind::Stopped { background, outcome }
}

fn call(payload: &Value) -> Result<Call, Malformed> {
    let (id, tool) = (required(payload, "tool_use_id")?, required(payload, "tool_name")?);
    Ok(TOOLS.call(id, tool, &payload["tool_input"]))
}

fn ended(payload: &Value, status: CallStatus, output: String) -> Result<HookKind, Malformed> {
    let call = call(payload)?;
    let response = &payload["tool_response"];
    let subagent = text(response, "agentId").map(String::from);
    let asked_for =
        call.tool == "Monitor" || (call.is_command && call.input["run_in_background"] == true);
    // A command also goes to the background when it times out, or when the person sends it there.
    let background =
        text(response, "backgroundTaskId").is_some() || (asked_for && status == CallStatus::Done);
    let duration = json::milliseconds(&payload["duration_ms"]);
    let result = CallResult { status, output, subagent };
    Ok(HookKind::CallEnded { call, result, duration, background })
}

/// A batch gives only the text that the model reads, with no mark for errors.
fn batch_member(member: &Value) -> Result<(Call, CallResult), Malformed> {
    let call = call(member)?;
    let output = tools::response_text(&call.tool, &member["tool_response"]);
    let status = tools::failure(&output).unwrap_or(CallStatus::Done);
    Ok((call, CallResult { status, output, subagent: None }))
}
