//! Sparse checkouts: a file that git leaves off the disk has not been deleted.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::location::git_folder;
use super::{Git, LanePath};
use crate::error::{Context, Result};

const PATTERNS: &str = "info/sparse-checkout";
const IS_ON: &str = "core.sparseCheckout";
const IS_CONE: &str = "core.sparseCheckoutCone";

/// Which part of a repository a worktree has. Stored as JSON.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sparse {
    patterns: Vec<u8>,
    is_cone: bool,
}

impl Sparse {
    /// `None` for a full checkout.
    pub fn of(root: &Path) -> Option<Self> {
        let patterns = fs::read(git_folder(root)?.join(PATTERNS)).ok()?;
        is_set(root, IS_ON).then(|| Self { patterns, is_cone: is_set(root, IS_CONE) })
    }

    /// For a new worktree. Git before 2.36 does not pass the patterns on.
    pub fn apply_to(&self, root: &Path) -> Result<()> {
        let Some(folder) = git_folder(root) else { return Ok(()) };
        let file = folder.join(PATTERNS);
        fs::create_dir_all(folder.join("info"))
            .and_then(|()| fs::write(&file, &self.patterns))
            .could_not(|| format!("write {}", file.display()))?;
        // Settings that all worktrees share are already right, and stay as they are.
        for (key, value) in [(IS_ON, true), (IS_CONE, self.is_cone)] {
            if is_set(root, key) != value {
                Git::at(root).run("config --worktree", &[&key, &value.to_string()])?;
            }
        }
        Ok(())
    }

    /// The tracked files that git leaves off the disk.
    pub fn left_out(root: &Path) -> Result<Vec<LanePath>> {
        let tagged = Git::at(root).paths("ls-files -t -z", &[])?;
        let names = tagged.iter().filter_map(|line| line.as_bytes().strip_prefix(b"S "));
        Ok(names.map(|name| LanePath::from_bytes(name.into())).collect())
    }
}

fn is_set(root: &Path, key: &str) -> bool {
    Git::at(root).run("config --bool", &[&key]).is_ok_and(|value| value == "true")
}
