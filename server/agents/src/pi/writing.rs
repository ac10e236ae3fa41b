//! Makes the entries of a session that Pi resumes with exactly the given history.

use std::collections::HashSet;

use jiff::Timestamp;
use serde_json::{Value, json};
use turnback_engine::agent::{Conversation, Turn, Written};
use turnback_engine::error::{Context, Result};
use uuid::Uuid;

use super::reading::{KEPT_SINCE, is_spoken};
use crate::counted_ids::with_time;
use crate::files;
use crate::json::{self, items, text};

const NO_RESULT: &str =
    "No result was recorded. The call may have run in part, or not at all.\nOperation aborted";

pub fn entries_of(turns: &[Turn]) -> Vec<Value> {
    let content = |text: &str| json!([{"type": "text", "text": text}]);
    let entries = turns.iter().flat_map(|turn| {
        // Pi finds no such model, says so, and takes the person's usual one.
        let reply = json!({
            "role": "assistant",
            "content": content(&turn.reply),
            "api": "turnback",
            "provider": "turnback",
            "model": "handover",
            "usage": no_usage(),
            "stopReason": "stop",
        });
        [json!({"role": "user", "content": content(&turn.prompt)}), reply].map(entry)
    });
    entries.collect()
}

/// Empty if nothing was said, since an empty session has no file.
pub fn text_of_session(written: &Written, now: &str, entries: Vec<Value>) -> String {
    if !entries.iter().any(is_spoken) {
        return String::new();
    }
    let (id, cwd) = (&written.session, files::real_path(&written.cwd));
    let header = json!({"type": "session", "version": 3, "id": id, "timestamp": now, "cwd": cwd});
    let (mut lines, mut parent) = (format!("{header}\n"), Value::Null);
    for mut entry in entries {
        // A link that leads nowhere would silently drop all before it.
        entry["parentId"] = std::mem::replace(&mut parent, entry["id"].clone());
        lines += &format!("{entry}\n");
    }
    lines
}

fn no_usage() -> Value {
    let cost = json!({"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0});
    json!({"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 0, "cost": cost})
}

fn entry(mut message: Value) -> Value {
    let (id, now) = (Uuid::new_v4().to_string(), Timestamp::now());
    message["timestamp"] = now.as_millisecond().into();
    json!({"type": "message", "id": id, "timestamp": format!("{now:.3}"), "message": message})
}

/// The entries, with their replies whole again and the kept calls only, each with a result.
pub fn chosen(conversation: &Conversation) -> Result<Vec<Value>> {
    let mut entries: Vec<Value> = Vec::new();
    let mut awaited = HashSet::new();
    let records = conversation.records.iter().enumerate();
    let lines = records.flat_map(|(at, raw)| raw.split(|&it| it == b'\n').map(move |it| (at, it)));
    for (index, line) in lines {
        let mut entry = json::parse(line).could_not(|| "read a stored record of the session")?;
        let is_kept = match text(&entry["message"], "role") {
            Some("assistant") => {
                let Some(mut block) = entry["message"]["content"].get(0).cloned() else { continue };
                if index >= conversation.intact {
                    if !unsign(&mut block) {
                        continue;
                    }
                    // Pi would go by the size of the old context, and compact the shorter one.
                    entry["message"]["usage"] = no_usage();
                }
                if block["type"] == "toolCall" {
                    let id = text(&block, "id").unwrap_or_default();
                    let repeated = with_time(id, text(&entry, "timestamp").unwrap_or_default());
                    if !conversation.calls.contains(id) && !conversation.calls.contains(&repeated) {
                        continue;
                    }
                    awaited.insert(id.to_owned());
                }
                let same = entries.last_mut().filter(|last| last["id"] == entry["id"]);
                if let Some(blocks) = same.and_then(|it| it["message"]["content"].as_array_mut()) {
                    blocks.push(block);
                    continue;
                }
                entry["message"]["content"] = json!([block]);
                true
            }
            Some("toolResult") => {
                text(&entry["message"], "toolCallId").is_some_and(|id| awaited.remove(id))
            }
            Some("hookMessage") => {
                entry["message"]["role"] = "custom".into();
                true
            }
            _ => entry["id"].is_string(),
        };
        if entry["type"] == "compaction" {
            keep_what_is_left(&mut entry, &entries);
        }
        entries.extend(is_kept.then_some(entry));
    }
    Ok(with_every_result(entries))
}

/// Takes out what a provider has signed. Returns whether the block is still of use.
fn unsign(block: &mut Value) -> bool {
    if let Some(members) = block.as_object_mut() {
        members.retain(|key, _| key != "thoughtSignature" && key != "textSignature");
    }
    block["type"] != "thinking"
}

/// A compaction names the first entry that stays in the context, and keeps none if that is missing.
fn keep_what_is_left(compaction: &mut Value, earlier: &[Value]) {
    let since = compaction.as_object_mut().and_then(|members| members.remove(KEPT_SINCE));
    if earlier.iter().any(|entry| entry["id"] == compaction["firstKeptEntryId"]) {
        return;
    }
    let since = since.as_ref().and_then(Value::as_str);
    let first = earlier.iter().find(|entry| {
        let is_later = since.is_some() && text(entry, "timestamp") >= since;
        is_later && entry["message"]["role"] != "toolResult"
    });
    compaction["firstKeptEntryId"] = first.unwrap_or(compaction)["id"].clone();
}

/// Gives each call that has no result one, at the end of its batch.
fn with_every_result(entries: Vec<Value>) -> Vec<Value> {
    let mut complete = Vec::new();
    let mut owed: Vec<Value> = Vec::new();
    for next in entries {
        let message = &next["message"];
        if message["role"] == "toolResult" {
            owed.retain(|result| result["message"]["toolCallId"] != message["toolCallId"]);
        } else if is_spoken(&next) {
            complete.append(&mut owed);
        }
        let calls = items(&message["content"]).iter().filter(|block| block["type"] == "toolCall");
        owed.extend(calls.map(|call| {
            entry(json!({
                "role": "toolResult",
                "toolCallId": call["id"],
                "toolName": call["name"],
                "content": [{"type": "text", "text": NO_RESULT}],
                "isError": true,
            }))
        }));
        complete.push(next);
    }
    complete.append(&mut owed);
    complete
}
