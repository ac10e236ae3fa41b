//! Makes the records of a session that Qwen Code resumes with exactly the given history.

use serde_json::{Value, json};
use turnback_engine::agent::{Conversation, Turn, Written};
use turnback_engine::error::{Context, Result};
use uuid::Uuid;

use super::reading::is_spoken;
use crate::files;
use crate::gemini::messages::response;
use crate::json::{self, merged, text};
use crate::pieces::{Format, NO_RESULT};

/// The version whose format this is.
const VERSION: &str = "0.24.4";

pub const FORMAT: Format = Format {
    id: "uuid",
    blocks: "/message/parts",
    call: |part| text(&part["functionCall"], "id"),
    result: |part| text(&part["functionResponse"], "id"),
    no_result,
};

pub fn chosen(conversation: &Conversation) -> Result<Vec<Value>> {
    let mut pieces = Vec::new();
    for (index, raw) in conversation.records.iter().enumerate() {
        let mut piece = json::parse(raw).could_not(|| "read a stored record of the session")?;
        let is_stale = index >= conversation.intact && piece["type"] == "assistant";
        if is_spoken(&piece) && (!is_stale || unsign(&mut piece)) {
            pieces.push(piece);
        }
    }
    Ok(FORMAT.join(pieces, conversation))
}

/// Takes out what was true only of the whole history. Returns whether the piece is still of use.
fn unsign(piece: &mut Value) -> bool {
    // Qwen Code would go by the size of the old context, and compact the shorter one.
    piece.as_object_mut().map(|members| members.remove("usageMetadata"));
    let Some(Value::Object(part)) = piece.pointer_mut("/message/parts/0") else { return false };
    part.remove("thoughtSignature");
    part.get("thought") != Some(&Value::Bool(true))
}

pub fn records_of(turns: &[Turn]) -> Vec<Value> {
    let said = |kind, text: &str| record(kind, json!([{"text": text}]));
    turns.iter().flat_map(|it| [said("user", &it.prompt), said("assistant", &it.reply)]).collect()
}

pub fn record(kind: &str, parts: Value) -> Value {
    let role = if kind == "assistant" { "model" } else { "user" };
    json!({
        "uuid": Uuid::new_v4().to_string(),
        "timestamp": json::now(),
        "type": kind,
        "version": VERSION,
        "message": {"role": role, "parts": parts},
    })
}

fn no_result(part: &Value) -> Value {
    let [id, tool] = ["id", "name"].map(|key| text(&part["functionCall"], key).unwrap_or_default());
    let answer = response(id, tool, json!({"error": format!("[Operation Cancelled] {NO_RESULT}")}));
    let details = json!({"toolCallResult": {"callId": id, "status": "cancelled"}});
    merged(record("tool_result", json!([answer])), details)
}

/// A line for each record, linked to the one before it. The first is linked to `parent`.
pub fn lines(session: &Written, mut parent: Value, records: Vec<Value>) -> String {
    // Qwen Code resumes only those sessions whose records name its folder.
    let cwd = files::real_path(&session.cwd);
    let line = |record: Value| {
        let parent = std::mem::replace(&mut parent, record["uuid"].clone());
        let own = json!({"parentUuid": parent, "sessionId": session.session, "cwd": cwd});
        format!("{}\n", merged(record, own))
    };
    records.into_iter().map(line).collect()
}
