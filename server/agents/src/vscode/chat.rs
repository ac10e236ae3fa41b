//! Loads a chat. Its file is one JSON object, or lines that each change the object of the first.

use std::fs;
use std::path::Path;

use serde_json::Value;
use turnback_engine::error::{Context, Result};

use crate::files::is_json_lines;
use crate::json::{self, items, text};
use crate::json_lines::JsonLines;

/// In a request's metadata: Turnback wrote it, from a conversation that it already has.
pub const INHERITED: &str = "turnbackInherited";

/// The kinds of line.
const WHOLE: u64 = 0;
const SET: u64 = 1;
const APPEND: u64 = 2;
const DELETE: u64 = 3;

/// Null for a file that holds no JSON, as one does while it is being written.
pub fn load(file: &Path) -> Result<Value> {
    if !is_json_lines(file) {
        let bytes = fs::read(file).could_not(|| format!("read {}", file.display()))?;
        return Ok(json::parse(&bytes).unwrap_or_default());
    }
    let mut chat = Value::Null;
    for line in JsonLines::from_start(file)?.objects() {
        if apply(&mut chat, line).is_none() && chat.is_null() {
            break;
        }
    }
    Ok(chat)
}

/// `None` for a line that does not fit.
fn apply(chat: &mut Value, mut line: Value) -> Option<()> {
    let (kind, value) = (line["kind"].as_u64()?, line["v"].take());
    let mut place = chat;
    for key in items(&line["k"]) {
        place = match key.as_u64() {
            Some(index) => place.get_mut(index as usize)?,
            None => place.as_object_mut()?.entry(key.as_str()?).or_insert(Value::Null),
        };
    }
    match kind {
        WHOLE | SET | DELETE => *place = value,
        APPEND => {
            let mut list = if let Value::Array(list) = place.take() { list } else { Vec::new() };
            if let Some(length) = line["i"].as_u64() {
                list.truncate(length as usize);
            }
            list.extend_from_slice(items(&value));
            *place = list.into();
        }
        _ => return None,
    }
    Some(())
}

/// What the agent keeps of a request, once it has ended.
pub fn metadata(request: &Value) -> &Value {
    &request["result"]["metadata"]
}

/// The id that its hooks give. A fork has a file of its own, and keeps this.
pub fn session(chat: &Value) -> Option<&str> {
    let mut requests = items(&chat["requests"]).iter().rev();
    requests.find_map(|it| text(metadata(it), "sessionId")).or_else(|| text(chat, "sessionId"))
}

pub fn is_inherited(request: &Value) -> bool {
    metadata(request)[INHERITED] == true
}
