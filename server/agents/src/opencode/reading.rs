//! Reads a session into agent-neutral records: one for a prompt, one for each thing in a reply,
//! and one for the reply's end.
//!
//! OpenCode rewrites a message until it is over. So the cursor stays before the newest message,
//! whose records are worked out again and given if they are new.
//!
//! A record's `raw` is a list of messages, each with some of its parts.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use turnback_engine::agent::{Batch, Cursor};
use turnback_engine::error::Result;
use turnback_engine::timeline::{Cost, Effect, Entry, Outcome, Record, Tokens};

use super::edits::{self, RunStart};
use super::messages::{self, Message, Place, Session};
use super::tools;
use crate::json::text;
use crate::{BATCH_BYTES, failure, think};

/// A prompt's parts are written one by one, well within this.
const PROMPT_WRITING_MILLISECONDS: i64 = 2_000;

/// After this, a text that was never finished no longer holds up the calls behind it.
const ABANDONED_MILLISECONDS: i64 = 600_000;

/// In a stored compaction: when the first message that it keeps in full was created. Its id would
/// not do, since that may be the id in a copy.
pub const TAIL_CREATED: &str = "tailCreated";

const PARTS: &[&str] = &[
    "agent",
    "compaction",
    "file",
    "patch",
    "reasoning",
    "retry",
    "snapshot",
    "step-finish",
    "step-start",
    "subtask",
    "text",
    "tool",
];

/// Stored in the cursor, so fields may only be added.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// The last message that is done with.
    after: Option<Place>,
    /// The keys of the records that the next one has given so far.
    given: Vec<String>,
}

pub fn cursor_after(after: Option<Place>) -> Cursor {
    Cursor { state: json!(State { after, given: Vec::new() }), ..Cursor::default() }
}

pub fn read(session: &dyn Session, path: &Path, cursor: &Cursor) -> Result<Batch> {
    let mut state = State::deserialize(&cursor.state).unwrap_or_default();
    let reader = Reader { session, places: session.places()? };
    let first = reader.places.partition_point(|place| Some(place) <= state.after.as_ref());
    let mut batch = Batch::default();
    let (mut last_key, mut bytes) = (None, 0);
    for index in first..reader.places.len() {
        batch.more = bytes as u64 >= BATCH_BYTES;
        if batch.more {
            break;
        }
        let message = reader.message(index)?;
        bytes += message.bytes;
        for part in &message.parts {
            batch.expect(text(part, "type").unwrap_or_default(), PARTS);
        }
        let is_over = reader.is_over(index, &message)?;
        let given = std::mem::take(&mut state.given);
        if index == first {
            last_key = reader.key_before(index)?;
        }
        for record in reader.records(index, &message, is_over)? {
            let follows = std::mem::replace(&mut last_key, record.key.clone());
            state.given.extend(record.key.clone());
            if record.key.as_ref().is_some_and(|key| !given.contains(key)) {
                batch.records.push(Record { follows, ..record });
            }
        }
        for fault in &message.faults {
            if !given.contains(fault) {
                batch.problems.push(format!("In {}, skipped {fault}", path.display()));
            }
            state.given.push(fault.clone());
        }
        if !is_over || index + 1 == reader.places.len() {
            break;
        }
        state = State { after: Some(reader.places[index].clone()), given: Vec::new() };
    }
    Ok(Batch { cursor: Cursor { state: json!(state), ..Cursor::default() }, ..batch })
}

struct Reader<'a> {
    session: &'a dyn Session,
    places: Vec<Place>,
}

