//! Reads a session's tree of entries into agent-neutral records.
//!
//! A reply becomes one record for each of its blocks. The result does not depend on where one
//! batch ends and the next begins.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use turnback_engine::agent::{Batch, Cursor};
use turnback_engine::error::Result;
use turnback_engine::timeline::{Call, CallStatus, Cost, Entry, Outcome, Record, Tokens};

use super::{edits, tools};
use crate::json::{self, items, text};
use crate::json_lines::{JsonLines, object_at, objects};
use crate::{counted_ids, failure, push_bounded, think};

/// Added to the stored copy of a compaction: the time of the first entry that it keeps.
pub const KEPT_SINCE: &str = "turnbackKeptSince";

const TYPES: &[&str] = &[
    "branch_summary",
    "compaction",
    "context_edit",
    "custom",
    "custom_message",
    "label",
    "message",
    "model_change",
    "session_info",
    "thinking_level_change",
    "usage",
];

pub fn read(transcript: &Path, cursor: &Cursor) -> Result<Batch> {
    let mut lines = JsonLines::open(transcript, cursor)?;
    let mut state = State::deserialize(&lines.cursor.state).unwrap_or_default();
    // Resuming a session of the first format writes it again, with the same entries under new ids.
    let mut known = 0;
    if state.lacks_ids && object_at(transcript, 0)["version"].is_u64() {
        known = std::mem::take(&mut state).count;
        lines = JsonLines::from_start(transcript)?;
    }
    let mut reader = Reader { transcript, state, batch: Batch::default() };
    while let Some(line) = lines.next_line(&mut reader.batch, reader.state.count >= known)? {
        reader.entry(line.value, line.start.offset);
        if reader.state.count <= known {
            reader.batch.records.clear();
        }
    }
    Ok(Batch { cursor: Cursor { state: json!(reader.state), ..lines.cursor }, ..reader.batch })
}

/// Stored in the cursor, so fields may only be added. It holds places in the file, not content.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// Of entries, with the header.
    count: u64,
    lacks_ids: bool,
    /// The id of the last entry.
    leaf: Option<String>,
    /// The key of the last spoken record on the way to it.
    last: Option<String>,
    /// Offsets of the entries that open a branch. They go with its first spoken one.
    opening: Vec<u64>,
    /// Calls of file tools that have no result yet, each with the offset of its entry.
    open: Vec<(String, u64)>,
    /// Each id that a model server may repeat, with the unique one of its latest call.
    counted: BTreeMap<String, String>,
    /// The model has not finished its answer.
    in_run: bool,
}

struct Reader<'a> {
    transcript: &'a Path,
    state: State,
    batch: Batch,
}

