//! Reads main and subagent transcripts into agent-neutral records.
//!
//! The result does not depend on where one batch ends and the next begins.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use turnback_engine::agent::{Batch, Cursor};
use turnback_engine::error::Result;
use turnback_engine::timeline::{
    Call, CallResult, CallStatus, Cost, Edit, Effect, Entry, Outcome, Record, Tokens,
};

use super::backups::Backup;
use super::tools::{self, TOOLS};
use super::{edits, permissions, prompts, transcripts, writing};
use crate::json::{self, items, text};
use crate::json_lines::{JsonLines, object_at};
use crate::{failure, push_bounded, think};

/// Rows outside the conversation, which together outweigh it and which a resume does not need.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "api-request", "api-request-blob", "api-request-route", "api-request-shape", "atis-latch",
    "call-started", "file-history-delta", "file-history-snapshot", "last-prompt",
    "mode", "queue-operation", "tools-used",
];

pub fn read(transcript: &Path, cursor: &Cursor) -> Result<Batch> {
    let mut lines = JsonLines::open(transcript, cursor)?;
    let state = State::deserialize(&lines.cursor.state).unwrap_or_default();
    let mut reader = Reader { transcript, state, batch: Batch::default() };
    while let Some(line) = lines.next_line(&mut reader.batch, true)? {
        reader.record(&line.value, line.raw, line.start.offset);
    }
    Ok(Batch { cursor: Cursor { state: json!(reader.state), ..lines.cursor }, ..reader.batch })
}

/// Stored in the cursor, so fields may only be added. It holds places in the file, not content.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// The id of the last prompt.
    prompt: Option<String>,
    /// Calls of file tools that have no result yet, each with the offset of its record.
    open: Vec<(String, u64)>,
    /// Offsets of the edits of subagents that old versions wrote into the main transcript.
    inline_edits: Vec<u64>,
    /// The calls of the main conversation that may own those.
    containers: Vec<String>,
    /// Those that no result has claimed yet. Their rows may come before the call's own record.
    backups: Vec<Backup>,
    /// The id of a command that the person has typed, until its output comes.
    typed: Option<String>,
}

struct Reader<'a> {
    transcript: &'a Path,
    state: State,
    batch: Batch,
}

