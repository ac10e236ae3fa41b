//! Sessions, runs and checkpoints, ready to draw. Every text is plain text, and may come from an agent.

use crate::FileChange;

wire! {
    /// How to draw a session, run or checkpoint.
    pub struct Row {
        /// One line.
        pub label: String,
        /// One line, drawn fainter after the label.
        pub description: String,
        pub tooltip: String,
        pub icon: Icon,
        /// It is not part of the conversation at the session's head.
        pub dimmed: bool,
        /// The context menu, in order.
        pub actions: Vec<Action>,
    }

    #[derive(Copy, Eq, Default)]
    pub enum Icon {
        #[default]
        Session, Run, Running, Prompt, Reply, Reasoning, Edit, Shell, Read, Subagent, Tool,
        Failed, Denied, Warning, Compaction, Rollback, Bookmark, SessionEnd, Commit, Lane,
        Done, Person, Cleanup, Plan, Automation, Pack, Conflict, PullRequest, Connection,
    }

    pub struct Action {
        pub kind: ActionKind,
        pub label: String,
        /// Why it is not available.
        pub disabled: Option<String>,
    }

    #[derive(Copy, Eq)]
    pub enum ActionKind {
        /// Preview with form `rollback`.
        Rollback,
        /// Preview with form `rollback` and `before`.
        RollbackBefore,
        /// Preview with form `revert`.
        Revert,
        /// Preview with form `exact`.
        RestoreExact,
        /// Preview with form `restore`.
        RestoreVersion,
        /// Preview with form `redo`.
        Redo,
        /// `turnback/continue`.
        Continue,
        /// `output` of `turnback/show`.
        CopyOutput,
        /// `turnback/diff`.
        ShowChanges,
        /// `turnback/diff` with `other` set to `now`.
        CompareWithNow,
        /// `turnback/endRun`.
        EndRun,
        /// `turnback/continue` with `agent` or `summary`.
        ContinueWith,
        /// `turnback/context`.
        EditContext,
        /// `turnback/launch`, for a session of an agent that is part of an editor.
        OpenInChat,
        /// Run `turnback compact SESSION --resume` in a terminal.
        Compact,
        /// `turnback/continue` with `lane`.
        Fork,
        /// `turnback/continue` with `lane` and `rerun`.
        Replay,
        /// `turnback/newLane` with this checkpoint.
        NewLane,
        /// Run `turnback bisect --session SESSION -- COMMAND` in a terminal.
        Bisect,
        OpenLane,
        /// `turnback/compare`.
        CompareLane,
        /// Preview with form `land`.
        LandLane,
        /// `turnback/newLane` with this source.
        ForkLane,
        /// `turnback/setLane`.
        ArchiveLane,
        UnarchiveLane,
        /// `turnback/deleteLane`.
        DeleteLane,
        /// Select the checkpoint in the timeline.
        Reveal,
        /// `turnback/export` with this session.
        Export,
        /// Send the action's own `request`.
        Request,
    }

    /// Which part of a list to return.
    #[derive(Copy, Default)]
    #[serde(default)]
    pub struct Page {
        pub offset: u32,
        /// 200 by default, 1,000 at most.
        #[cfg_attr(test, ts(optional))]
        pub limit: Option<u32>,
    }

    pub struct SessionsParams {
        pub folder: String,
        #[serde(default)]
        pub page: Page,
    }

    pub struct Sessions {
        /// The most recently active first.
        pub sessions: Vec<Session>,
        pub total: u32,
    }

    pub struct Session {
        pub id: String,
        pub agent: String,
        /// The agent's own id of the newest transcript behind this session.
        pub native_id: Option<String>,
        pub title: String,
        pub lane: String,
        /// RFC 3339.
        pub updated: String,
        pub active: bool,
        /// The checkpoint at which the conversation stands.
        pub head: Option<String>,
        /// The session that this one continues.
        pub parent: Option<String>,
        /// At the head. Absent until the agent has reported on it.
        pub context: Option<crate::ContextMeter>,
        pub row: Row,
    }

    pub struct SessionParams {
        pub folder: String,
        /// Turnback's id or the agent's own. By default the lane's latest session.
        #[cfg_attr(test, ts(optional))]
        pub session: Option<String>,
    }

    /// What tells which agent a client has been started by.
    pub struct CallerParams {
        pub folder: String,
        /// The client's variables in which agents name their session.
        pub environment: std::collections::BTreeMap<String, String>,
        /// The client's parent, that one's parent, and so on.
        pub ancestors: Vec<crate::Process>,
    }

    pub struct CallingSession {
        /// Absent unless that agent's session has runs in the folder's lane.
        pub session: Option<String>,
    }

    pub struct ToolParams {
        /// Without one, the project in which the agent's hook has reported the call.
        pub folder: Option<String>,
        /// As in `turnback/caller`.
        pub ancestors: Vec<crate::Process>,
        /// `search`, `blame`, `show`, `checkpoint` or `revert`.
        pub name: String,
        pub arguments: std::collections::BTreeMap<String, String>,
    }

    pub struct ToolResult {
        /// For the model, with likely secrets masked.
        pub text: String,
    }

    pub struct RunsParams {
        pub folder: String,
        #[cfg_attr(test, ts(optional))]
        pub session: Option<String>,
        #[serde(default)]
        pub page: Page,
    }

    pub struct Runs {
        /// Absent when nothing has been recorded yet.
        pub session: Option<Session>,
        /// The oldest first, beginning with the runs that a continuation inherits.
        pub runs: Vec<Run>,
        pub total: u32,
    }

    pub struct Run {
        /// `run:N`, valid as a checkpoint together with the session's id.
        pub id: String,
        pub number: u32,
        pub title: String,
        /// RFC 3339.
        pub time: String,
        pub active: bool,
        /// Absent while it is active, and if the agent left no word of it.
        pub outcome: Option<crate::RunOutcome>,
        /// The agent's words for an error or a timeout.
        pub failure: Option<String>,
        pub model: Option<String>,
        pub tokens: Tokens,
        /// In US dollars, if the agent reports it.
        pub cost: Option<f64>,
        pub diff: DiffSummary,
        pub row: Row,
    }

    #[derive(Copy, Default)]
    pub struct Tokens {
        /// Without those read from the cache.
        pub input: u64,
        pub cached: u64,
        pub output: u64,
    }

    #[derive(Copy, Default)]
    pub struct DiffSummary {
        pub files: u32,
        pub added: u64,
        pub removed: u64,
    }

    pub struct CheckpointsParams {
        pub folder: String,
        pub session: String,
        /// A run's id, or the id of a checkpoint that has children.
        pub parent: String,
        /// Leave out the rows that only say that the agent has exited.
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<bool>", optional))]
        pub skip_session_ends: bool,
        #[serde(default)]
        pub page: Page,
    }

    pub struct Checkpoints {
        pub checkpoints: Vec<Checkpoint>,
        pub total: u32,
    }

    pub struct Checkpoint {
        pub id: String,
        pub kind: CheckpointKind,
        /// The agent's own id of a tool call.
        pub native_id: Option<String>,
        /// RFC 3339.
        pub time: String,
        pub summary: String,
        pub tool: Option<String>,
        pub status: Option<CallStatus>,
        pub compaction: Option<crate::Compaction>,
        /// Of the tests that it ran, or that were run on it.
        pub check: Option<crate::Check>,
        /// The subagent call that it is nested in.
        pub container: Option<String>,
        /// How many checkpoints are nested in it.
        pub children: u32,
        /// The first 50 of the files that it changed. `turnback/diff` has them all.
        pub files: Vec<FileChange>,
        pub diff: DiffSummary,
        /// What it did to repositories, such as "deleted the branch topic".
        #[serde(default)]
        pub git: Vec<String>,
        /// What cannot be undone here, and why.
        pub gaps: Vec<Gap>,
        pub head: bool,
        pub row: Row,
    }

    #[derive(Copy, Eq, Default)]
    pub enum CheckpointKind {
        #[default]
        Prompt, Reply, Reasoning, Tool, Compaction, Rollback, ContextEdit, Commit, Mark, SessionEnd,
    }

    #[derive(Copy, Eq, Default)]
    pub enum CallStatus {
        #[default]
        Running,
        /// For the person's permission.
        Waiting,
        Done, Failed, Denied, Interrupted,
    }

    /// Something that was not captured or cannot be restored.
    #[derive(Default)]
    pub struct Gap {
        pub path: Option<String>,
        pub checkpoint: Option<String>,
        pub native_id: Option<String>,
        pub reason: String,
    }

    pub struct CheckpointParams {
        pub folder: String,
        /// The session in which to look at it. By default the checkpoint's own, or the latest for `run:N`.
        #[cfg_attr(test, ts(optional))]
        pub session: Option<String>,
        /// A checkpoint's id or name, the agent's own id of a tool call, `run:N`, `last` or `green`.
        pub checkpoint: String,
    }

    pub struct Detail {
        pub session: String,
        pub run: u32,
        pub checkpoint: Checkpoint,
        /// A call's arguments, as indented JSON.
        pub input: Option<String>,
        /// The text of a prompt, reply or summary, or a call's result.
        pub output: String,
        pub commit: Option<crate::Commit>,
        /// The first prompt that a replay from it would send. For a prompt, that is itself.
        pub next_prompt: Option<String>,
    }

    #[cfg_attr(test, ts(optional_fields))]
    pub struct TranscriptParams {
        pub folder: String,
        pub session: String,
        /// A checkpoint or `run:N`. By default the whole session.
        pub checkpoint: Option<String>,
        /// The person's, such as `Europe/Oslo`.
        pub time_zone: Option<String>,
    }

    pub struct Transcript {
        pub text: String,
    }

    /// Sent to the clients that opened a folder of the project, after anything was recorded.
    pub struct Changed {
        /// As it was given to `turnback/open`.
        pub folder: String,
    }
}

impl std::fmt::Display for Gap {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let place = self.path.as_ref().map(|path| format!("{path}: ")).unwrap_or_default();
        write!(formatter, "{place}{}", self.reason)
    }
}
