//! What a transcript keeps of a file tool's write. Stored as JSON, so fields may only be added.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Any part may be missing. Texts may have `\n` where the file has `\r\n`.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Edit {
    /// As the agent gave it. A relative path starts from the record's working directory.
    pub path: PathBuf,
    pub original: Original,
    /// The whole file afterwards.
    pub written: Option<String>,
    /// In the order in which they were applied.
    pub replacements: Vec<Replacement>,
    /// The positions of the change. Their lines may show a tab as two spaces.
    pub hunks: Vec<Hunk>,
    /// The hunks show their lines byte for byte, tabs and carriage returns included.
    pub exact: bool,
    /// The hunks show their lines byte for byte, but for carriage returns and a byte order mark.
    pub normalised: bool,
    /// The edit removed the file.
    pub deleted: bool,
    /// The file's other name, if this is one half of a move. The deleted half has the hunks.
    pub moved: Option<PathBuf>,
    /// The hunks keep tabs, but lack the indentation that all their lines had in common.
    /// `replacements` then say what was asked for, which the tool may have matched loosely.
    pub dedented: bool,
}

/// The file before the edit.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Original {
    /// It existed, or may have.
    #[default]
    Unknown,
    /// The edit created it.
    Absent,
    /// The tool wrote without looking, so it either created the file or replaced one.
    Unchecked,
    Text(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    /// Every occurrence was replaced; otherwise there was exactly one.
    pub all: bool,
}

/// A hunk of a unified diff.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hunk {
    /// Counted from 1.
    pub old_start: usize,
    pub new_start: usize,
    /// Each begins with ` `, `-`, `+` or `\`, and has no line ending.
    pub lines: Vec<String>,
}
