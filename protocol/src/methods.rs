//! Every `turnback/*` request, with the types of its parameters and result.

use serde::Serialize;
use serde::de::DeserializeOwned;

pub trait Method {
    const NAME: &'static str;
    type Params: Clone + Serialize + DeserializeOwned + Send + 'static;
    type Result: Serialize + DeserializeOwned + Send + 'static;
}

/// The notification whose parameters are a [`crate::Changed`].
pub const CHANGED: &str = "turnback/changed";

/// Tells a client that has asked for the status to ask again. Its parameters are empty.
pub const STATUS_CHANGED: &str = "turnback/statusChanged";

/// LSP's notification that stops the request with that `token`. The request still gets its answer.
pub const CANCEL_WORK: &str = "window/workDoneProgress/cancel";

/// The methods that write, may take long, and stop on [`CANCEL_WORK`].
pub const CANCELLABLE_WRITES: &[&str] =
    &[Apply::NAME, Continue::NAME, NewLane::NAME, Gc::NAME, Forget::NAME];

/// The methods that do nothing twice if they are run again.
pub const REPEATABLE: &[&str] = &[
    Status::NAME,
    Import::NAME,
    Sessions::NAME,
    Caller::NAME,
    Runs::NAME,
    Checkpoints::NAME,
    Show::NAME,
    Transcript::NAME,
    Diff::NAME,
    Content::NAME,
    FileAt::NAME,
    Review::NAME,
    Preview::NAME,
    Amend::NAME,
    Lanes::NAME,
    Compare::NAME,
    Steps::NAME,
    History::NAME,
    Event::NAME,
    Blame::NAME,
    Versions::NAME,
    Export::NAME,
];

macro_rules! methods {
    ($($(#[$doc:meta])* $method:ident = $name:literal: $params:ident -> $result:ident;)*) => {
        $(
            $(#[$doc])*
            pub enum $method {}

            impl Method for $method {
                const NAME: &'static str = $name;
                type Params = crate::$params;
                type Result = crate::$result;
            }
        )*

        /// Gives the names of all methods to another macro, so that a server cannot leave one out.
        #[macro_export]
        macro_rules! with_all_methods {
            ($receiver:ident) => { $receiver! { $($method),* } };
        }

        #[cfg(test)]
        pub(crate) fn describe(catalogue: &mut crate::generate::Catalogue) {
            $(catalogue.method::<crate::$params, crate::$result>($name);)*
        }
    };
}

methods! {
    /// Starts watching a folder, and subscribes the client to `turnback/changed`.
    Open = "turnback/open": FolderParams -> Empty;
    Status = "turnback/status": FolderParams -> Status;
    Setup = "turnback/setup": SetupParams -> SetupResult;
    /// Records one event of an agent.
    Hook = "turnback/hook": HookParams -> HookResult;
    Import = "turnback/import": ImportParams -> ImportResult;
    /// Makes a checkpoint by hand.
    Mark = "turnback/mark": MarkParams -> Checkpoint;
    /// The person's word that a session's agent has stopped.
    EndRun = "turnback/endRun": SessionParams -> Empty;
    Sessions = "turnback/sessions": SessionsParams -> Sessions;
    /// The session of the agent that started the client, for it to take as its default.
    Caller = "turnback/caller": CallerParams -> CallingSession;
    /// Runs a tool of `turnback mcp` for the agent that has called it.
    Tool = "turnback/tool": ToolParams -> ToolResult;
    Runs = "turnback/runs": RunsParams -> Runs;
    Checkpoints = "turnback/checkpoints": CheckpointsParams -> Checkpoints;
    Show = "turnback/show": CheckpointParams -> Detail;
    /// A checkpoint, a run or a whole session as plain text.
    Transcript = "turnback/transcript": TranscriptParams -> Transcript;
    Diff = "turnback/diff": DiffParams -> Diff;
    Content = "turnback/content": ContentParams -> Content;
    /// One file as it was at a checkpoint, or one version.
    FileAt = "turnback/fileAt": FileAtParams -> FileAt;
    /// The hunks that agents have made, and that the person has not yet accepted.
    Review = "turnback/review": ReviewParams -> Review;
    /// Accepts hunks. It writes no file.
    Keep = "turnback/keep": KeepParams -> Empty;
    /// One step of any flow that asks the person something.
    Dialog = "turnback/dialog": DialogParams -> Dialog;
    /// Plans going back, and writes nothing in the lane.
    Preview = "turnback/preview": GoBack -> Preview;
    /// The request that follows from a choice about one file. Preview that next.
    Amend = "turnback/amend": AmendParams -> GoBack;
    /// Writes the sides of a conflict to temporary files, for a merge tool.
    BeginMerge = "turnback/beginMerge": BeginMergeParams -> MergeFiles;
    /// Removes those files, and adds the result to the request unless it still has markers.
    EndMerge = "turnback/endMerge": EndMergeParams -> GoBack;
    /// Carries out a previewed plan. It finishes even if the client leaves.
    Apply = "turnback/apply": ApplyParams -> Outcome;
    /// Writes a new native session that holds the conversation up to a checkpoint.
    Continue = "turnback/continue": ContinueParams -> Continuation;
    /// Counts a selection of a session's context, applies it, or starts a new session from it.
    Context = "turnback/context": ContextParams -> ContextSelection;
    /// Begins a compaction. The client runs the command, and then calls `turnback/endCompaction`.
    Compact = "turnback/compact": CompactParams -> CompactionStart;
    EndCompaction = "turnback/endCompaction": EndCompactionParams -> Compacted;
    /// Starts a session's agent again, for a replay's next prompt.
    Launch = "turnback/launch": LaunchParams -> Launch;
    Tabs = "turnback/tabs": Empty -> AgentTabs;
    Lanes = "turnback/lanes": FolderParams -> Lanes;
    NewLane = "turnback/newLane": NewLaneParams -> MadeLane;
    SetLane = "turnback/setLane": SetLaneParams -> Lane;
    DeleteLane = "turnback/deleteLane": DeleteLaneParams -> Deletion;
    Compare = "turnback/compare": CompareParams -> Comparison;
    Steps = "turnback/steps": FolderParams -> Steps;
    Bisect = "turnback/bisect": BisectParams -> Bisection;
    /// The project's events: filtered, searched and grouped.
    History = "turnback/history": HistoryParams -> History;
    Event = "turnback/event": EventParams -> EventDetail;
    DismissConflict = "turnback/dismissConflict": DismissParams -> Empty;
    Blame = "turnback/blame": BlameParams -> Blame;
    Versions = "turnback/versions": VersionsParams -> Versions;
    Export = "turnback/export": ExportParams -> Export;
    Verify = "turnback/verify": VerifyParams -> Verification;
    Gc = "turnback/gc": GcParams -> Space;
    Forget = "turnback/forget": ForgetParams -> Forgetting;
    /// Links a session or a lane to an issue.
    Link = "turnback/link": LinkParams -> Linked;
    /// Adds an orchestrator's or a CI job's events to the history.
    Record = "turnback/record": RecordParams -> Recorded;
    RecordPrompt = "turnback/recordPrompt": RecordText -> Empty;
    RecordReply = "turnback/recordReply": RecordText -> Empty;
    RecordCall = "turnback/recordCall": RecordCall -> Empty;
    RecordResult = "turnback/recordResult": RecordResult -> Empty;
    RecordStop = "turnback/recordStop": RecordStop -> Empty;
    /// Ends the daemon once its queued work is done.
    StopDaemon = "turnback/stopDaemon": Empty -> Empty;
}
