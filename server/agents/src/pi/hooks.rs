//! Reads what `extension.js` reports.

use serde_json::Value;
use turnback_engine::agent::Hooks;
use turnback_engine::error::Result;
use turnback_engine::timeline::{Call, CallStatus, Effect, HookEvent, HookKind, Limits, Outcome};

use super::{Pi, tools};
use crate::counted_ids;
use crate::hook_input::{self, Malformed, missing, required};
use crate::json::{self, text};

/// The part of the window that Pi keeps free, unless its settings say otherwise.
const USUAL_RESERVE: u64 = 16_384;

impl Hooks for Pi {
    fn read_hook(&self, payload: &str) -> Result<Option<HookEvent>> {
        hook_input::read(self.program.title, payload, event)
    }
}

fn event(payload: &Value) -> Result<Option<HookEvent>, Malformed> {
    let kind = match text(payload, "pi").unwrap_or_default() {
        "start" => HookKind::SessionStarted,
        "prompt" => HookKind::Prompted { id: None, text: tools::as_typed(&payload["content"]) },
        "woken" => HookKind::Woken,
        "call" => HookKind::CallStarted(call(payload)?),
        "question" => {
            let Call { tool, input, .. } = call(payload)?;
            HookKind::PermissionAsked { tool, input }
        }
        "result" => ended(payload)?,
        "compacting" => HookKind::CompactionStarted { automatic: payload["reason"] != "manual" },
        "compacted" => {
            HookKind::CompactionEnded { failure: text(payload, "failure").map(String::from) }
        }
        "settled" if payload["aborted"] == true => HookKind::Interrupted,
        // Only the transcript tells an error.
        "settled" => HookKind::Stopped { background: None, outcome: Outcome::COMPLETED },
        "end" => HookKind::SessionEnded,
        _ => return Ok(None),
    };
    let cwd = hook_input::cwd(payload)?;
    Ok(Some(HookEvent {
        session: required(payload, "session")?.into(),
        transcript: text(payload, "transcript").map(|path| cwd.join(path)),
        cwd,
        subagent: None,
        model: text(&payload["model"], "id").map(String::from),
        limits: limits(&payload["model"], &payload["compaction"]),
        kind,
    }))
}

fn call(payload: &Value) -> Result<Call, Malformed> {
    let call = tools::call(&payload["call"], text(payload, "home"));
    let call = call.ok_or_else(|| missing("call"))?;
    // A script can only call tools. They are reported here, though not in the transcript.
    let effect = if call.tool == "codemode" { Effect::Contains } else { call.effect };
    let inside = text(payload, "inside");
    let is_counted = counted_ids::is_counted(inside.unwrap_or(&call.id));
    let time = text(payload, "repeatedAt").filter(|_| is_counted);
    let unique = |id: &str| time.map_or(id.into(), |time| counted_ids::with_time(id, time));
    Ok(Call { id: unique(&call.id), effect, inside: inside.map(unique), ..call })
}

fn ended(payload: &Value) -> Result<HookKind, Malformed> {
    let mut result = tools::result(&payload["result"]);
    let duration = json::milliseconds(&payload["result"]["durationMs"]);
    if result.status == CallStatus::Failed && payload["ran"] == false && duration.is_none() {
        result.status = CallStatus::Denied;
    }
    Ok(HookKind::CallEnded { call: call(payload)?, result, duration, background: false })
}

fn limits(model: &Value, compaction: &Value) -> Limits {
    let window = model["contextWindow"].as_u64().filter(|&window| window > 0);
    let name = ["provider", "id"].map(|key| text(model, key).unwrap_or_default()).join("/");
    let settings = [&compaction["modelOverrides"][name], compaction];
    let reserve = settings.iter().find_map(|it| it["reserveTokens"].as_u64());
    let compacts_at = window.and_then(|it| it.checked_sub(reserve.unwrap_or(USUAL_RESERVE)));
    Limits { window, compacts_at: compacts_at.filter(|_| compaction["enabled"] != false) }
}
