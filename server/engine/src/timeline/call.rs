//! A tool call and its result, as hooks and transcripts tell of them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::CallStatus;
use crate::shell::Line;

#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    /// The agent's own id, the same in events and in the transcript. Empty if its events have none.
    pub id: String,
    pub tool: String,
    pub input: Value,
    /// What it acts on, for its row: a command, a pattern, a path as the agent gave it.
    pub subject: String,
    pub effect: Effect,
    /// The subject is a shell's command line.
    pub is_command: bool,
    /// The call of the same transcript that made this one, such as a script in code mode.
    /// Empty if an event does not say which script: then it is the one whose turn it is.
    pub inside: Option<String>,
}

impl Call {
    /// The tool of a command that the person has typed.
    pub const TYPED: &str = "!";

    /// A command that the person has typed after `!`. What it changes is theirs, so it owns nothing.
    pub fn typed(id: &str, command: &str) -> Self {
        Self {
            id: id.into(),
            tool: Self::TYPED.into(),
            input: json!({"command": command}),
            subject: command.into(),
            effect: Effect::Reads,
            is_command: false,
            inside: None,
        }
    }

    /// Parses its command, if it has one.
    pub fn line(&self) -> Option<Line> {
        self.is_command.then(|| Line::parse(&self.subject))
    }
}

/// What a call may do to files.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    /// Nothing.
    Reads,
    /// It writes these paths only. Relative ones start from the call's working directory.
    Writes(Vec<PathBuf>),
    /// Anything: shell, MCP and unknown tools.
    #[default]
    Unknown,
    /// Nothing itself. The calls inside it are reported on their own.
    Contains,
}

impl Effect {
    pub fn may_write(&self) -> bool {
        matches!(self, Self::Writes(_) | Self::Unknown)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct CallResult {
    /// `Running` in a transcript means that the call has answered, and goes on in the background.
    pub status: CallStatus,
    /// Readable text, without images.
    pub output: String,
    /// The subagent that the call started.
    pub subagent: Option<String>,
}

/// What an agent says of a call's permission, beyond its status. Stored as JSON.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub allowed: bool,
    /// The person was asked.
    pub asked: bool,
    /// Who or what decided, to follow "by".
    pub by: String,
}
