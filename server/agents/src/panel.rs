//! The commands with which VS Code opens a session in an agent's own panel.

use std::path::Path;

use serde_json::{Value, json};
use turnback_protocol::{EditorCommand, Panel};

/// One that an extension shows with a single command.
pub fn of_extension(extension: &str, command: EditorCommand) -> Panel {
    Panel { extension: Some(extension.into()), file: None, commands: vec![command] }
}

pub fn command(name: &str, arguments: impl IntoIterator<Item = Value>) -> EditorCommand {
    EditorCommand { name: name.into(), arguments: arguments.into_iter().collect() }
}

pub fn uri_argument(uri: &str) -> Value {
    json!({"$uri": uri})
}

pub fn file_argument(file: &Path) -> Value {
    json!({"$file": file.to_string_lossy()})
}
