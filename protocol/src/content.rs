//! Files and their differences.
//!
//! A path is relative to the lane's root, or absolute outside it. Bytes that are not UTF-8 are
//! spelled `\xNN`, in requests too.

wire! {
    pub struct FileChange {
        pub path: String,
        pub kind: ChangeKind,
        pub before: Option<FileVersion>,
        pub after: Option<FileVersion>,
        pub added: u32,
        pub removed: u32,
    }

    #[derive(Copy, Eq)]
    pub enum ChangeKind { Created, Modified, Deleted }

    #[derive(Default)]
    pub struct FileVersion {
        pub kind: FileKind,
        /// Permission bits.
        pub mode: Option<u32>,
        /// For `turnback/content`: a file's bytes or a symlink's target. A file that is kept only so
        /// that it can be restored has none.
        pub content: Option<String>,
        /// Show this in place of content that cannot be had.
        #[serde(default)]
        pub placeholder: Option<String>,
    }

    #[derive(Copy, Eq, Default)]
    pub enum FileKind { #[default] File, Folder, Symlink, NotCaptured }

    #[derive(Default)]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct DiffParams {
        pub folder: String,
        pub session: Option<String>,
        /// Alone: what this call, subagent, run or version changed.
        pub checkpoint: String,
        /// A second checkpoint, or `now`: compare the whole lane at the two points. If either is a
        /// version, only its file is compared.
        pub other: Option<String>,
        /// Also return a unified diff.
        #[serde(default)]
        pub patch: bool,
        /// Only these files and folders.
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<Vec<String>>", optional))]
        pub paths: Vec<String>,
    }

    pub struct Diff {
        pub title: String,
        pub lane: String,
        pub files: Vec<FileChange>,
        pub patch: Option<String>,
    }

    #[cfg_attr(test, ts(optional_fields))]
    pub struct FileAtParams {
        pub folder: String,
        pub session: Option<String>,
        /// A checkpoint, or a version's id.
        pub checkpoint: String,
        /// A version needs none.
        pub path: Option<String>,
    }

    pub struct FileAt {
        pub path: String,
        pub binary: bool,
        /// Its bytes.
        pub base64: String,
    }

    pub struct ContentParams {
        pub folder: String,
        pub content: String,
    }

    pub struct Content {
        /// For display. Binary content is replaced by a line that describes it.
        pub text: String,
        pub binary: bool,
        pub bytes: u64,
    }
}

impl FileChange {
    /// It is a folder on every side that exists, and so has no diff.
    pub fn is_folder(&self) -> bool {
        self.before.iter().chain(&self.after).all(|version| version.kind == FileKind::Folder)
    }
}
