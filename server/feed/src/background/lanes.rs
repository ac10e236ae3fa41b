//! Follows the lanes: first their conflicts, and then the packs, which tell of those too.

use std::sync::Arc;
use std::time::Instant;

use turnback_engine::config::Config;
use turnback_engine::error::Result;
use turnback_engine::project::Project;

use super::conflicts::Conflicts;
use super::packs::Packs;
use super::{Follower, Next};

/// It rests this many times as long as it has worked, however large the project is.
const REST: u32 = 4;

#[derive(Default)]
pub struct Lanes {
    conflicts: Conflicts,
    packs: Packs,
}

impl Follower for Lanes {
    fn round(&mut self, project: &Arc<Project>, config: &Config) -> Result<Next> {
        let started = Instant::now();
        if config.background.conflicts {
            let kept_up = self.conflicts.keep_up(project);
            kept_up.unwrap_or_else(|error| project.problems.report_once(error));
        }
        if config.background.packs {
            self.packs.keep_up(project)?;
        }
        Ok(Next::Rest(started.elapsed() * REST))
    }
}
