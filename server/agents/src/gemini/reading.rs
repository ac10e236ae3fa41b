//! Reads main and subagent transcripts into agent-neutral records.
//!
//! A transcript is a log: messages, which a later line with the same id replaces, and orders to
//! rewind or patch them. The result does not depend on where one batch ends and the next begins.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use turnback_engine::agent::{Batch, Cursor};
use turnback_engine::error::{Context, Error, Result};
use turnback_engine::timeline::{Entry, Record};

use super::messages::{self, Piece, text_of};
use crate::counted_ids::is_counted;
use crate::json::{self, items, text};
use crate::json_lines::{JsonLines, MAX_LINE_BYTES, object_at};

const KEY_PREFIX: &str = "gemini";

/// How many prompts back a rewind is understood.
const MAX_PROMPTS: usize = 256;

/// The id of the `<session_context>` that opens every session. A copy of it has another.
const CONTEXT_ID: &str = "d04923d38bb0f6017037e74183378ef4";

/// Old versions kept a session in one JSON document.
pub fn is_document(transcript: &Path) -> bool {
    transcript.extension().is_some_and(|extension| extension == "json")
}

/// The first object of a transcript, or null.
pub fn header(transcript: &Path) -> Value {
    if is_document(transcript) {
        return document(transcript).unwrap_or_default();
    }
    object_at(transcript, 0)
}

fn document(transcript: &Path) -> Result<Value> {
    let attempt = || format!("read {}", transcript.display());
    let refuse = |cause: String| {
        Error::bad_input(format!("Could not {}: {cause}", attempt()), "Name a transcript file.")
    };
    let metadata = transcript.metadata().could_not(attempt)?;
    if !metadata.is_file() || metadata.len() > MAX_LINE_BYTES {
        return Err(refuse(format!("it is not a file of up to {} MiB", MAX_LINE_BYTES >> 20)));
    }
    let bytes = fs::read(transcript).could_not(attempt)?;
    json::parse(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))
        .map_err(|error| refuse(format!("line {}: {}", error.line(), json::cause(&error))))
}

pub fn read(transcript: &Path, cursor: &Cursor) -> Result<Batch> {
    if is_document(transcript) {
        return read_document(transcript, cursor);
    }
    let mut lines = JsonLines::open(transcript, cursor)?;
    let state = State::deserialize(&lines.cursor.state).ok().filter(|_| lines.cursor.offset > 0);
    let mut reader = Reader { state: state.unwrap_or_default(), ..Reader::default() };
    // Just before the messages that are held, and how many problems there were by then.
    let (mut settled, mut problems) = (Cursor::default(), 0);
    while let Some(line) = lines.next_line(&mut reader.batch, reader.held.is_empty())? {
        if reader.held.is_empty() {
            (settled, problems) = (line.start, reader.batch.problems.len());
        }
        reader.line(line.value, line.raw);
    }
    // Anything but a summary is far more likely to be the last prompt of a file that was cut.
    if let [prompt] = &reader.held[..]
        && !reader.is_copying()
        && !text_of(&prompt["content"]).contains("<state_snapshot>")
    {
        let prompt = reader.held.remove(0);
        reader.message(&prompt);
    }
    if !reader.held.is_empty() {
        lines.cursor = settled;
        reader.batch.problems.truncate(problems);
    }
    Ok(Batch { cursor: Cursor { state: json!(reader.state), ..lines.cursor }, ..reader.batch })
}

/// The offset stays at 0, where the file of lines starts that may take the document's place.
fn read_document(transcript: &Path, cursor: &Cursor) -> Result<Batch> {
    let metadata = transcript.metadata().could_not(|| format!("read {}", transcript.display()))?;
    let mut reader = Reader::default();
    reader.batch.cursor.state = json!({"length": metadata.len()});
    if reader.batch.cursor != *cursor {
        items(&document(transcript)?["messages"]).iter().for_each(|it| reader.message(it));
    }
    Ok(reader.batch)
}

