//! Reads a session's chain of records into agent-neutral ones. A reply gives one for each part.

use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use turnback_engine::agent::{Batch, Cursor};
use turnback_engine::error::Result;
use turnback_engine::timeline::{Call, CallStatus, Entry, Outcome, Record, Tokens};

use super::writing::FORMAT;
use super::{limits, tools};
use crate::gemini::attachments;
use crate::json::{self, items, text};
use crate::json_lines::{JsonLines, object_at, objects};
use crate::prompt_text::unguarded;
use crate::{failure, push_bounded, think};

/// How the texts begin that are sent in the person's name, and are not theirs.
const ADDED: &[&str] = &[
    "<system-reminder>",
    "<qwen:user-prompt-submit-context>",
    "<task-notification>",
    attachments::OPENING,
];

/// Statistics, and the notes for Qwen Code's own undo. They are most of a transcript.
const BOOKKEEPING: &[&str] = &["ui_telemetry", "attribution_snapshot", "file_history_snapshot"];

pub fn read(transcript: &Path, cursor: &Cursor) -> Result<Batch> {
    let mut lines = JsonLines::open(transcript, cursor)?;
    let state = State::deserialize(&lines.cursor.state).unwrap_or_default();
    let mut reader = Reader { transcript, state, batch: Batch::default() };
    while let Some(line) = lines.next_line(&mut reader.batch, true)? {
        reader.record(&line.value, line.start.offset);
    }
    Ok(Batch { cursor: Cursor { state: json!(reader.state), ..lines.cursor }, ..reader.batch })
}

/// Stored in the cursor, so fields may only be added. It holds places in the file, not content.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// The id of the last record.
    leaf: Option<String>,
    /// The key of the last piece of the conversation on the way to it.
    last: Option<String>,
    /// Calls of file tools that have no result yet, each with the offset of its record.
    open: Vec<(String, u64)>,
}

struct Reader<'a> {
    transcript: &'a Path,
    state: State,
    batch: Batch,
}

impl Reader<'_> {
    fn record(&mut self, record: &Value, offset: u64) {
        let kind = text(record, "type").unwrap_or_default();
        self.batch.expect(kind, &["assistant", "system", "tool_result", "user"]);
        if let Some(id) = text(record, "uuid") {
            let parent = text(record, "parentUuid");
            // A parent that is not found was on a bad line.
            if parent != self.state.leaf.as_deref()
                && let Some(last) = parent.map_or(Some(None), |id| self.last_spoken(id))
            {
                self.state.last = last;
            }
            self.state.leaf = Some(id.into());
        }
        let pieces = pieces(record);
        let count = pieces.len();
        for (index, (key, piece)) in pieces.into_iter().enumerate() {
            let mut entries = self.meaning(&piece, offset);
            if record["type"] == "assistant" && index + 1 == count {
                entries.extend(end_of_reply(record));
            }
            if entries.is_empty() && BOOKKEEPING.iter().any(|kind| record["subtype"] == *kind) {
                continue;
            }
            self.batch.records.push(Record {
                key: key.clone(),
                follows: self.state.last.clone(),
                time: json::time(record),
                cwd: text(record, "cwd").map(Into::into),
                entries,
                raw: piece.to_string().into(),
            });
            if is_spoken(record) {
                self.state.last = key;
            }
        }
    }

    /// The key of the last spoken piece on the way to a record. `None` if there is no such record.
    fn last_spoken(&self, id: &str) -> Option<Option<String>> {
        let mut known: HashMap<String, Option<String>> = HashMap::new();
        for record in objects(self.transcript, 0) {
            let last = if is_spoken(&record) {
                pieces(&record).pop().and_then(|(key, _)| key)
            } else {
                text(&record, "parentUuid").and_then(|parent| known.get(parent)?.clone())
            };
            if record["uuid"] == id {
                return Some(last);
            }
            known.extend(text(&record, "uuid").map(|id| (id.into(), last)));
        }
        None
    }

    fn meaning(&mut self, piece: &Value, offset: u64) -> Vec<Entry> {
        let (parts, details) = (FORMAT.blocks(piece), &piece["systemPayload"]);
        match (text(piece, "type"), text(piece, "subtype")) {
            (Some("user"), None | Some("mid_turn_user_message")) => {
                Vec::from_iter(prompt(parts, details).map(|text| Entry::Prompt { id: None, text }))
            }
            (Some("assistant"), _) => parts.iter().flat_map(|it| self.said(it, offset)).collect(),
            (Some("tool_result"), _) => {
                parts.iter().flat_map(|it| self.result(it, &piece["toolCallResult"])).collect()
            }
            (_, Some("chat_compression")) => compaction(details),
            (_, Some("ui_telemetry")) => Vec::from_iter(failed_request(piece).map(Entry::Outcome)),
            _ => Vec::new(),
        }
    }

    fn said(&mut self, part: &Value, offset: u64) -> Vec<Entry> {
        if let Some(call) = call_in(part) {
            if tools::TOOLS.writers.contains(&&*call.tool) {
                push_bounded(&mut self.state.open, (call.id.clone(), offset));
            }
            return vec![Entry::Call(call)];
        }
        let words = text(part, "text").unwrap_or_default().trim();
        if part["thought"] == true && !words.is_empty() {
            return vec![Entry::Reasoning(words.into())];
        }
        think::entries(words)
    }

    fn result(&mut self, part: &Value, details: &Value) -> Vec<Entry> {
        let Some(id) = (FORMAT.result)(part) else { return Vec::new() };
        let tool = text(&part["functionResponse"], "name").unwrap_or_default();
        let response = &part["functionResponse"]["response"];
        let result = tools::result(tool, text(response, "output"), text(response, "error"));
        let open = self.state.open.extract_if(.., |(call, _)| call == id).last();
        let edit = open.filter(|_| result.status == CallStatus::Done).and_then(|(_, offset)| {
            let reply = object_at(self.transcript, offset);
            let call = FORMAT.blocks(&reply).iter().filter_map(call_in).find(|it| it.id == id)?;
            tools::edit(&call, &details["resultDisplay"], &result.output)
        });
        let is_interrupt = result.status == CallStatus::Interrupted;
        let (edits, decision) = (Vec::from_iter(edit), tools::decision(&result));
        let mut entries = vec![Entry::Result { call: id.into(), result, edits, decision }];
        entries.extend(is_interrupt.then_some(Entry::Interrupted));
        entries
    }
}

