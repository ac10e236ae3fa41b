//! Reads a session's messages into agent-neutral records. A reply gives one for each block.
//!
//! Cline writes the whole file again after every step. A compaction leaves it as it is, and puts
//! what the model gets instead into a file beside it.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use turnback_engine::agent::{Batch, Cursor};
use turnback_engine::error::{Context, Error, Result};
use turnback_engine::timeline::{CallStatus, Cost, Entry, Outcome, Record, Tokens};

use super::writing::FORMAT;
use super::{tools, transcripts};
use crate::gemini::attachments;
use crate::json::{self, items, text};
use crate::prompt_text::unguarded;
use crate::{BATCH_BYTES, failure, files, think};

/// It is one JSON text, which is held in memory.
const MAX_BYTES: u64 = 1 << 30;

/// Cline writes in place, so a file that is younger than this may be only half there.
const WRITING_TIME: Duration = Duration::from_secs(2);

/// How the texts begin that are sent in the person's name, and are not theirs.
const ADDED: &[&str] = &["[SYSTEM]", "<hook_context", "<system-reminder>", attachments::OPENING];

const BLOCKS: &[&str] =
    &["file", "image", "media", "redacted_thinking", "text", "thinking", "tool_result", "tool_use"];

/// The length of a file, and when it was written.
type Stamp = Option<(u64, SystemTime)>;

/// Stored in the cursor, so fields may only be added.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// Of the messages and the compaction, when they were read to the end.
    stamps: [Stamp; 2],
    /// The key of the last message that was read.
    after: Option<String>,
    /// The key of the last record that was given.
    last: Option<String>,
    /// The time of the last compaction that was given.
    compacted: Option<String>,
}

pub fn read(transcript: &Path, cursor: &Cursor) -> Result<Batch> {
    let mut state = State::deserialize(&cursor.state).unwrap_or_default();
    let compaction_file = transcripts::beside(transcript, ".compaction.json").unwrap_or_default();
    let stamps = [stamp(transcript), stamp(&compaction_file)];
    let mut batch = Batch { cursor: cursor.clone(), ..Batch::default() };
    if stamps[0].is_some() && stamps == state.stamps {
        return Ok(batch);
    }
    let messages = match messages(transcript) {
        Err(_) if is_being_written(transcript) => return Ok(batch),
        read => read?,
    };
    let compaction = Some(files::settings(&compaction_file)).filter(|it| {
        it["messages"].is_array() && text(it, "updated_at") != state.compacted.as_deref()
    });
    let compacted = compaction.as_ref().and_then(compaction_time).map(Timestamp::as_millisecond);
    let calls = calls_by_result(&messages);

    let known = messages.iter().rposition(|message| Some(key(message)) == state.after);
    // If messages were taken away, all come again, and the store knows those that it has.
    if known.is_none() {
        state.last = None;
    }
    let (mut compaction, mut bytes) = (compaction, 0);
    for (index, message) in messages.iter().enumerate().skip(known.map_or(0, |last| last + 1)) {
        batch.more = bytes as u64 >= BATCH_BYTES;
        if batch.more {
            break;
        }
        if message["ts"].as_i64() > compacted
            && let Some(compaction) = compaction.take()
        {
            // A compaction that the person asked for is followed by a prompt.
            state.add_compaction(&mut batch, &compaction, message["role"] == "assistant");
        }
        for block in FORMAT.blocks(message) {
            batch.expect(text(block, "type").unwrap_or_default(), BLOCKS);
        }
        for record in records(message, |id| calls.get(&(index, id)).copied()) {
            bytes += record.raw.len();
            state.add(&mut batch, record);
        }
        state.after = Some(key(message));
    }
    if !batch.more {
        if let Some(compaction) = compaction {
            let is_in_run = messages.last().is_some_and(|last| last["role"] == "user");
            state.add_compaction(&mut batch, &compaction, is_in_run);
        }
        state.stamps = stamps;
    }
    Ok(Batch { cursor: Cursor { state: json!(state), ..Cursor::default() }, ..batch })
}

impl State {
    fn add(&mut self, batch: &mut Batch, record: Record) {
        let follows = std::mem::replace(&mut self.last, record.key.clone());
        batch.records.push(Record { follows, ..record });
    }

