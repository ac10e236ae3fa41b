//! What a commit changed, and the calls that led to it.

use rusqlite::params;

use super::Checkpoint;
use crate::error::Result;
use crate::store::{Moment, Store};
use crate::workspace::{Commits, LaneId, LaneRow, TreeDifferences};

/// All lanes share one repository, so any that is still there will do.
pub fn repository(store: &Store) -> Result<Option<Commits>> {
    Ok(LaneRow::all(store)?.iter().find_map(|lane| Commits::open(&lane.root)))
}

impl Checkpoint {
    /// The files that a commit changed. Empty if git no longer has it.
    pub fn committed(&self, git: &Commits) -> TreeDifferences {
        let sha = self.native_id.as_deref().unwrap_or_default();
        let mut differences = git
            .info(sha)
            .and_then(|info| git.differences(info.parent.as_deref(), sha))
            .unwrap_or_default();
        differences.retain(|_, (old, new)| {
            [old, new].iter().any(|entry| entry.is_some_and(|entry| !entry.is_folder()))
        });
        differences
    }

    /// The lane's last commit that is older than `commit`, or with none, its last of all.
    pub fn commit_before(
        store: &Store,
        lane: LaneId,
        commit: Option<&Self>,
    ) -> Result<Option<Self>> {
        let condition = "lane = ? AND operation != 'null' AND kind = 'commit' AND id < ? ORDER BY id DESC LIMIT 1";
        Ok(Self::select(
            store,
            condition,
            params![lane, commit.map_or(i64::MAX, |commit| commit.id.0)],
        )?
        .pop())
    }

    /// The calls that changed files in a lane after the commit before `commit`, and up to it.
    pub fn steps(store: &Store, lane: LaneId, commit: Option<&Self>) -> Result<Vec<Self>> {
        let from =
            Self::commit_before(store, lane, commit)?.map_or(Moment(0), |earlier| earlier.after);
        let condition = "kind = 'tool' AND id IN (SELECT checkpoint FROM changes WHERE lane = ? AND at > ? AND at <= ?) ORDER BY after";
        Self::select(
            store,
            condition,
            params![lane, from, commit.map_or(Moment::END, |commit| commit.after)],
        )
    }
}