/// Stored in the cursor, so fields may only be added.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// The key of the last record of the conversation.
    last: Option<String>,
    /// The ids of the last message that the model reads, and of its last reply.
    message: String,
    reply: String,
    /// When that began.
    reply_time: String,
    /// The id of the first message of the last history that replaced another.
    summary: String,
    /// The id of each prompt in the context, with the key of the record before it.
    prompts: Vec<(String, Option<String>)>,
    /// The size of the context at the last reply, and whether it called for a compaction.
    tokens: Option<u64>,
    is_full: bool,
}

#[derive(Default)]
struct Reader {
    state: State,
    batch: Batch,
    /// To replace its history, Gemini CLI writes the new one under new ids and then removes the
    /// old ids. Messages that may be such copies wait here for the line that tells.
    held: Vec<Value>,
}

impl Reader {
    fn line(&mut self, line: Value, raw: Vec<u8>) {
        let removed = items(&line["$patch"]["removeIds"]);
        let removes_the_end = removed.iter().any(|id| *id == self.state.message);
        let is_message = line["id"].is_string() && line.get("$patch").is_none();
        let whole = line["$set"]["messages"].as_array().or(line["messages"].as_array());
        if !self.held.is_empty() {
            if line["$set"].is_object() && whole.is_none() && self.is_copying() {
                return;
            }
            if is_message && self.may_be_copy(&line) {
                return self.held.push(line);
            }
            let held = std::mem::take(&mut self.held);
            if removes_the_end && held.len() > 1 {
                return self.replace_history(held);
            }
            self.messages(&held);
        }
        if is_message && may_open_copy(&line) {
            self.held.push(line);
        } else if is_message {
            self.message(&line);
        } else if let Some(whole) = whole {
            match whole.iter().position(messages::is_acknowledgement) {
                Some(at @ 1..) if whole[at - 1]["id"] != *self.state.summary => {
                    self.replace_history(whole[at - 1..].to_vec())
                }
                Some(_) => {}
                None => self.messages(whole),
            }
        } else if line["$rewindTo"].is_string() {
            let prompts = &self.state.prompts;
            let kept = prompts.iter().position(|(id, _)| line["$rewindTo"] == *id);
            self.rewind(kept, raw);
        } else if removes_the_end {
            let is_removed = |(id, _): &&(String, _)| removed.iter().any(|other| other == id);
            let gone = self.state.prompts.iter().rev().take_while(is_removed).count();
            self.rewind((gone > 0).then(|| self.state.prompts.len() - gone), raw);
        } else if ["$set", "$patch", "sessionId"].iter().all(|key| line.get(key).is_none()) {
            self.aside(raw, Vec::new());
        }
    }

    /// A compaction writes no metadata between its messages. Other copies do.
    fn is_copying(&self) -> bool {
        messages::is_session_context(&self.held[0])
    }

    fn may_be_copy(&self, message: &Value) -> bool {
        if self.held.len() == 1 && !self.is_copying() {
            return messages::is_acknowledgement(message);
        }
        message["type"] == "user" || messages::is_synthetic(message)
    }

    /// A summary among them is from a session that these messages were copied out of.
    fn messages(&mut self, mut messages: &[Value]) {
        while let [first, rest @ ..] = messages {
            if rest.first().is_some_and(messages::is_acknowledgement) {
                self.replace_history(messages[..2].to_vec());
                messages = &rest[1..];
            } else {
                self.message(first);
                messages = rest;
            }
        }
    }

    /// Gemini CLI writes a call that repeats an id over the earlier one, in the earlier reply.
    /// This gives such calls to the newest reply, which made them.
    fn with_repeated_calls(&self, message: &Value) -> Option<Value> {
        let State { reply, reply_time, .. } = &self.state;
        let is_new = |it: &Value| text(it, "timestamp").is_some_and(|time| *time >= **reply_time);
        if reply_time.is_empty() || message["id"] == **reply || is_new(message) {
            return None;
        }
        let is_repeat = |call: &&Value| is_new(call) && text(call, "id").is_some_and(is_counted);
        let mut calls: Vec<_> =
            items(&message["toolCalls"]).iter().filter(is_repeat).cloned().collect();
        // Until it has ended, it has the earlier call's result.
        for call in &mut calls {
            if !matches!(text(call, "status"), Some("success" | "error" | "cancelled")) {
                call["result"] = Value::Null;
            }
        }
        let model = &message["model"];
        let moved = json!({"id": reply, "timestamp": reply_time, "type": "gemini", "model": model, "toolCalls": calls});
        (!calls.is_empty()).then_some(moved)
    }

