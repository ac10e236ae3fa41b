//! A session's messages, the same whether they come from the database or from an export.

use serde_json::Value;
use turnback_engine::error::Result;

use crate::counted_ids::{is_counted, with_time};
use crate::json::text;

/// When a message was created, and its id. OpenCode orders messages by this.
pub type Place = (i64, String);

pub trait Session {
    /// In order.
    fn places(&self) -> Result<Vec<Place>>;
    fn message(&self, place: &Place) -> Result<Message>;
    /// When the first reply with this call id was created. A subagent shares its ids with its
    /// whole family, so there every id counts as used from the beginning.
    fn first_use(&self, call: &str) -> Result<Option<i64>>;
    fn directory(&self) -> &str;
    /// An export never grows, and lacks the sessions of its subagents.
    fn is_export(&self) -> bool;

    /// Tells calls apart whose model server repeats their ids.
    fn unique_id(&self, id: &str, reply_created: i64) -> Result<String> {
        let repeats = is_counted(id) && self.first_use(id)?.is_some_and(|it| it < reply_created);
        Ok(if repeats { with_time(id, reply_created) } else { id.into() })
    }
}

#[derive(Default)]
pub struct Message {
    /// Null if it could not be read.
    pub info: Value,
    pub parts: Vec<Value>,
    /// What could not be read, and why.
    pub faults: Vec<String>,
    pub bytes: usize,
    /// When it was last written, in milliseconds.
    pub changed: i64,
}

impl Message {
    pub fn is_users(&self) -> bool {
        self.info["role"] == "user"
    }

    pub fn is_assistants(&self) -> bool {
        self.info["role"] == "assistant"
    }

    pub fn created(&self) -> i64 {
        self.info["time"]["created"].as_i64().unwrap_or(0)
    }

    pub fn parts_of(&self, kind: &'static str) -> impl Iterator<Item = &Value> {
        self.parts.iter().filter(move |part| part["type"] == kind)
    }

    /// The part with which a user message asks for a compaction.
    pub fn compaction(&self) -> Option<&Value> {
        self.parts_of("compaction").next()
    }

    /// It stands for a command that the person ran with `!`. The reply holds that as a call.
    pub fn is_persons_command(&self) -> bool {
        matches!(&self.parts[..], [part] if part["synthetic"] == true
            && part["text"] == "The following tool was executed by the user")
    }
}

/// What the person typed. `None` if OpenCode wrote all these parts of a user message itself.
pub fn prompt(parts: &[Value]) -> Option<String> {
    let typed = parts.iter().filter(|part| part["synthetic"] != true && part["ignored"] != true);
    let texts = typed.filter_map(|part| match text(part, "type")? {
        "text" => text(part, "text"),
        "subtask" => text(part, "prompt"),
        "file" => Some(""),
        _ => None,
    });
    let mut texts: Vec<_> = texts.collect();
    if texts.is_empty() {
        return None;
    }
    texts.retain(|text| !text.is_empty());
    Some(texts.join("\n"))
}

/// The readable part of an error in a message or an event.
pub fn failure(error: &Value) -> Option<&str> {
    text(&error["data"], "message").or_else(|| text(error, "name"))
}

pub fn is_interrupt(error: &Value) -> bool {
    error["name"] == "MessageAbortedError"
}
