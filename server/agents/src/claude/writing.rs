//! Makes the lines of a session that Claude Code resumes with exactly the given history.
//!
//! What the model reads is copied byte for byte: a thinking block's signature covers all before it.

use std::collections::HashSet;
use std::path::Path;

use serde_json::value::RawValue;
use serde_json::{Value, json};
use turnback_engine::agent::{Conversation, Turn};
use uuid::Uuid;

use crate::json::{self, Members, items, text};

const NO_RESULT: &str =
    "[Tool call interrupted: no result was recorded. It may have run in part, or not at all.]";

/// A record of the chain. `value` is for looking at, and `text` is what gets written.
struct Link {
    value: Value,
    text: String,
}

impl Link {
    fn new(text: String) -> serde_json::Result<Self> {
        Ok(Self { value: json::parse(text.as_bytes())?, text })
    }

    /// With that JSON text as a member of its message.
    fn with(&self, key: &str, text: String) -> serde_json::Result<Self> {
        let record: Members = serde_json::from_str(&self.text)?;
        Self::new(record.with(&[("message", record.inner("message")?.with(&[(key, text)]))]))
    }

    fn blocks(&self) -> &[Value] {
        items(&self.value["message"]["content"])
    }

    fn is_boundary(&self) -> bool {
        self.value["subtype"] == "compact_boundary"
    }

    fn is_message(&self) -> bool {
        self.value["type"] == "user" || self.value["type"] == "assistant"
    }

    /// For the last message. Claude Code discards reasoning that led to nothing.
    fn awaits_reply(&self) -> bool {
        if self.value["type"] == "user" {
            let content = self.value["message"]["content"].as_str();
            return !content.is_some_and(|text| text.starts_with("<local-command-stdout>"));
        }
        let is_reasoning =
            |block: &Value| block["type"] == "thinking" || block["type"] == "redacted_thinking";
        self.blocks().last().is_some_and(is_reasoning)
    }
}

pub fn conversation_of(turns: &[Turn], cwd: &Path) -> Conversation {
    let time = jiff::Timestamp::now().to_string();
    let record = |role: &str, text: &str| {
        let mut message = json!({"role": role, "content": [{"type": "text", "text": text}]});
        if role == "assistant" {
            message["id"] = Uuid::new_v4().to_string().into();
        }
        let record = json!({"type": role, "uuid": Uuid::new_v4().to_string(), "parentUuid": null, "timestamp": time, "message": message});
        record.to_string().into_bytes()
    };
    let pair = |turn: &Turn| [record("user", &turn.prompt), record("assistant", &turn.reply)];
    let records = turns.iter().flat_map(pair).collect();
    Conversation { records, cwd: cwd.into(), ..Conversation::default() }
}

pub fn lines(conversation: &Conversation, session: &str) -> serde_json::Result<Vec<String>> {
    let mut chain = with_every_result(chosen(conversation)?);
    // Without its summary, a compaction would leave the model with no history at all.
    if let Some(at) = chain.iter().rposition(Link::is_boundary)
        && !chain[at..].iter().any(Link::is_message)
    {
        chain.truncate(at);
    }
    if !chain.iter().any(Link::is_message) {
        return Ok(Vec::new());
    }
    if let Some(last) = chain.iter().rfind(|link| link.is_message())
        && last.awaits_reply()
    {
        chain.push(unsent_reply(&last.value));
    }
    let written: HashSet<_> = chain.iter().filter_map(|link| text(&link.value, "uuid")).collect();
    let mut parent = &Value::Null;
    let mut lines = Vec::new();
    for link in &chain {
        let mut changes = vec![
            ("sessionId", json!(session).to_string()),
            ("cwd", json!(conversation.cwd.to_string_lossy()).to_string()),
        ];
        if link.is_boundary() {
            // The chain breaks here, which is what keeps the older records from the model.
            changes.push(("parentUuid", "null".into()));
            changes.push(("logicalParentUuid", parent.to_string()));
            let metadata = preserving_only(&link.value["compactMetadata"], &written);
            changes.extend(metadata.map(|metadata| ("compactMetadata", metadata.to_string())));
        } else {
            changes.push(("parentUuid", parent.to_string()));
        }
        lines.push(serde_json::from_str::<Members>(&link.text)?.with(&changes) + "\n");
        parent = &link.value["uuid"];
    }
    Ok(lines)
}

/// The records of the main conversation, with the kept calls only.
fn chosen(conversation: &Conversation) -> serde_json::Result<Vec<Link>> {
    let mut keys = HashSet::new();
    let (mut called, mut answered) = (HashSet::new(), HashSet::new());
    let mut chain = Vec::new();
    for (index, raw) in conversation.records.iter().enumerate() {
        let mut link = Link::new(String::from_utf8_lossy(raw).into())?;
        if index >= conversation.intact && link.value["message"]["usage"].is_object() {
            // Claude Code would compact at once by the size of a context that is gone.
            link =
                link.with("usage", json!({"input_tokens": 0, "output_tokens": 0}).to_string())?;
        }
        let Some(key) = text(&link.value, "uuid") else { continue };
        let aside = link.value["isSidechain"] == true || link.value["type"] == "progress";
        if aside || link.value.get("parentUuid").is_none() || !keys.insert(key.to_owned()) {
            continue;
        }
        let keep = link.blocks().iter().map(|block| match block["type"].as_str() {
            Some("tool_use") => text(block, "id")
                .is_some_and(|id| conversation.calls.contains(id) && called.insert(id.to_owned())),
            Some("tool_result") => text(block, "tool_use_id")
                .is_some_and(|id| called.contains(id) && answered.insert(id.to_owned())),
            Some("thinking" | "redacted_thinking") => index < conversation.intact,
            _ => true,
        });
        let keep: Vec<_> = keep.collect();
        if !keep.contains(&false) {
            chain.push(link);
        } else if keep.contains(&true) {
            chain.push(with_blocks(&link, &keep)?);
        }
    }
    Ok(chain)
}

