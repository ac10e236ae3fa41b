//! Takes a snapshot of a lane, and gives each change that it finds an owner.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::Ordering;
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
        let may_read_behind = self.may_read_behind;
        let (lane, store) = self.lane_to_update(id)?;
        lane.may_read_behind = may_read_behind;
        // Nothing has been deleted. The history goes on once the folder is asked about in its new place.
        if lane.moved_to().is_some() {
            return Ok(moment);
        }
        // Each time, or a file would be stored after it has been excluded.
        let rules = configuration(&project.home).capture;
        lane.configure(&rules, project.home.root());
        if !calls.iter().any(Checkpoint::may_write_anywhere) {
            lane.stop_following();
        }
        if lane.will_scan(depth) {
            let patience = lane.size().map_or(Some(FIRST_SCAN_PATIENCE), |size| {
                (size > QUICK_SCAN_PATHS).then_some(Duration::ZERO)
            });
            project.wakeups.note_slow_scan(patience.map(|patience| Instant::now() + patience));
            crate::testing::tally("scan");
            crate::testing::gate("scan");
        }
        let mut snapshot = lane.snapshot(store, moment, depth, &named)?;
        project.has_unread.fetch_or(snapshot.leaves_unread, Ordering::SeqCst);
        let open: Vec<_> = calls.iter().map(|call| call.id).collect();
        let git_work = std::mem::take(&mut snapshot.repositories);
        let news = std::mem::take(&mut snapshot.protected);
        let copies =
            if news.is_first && !news.added.is_empty() { store.copies()? } else { HashMap::new() };
        {
            let is_running =
                |it: &Checkpoint| it.is_running_command() && Some(it.id) != circumstances.ending;
            let mut uncopied = project.uncopied.lock();
            (uncopied.rules, uncopied.is_command_running) = (rules, calls.iter().any(is_running));
            uncopied.note(id, news, &copies, !calls.is_empty() || circumstances.written.is_some());
        }
        if !snapshot.differences.is_empty() || !snapshot.git.is_empty() {
            witness::placeholders::set_apart(&mut snapshot.differences);
            let witness = Witness::new(&project, store, lane, &calls, &mut snapshot)?;
            attribute(&witness, moment, snapshot, calls, circumstances)?;
        }
        // What Turnback itself does to a repository is recorded from its plan.
        if circumstances.written.is_none() {
            attribute_git_work(store, moment, git_work, &open)?;
        }
        commits::follow(self, id, moment, !open.is_empty())?;
        Ok(moment)
    }
}
