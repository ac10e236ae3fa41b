//! Makes the text of a rollout that Codex resumes with exactly the given history.
//!
//! What the model reads is copied byte for byte. The rollout is complete in itself, and Codex
//! fills its own indexes from it.

use std::collections::HashSet;
use std::path::Path;

use jiff::Timestamp;
use serde_json::{Value, json};
use turnback_engine::agent::{Conversation, Turn};
use turnback_engine::error::{Context, Result};
use turnback_engine::version::version;
use uuid::Uuid;

use super::config;
use super::line::{self, Kind};
use crate::json::{self, Members, now, text};

const NO_RESULT: &str = "aborted: no result was recorded. It may have run in part, or not at all.";

pub fn text_of(conversation: &Conversation, home: &Path, thread: &str) -> Result<String> {
    let attempt = || "read a stored record of the session";
    let rows = rows(conversation).could_not(attempt)?;
    let meta = meta(home, &rows, thread, &conversation.cwd)?;
    rollout(meta, chosen(rows, conversation), thread).could_not(attempt)
}

pub fn conversation_of(turns: &[Turn], cwd: &Path) -> Conversation {
    let records = turns.iter().flat_map(turn_lines).collect();
    Conversation { records, cwd: cwd.into(), ..Conversation::default() }
}

fn turn_lines(Turn { prompt, reply }: &Turn) -> [Vec<u8>; 6] {
    let turn = Uuid::now_v7().to_string();
    let now = Timestamp::now().as_millisecond();
    let message = |role: &str, kind: &str, text: &str| {
        let content = json!([{"type": kind, "text": text}]);
        Row::made("response_item", json!({"type": "message", "role": role, "content": content}))
    };
    let shown = |kind: &str, part: Value| {
        let item = json!({"type": kind, "id": Uuid::now_v7().to_string(), "content": [part]});
        let event = json!({
            "type": "item_completed", "thread_id": "", "turn_id": turn, "item": item,
            "started_at_ms": now, "completed_at_ms": now,
        });
        Row::made("event_msg", event)
    };
    [
        Row::made("event_msg", json!({"type": "task_started", "turn_id": turn})),
        message("user", "input_text", prompt),
        shown("UserMessage", json!({"type": "text", "text": prompt, "text_elements": []})),
        shown("AgentMessage", json!({"type": "Text", "text": reply})),
        message("assistant", "output_text", reply),
        turn_end(&json!(turn)),
    ]
    .map(|row| row.text.into_bytes())
}

/// A line. `value` is for looking at, and `text` is what gets written.
struct Row {
    kind: Kind,
    value: Value,
    text: String,
    /// The model had seen just what now comes before it.
    intact: bool,
}

impl Row {
    fn made(kind: &str, payload: Value) -> Self {
        let value = json!({"timestamp": now(), "type": kind, "payload": payload});
        Self { kind: Kind::of(&value), text: value.to_string(), value, intact: true }
    }

    fn payload(&self) -> &Value {
        &self.value["payload"]
    }

    fn is_for_model(&self) -> bool {
        self.value["type"] == "response_item"
    }

    fn text_in(&self, thread: &str, ordinal: Option<usize>) -> serde_json::Result<String> {
        let members: Members = serde_json::from_str(&self.text)?;
        let mut changes = Vec::from_iter(ordinal.map(|it| ("ordinal", it.to_string())));
        let mut inner = Vec::new();
        if !self.is_for_model() {
            let ids = ["thread_id", "session_id"].into_iter();
            let ids = ids.filter(|key| self.payload()[key].is_string());
            inner.extend(ids.map(|key| (key, json!(thread).to_string())));
        } else if !self.intact && matches!(self.kind, Kind::Reply | Kind::Call | Kind::HostedCall) {
            // The provider knows by an item's id which reasoning led to it, and insists on that.
            inner.extend(text(self.payload(), "id").map(|_| ("id", "null".into())));
        }
        if !inner.is_empty() {
            changes.push(("payload", members.inner("payload")?.with(&inner)));
        }
        Ok(members.with(&changes) + "\n")
    }
}

fn rows(conversation: &Conversation) -> serde_json::Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (index, record) in conversation.records.iter().enumerate() {
        for raw in record.split(|&byte| byte == b'\n') {
            let (value, text) = (json::parse(raw)?, String::from_utf8_lossy(raw).into());
            let (kind, intact) = (Kind::of(&value), index < conversation.intact);
            rows.push(Row { kind, value, text, intact });
        }
    }
    Ok(rows)
}

fn rollout(meta: Row, mut rows: Vec<Row>, thread: &str) -> serde_json::Result<String> {
    let is_numbered = meta.payload()["history_mode"] == "paginated";
    // The provider refuses reasoning that led to nothing.
    while let Some(last) = rows.iter().rposition(Row::is_for_model)
        && rows[last].kind == Kind::Reasoning
    {
        rows.remove(last);
    }
    let rows = [meta].into_iter().chain(completed(rows)).enumerate();
    rows.map(|(index, row)| row.text_in(thread, is_numbered.then_some(index))).collect()
}

