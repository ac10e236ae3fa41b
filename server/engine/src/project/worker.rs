//! The one holder of a project's writing connection and lanes. Having it is the lanes' lock.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::Shared;
use super::home_files::HomeFiles;
use crate::config::Config;
use crate::error::Result;
use crate::home::Home;
use crate::store::{Moment, Store};
use crate::timeline::{CallStatus, Checkpoint, Native, Run};
use crate::workspace::{Lane, LaneId, LanePath, LaneRow, Wake};
use crate::{agent, process};

/// Lets a burst of hooks or file events pass before slower work is done.
const SETTLING_TIME: Duration = Duration::from_millis(30);

/// How often transcripts and agents' processes are looked at while a run is active.
const FOLLOWING_PERIOD: Duration = Duration::from_millis(400);

/// An agent goes on writing its transcript for a moment after its last hook.
const AFTERMATH: Duration = Duration::from_secs(3);

/// How long sources must have been left alone before what the person did to them is recorded.
const SAVING_PAUSE: Duration = Duration::from_secs(1);

/// How long a step of a long task may keep the worker.
const STEP_TIME: Duration = Duration::from_millis(3);

pub struct Worker {
    pub project: Arc<Shared>,
    store: Store,
    /// [`Store::end`], as of the last job that was synced.
    end: i64,
    /// A job since then has been committed without a sync.
    owes_sync: bool,
    lanes: HashMap<LaneId, Lane>,
    /// For the lanes' watchers.
    pub wake: Wake,
    /// A failed job may have left a journal behind.
    needs_recovery: bool,
    lanes_in_memory: LanesInMemory,
    after_commit: Option<Box<dyn FnOnce() -> Result<()> + Send>>,
    /// When to look for what no hook tells.
    pub next_catch_up: Option<Instant>,
    follow_until: Instant,
    pub next_look_for_saves: Option<Instant>,
    /// Since when each lane has had saves that are in no snapshot.
    pub unrecorded: HashMap<LaneId, Instant>,
    /// How many of the rows that this job has written change nothing that a client has drawn.
    unannounced: u64,
    pub next_cleanup: Timestamp,
    /// Set by a job that needs no file's content, so that a first snapshot may leave them unread.
    pub may_read_behind: bool,
    pub(super) home_files: HomeFiles,
}

#[derive(Clone, Copy, PartialEq)]
enum Syncing {
    Now,
    Later,
}

/// Which rows of the store they mirror. They are dropped if those rows are taken back.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum LanesInMemory {
    AsCommitted,
    AsKept,
    Ahead,
}

impl Worker {
    pub(super) fn new(project: Arc<Shared>, store: Store, wake: Wake) -> Result<Self> {
        project.clock.resume(&store)?;
        project.has_unread.store(!LaneRow::with_unread_files(&store)?.is_empty(), Ordering::SeqCst);
        Ok(Self {
            project,
            end: store.end()?,
            owes_sync: false,
            store,
            lanes: HashMap::new(),
            wake,
            needs_recovery: true,
            lanes_in_memory: LanesInMemory::AsCommitted,
            after_commit: None,
            next_catch_up: None,
            follow_until: Instant::now(),
            next_look_for_saves: None,
            unrecorded: HashMap::new(),
            unannounced: 0,
            next_cleanup: Timestamp::UNIX_EPOCH,
            may_read_behind: false,
            home_files: HomeFiles::default(),
        })
    }

    /// When it returns, this job and all before it are on disk.
    pub fn run_job<T>(&mut self, job: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.run(|worker| worker.transact(job, Syncing::Now))
    }

    /// For a job that only records, and after which nothing is let go to write. The next usual job syncs it,
    /// and at the latest that is a chore.
    pub fn run_unsynced_job<T>(&mut self, job: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let value = self.run(|worker| {
            worker.store.sync_commits(false)?;
            let result = worker.transact(job, Syncing::Later);
            worker.store.sync_commits(true).and(result)
        })?;
        // A call that waits for permission may be let go at any moment.
        if self.project.wants_changes.load(Ordering::SeqCst) {
            self.sync()?;
        }
        Ok(value)
    }

