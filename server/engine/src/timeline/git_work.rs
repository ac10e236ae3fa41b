//! What a call may do to a repository, and what it has done.

use serde::{Deserialize, Serialize};

use crate::shell::{GitPart, GitUse, Hiding};
use crate::store::Moment;
use crate::workspace::{LanePath, RepositoryChange, TAGS, is_of_unfinished_work};

/// The tool of a call that stands for all that a program does, which may be an agent of its own.
pub const WHOLE_PROGRAM: &str = "Run";

/// Stored as JSON.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GitWork {
    reach: GitUse,
    /// Oldest first.
    pub(crate) changes: Vec<GitChange>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GitChange {
    /// The top of the repository.
    pub top: LanePath,
    pub change: RepositoryChange,
    /// The call ran git. If not, it ran a program that may have.
    pub is_certain: bool,
    /// When it was seen, if the call was not yet known to have been let through.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) unclaimed: Option<Moment>,
}

impl GitChange {
    pub fn certain(top: LanePath, change: RepositoryChange) -> Self {
        Self { top, change, is_certain: true, unclaimed: None }
    }
}

impl GitWork {
    /// For a call that may do anything, and has no command line.
    pub fn of_tool(tool: &str) -> Self {
        Self { reach: GitUse::of_tool(tool), changes: Vec::new() }
    }

    pub fn of_command(tool: &str, mut reach: GitUse) -> Self {
        if tool == WHOLE_PROGRAM && reach.is_unknown {
            reach.add_all();
        }
        Self { reach, changes: Vec::new() }
    }

    pub fn hiding(&self) -> Option<Hiding> {
        self.reach.hiding
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// `None` if it has not made the change by running git. Otherwise, whether that is certain.
    /// `is_suspect` says that nobody does such a thing in everyday work.
    pub(crate) fn has_made(&self, change: &RepositoryChange, is_suspect: bool) -> Option<bool> {
        let part = match change {
            RepositoryChange::Index { .. } => GitPart::Index,
            RepositoryChange::StashMade { .. } | RepositoryChange::StashRemoved { .. } => {
                GitPart::Stashes
            }
            RepositoryChange::Reference(moved) if moved.name.starts_with(TAGS) => GitPart::Tags,
            RepositoryChange::WorktreeAdded { .. }
            | RepositoryChange::Folder { .. }
            | RepositoryChange::Link { .. } => GitPart::Worktrees,
            RepositoryChange::File { name, .. } if !is_of_unfinished_work(name) => {
                GitPart::Settings
            }
            _ => GitPart::History,
        };
        let is_hook =
            matches!(change, RepositoryChange::File { name, .. } if name.starts_with("hooks/"));
        let is_certain = self.reach.parts.contains(&part) || (is_hook && self.reach.is_unknown);
        (is_certain || (self.reach.is_unknown && is_suspect)).then_some(is_certain)
    }
}
