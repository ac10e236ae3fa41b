//! What a command did to paths that no snapshot holds. It cannot be undone, so it must be said.

use serde::{Deserialize, Serialize};
use turnback_protocol::Gap;

use super::Checkpoint;
use crate::workspace::LanePath;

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

impl Checkpoint {
    /// Each names its path.
    pub fn losses(&self) -> Vec<Gap> {
        let gap = |Uncaptured { path, loss, .. }: &Uncaptured| {
            let what = match (*loss)? {
                Loss::Deleted => "it was deleted or moved away",
                Loss::Thinned => "files in it were deleted or replaced",
                Loss::Changed => "it was changed",
                Loss::MayHaveChanged => "it may have been changed",
            };
            let path = LanePath::from_bytes(path.clone().into());
            let place = if path.is_outside() { "outside this folder" } else { "not captured" };
            let reason = format!(
                "{what} while the command ran. It is {place}, so Turnback has no copy. Move it back, fetch it from a backup or make it again. If it may stay so, pass --exclude PATH"
            );
            Some(self.gap_at(Some(&path), reason))
        };
        self.call.iter().flat_map(|call| &call.uncaptured).filter_map(gap).collect()
    }
}
