//! What a command did to paths that no snapshot holds. It cannot be undone, so it must be said.

use serde::{Deserialize, Serialize};

/// A path that was there before the command, and that it may harm. Stored as JSON.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Uncaptured {
    /// The lane's name for it, as the protocol spells it.
    pub path: String,
    pub before: Fingerprint,
    pub loss: Option<Loss>,
}

/// It stays the same while nothing that was in a file or a folder is changed or deleted.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Fingerprint {
    Of {
        entries: usize,
        sum: u64,
    },
    /// A folder that holds too much to look at while the agent waits.
    TooLarge,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Loss {
    Deleted,
    /// A folder has lost some of what it held.
    Thinned,
    Changed,
    MayHaveChanged,
}
