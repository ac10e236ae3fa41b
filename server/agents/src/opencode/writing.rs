//! Makes a new session in the form that `opencode import` reads.
//!
//! Every id is new. An import that meets a known one succeeds and leaves that message out.

use std::collections::HashMap;
use std::path::Path;

use jiff::Timestamp;
use serde_json::{Value, json};
use turnback_engine::agent::{Conversation, Turn};
use turnback_engine::error::{Context, Result};
use turnback_engine::timeline::headline;
use uuid::Uuid;

use super::messages::{self, Message, Place};
use super::reading::TAIL_CREATED;
use super::tools;
use crate::counted_ids::with_time;
use crate::files;
use crate::json::{self, items, text};

/// The version whose format this is.
const FORMAT: &str = "1.19.5";

/// A prompt has to name a model. `start.js` and the terminal UI replace this one.
const NO_MODEL: &str = "turnback";

const NO_RESULT: &str = "[Tool execution was interrupted]";

pub fn history(conversation: &Conversation) -> Result<Vec<Message>> {
    let chosen = chosen(conversation).could_not(|| "read a stored record of the session")?;
    Ok(coherent(chosen, conversation))
}

pub fn messages_of(turns: &[Turn], model: Option<Value>, cwd: &Path) -> Vec<Message> {
    let model = model.unwrap_or_else(|| json!({"providerID": NO_MODEL, "modelID": NO_MODEL}));
    let directory = files::real_path(cwd);
    let mut created = Timestamp::now().as_millisecond() - 2 * turns.len() as i64;
    let mut messages = Vec::new();
    for Turn { prompt, reply } in turns {
        let prompt_info =
            json!({"role": "user", "time": {"created": created}, "agent": "build", "model": model});
        let reply_info = json!({
            "role": "assistant",
            "time": {"created": created + 1, "completed": created + 1},
            "providerID": model["providerID"],
            "modelID": model["modelID"],
            "mode": "build",
            "agent": "build",
            "path": {"cwd": directory, "root": directory},
            "cost": 0,
            "tokens": no_tokens(),
            "finish": "stop",
        });
        for (info, text) in [(prompt_info, prompt), (reply_info, reply)] {
            let parts = vec![json!({"type": "text", "text": text})];
            messages.push(Message { info, parts, ..Message::default() });
        }
        created += 2;
    }
    messages
}

/// Joins the records' pieces into messages. A later state of a part replaces an earlier one.
fn chosen(conversation: &Conversation) -> serde_json::Result<Vec<Message>> {
    let mut messages: Vec<Message> = Vec::new();
    let mut places = HashMap::new();
    for (index, raw) in conversation.records.iter().enumerate() {
        let is_intact = index < conversation.intact;
        for piece in items(&json::parse(raw)?).iter().filter(|piece| piece["info"].is_object()) {
            let at = *places.entry(piece["info"]["id"].to_string()).or_insert(messages.len());
            messages.resize_with(messages.len().max(at + 1), Message::default);
            let message = &mut messages[at];
            message.info = piece["info"].clone();
            let is_stale = !is_intact && message.is_assistants();
            if is_stale {
                // OpenCode would compact by this count, which is of a context that is gone.
                message.info["tokens"] = no_tokens();
            }
            for part in items(&piece["parts"]).iter().filter(|part| part.is_object()) {
                message.parts.retain(|earlier| earlier["id"] != part["id"]);
                message.parts.extend(if is_stale { unsigned(part) } else { Some(part.clone()) });
            }
        }
    }
    Ok(messages)
}

/// Signatures and encrypted reasoning are in `metadata`, also in that of the calls they led to.
fn unsigned(part: &Value) -> Option<Value> {
    let mut part = part.clone();
    if let Some(Value::Object(metadata)) = part.get_mut("metadata").filter(|it| **it != json!({})) {
        metadata.retain(|key, _| key == "providerExecuted");
        return (part["type"] != "reasoning").then_some(part);
    }
    Some(part)
}

