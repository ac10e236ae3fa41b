//! Lanes, which are a project's working folders, and the commits made in them.
//!
//! A lane is named by its name, its branch or its absolute path.

use crate::{Checkpoint, FileChange, Launch, Row, Tokens};

wire! {
    pub struct Lanes {
        /// The main checkout first. Deleted lanes come last.
        pub lanes: Vec<Lane>,
    }

    pub struct Lane {
        pub name: String,
        pub root: String,
        pub state: LaneState,
        /// The request's folder is in it.
        pub current: bool,
        pub branch: Option<String>,
        pub commit: Option<String>,
        /// The lane that it was forked from.
        pub source: Option<String>,
        /// The newest commit that it shares with its source.
        pub base: Option<String>,
        pub colour: Colour,
        pub issue: Option<String>,
        /// The oldest first.
        pub events: Vec<LaneEvent>,
        pub row: Row,
    }

    #[derive(Copy, Eq, Default)]
    pub enum LaneState {
        #[default]
        Active,
        /// Put aside. Its folder stays.
        Archived,
        /// Its folder is gone. A new lane can be made from its last snapshot.
        Deleted,
    }

    #[derive(Copy, Eq, Default)]
    pub enum Colour {
        #[default]
        Blue,
        Green, Orange, Purple, Red, Yellow,
    }

    pub struct LaneEvent {
        /// RFC 3339.
        pub time: String,
        pub kind: LaneEventKind,
        /// For a rebase and a new base: the commits before and after.
        pub from: Option<String>,
        pub to: Option<String>,
    }

    #[derive(Copy, Eq)]
    pub enum LaneEventKind { Created, Archived, Unarchived, Deleted, Rebased, BaseChanged }

    /// How a new lane is to be.
    #[derive(Default)]
    #[serde(default)]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct NewLane {
        /// Also its branch. By default made from the source's name.
        pub name: Option<String>,
        /// A commit to stand on, in place of the one that was HEAD. Uncommitted changes come along.
        pub base: Option<String>,
    }

    /// With no `checkpoint` or `commit`, the lane starts from the present.
    #[derive(Default)]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct NewLaneParams {
        pub folder: String,
        #[serde(default)]
        pub lane: NewLane,
        /// By default the lane that `folder` is in. For a deleted lane, the present is its last snapshot.
        pub source: Option<String>,
        pub session: Option<String>,
        pub checkpoint: Option<String>,
        #[serde(default)]
        pub before: bool,
        /// Anything that git takes for a commit.
        pub commit: Option<String>,
    }

    pub struct MadeLane {
        pub lane: Lane,
        /// The configured set-up command, for the client to run.
        pub setup: Option<Launch>,
        pub notes: Vec<String>,
    }

    #[derive(Default)]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct SetLaneParams {
        pub folder: String,
        pub lane: String,
        pub archived: Option<bool>,
        pub colour: Option<Colour>,
        /// An empty one unlinks it.
        pub issue: Option<String>,
    }

    #[derive(Default)]
    pub struct DeleteLaneParams {
        pub folder: String,
        pub lane: String,
        /// The `losses` that the person has agreed to. Left out, nothing is deleted.
        #[cfg_attr(test, ts(optional))]
        pub confirmed: Option<Vec<String>>,
        /// The `sessions` whose agents have been stopped since. Any other refuses the deletion.
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<Vec<String>>", optional))]
        pub stopped: Vec<String>,
    }

    pub struct Deletion {
        pub lane: Lane,
        /// What is in the folder and not captured, and so goes for good.
        pub losses: Vec<String>,
        /// Those whose agent is still open in the lane.
        pub sessions: Vec<String>,
        /// Before deleting, these belong in the question: they name work that never landed.
        pub notes: Vec<String>,
    }

    pub struct CompareParams {
        pub folder: String,
        /// By default the lane that `folder` is in.
        #[cfg_attr(test, ts(optional))]
        pub left: Option<String>,
        pub right: String,
        /// Only what landing `right` would change in `left`.
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<bool>", optional))]
        pub landing: bool,
        #[serde(default)]
        pub patch: bool,
    }

    pub struct Comparison {
        pub left: LaneWork,
        pub right: LaneWork,
        /// From left to right.
        pub files: Vec<FileChange>,
        pub patch: Option<String>,
    }

    /// What agents have done in one lane.
    pub struct LaneWork {
        pub lane: Lane,
        pub runs: u32,
        pub tokens: Tokens,
        /// The newest call that ran tests.
        pub tests: Option<TestRun>,
        /// All of the above in one line.
        pub summary: String,
    }

    pub struct TestRun {
        pub checkpoint: String,
        pub command: String,
        pub passed: bool,
        pub counts: Option<crate::TestCounts>,
        /// In words.
        pub result: String,
    }

    pub struct Commit {
        pub sha: String,
        pub branch: Option<String>,
        pub author: String,
        /// The calls since the commit before it that changed one of its files.
        #[serde(default)]
        pub steps: Vec<Checkpoint>,
    }

    /// The calls that have changed files in a lane since its last commit, oldest first.
    pub struct Steps {
        pub since: Option<Checkpoint>,
        pub steps: Vec<Checkpoint>,
    }

    /// Call it again with each verdict added, until the answer has no `probe`.
    #[cfg_attr(test, ts(optional_fields))]
    pub struct BisectParams {
        pub folder: String,
        pub session: Option<String>,
        /// The client's own process. The scratch lane is removed if it dies.
        pub process: crate::Process,
        /// What is being tried, for the history.
        pub command: Option<String>,
        /// A checkpoint at which the command passed. Earlier ones are not tried.
        pub from: Option<String>,
        /// Whether the command passed at each probe so far.
        #[serde(default)]
        pub passed: Vec<bool>,
    }

    pub struct Bisection {
        pub probe: Option<Probe>,
        pub found: Option<Culprit>,
        /// The result, or what is being tried.
        pub message: String,
    }

    /// The scratch lane now holds the files of one point. Run the command there.
    pub struct Probe {
        pub folder: String,
        /// To run first.
        pub setup: Option<Launch>,
        /// At most this many probes follow.
        pub remaining: u32,
    }

    pub struct Culprit {
        pub checkpoint: Checkpoint,
        /// The fault came just before this call, from someone else.
        pub before: bool,
        pub prompt: String,
        pub patch: String,
    }

    /// For the session's newest native transcript, as it is.
    pub struct LaunchParams {
        pub folder: String,
        pub session: String,
        #[cfg_attr(test, ts(optional))]
        pub prompt: Option<String>,
        #[serde(default)]
        pub attach: Vec<String>,
        /// Answer the prompt and exit.
        #[serde(default)]
        pub headless: bool,
    }
}

impl LaneEvent {
    /// What happened, in words.
    pub fn label(&self) -> String {
        let what = match self.kind {
            LaneEventKind::Created => "created",
            LaneEventKind::Archived => "archived",
            LaneEventKind::Unarchived => "taken back into use",
            LaneEventKind::Deleted => "deleted",
            LaneEventKind::Rebased => "rebased",
            LaneEventKind::BaseChanged => "base changed",
        };
        match self.from.as_ref().zip(self.to.as_ref()) {
            Some((from, to)) => format!("{what} from {from:.10} to {to:.10}"),
            None => what.into(),
        }
    }
}