    fn add_compaction(&mut self, batch: &mut Batch, compaction: &Value, automatic: bool) {
        self.compacted = text(compaction, "updated_at").map(String::from);
        let summary = items(&compaction["messages"]).iter().rfind(|message| is_summary(message));
        let record = Record {
            key: Some(hashed(compaction)),
            time: compaction_time(compaction),
            entries: compaction_entries(summary.unwrap_or(&Value::Null), automatic),
            raw: compaction.to_string().into(),
            ..Record::default()
        };
        self.add(batch, record);
    }
}

/// Each is an object with a list of blocks.
pub fn messages(transcript: &Path) -> Result<Vec<Value>> {
    let refuse = |cause: &str| {
        Error::bad_input(
            format!("Could not understand Cline's session {}: {cause}", transcript.display()),
            "If Cline itself can resume it, update Turnback.",
        )
    };
    let attempt = || format!("read {}", transcript.display());
    let metadata = transcript.metadata().could_not(attempt)?;
    if !metadata.is_file() || metadata.len() > MAX_BYTES {
        return Err(refuse(&format!("it is not a file of at most {} MiB", MAX_BYTES >> 20)));
    }
    let bytes = fs::read(transcript).could_not(attempt)?;
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let mut document = json::parse(bytes).map_err(|error| refuse(&json::cause(&error)))?;
    let Some(Value::Array(mut messages)) = document.get_mut("messages").map(Value::take) else {
        return Err(refuse("it has no messages"));
    };
    messages.retain(Value::is_object);
    for message in messages.iter_mut().filter(|message| message["content"].is_string()) {
        message["content"] = json!([{"type": "text", "text": message["content"]}]);
    }
    Ok(messages)
}

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

fn is_being_written(path: &Path) -> bool {
    stamp(path).is_some_and(|(_, time)| time.elapsed().unwrap_or_default() < WRITING_TIME)
}

/// The block of the call that each result answers, by the result's message and the call's id.
fn calls_by_result(messages: &[Value]) -> HashMap<(usize, &str), &Value> {
    let (mut latest, mut answered) = (HashMap::new(), HashMap::new());
    for (index, message) in messages.iter().enumerate() {
        for block in FORMAT.blocks(message) {
            latest.extend((FORMAT.call)(block).map(|id| (id, block)));
            let id = (FORMAT.result)(block);
            answered.extend(id.and_then(|id| Some(((index, id), *latest.get(id)?))));
        }
    }
    answered
}

fn records<'a>(message: &'a Value, call: impl Fn(&'a str) -> Option<&'a Value>) -> Vec<Record> {
    let (own, blocks) = (key(message), FORMAT.blocks(message));
    let time = message["ts"].as_i64().and_then(|time| Timestamp::from_millisecond(time).ok());
    let record = |name: &str, raw: &Value, entries| Record {
        key: Some(format!("{own}:{name}")),
        time,
        entries,
        raw: raw.to_string().into(),
        ..Record::default()
    };
    let is_reply = message["role"] == "assistant";
    if is_summary(message) {
        return vec![record("", message, compaction_entries(message, false))];
    }
    if message["metadata"]["displayRole"] == "error" {
        let words = json::joined(&message["content"], |block| text(block, "text"));
        return vec![record("", message, vec![Entry::Outcome(failure::outcome(&words))])];
    }
    if !is_reply && !blocks.iter().any(|block| (FORMAT.result)(block).is_some()) {
        return vec![record("", message, prompt(message))];
    }
    let mut records = Vec::new();
    for (index, (block, piece)) in blocks.iter().zip(FORMAT.split(message)).enumerate() {
        let entries = match (FORMAT.result)(block) {
            Some(id) => result(id, block, call(id)),
            None if is_reply => said(block),
            None => Vec::new(),
        };
        let id = (FORMAT.call)(block).or((FORMAT.result)(block));
        records.push(record(id.unwrap_or(&index.to_string()), &piece, entries));
    }
    if let Some(last) = records.last_mut().filter(|_| is_reply) {
        last.entries.extend(end_of_reply(message));
    }
    records
}

/// The same in a copy of the message.
fn key(message: &Value) -> String {
    text(message, "id").map_or_else(|| hashed(message), |id| format!("cline:{id}"))
}

fn hashed(value: &Value) -> String {
    format!("cline:{}", &blake3::hash(value.to_string().as_bytes()).to_hex()[..32])
}