/// Whether it is a step of the conversation, as opposed to a setting or a note.
pub fn is_spoken(record: &Value) -> bool {
    record["message"].is_object() || record["subtype"] == "chat_compression"
}

/// Each with its key, if the record has an id.
fn pieces(record: &Value) -> Vec<(Option<String>, Value)> {
    let is_reply = record["type"] == "assistant";
    let pieces = if is_reply { FORMAT.split(record) } else { vec![record.clone()] };
    let keyed = |(index, piece): (usize, Value)| {
        let call = FORMAT.blocks(&piece).first().and_then(FORMAT.call);
        let name = call.map_or_else(|| index.to_string(), String::from);
        (text(record, "uuid").map(|id| format!("qwen:{id}:{name}")), piece)
    };
    pieces.into_iter().enumerate().map(keyed).collect()
}

fn call_in(part: &Value) -> Option<Call> {
    let call = &part["functionCall"];
    Some(tools::call(text(call, "id")?, text(call, "name")?, &call["args"]))
}

fn prompt(parts: &[Value], details: &Value) -> Option<String> {
    let mut texts = parts.iter().filter_map(|part| text(part, "text"));
    if texts.clone().next() == Some(attachments::OPENING) {
        return None;
    }
    let has_file = parts.iter().any(|part| part.get("text").is_none());
    let typed = text(details, "displayText").or_else(|| texts.find(|text| !is_added(text)));
    typed.or(has_file.then_some("")).map(unguarded)
}

pub fn is_added(text: &str) -> bool {
    ADDED.iter().any(|opening| text.trim_start().starts_with(opening))
}

fn end_of_reply(reply: &Value) -> Vec<Entry> {
    let mut entries = Vec::new();
    if let Some(id) = text(reply, "uuid").filter(|_| reply["usageMetadata"].is_object()) {
        let count = |key: &str| reply["usageMetadata"][key].as_u64().unwrap_or(0);
        let (sent, cached) = (count("promptTokenCount"), count("cachedContentTokenCount"));
        // Some providers count reasoning among the candidates' tokens, and others do not.
        let output = count("totalTokenCount").saturating_sub(sent);
        let output = output.max(count("candidatesTokenCount"));
        let tokens = Tokens { input: sent.saturating_sub(cached), cached, output };
        let model = text(reply, "model").unwrap_or_default().into();
        entries.push(Entry::Usage { message: id.into(), model, tokens });
        entries.push(Entry::Limits(limits(reply["contextWindowSize"].as_u64())));
    }
    if !FORMAT.blocks(reply).iter().any(|part| part["functionCall"].is_object()) {
        entries.push(Entry::Outcome(Outcome::COMPLETED));
    }
    entries
}

/// Subagents and requests on the side report their errors in the same way.
fn failed_request(record: &Value) -> Option<Outcome> {
    let event = &record["systemPayload"]["uiEvent"];
    let own = format!("{}########", text(record, "sessionId")?);
    let is_own = text(event, "prompt_id")?.starts_with(&own) && event["subagent_name"].is_null();
    let words = text(event, "error_message").filter(|_| is_own)?;
    (event["event.name"] == "qwen-code.api_error").then(|| failure::outcome(words))
}

fn compaction(details: &Value) -> Vec<Entry> {
    let info = &details["info"];
    let first = items(&details["compressedHistory"]).iter().flat_map(|it| items(&it["parts"]));
    let summary = first.filter_map(|part| text(part, "text")).find(|text| !is_added(text));
    let compaction = Entry::Compaction {
        automatic: info["triggerReason"] != "manual",
        tokens_before: info["originalTokenCount"].as_u64(),
        tokens_after: info["newTokenCount"].as_u64(),
        duration: None,
    };
    [compaction].into_iter().chain(summary.map(|text| Entry::Summary(text.into()))).collect()
}