impl Reader<'_> {
    fn entry(&mut self, mut entry: Value, offset: u64) {
        let number = self.state.count;
        self.state.count += 1;
        if entry["type"] == "session" {
            self.state.lacks_ids = entry.get("version").is_none();
            return;
        }
        self.batch.expect(text(&entry, "type").unwrap_or_default(), TYPES);
        let is_linked = entry["id"].is_string();
        if !is_linked {
            entry["id"] = format!("{number:08x}").into();
            if let Some(kept) = entry["firstKeptEntryIndex"].as_u64() {
                entry["firstKeptEntryId"] = format!("{kept:08x}").into();
            }
        }
        let parent = text(&entry, "parentId");
        let branches =
            is_linked && entry.get("parentId").is_some() && parent != self.state.leaf.as_deref();
        // A parent that is not found was on a bad line.
        if branches && let Some(last) = parent.map_or(Some(None), |id| self.last_spoken(id)) {
            self.state.last = last;
            self.state.opening.clear();
        }
        self.state.leaf = text(&entry, "id").map(String::from);
        let opens_branch = branches || !self.state.opening.is_empty();
        if opens_branch && is_linked && !is_spoken(&entry) {
            return self.state.opening.push(offset);
        }
        if entry["type"] == "compaction" {
            let kept =
                objects(self.transcript, 0).find(|other| other["id"] == entry["firstKeptEntryId"]);
            entry[KEPT_SINCE] = kept.map(|mut kept| kept["timestamp"].take()).unwrap_or_default();
        }
        for (key, piece) in pieces(&entry) {
            let opening = std::mem::take(&mut self.state.opening).into_iter();
            let mut raw: String =
                opening.map(|at| format!("{}\n", object_at(self.transcript, at))).collect();
            raw += &piece.to_string();
            let mut entries = self.meaning(&piece, offset);
            entries.extend(cost(&piece));
            self.batch.records.push(Record {
                key: Some(key.clone()),
                follows: self.state.last.clone(),
                time: json::time(&entry),
                cwd: None,
                entries,
                raw: raw.into(),
            });
            if is_spoken(&entry) {
                self.state.last = Some(key);
            }
        }
    }

    /// The key of the last spoken record on the way to an entry. `None` if there is no such entry.
    fn last_spoken(&self, id: &str) -> Option<Option<String>> {
        let mut known: HashMap<String, Option<String>> = HashMap::new();
        for entry in objects(self.transcript, 0) {
            let own = is_spoken(&entry).then(|| pieces(&entry).pop().map(|(key, _)| key));
            let last = own.or_else(|| known.get(text(&entry, "parentId")?).cloned()).flatten();
            if entry["id"] == id {
                return Some(last);
            }
            known.extend(text(&entry, "id").map(|id| (id.into(), last)));
        }
        None
    }

    fn meaning(&mut self, entry: &Value, offset: u64) -> Vec<Entry> {
        let message = &entry["message"];
        if entry["type"] == "compaction" {
            let summary = text(entry, "summary").unwrap_or_default().into();
            return Entry::compaction(self.state.in_run, entry["tokensBefore"].as_u64(), summary);
        }
        match text(message, "role").filter(|_| entry["type"] == "message") {
            Some("user") => {
                vec![Entry::Prompt { id: None, text: tools::as_typed(&message["content"]) }]
            }
            Some("assistant") => self.reply(entry, offset),
            Some("toolResult") => self.result(message).into_iter().collect(),
            Some("bashExecution") => {
                let [command, output] =
                    ["command", "output"].map(|it| text(message, it).unwrap_or_default());
                // After `!!`, the person keeps its output from the model, and so from any other.
                let output = if message["excludeFromContext"] == true { "" } else { output };
                Entry::typed(&key(entry), command, output.into(), message["exitCode"] != 0)
            }
            _ => Vec::new(),
        }
    }

    fn reply(&mut self, entry: &Value, offset: u64) -> Vec<Entry> {
        let message = &entry["message"];
        let (block, ending) = (&message["content"][0], text(message, "stopReason"));
        self.state.in_run = matches!(ending, Some("toolUse" | "error"));
        if let Some(id) = text(block, "id").filter(|id| counted_ids::is_counted(id)) {
            let time = text(entry, "timestamp").unwrap_or_default();
            let known = self.state.counted.entry(id.into());
            known.and_modify(|it| *it = counted_ids::with_time(id, time)).or_insert(id.into());
        }
        let mut entries = match text(block, "type") {
            Some("text") => think::entries(text(block, "text").unwrap_or_default()),
            Some("thinking") if block["redacted"] != true => {
                let thought = text(block, "thinking").map(str::trim).filter(|it| !it.is_empty());
                Vec::from_iter(thought.map(|thought| Entry::Reasoning(thought.into())))
            }
            // The calls of a reply that broke off never run.
            Some("toolCall") if !matches!(ending, Some("aborted" | "error")) => {
                Vec::from_iter(self.call(block, offset))
            }
            _ => Vec::new(),
        };
        let count = |key: &str| message["usage"][key].as_u64().unwrap_or(0);
        let tokens = Tokens {
            input: count("input").saturating_add(count("cacheWrite")),
            cached: count("cacheRead"),
            output: count("output"),
        };
        if tokens != Tokens::default() {
            let model = text(message, "model").unwrap_or_default().into();
            entries.push(Entry::Usage { message: key(entry), model, tokens });
        }
        entries.extend(match ending {
            Some("aborted") => Some(Entry::Interrupted),
            Some("error") => {
                let words = text(message, "errorMessage").unwrap_or("the request failed");
                Some(Entry::Outcome(failure::outcome(words)))
            }
            Some("stop") => Some(Entry::Outcome(Outcome::COMPLETED)),
            _ => None,
        });
        entries
    }

    fn call(&mut self, block: &Value, offset: u64) -> Option<Entry> {
        let call = tools::call(block, None)?;
        if tools::TOOLS.writers.contains(&&*call.tool) {
            push_bounded(&mut self.state.open, (call.id.clone(), offset));
        }
        Some(Entry::Call(Call { id: self.unique(&call.id), ..call }))
    }

    fn unique(&self, id: &str) -> String {
        self.state.counted.get(id).map_or(id, String::as_str).into()
    }

    fn result(&mut self, message: &Value) -> Option<Entry> {
        let (call, result) = (text(message, "toolCallId")?, tools::result(message));
        let open = self.state.open.extract_if(.., |(id, _)| id == call).last();
        let edit = open.filter(|_| result.status == CallStatus::Done).and_then(|(_, offset)| {
            let reply = object_at(self.transcript, offset);
            let block = items(&reply["message"]["content"]).iter().find(|it| it["id"] == call)?;
            edits::from_call(block, message)
        });
        let edits = Vec::from_iter(edit);
        Some(Entry::Result { call: self.unique(call), result, edits, decision: None })
    }
}

/// Summaries and extensions have costs too. Zero stands for a model without a price.
fn cost(entry: &Value) -> Option<Entry> {
    let usage = entry.get("usage").unwrap_or(&entry["message"]["usage"]);
    let dollars = usage["cost"]["total"].as_f64().filter(|&dollars| dollars > 0.0)?;
    Some(Entry::Cost(Cost::Request { message: key(entry), dollars }))
}

/// Whether it is a step of the conversation, as opposed to a setting or context.
pub fn is_spoken(entry: &Value) -> bool {
    let role = text(&entry["message"], "role").filter(|_| entry["type"] == "message");
    matches!(role, Some("user" | "assistant" | "toolResult" | "bashExecution"))
        || entry["type"] == "compaction"
}

/// An id alone is unique only within its file.
fn key(entry: &Value) -> String {
    let [time, id] = ["timestamp", "id"].map(|key| text(entry, key).unwrap_or_default());
    format!("pi:{time}:{id}")
}

/// Each is the entry again, with one block of a reply.
fn pieces(entry: &Value) -> Vec<(String, Value)> {
    let blocks = items(&entry["message"]["content"]);
    if entry["message"]["role"] != "assistant" || blocks.is_empty() {
        return vec![(key(entry), entry.clone())];
    }
    let mut empty = entry.clone();
    empty["message"]["content"] = Value::Null;
    let piece = |(index, block): (usize, &Value)| {
        let mut piece = empty.clone();
        piece["message"]["content"] = json!([block]);
        let name = text(block, "id").map_or_else(|| index.to_string(), String::from);
        (format!("{}:{name}", key(entry)), piece)
    };
    blocks.iter().enumerate().map(piece).collect()
}