impl Reader<'_> {
    fn message(&self, index: usize) -> Result<Message> {
        self.session.message(&self.places[index])
    }

    /// The nearest message before `index` that is `wanted`.
    fn look_back(
        &self,
        index: usize,
        mut wanted: impl FnMut(&Message) -> bool,
    ) -> Result<Option<Message>> {
        let mut earlier = (0..index).rev().map(|index| self.message(index));
        earlier.find(|message| message.as_ref().map_or(true, &mut wanted)).transpose()
    }

    fn parent(&self, index: usize, message: &Message) -> Result<Option<Message>> {
        let parent = self.places[..index].iter().rposition(|it| message.info["parentID"] == it.1);
        parent.map(|index| self.message(index)).transpose()
    }

    /// Asks the session, not the cursor, since OpenCode's own undo deletes messages.
    fn key_before(&self, index: usize) -> Result<Option<String>> {
        for index in (0..index).rev() {
            if let Some(last) = self.records(index, &self.message(index)?, true)?.pop() {
                return Ok(last.key);
            }
        }
        Ok(None)
    }

    /// A prompt can be queued behind a reply that is still being written.
    fn is_over(&self, index: usize, message: &Message) -> Result<bool> {
        if self.session.is_export() || message.info["time"]["completed"].is_number() {
            return Ok(true);
        }
        let later = index + 1..self.places.len();
        if !message.is_assistants() {
            return Ok(!later.is_empty() || age(message) > PROMPT_WRITING_MILLISECONDS);
        }
        for index in later {
            if self.message(index)?.is_assistants() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn records(&self, index: usize, message: &Message, is_over: bool) -> Result<Vec<Record>> {
        if !message.is_assistants() {
            // A request for a compaction is recorded with its outcome.
            let is_ready = is_over && message.info.is_object() && message.compaction().is_none();
            return is_ready.then(|| self.prompt(index, message)).into_iter().collect();
        }
        let is_summary = message.info["summary"] == true;
        let is_models = message.parts_of("step-start").next().is_some();
        let parent = if is_summary || !is_models { self.parent(index, message)? } else { None };
        match parent {
            Some(request) if is_summary && request.compaction().is_some() => {
                if !is_over {
                    return Ok(Vec::new());
                }
                self.compaction(index, request, message)
            }
            Some(parent) if parent.is_persons_command() => {
                let is_done = is_over && message.parts.iter().all(|it| !is_running(it));
                let entries = message.parts.iter().filter_map(tools::typed_in).flatten().collect();
                let record = || self.record(message, json!("command"), &message.parts, entries);
                Ok(is_done.then(record).into_iter().collect())
            }
            _ => self.reply(index, message, is_over),
        }
    }

    fn prompt(&self, index: usize, message: &Message) -> Result<Record> {
        let typed = messages::prompt(&message.parts);
        let identity = json!(["prompt", typed]);
        let id = text(&message.info, "id").map(String::from);
        let mut entries = Vec::new();
        if let Some(text) = typed
            && message.is_users()
            && !self.is_repetition(index)?
        {
            entries.push(Entry::Prompt { id, text });
            entries.extend((message.info["agent"] == "plan").then_some(Entry::Planning));
        }
        Ok(self.record(message, identity, &message.parts, entries))
    }

    /// When a request was too large to send, OpenCode compacts and then repeats the prompt.
    fn is_repetition(&self, index: usize) -> Result<bool> {
        let Some(index) = index.checked_sub(1) else { return Ok(false) };
        let summary = self.message(index)?;
        if summary.info["summary"] != true || !summary.info["error"].is_null() {
            return Ok(false);
        }
        let request = self.parent(index, &summary)?.unwrap_or_default();
        Ok(request.compaction().is_some_and(|part| part["overflow"] == true))
    }

    fn reply(&self, index: usize, message: &Message, is_over: bool) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        // Parts that show nothing go with what they lead to. Encrypted reasoning is among them.
        let mut first = 0;
        for (at, part) in message.parts.iter().enumerate() {
            let is_text = part["type"] == "text" || part["type"] == "reasoning";
            let is_streaming =
                (is_text && part["time"]["end"].is_null()) || part["state"]["status"] == "pending";
            if is_streaming && !is_over && age(message) < ABANDONED_MILLISECONDS {
                return Ok(records);
            }
            let words = text(part, "text").filter(|words| !words.trim().is_empty());
            let entries = match words {
                Some(words) if part["type"] == "text" => think::entries(words),
                Some(words) if is_text => vec![Entry::Reasoning(words.into())],
                _ => self.call(index, message, part)?,
            };
            if entries.is_empty() {
                continue;
            }
            let identity = json!([part["type"], words, part["callID"], is_running(part)]);
            let record = self.record(message, identity, &message.parts[first..=at], entries);
            let times = [&part["state"]["time"]["end"], &part["state"]["time"]["start"]];
            let time = times.into_iter().chain([&part["time"]["start"]]).find_map(time);
            records.push(Record { time: time.or(record.time), ..record });
            first = at + 1;
        }
        if is_over {
            let mut entries = usage(message);
            entries.extend(cost(message).into_iter().chain(ending(message)));
            let identity = json!(["end", message.info["time"]["completed"]]);
            records.push(self.record(message, identity, &message.parts[first..], entries));
        }
        Ok(records)
    }

    fn call(&self, index: usize, message: &Message, part: &Value) -> Result<Vec<Entry>> {
        let Some(mut call) = tools::call_in(part) else { return Ok(Vec::new()) };
        call.id = self.session.unique_id(&call.id, message.created())?;
        // What the subagent did is not on record, so a rollback must name it as a gap.
        if call.effect == Effect::Contains && self.session.is_export() {
            call.effect = Effect::Unknown;
        }
        let Some(result) = tools::result_in(part) else { return Ok(vec![Entry::Call(call)]) };
        let mut edits = Vec::new();
        if part["state"]["status"] == "completed" && matches!(call.effect, Effect::Writes(_)) {
            edits = edits::of(part, || self.run_start(index, message, part))?;
        }
        let decision = tools::decision(&result);
        let result = Entry::Result { call: call.id.clone(), result, edits, decision };
        Ok(vec![Entry::Call(call), result])
    }

    fn run_start(&self, index: usize, message: &Message, part: &Value) -> Result<RunStart> {
        let mut start = RunStart::before(message, part);
        let prompt = self.look_back(index, |earlier| {
            start.note(earlier);
            earlier.info["id"] == message.info["parentID"]
        })?;
        Ok(start.with_prompt(prompt.unwrap_or_default()))
    }

    fn compaction(
        &self,
        index: usize,
        mut request: Message,
        summary: &Message,
    ) -> Result<Vec<Record>> {
        let time = |key: &str| summary.info["time"][key].as_i64();
        let part = request.compaction().cloned().unwrap_or_default();
        let failure = messages::failure(&summary.info["error"])
            .or_else(|| summary.info["finish"].is_null().then_some("it did not finish"));
        let mut entries = match failure {
            Some(failure) => vec![Entry::CompactionFailed(failure.into())],
            None => {
                let measured = self.look_back(index, |earlier| size(earlier) > 0)?;
                let duration = time("completed").map(|end| end.saturating_sub(request.created()));
                let texts: Vec<_> =
                    summary.parts_of("text").filter_map(|part| text(part, "text")).collect();
                let compaction = Entry::Compaction {
                    automatic: part["auto"] == true,
                    tokens_before: measured.as_ref().map(size),
                    tokens_after: None,
                    duration: duration.and_then(|it| it.try_into().ok()).map(Duration::from_millis),
                };
                vec![compaction, Entry::Summary(texts.join("\n\n"))]
            }
        };
        entries.extend(cost(summary));
        let identity = json!(["compaction", time("completed")]);
        let raw = json!([piece(&request, &request.parts), piece(summary, &summary.parts)]);
        let record = self.record(summary, identity, &[], entries);
        let mut records = vec![Record { raw: raw.to_string().into(), ..record }];
        // This is written a moment after the summary, so it may come in a later batch.
        if let Some((created, _)) = self.places.iter().find(|it| part["tail_start_id"] == it.1) {
            request.info[TAIL_CREATED] = (*created).into();
            records.push(self.record(&request, json!(["tail"]), &[], Vec::new()));
        }
        Ok(records)
    }

    /// A fork gives its copies new ids and keeps their times, so a key is made of time and content.
    fn record(
        &self,
        message: &Message,
        identity: Value,
        parts: &[Value],
        entries: Vec<Entry>,
    ) -> Record {
        let hash = blake3::hash(json!([message.created(), identity]).to_string().as_bytes());
        let cwd = text(&message.info["path"], "cwd").unwrap_or(self.session.directory());
        Record {
            key: Some(format!("opencode-{}", &hash.to_hex()[..32])),
            follows: None,
            time: time(&message.info["time"]["created"]),
            cwd: Some(cwd.into()),
            entries,
            raw: json!([piece(message, parts)]).to_string().into(),
        }
    }
}

