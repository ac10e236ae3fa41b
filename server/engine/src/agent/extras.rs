//! Where an agent takes the `/turnback` command and Turnback's MCP server. Plain facts.

use std::path::PathBuf;

use serde_json::{Value, json};

#[derive(Default)]
pub struct Extras {
    pub command: Option<CommandFile>,
    pub mcp: Option<McpFile>,
}

pub struct CommandFile {
    pub path: PathBuf,
    pub format: CommandFormat,
}

#[derive(Clone, Copy)]
pub enum CommandFormat {
    /// Markdown in which `$ARGUMENTS` stands for what the person typed after the name.
    Markdown,
    /// The same in TOML, with `{{args}}`.
    Toml,
    /// A `SKILL.md`. The model gets it beside the person's own words.
    Skill,
}

/// The settings file that lists the user's MCP servers. Its extension tells TOML from JSON.
pub struct McpFile {
    pub path: PathBuf,
    /// The object that has a member for each server.
    pub key: &'static str,
    /// Turnback's member, given the program that serves it.
    pub entry: fn(&str) -> Value,
}

impl Extras {
    pub fn new(command: PathBuf, format: CommandFormat, mcp: McpFile) -> Self {
        Self { command: Some(CommandFile { path: command, format }), mcp: Some(mcp) }
    }
}

impl McpFile {
    /// As most agents have it.
    pub fn usual(path: PathBuf) -> Self {
        let entry = |program: &str| json!({"command": program, "args": ["mcp"]});
        Self { path, key: "mcpServers", entry }
    }

    /// For an editor, which does not start the user's servers in the project's folder.
    pub fn of_editor(path: PathBuf) -> Self {
        let entry = |program: &str| json!({"command": program, "args": ["mcp", "--follow-agent"]});
        Self { entry, ..Self::usual(path) }
    }
}
