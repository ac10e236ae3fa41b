//! Reads what a script of `scripts.rs` hands on: a line that names the folder of Cline's sessions,
//! and then what Cline wrote to the hook's standard input.

use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use turnback_engine::agent::{HookReply, Hooks};
use turnback_engine::error::Result;
use turnback_engine::timeline::{Call, HookEvent, HookKind, Limits, Outcome};

use super::{Cline, extension, tools, transcripts};
use crate::failure;
use crate::hook_input::{self, Malformed, missing, required};
use crate::json::text;

impl Hooks for Cline {
    fn read_hook(&self, payload: &str) -> Result<Option<HookEvent>> {
        let (sessions, payload) = payload.split_once('\n').unwrap_or(("", payload));
        let sessions = Path::new(sessions.trim_start_matches('\u{feff}').trim_end_matches('\r'));
        hook_input::read(self.program.title, payload, |payload| {
            match text(&payload["sessionContext"], "rootSessionId") {
                Some(session) => event(sessions, session, payload),
                None => extension::event(sessions, payload),
            }
        })
    }

    /// A hook can refuse a call only by ending the run. The command line also lets it replace the
    /// input, and an empty one makes the tool fail before it does anything.
    fn answer_to(&self, payload: &str, reply: HookReply) -> String {
        let answer = match reply {
            HookReply::Notice(text) => json!({"cancel": false, "contextModification": text}),
            HookReply::Refusal(reason) if payload.contains(r#""sessionContext":{"#) => {
                json!({"cancel": false, "overrideInput": {}, "contextModification": reason})
            }
            HookReply::Refusal(reason) => json!({"cancel": true, "errorMessage": reason}),
        };
        answer.to_string()
    }

    fn plan_in<'a>(&self, reply: &'a str) -> Option<&'a str> {
        Some(reply)
    }
}

fn event(sessions: &Path, session: &str, payload: &Value) -> Result<Option<HookEvent>, Malformed> {
    let subagent = text(payload, "parent_agent_id").and(text(payload, "agent_id"));
    let kind = match required(payload, "hookName")? {
        "tool_call" => HookKind::CallStarted(call(&payload["tool_call"])?),
        "tool_result" => {
            let report = &payload["tool_result"];
            let began = text(report, "startedAt").and_then(|time| time.parse().ok());
            HookKind::CallEnded {
                call: call(report)?,
                result: tools::result(&report["output"], !report["error"].is_null()),
                duration: began.and_then(time_since),
                background: false,
            }
        }
        // Cline waits for none of the others. A start may come late, so it sets nothing to work.
        "agent_start" | "agent_resume" if subagent.is_none() => HookKind::SessionStarted,
        "agent_end" | "agent_error" | "session_shutdown" if subagent.is_some() => {
            HookKind::SubagentStopped
        }
        "agent_end" => HookKind::Stopped { background: None, outcome: Outcome::COMPLETED },
        "agent_error" => {
            let cause = text(&payload["error"], "message").unwrap_or("the request failed");
            HookKind::Stopped { background: None, outcome: failure::outcome(cause) }
        }
        // Despite its name, it comes when a run is stopped, and not when Cline exits.
        "session_shutdown" => HookKind::Interrupted,
        _ => return Ok(None),
    };
    let event = in_session(sessions, session, payload, kind)?;
    Ok(Some(HookEvent { subagent: subagent.map(String::from), ..event }))
}

/// Only the session's manifest says in which folder of the workspace its tools run.
pub fn in_session(
    sessions: &Path,
    session: &str,
    payload: &Value,
    kind: HookKind,
) -> Result<HookEvent, Malformed> {
    let transcript = sessions.is_absolute().then(|| transcripts::path(sessions, session));
    let manifest = transcript.as_deref().map(transcripts::manifest).unwrap_or_default();
    let cwd = text(&manifest, "cwd").or(payload["workspaceRoots"][0].as_str()).map(PathBuf::from);
    Ok(HookEvent {
        session: session.into(),
        cwd: cwd.filter(|cwd| cwd.is_absolute()).ok_or_else(|| missing("workspaceRoots"))?,
        transcript,
        subagent: None,
        model: None,
        limits: Limits::default(),
        kind,
    })
}

fn call(report: &Value) -> Result<Call, Malformed> {
    Ok(tools::call(required(report, "id")?, required(report, "name")?, &report["input"]))
}

/// A call's start is worked out from this, and what was written before it is the person's. So it
/// includes the time that the hook took to start, and errs on the long side.
pub fn time_since(began: Timestamp) -> Option<Duration> {
    const MARGIN: Duration = Duration::from_millis(500);
    Duration::try_from(Timestamp::now().duration_since(began)).ok()?.checked_add(MARGIN)
}