    fn message(&mut self, message: &Value) {
        let moved = self.with_repeated_calls(message);
        let message = moved.as_ref().unwrap_or(message);
        let Some(id) = text(message, "id") else { return };
        let kind = text(message, "type").unwrap_or_default();
        self.batch.expect(kind, &["error", "gemini", "info", "user", "warning"]);
        let pieces = messages::split(message, &self.state.reply);
        let is_spoken = message["type"] == "user" || message["type"] == "gemini";
        // Resuming a session writes out the results of old calls.
        let is_late = id.ends_with("_response");
        if is_spoken && !is_late && !pieces.is_empty() {
            self.state.message = id.into();
        }
        if message["type"] == "gemini" {
            self.state.reply = id.into();
            self.state.reply_time = text(message, "timestamp").unwrap_or_default().into();
        }
        if let Some(tokens) = message["tokens"]["total"].as_u64() {
            let window = messages::window(text(message, "model").unwrap_or_default());
            self.state.tokens = Some(tokens);
            self.state.is_full = tokens as f64 >= window as f64 * messages::USUAL_THRESHOLD;
        }
        for piece in pieces {
            let prompts = &mut self.state.prompts;
            if matches!(piece.entries[..], [Entry::Prompt { .. }]) {
                prompts.drain(..prompts.len().saturating_sub(MAX_PROMPTS - 1));
                prompts.push((id.into(), self.state.last.clone()));
            }
            let key = self.push(piece);
            if is_spoken && !is_late {
                self.state.last = Some(key);
            }
        }
    }

    /// One record holds the whole new history, in a form that Gemini CLI also knows.
    fn replace_history(&mut self, history: Vec<Value>) {
        let id = |message: Option<&Value>| message.and_then(|it| text(it, "id")).map(String::from);
        let (first, last) = (id(history.first()), id(history.last()));
        let mut entries = Vec::new();
        if history.get(1).is_some_and(messages::is_acknowledgement) {
            // Nobody can ask for one while calls await their results.
            let last_parts = history.last().map(|last| messages::parts(&last["content"]));
            let in_run = last_parts.iter().flatten().any(|part| part["functionCall"].is_object());
            let (automatic, before) = (in_run || self.state.is_full, self.state.tokens.take());
            entries = Entry::compaction(automatic, before, text_of(&history[0]["content"]));
        }
        let message = json!({"timestamp": history[0]["timestamp"], "$set": {"messages": history}});
        self.state.summary = first.unwrap_or_default();
        let key = self.push(Piece { key: self.state.summary.clone(), message, entries });
        (self.state.last, self.state.message) = (Some(key), last.unwrap_or_default());
        self.state.prompts.clear();
    }

    /// The person has gone back, or a run was cancelled or has failed, which takes it out of the context.
    fn rewind(&mut self, kept_prompts: Option<usize>, raw: Vec<u8>) {
        self.aside(raw, vec![Entry::Over]);
        if let Some(kept) = kept_prompts {
            self.state.last = self.state.prompts.drain(kept..).next().and_then(|(_, last)| last);
        }
    }

    /// A line without an id is known by its text and its place.
    fn aside(&mut self, raw: Vec<u8>, entries: Vec<Entry>) {
        let follows = self.state.last.clone();
        let before = follows.as_deref().unwrap_or(KEY_PREFIX);
        let key = Some(format!("{before}:{}", blake3::hash(&raw)));
        self.batch.records.push(Record { key, follows, entries, raw, ..Record::default() });
    }

    fn push(&mut self, Piece { key, message, entries }: Piece) -> String {
        let key = format!("{KEY_PREFIX}:{key}");
        self.batch.records.push(Record {
            key: Some(key.clone()),
            follows: self.state.last.clone(),
            time: json::time(&message),
            cwd: None,
            entries,
            raw: message.to_string().into(),
        });
        key
    }
}

/// A prompt that is held here is let go by the metadata that follows it at once.
fn may_open_copy(message: &Value) -> bool {
    if messages::is_session_context(message) {
        return message["id"] != CONTEXT_ID;
    }
    message["type"] == "user" && message["content"][0]["text"].is_string()
}
