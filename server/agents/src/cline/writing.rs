//! Makes the two files of a session that Cline resumes with exactly the given history.

use std::collections::HashSet;

use jiff::Timestamp;
use serde_json::{Value, json};
use turnback_engine::agent::{Conversation, Turn, Written};
use turnback_engine::error::{Context, Result};
use turnback_engine::timeline::headline;
use uuid::Uuid;

use super::reading::{as_typed, is_summary};
use crate::files;
use crate::json::{self, items, text};
use crate::pieces::{Format, NO_RESULT};

pub const FORMAT: Format = Format {
    id: "id",
    blocks: "/content",
    call: |block| text(block, "id").filter(|_| block["type"] == "tool_use"),
    result: |block| text(block, "tool_use_id"),
    no_result,
};

/// After a compaction, the new session holds only what the model was still given.
pub fn chosen(conversation: &Conversation) -> Result<Vec<Value>> {
    let mut pieces: Vec<Value> = Vec::new();
    for (index, raw) in conversation.records.iter().enumerate() {
        let record = json::parse(raw).could_not(|| "read a stored record of the session")?;
        let is_intact = index < conversation.intact;
        let more = match record["messages"].as_array() {
            Some(left) => left_by_compaction(left, &std::mem::take(&mut pieces), is_intact),
            None => vec![record],
        };
        for mut piece in more.into_iter().filter(|it| it["metadata"]["displayOnly"] != true) {
            if is_intact || piece["role"] != "assistant" || unsign(&mut piece) {
                pieces.push(piece);
            }
        }
    }
    Ok(FORMAT.join(pieces, conversation))
}

/// A summary is followed by copies of the latest messages, which may not all have been chosen.
fn left_by_compaction(left: &[Value], chosen: &[Value], is_intact: bool) -> Vec<Value> {
    let ids: HashSet<_> = chosen.iter().filter_map(|piece| text(piece, "id")).collect();
    let is_kept = |message: &&Value| {
        is_intact || is_summary(message) || text(message, "id").is_none_or(|id| ids.contains(id))
    };
    let pieces = |message: &Value| {
        if message["id"].is_string() { FORMAT.split(message) } else { vec![message.clone()] }
    };
    left.iter().filter(is_kept).flat_map(pieces).collect()
}

/// Takes out what was true only of the whole history. Returns whether the piece is still of use.
fn unsign(piece: &mut Value) -> bool {
    piece.as_object_mut().map(|members| members.remove("metrics"));
    let Some(Value::Object(block)) = piece.pointer_mut("/content/0") else { return true };
    block.remove("signature");
    !block.get("type").is_some_and(|kind| kind == "thinking" || kind == "redacted_thinking")
}

pub fn messages_of(turns: &[Turn]) -> Vec<Value> {
    let said = |role, text: &str| message(role, json!([{"type": "text", "text": text}]));
    turns.iter().flat_map(|it| [said("user", &it.prompt), said("assistant", &it.reply)]).collect()
}

pub fn message(role: &str, content: Value) -> Value {
    let (id, now) = (Uuid::new_v4().to_string(), Timestamp::now().as_millisecond());
    json!({"id": id, "role": role, "content": content, "ts": now})
}

fn no_result(call: &Value) -> Value {
    let result = json!({
        "type": "tool_result",
        "tool_use_id": call["id"],
        "name": call["name"],
        "content": NO_RESULT,
        "is_error": true,
    });
    message("user", json!([result]))
}

pub fn document(session: &Written, messages: &[Value]) -> Value {
    json!({
        "version": 1,
        "updated_at": json::now(),
        "agent": "lead",
        "sessionId": session.session,
        "messages": messages,
    })
}

/// It has to name a model, but Cline goes on with the person's usual one.
pub fn manifest(session: &Written, messages: &[Value]) -> Value {
    let models = messages.iter().rev().map(|message| &message["modelInfo"]);
    let named = |key| models.clone().find_map(|model| text(model, key)).unwrap_or("unknown");
    let first =
        messages.iter().flat_map(|it| items(&it["content"])).find_map(|it| text(it, "text"));
    let title = headline(as_typed(first.unwrap_or_default()));
    let (now, cwd) = (json::now(), files::real_path(&session.cwd));
    json!({
        "version": 1,
        "session_id": session.session,
        "source": "cli",
        "pid": 0,
        "started_at": now,
        "ended_at": now,
        "exit_code": 0,
        "status": "completed",
        "interactive": true,
        "provider": named("provider"),
        "model": named("id"),
        "cwd": cwd,
        "workspace_root": cwd,
        "enable_tools": true,
        "enable_spawn": true,
        "enable_teams": true,
        "prompt": title,
        "metadata": {"title": title},
        "messages_path": session.transcript.to_string_lossy(),
    })
}
