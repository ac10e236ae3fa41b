mod hooks;
mod reading;
mod settings;
mod writing;

use serde_json::{Value, json};
use turnback_engine::agent::{Cursor, Hooks, Resume, Setup, Transcripts};
use turnback_engine::timeline::{Entry, Record};

use super::GEMINI as Gemini;
use crate::test_home::{Home, lines, with};

const CHATS: &str = ".gemini/tmp/p/chats";

fn header(session: &str) -> Value {
    json!({"sessionId": session, "projectHash": "h", "startTime": "2026-01-01T00:00:00.000Z"})
}

fn updated() -> Value {
    json!({"$set": {"lastUpdated": "2026-01-01T00:00:00.000Z"}})
}

fn message(id: &str, kind: &str, content: Value) -> Value {
    json!({"id": id, "timestamp": "2026-01-01T00:00:00.000Z", "type": kind, "content": content})
}

fn user(id: &str, text: &str) -> Value {
    message(id, "user", json!([{"text": text}]))
}

fn reply(id: &str, text: &str, calls: &[Value]) -> Value {
    with(message(id, "gemini", text.into()), json!({"model": "m", "toolCalls": calls}))
}

fn scheduled(id: &str, tool: &str, args: Value) -> Value {
    json!({"id": id, "name": tool, "args": args, "status": "scheduled"})
}

fn response(call: &Value, response: Value) -> Value {
    json!({"functionResponse": {"id": call["id"], "name": call["name"], "response": response}})
}

fn ended(call: &Value, status: &str, result: Value) -> Value {
    with(call.clone(), json!({"status": status, "result": [response(call, result)]}))
}

fn done(call: &Value, output: &str) -> Value {
    ended(call, "success", json!({"output": output}))
}

/// The lines with which Gemini CLI compacts: a summary, copies of `tail`, and the removal.
fn compaction(tail: &[Value], removed: &[&str]) -> Vec<Value> {
    let thanks = json!([{"text": "Got it. Thanks for the additional context!"}]);
    let start = [user("s", "<state_snapshot>S</state_snapshot>"), message("t", "gemini", thanks)];
    [&start, tail, &[json!({"$patch": {"removeIds": removed}}), updated()]].concat()
}

/// As the store keeps them: each key once.
fn distinct(records: impl IntoIterator<Item = Record>) -> Vec<Record> {
    let mut keys = std::collections::HashSet::new();
    records.into_iter().filter(|record| keys.insert(record.key.clone())).collect()
}

fn records(log: &[Value]) -> Vec<Record> {
    let home = Home::new();
    let batch = Gemini.read_transcript(&home.write("s.jsonl", lines(log)), &Cursor::default());
    distinct(batch.unwrap().records)
}

/// One line for each entry that makes or ends a checkpoint.
fn story(records: &[Record]) -> Vec<String> {
    let entries = records.iter().flat_map(|record| &record.entries);
    let line = |entry: &Entry| match entry {
        Entry::Prompt { text, .. } => Some(format!("prompt {text}")),
        Entry::Reply(text) => Some(format!("reply {text}")),
        Entry::Reasoning(text) => Some(format!("reasoning {text}")),
        Entry::Call(call) => Some(format!("call {}", call.id)),
        Entry::Result { call, result, .. } => Some(format!("{:?} {call}", result.status)),
        Entry::Compaction { automatic, .. } => Some(format!("compaction {automatic}")),
        Entry::Interrupted => Some("interrupted".into()),
        _ => None,
    };
    entries.filter_map(line).collect()
}
