//! Opening a conversation in an agent's own panel of VS Code, and not in a terminal.

use serde_json::Value;

wire! {
    /// For a conversation that belongs in an editor. `turnback/dialog` chooses among these.
    pub struct InEditor {
        /// The first that a window of the launch's folder can open is taken.
        pub panels: Vec<Panel>,
        /// What to tell the person otherwise, if the agent has no program to start.
        pub instructions: Option<String>,
    }

    pub struct Panel {
        /// The id of the extension that it needs.
        pub extension: Option<String>,
        pub file: Option<PanelFile>,
        pub commands: Vec<EditorCommand>,
    }

    /// A file that must be in the window's storage first.
    pub struct PanelFile {
        pub from: String,
        /// Relative to the storage.
        pub to: String,
    }

    /// A command of VS Code or of one of its extensions.
    pub struct EditorCommand {
        pub name: String,
        /// Anywhere in them, `{"$uri": URI}` and `{"$file": PATH}` stand for a `Uri`.
        pub arguments: Vec<Value>,
    }

    /// Commands to run in turn.
    pub struct EditorCommands {
        pub list: Vec<EditorCommand>,
        /// Send this when all have run.
        pub next: Option<Value>,
        /// Send this if one fails.
        pub otherwise: Value,
    }

    /// A window of VS Code. A client that describes none is never given commands.
    pub struct EditorWindow {
        /// Its first folder, in which agents' panels work.
        pub folder: String,
        /// The folder in which VS Code keeps this workspace's state, above each extension's own.
        pub storage: Option<String>,
        /// Its own state may be on another computer than its extensions'.
        pub is_remote: bool,
        /// The ids of the extensions that are enabled.
        pub extensions: Vec<String>,
    }
}
