//! The scripted session's transcript: one chained record for each block.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Call, new_id, new_uuid};
use crate::json::{self, merged};

/// Claude Code's hooks carry the old text of a longer file, and its transcript does not.
const MAX_ORIGINAL_CHARACTERS: usize = 10_000;

#[derive(Default)]
pub struct Transcript {
    pub path: PathBuf,
    /// The session's own, which differs from `path` for a subagent.
    pub main: PathBuf,
    pub session: String,
    pub cwd: PathBuf,
    pub agent: Option<String>,
    pub prompt: Option<String>,
    pub written: bool,
    /// If set, new lines wait here and are not written.
    pub held: Option<String>,
    pub last_record: Option<String>,
    /// The model's response that is under way. Its blocks share this id and repeat its usage.
    pub message: Option<String>,
}

impl Transcript {
    pub fn new(home: &Path, cwd: &Path, session: String) -> Self {
        let project = cwd.to_string_lossy().replace(|it: char| !it.is_ascii_alphanumeric(), "-");
        let path = home.join(format!(".claude/projects/{project}/{session}.jsonl"));
        Self {
            main: path.clone(),
            path,
            session,
            cwd: cwd.into(),
            written: true,
            ..Self::default()
        }
    }

    pub fn user(&mut self, content: Value, fields: Value) -> io::Result<()> {
        self.message = None;
        let message = json!({"role": "user", "content": content});
        let record = json!({"type": "user", "promptId": self.prompt, "message": message});
        self.append(merged(record, fields)).map(drop)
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

    pub fn append(&mut self, fields: Value) -> io::Result<String> {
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

    pub fn write(&mut self, lines: &str) -> io::Result<()> {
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
