//! Everything that has happened in a project, as one list. Every text is plain, and may come from an agent.

use serde_json::Value;

use crate::{Action, Colour, FileChange, Icon, Page};

wire! {
    #[derive(Default)]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct HistoryParams {
        pub folder: String,
        #[serde(default)]
        pub filter: HistoryFilter,
        /// A value from `groupings`. By default `none`.
        pub group: Option<String>,
        #[serde(default)]
        pub page: Page,
        /// The person's, for dates: a name such as `Europe/Oslo`, or an offset such as `+02:00`.
        pub time_zone: Option<String>,
        /// A search may answer as soon as it has its page, without counting all its hits.
        pub skip_count: Option<bool>,
    }

    /// An event must fit every field, and any one value of a list.
    #[derive(Default)]
    #[serde(default)]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct HistoryFilter {
        /// What to search for. Any text is valid. Words in double quotes must stand together.
        pub text: Option<String>,
        /// Values of `EventType`.
        #[serde(rename = "type")]
        pub types: Option<Vec<String>>,
        pub lane: Option<Vec<String>>,
        /// An agent's name, or part of a model's.
        pub agent: Option<Vec<String>>,
        /// Part of a model's name.
        pub model: Option<Vec<String>>,
        pub session: Option<Vec<String>>,
        /// An issue's key or address. The list is then the oldest first.
        pub issue: Option<Vec<String>>,
        /// A worker run's id. The list is then the oldest first.
        pub worker: Option<Vec<String>>,
        /// A file, or a folder with all in it.
        pub file: Option<Vec<String>>,
        /// `today`, `yesterday`, `7d`, `12h`, `2026-03-01`, `2026-03-01 14:30` or RFC 3339.
        pub since: Option<String>,
        /// The same. A day counts to its end.
        pub until: Option<String>,
        /// Also list replies, reads, quick commands and the person's edits. A search, a type or a file does too.
        pub all: Option<bool>,
    }

    pub struct History {
        /// The newest first, with those of one group together. An issue or a worker run is told from its start.
        pub events: Vec<HistoryEvent>,
        pub total: u32,
        /// `skipCount` took effect: `total` and `activity` cover only the newest hits.
        #[serde(default)]
        pub is_count_skipped: bool,
        /// The whole filtered list in stretches of equal time, the oldest first.
        pub activity: Vec<Activity>,
        /// What can be filtered by.
        pub facets: Vec<Facet>,
        pub groupings: Vec<Choice>,
        /// This many are not yet listed, as after a large import. Ask again until it is 0.
        pub pending: u32,
        /// What to show in place of an empty list.
        pub message: Option<String>,
    }

    pub struct HistoryEvent {
        /// For `turnback/event`.
        pub id: String,
        #[serde(rename = "type")]
        pub kind: EventType,
        /// RFC 3339.
        pub time: String,
        /// The time in words, such as "5 min ago".
        pub age: String,
        pub icon: Icon,
        /// One line.
        pub label: String,
        /// One line, drawn fainter after the label.
        pub description: String,
        pub failed: bool,
        pub lane: LaneBadge,
        pub session: Option<String>,
        /// It is a checkpoint, or has one. Draw a bookmark.
        pub checkpoint: Option<String>,
        /// The agent's own id of a tool call.
        pub native_id: Option<String>,
        /// Draw a heading wherever its `id` differs from that of the event before.
        pub group: Option<EventGroup>,
        /// In a search: `label` with the matches marked.
        pub marked_label: Vec<Span>,
        /// In a search: one line around a match that the label does not show.
        pub excerpt: Vec<Span>,
    }

    #[derive(Copy, Eq, Hash, Default)]
    pub enum EventType {
        /// A session's start or end.
        #[default]
        Session,
        /// The agent's start on a prompt, or its end.
        Run,
        Reply,
        /// A shell, MCP or unknown call.
        Command,
        /// A file tool's call.
        Edit,
        /// Any other call.
        Tool,
        /// Files changed by the person, by git or by nobody known.
        Change,
        Commit,
        Lane,
        Rollback,
        /// A checkpoint made by hand.
        Checkpoint,
        /// A compaction, or an edit of the context.
        Context,
        /// Content that was removed, or forgotten.
        Cleanup,
        /// A phase of a run with a plan or with subagents.
        Worker,
        /// The result of running tests.
        Check,
        Automation,
        Pack,
        Conflict,
        /// A pull request.
        Pr,
        /// A web or MCP call's host.
        Connection,
        /// A decision on permission, whichever way it went.
        Refusal,
    }

    pub struct LaneBadge {
        pub name: String,
        pub colour: Colour,
    }

    pub struct EventGroup {
        pub id: String,
        pub label: String,
        /// How many events it has in the whole list.
        pub count: u32,
    }

    pub struct Span {
        pub text: String,
        pub matched: bool,
    }

    pub struct Activity {
        /// The stretch of time and its counts, in words.
        pub label: String,
        pub count: u32,
        pub failures: u32,
        /// Where its first event is in the list. Absent if it has none.
        pub offset: Option<u32>,
    }

    pub struct Facet {
        /// The field of `HistoryFilter` that a chosen value goes in.
        pub name: String,
        pub label: String,
        /// That field is a list.
        pub multiple: bool,
        pub choices: Vec<Choice>,
    }

    pub struct Choice {
        pub value: String,
        pub label: String,
    }

    pub struct EventParams {
        pub folder: String,
        pub event: String,
        #[cfg_attr(test, ts(optional))]
        pub time_zone: Option<String>,
    }

    pub struct DismissParams {
        pub folder: String,
        /// Any event of the conflict.
        pub event: String,
    }

    pub struct EventDetail {
        pub event: HistoryEvent,
        pub facts: Vec<Fact>,
        pub sections: Vec<Section>,
        pub actions: Vec<EventAction>,
    }

    pub struct Fact {
        pub label: String,
        pub value: String,
        /// Offer to copy the value.
        pub copyable: bool,
    }

    /// Draw whichever parts it has, in this order.
    #[derive(Default)]
    #[serde(default)]
    pub struct Section {
        pub title: String,
        pub facts: Vec<Fact>,
        /// The parts of one stacked bar.
        pub bar: Vec<Share>,
        /// Keep its lines and spaces.
        pub text: Option<String>,
        /// A click on one opens its diff.
        pub files: Vec<FileChange>,
        /// A unified diff.
        pub patch: Option<String>,
        /// Two texts side by side.
        pub rows: Vec<SideBySide>,
        pub events: Vec<HistoryEvent>,
        /// Show only the title until it is asked for.
        pub collapsed: bool,
    }

    pub struct Share {
        /// With the amount in words.
        pub label: String,
        pub amount: u64,
    }

    /// One line. A side is absent where the other has a line more.
    pub struct SideBySide {
        pub left: Option<String>,
        pub right: Option<String>,
        pub changed: bool,
    }

    /// An action with what it acts on.
    pub struct EventAction {
        pub action: Action,
        pub session: Option<String>,
        pub checkpoint: Option<String>,
        /// It starts from just before the checkpoint.
        pub before: bool,
        /// For `revert`: the lane to change. Pass it on as the request's `lane`.
        pub lane: Option<String>,
        /// For the kind `request`.
        pub request: Option<PreparedRequest>,
    }

    /// A request that is ready but for `folder`. If its result has a `message`, show that.
    pub struct PreparedRequest {
        pub method: String,
        pub params: Value,
        /// Ask this first, and go on only if the person agrees.
        pub confirm: Option<String>,
        /// Ask for a line of text first.
        pub input: Option<RequestInput>,
    }

    pub struct RequestInput {
        pub prompt: String,
        /// What the box holds at first.
        pub value: String,
        /// The field of `params` that the answer goes in.
        pub field: String,
    }

    #[derive(Copy, Eq)]
    pub enum RunOutcome { Completed, Cancelled, Error, TimedOut }

    #[cfg_attr(test, ts(optional_fields))]
    pub struct ExportParams {
        pub folder: String,
        pub format: ExportFormat,
        /// For a whole session, give `session` and `all`.
        #[serde(default)]
        pub filter: HistoryFilter,
        pub time_zone: Option<String>,
        /// Leave likely secrets as they are.
        pub keep_secrets: Option<bool>,
        /// Also give the content of ignored files.
        pub keep_ignored: Option<bool>,
    }

    #[derive(Copy, Eq)]
    pub enum ExportFormat { Markdown, Json, Html }

    pub struct Export {
        pub text: String,
        /// A name for the file.
        pub name: String,
        /// What was exported, masked and left out.
        pub message: String,
    }
}

impl Section {
    pub fn titled(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }
}

impl RunOutcome {
    /// Follows "The run".
    pub fn word(self) -> &'static str {
        match self {
            Self::Completed => "completed",
            Self::Cancelled => "cancelled",
            Self::Error => "failed",
            Self::TimedOut => "timed out",
        }
    }
}