    /// Between jobs. When it returns, all of them are on disk.
    pub fn sync(&mut self) -> Result<()> {
        if self.owes_sync { self.run_job(|_| Ok(())) } else { Ok(()) }
    }

    fn run<T>(&mut self, transaction: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let revision = self.store.revision();
        let result = self.recover().and_then(|()| transaction(self));
        self.may_read_behind = false;
        if result.is_err() {
            // Files that the job wrote are put back before its caller hears that it failed.
            // If that fails too, the next job tries again.
            self.needs_recovery = true;
            let _ = self.recover();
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

    fn recover(&mut self) -> Result<()> {
        if self.needs_recovery {
            let messages = self.transact(|worker| Lane::recover(&worker.store), Syncing::Now)?;
            messages.iter().for_each(|message| self.project.problems.report(message));
            self.needs_recovery = false;
        }
        Ok(())
    }

    /// The one place that commits a job. Only a journal is committed sooner, ahead of its writes.
    fn transact<T>(
        &mut self,
        job: impl FnOnce(&mut Self) -> Result<T>,
        syncing: Syncing,
    ) -> Result<T> {
        let revision = self.store.revision();
        self.store.begin()?;
        let result = job(self);
        let after_commit = self.after_commit.take();
        debug_assert!(after_commit.is_none() || syncing == Syncing::Now);
        let has_rows_to_commit = result.is_ok() || self.take_back();
        let has_written = self.store.revision() != revision;
        let committed = if has_rows_to_commit { self.commit(syncing, has_written) } else { Ok(()) };
        if !has_rows_to_commit || committed.is_err() {
            self.store.abandon();
            self.drop_lanes_beyond(LanesInMemory::AsCommitted);
        }
        self.lanes_in_memory = LanesInMemory::AsCommitted;
        let value = result?;
        committed?;
        after_commit.map_or(Ok(()), |work| work())?;
        Ok(value)
    }

    fn commit(&mut self, syncing: Syncing, has_written: bool) -> Result<()> {
        let has_waiting_call = !self.lanes_with_waiting_calls()?.is_empty();
        self.project.wants_changes.store(has_waiting_call, Ordering::SeqCst);
        let has_active_run = !Run::all_active(&self.store)?.is_empty();
        self.project.has_active_run.store(has_active_run, Ordering::SeqCst);
        let is_synced = syncing == Syncing::Now;
        if is_synced && self.owes_sync {
            self.store.make_commit_sync()?;
        }
        self.end = self.store.commit_and_note_end(self.end, is_synced)?;
        let has_news = self.owes_sync || has_written;
        self.owes_sync = has_news && !is_synced;
        if has_news && is_synced {
            crate::testing::tally("sync");
        }
        Ok(())
    }

    /// What the job has recorded so far is committed at its end even if it goes on to fail.
    pub fn keep_so_far(&mut self) -> Result<()> {
        self.store.keep_so_far()?;
        if self.lanes_in_memory == LanesInMemory::Ahead {
            self.lanes_in_memory = LanesInMemory::AsKept;
        }
        Ok(())
    }

    /// Gives up what came after [`Self::keep_so_far`]. Returns `false` if nothing was kept.
    pub fn take_back(&mut self) -> bool {
        self.drop_lanes_beyond(LanesInMemory::AsKept);
        self.store.take_back()
    }

    fn drop_lanes_beyond(&mut self, rows_that_stay: LanesInMemory) {
        if self.lanes_in_memory > rows_that_stay {
            self.lanes.clear();
        }
    }

    /// For a write outside the store that must never come before this job's rows.
    pub fn after_commit(&mut self, work: impl FnOnce() -> Result<()> + Send + 'static) {
        self.after_commit = Some(Box::new(work));
    }

    /// For one step of a long task: tells whether it may go on, or its time is up or a job waits.
    pub fn step_timer(&self) -> impl Fn() -> bool + use<> {
        let (project, until) = (Arc::clone(&self.project), Instant::now() + STEP_TIME);
        let is_endless = crate::testing::counts_writes();
        move || is_endless || (Instant::now() < until && !project.has_waiting_job())
    }

    /// Editors are not told of what `work` writes.
    pub fn unannounced<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let revision = self.store.revision();
        let result = work(self);
        self.unannounced += self.store.revision() - revision;
        result
    }

    /// For a lane that has been read beside the queue, and whose rows are committed.
    pub fn adopt(&mut self, lane: Lane) {
        self.lanes.insert(lane.id, lane);
    }

    pub fn unload(&mut self, lane: LaneId) {
        self.lanes.remove(&lane);
    }

    /// For when the rows of `top` and of all in it have been changed behind the lanes' backs.
    pub fn reload_lanes(&mut self, top: &LanePath) -> Result<()> {
        self.lanes_in_memory = LanesInMemory::Ahead;
        self.project.uncopied.lock().forget(top);
        self.lanes.values_mut().try_for_each(|lane| lane.reload(&self.store, top))
    }

    /// Before a command that may delete them.
    pub fn hold_home_files(&mut self) {
        self.home_files = HomeFiles::hold(&self.project.home, &self.project.store);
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

    /// Between jobs, for replacing the connection with one that has the same rows.
    pub fn store_mut(&mut self) -> &mut Store {
        &mut self.store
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
                // Its row may be as new as this transaction.
                self.lanes_in_memory = LanesInMemory::Ahead;
                let home = self.project.home.root();
                vacancy.insert(Lane::load(&self.store, id, home, self.wake.clone())?)
            }
        };
        Ok((lane, &self.store))
    }

