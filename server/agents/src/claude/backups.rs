//! The copy that Claude Code takes of a file before it first edits it.
//!
//! A result does not tell an empty file from none, nor which line endings an overwritten file
//! had. The copy does, where checkpoints are switched on and it has not been cleaned up.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use turnback_engine::timeline::{Edit, Original};

use crate::json::text;

const MAX_BYTES: u64 = 8 << 20;

#[derive(Serialize, Deserialize)]
pub struct Backup {
    /// The key of the record that holds the call.
    pub record: String,
    /// `None` if there was no file to copy.
    name: Option<String>,
}

impl Backup {
    /// From a `file-history-delta` row.
    pub fn read(row: &Value) -> Option<Self> {
        let name = Option::deserialize(row["backup"].get("backupFileName")?).ok()?;
        Some(Self { record: text(row, "messageId")?.into(), name })
    }

    /// Corrects the original of an edit that wrote a whole file. `result` is its result's record.
    pub fn complete(&self, edit: &mut Edit, transcript: &Path, result: &Value) {
        if edit.written.is_none() {
            return;
        }
        let Some(name) = &self.name else {
            if edit.original == Original::Unknown && edit.hunks.is_empty() {
                edit.original = Original::Absent;
            }
            return;
        };
        let copy = content(transcript, result, name);
        edit.original = Original::Text(match (&edit.original, copy) {
            (Original::Absent, copy) => copy.unwrap_or_default(),
            (Original::Unknown, Some(copy)) => copy,
            (Original::Text(shown), Some(copy)) if copy.replace("\r\n", "\n") == *shown => copy,
            _ => return,
        });
    }
}

fn content(transcript: &Path, result: &Value, name: &str) -> Option<String> {
    let session = text(result, "sessionId")?;
    if [session, name].iter().any(|part| part.contains(['/', '\\', ':']) || part.starts_with('.')) {
        return None;
    }
    let path = transcript.ancestors().nth(3)?.join("file-history").join(session).join(name);
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_BYTES)?;
    std::fs::read_to_string(path).ok()
}
