//! The `config.toml` in Codex's folder or a project's.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use turnback_engine::error::{Error, Result};

use crate::files::if_present;
use crate::json::text;
use crate::mcp::{self, McpServer};

pub fn path(folder: &Path) -> PathBuf {
    folder.join("config.toml")
}

pub fn read(folder: &Path) -> Result<Value> {
    let path = &path(folder);
    let text = if_present(path, fs::read_to_string(path))?.unwrap_or_default();
    toml::from_str(&text).map_err(|error| {
        let message = format!("Could not understand {}: {}", path.display(), error.message());
        Error::bad_input(message, "Codex cannot start either until that file is mended.")
    })
}

pub fn mcp_servers(folder: PathBuf) -> Vec<McpServer> {
    mcp::listed(&read(&folder).unwrap_or_default()["mcp_servers"], &path(&folder))
}

/// The provider that a new thread would use.
pub fn provider(home: &Path) -> Result<String> {
    let config = read(home)?;
    let profile = &config["profiles"][text(&config, "profile").unwrap_or_default()];
    let chosen = [profile, &config].into_iter().find_map(|table| text(table, "model_provider"));
    Ok(chosen.unwrap_or("openai").into())
}
