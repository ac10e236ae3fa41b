//! What agents have changed, and the person has not yet kept, undone or committed.

use crate::ChangeKind;

wire! {
    #[derive(Default)]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct ReviewParams {
        pub folder: String,
        /// Only this file.
        pub path: Option<String>,
        /// With `path`: an editor's unsaved text, in which the lines are then counted.
        pub text: Option<String>,
        /// Also return each hunk's `patch`. That is of the file as it is saved, whatever `text` is.
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<bool>", optional))]
        pub patch: bool,
    }

    pub struct Review {
        /// For example "3 hunks in 2 files".
        pub summary: String,
        pub files: Vec<ReviewedFile>,
        /// The runs that the hunks come from, the newest first.
        pub runs: Vec<ReviewedRun>,
    }

    pub struct ReviewedFile {
        pub path: String,
        /// The absolute path.
        pub file: String,
        pub kind: ChangeKind,
        /// For example "2 hunks, +5 −1".
        pub description: String,
        /// From the top down.
        pub hunks: Vec<ReviewedHunk>,
    }

    pub struct ReviewedHunk {
        /// For `turnback/keep`, and for `hunks` of a request with the form `hunks`. It stays the
        /// same while other lines of the file change.
        pub id: String,
        /// Its first line, counted from 1. If it only removes lines, the line that followed them.
        pub line: u32,
        pub added: u32,
        pub removed: u32,
        /// For example "Lines 3–5".
        pub label: String,
        /// The prompt, the agent and the run behind it.
        pub description: String,
        /// Somebody else has edited it since, and undoing it would undo that too.
        pub edited: bool,
        /// It stands for all changes to a file that is not text. It can be kept, but not undone.
        pub binary: bool,
        /// A unified diff of this hunk alone.
        pub patch: Option<String>,
    }

    pub struct ReviewedRun {
        pub session: String,
        /// `run:N`.
        pub checkpoint: String,
        pub label: String,
        pub description: String,
    }

    /// Give `hunks`, a `checkpoint`, or `all`.
    #[derive(Default)]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct KeepParams {
        pub folder: String,
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<Vec<String>>", optional))]
        pub hunks: Vec<String>,
        pub session: Option<String>,
        /// All that this run or call has changed.
        pub checkpoint: Option<String>,
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<bool>", optional))]
        pub all: bool,
    }
}
