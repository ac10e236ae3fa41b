//! What an agent's transcript says.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;

use super::{Call, CallResult, CallStatus, Cost, Decision, Edit, Limits, Outcome, Tokens};

/// One unit of a transcript. The store keeps `raw`, since agents delete their own copies.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Record {
    /// Unique among all of the agent's records, and the same in a copy of the record.
    pub key: Option<String>,
    /// The key of the record before it. A prompt that follows an earlier record starts a branch,
    /// and one that has a key and follows nothing starts afresh.
    pub follows: Option<String>,
    pub time: Option<Timestamp>,
    pub cwd: Option<PathBuf>,
    /// Empty for context, bookkeeping and unknown records, which go with the checkpoint before them.
    pub entries: Vec<Entry>,
    pub raw: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Entry {
    /// The person's prompt; in a subagent's transcript, its task.
    Prompt {
        id: Option<String>,
        text: String,
    },
    /// The prompt beside it waited for the last turn to end, and no event announces its own.
    Dequeued,
    /// The run begins in a mode in which the agent only plans.
    Planning,
    /// What the model said, without `<think>` blocks.
    Reply(String),
    Reasoning(String),
    Call(Call),
    Result {
        call: String,
        result: CallResult,
        /// Of a call that failed, the paths that it may have written before that.
        edits: Vec<Edit>,
        decision: Option<Decision>,
    },
    /// This [`super::Effect::Contains`] call may run commands that the transcript leaves out.
    /// It counts as a gap until such a command turns up inside it, and is one itself.
    Untold(String),
    /// Of one model request, so that its sum is how full the context is. A later entry for the same
    /// `message` replaces an earlier one.
    Usage {
        message: String,
        model: String,
        tokens: Tokens,
    },
    Compaction {
        automatic: bool,
        tokens_before: Option<u64>,
        tokens_after: Option<u64>,
        duration: Option<Duration>,
    },
    CompactionFailed(String),
    Limits(Limits),
    /// The text that the compaction before it left in the context.
    Summary(String),
    Cost(Cost),
    /// How the run has ended, unless the agent goes on.
    Outcome(Outcome),
    /// The person interrupted the run or the subagent.
    Interrupted,
    /// The run or the subagent is over in another way that no event reports.
    Over,
}

impl Entry {
    /// A command that the person has typed after `!`, with its result.
    pub fn typed(id: &str, command: &str, output: String, has_failed: bool) -> Vec<Self> {
        vec![Self::Call(Call::typed(id, command)), Self::typed_result(id, output, has_failed)]
    }

    pub fn typed_result(id: &str, output: String, has_failed: bool) -> Self {
        let status = if has_failed { CallStatus::Failed } else { CallStatus::Done };
        let result = CallResult { status, output, subagent: None };
        Self::Result { call: id.into(), result, edits: Vec::new(), decision: None }
    }

    /// A compaction and its summary, from an agent that tells no more of it.
    pub fn compaction(automatic: bool, tokens_before: Option<u64>, summary: String) -> Vec<Self> {
        let (tokens_after, duration) = (None, None);
        vec![
            Self::Compaction { automatic, tokens_before, tokens_after, duration },
            Self::Summary(summary),
        ]
    }
}