/// The first thread's own, which has the model's instructions, made that of a new thread.
fn meta(home: &Path, rows: &[Row], thread: &str, cwd: &Path) -> Result<Row> {
    let original = rows.iter().find(|row| row.kind == Kind::Meta);
    let mut meta = original.and_then(|row| row.payload().as_object().cloned()).unwrap_or_default();
    if original.is_none() {
        // Threads of the older kind show prompts as events of their own name.
        let is_older = rows.iter().any(|row| row.payload()["type"] == "user_message");
        meta.extend((!is_older).then(|| ("history_mode".into(), "paginated".into())));
        meta.insert("originator".into(), "turnback".into());
        meta.insert("cli_version".into(), version().into());
    }
    // The terminal interface refuses a thread that names none.
    if !meta.get("model_provider").is_some_and(Value::is_string) {
        meta.insert("model_provider".into(), config::provider(home)?.into());
    }
    let cwd = json!(cwd.to_string_lossy());
    if meta.get("cwd") != Some(&cwd) {
        meta.retain(|key, _| key != "runtime_workspace_roots" && key != "git");
    }
    meta.retain(|key, _| key != "history_base" && !key.starts_with("forked_from"));
    // Codex leaves threads of `codex exec` out of its list.
    let own = json!({"id": thread, "session_id": thread, "timestamp": now(), "cwd": cwd, "source": "cli"});
    Ok(Row::made("session_meta", json::merged(meta.into(), own)))
}

fn chosen(mut rows: Vec<Row>, conversation: &Conversation) -> Vec<Row> {
    let mut unanswered = HashSet::new();
    // Codex tells the model only what differs from its last notes of the instructions and the
    // environment. Without those notes it tells all, so they go unless all that they note is there.
    let mut notes_hold = rows.first().is_some_and(|first| first.kind == Kind::Meta);
    let mut is_whole = true;
    rows.retain(|row| {
        if std::mem::replace(&mut is_whole, row.intact) != row.intact {
            notes_hold = false;
        }
        let call = line::call_id(&row.value).unwrap_or_default();
        match row.kind {
            // The turns that were taken back are not among the records.
            Kind::Meta | Kind::RolledBack => false,
            // They would send the thread back to its old folder, with the permissions it had there.
            Kind::Settings => {
                text(&row.payload()["thread_settings"], "cwd").map(Path::new)
                    == Some(&conversation.cwd)
            }
            Kind::WorldState | Kind::TurnContext => {
                notes_hold |= row.payload()["full"] == true;
                notes_hold
            }
            // Figures of a longer context would make Codex compact too soon.
            Kind::Reasoning | Kind::Usage | Kind::TokenCount => row.intact,
            Kind::Call => conversation.calls.contains(call) && unanswered.insert(call.to_owned()),
            Kind::Output => unanswered.remove(call),
            kind => !kind.shows_a_call() || conversation.calls.contains(call),
        }
    });
    rows
}

/// Gives each call an output and each turn an end.
fn completed(rows: Vec<Row>) -> Vec<Row> {
    let outputs = rows.iter().filter(|row| row.kind == Kind::Output);
    let answered: HashSet<_> =
        outputs.filter_map(|it| line::call_id(&it.value)).map(String::from).collect();
    let mut all = Vec::new();
    let mut owed_end = None;
    for row in rows {
        match row.kind {
            Kind::TurnStarted => all.extend(owed_end.replace(turn_end(&row.payload()["turn_id"]))),
            Kind::TurnEnded => owed_end = None,
            _ => {}
        }
        let call = line::call_id(&row.value).filter(|_| row.kind == Kind::Call);
        let output =
            call.filter(|it| !answered.contains(*it)).map(|it| no_output(it, row.payload()));
        all.push(row);
        all.extend(output);
    }
    all.extend(owed_end);
    all
}

fn no_output(id: &str, call: &Value) -> Row {
    let output = match call["type"].as_str() {
        Some("tool_search_call") => json!({
            "type": "tool_search_output", "call_id": id, "status": "completed",
            "execution": "client", "tools": [],
        }),
        Some("custom_tool_call") => {
            json!({"type": "custom_tool_call_output", "call_id": id, "output": NO_RESULT})
        }
        _ => json!({"type": "function_call_output", "call_id": id, "output": NO_RESULT}),
    };
    Row::made("response_item", output)
}

fn turn_end(turn: &Value) -> Row {
    let event = json!({"type": "task_complete", "turn_id": turn, "last_agent_message": null});
    Row::made("event_msg", event)
}
