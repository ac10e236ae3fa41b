//! The MCP servers in an agent's settings. No agent writes a server's address in its transcript.

use std::path::{Path, PathBuf};

use serde_json::Value;
pub use turnback_engine::agent::McpServer;

use super::json::text;
use super::{files, purpose};

/// The tools with which a model reads a server's resources, as most agents name them.
pub(super) const RESOURCE_TOOLS: &[&str] =
    &["list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"];

/// From an object with a member for each server. One that only switches a server on is left out.
pub(super) fn listed(servers: &Value, settings: &Path) -> Vec<McpServer> {
    let server = |(name, server): (&String, &Value)| {
        let host = text(server, "url").or_else(|| text(server, "httpUrl")).and_then(purpose::host);
        (host.is_some() || server.get("command").is_some()).then(|| McpServer {
            name: name.clone(),
            host,
            settings: settings.into(),
        })
    };
    servers.as_object().into_iter().flatten().filter_map(server).collect()
}

pub(super) fn in_files(paths: impl IntoIterator<Item = PathBuf>, key: &str) -> Vec<McpServer> {
    paths.into_iter().flat_map(|path| listed(&files::settings(&path)[key], &path)).collect()
}

/// `cwd` and the folders above it, up to the top of its repository.
pub(super) fn project_folders(cwd: &Path) -> impl Iterator<Item = &Path> {
    let top = cwd.ancestors().position(|folder| folder.join(".git").exists());
    cwd.ancestors().take(top.unwrap_or(0) + 1)
}

/// The server's name in a tool's, where the agent sets it apart.
pub fn named_in(tool: &str) -> Option<&str> {
    Some(tool.strip_prefix("mcp__")?.split_once("__")?.0)
}

/// Agents put a server's name before its tools', each with its own marks for odd characters.
/// Of two servers with one name, the first in `servers` counts.
pub fn owner<'a>(servers: &'a [McpServer], tool: &str, prefix: &str) -> Option<&'a McpServer> {
    let plain = |name: &str| name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    let tool = plain(tool);
    let rest = tool.strip_prefix(prefix)?;
    let separator = if prefix.ends_with("__") { "__" } else { "_" };
    let owns = |server: &&McpServer| rest.starts_with(&(plain(&server.name) + separator));
    servers.iter().rev().filter(owns).max_by_key(|server| server.name.len())
}