impl Reader<'_> {
    fn record(&mut self, record: &Value, raw: Vec<u8>, offset: u64) {
        let kind = record["type"].as_str().unwrap_or_default();
        let key = text(record, "uuid");
        if kind == "file-history-delta"
            && let Some(backup) = Backup::read(record)
        {
            push_bounded(&mut self.state.backups, backup);
        }
        if kind == "cost-state" {
            return self.batch.records.extend(cost(record, raw));
        }
        if key.is_none() && BOOKKEEPING.contains(&kind) {
            return;
        }
        // Rows outside the conversation come and go with every version.
        if key.is_some() || record.get("message").is_some() {
            self.batch.expect(kind, &["assistant", "attachment", "progress", "system", "user"]);
        }
        let inline =
            record["isSidechain"] == true && transcripts::subagent_id(self.transcript).is_none();
        let mut follows = text(record, "parentUuid");
        let entries = match kind {
            _ if inline => {
                self.inline_subagent(record, offset);
                Vec::new()
            }
            "assistant" if record["isApiErrorMessage"] == true => {
                let words = tools::content_text(&record["message"]["content"]);
                let is_failure = words != writing::UNSENT_REPLY;
                Vec::from_iter(is_failure.then(|| Entry::Outcome(failure::outcome(&words))))
            }
            "assistant" => self.assistant(&record["message"], offset),
            "user" | "system" if let Some(cause) = prompts::compaction_failure(record) => {
                vec![Entry::CompactionFailed(cause)]
            }
            "user" => self.user(record),
            "attachment" if let Some(prompt) = prompts::typed_meanwhile(&record["attachment"]) => {
                vec![Entry::Outcome(Outcome::COMPLETED), prompt]
            }
            "system" if record["subtype"] == "compact_boundary" => {
                follows = before_compaction(record);
                vec![compaction(&record["compactMetadata"])]
            }
            _ => Vec::new(),
        };
        // In a fork, every copied prompt has the id of the fork's first own one.
        if matches!(entries.last(), Some(Entry::Outcome(_) | Entry::Interrupted)) {
            self.state.prompt = None;
        }
        self.batch.records.push(Record {
            key: key.map(String::from),
            follows: follows.map(String::from),
            time: json::time(record),
            cwd: text(record, "cwd").map(PathBuf::from),
            entries,
            raw,
        });
    }

    fn assistant(&mut self, message: &Value, offset: u64) -> Vec<Entry> {
        if message["model"] == "<synthetic>" {
            return Vec::new();
        }
        let mut entries = message["content"].as_str().map(think::entries).unwrap_or_default();
        for block in items(&message["content"]) {
            match block["type"].as_str().unwrap_or_default() {
                "text" => {
                    // Old versions put this in place of an empty block.
                    let reply = text(block, "text").filter(|reply| *reply != "(no content)");
                    entries.extend(reply.into_iter().flat_map(think::entries));
                }
                "thinking" => {
                    let thought = text(block, "thinking").filter(|it| !it.trim().is_empty());
                    entries.extend(thought.map(|thought| Entry::Reasoning(thought.into())));
                }
                "tool_use" => entries.extend(self.call(block, offset)),
                _ => {}
            }
        }
        // Old versions give no reason. There, a call that follows takes this back.
        let is_last = match message["stop_reason"].as_str() {
            Some(reason) => matches!(reason, "end_turn" | "stop_sequence"),
            None => matches!(entries.last(), Some(Entry::Reply(_))),
        };
        entries.extend(usage(message));
        entries.extend(is_last.then_some(Entry::Outcome(Outcome::COMPLETED)));
        entries
    }

    fn call(&mut self, block: &Value, offset: u64) -> Option<Entry> {
        let call = TOOLS.call(text(block, "id")?, text(block, "name")?, &block["input"]);
        match call.effect {
            Effect::Writes(_) => push_bounded(&mut self.state.open, (call.id.clone(), offset)),
            Effect::Contains => push_bounded(&mut self.state.containers, call.id.clone()),
            Effect::Reads | Effect::Unknown => {}
        }
        Some(Entry::Call(call))
    }

    fn user(&mut self, record: &Value) -> Vec<Entry> {
        let blocks = items(&record["message"]["content"]).iter();
        let results: Vec<_> = blocks.filter(|block| block["type"] == "tool_result").collect();
        if !results.is_empty() {
            // The structured result could belong to any of several blocks.
            let details = if results.len() == 1 { record } else { &Value::Null };
            return results.into_iter().filter_map(|block| self.result(block, details)).collect();
        }
        if let Some(entries) = self.typed(record) {
            return entries;
        }
        let entry = prompts::classify(record);
        let Some(Entry::Prompt { text: typed, .. }) = entry else { return Vec::from_iter(entry) };
        let id = text(record, "promptId").map(String::from);
        if id.is_some() && id == self.state.prompt {
            return Vec::new();
        }
        self.state.prompt.clone_from(&id);
        for edit in self.take_inline_edits() {
            let (path, transcript) = (edit.path.display(), self.transcript.display());
            self.batch.problems.push(format!(
                "A subagent that never finished edited {path}, according to {transcript}. That cannot be rolled back."
            ));
        }
        let mut entries = vec![Entry::Prompt { id, text: typed }];
        entries.extend((record["permissionMode"] == "plan").then_some(Entry::Planning));
        entries.extend((record["promptSource"] == "queued").then_some(Entry::Dequeued));
        entries
    }

    /// A command that the person has typed after `!` is one record, and its output the next.
    fn typed(&mut self, record: &Value) -> Option<Vec<Entry>> {
        let said = tools::content_text(&record["message"]["content"]);
        if let Some(command) = prompts::typed_shell_command(&said) {
            let id = self.state.typed.insert(text(record, "uuid")?.into());
            return Some(vec![Entry::Call(Call::typed(id, command))]);
        }
        let (output, has_failed) = prompts::typed_shell_output(&said)?;
        Some(vec![Entry::typed_result(&self.state.typed.take()?, output, has_failed)])
    }

    fn result(&mut self, block: &Value, record: &Value) -> Option<Entry> {
        let call = text(block, "tool_use_id")?;
        let output = tools::content_text(&block["content"]);
        let status = status(block, record, &output);
        let open = self.state.open.extract_if(.., |(id, _)| id == call).last();
        let mut edits = Vec::new();
        if self.state.containers.extract_if(.., |id| id == call).count() > 0 {
            edits = self.take_inline_edits();
        } else if status == CallStatus::Done && edits::is_described(record) {
            edits.push(edits::from_result(record));
        } else if status == CallStatus::Done
            && let Some((_, offset)) = open
        {
            let earlier = object_at(self.transcript, offset);
            let block = items(&earlier["message"]["content"]).iter().find(|it| it["id"] == call);
            edits.extend(block.map(|block| edits::from_input(&block["input"], record, &output)));
        }
        let source = &record["sourceToolAssistantUUID"];
        let backup = self.state.backups.extract_if(.., |backup| *source == backup.record).last();
        if let (Some(backup), [edit]) = (backup, &mut edits[..]) {
            backup.complete(edit, self.transcript, record);
        }
        let subagent = text(&record["toolUseResult"], "agentId").map(String::from);
        Some(Entry::Result {
            call: call.into(),
            decision: permissions::decision(record, &output),
            result: CallResult { status, output, subagent },
            edits,
        })
    }

    /// An inline subagent's edits go with the next result of a call that starts subagents.
    fn inline_subagent(&mut self, record: &Value, offset: u64) {
        for block in items(&record["message"]["content"]) {
            if block["type"] == "tool_use" {
                self.call(block, offset);
            }
            let Some(call) = text(block, "tool_use_id") else { continue };
            let open = self.state.open.extract_if(.., |(id, _)| id == call).last();
            if block["is_error"] == true {
                continue;
            }
            if edits::is_described(record) {
                self.state.inline_edits.push(offset);
            } else {
                self.state.inline_edits.extend(open.map(|(_, offset)| offset));
            }
        }
    }

    fn take_inline_edits(&mut self) -> Vec<Edit> {
        let mut offsets = std::mem::take(&mut self.state.inline_edits);
        offsets.dedup();
        let mut all = Vec::new();
        for record in offsets.into_iter().map(|offset| object_at(self.transcript, offset)) {
            if edits::is_described(&record) {
                all.push(edits::from_result(&record));
            }
            let calls = items(&record["message"]["content"]).iter().filter(|it| tools::writes(it));
            all.extend(calls.map(|call| edits::from_input(&call["input"], &Value::Null, "")));
        }
        all
    }
}