/// A prompt's `summary` holds whole files, and is not part of the conversation.
fn piece(message: &Message, parts: &[Value]) -> Value {
    let members = message.info.as_object().into_iter().flatten();
    let members = members.filter(|(key, value)| *key != "summary" || value.is_boolean());
    let info: Value = members.map(|(key, value)| (key, value.clone())).collect();
    json!({"info": info, "parts": parts})
}

fn is_running(part: &Value) -> bool {
    matches!(part["state"]["status"].as_str(), Some("pending" | "running"))
}

fn age(message: &Message) -> i64 {
    Timestamp::now().as_millisecond().saturating_sub(message.changed)
}

fn time(milliseconds: &Value) -> Option<Timestamp> {
    Timestamp::from_millisecond(milliseconds.as_i64()?).ok()
}

/// Old versions made several requests in one message.
fn usage(message: &Message) -> Vec<Entry> {
    let usage = |step: &Value| {
        Some(Entry::Usage {
            message: text(step, "id")?.into(),
            model: text(&message.info, "modelID")?.into(),
            tokens: tokens(&step["tokens"]),
        })
    };
    message.parts_of("step-finish").filter_map(usage).collect()
}

/// Zero stands for a model without a price.
fn cost(message: &Message) -> Option<Entry> {
    let dollars = message.info["cost"].as_f64().filter(|&dollars| dollars > 0.0)?;
    Some(Entry::Cost(Cost::Request { message: text(&message.info, "id")?.into(), dollars }))
}

fn ending(message: &Message) -> Option<Entry> {
    let error = &message.info["error"];
    if messages::is_interrupt(error) {
        return Some(Entry::Interrupted);
    }
    let is_last = message.info["finish"] == "stop" && message.parts_of("tool").next().is_none();
    let failed = messages::failure(error).map(failure::outcome);
    failed.or(is_last.then_some(Outcome::COMPLETED)).map(Entry::Outcome)
}

fn tokens(tokens: &Value) -> Tokens {
    let count = |path: &str| tokens.pointer(path).and_then(Value::as_u64).unwrap_or(0);
    Tokens {
        input: count("/input").saturating_add(count("/cache/write")),
        cached: count("/cache/read"),
        output: count("/output").saturating_add(count("/reasoning")),
    }
}

/// How full the context was after a reply.
fn size(message: &Message) -> u64 {
    let Tokens { input, cached, output } = tokens(&message.info["tokens"]);
    let is_reply = message.info["summary"] != true;
    if is_reply { input.saturating_add(cached).saturating_add(output) } else { 0 }
}
