//! The scripted session's transcript: one chained record for each block.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Call, new_id, new_uuid};
use crate::json::{self, merged};

pub const REJECTED: &str = "The user doesn't want to proceed with this tool use. The tool use was \
rejected (eg. if it was a file edit, the new_string was NOT written to the file).";

/// Claude Code's hooks carry the old text of a longer file, and its transcript does not.
const MAX_ORIGINAL_CHARACTERS: usize = 10_000;

#[derive(Default)]
pub struct Transcript {
    pub path: PathBuf,
    pub session: String,
    pub cwd: PathBuf,
    pub agent: Option<String>,
    pub prompt: Option<String>,
    pub written: bool,
    /// Lines that wait for [`Self::flush`].
    pub held: Option<String>,
    last_record: Option<String>,
    /// The model's response that is under way. Its blocks share this id and repeat its usage.
    message: Option<String>,
}

impl Transcript {
    pub fn new(home: &Path, cwd: &Path, session: String) -> Self {
        let project = cwd.to_string_lossy().replace(|it: char| !it.is_ascii_alphanumeric(), "-");
        let path = home.join(format!(".claude/projects/{project}/{session}.jsonl"));
        Self { path, session, cwd: cwd.into(), written: true, ..Self::default() }
    }

    pub fn of_subagent(&self, main: &Path) -> Self {
        let agent = new_id("a");
        Self {
            path: main.with_extension("").join(format!("subagents/agent-{agent}.jsonl")),
            session: self.session.clone(),
            cwd: self.cwd.clone(),
            agent: Some(agent),
            prompt: self.prompt.clone(),
            written: self.written,
            ..Self::default()
        }
    }

    pub fn resume(&mut self) -> io::Result<()> {
        for line in fs::read_to_string(&self.path)?.lines() {
            if let Some(uuid) = serde_json::from_str::<Value>(line)?["uuid"].as_str() {
                self.last_record = Some(uuid.into());
            }
        }
        Ok(())
    }

    pub fn user(&mut self, content: Value, fields: Value) -> io::Result<()> {
        self.message = None;
        let message = json!({"role": "user", "content": content});
        let record = json!({"type": "user", "promptId": self.prompt, "message": message});
        self.append(merged(record, fields)).map(drop)
    }

    pub fn queued_message(&mut self, text: &str) -> io::Result<()> {
        self.message = None;
        let attachment = json!({"type": "queued_command", "prompt": text, "commandMode": "prompt"});
        self.append(json!({"type": "attachment", "attachment": attachment})).map(drop)
    }

    /// Returns the record's id.
    pub fn assistant(&mut self, block: Value, stop_reason: &str) -> io::Result<String> {
        let message = json!({
            "id": self.message.get_or_insert_with(|| new_id("msg_")),
            "type": "message",
            "role": "assistant",
            "model": "scripted",
            "content": [block],
            "stop_reason": stop_reason,
            "usage": {"input_tokens": 100, "cache_read_input_tokens": 300, "output_tokens": 50},
        });
        self.append(json!({"type": "assistant", "message": message}))
    }

    /// A call without a `response` has failed.
    pub fn result(&mut self, call: &Call, text: &str, response: Option<Value>) -> io::Result<()> {
        let content = json!([{
            "type": "tool_result",
            "tool_use_id": call.id,
            "content": text,
            "is_error": response.is_none(),
        }]);
        let mut response = response.unwrap_or_else(|| json!(format!("Error: {text}")));
        if let Some(original) = response.get_mut("originalFile")
            && original.as_str().is_some_and(|it| it.chars().count() > MAX_ORIGINAL_CHARACTERS)
        {
            *original = Value::Null;
        }
        let mut fields = json!({"parentUuid": call.record, "sourceToolAssistantUUID": call.record});
        if self.agent.is_none() {
            fields["toolUseResult"] = response;
        }
        self.user(content, fields)
    }

    pub fn compact(&mut self, summary: &str) -> io::Result<()> {
        self.append(json!({
            "type": "system",
            "subtype": "compact_boundary",
            "parentUuid": null,
            "logicalParentUuid": self.last_record,
            "content": "Conversation compacted",
            "compactMetadata": {"trigger": "auto"},
        }))?;
        self.user(json!(summary), json!({"isCompactSummary": true}))
    }

    fn append(&mut self, fields: Value) -> io::Result<String> {
        let uuid = new_uuid();
        let mut record = json!({
            "parentUuid": self.last_record.replace(uuid.clone()),
            "isSidechain": self.agent.is_some(),
            "uuid": uuid,
            "timestamp": json::now(),
            "userType": "external",
            "cwd": self.cwd,
            "sessionId": self.session,
            "version": "2.1.358",
        });
        if let Some(agent) = &self.agent {
            record["agentId"] = json!(agent);
        }
        self.write(&format!("{}\n", merged(record, fields)))?;
        Ok(uuid)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let lines = self.held.take().unwrap_or_default();
        self.write(&lines)
    }

    fn write(&mut self, lines: &str) -> io::Result<()> {
        if let Some(held) = &mut self.held {
            held.push_str(lines);
        } else if let (true, Some(folder)) = (self.written, self.path.parent()) {
            fs::create_dir_all(folder)?;
            let mut file = OpenOptions::new().create(true).append(true).open(&self.path)?;
            file.write_all(lines.as_bytes())?;
        }
        Ok(())
    }
}
