//! What an agent reports while it works.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use super::{Call, CallResult, Cost, Limits, Outcome};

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
    /// The same from an agent that tells only the question, which names what the call acts on.
    QuestionShown(String),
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
