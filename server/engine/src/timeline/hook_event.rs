//! What an agent reports while it works.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{CallStatus, Cost, Outcome};

#[derive(Debug, Clone, PartialEq)]
pub struct HookEvent {
    /// The agent's own id of the session.
    pub session: String,
    /// Absolute. It follows the agent's `cd`.
    pub cwd: PathBuf,
    /// The session's main transcript, which may not exist yet.
    pub transcript: Option<PathBuf>,
    /// The subagent that the event is about.
    pub subagent: Option<String>,
    pub model: Option<String>,
    pub limits: Limits,
    pub kind: HookKind,
}

#[derive(Debug, Clone, PartialEq)]
pub enum HookKind {
    SessionStarted,
    /// The person's prompt. `id` joins it to [`super::Entry::Prompt`].
    Prompted {
        id: Option<String>,
        text: String,
    },
    /// A prompt that is not the person's, such as a task notification. It continues the last run.
    Woken,
    /// From an agent that keeps no transcript.
    Replied(String),
    /// From such an agent too.
    Spent(Cost),
    CallStarted(Call),
    /// The running call with this tool and input now waits for the person.
    PermissionAsked {
        tool: String,
        input: Value,
    },
    CallEnded {
        call: Call,
        result: CallResult,
        /// How long it ran, not counting a wait for permission.
        duration: Option<Duration>,
        /// It left a shell running that may write later.
        background: bool,
    },
    /// All calls of one reply are over, also those that had no start or no end event.
    /// A call that has already ended keeps its own result.
    BatchEnded(Vec<(Call, CallResult)>),
    CompactionStarted {
        automatic: bool,
    },
    /// Its figures and summary come with [`super::Entry::Compaction`].
    CompactionEnded {
        failure: Option<String>,
    },
    SubagentStarted,
    SubagentStopped,
    /// The agent has finished its reply. `background` says whether shells may still be running,
    /// if the agent tells.
    Stopped {
        background: Option<bool>,
        outcome: Outcome,
    },
    Interrupted,
    SessionEnded,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    /// The agent's own id, the same in events and in the transcript.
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

/// The size of the context in tokens, as far as the agent tells.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    pub window: Option<u64>,
    /// Where the agent compacts by itself.
    pub compacts_at: Option<u64>,
}

/// What a call may do to files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    /// Nothing.
    Reads,
    /// It writes these paths only. Relative ones start from the call's working directory.
    Writes(Vec<PathBuf>),
    /// Anything: shell, MCP and unknown tools.
    Unknown,
    /// Nothing itself. The calls inside it are reported on their own.
    Contains,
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
