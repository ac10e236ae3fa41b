//! Rolling back, reverting, redoing and continuing.

use std::collections::BTreeMap;

use crate::{FileChange, Gap};

wire! {
    /// Where to go. The same request is sent to `turnback/preview` and then to `turnback/apply`.
    #[derive(Default)]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct GoBack {
        pub folder: String,
        pub form: Form,
        pub session: Option<String>,
        /// The session whose agent has started the client, from `turnback/caller`. While that agent
        /// waits for the client, its own work can be undone, and its conversation stays as it is.
        pub caller: Option<String>,
        /// For `land`: the lane whose changes come into `folder`. For `revert`: the lane to change,
        /// wherever the step was made.
        pub lane: Option<String>,
        /// `rollback`, `exact` and `revert` need one, and the first two also take a time in RFC 3339.
        /// For `redo`: the rollback or revert to reverse. For `restore`: a version's id.
        pub checkpoint: Option<String>,
        /// Just before the checkpoint, not just after it.
        #[serde(default)]
        pub before: bool,
        #[serde(default)]
        pub scope: Scope,
        /// Only these files and folders. The conversation then stays as it is.
        #[serde(default)]
        pub paths: Vec<String>,
        /// Leave these files and folders as they are.
        #[serde(default)]
        pub exclude: Vec<String>,
        /// Tick these files and folders, which would be kept. `.` is the whole lane.
        #[serde(default)]
        pub include: Vec<String>,
        /// In these files and folders, write over what conflicts. `.` is every planned path.
        #[serde(default)]
        pub overwrite: Vec<String>,
        /// Leave every repository as it is: its branches, stashes, index and settings.
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<bool>", optional))]
        pub keep_git: bool,
        /// Undo only these hunks of their files. For the form `hunks` they are from
        /// `turnback/review`, and otherwise from a preview with `listHunks`.
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<Vec<String>>", optional))]
        pub hunks: Vec<String>,
        /// Fill in each planned file's `hunks`.
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<bool>", optional))]
        pub list_hunks: bool,
        /// Fill in the preview's `diff`.
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<bool>", optional))]
        pub diff: bool,
        /// Where lines conflict, write both texts between conflict markers.
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<bool>", optional))]
        pub markers: bool,
        /// The conflicts that the person has settled. `turnback/endMerge` adds to it.
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<Vec<MergedFile>>", optional))]
        pub merged: Vec<MergedFile>,
    }

    pub struct MergedFile {
        pub path: String,
        /// The content that the file had then. With any other, it conflicts again.
        pub over: String,
        /// The content to write.
        pub content: String,
    }

    pub struct BeginMergeParams {
        pub request: GoBack,
        /// A planned file that has `conflicts`.
        pub path: String,
    }

    /// Temporary files for a three-way merge, by their absolute paths. They differ only where
    /// lines conflict, since all else has been merged.
    pub struct MergeFiles {
        pub id: String,
        pub path: String,
        /// The file's content at the start.
        pub over: String,
        pub title: String,
        /// With the lines that both sides started from.
        pub base: String,
        /// With the lines that are in the file now.
        pub current: String,
        pub current_title: String,
        /// With the lines that the request would write.
        pub other: String,
        pub other_title: String,
        /// To be saved with the result. At first it has conflict markers.
        pub result: String,
    }

    pub struct EndMergeParams {
        pub request: GoBack,
        pub files: MergeFiles,
    }

    #[derive(Copy, Eq, Default)]
    pub enum Form {
        /// Reverse the session's changes since the point, and keep everyone else's.
        #[default]
        Rollback,
        /// Put every captured path back, whoever changed it.
        Exact,
        /// Reverse one call or one run.
        Revert,
        /// Reverse a rollback or revert. By default, the newest that still stands.
        Redo,
        /// Merge another lane's changes into this one.
        Land,
        /// Revert the newest commit that still stands, as a new commit.
        Undo,
        /// Reverse `hunks`, or else all that is left to review of the run in `checkpoint`.
        Hunks,
        /// Put one file back to one of its versions.
        Restore,
    }

    #[derive(Copy, Eq, Default)]
    pub enum Scope {
        #[default]
        Both,
        FilesOnly,
        ChatOnly,
    }

    pub struct Preview {
        /// Names exactly this plan.
        pub id: String,
        pub session: String,
        pub lane: String,
        /// For example "Roll back to before Run 2".
        pub title: String,
        /// For example "3 files to restore, 1 kept".
        pub summary: String,
        /// For the button that accepts it, such as "Roll Back".
        pub verb: String,
        /// Applying it would change a file or a repository, or move the conversation.
        pub effective: bool,
        pub files: Vec<PlannedFile>,
        /// What is done to repositories, or would be if it were ticked.
        #[serde(default)]
        pub git: Vec<PlannedGit>,
        /// Every group that a file can be in. What needs attention comes first.
        pub groups: Vec<PlanGroup>,
        /// What calls did that is unknown, or cannot be undone.
        pub gaps: Vec<Gap>,
        pub notes: Vec<String>,
        /// Absolute paths of planned files with unsaved edits. Save them, then preview again.
        pub unsaved: Vec<String>,
        pub moves_head: bool,
        /// Something conflicts or cannot be restored, or some of the agent's work may be left.
        pub partial: bool,
        /// Some of what is kept may be the agent's work. A note then says how to undo that too.
        #[serde(default)]
        pub keeps_agents_work: bool,
        /// A unified diff of all that is written.
        #[serde(default)]
        pub diff: Option<String>,
    }

    pub struct PlannedFile {
        /// From what is on disk to what is written. For a file that is left alone, to what
        /// ticking or overwriting it would write, as far as that is known.
        #[serde(flatten)]
        pub change: FileChange,
        pub verdict: Verdict,
        /// Why it is left alone, or what is special about the write.
        pub reason: Option<String>,
        /// The name of its group.
        pub group: String,
        /// Whether it is written. Absent where a tick cannot change that.
        pub ticked: Option<bool>,
        /// Its verdict in a word, such as "restore", "delete" or "keep".
        #[serde(default)]
        pub verb: String,
        /// For a file that is written: "comes back", for example.
        pub effect: Option<String>,
        /// What happens to it, beyond what its group says.
        pub remark: Option<String>,
        /// Show this in place of the path. Its row stands for a whole move: "lib/ → src/".
        #[serde(default)]
        pub label: Option<String>,
        /// Show no row for it. It is part of a move or of a folder of data, and goes with the row of this path.
        #[serde(default)]
        pub part_of: Option<String>,
        /// Where its lines conflict. Other kinds of conflict have none.
        #[serde(default)]
        pub conflicts: Vec<ConflictingLines>,
        /// None for a file that can only go back whole.
        #[serde(default)]
        pub hunks: Vec<PlannedHunk>,
    }

    pub struct ConflictingLines {
        /// The first of them in the file as it is now, counted from 1.
        pub line: u32,
        /// For example "lines 3–5".
        pub label: String,
        /// The edit that is in the way.
        pub current: String,
        /// That edit is no longer on disk, since the agent has written over it.
        pub covered: bool,
        /// What overwriting would put there.
        pub other: String,
    }

    pub struct PlannedHunk {
        /// For `hunks` of the same request. It holds until the file changes.
        pub id: String,
        /// A unified diff, from now to afterwards.
        pub patch: String,
        /// It writes over a later edit, so its file must be named in `overwrite` too.
        pub conflicts: bool,
    }

    pub struct PlannedGit {
        /// For `include`, `exclude` and `turnback/amend`, such as `.git/refs/heads/main`.
        pub path: String,
        /// For example "main goes back from 3f2a9c1 to 9c41e07".
        pub label: String,
        /// `restore` or `keep`.
        pub verdict: Verdict,
        /// Why it is left alone.
        pub reason: Option<String>,
    }

    pub struct PlanGroup {
        /// For a list whose ticks say what happens.
        pub name: String,
        /// For a list without ticks.
        pub heading: String,
    }

    /// The person's choice about one planned file.
    pub struct AmendParams {
        pub request: GoBack,
        pub path: String,
        pub choice: FileChoice,
    }

    #[derive(Copy, Eq)]
    pub enum FileChoice { Tick, Untick, Overwrite }

    #[derive(Copy, Eq, PartialOrd, Ord)]
    pub enum Verdict {
        /// Written as it was at the point.
        Restore,
        /// Written, with other people's edits kept in it.
        Merge,
        /// Written over a conflict, as asked.
        Overwrite,
        /// Left alone unless it is named in `include`, or because it is named in `exclude`.
        Keep,
        /// Left alone unless it is named in `overwrite`.
        Conflict,
        /// Left alone because it is not captured, or is a folder that holds other files.
        Stay,
        /// Should be restored, and cannot be.
        Unrestorable,
    }

    pub struct ApplyParams {
        pub request: GoBack,
        /// The id of the preview that the person confirmed.
        pub preview: String,
    }

    pub struct Outcome {
        /// The plan that was carried out.
        #[serde(flatten)]
        pub plan: Preview,
        /// The result in one line.
        pub message: String,
        /// For a notification: `message`, and which files were not restored.
        pub notice: String,
        /// Offer to redo it.
        pub redoable: bool,
        /// The checkpoint that records it. Absent when there was nothing to do.
        pub checkpoint: Option<String>,
        /// Resumes the conversation at the new head.
        pub launch: Option<Launch>,
        /// The first prompt that was undone, for editing.
        pub undone_prompt: Option<String>,
    }

    #[derive(Default)]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct ContinueParams {
        pub folder: String,
        pub session: Option<String>,
        pub checkpoint: String,
        #[serde(default)]
        pub before: bool,
        /// Hand the conversation over to this agent, as text.
        pub agent: Option<String>,
        /// Give the new session a brief, and not the whole conversation.
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<bool>", optional))]
        pub summary: bool,
        /// Continue in a new lane that holds the files as they were there.
        pub lane: Option<crate::NewLane>,
        /// Send the prompts that followed again. `prompt` then replaces the first of them.
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<bool>", optional))]
        pub rerun: bool,
        /// Sent as the first prompt.
        pub prompt: Option<String>,
        /// Absolute paths of text files and images that go with the first prompt.
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<Vec<String>>", optional))]
        pub attach: Vec<String>,
    }

    pub struct Continuation {
        /// The new session. After a handover by a link there is none yet, and this is the old one.
        pub session: String,
        /// Empty after a handover by a link.
        pub native_id: String,
        pub launch: Launch,
        pub lane: Option<crate::Lane>,
        pub compact_first: Option<crate::CompactFirst>,
        /// For the person: which later changes are still on disk, for example.
        pub notes: Vec<String>,
    }

    /// A process to start, without a shell.
    #[derive(Default)]
    pub struct Launch {
        /// For the terminal's tab.
        pub title: String,
        /// Empty for an agent that is part of an editor. `inEditor` then says what to do.
        pub argv: Vec<String>,
        pub cwd: String,
        /// Added to the person's environment.
        pub env: BTreeMap<String, String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional))]
        pub in_editor: Option<crate::InEditor>,
    }
}

impl Verdict {
    /// Whether the path is written.
    pub fn writes(self) -> bool {
        matches!(self, Self::Restore | Self::Merge | Self::Overwrite)
    }
}