/// Leaves nothing that OpenCode would take for unfinished work, and run with the next prompt.
fn coherent(chosen: Vec<Message>, conversation: &Conversation) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    for mut message in chosen {
        message.parts.sort_by(|a, b| text(a, "id").cmp(&text(b, "id")));
        if message.is_assistants() {
            let Some(before) = messages.last() else { continue };
            if message.info["summary"] == true && !has_succeeded(&message) {
                messages.pop_if(|request| request.compaction().is_some());
                continue;
            }
            let (keeps_all, created) = (before.is_persons_command(), message.created());
            message.parts.retain(|part| match text(part, "callID") {
                Some(call) => {
                    keeps_all
                        || conversation.calls.contains(call)
                        || conversation.calls.contains(&with_time(call, created))
                }
                None => true,
            });
            if !message.parts.iter().any(|part| part["type"] == "text" || part["type"] == "tool") {
                continue;
            }
            finish(&mut message);
        }
        if !message.parts.is_empty() && (message.is_users() || message.is_assistants()) {
            messages.push(message);
        }
    }
    for unanswered in messages.iter_mut().rev().take_while(|message| message.is_users()) {
        for part in unanswered.parts.iter_mut().filter(|part| part["type"] == "subtask") {
            *part = json!({"type": "text", "text": part["prompt"]});
        }
    }
    messages
}

fn has_succeeded(summary: &Message) -> bool {
    summary.info["error"].is_null() && !summary.info["finish"].is_null()
}

fn finish(reply: &mut Message) {
    let created = reply.created();
    let calls = reply.parts.iter_mut().filter(|part| part["type"] == "tool");
    for call in calls.filter(|call| tools::result_in(call).is_none()) {
        let input = Some(&call["state"]["input"]).filter(|input| input.is_object());
        call["state"] = json!({
            "status": "error",
            "input": input.unwrap_or(&json!({})),
            "error": NO_RESULT,
            "time": {"start": created, "end": created},
        });
    }
    if reply.info["time"]["completed"].is_null() {
        reply.info["time"] = json!({"created": created, "completed": created});
    }
    if reply.info["finish"].is_null() {
        let has_calls = reply.parts_of("tool").next().is_some();
        reply.info["finish"] = if has_calls { "tool-calls" } else { "stop" }.into();
    }
}

fn no_tokens() -> Value {
    json!({"input": 0, "output": 0, "reasoning": 0, "cache": {"read": 0, "write": 0}})
}

/// Also returns the place of its last message.
pub fn export(mut messages: Vec<Message>, cwd: &Path) -> (Value, Option<Place>) {
    let now = Timestamp::now();
    let millisecond = now.as_millisecond();
    // Ids sort by time, and those of sessions in reverse. These end where OpenCode's will begin.
    let count: usize = messages.iter().map(|message| 1 + message.parts.len()).sum();
    let mut tick = (millisecond << 12) - count as i64;
    let session = id("ses", !tick);
    let mut next_id = |prefix| {
        tick += 1;
        id(prefix, tick)
    };
    let mut prompt = String::new();
    let mut earlier: Vec<Place> = Vec::new();
    for message in &mut messages {
        let id = next_id("msg");
        let tail = message.info.as_object_mut().and_then(|info| info.remove(TAIL_CREATED));
        let tail = tail.and_then(|tail| earlier.iter().find(|it| Some(it.0) >= tail.as_i64()));
        for part in &mut message.parts {
            (part["id"], part["messageID"]) = (json!(next_id("prt")), json!(id));
            part["sessionID"] = json!(session);
            part.as_object_mut().map(|part| part.remove("tail_start_id"));
            if let Some((_, first)) = tail.filter(|_| part["type"] == "compaction") {
                part["tail_start_id"] = json!(first);
            }
        }
        (message.info["id"], message.info["sessionID"]) = (json!(id), json!(session));
        if message.is_users() {
            prompt = id.clone();
        } else {
            message.info["parentID"] = json!(prompt);
        }
        earlier.push((message.created(), id));
    }
    let title = messages.iter().filter(|message| message.is_users());
    let title = title.filter_map(|it| messages::prompt(&it.parts)).find(|it| !it.trim().is_empty());
    let info = json!({
        "id": session,
        "slug": "turnback",
        "projectID": "global",
        "directory": files::real_path(cwd),
        // OpenCode replaces a title of this form with one that it makes up.
        "title": title.map_or_else(|| format!("New session - {now:.3}"), |title| headline(&title)),
        "version": FORMAT,
        "time": {"created": millisecond, "updated": millisecond},
    });
    let messages = messages.into_iter().map(|it| json!({"info": it.info, "parts": it.parts}));
    let export = json!({"info": info, "messages": messages.collect::<Vec<_>>()});
    (export, earlier.into_iter().max())
}

fn id(prefix: &str, tick: i64) -> String {
    let random = Uuid::new_v4().simple().to_string();
    format!("{prefix}_{:012x}{}", tick & 0xffff_ffff_ffff, &random[18..])
}