    /// For taking a snapshot, which changes the lane in memory along with its rows.
    pub fn lane_to_update(&mut self, id: LaneId) -> Result<(&mut Lane, &Store)> {
        self.lanes_in_memory = LanesInMemory::Ahead;
        self.lane_and_store(id)
    }

    /// The lanes in use that `file` lies in, with its name in each.
    pub fn lanes_holding(&self, file: &Path) -> Vec<(LaneId, LanePath)> {
        let in_use = self.lanes.values().filter(|lane| lane.is_in_use());
        let named = in_use.map(|lane| (lane.id, lane.name(file)));
        named.filter(|(_, path)| !path.is_outside()).collect()
    }

    /// Whether an editor or a living agent has the project open.
    pub fn is_needed(&self) -> bool {
        let natives = Native::all_open(&self.store).unwrap_or_default();
        self.project.editors.follow(&self.project.store)
            || natives.iter().filter_map(|native| native.process).any(process::lives)
    }

    pub fn catch_up_soon(&mut self) {
        let soon = Instant::now() + SETTLING_TIME;
        self.next_catch_up = Some(self.next_catch_up.map_or(soon, |due| due.min(soon)));
        self.follow_until = Instant::now() + AFTERMATH;
    }

    pub fn look_for_saves_soon(&mut self) {
        self.next_look_for_saves.get_or_insert_with(|| Instant::now() + SAVING_PAUSE);
    }

    pub fn lanes_in_use(&self) -> Vec<LaneId> {
        self.lanes.values().filter(|lane| lane.is_in_use()).map(|lane| lane.id).collect()
    }

    pub fn lanes_with_waiting_calls(&self) -> Result<BTreeSet<LaneId>> {
        let calls = Checkpoint::all_open(&self.store)?.into_iter();
        let waiting = calls.filter(|call| call.status() == Some(CallStatus::Waiting));
        Ok(waiting.map(|call| call.lane).collect())
    }
}

/// As the file is now. It is read here since that takes the agents' names.
pub fn configuration(home: &Home) -> Config {
    let names: Vec<_> = agent::all().iter().map(|agent| agent.name).collect();
    Config::load(home, &names)
}
