//! Rollouts are built here as the older versions wrote them. Real ones are in `tests/agents/`.

mod hooks;
mod patches;
mod reading;
mod settings;
mod writing;

use std::path::Path;

use serde_json::{Value, json};
use turnback_engine::agent::{Batch, Cursor, Hooks, Resume, Setup, Transcripts};
use turnback_engine::timeline::{Entry, Record};

use super::CODEX as Codex;
use crate::test_home::{Home, lines};

const ROLLOUT: &str = ".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-main.jsonl";

fn line(kind: &str, payload: Value) -> Value {
    json!({"timestamp": "2026-01-02T03:04:05.000Z", "type": kind, "payload": payload})
}

fn event(payload: Value) -> Value {
    line("event_msg", payload)
}

fn item(payload: Value) -> Value {
    line("response_item", payload)
}

fn shown(item: Value) -> Value {
    event(json!({"type": "item_completed", "thread_id": "main", "item": item}))
}

fn meta(thread: &str) -> Value {
    line("session_meta", json!({"id": thread, "cwd": "/p", "source": "exec"}))
}

fn message(role: &str, text: &str) -> Value {
    item(json!({"type": "message", "role": role, "content": [{"type": "text", "text": text}]}))
}

fn started(turn: u128) -> Value {
    let id = uuid::Uuid::from_u128(turn).to_string();
    event(json!({"type": "task_started", "turn_id": id, "model_context_window": 1000}))
}

/// A whole turn, with `work` between its prompt and its reply.
fn turn(number: u128, work: &[Value]) -> Vec<Value> {
    let (prompt, reply) = (format!("prompt {number}"), format!("reply {number}"));
    let opening = [
        started(number),
        line("turn_context", json!({"cwd": "/p", "model": "m"})),
        message("user", &prompt),
        event(json!({"type": "user_message", "message": prompt})),
    ];
    let ending = [
        event(json!({"type": "agent_message", "message": reply})),
        message("assistant", &reply),
        event(json!({"type": "task_complete"})),
    ];
    [&opening, work, &ending].concat()
}

fn call(id: &str, tool: &str, input: Value) -> Value {
    item(match input {
        Value::String(_) => {
            json!({"type": "custom_tool_call", "call_id": id, "name": tool, "input": input})
        }
        _ => {
            json!({"type": "function_call", "call_id": id, "name": tool, "arguments": input.to_string()})
        }
    })
}

fn output(id: &str, output: &str) -> Value {
    item(json!({"type": "function_call_output", "call_id": id, "output": output}))
}

fn count(total: u64, input: u64) -> Value {
    let last = json!({"input_tokens": input, "cached_input_tokens": 30, "output_tokens": 5, "total_tokens": 7});
    let info = json!({"total_token_usage": {"total_tokens": total}, "last_token_usage": last});
    event(json!({"type": "token_count", "info": info}))
}

/// All that there is after `cursor`, which goes through JSON as it does in the store.
fn read_on(rollout: &Path, cursor: &Cursor) -> Batch {
    let mut all = Batch { cursor: cursor.clone(), more: true, ..Batch::default() };
    while all.more {
        let batch = Codex.read_transcript(rollout, &all.cursor).unwrap();
        all.records.extend(batch.records);
        all.problems.extend(batch.problems);
        (all.cursor, all.more) = (serde_json::from_value(json!(batch.cursor)).unwrap(), batch.more);
    }
    all
}

/// The records of a rollout that has these lines after its first.
fn records(rest: &[Value]) -> Vec<Record> {
    let home = Home::new();
    let rollout = home.write(ROLLOUT, lines(&[&[meta("main")], rest].concat()));
    let batch = read_on(&rollout, &Cursor::default());
    assert_eq!(batch.problems, Vec::<String>::new());
    batch.records
}

fn entries(records: &[Record]) -> impl Iterator<Item = &Entry> {
    records.iter().flat_map(|record| &record.entries)
}

fn outline(records: &[Record]) -> Vec<String> {
    let words = entries(records).filter_map(|entry| match entry {
        Entry::Prompt { text, .. } | Entry::Reply(text) | Entry::Reasoning(text) => {
            Some(text.clone())
        }
        Entry::Call(call) => Some(match &call.inside {
            Some(outer) => format!("{} {} in {outer}", call.tool, call.subject),
            None => format!("{} {}", call.tool, call.subject),
        }),
        Entry::Result { call, result, .. } => Some(format!("{call} {:?}", result.status)),
        Entry::Usage { .. } | Entry::Limits(_) => None,
        Entry::Outcome(outcome) if outcome.failure.is_none() => None,
        other => Some(format!("{other:?}")),
    });
    words.collect()
}
