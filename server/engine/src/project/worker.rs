//! The one holder of a project's writing connection and lanes. Having it is the lanes' lock.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::{Project, configuration};
use crate::config::Config;
use crate::error::Result;
use crate::lanes::{self, commits};
use crate::record::witness::{self, Testimony};
use crate::record::{calls, events, follow};
use crate::store::{Moment, Store};
use crate::timeline::{
    CallStatus, Checkpoint, Circumstances, Native, Run, attribute, attribute_git_work,
};
use crate::workspace::{Depth, Lane, LaneId, LanePath};
use crate::{ledger, process};

/// Lets a burst of hooks or file events pass before slower work is done.
const SETTLING_TIME: Duration = Duration::from_millis(30);

/// How often transcripts and agents' processes are looked at while a run is active.
const FOLLOWING_PERIOD: Duration = Duration::from_millis(400);

/// An agent goes on writing its transcript for a moment after its last hook.
const AFTERMATH: Duration = Duration::from_secs(3);

/// A lane with more paths takes long enough to scan for a person to feel it.
const QUICK_SCAN_PATHS: usize = 5_000;

/// How long a hook waits for the first snapshot of a lane, whose size is not yet known.
const FIRST_SCAN_PATIENCE: Duration = Duration::from_millis(200);

pub struct Worker {
    pub project: Arc<Project>,
    store: Store,
    lanes: HashMap<LaneId, Lane>,
    /// A failed job may have left a journal behind.
    needs_recovery: bool,
    /// The lanes have changed in memory since the last commit.
    lanes_are_ahead: bool,
    next_catch_up: Option<Instant>,
    follow_until: Instant,
    /// How many of the rows that this job has written change nothing that a client has drawn.
    unannounced: u64,
    pub next_cleanup: Timestamp,
}

impl Worker {
    pub fn open(project: Arc<Project>) -> Result<Self> {
        let store = Store::open(&project.store)?;
        ledger::note_writes(&store)?;
        project.clock.resume(&store)?;
        let has_open_calls = !Checkpoint::all_open(&store)?.is_empty();
        let mut worker = Self {
            project,
            store,
            lanes: HashMap::new(),
            needs_recovery: true,
            lanes_are_ahead: false,
            next_catch_up: None,
            follow_until: Instant::now(),
            unannounced: 0,
            next_cleanup: Timestamp::UNIX_EPOCH,
        };
        // A call may have ended while no daemon ran, and must not own what the first snapshot finds.
        if has_open_calls && let Err(error) = worker.transact(Self::follow_agents) {
            worker.project.problems.report(error);
        }
        Ok(worker)
    }

    pub fn transact<T>(&mut self, job: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let revision = self.store.revision();
        let result = self.attempt(job);
        if result.is_err() {
            // What the job wrote is taken back before its caller hears that it failed.
            // If that fails too, the next job tries again.
            let _ = self.attempt(|_| Ok(()));
        }
        if self.store.revision() != revision + std::mem::take(&mut self.unannounced) {
            self.project.editors.announce(&self.project.store);
        }
        let following = self.project.has_active_run.load(Ordering::SeqCst)
            || Instant::now() < self.follow_until;
        let now = Instant::now();
        let due = self.next_catch_up.filter(|due| result.is_ok() || *due > now);
        self.next_catch_up = due.or(following.then_some(now + FOLLOWING_PERIOD));
        result
    }

    fn attempt<T>(&mut self, job: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = self.store.begin().and_then(|()| self.run_and_commit(job));
        if result.is_err() {
            self.store.abandon();
            self.needs_recovery = true;
            if self.lanes_are_ahead {
                self.lanes.clear();
            }
        }
        self.lanes_are_ahead = false;
        result
    }

    fn run_and_commit<T>(&mut self, job: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if std::mem::take(&mut self.needs_recovery) {
            Lane::recover(&self.store)?
                .iter()
                .for_each(|message| self.project.problems.report(message));
            self.commit()?;
        }
        let result = job(self)?;
        let waiting = !self.lanes_with_waiting_calls()?.is_empty();
        self.project.wants_changes.store(waiting, Ordering::SeqCst);
        self.project
            .has_active_run
            .store(!Run::all_active(&self.store)?.is_empty(), Ordering::SeqCst);
        self.store.commit()?;
        Ok(result)
    }

