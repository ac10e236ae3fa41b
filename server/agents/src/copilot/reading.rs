//! Reads a session's events into agent-neutral records.
//!
//! A reply becomes one record for its reasoning, one for its text and one for each call. A subagent's
//! events are in the same file, and its calls are read as made inside the call that started it.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use turnback_engine::agent::{Batch, Cursor};
use turnback_engine::error::Result;
use turnback_engine::timeline::{
    Call, CallResult, CallStatus, Decision, Effect, Entry, Limits, Outcome, Record, Tokens,
};

use super::tools;
use crate::json::{self, items, merged, text};
use crate::json_lines::{JsonLines, object_at};
use crate::{failure, push_bounded, think};

/// The members of a reply that hold its reasoning.
pub const REASONING: &[&str] = &[
    "reasoningText",
    "reasoningOpaque",
    "reasoningBlocks",
    "reasoningWireField",
    "encryptedContent",
];

/// What an event's type begins with, before its dot.
const FAMILIES: &[&str] = &[
    "abort",
    "assistant",
    "external_tool",
    "hook",
    "human_response",
    "mcp",
    "model",
    "permission",
    "session",
    "skill",
    "subagent",
    "system",
    "tool",
    "tool_search",
    "user",
];

pub fn read(transcript: &Path, cursor: &Cursor) -> Result<Batch> {
    let mut lines = JsonLines::open(transcript, cursor)?;
    let state = State::deserialize(&lines.cursor.state).unwrap_or_default();
    let mut reader = Reader { transcript, state, batch: Batch::default() };
    while let Some(line) = lines.next_line(&mut reader.batch, true)? {
        reader.event(&line.value, line.start.offset);
    }
    Ok(Batch { cursor: Cursor { state: json!(reader.state), ..lines.cursor }, ..reader.batch })
}

/// Stored in the cursor, so fields may only be added. It holds places in the file, not content.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// The key of the last spoken record.
    last: Option<String>,
    /// The offset of the figures of the reply that comes next.
    usage: Option<u64>,
    /// Calls of file tools that have no result yet, each with the offset of its reply.
    open: Vec<(String, u64)>,
    /// The calls that the person has let through, and that have no result yet.
    approved: Vec<String>,
    /// The folder that the agent works in.
    cwd: Option<String>,
}

struct Reader<'a> {
    transcript: &'a Path,
    state: State,
    batch: Batch,
}

