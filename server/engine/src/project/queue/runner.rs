//! The thread that works through a project's queue, and does its duties when no job waits.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::{Message, Project, stopping};
use crate::error::{Error, ErrorCode, Result};
use crate::project::home_files::let_deletion_finish;
use crate::project::{Worker, identity};
use crate::store::{Need, Store};

/// Chores wait this long after a job. An agent's hooks come in bursts, with a model's answer in between.
const QUIET_TIME: Duration = Duration::from_secs(1);

const PAUSE_AFTER_FAILED_ERRAND: Duration = Duration::from_secs(60);

/// After this long without work, a project that nobody has open gives up its memory and watches.
const UNUSED_TIME: Duration = Duration::from_secs(600);

pub struct Runner {
    pub project: Arc<Project>,
    worker: Option<Worker>,
    next_chore: Option<Instant>,
    /// How many chores have had nothing more to do since the last job.
    chores_done: usize,
}

impl Runner {
    pub fn new(project: Arc<Project>) -> Self {
        Self { project, worker: None, next_chore: None, chores_done: 0 }
    }

    pub(super) fn work(mut self, messages: &mpsc::Receiver<Message>) {
        loop {
            let next_catch_up = self.worker.as_ref().and_then(|worker| worker.next_catch_up);
            let next_look = self.worker.as_ref().and_then(|worker| worker.next_look_for_saves);
            let due = [next_catch_up, next_look, self.next_chore].into_iter().flatten().min();
            let wait = due.map_or(UNUSED_TIME, |due| due.saturating_duration_since(Instant::now()));
            let message = messages.recv_timeout(wait).ok();
            // Only a job begins a new store, so that none appears in a folder that is being removed.
            if self.let_go_if_displaced() && message.is_none() {
                continue;
            }
            match message {
                Some(Message::Job(job)) => {
                    self.project.waiting_jobs.fetch_sub(1, Ordering::SeqCst);
                    self = job(self);
                    (self.project.duties.after_job)(&self.project);
                    self.project.wakeups.note_end_of_job();
                    self.project.queued.fetch_sub(1, Ordering::SeqCst);
                    self.next_chore = None;
                    self.plan_chores();
                    self.project.reserve.fill();
                }
                Some(Message::Changes) => self.worker.iter_mut().for_each(Worker::catch_up_soon),
                Some(Message::Touched) => {
                    self.worker.iter_mut().for_each(Worker::look_for_saves_soon)
                }
                Some(Message::Finish) => break,
                None if due.is_none() => {
                    self.project.readers.close();
                    self.worker.take_if(|worker| !worker.is_needed());
                }
                None if due == next_catch_up => self.look(self.project.duties.catch_up),
                None if due == next_look => {
                    self.worker.iter_mut().for_each(|worker| worker.next_look_for_saves = None);
                    self.look(self.project.duties.look_for_saves);
                }
                None => self.do_chore(),
            }
        }
        // Signs what it can, so that it does not lie unsigned until the next start.
        if self.next_chore.is_some() {
            self.maintain(self.project.duties.chores[0]);
        }
    }

    /// Closes a store that has been removed or replaced. Returns whether it did.
    fn let_go_if_displaced(&mut self) -> bool {
        let (project, is_leased) = (&self.project, self.project.lease.is_held());
        let is_displaced = |worker: &mut Worker| {
            if is_leased && worker.store().is_in_place() {
                return false;
            }
            let top = if is_leased { project.store.parent() } else { Some(project.home.root()) };
            if let Some(top) = top.filter(|_| worker.home_files.may_be_deleted(worker.store())) {
                let_deletion_finish(top);
            }
            !worker.store().is_in_place()
        };
        let Some(worker) = self.worker.take_if(is_displaced) else { return false };
        let is_written_again = project.readers.keep_out(move || {
            let is_deleted = !project.store.exists() || !project.lease.is_held();
            let is_owed = is_deleted && worker.home_files.may_be_deleted(worker.store());
            let written = is_owed.then(|| worker.home_files.write_again(worker.store()));
            worker.store().let_go();
            written.is_some_and(|it| it.inspect_err(|error| project.problems.report(error)).is_ok())
        });
        self.next_chore = None;
        for flag in [&project.wants_changes, &project.has_active_run, &project.has_chores] {
            flag.store(false, Ordering::SeqCst);
        }
        project.companion.start_over();
        let store = project.store.display();
        project.problems.report(match is_written_again {
            true => format!("{store} was deleted while an agent's command ran, and has been written again."),
            false => format!(
                "{store} was removed or replaced while it was open. Recording goes on there, and `turnback import` reads the agents' transcripts again."
            ),
        });
        project.editors.announce(&project.store);
        true
    }

