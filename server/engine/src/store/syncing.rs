//! Commits that do not wait for the disk.
//!
//! Such a commit outlives a killed daemon. A power cut may take it back, whole and with all that came
//! after it, until a later commit is synced: that syncs the one log which holds them all.

use super::Store;
use crate::error::Result;

impl Store {
    /// Whether the commits from now on wait for the disk, as they do at first. Not in a transaction.
    pub fn sync_commits(&self, is_on: bool) -> Result<()> {
        self.execute_script(if is_on {
            "PRAGMA synchronous = FULL"
        } else {
            "PRAGMA synchronous = NORMAL"
        })
    }

    /// Has this transaction write a page, since SQLite does not sync a commit that changes nothing.
    pub fn make_commit_sync(&self) -> Result<()> {
        Ok(self.connection.pragma_update(None, "user_version", Self::FORMAT)?)
    }
}
