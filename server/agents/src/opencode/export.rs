//! Reads what `opencode export` prints: `{"info": SESSION, "messages": [{"info", "parts"}]}`.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use turnback_engine::agent::Header;
use turnback_engine::error::{Context, Error, Result};

use super::messages::{Message, Place, Session};
use crate::json::{self, text};
use crate::program::Program;

/// Enough to tell an export from any other file.
const HEAD_BYTES: u64 = 4 << 10;

/// It is one JSON text, which is held in memory.
const MAX_BYTES: u64 = 1 << 30;

pub struct Export {
    info: Value,
    /// Each is parsed only when it is wanted, so a bad one costs nothing else.
    messages: BTreeMap<Place, Box<RawValue>>,
    first_uses: HashMap<String, i64>,
}

#[derive(Deserialize)]
struct Document {
    info: Box<RawValue>,
    messages: Vec<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Heading {
    info: Identity,
    #[serde(default)]
    parts: Vec<CallId>,
}

#[derive(Deserialize)]
struct CallId {
    #[serde(rename = "callID")]
    id: Option<String>,
}

#[derive(Deserialize)]
struct Identity {
    id: String,
    time: Time,
}

#[derive(Deserialize)]
struct Time {
    created: i64,
}

impl Export {
    /// `None` for any other kind of file.
    pub fn open(Program { name, title, .. }: &Program, path: &Path) -> Result<Option<Self>> {
        // Opening a pipe would wait for ever.
        if !path.is_file() {
            return Ok(None);
        }
        let attempt = || format!("read {}", path.display());
        let mut file = File::open(path).could_not(attempt)?;
        let mut bytes = Vec::new();
        (&mut file).take(HEAD_BYTES).read_to_end(&mut bytes).could_not(attempt)?;
        let Some(start) = start(&bytes) else { return Ok(None) };
        let refuse = |cause: String| {
            Error::bad_input(
                format!("Could not understand {title}'s export {}: {cause}", path.display()),
                format!("Write it again with `{name} export SESSION > FILE`."),
            )
        };
        if file.metadata().could_not(attempt)?.len() > MAX_BYTES {
            return Err(refuse(format!("it is over the limit of {} MiB", MAX_BYTES >> 20)));
        }
        file.read_to_end(&mut bytes).could_not(attempt)?;
        // Blanks keep the numbers of the lines.
        bytes[..start].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        let document: Document = serde_json::from_str(&String::from_utf8_lossy(&bytes))
            .map_err(|error| refuse(format!("line {}: {}", error.line(), json::cause(&error))))?;
        let info = json::parse(document.info.get().as_bytes()).unwrap_or_default();
        let mut messages = BTreeMap::new();
        let mut first_uses = HashMap::new();
        let mut created = 0;
        for (index, message) in document.messages.into_iter().enumerate() {
            let id = match serde_json::from_str(message.get()) {
                Ok(Heading { info, parts }) => {
                    created = info.time.created;
                    for call in parts.into_iter().filter_map(|part| part.id) {
                        first_uses.entry(call).or_insert(created);
                    }
                    info.id
                }
                Err(_) => format!("number {}", index + 1),
            };
            messages.insert((created, id), message);
        }
        Ok(Some(Self { info, messages, first_uses }))
    }

    pub fn header(&self) -> Option<Header> {
        let (session, cwd) = (text(&self.info, "id")?, text(&self.info, "directory")?);
        let is_main = text(&self.info, "parentID").is_none();
        (is_main && !self.messages.is_empty())
            .then(|| Header { session: session.into(), cwd: cwd.into() })
    }
}

/// Where the JSON begins. Old versions print a line before it.
fn start(head: &[u8]) -> Option<usize> {
    let start = head.find_byte(b'{')?;
    let before = head[..start].strip_prefix("\u{feff}".as_bytes()).unwrap_or(&head[..start]);
    let before = before.trim_ascii();
    let first_key = head[start + 1..].trim_ascii_start();
    let is_export = (before.is_empty() || before.starts_with(b"Exporting session"))
        && (first_key.starts_with(b"\"info\"") || first_key.starts_with(b"\"messages\""))
        && head.contains_str("\"ses_");
    is_export.then_some(start)
}

impl Session for Export {
    fn places(&self) -> Result<Vec<Place>> {
        Ok(self.messages.keys().cloned().collect())
    }

    fn message(&self, place: &Place) -> Result<Message> {
        let raw = self.messages.get(place).map_or("", |raw| raw.get());
        let cause = match json::parse(raw.as_bytes()) {
            Ok(mut value) if value["info"]["id"] == place.1 && value["parts"].is_array() => {
                let mut parts: Vec<Value> =
                    serde_json::from_value(value["parts"].take()).unwrap_or_default();
                let faults = parts.extract_if(.., |part| !part["id"].is_string());
                let faults = faults.map(|_| format!("a part of {}: it has no id", place.1));
                let (info, faults) = (value["info"].take(), faults.collect());
                return Ok(Message { info, parts, faults, bytes: raw.len(), changed: 0 });
            }
            Ok(_) => "it lacks its id, its time or its parts".into(),
            Err(error) => json::cause(&error),
        };
        Ok(Message { faults: vec![format!("message {}: {cause}", place.1)], ..Message::default() })
    }

    fn first_use(&self, call: &str) -> Result<Option<i64>> {
        Ok(self.first_uses.get(call).copied())
    }

    fn directory(&self) -> &str {
        text(&self.info, "directory").unwrap_or_default()
    }

    fn is_export(&self) -> bool {
        true
    }
}