impl Reader<'_> {
    fn event(&mut self, event: &Value, offset: u64) {
        let (kind, data) = (text(event, "type").unwrap_or_default(), &event["data"]);
        let is_own = event.get("agentId").is_none();
        let entries = match kind {
            "assistant.message" => return self.reply(event, offset),
            "session.usage_record" if is_own => return self.state.usage = Some(offset),
            // They repeat what other events say, or are made anew for every start.
            "hook.start" | "hook.end" | "system.message" | "session.usage_record" => return,
            "tool.execution_complete" => self.result(data),
            "permission.completed" => self.permission(data),
            "tool.execution_start" => return,
            _ if !is_own => return,
            "session.start" | "session.resume" | "session.context_changed" => {
                let cwd = text(&data["context"], "cwd").or(text(data, "cwd"));
                self.state.cwd = cwd.map(String::from).or(self.state.cwd.take());
                Vec::new()
            }
            "user.message" if is_spoken(event) => prompt(data),
            "tool.user_requested" => {
                let id = text(data, "toolCallId").unwrap_or_default();
                let command = text(&data["arguments"], "command").unwrap_or_default();
                vec![Entry::Call(Call::typed(id, command))]
            }
            "session.compaction_complete" => compaction(data),
            "session.error" => {
                let words = text(data, "message").unwrap_or("the request failed");
                vec![Entry::Outcome(failure::outcome(words)), Entry::Over]
            }
            "abort" => vec![Entry::Interrupted],
            _ => {
                self.batch.expect(kind.split('.').next().unwrap_or_default(), FAMILIES);
                Vec::new()
            }
        };
        self.add(event, "", entries);
    }

    fn add(&mut self, event: &Value, piece: &str, entries: Vec<Entry>) {
        let key = text(event, "id").map(|id| format!("copilot:{id}{piece}"));
        self.batch.records.push(Record {
            key: key.clone(),
            follows: self.state.last.clone(),
            time: json::time(event),
            cwd: self.state.cwd.clone().map(Into::into),
            entries,
            raw: event.to_string().into(),
        });
        if is_spoken(event) {
            self.state.last = key;
        }
    }

    fn reply(&mut self, event: &Value, offset: u64) {
        let (data, is_own) = (&event["data"], event.get("agentId").is_none());
        let mut pieces = Vec::new();
        if is_own {
            let members = REASONING.iter().filter_map(|&key| Some((key, data.get(key)?.clone())));
            let thought = text(data, "reasoningText").map(|it| Entry::Reasoning(it.trim().into()));
            if REASONING.iter().any(|key| data.get(key).is_some()) {
                pieces.push((Value::from_iter(members), Vec::from_iter(thought)));
            }
            if let Some(said) = text(data, "content") {
                pieces.push((json!({"content": said}), think::entries(said)));
            }
        }
        for request in items(&data["toolRequests"]) {
            let Some((id, tool)) = text(request, "toolCallId").zip(text(request, "name")) else {
                continue;
            };
            let inside = text(data, "parentToolCallId").map(String::from);
            let call = Call { inside, ..tools::call(id, tool, &request["arguments"]) };
            if matches!(call.effect, Effect::Writes(_)) {
                push_bounded(&mut self.state.open, (id.into(), offset));
            }
            pieces.push((json!({"toolRequests": [request]}), vec![Entry::Call(call)]));
        }
        // Reasoning that cannot be read has no row, so it goes with the piece after it.
        if pieces.len() > 1 && pieces[0].1.is_empty() {
            let (hidden, _) = pieces.remove(0);
            pieces[0].0 = merged(hidden, pieces[0].0.take());
        }
        let mut bare = merged(data.clone(), json!({"content": "", "toolRequests": []}));
        bare.as_object_mut()
            .into_iter()
            .for_each(|it| it.retain(|key, _| !REASONING.contains(&&**key)));
        let figures = if is_own { self.figures(data) } else { Vec::new() };
        let mut piece = event.clone();
        for (index, (members, mut entries)) in pieces.into_iter().enumerate() {
            // A later cut may leave some pieces out, so a key does not count them.
            let name = match entries.first() {
                Some(Entry::Call(call))
                    if items(&data["toolRequests"])
                        .iter()
                        .filter(|it| it["toolCallId"] == call.id)
                        .count()
                        == 1 =>
                {
                    format!(":{}", call.id)
                }
                Some(Entry::Call(call)) => format!(":{}:{index}", call.id),
                _ if members.get("content").is_some() => ":text".into(),
                _ => ":reasoning".into(),
            };
            entries.extend(figures.iter().cloned());
            piece["data"] = merged(bare.clone(), members);
            self.add(&piece, &name, entries);
        }
    }

    /// What a reply has cost, and whether it ends the run.
    fn figures(&mut self, reply: &Value) -> Vec<Entry> {
        let mut entries = Vec::new();
        if let Some(offset) = self.state.usage.take() {
            let usage = &object_at(self.transcript, offset)["data"]["usage"];
            let count = |key: &str| usage[key].as_u64().unwrap_or(0);
            let (cached, output) = (count("cacheReadTokens"), count("outputTokens"));
            let tokens =
                Tokens { input: count("inputTokens").saturating_sub(cached), cached, output };
            let [message, model] =
                ["messageId", "model"].map(|key| text(reply, key).unwrap_or_default().into());
            let limits = Limits { window: usage["maxPromptTokens"].as_u64(), compacts_at: None };
            entries.extend([Entry::Usage { message, model, tokens }, Entry::Limits(limits)]);
        }
        if items(&reply["toolRequests"]).is_empty() {
            entries.push(Entry::Outcome(Outcome::COMPLETED));
        }
        entries
    }

    fn permission(&mut self, data: &Value) -> Vec<Entry> {
        let Some(call) = text(data, "toolCallId") else { return Vec::new() };
        let answer = text(&data["result"], "kind").unwrap_or_default();
        let is_persons = data["decisionSource"] == "human_response";
        if answer.starts_with("approved") {
            if is_persons {
                push_bounded(&mut self.state.approved, call.into());
            }
            return Vec::new();
        }
        // A question that is left with Escape has no result of its own.
        let output = text(&data["result"], "feedback").unwrap_or("It was not allowed.").into();
        let result = CallResult { status: CallStatus::Denied, output, subagent: None };
        let decision = (is_persons || answer == "cancelled").then(|| by_the_person(false));
        vec![Entry::Result { call: call.into(), result, edits: Vec::new(), decision }]
    }

    fn result(&mut self, data: &Value) -> Vec<Entry> {
        let Some(call) = text(data, "toolCallId") else { return Vec::new() };
        let output = text(&data["result"], "content").or(text(&data["error"], "message"));
        let mut result = tools::result(data["success"] == true, output.unwrap_or_default());
        if matches!(text(&data["error"], "code"), Some("denied" | "rejected")) {
            result.status = CallStatus::Denied;
        } else if data["shellExecution"]["exitCode"].as_i64().is_some_and(|code| code != 0) {
            result.status = CallStatus::Failed;
        }
        let open = self.state.open.extract_if(.., |(id, _)| id == call).last();
        let edits = open.filter(|_| result.status == CallStatus::Done).and_then(|(_, offset)| {
            let reply = object_at(self.transcript, offset);
            let requests = items(&reply["data"]["toolRequests"]);
            let request = requests.iter().find(|request| request["toolCallId"] == call)?;
            let diff = text(&data["result"], "detailedContent").unwrap_or_default();
            Some(tools::edits(text(request, "name")?, &request["arguments"], diff))
        });
        let approved = self.state.approved.extract_if(.., |id| id == call).last();
        let decision = approved.map(|_| by_the_person(true));
        vec![Entry::Result {
            call: call.into(),
            result,
            edits: edits.unwrap_or_default(),
            decision,
        }]
    }
}

