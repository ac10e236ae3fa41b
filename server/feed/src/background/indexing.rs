//! Keeps the index up to date, so that a search or a timeline seldom has to.

use std::sync::Arc;

use turnback_engine::config::Config;
use turnback_engine::error::Result;
use turnback_engine::ledger;
use turnback_engine::project::Project;
use turnback_engine::store::Store;

use super::{Background, Follower, Next};
use crate::index::Index;

/// With less room on the store's disk, what there is belongs to recording and going back.
const LEAST_ROOM: u64 = 32 << 20;

/// An index that has doubled, and by this many entries, is merged. An import does that.
const MANY_ENTRIES: i64 = 10_000;

#[derive(Default)]
pub struct Indexing {
    /// The entry that it had reached when it was last merged, or first seen.
    merged_at: Option<i64>,
    is_merging: bool,
}

impl Follower for Indexing {
    fn round(&mut self, project: &Arc<Project>, _: &Config) -> Result<Next> {
        let index = Index::of(project);
        let reached = index.reached();
        let mut more = project.read_stored(|store| {
            if !ledger::Event::any(store)? || store.room_for_content() < LEAST_ROOM {
                return Ok(false);
            }
            // While an agent is at work, there is always something unsigned.
            Ok(index.step(project, store)?
                || (!ledger::has_pending(store)? && index.count_lines(project, store)?))
        })?;
        if index.reached() != reached {
            Background::of(project).wake_followers();
        }
        let merged_at = *self.merged_at.get_or_insert(reached);
        let has_grown = reached - merged_at >= merged_at.max(MANY_ENTRIES);
        if !more && (self.is_merging || has_grown) && project.read_stored(may_merge)? {
            self.merged_at = Some(reached);
            self.is_merging = index.merge(project, !self.is_merging)?;
            more = self.is_merging;
        }
        Ok(if more { Next::AtOnce } else { Next::OnNews })
    }

    fn stop(&mut self, project: &Arc<Project>) -> Result<()> {
        Index::of(project).close();
        Ok(())
    }
}

fn may_merge(store: &Store) -> Result<bool> {
    Ok(!ledger::has_pending(store)? && store.room_for_content() >= LEAST_ROOM)
}