fn status(block: &Value, record: &Value, output: &str) -> CallStatus {
    if record["toolUseResult"]["interrupted"] == true
        || record["toolCallEnded"] == "stopped_during_run"
    {
        CallStatus::Interrupted
    } else if block["is_error"] != true {
        // A notebook's failure is reported as a success with an error inside.
        let failed = record["toolUseResult"]["notebook_path"].is_string()
            && text(&record["toolUseResult"], "error").is_some();
        if failed { CallStatus::Failed } else { CallStatus::Done }
    } else if record["toolDenialBeforeRun"] == true
        || record["permissionDecision"]["decision"] == "reject"
    {
        CallStatus::Denied
    } else {
        tools::failure(output).unwrap_or(CallStatus::Failed)
    }
}

fn usage(message: &Value) -> Option<Entry> {
    let usage = message["usage"].as_object()?;
    let count = |key: &str| usage.get(key).and_then(Value::as_u64).unwrap_or(0);
    Some(Entry::Usage {
        message: text(message, "id")?.into(),
        model: text(message, "model")?.into(),
        tokens: Tokens {
            input: count("input_tokens").saturating_add(count("cache_creation_input_tokens")),
            cached: count("cache_read_input_tokens"),
            output: count("output_tokens"),
        },
    })
}

/// Written when Claude Code exits. For a model that it has no price for, the total is a guess.
fn cost(state: &Value, raw: Vec<u8>) -> Option<Record> {
    let dollars =
        state["totalCostUSD"].as_f64().filter(|_| state["hasUnknownModelCost"] != true)?;
    let meter = state["startTime"].to_string();
    Some(Record {
        key: Some(format!("cost:{}:{meter}:{dollars}", text(state, "sessionId")?)),
        entries: vec![Entry::Cost(Cost::Total { meter, dollars })],
        raw,
        ..Record::default()
    })
}

fn compaction(metadata: &Value) -> Entry {
    Entry::Compaction {
        automatic: metadata["trigger"] == "auto",
        tokens_before: metadata["preTokens"].as_u64(),
        tokens_after: metadata["postTokens"].as_u64(),
        duration: json::milliseconds(&metadata["durationMs"]),
    }
}

/// The logical parent may be a message that was never written. `allUuids` includes those.
fn before_compaction(boundary: &Value) -> Option<&str> {
    let parent = &boundary["logicalParentUuid"];
    let preserved = &boundary["compactMetadata"]["preservedMessages"];
    let written = items(&preserved["uuids"]);
    let unwritten = items(&preserved["allUuids"]).contains(parent) && !written.contains(parent);
    written.last().filter(|_| unwritten).unwrap_or(parent).as_str()
}
