//! Makes the events of a session that Copilot resumes with exactly the given history.

use serde_json::{Value, json};
use turnback_engine::agent::{Conversation, Turn, Written};
use turnback_engine::error::{Context, Result};
use uuid::Uuid;

use super::reading::{REASONING, is_spoken};
use crate::files;
use crate::json::{self, items, text};
use crate::pieces::NO_RESULT;

/// Events about the old session's process, which would be untrue of the new one.
const LEFT_BEHIND: &[&str] = &[
    "abort",
    "assistant.turn_",
    "permission.",
    "session.context_changed",
    "session.error",
    "session.permissions_changed",
    "session.resume",
    "session.shutdown",
    "session.start",
    "session.usage_",
];

pub fn events_of(turns: &[Turn]) -> Vec<Value> {
    let both = |turn: &Turn| {
        let reply = json!({"messageId": Uuid::new_v4().to_string(), "content": turn.reply});
        [event("user.message", json!({"content": turn.prompt})), event("assistant.message", reply)]
    };
    turns.iter().flat_map(both).collect()
}

/// Empty if nothing was said, since an empty session has no file.
pub fn text_of_session(written: &Written, events: Vec<Value>) -> String {
    if !events.iter().any(is_spoken) {
        return String::new();
    }
    let start = json!({
        "sessionId": written.session,
        "version": 1,
        "producer": "copilot-agent",
        "copilotVersion": "1.0.102",
        "startTime": json::now(),
        "context": {"cwd": files::real_path(&written.cwd)},
    });
    let (mut lines, mut parent) = (String::new(), Value::Null);
    for mut event in [event("session.start", start)].into_iter().chain(events) {
        event["parentId"] = std::mem::replace(&mut parent, event["id"].clone());
        lines += &format!("{event}\n");
    }
    lines
}

fn event(kind: &str, data: Value) -> Value {
    json!({"type": kind, "data": data, "id": Uuid::new_v4().to_string(), "timestamp": json::now()})
}

/// The events, with their replies whole again and each call with one result.
pub fn chosen(conversation: &Conversation) -> Result<Vec<Value>> {
    let mut events: Vec<Value> = Vec::new();
    let mut awaited: Vec<Value> = Vec::new();
    for (index, raw) in conversation.records.iter().enumerate() {
        let mut next = json::parse(raw).could_not(|| "read a stored record of the session")?;
        let kind = text(&next, "type").unwrap_or_default().to_owned();
        if next.get("agentId").is_some() || LEFT_BEHIND.iter().any(|it| kind.starts_with(it)) {
            continue;
        }
        let data = &mut next["data"];
        if kind == "tool.execution_complete" && data["isUserRequested"] != true {
            let Some(at) = awaited.iter().position(|id| *id == data["toolCallId"]) else {
                continue;
            };
            awaited.remove(at);
        } else if kind == "assistant.message" {
            if let Some(members) = data.as_object_mut().filter(|_| index >= conversation.intact) {
                members.retain(|key, _| !REASONING.contains(&&**key));
            }
            let calls: Vec<_> =
                items(&data["toolRequests"]).iter().map(|it| it["toolCallId"].clone()).collect();
            if let Some(same) = events.last_mut().filter(|last| last["id"] == next["id"]) {
                add_piece(&mut same["data"], &next["data"]);
                awaited.extend(calls);
                continue;
            }
            events.extend(awaited.drain(..).map(no_result));
            awaited = calls;
        } else if kind == "user.message" || kind == "session.compaction_complete" {
            events.extend(awaited.drain(..).map(no_result));
        }
        events.push(next);
    }
    events.extend(awaited.into_iter().map(no_result));
    // A reply that is left with its reasoning alone would be an empty message.
    events.retain(|event| {
        let data = &event["data"];
        let says_something =
            text(data, "content").is_some() || !items(&data["toolRequests"]).is_empty();
        event["type"] != "assistant.message" || says_something
    });
    Ok(events)
}

fn add_piece(reply: &mut Value, piece: &Value) {
    if let Some(said) = text(piece, "content") {
        reply["content"] = said.into();
    }
    if let Some(calls) = reply["toolRequests"].as_array_mut() {
        calls.extend_from_slice(items(&piece["toolRequests"]));
    }
}

fn no_result(call: Value) -> Value {
    let error = json!({"message": NO_RESULT, "code": "failure"});
    event("tool.execution_complete", json!({"toolCallId": call, "success": false, "error": error}))
}
