//! A path that a command line spells out, and what the line does to it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq)]
pub struct Target {
    /// Absolute. It may have `.`, `..` and symlinks in it.
    pub folder: PathBuf,
    /// From that folder, as the line has it.
    pub path: String,
    pub is_glob: bool,
    pub action: Action,
}

/// Stored as JSON.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    /// It writes that one file.
    Write,
    /// It writes the path and anything in it.
    WriteTree,
    /// It deletes the path and all in it, or moves it away.
    Remove,
    /// It deletes some of what is in the folder.
    Prune,
    /// It makes the folder, and those above it.
    MakeFolder,
    /// It changes the permissions of the path, or of what is in it.
    SetMode,
}

impl Target {
    /// The absolute path up to its first part with a wildcard, and the rest as a glob.
    pub fn fixed_part(&self) -> (PathBuf, String) {
        let parts: Vec<_> = self.path.split_inclusive('/').collect();
        let is_fixed = |part: &&&str| !self.is_glob || !part.contains(['*', '?', '[']);
        let (fixed, rest) = parts.split_at(parts.iter().take_while(is_fixed).count());
        (self.folder.join(fixed.concat()), rest.concat().trim_end_matches('/').into())
    }
}