    /// Most of the time such a job finds nothing, and then there is nothing to wake the feed for.
    fn look(&mut self, job: fn(&mut Worker) -> Result<()>) {
        let revision = |runner: &Self| runner.worker.as_ref().map(|it| it.store().revision());
        let before = revision(self);
        let done = self.attempt(|worker| worker.run_unsynced_job(job));
        (self.project.duties.after_job)(&self.project);
        self.project.wakeups.note_end_of_job();
        match done {
            Ok(()) if revision(self) == before => return,
            Ok(()) => self.project.companion.nudge(),
            Err(error) => self.project.problems.report_once(error),
        }
        self.plan_chores();
    }

    fn plan_chores(&mut self) {
        self.chores_done = 0;
        if self.worker.is_some() && !crate::testing::counts_writes() {
            self.next_chore.get_or_insert_with(|| Instant::now() + QUIET_TIME);
        }
    }

    /// One that fails is passed over until the next job has come.
    fn do_chore(&mut self) {
        if let Some(chore) = self.project.duties.chores.get(self.chores_done) {
            let has_more = self.maintain(chore).unwrap_or(false);
            self.chores_done += usize::from(!has_more);
            self.next_chore = Some(Instant::now());
        } else {
            self.start_errands();
            self.next_chore = None;
        }
        self.project.has_chores.store(self.next_chore.is_some(), Ordering::SeqCst);
    }

    fn start_errands(&mut self) {
        let project = Arc::clone(&self.project);
        if project.is_on_errand.load(Ordering::SeqCst) {
            return;
        }
        let mut paused = project.failed_errands.lock().clone();
        paused.retain(|_, failed| failed.elapsed() < PAUSE_AFTER_FAILED_ERRAND);
        let mut due: Vec<_> = project.duties.errands.iter().enumerate().collect();
        due.retain(|(at, it)| !paused.contains_key(at) && self.maintain(it.is_due) == Some(true));
        if due.is_empty() {
            return;
        }
        project.is_on_errand.store(true, Ordering::SeqCst);
        std::thread::spawn(move || {
            for (at, errand) in due {
                let done = catch_unwind(AssertUnwindSafe(|| (errand.run)(&project)));
                if let Err(error) = done.unwrap_or_else(|_| Err(Error::bug(&project.home.log())))
                    && error.code != ErrorCode::Unreachable
                {
                    project.failed_errands.lock().insert(at, Instant::now());
                    project.problems.report_once(error);
                }
            }
            project.is_on_errand.store(false, Ordering::SeqCst);
        });
    }

    /// Runs a job that nobody has asked for. Its failure is reported once, and fails nothing else.
    fn maintain<T>(&mut self, job: impl FnOnce(&mut Worker) -> Result<T>) -> Option<T> {
        let done = self.with_worker(|worker| worker.run_job(job));
        done.inspect_err(|error| self.project.problems.report_once(error)).ok()
    }

    fn open_worker(project: &Arc<Project>) -> Result<Worker> {
        let store = Store::open(&project.store)?;
        (project.duties.prepare)(&store)?;
        let watched = Arc::downgrade(project);
        let wake = move |news| watched.upgrade().iter().for_each(|it| it.note_changes(news));
        let mut worker = Worker::new(Arc::clone(&project.shared), store, Arc::new(wake))?;
        worker.run_job(identity::follow_move)?;
        worker.run_job(project.duties.resume).unwrap_or_else(|it| project.problems.report(it));
        Ok(worker)
    }

    pub fn with_worker<T>(&mut self, work: impl FnOnce(&mut Worker) -> Result<T>) -> Result<T> {
        // After a failure the feed would only fail in turn, and be nudged by that.
        self.attempt(work).inspect(|_| self.project.companion.nudge())
    }

    /// One bug, or one failure, costs one job.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Worker) -> Result<T>) -> Result<T> {
        let need = if self.worker.is_some() { Need::Recording } else { Need::Opening };
        self.project.reserve.make_room(need);
        let attempt = AssertUnwindSafe(|| {
            if !self.project.lease.is_held() {
                self.worker = None;
                return Err(stopping());
            }
            let worker = match &mut self.worker {
                Some(worker) => worker,
                none => none.insert(Self::open_worker(&self.project)?),
            };
            work(worker)
        });
        let result = catch_unwind(attempt).unwrap_or_else(|_| {
            self.worker = None;
            Err(Error::bug(&self.project.home.log()))
        });
        result.map_err(|error| match error.code {
            ErrorCode::StoreDamaged => self.salvage(error),
            _ => error,
        })
    }

    fn salvage(&mut self, mut error: Error) -> Error {
        let (project, worker) = (&self.project, self.worker.take());
        // A fault of our own must not have a whole store set aside.
        if Store::check(&project.store, project.duties.unreadable_rows).is_ok() {
            return Error::failed(error.message);
        }
        project.companion.start_over();
        let salvaged = project.readers.keep_out(move || {
            drop(worker);
            Store::salvage(&project.store, &project.root, project.duties.unreadable_rows)
        });
        match salvaged {
            Ok(outcome) => error.message += &format!(". {outcome}"),
            Err(failure) => return failure,
        }
        error.hint = "Run the command again. `turnback import` reads lost sessions from the agents' transcripts.".into();
        self.project.problems.report(&error);
        error
    }
}
