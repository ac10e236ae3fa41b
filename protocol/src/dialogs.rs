//! Dialogs as data. A client begins a flow, shows each answer, and sends back what the person chose.
//!
//! The server keeps nothing between two requests: all that it needs is in a `next`, which a client
//! returns unread. Every text is plain.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{
    EditorCommands, EditorWindow, FileChange, HistoryFilter, Icon, Launch, MergeFiles,
    PreparedRequest,
};

wire! {
    /// Give `flow` and what it acts on to begin, and afterwards `next` and `answers`.
    #[derive(Default)]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct DialogParams {
        pub folder: String,
        /// The `kind` of an action, or another flow that docs/protocol.md lists.
        pub flow: Option<String>,
        /// The label of the action that was chosen.
        pub label: Option<String>,
        pub session: Option<String>,
        pub checkpoint: Option<String>,
        pub before: Option<bool>,
        pub lane: Option<String>,
        pub path: Option<String>,
        /// For `keepHunks` and `undoHunks`.
        pub hunks: Option<Vec<String>>,
        /// For `exportHistory`.
        pub filter: Option<HistoryFilter>,
        /// For `request`.
        pub request: Option<PreparedRequest>,
        pub next: Option<Value>,
        /// By the names of the fields that were asked.
        pub answers: Option<BTreeMap<String, String>>,
        /// Send it with every request.
        pub time_zone: Option<String>,
        /// From VS Code, with every request.
        pub window: Option<EditorWindow>,
    }

    /// Do each part that is there, in this order. Unless one gives a `next`, the flow ends.
    #[derive(Default)]
    pub struct Dialog {
        /// Read all views and the status again.
        pub changed: bool,
        /// Absolute paths that have been written, for an editor that does not notice by itself.
        #[serde(default)]
        pub written: Vec<String>,
        /// For the clipboard.
        pub copy: Option<String>,
        /// To open in a new window.
        pub open_folder: Option<String>,
        pub open_file: Option<String>,
        pub diffs: Option<Diffs>,
        pub notice: Option<Notice>,
        pub tab: Option<TerminalTab>,
        pub commands: Option<EditorCommands>,
        pub paste: Option<Paste>,
        pub write: Option<FileToWrite>,
        pub merge: Option<MergeToSettle>,
        pub question: Option<Question>,
    }

    pub struct Diffs {
        pub title: String,
        pub files: Vec<FileChange>,
        /// None, or the left and the right side, to show above the files.
        pub sides: Vec<DiffSide>,
    }

    pub struct DiffSide {
        pub name: String,
        pub summary: String,
    }

    /// A notification. Nothing waits for it, and each of its buttons may be pressed at any time.
    pub struct Notice {
        pub level: NoticeLevel,
        pub text: String,
        pub buttons: Vec<Button>,
    }

    #[derive(Copy, Eq)]
    pub enum NoticeLevel {
        /// A word for the status bar.
        Passing,
        Information,
        Warning,
        Error,
    }

    /// A terminal tab to open, through `turnback tab`.
    pub struct TerminalTab {
        pub launch: Launch,
        /// `argv` holds only arguments, for the client's own `turnback` program.
        pub own_program: bool,
        /// It replaces this session's tab.
        pub session: Option<String>,
        /// It does more than resume a conversation, so a restarted editor must not run it again.
        pub once: bool,
        /// Its output is a result to be read.
        pub stay: bool,
    }

    /// Text to put in the input of a session's tab, without sending it.
    pub struct Paste {
        pub session: String,
        /// With the brackets of a paste. Type it as it is.
        pub keys: String,
        /// Send this if the session has no open tab.
        pub otherwise: Value,
    }

    /// Ask where to save it, write it, and send `next` with the answer `path`.
    pub struct FileToWrite {
        pub title: String,
        /// Where to propose it.
        pub folder: String,
        pub name: String,
        pub text: String,
        pub next: Value,
    }

    /// Open the editor's three-way merge, and send `next` once it is closed, saved or not.
    pub struct MergeToSettle {
        pub files: MergeFiles,
        pub next: Value,
    }

    /// The flow waits for it. Every question can also be cancelled.
    #[derive(Default)]
    pub struct Question {
        pub title: String,
        /// To be read before answering. With a checklist, it says in short what the rows say.
        pub detail: String,
        pub fields: Vec<Field>,
        pub checklist: Option<Checklist>,
        /// The first is the default. A question with fields has one.
        pub buttons: Vec<Button>,
        /// Enter must not press the first button.
        pub risky: bool,
        /// Send this when it is cancelled. Without it, the flow ends there.
        pub cancel: Option<Value>,
    }

    pub struct Button {
        pub label: String,
        /// Why it is not available.
        pub disabled: Option<String>,
        /// Absolute paths of documents to save before `next` is sent.
        pub save: Vec<String>,
        pub next: Value,
    }

    #[derive(Default)]
    pub struct Field {
        /// The key of its answer.
        pub name: String,
        pub kind: FieldKind,
        /// A word or two, for a form.
        pub label: String,
        /// A sentence that asks for it. It may be empty.
        pub prompt: String,
        /// Shown while it is empty.
        pub hint: String,
        /// What it holds at first.
        pub value: String,
        /// It must not be blank, and this says so.
        pub required: Option<String>,
        /// Offer the answer that was last given to a field of this name.
        pub remembered: bool,
        pub options: Vec<FieldOption>,
        /// It is asked, and answered, only after one of these answers to an earlier field.
        pub only_after: Option<Answers>,
    }

    #[derive(Copy, Eq, Default)]
    pub enum FieldKind {
        #[default]
        Line,
        /// Several lines.
        Text,
        /// The path of a file that exists.
        File,
        /// The `value` of one of its options.
        Pick,
    }

    #[derive(Default)]
    pub struct FieldOption {
        pub value: String,
        pub label: String,
        /// Drawn fainter after the label.
        pub description: String,
        /// A second line, where there is room for one.
        pub detail: String,
    }

    pub struct Answers {
        pub field: String,
        pub values: Vec<String>,
    }

    /// Rows with boxes. A tick goes to the server, and the question that comes back replaces this one.
    pub struct Checklist {
        pub kind: ChecklistKind,
        /// Lines to show above the rows.
        pub message: String,
        pub rows: Vec<ChecklistRow>,
        /// The folder that the rows' paths are in. A button may write any of them.
        pub root: Option<String>,
        /// Send it with the answers `row`, an id, and `choice`: `tick`, `untick` or `overwrite`.
        pub next: Value,
        /// Also send `next`, with no answers, after `turnback/changed`.
        pub live: bool,
    }

    #[derive(Copy, Eq)]
    pub enum ChecklistKind {
        /// Groups of files, which begin open.
        Files,
        /// The runs of a conversation, which begin closed.
        Context,
    }

    #[derive(Default)]
    pub struct ChecklistRow {
        /// Stays the same from one answer to the next.
        pub id: String,
        /// Without one, draw the row as its only file.
        pub label: Option<String>,
        pub description: String,
        pub icon: Option<Icon>,
        pub dimmed: bool,
        /// Absent for a row without a box.
        pub ticked: Option<bool>,
        /// It is a conflict, for which the choice `overwrite` can be sent.
        pub overwritable: bool,
        /// From now to afterwards, for its diff. A move has several.
        pub files: Vec<FileChange>,
        pub children: Vec<ChecklistRow>,
    }
}
