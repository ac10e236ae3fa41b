//! What the model has in its context: choosing it, measuring it and compacting it.

use crate::{CallStatus, CheckpointKind, Icon, Launch};

wire! {
    /// A selection, as a difference from the session's context as it is.
    #[derive(Default)]
    pub struct ContextParams {
        pub folder: String,
        #[cfg_attr(test, ts(optional))]
        pub session: Option<String>,
        /// Checkpoints and runs to untick.
        #[serde(default)]
        pub drop: Vec<String>,
        /// Checkpoints and runs to tick. A checkpoint overrules its run.
        #[serde(default)]
        pub keep: Vec<String>,
        #[serde(default)]
        pub action: ContextAction,
    }

    #[derive(Copy, Eq, Default)]
    pub enum ContextAction {
        /// Only count.
        #[default]
        Preview,
        /// Make it this session's context. `redo` takes that back.
        Apply,
        NewSession,
    }

    pub struct ContextSelection {
        /// With `newSession`, the new one.
        pub session: String,
        pub runs: Vec<ContextRun>,
        /// A call counts as two, with its result.
        pub messages: u32,
        /// An estimate, without the agent's own instructions and tools.
        pub tokens: u64,
        /// For example "12 messages, about 13.4k tokens", as the meter would count them.
        pub label: String,
        /// It differs from the session's context. If not, `apply` does nothing and gives no `launch`.
        #[serde(default)]
        pub changed: bool,
        /// Where the selection differs from what was asked, to stay coherent.
        pub adjustments: Vec<Adjustment>,
        /// Why it cannot be applied now.
        pub disabled: Option<String>,
        /// After `apply`: the checkpoint that records it, for `redo`.
        pub checkpoint: Option<String>,
        /// Resumes the conversation with this selection.
        pub launch: Option<Launch>,
    }

    pub struct ContextRun {
        pub id: String,
        pub label: String,
        /// Its size, and how much of it is kept.
        pub description: String,
        /// Any of its items is.
        pub kept: bool,
        pub items: Vec<ContextItem>,
    }

    pub struct ContextItem {
        pub id: String,
        pub kind: CheckpointKind,
        pub native_id: Option<String>,
        pub label: String,
        /// Its size or state, and why it was adjusted.
        pub description: String,
        pub icon: Icon,
        pub kept: bool,
        /// A later compaction stands in for it, so it is not counted.
        pub summarised: bool,
        pub tokens: u64,
    }

    pub struct Adjustment {
        pub checkpoint: String,
        pub kept: bool,
        pub reason: String,
    }

    pub struct ContextMeter {
        pub used: u64,
        /// The agent has not yet reported on this context.
        pub estimated: bool,
        pub window: Option<u64>,
        pub compacts_at: Option<u64>,
        /// For example "312k of 1M used, compacts at 400k".
        pub label: String,
    }

    #[derive(Default)]
    pub struct Compaction {
        /// `running`, `done` or `failed`.
        pub status: CallStatus,
        pub automatic: bool,
        pub tokens_before: Option<u64>,
        pub tokens_after: Option<u64>,
        pub milliseconds: Option<u64>,
        pub failure: Option<String>,
    }

    pub struct CompactParams {
        pub folder: String,
        #[cfg_attr(test, ts(optional))]
        pub session: Option<String>,
        /// The client's own process. If it dies, the compaction has failed.
        pub process: Option<crate::Process>,
    }

    pub struct CompactionStart {
        pub checkpoint: String,
        /// The agent's own compaction. The client runs it, since it needs the person's keys.
        pub command: Launch,
    }

    #[cfg_attr(test, ts(optional_fields))]
    pub struct EndCompactionParams {
        pub folder: String,
        pub checkpoint: String,
        /// What the command said, if it failed.
        pub failure: Option<String>,
        /// For the launch.
        pub prompt: Option<String>,
        #[serde(default)]
        pub attach: Vec<String>,
    }

    /// A compaction that failed is an error, so that no prompt is sent after it.
    pub struct Compacted {
        pub checkpoint: crate::Checkpoint,
        pub launch: Launch,
    }

    /// An offer to compact a large context whose cache has expired.
    pub struct CompactFirst {
        pub question: String,
        /// Compacts, and then does what the plain launch does.
        pub launch: Launch,
    }
}
