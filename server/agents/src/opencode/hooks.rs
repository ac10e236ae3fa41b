//! Reads what `plugin.js` writes to the hook's standard input.

use std::path::{Path, PathBuf};

use serde_json::Value;
use turnback_engine::agent::{Environment, Hooks};
use turnback_engine::error::Result;
use turnback_engine::timeline::{Call, HookEvent, HookKind, Limits, Outcome};

use super::database::StoredSession;
use super::messages::{self, Session};
use super::{OpenCode, tools, transcripts};
use crate::counted_ids::is_counted;
use crate::failure;
use crate::hook_input::{self, Malformed, missing, required};
use crate::json::{self, items, text};
use crate::program::Program;

/// The most that OpenCode keeps free in a model's limit for input, unless it is configured.
const RESERVED_TOKENS: u64 = 20_000;

impl Hooks for OpenCode {
    fn read_hook(&self, payload: &str) -> Result<Option<HookEvent>> {
        hook_input::read(self.program.title, payload, |payload| event(&self.program, payload))
    }

    fn plan_in<'a>(&self, reply: &'a str) -> Option<&'a str> {
        Some(reply)
    }
}

fn event(program: &Program, payload: &Value) -> Result<Option<HookEvent>, Malformed> {
    let Some(name) = text(payload, "opencode") else { return Ok(None) };
    let Some(mut kind) = kind(name, payload)? else { return Ok(None) };
    let session = required(payload, "session")?;
    let mut cwd = hook_input::cwd(payload)?;
    let transcript = transcript(program, &payload["environment"], session);
    if let Some(transcript) = transcript.as_ref().filter(|_| payload["acp"] == true) {
        super::acp::note_use(transcript);
    }
    let subagent = text(payload, "subagent");
    if let HookKind::CallStarted(call) | HookKind::CallEnded { call, .. } = &mut kind {
        cwd.extend(text(&call.input, "workdir").filter(|_| call.tool == "bash"));
        let own = transcript.as_ref().map(|main| main.with_file_name(subagent.unwrap_or(session)));
        let unique =
            own.and_then(|own| unique_id(program, &own, &call.id, payload["reply"].as_i64()?));
        call.id = unique.unwrap_or_else(|| call.id.clone());
    }
    Ok(Some(HookEvent {
        session: session.into(),
        cwd,
        transcript,
        subagent: subagent.map(String::from),
        model: text(payload, "model").map(String::from),
        limits: limits(&payload["limits"]),
        kind,
    }))
}

fn kind(name: &str, payload: &Value) -> Result<Option<HookKind>, Malformed> {
    let in_subagent = text(payload, "subagent").is_some();
    let error = messages::failure(&payload["error"]);
    Ok(Some(match name {
        "prompt" if in_subagent => HookKind::SubagentStarted,
        "idle" if in_subagent => HookKind::SubagentStopped,
        "start" | "end" if in_subagent => return Ok(None),
        "start" => HookKind::SessionStarted,
        "prompt" => match messages::prompt(items(&payload["parts"])) {
            Some(prompt) => {
                HookKind::Prompted { id: text(payload, "id").map(String::from), text: prompt }
            }
            None => HookKind::Woken,
        },
        "call" => HookKind::CallStarted(call(payload)?),
        "permission" => {
            let Call { tool, input, .. } = call(payload)?;
            HookKind::PermissionAsked { tool, input }
        }
        "result" => HookKind::CallEnded {
            call: call(payload)?,
            result: tools::result_in(&payload["part"]).ok_or_else(|| missing("status"))?,
            duration: json::milliseconds(&payload["milliseconds"]),
            background: tools::starts_process(&payload["part"]),
        },
        "compacting" => HookKind::CompactionStarted { automatic: payload["automatic"] == true },
        "compacted" => HookKind::CompactionEnded { failure: error.map(String::from) },
        "idle" if messages::is_interrupt(&payload["error"]) => HookKind::Interrupted,
        "idle" => HookKind::Stopped {
            background: None,
            outcome: error.map_or(Outcome::COMPLETED, failure::outcome),
        },
        "end" => HookKind::SessionEnded,
        _ => return Ok(None),
    }))
}

fn call(payload: &Value) -> Result<Call, Malformed> {
    tools::call_in(&payload["part"]).ok_or_else(|| missing("callID"))
}

/// A database that cannot be read must not cost the call its snapshot.
fn unique_id(program: &Program, transcript: &Path, id: &str, reply_created: i64) -> Option<String> {
    let session = is_counted(id).then(|| StoredSession::open(program, transcript))?.ok()??;
    session.unique_id(id, reply_created).ok()
}

fn transcript(program: &Program, variables: &Value, session: &str) -> Option<PathBuf> {
    let environment = Environment(serde_json::from_value(variables.clone()).ok()?);
    let databases = transcripts::databases(program, &environment).ok()?;
    let mut candidates = databases.iter().map(|database| database.join(session));
    if databases.len() == 1 {
        return candidates.next();
    }
    candidates.find(|path| matches!(StoredSession::open(program, path), Ok(Some(_))))
}

/// A window of zero is OpenCode's word for an unknown one.
fn limits(limits: &Value) -> Limits {
    let count = |key: &str| limits[key].as_u64().filter(|&count| count > 0);
    let window = count("context");
    let threshold = |(window, reply): (u64, u64)| match count("input") {
        Some(input) => {
            let reserved = limits["compaction"]["reserved"].as_u64();
            input.checked_sub(reserved.unwrap_or(reply.min(RESERVED_TOKENS)))
        }
        None => window.checked_sub(reply),
    };
    let compacts = limits["compaction"]["auto"] != false;
    let compacts_at = window.zip(count("reply")).filter(|_| compacts).and_then(threshold);
    Limits { window, compacts_at }
}
