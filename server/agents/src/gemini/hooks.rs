//! Reads what Gemini CLI writes to a hook's standard input.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use turnback_engine::agent::{HookReply, Hooks};
use turnback_engine::error::Result;
use turnback_engine::timeline::{Call, CallResult, Effect, HookEvent, HookKind, Outcome};

use super::call_ids::{self, Known};
use super::{Gemini, messages, resume, settings, tools};
use crate::hook_input::{self, Malformed, missing, required};
use crate::json::text;

impl Hooks for Gemini {
    fn read_hook(&self, payload: &str) -> Result<Option<HookEvent>> {
        hook_input::read(self.program.title, payload, |payload| event(self, payload))
    }

    fn answer(&self, reply: HookReply) -> String {
        let answer = match reply {
            HookReply::Notice(text) => {
                json!({"hookSpecificOutput": {"hookEventName": "BeforeAgent", "additionalContext": text}})
            }
            HookReply::Refusal(reason) => json!({"decision": "deny", "reason": reason}),
        };
        answer.to_string()
    }
}

fn event(gemini: &Gemini, payload: &Value) -> Result<Option<HookEvent>, Malformed> {
    // Gemini CLI can import Claude Code's hooks, and some of their events have the same names.
    if payload.get("timestamp").is_none() || payload.get("session_id").is_none() {
        return Ok(None);
    }
    let transcript = Path::new(text(payload, "transcript_path").unwrap_or_default());
    let mut event = hook_input::usual_event(payload, HookKind::SessionStarted)?;
    event.kind = match required(payload, "hook_event_name")? {
        // Before a resumed session is loaded, the path is that of a stand-in that gets deleted.
        "SessionStart" => return Ok(Some(HookEvent { transcript: None, ..event })),
        "SessionEnd" => {
            event.transcript = None;
            HookKind::SessionEnded
        }
        "BeforeAgent" => {
            let prompt = payload["prompt"].as_str().ok_or_else(|| missing("prompt"))?;
            let time = required(payload, "timestamp")?.parse::<jiff::Timestamp>();
            if let (Some(named), Ok(time)) = (&mut event.transcript, time) {
                *named = resume::await_history(gemini, named, &event.session, time);
            }
            HookKind::Prompted { id: None, text: messages::as_typed(prompt).into() }
        }
        "BeforeTool" => {
            let seen = call(payload, &event.cwd)?;
            let known = call_ids::start(Known::new(transcript, &seen));
            // The person's own commands also use tools, outside any run.
            if known.is_unlisted() && seen.effect == Effect::Reads {
                return Ok(None);
            }
            event.subagent = known.subagent;
            HookKind::CallStarted(Call { id: known.id, ..seen })
        }
        "Notification" if payload["notification_type"] == "ToolPermission" => {
            let Some((known, input)) = waiting(transcript, &payload["details"]) else {
                return Ok(None);
            };
            event.subagent = known.subagent;
            HookKind::PermissionAsked { tool: known.tool, input }
        }
        "AfterTool" => {
            let seen = call(payload, &event.cwd)?;
            let known = call_ids::end(&Known::new(transcript, &seen));
            // After a cancellation the transcript has already ended the call.
            let Some(known) = known.filter(|it| !it.is_unlisted() || seen.effect != Effect::Reads)
            else {
                return Ok(None);
            };
            event.subagent = known.subagent;
            ended(Call { id: known.id, ..seen }, &payload["tool_response"])
        }
        // An automatic one is announced before every request, whether it follows or not.
        "PreCompress" if payload["trigger"] == "manual" => {
            HookKind::CompactionStarted { automatic: false }
        }
        "AfterAgent" => {
            let reply = call_ids::last_reply(transcript);
            let model = text(&reply, "model").unwrap_or_default();
            event.limits = settings::limits(&gemini.program, transcript, &event.cwd, model);
            HookKind::Stopped { background: None, outcome: Outcome::COMPLETED }
        }
        _ => return Ok(None),
    };
    Ok(Some(event))
}

/// Its id is made up, and stays only if the transcript does not have the call.
fn call(payload: &Value, cwd: &Path) -> Result<Call, Malformed> {
    let (tool, input) = (required(payload, "tool_name")?, &payload["tool_input"]);
    let id = format!("{tool}@{}", required(payload, "timestamp")?);
    let mut call = tools::call(&id, tool, input);
    // `replace` searches the project for a relative path that does not exist.
    let is_lost = |path: &PathBuf| path.is_relative() && !cwd.join(path).exists();
    if tool == tools::REPLACE
        && text(input, "old_string").is_some()
        && matches!(&call.effect, Effect::Writes(paths) if paths.iter().all(is_lost))
    {
        call.effect = Effect::Unknown;
    }
    Ok(call)
}

fn waiting(transcript: &Path, details: &Value) -> Option<(Known, Value)> {
    let mut running = call_ids::running(transcript);
    running.retain(|(call, _)| match details["type"].as_str() {
        Some("exec" | "sandbox_expansion") => call.tool == tools::SHELL,
        Some("edit") => [tools::WRITE, tools::REPLACE].contains(&&*call.tool),
        Some("mcp") => text(details, "toolName").is_some_and(|name| call.tool.ends_with(name)),
        Some("info") => call.tool == "web_fetch",
        Some("exit_plan_mode") => call.tool == "exit_plan_mode",
        _ => false,
    });
    let named = text(details, "command").or(text(details, "filePath")).unwrap_or_default();
    running
        .into_iter()
        .max_by_key(|(call, _)| (named == call.subject, named.ends_with(&call.subject)))
}

fn ended(call: Call, response: &Value) -> HookKind {
    let output = messages::text_of(&response["llmContent"]);
    let output = tools::readable(&output);
    let error = response["error"].is_object().then(|| text(&response["error"], "message"));
    let status = tools::status(&call.tool, output, error.map(Option::unwrap_or_default));
    HookKind::CallEnded {
        background: tools::runs_on(&call.tool, output),
        result: CallResult { status, output: output.into(), subagent: None },
        duration: None,
        call,
    }
}