    /// Editors are not told of what `work` writes.
    pub fn unannounced<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let revision = self.store.revision();
        let result = work(self);
        self.unannounced += self.store.revision() - revision;
        result
    }

    /// Keeps what the job has done so far, even if it goes on to fail.
    pub fn commit(&mut self) -> Result<()> {
        self.store.commit_and_go_on()?;
        self.lanes_are_ahead = false;
        Ok(())
    }

    /// Gives up what the job has done since its last commit, so that it can clean up.
    pub fn start_over(&mut self) -> Result<()> {
        self.store.abandon();
        self.lanes.clear();
        self.store.begin()
    }

    pub fn unload(&mut self, lane: LaneId) {
        self.lanes.remove(&lane);
    }

    pub fn reload_lanes(&mut self) -> Result<()> {
        self.lanes_are_ahead = true;
        self.lanes.values_mut().try_for_each(|lane| lane.reload(&self.store))
    }

    pub fn is_watching(&self, lane: LaneId) -> bool {
        self.lanes.get(&lane).is_some_and(Lane::is_in_use)
    }

    pub fn config(&self) -> Config {
        configuration(&self.project.home)
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn tick(&mut self) -> Moment {
        self.project.clock.tick()
    }

    pub fn lane(&mut self, id: LaneId) -> Result<&mut Lane> {
        Ok(self.lane_and_store(id)?.0)
    }

    pub fn lane_and_store(&mut self, id: LaneId) -> Result<(&mut Lane, &Store)> {
        let lane = match self.lanes.entry(id) {
            Entry::Occupied(lane) => lane.into_mut(),
            Entry::Vacant(vacancy) => {
                let project = Arc::downgrade(&self.project);
                let wake = Arc::new(move |news| {
                    project.upgrade().iter().for_each(|project| project.note_changes(news))
                });
                // Its row may be as new as this transaction.
                self.lanes_are_ahead = true;
                vacancy.insert(Lane::load(&self.store, id, self.project.home.root(), wake)?)
            }
        };
        Ok((lane, &self.store))
    }

    /// The lanes in use that `file` lies in, with its name in each.
    pub fn lanes_holding(&self, file: &Path) -> Vec<(LaneId, LanePath)> {
        let named = self
            .lanes
            .values()
            .filter(|lane| lane.is_in_use())
            .map(|lane| (lane.id, lane.name(file)));
        named.filter(|(_, path)| !path.is_outside()).collect()
    }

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
        let mut calls = Checkpoint::all_open(&self.store)?;
        calls.retain(|call| call.lane == id);
        named.extend(calls.iter().flat_map(|call| &call.call).flat_map(|call| call.paths.clone()));
        named.retain(|path| !path.is_root());
        let (project, moment) = (Arc::clone(&self.project), self.tick());
        self.lanes_are_ahead = true;
        let (lane, store) = self.lane_and_store(id)?;
        if lane.will_scan(depth) {
            lane.configure(&configuration(&project.home).capture, project.home.root());
            let patience = lane.size().map_or(Some(FIRST_SCAN_PATIENCE), |size| {
                (size > QUICK_SCAN_PATHS).then_some(Duration::ZERO)
            });
            *project.slow_scan.lock() = patience.map(|patience| Instant::now() + patience);
        }
        let mut snapshot = lane.snapshot(store, moment, depth, &named)?;
        let open: Vec<_> = calls.iter().map(|call| call.id).collect();
        let git_work = std::mem::take(&mut snapshot.repositories);
        if !snapshot.differences.is_empty() || !snapshot.git.is_empty() {
            witness::placeholders::set_apart(&mut snapshot.differences);
            let witness = Testimony::new(&project, store, lane, &calls, &mut snapshot)?;
            attribute(store, id, moment, snapshot, calls, circumstances, &witness)?;
        }
        attribute_git_work(store, moment, git_work, &open)?;
        commits::follow(store, &project.clock, id, moment, !open.is_empty())?;
        Ok(moment)
    }

    /// Whether an editor or a living agent has the project open.
    pub fn is_needed(&self) -> bool {
        let natives = Native::all_open(&self.store).unwrap_or_default();
        self.project.editors.follow(&self.project.store)
            || natives.iter().filter_map(|native| native.process).any(process::lives)
    }

    pub fn next_catch_up(&self) -> Option<Instant> {
        self.next_catch_up
    }

    pub fn catch_up_soon(&mut self) {
        let soon = Instant::now() + SETTLING_TIME;
        self.next_catch_up = Some(self.next_catch_up.map_or(soon, |due| due.min(soon)));
        self.follow_until = Instant::now() + AFTERMATH;
    }

    /// Learns what no hook tells: new records, dead agents, and changes while a call waits for permission.
    pub fn catch_up(&mut self) -> Result<()> {
        self.next_catch_up = None;
        calls::notice_approvals(self)?;
        for lane in self.lanes_with_waiting_calls()? {
            if lanes::can_be_read(&self.store, lane)? {
                self.snapshot(lane, Depth::Waiting)?;
            }
        }
        self.follow_agents()?;
        witness::look_around(self)
    }

    fn follow_agents(&mut self) -> Result<()> {
        events::bury_dead_agents(self)?;
        lanes::keep_up(self)?;
        Native::all_open(&self.store)?
            .into_iter()
            .try_for_each(|native| follow::keep_up(self, native.id))
    }

    fn lanes_with_waiting_calls(&self) -> Result<BTreeSet<LaneId>> {
        let calls = Checkpoint::all_open(&self.store)?.into_iter();
        Ok(calls
            .filter(|call| call.status() == Some(CallStatus::Waiting))
            .map(|call| call.lane)
            .collect())
    }
}
