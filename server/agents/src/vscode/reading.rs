//! Takes a request that has ended apart into records: its prompt, and each round's reasoning, reply
//! and calls. Each holds a [`Piece`], from which a chat can be put together again.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use turnback_engine::timeline::{CallStatus, Effect, Entry, Outcome, Record, Tokens};

use super::chat::metadata;
use super::{edits, tools};
use crate::json::{self, items, text};
use crate::{failure, think};

/// Stored, so variants and fields may only be added. `round` is a round's id.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Piece {
    /// The request, without what came of it.
    Prompt(Value),
    Thinking {
        round: String,
        thinking: Value,
    },
    Reply {
        round: String,
        text: String,
    },
    /// `shown` is what the panel draws for it.
    Call {
        round: String,
        call: Value,
        result: Value,
        shown: Value,
    },
    /// It stands in for all that came before.
    Summary(String),
    End,
}

/// The values of a request's `modelState` once it is over.
const COMPLETE: u64 = 1;
const CANCELLED: u64 = 2;
const FAILED: u64 = 3;

/// The members of a request, and of its metadata, that are about the prompt.
const OF_PROMPT: &[&str] =
    &["message", "variableData", "agent", "slashCommand", "modelId", "modeInfo", "timestamp"];
const METADATA_OF_PROMPT: &[&str] =
    &["renderedUserMessage", "renderedGlobalContext", "globalContextCacheKey", "cacheKey"];

pub fn has_ended(request: &Value) -> bool {
    request["result"].is_object()
        || matches!(request["modelState"]["value"].as_u64(), Some(COMPLETE | CANCELLED | FAILED))
}

/// The agent's comes first, since a fork keeps it. A request that was stopped may have none.
pub fn ids(request: &Value) -> Vec<&str> {
    text(metadata(request), "responseId").into_iter().chain(text(request, "requestId")).collect()
}

pub fn records(request: &Value, previous: Option<&Value>) -> Vec<Record> {
    let rounds = items(&metadata(request)["toolCallRounds"]);
    // The request's own time lies before its hook's, which a prompt's record must not.
    let began = rounds.first().and_then(time).or_else(|| time(request));
    let follows = previous.map(|previous| key(previous, "end"));
    let mut reader = Reader { request, time: began, follows, records: Vec::new() };

    let summary = items(&metadata(request)["summaries"]).last();
    let summary = summary.unwrap_or(&metadata(request)["summary"]);
    let is_summarised = |round: &Value| round["id"] == summary["toolCallRoundId"];
    if previous.is_some() && !rounds.iter().any(is_summarised) {
        reader.summary(summary);
    }
    reader.prompt();
    for round in rounds {
        reader.round(round);
        if is_summarised(round) {
            reader.summary(summary);
        }
    }
    reader.end();
    reader.records
}

fn key(request: &Value, part: &str) -> String {
    format!("{}:{part}", ids(request).first().unwrap_or(&""))
}

fn time(object: &Value) -> Option<Timestamp> {
    Timestamp::from_millisecond(object["timestamp"].as_i64()?).ok()
}

fn only(object: &Value, members: &[&str]) -> Value {
    let present = members.iter().filter_map(|&key| Some((key, object.get(key)?.clone())));
    present.collect()
}

struct Reader<'a> {
    request: &'a Value,
    time: Option<Timestamp>,
    follows: Option<String>,
    records: Vec<Record>,
}

impl Reader<'_> {
    fn add(&mut self, piece: Piece, entries: Vec<Entry>) {
        let place = self.records.len().to_string();
        let key = Some(key(self.request, if matches!(piece, Piece::End) { "end" } else { &place }));
        let follows = std::mem::replace(&mut self.follows, key.clone());
        let raw = json!(piece).to_string().into();
        self.records.push(Record { key, follows, time: self.time, cwd: None, entries, raw });
    }

    fn prompt(&mut self) {
        let message = &self.request["message"];
        let text = message.as_str().or(message["text"].as_str()).unwrap_or_default().into();
        let mut prompt = only(self.request, OF_PROMPT);
        prompt["result"] = json!({"metadata": only(metadata(self.request), METADATA_OF_PROMPT)});
        self.add(Piece::Prompt(prompt), vec![Entry::Prompt { id: None, text }]);
    }

    fn round(&mut self, round: &Value) {
        self.time = time(round).or(self.time);
        let id = || text(round, "id").unwrap_or_default().to_owned();
        if let thinking @ Value::Object(_) = &round["thinking"] {
            let thought = json::joined(&thinking["text"], Value::as_str).trim().to_owned();
            let entries =
                Vec::from_iter((!thought.is_empty()).then_some(Entry::Reasoning(thought)));
            self.add(Piece::Thinking { round: id(), thinking: thinking.clone() }, entries);
        }
        if let Some(reply) = text(round, "response") {
            self.add(Piece::Reply { round: id(), text: reply.into() }, think::entries(reply));
        }
        for call in items(&round["toolCalls"]) {
            self.call(id(), call);
        }
    }

    fn call(&mut self, round: String, saved: &Value) {
        let [id, tool, arguments] =
            ["id", "name", "arguments"].map(|key| text(saved, key).unwrap_or_default());
        let call = tools::call(id, tool, &json::parse(arguments.as_bytes()).unwrap_or_default());
        let saved_result = &metadata(self.request)["toolCallResults"][id];
        let mut result = tools::result(&call, tools::saved_output(saved_result));
        if saved_result.is_null() {
            result.status = CallStatus::Interrupted;
        }
        let edits = if result.status == CallStatus::Done { edits::of(&call) } else { Vec::new() };
        // A chat keeps nothing of a subagent's calls but their titles.
        let untold = (tool != "search_subagent" && call.effect == Effect::Contains)
            .then(|| Entry::Untold(id.into()));
        let mut entries = Vec::from_iter([Entry::Call(call)].into_iter().chain(untold));
        entries.push(Entry::Result { call: id.into(), result, edits, decision: None });

        let mut parts = items(&self.request["response"]).iter();
        let shown = parts.rfind(|part| part["toolCallId"] == tools::models_id(id));
        let (result, shown) = (saved_result.clone(), shown.cloned().unwrap_or_default());
        self.add(Piece::Call { round, call: saved.clone(), result, shown }, entries);
    }

    fn summary(&mut self, summary: &Value) {
        let Some(summary) = text(summary, "text") else { return };
        let is_automatic = self.request["slashCommand"]["name"] != "compact";
        self.add(
            Piece::Summary(summary.into()),
            Entry::compaction(is_automatic, None, summary.into()),
        );
    }

    /// No hook reports a request that was stopped, or has failed.
    fn end(&mut self) {
        let (request, mut entries) = (self.request, Vec::new());
        let count = |key: &str| metadata(request)[key].as_u64().unwrap_or(0);
        let tokens =
            Tokens { input: count("promptTokens"), cached: 0, output: count("outputTokens") };
        if tokens != Tokens::default() {
            let model = text(metadata(request), "resolvedModel").or(text(request, "modelId"));
            let model = model.unwrap_or_default().into();
            entries.push(Entry::Usage { message: key(request, "end"), model, tokens });
        }
        if request["modelState"]["value"] == CANCELLED || request["isCanceled"] == true {
            entries.push(Entry::Interrupted);
        } else {
            let error = text(&request["result"]["errorDetails"], "message");
            entries.push(Entry::Outcome(error.map_or(Outcome::COMPLETED, failure::outcome)));
            entries.push(Entry::Over);
        }
        self.add(Piece::End, entries);
    }
}
