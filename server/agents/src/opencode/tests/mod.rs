//! A database with the tables and columns of OpenCode's that are read, and messages to put in it.

mod edits;
mod hooks;
mod reading;
mod writing;

use std::path::PathBuf;

use rusqlite::{Connection, params};
use serde_json::{Value, json};
use turnback_engine::agent::{Batch, Cursor, Hooks, Resume, Setup, Transcripts};
use turnback_engine::timeline::{Entry, Record};

use super::OPENCODE as OpenCode;
use crate::test_home::{Home, with};

const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF;
    CREATE TABLE session (id PRIMARY KEY, parent_id, directory, time_created);
    CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE part (id PRIMARY KEY, message_id, time_updated, data);";

struct Database {
    home: Home,
    file: PathBuf,
    connection: Connection,
}

impl Database {
    fn new() -> Self {
        let home = Home::new();
        let file = home.write(".local/share/opencode/opencode.db", "");
        let connection = Connection::open(&file).unwrap();
        connection.execute_batch(SCHEMA).unwrap();
        Self { home, file, connection }
    }

    fn session(&self, id: &str, parent: Option<&str>, directory: &str, created: i64) {
        let row = params![id, parent, directory, created];
        self.connection.execute("INSERT OR IGNORE INTO session VALUES (?, ?, ?, ?)", row).unwrap();
    }

    /// Adds or rewrites messages, as of now. Their ids get the session's as a suffix, as in a fork.
    fn put(&self, session: &str, messages: &[Value]) -> PathBuf {
        self.session(session, None, "/p", 0);
        let now = jiff::Timestamp::now().as_millisecond();
        for message in messages {
            let data = |value: &Value| value.to_string().replace("@\"", &format!("{session}\""));
            let id = message["info"]["id"].as_str().unwrap().replace('@', session);
            let created = message["info"]["time"]["created"].as_i64();
            let row = params![id, session, created, now, data(&message["info"])];
            self.connection.execute("REPLACE INTO message VALUES (?, ?, ?, ?, ?)", row).unwrap();
            for (index, part) in message["parts"].as_array().unwrap().iter().enumerate() {
                let row = params![format!("prt_{id}_{index}"), id, now, data(part)];
                self.connection.execute("REPLACE INTO part VALUES (?, ?, ?, ?)", row).unwrap();
            }
        }
        self.file.join(session)
    }

    fn records(&self, session: &str, messages: &[Value]) -> Vec<Record> {
        read(&self.put(session, messages), &Cursor::default()).records
    }
}

fn read(transcript: &std::path::Path, cursor: &Cursor) -> Batch {
    OpenCode.read_transcript(transcript, cursor).unwrap()
}

fn user(created: i64, parts: Value) -> Value {
    let info = json!({"id": format!("msg_{created}@"), "role": "user", "time": {"created": created},
        "model": {"providerID": "p", "modelID": "m"}});
    json!({"info": info, "parts": parts})
}

fn prompt(created: i64, text: &str) -> Value {
    user(created, json!([{"type": "text", "text": text}]))
}

fn unfinished(created: i64, parent: i64, parts: &[Value]) -> Value {
    let info = json!({"id": format!("msg_{created}@"), "role": "assistant", "providerID": "p",
        "modelID": "m", "parentID": format!("msg_{parent}@"), "time": {"created": created},
        "path": {"cwd": "/p", "root": "/p"}});
    let start = [json!({"type": "step-start", "snapshot": "tree"})];
    json!({"info": info, "parts": ([&start, parts].concat())})
}

fn reply(created: i64, parent: i64, parts: &[Value]) -> Value {
    let tokens =
        json!({"input": 1, "output": 2, "reasoning": 4, "cache": {"read": 8, "write": 16}});
    let finish = [json!({"type": "step-finish", "tokens": tokens})];
    let time = json!({"created": created, "completed": created + 1});
    let info = json!({"time": time, "finish": "stop", "tokens": tokens});
    with_info(unfinished(created, parent, &[parts, &finish].concat()), info)
}

fn with_info(mut message: Value, members: Value) -> Value {
    message["info"] = with(message["info"].take(), members);
    message
}

fn compaction(created: i64, members: Value, outcome: Value) -> [Value; 2] {
    let request =
        user(created, json!([with(json!({"type": "compaction", "auto": true}), members)]));
    let summary = reply(created + 1, created, &[said("Summary")]);
    [request, with_info(summary, with(json!({"summary": true}), outcome))]
}

fn said(text: &str) -> Value {
    json!({"type": "text", "text": text, "time": {"start": 1, "end": 2}})
}

fn tool(id: &str, tool: &str, state: Value) -> Value {
    let state = with(json!({"status": "completed", "input": {}, "output": "ok"}), state);
    json!({"type": "tool", "callID": id, "tool": tool, "state": state})
}

fn running(id: &str) -> Value {
    tool(id, "bash", json!({"status": "running"}))
}

/// A word or two for each entry.
fn outline(records: &[Record]) -> Vec<String> {
    let entries = records.iter().flat_map(|record| &record.entries);
    let word = |entry: &Entry| match entry {
        Entry::Prompt { text, .. } => format!("> {text}"),
        Entry::Reply(text) | Entry::Summary(text) => text.clone(),
        Entry::Reasoning(text) => format!("({text})"),
        Entry::Call(call) => format!("call {}", call.id),
        Entry::Result { call, result, .. } => format!("{call} {:?}", result.status),
        Entry::Usage { .. } => "usage".into(),
        Entry::Compaction { .. } => "compaction".into(),
        other => format!("{other:?}"),
    };
    entries.filter(|entry| !matches!(entry, Entry::Outcome(_))).map(word).collect()
}
