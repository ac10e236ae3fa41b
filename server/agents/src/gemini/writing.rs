//! Makes the lines of a session that Gemini CLI resumes with exactly the given history.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use turnback_engine::agent::{Conversation, Turn, Written};
use turnback_engine::error::{Context, Result};
use uuid::Uuid;

use super::messages::{self, text_of};
use crate::files;
use crate::json::{self, items, merged, text};

const NO_RESULT: &str =
    "[Operation Cancelled] No result was recorded. The call may have run in part, or not at all.";

pub fn chosen(conversation: &Conversation) -> Result<Vec<Value>> {
    let mut history = History::default();
    for (index, raw) in conversation.records.iter().enumerate() {
        let record = json::parse(raw).could_not(|| "read a stored record of the session")?;
        match record["$set"]["messages"].as_array() {
            Some(new) => history.replace(new, index < conversation.intact),
            None => history.add(record),
        }
    }
    Ok(history.finish(&conversation.calls))
}

pub fn messages_of(turns: &[Turn]) -> Vec<Value> {
    let prompt = |turn: &Turn| message("user", messages::not_a_command(&turn.prompt));
    turns.iter().flat_map(|turn| [prompt(turn), message("gemini", &*turn.reply)]).collect()
}

pub fn message(kind: &str, content: impl Into<Value>) -> Value {
    let (id, time) = (Uuid::new_v4().to_string(), json::now());
    json!({"id": id, "timestamp": time, "type": kind, "content": content.into()})
}

/// Empty without messages, since an empty session has no file.
pub fn text_of_session(Written { session, cwd, .. }: &Written, messages: &[Value]) -> String {
    if messages.is_empty() {
        return String::new();
    }
    let hash = format!("{:x}", Sha256::digest(files::real_path(cwd)));
    // Gemini CLI deletes sessions by their age, so the times are not the original's.
    let now = json::now();
    let header = json!({
        "sessionId": session,
        "projectHash": hash,
        "startTime": now,
        "lastUpdated": now,
        "kind": "main",
    });
    let closing = json!({"$set": {"lastUpdated": now}});
    let lines = [&header].into_iter().chain(messages).chain([&closing]);
    lines.map(|line| format!("{line}\n")).collect()
}

/// Joins pieces into messages again.
#[derive(Default)]
struct History {
    /// Their calls have no results yet.
    messages: Vec<Value>,
    /// By the id of the call. A compaction may come between a call and its result.
    results: HashMap<String, Value>,
}

impl History {
    fn add(&mut self, piece: Value) {
        let call = &piece["toolCalls"][0];
        if let Some(id) = text(call, "id").filter(|_| call.get("result").is_some()) {
            // A compaction's copy has the shortened output, and nothing else.
            let earlier = self.results.remove(id).unwrap_or_else(|| json!({}));
            self.results.insert(id.into(), merged(earlier, call.clone()));
            return;
        }
        if piece["type"] != "user" && piece["type"] != "gemini" {
            return;
        }
        match self.messages.last_mut().filter(|last| last["id"] == piece["id"]) {
            Some(message) => {
                let calls = [items(&message["toolCalls"]), items(&piece["toolCalls"])].concat();
                *message = merged(message.take(), piece);
                if !calls.is_empty() {
                    message["toolCalls"] = calls.into();
                }
            }
            None => self.messages.push(piece),
        }
    }

    /// A summary is followed by copies of the latest messages, which may not all have been chosen.
    fn replace(&mut self, history: &[Value], is_intact: bool) {
        let said = |message: &Value| text_of(&message["content"]).trim().to_owned();
        let mut chosen = HashSet::new();
        for message in std::mem::take(&mut self.messages) {
            let parts = messages::parts(&message["content"]);
            chosen.extend(parts.iter().map(|part| text_of(part).trim().to_owned()));
            chosen.insert(said(&message));
        }
        let summary = if history.get(1).is_some_and(messages::is_acknowledgement) { 2 } else { 0 };
        for (index, message) in history.iter().enumerate() {
            let mut message = message.clone();
            let mut parts = messages::parts(&message["content"]);
            // Consecutive messages of one speaker have become one, the session's context too.
            if messages::is_session_context(&message) {
                parts.remove(0);
            }
            if !is_intact && index >= summary && !chosen.contains(&said(&message)) {
                parts.retain(|part| text(part, "text").is_none_or(|it| chosen.contains(it.trim())));
            }
            message["content"] = parts.into();
            messages::split(&message, "").into_iter().for_each(|piece| self.add(piece.message));
        }
    }

    /// Each reply keeps the chosen calls, and is followed by their results.
    fn finish(self, kept: &HashSet<String>) -> Vec<Value> {
        let mut lines = Vec::new();
        for mut message in self.messages {
            let mut calls = items(&message["toolCalls"]).to_vec();
            calls.retain(|call| text(call, "id").is_some_and(|id| kept.contains(id)));
            let mut parts = messages::parts(&message["content"]);
            if parts.is_empty() && calls.is_empty() {
                continue;
            }
            if let Some(Value::String(text)) = parts.first_mut().and_then(|it| it.get_mut("text"))
                && message["type"] == "user"
            {
                *text = messages::not_a_command(text);
            }
            message["content"] = parts.into();
            if calls.is_empty() {
                message.as_object_mut().map(|message| message.remove("toolCalls"));
                lines.push(message);
                continue;
            }
            for call in &mut calls {
                let [id, tool] = ["id", "name"].map(|key| text(call, key).unwrap_or_default());
                let result = self.results.get(id).cloned().unwrap_or_else(|| {
                    let response = messages::response(id, tool, json!({"error": NO_RESULT}));
                    json!({"status": "cancelled", "result": [response]})
                });
                call["status"] = "success".into();
                *call = merged(call.take(), result);
            }
            let responses: Vec<_> = calls.iter().flat_map(|call| items(&call["result"])).collect();
            let answer = json!({
                "id": format!("{}_response", text(&message, "id").unwrap_or_default()),
                "timestamp": message["timestamp"],
                "type": "user",
                "content": responses,
            });
            message["toolCalls"] = calls.into();
            lines.extend([message, answer]);
        }
        lines
    }
}