fn by_the_person(allowed: bool) -> Decision {
    Decision { allowed, asked: true, by: "you".into() }
}

fn prompt(data: &Value) -> Vec<Entry> {
    let text = tools::as_typed(data["content"].as_str().unwrap_or_default()).into();
    let planning = (data["agentMode"] == "plan").then_some(Entry::Planning);
    [Entry::Prompt { id: None, text }].into_iter().chain(planning).collect()
}

fn compaction(data: &Value) -> Vec<Entry> {
    if data["success"] != true {
        let cause = text(data, "error").unwrap_or("Copilot gave no cause");
        return vec![Entry::CompactionFailed(failure::readable(cause))];
    }
    let compaction = Entry::Compaction {
        automatic: data["trigger"] != "manual",
        tokens_before: data["preCompactionTokens"].as_u64(),
        tokens_after: data["postCompactionTokens"].as_u64(),
        duration: json::milliseconds(&data["compactionTokensUsed"]["duration"]),
    };
    vec![compaction, Entry::Summary(text(data, "summaryContent").unwrap_or_default().into())]
}

/// Whether it is a step of the main conversation, as opposed to bookkeeping or context.
pub fn is_spoken(event: &Value) -> bool {
    let data = &event["data"];
    let is_step = match text(event, "type").unwrap_or_default() {
        // Skills, schedules and the autopilot speak in the person's name too.
        "user.message" => {
            matches!(text(data, "source"), None | Some("user"))
                && data["isAutopilotContinuation"] != true
                && !tools::is_notification(text(data, "content").unwrap_or_default())
        }
        "assistant.message" | "tool.execution_complete" | "tool.user_requested" => true,
        "session.compaction_complete" => data["success"] == true,
        _ => false,
    };
    is_step && event.get("agentId").is_none()
}
