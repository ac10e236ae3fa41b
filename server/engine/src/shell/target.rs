//! A path that a command line spells out, and what the line does to it.

use std::fs::DirEntry;
use std::path::PathBuf;

use glob::{MatchOptions, Pattern};
use serde::{Deserialize, Serialize};
use turnback_platform::path::{resolve, resolve_above};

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

/// As in a shell, `*` leaves hidden files out.
pub const AS_IN_A_SHELL: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

impl Target {
    /// The real paths that it stands for now. `None` if a wildcard matches more than `limit`.
    pub fn paths(&self, limit: usize) -> Option<Vec<PathBuf>> {
        let (fixed, rest) = self.fixed_part();
        let mut matches = vec![fixed];
        let parts = rest.split('/').filter(|part| !part.is_empty());
        for pattern in parts.flat_map(|part| Pattern::new(part).or(Pattern::new("*"))) {
            let entries = matches.iter().flat_map(std::fs::read_dir).flatten().flatten();
            let is_match = |it: &DirEntry| {
                pattern.matches_with(&it.file_name().to_string_lossy(), AS_IN_A_SHELL)
            };
            matches = entries.filter(is_match).take(limit + 1).map(|entry| entry.path()).collect();
            if matches.len() > limit {
                return None;
            }
        }
        let means_link = self.action == Action::Remove && !self.path.ends_with('/');
        Some(
            matches
                .iter()
                .map(|it| if means_link { resolve_above(it) } else { resolve(it) })
                .collect(),
        )
    }
    /// The absolute path up to its first part with a wildcard, and the rest as a glob.
    pub fn fixed_part(&self) -> (PathBuf, String) {
        let parts: Vec<_> = self.path.split_inclusive('/').collect();
        let is_fixed = |part: &&&str| !self.is_glob || !part.contains(['*', '?', '[']);
        let (fixed, rest) = parts.split_at(parts.iter().take_while(is_fixed).count());
        (self.folder.join(fixed.concat()), rest.concat().trim_end_matches('/').into())
    }
}
