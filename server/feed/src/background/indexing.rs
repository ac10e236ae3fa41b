//! Keeps the index up to date, so that a search or a timeline seldom has to.

use std::sync::Arc;

use turnback_engine::config::Config;
use turnback_engine::error::Result;
use turnback_engine::ledger;
use turnback_engine::project::Project;

use super::{Background, Follower, Next};
use crate::index::Index;

/// With less room on the store's disk, what there is belongs to recording and going back.
const LEAST_ROOM: u64 = 32 << 20;

pub struct Indexing;

impl Follower for Indexing {
    fn round(&mut self, project: &Arc<Project>, _: &Config) -> Result<Next> {
        let index = Index::of(project);
        let reached = index.reached();
        let more = project.read_stored(|store| {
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
        Ok(if more { Next::AtOnce } else { Next::OnNews })
    }

    fn stop(&mut self, project: &Arc<Project>) -> Result<()> {
        Index::of(project).close();
        Ok(())
    }
}