fn prompt(message: &Value) -> Vec<Entry> {
    let sent = FORMAT.blocks(message).iter().find_map(|it| text(it, "text")).unwrap_or_default();
    let is_added = ADDED.iter().any(|opening| sent.starts_with(opening));
    if is_added || message["role"] != "user" || message["metadata"]["displayRole"] == "system" {
        return Vec::new();
    }
    let mut entries = vec![Entry::Prompt { id: None, text: unguarded(as_typed(sent)) }];
    entries.extend(sent.starts_with("<user_input mode=\"plan\">").then_some(Entry::Planning));
    entries
}

/// Without the tags that Cline puts around a prompt, and its note of a change of mode.
pub fn as_typed(sent: &str) -> &str {
    let mut typed = sent.trim();
    for tag in ["user_input", "user_command"] {
        let inner = typed.strip_prefix(&format!("<{tag}")).and_then(|rest| rest.split_once('>'));
        let inner = inner.and_then(|(_, rest)| rest.strip_suffix(&format!("</{tag}>")));
        typed = inner.unwrap_or(typed).trim();
    }
    let after_note =
        typed.strip_prefix("<mode_notice>").and_then(|it| it.split_once("</mode_notice>"));
    after_note.map_or(typed, |(_, rest)| rest.trim())
}

fn said(block: &Value) -> Vec<Entry> {
    if let Some((id, tool)) = (FORMAT.call)(block).zip(text(block, "name")) {
        return vec![Entry::Call(tools::call(id, tool, &block["input"]))];
    }
    match text(block, "thinking").map(str::trim) {
        Some(thought) if !thought.is_empty() => vec![Entry::Reasoning(thought.into())],
        _ => think::entries(text(block, "text").unwrap_or_default()),
    }
}

fn result(id: &str, block: &Value, call: Option<&Value>) -> Vec<Entry> {
    let result = tools::result(&block["content"], block["is_error"] == true);
    let call = call.map(|it| tools::call(id, text(it, "name").unwrap_or_default(), &it["input"]));
    let edits = match call {
        Some(call) if result.status == CallStatus::Done => tools::edits(&call, &result.output),
        _ => Vec::new(),
    };
    let ending = match result.status {
        CallStatus::Interrupted => Some(Entry::Interrupted),
        CallStatus::Done if block["name"] == "submit_and_exit" => {
            Some(Entry::Outcome(Outcome::COMPLETED))
        }
        _ => None,
    };
    let decision = tools::decision(&result);
    [Entry::Result { call: id.into(), result, edits, decision }].into_iter().chain(ending).collect()
}

fn end_of_reply(reply: &Value) -> Vec<Entry> {
    let (mut entries, metrics) = (Vec::new(), &reply["metrics"]);
    if metrics.is_object() {
        let count = |key: &str| metrics[key].as_u64().unwrap_or(0);
        let (cached, output) = (count("cacheReadTokens"), count("outputTokens"));
        let tokens = Tokens { input: count("inputTokens").saturating_sub(cached), cached, output };
        let model = text(&reply["modelInfo"], "id").unwrap_or_default().into();
        entries.push(Entry::Usage { message: key(reply), model, tokens });
    }
    // Zero stands for a model without a price.
    if let Some(dollars) = metrics["cost"].as_f64().filter(|&dollars| dollars > 0.0) {
        entries.push(Entry::Cost(Cost::Request { message: key(reply), dollars }));
    }
    if !FORMAT.blocks(reply).iter().any(|block| (FORMAT.call)(block).is_some()) {
        entries.push(Entry::Outcome(Outcome::COMPLETED));
    }
    entries
}

pub fn is_summary(message: &Value) -> bool {
    message["metadata"]["kind"] == "compaction_summary"
}

fn compaction_time(compaction: &Value) -> Option<Timestamp> {
    text(compaction, "updated_at")?.parse().ok()
}

/// One way of compacting only drops messages, and has no summary.
fn compaction_entries(summary: &Value, automatic: bool) -> Vec<Entry> {
    let details = &summary["metadata"];
    let words = text(details, "summary").unwrap_or_default();
    let mut entries = Entry::compaction(automatic, details["tokensBefore"].as_u64(), words.into());
    entries.retain(|entry| *entry != Entry::Summary(String::new()));
    entries
}
