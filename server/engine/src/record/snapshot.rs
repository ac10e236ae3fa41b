//! Takes a snapshot of a lane, and gives each change that it finds an owner.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::attribution::{Circumstances, attribute, attribute_git_work};
use super::commits;
use super::witness::{self, Witness};
use crate::error::Result;
use crate::project::{Worker, configuration};
use crate::store::Moment;
use crate::timeline::Checkpoint;
use crate::workspace::{Depth, LaneId, LanePath};

/// A lane with more paths takes long enough to scan for a person to feel it.
const QUICK_SCAN_PATHS: usize = 5_000;

/// How long a hook waits for the first snapshot of a lane, whose size is not yet known.
const FIRST_SCAN_PATIENCE: Duration = Duration::from_millis(200);

impl Worker {
    /// Takes a snapshot, and returns its moment.
    pub fn snapshot(&mut self, lane: LaneId, depth: Depth) -> Result<Moment> {
        self.snapshot_with(lane, depth, BTreeSet::new(), &Circumstances::default())
    }

    /// `named` paths are captured whatever the rules say, like those of the open calls.
    pub fn snapshot_with(
        &mut self,
        id: LaneId,
        depth: Depth,
        mut named: BTreeSet<LanePath>,
        circumstances: &Circumstances,
    ) -> Result<Moment> {
        let mut calls = Checkpoint::all_open(self.store())?;
        calls.retain(|call| call.lane == id);
        named.extend(calls.iter().flat_map(Checkpoint::named_paths));
        named.retain(|path| !path.is_root());
        let (project, moment) = (Arc::clone(&self.project), self.tick());
        let (lane, store) = self.lane_to_update(id)?;
        // Each time, or a file would be stored after it has been excluded.
        lane.configure(&configuration(&project.home).capture, project.home.root());
        if lane.will_scan(depth) {
            let patience = lane.size().map_or(Some(FIRST_SCAN_PATIENCE), |size| {
                (size > QUICK_SCAN_PATHS).then_some(Duration::ZERO)
            });
            project.wakeups.note_slow_scan(patience.map(|patience| Instant::now() + patience));
        }
        let mut snapshot = lane.snapshot(store, moment, depth, &named)?;
        let open: Vec<_> = calls.iter().map(|call| call.id).collect();
        let git_work = std::mem::take(&mut snapshot.repositories);
        if !snapshot.differences.is_empty() || !snapshot.git.is_empty() {
            witness::placeholders::set_apart(&mut snapshot.differences);
            let witness = Witness::new(&project, store, lane, &calls, &mut snapshot)?;
            attribute(&witness, moment, snapshot, calls, circumstances)?;
        }
        attribute_git_work(store, moment, git_work, &open)?;
        commits::follow(self, id, moment, !open.is_empty())?;
        Ok(moment)
    }
}
