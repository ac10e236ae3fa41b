//! Who wrote each line of a file, and the file's own history.

use crate::{EventAction, FileChange, Icon, Page};

wire! {
    #[cfg_attr(test, ts(optional_fields))]
    pub struct BlameParams {
        pub folder: String,
        pub path: String,
        /// An editor's unsaved text, to go by in place of the file.
        pub text: Option<String>,
        /// Only this line, counted from 1.
        pub line: Option<u32>,
    }

    pub struct Blame {
        pub path: String,
        pub lines: Vec<BlamedLine>,
        pub authors: Vec<Author>,
    }

    pub struct BlamedLine {
        pub number: u32,
        pub text: String,
        /// An index into `authors`.
        pub author: u32,
    }

    /// One step that changed the file.
    #[derive(Default)]
    pub struct Author {
        pub kind: AuthorKind,
        pub icon: Icon,
        /// One line: the call, or who else it was.
        pub label: String,
        /// One line: the agent, the run and the time in words.
        pub description: String,
        /// RFC 3339.
        pub time: Option<String>,
        pub session: Option<String>,
        pub checkpoint: Option<String>,
        pub native_id: Option<String>,
        /// The start of the prompt that the call was made for.
        pub prompt: Option<String>,
        pub actions: Vec<EventAction>,
    }

    #[derive(Copy, Eq, Default)]
    pub enum AuthorKind {
        Agent,
        Person,
        Git,
        /// A rollback, revert, redo or landing.
        Operation,
        #[default]
        Uncertain,
        /// It was there when recording began.
        Earlier,
    }

    pub struct VersionsParams {
        pub folder: String,
        pub path: String,
        #[serde(default)]
        pub page: Page,
    }

    pub struct Versions {
        /// The newest first.
        pub versions: Vec<Version>,
        pub total: u32,
    }

    pub struct Version {
        /// Such as `v:12`, for `turnback/diff`, `turnback/fileAt` and the form `restore`. A deletion
        /// has none, nor has a version that is not stored.
        #[serde(default)]
        pub id: Option<String>,
        pub author: Author,
        /// From the version before to this one.
        pub change: FileChange,
    }
}