fn with_blocks(link: &Link, keep: &[bool]) -> serde_json::Result<Link> {
    let record: Members = serde_json::from_str(&link.text)?;
    let message = record.inner("message")?;
    let blocks: Vec<&RawValue> = serde_json::from_str(message.get("content").unwrap_or_default())?;
    let kept: Vec<_> = blocks.iter().zip(keep).filter(|(_, keep)| **keep).map(|it| it.0).collect();
    link.with("content", serde_json::to_string(&kept)?)
}

/// Gives each call that has no result one, at the end of its batch.
fn with_every_result(links: Vec<Link>) -> Vec<Link> {
    let results = links.iter().flat_map(Link::blocks).filter_map(|it| text(it, "tool_use_id"));
    let answered: HashSet<_> = results.map(String::from).collect();
    let mut chain = Vec::new();
    let mut owed = Vec::new();
    let mut reply = Value::Null;
    for link in links {
        let in_batch = match link.value["type"].as_str() {
            Some("assistant") => link.value["message"]["id"] == reply,
            Some("user") => link.blocks().iter().any(|block| block["type"] == "tool_result"),
            _ => !link.is_boundary(),
        };
        if !in_batch {
            chain.append(&mut owed);
            reply = link.value["message"]["id"].clone();
        }
        let calls = link.blocks().iter().filter(|block| block["type"] == "tool_use");
        for call in calls.filter_map(|it| text(it, "id")).filter(|id| !answered.contains(*id)) {
            owed.push(interrupted_result(call, &link.value));
        }
        chain.push(link);
    }
    chain.append(&mut owed);
    chain
}

fn interrupted_result(call: &str, source: &Value) -> Link {
    let result =
        json!({"type": "tool_result", "tool_use_id": call, "content": NO_RESULT, "is_error": true});
    let message = json!({"role": "user", "content": [result]});
    let record =
        json!({"type": "user", "message": message, "sourceToolAssistantUUID": source["uuid"]});
    beside(source, record)
}

pub const UNSENT_REPLY: &str = "No response requested.";

/// Claude Code would answer a history that ends on the user's side with a filler that the model
/// reads. A reply that is marked as an API error satisfies it and is never sent, and one with this
/// text is not shown either.
fn unsent_reply(source: &Value) -> Link {
    let message = json!({
        "id": Uuid::new_v4().to_string(),
        "type": "message",
        "role": "assistant",
        "model": "<synthetic>",
        "content": [{"type": "text", "text": UNSENT_REPLY}],
        "stop_reason": "stop_sequence",
        "usage": {"input_tokens": 0, "output_tokens": 0},
    });
    beside(source, json!({"type": "assistant", "message": message, "isApiErrorMessage": true}))
}

/// Completes a record of our own with the circumstances of `source`.
fn beside(source: &Value, mut record: Value) -> Link {
    record["uuid"] = Uuid::new_v4().to_string().into();
    record["isSidechain"] = false.into();
    for key in ["timestamp", "userType", "entrypoint", "version", "gitBranch"] {
        if let Some(value) = source.get(key) {
            record[key] = value.clone();
        }
    }
    Link { text: record.to_string(), value: record }
}

/// A compaction names the earlier records that stay in the context, and Claude Code gives up on
/// all of them if one is missing. `None` if none is.
fn preserving_only(metadata: &Value, written: &HashSet<&str>) -> Option<Value> {
    let is_written = |key: &&Value| key.as_str().is_some_and(|key| written.contains(key));
    let named = items(&metadata["preservedMessages"]["uuids"]);
    let kept: Vec<_> = named.iter().filter(is_written).collect();
    let ends = ["/preservedSegment/headUuid", "/preservedSegment/tailUuid"];
    let mut ends = ends.iter().filter_map(|end| metadata.pointer(end));
    if kept.len() == named.len() && ends.all(|end| is_written(&end)) {
        return None;
    }
    let anchor = &metadata["preservedMessages"]["anchorUuid"];
    let mut changed = metadata.as_object()?.clone();
    changed.retain(|key, _| key != "preservedMessages" && key != "preservedSegment");
    if let (Some(head), Some(tail)) = (kept.first(), kept.last()) {
        let segment = json!({"headUuid": head, "anchorUuid": anchor, "tailUuid": tail});
        changed.insert("preservedSegment".into(), segment);
        let messages = json!({"anchorUuid": anchor, "uuids": kept, "allUuids": kept});
        changed.insert("preservedMessages".into(), messages);
    }
    Some(changed.into())
}
