//! A project's queue, and the thread that works through it.

use std::collections::HashMap;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Shared, Worker};
use crate::error::{Error, ErrorCode, Result};
use crate::store::{Need, Readers, Room, Store};
use crate::timeline::Session;
use crate::workspace::News;

/// Chores wait this long after a job. An agent's hooks come in bursts, with a model's answer in between.
const QUIET_TIME: Duration = Duration::from_secs(1);

const PAUSE_AFTER_FAILED_ERRAND: Duration = Duration::from_secs(60);

/// How long a reader waits for the queue before it makes do with what is stored.
const READER_PATIENCE: Duration = Duration::from_secs(5);

/// After this long without work, a project that nobody has open gives up its memory and watches.
const UNUSED_TIME: Duration = Duration::from_secs(600);

/// What the queue does without being asked.
pub struct Duties {
    /// Sets up each new writing connection.
    pub prepare: fn(&Store) -> Result<()>,
    /// The worker's first job.
    pub resume: fn(&mut Worker) -> Result<()>,
    /// Learns what no hook tells: before each read, and regularly while an agent works.
    pub catch_up: fn(&mut Worker) -> Result<()>,
    /// Done in this order while the queue is quiet. The first also runs when the daemon stops.
    pub chores: &'static [Chore],
    /// Looked at once the chores are done.
    pub errands: &'static [Errand],
}

/// Does a few milliseconds of work, and tells whether it has more.
type Chore = fn(&mut Worker) -> Result<bool>;

/// A flow that the daemon starts by itself, on a thread of its own.
pub struct Errand {
    pub is_due: fn(&mut Worker) -> Result<bool>,
    pub run: fn(&Arc<Project>) -> Result<()>,
}

pub struct Project {
    shared: Arc<Shared>,
    pub duties: &'static Duties,
    has_chores: AtomicBool,
    is_on_errand: AtomicBool,
    /// When each errand last failed, by its place in the list.
    failed_errands: Mutex<HashMap<usize, Instant>>,
    pub readers: Readers,
    queue: mpsc::Sender<Message>,
    /// How many jobs are waiting or running.
    queued: AtomicUsize,
    thread: Mutex<Thread>,
}

impl Deref for Project {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.shared
    }
}

enum Thread {
    NotStarted(mpsc::Receiver<Message>),
    Running(JoinHandle<()>),
    Finished,
}

enum Message {
    /// It has the runner for its turn, and gives it back.
    Job(Box<dyn FnOnce(Runner) -> Runner + Send>),
    Changes,
    Finish,
}

impl Project {
    pub(super) fn new(shared: Shared, duties: &'static Duties) -> Self {
        let (queue, messages) = mpsc::channel();
        let (has_chores, is_on_errand, failed_errands, readers, queued) = Default::default();
        let (shared, thread) = (Arc::new(shared), Mutex::new(Thread::NotStarted(messages)));
        Self {
            shared,
            duties,
            has_chores,
            is_on_errand,
            failed_errands,
            readers,
            queue,
            queued,
            thread,
        }
    }

    /// Waits for a job's turn, and runs it.
    pub fn run<T>(self: &Arc<Self>, job: impl FnOnce(&mut Worker) -> Result<T>) -> Result<T> {
        self.borrow_worker(|worker| worker.run_job(job))
    }

    /// Waits for a turn, and lends the worker to this thread, outside any transaction.
    pub fn borrow_worker<T>(
        self: &Arc<Self>,
        work: impl FnOnce(&mut Worker) -> Result<T>,
    ) -> Result<T> {
        let ((lend, borrowed), (give_back, returned)) = (mpsc::channel(), mpsc::channel());
        self.enqueue(move |runner| {
            let _ = lend.send(runner);
            returned.recv().expect("the borrower catches panics")
        });
        let mut runner: Runner = borrowed.recv().map_err(|_| stopping())?;
        let result = runner.with_worker(work);
        let _ = give_back.send(runner);
        result
    }

    /// The same for a job that needs history, and must not create a store where there is none.
    /// These are the jobs that undo and clean up, so on a full disk they get all of the reserve.
    pub fn run_recorded<T>(
        self: &Arc<Self>,
        job: impl FnOnce(&mut Worker) -> Result<T>,
    ) -> Result<T> {
        let _room = self.room_for_repair()?;
        self.run(job)
    }

    /// What [`Self::run_recorded`] does for a job, for a flow that keeps the result.
    pub fn room_for_repair(&self) -> Result<Room<'_>> {
        if !self.has_history() {
            return Err(Session::none_recorded());
        }
        Ok(self.reserve.make_room(Need::Repair))
    }

    pub fn has_history(&self) -> bool {
        self.queued.load(Ordering::SeqCst) > 0 || self.store.exists()
    }

    /// Queues a job. Its result arrives once it is committed, and is a problem if nobody receives it.
    pub fn start<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&mut Worker) -> Result<T> + Send + 'static,
    ) -> mpsc::Receiver<Result<T>> {
        let (reply, result) = mpsc::channel();
        self.enqueue(move |mut runner| {
            let done = runner.with_worker(|worker| worker.run_job(job));
            if let Err(mpsc::SendError(Err(error))) = reply.send(done) {
                runner.project.problems.report(error);
            }
            runner
        });
        result
    }

    /// Drops `job` if the daemon is stopping.
    fn enqueue(self: &Arc<Self>, job: impl FnOnce(Runner) -> Runner + Send + 'static) {
        let mut thread = self.thread.lock();
        *thread = match std::mem::replace(&mut *thread, Thread::Finished) {
            Thread::NotStarted(messages) => {
                let project = Arc::clone(self);
                let runner = Runner { project, worker: None, next_chore: None, chores_done: 0 };
                Thread::Running(std::thread::spawn(move || runner.work(&messages)))
            }
            Thread::Finished => return,
            running => running,
        };
        self.queued.fetch_add(1, Ordering::SeqCst);
        self.waiting_jobs.fetch_add(1, Ordering::SeqCst);
        let _ = self.queue.send(Message::Job(Box::new(job)));
    }

    pub fn submit(self: &Arc<Self>, job: impl FnOnce(&mut Worker) -> Result<()> + Send + 'static) {
        drop(self.start(job));
    }

    /// Catches up with the agents, then reads beside the queue.
    pub fn read<T>(self: &Arc<Self>, read: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        if !self.has_history() {
            return read(&Store::empty()?);
        }
        if let Ok(Err(error)) = self.start(self.duties.catch_up).recv_timeout(READER_PATIENCE) {
            self.carry_on_after(error)?;
        }
        self.read_stored(read)
    }

    /// A read makes do with what is stored if catching up has failed, unless the store is unusable.
    pub fn carry_on_after(&self, error: Error) -> Result<()> {
        if matches!(error.code, ErrorCode::StoreDamaged | ErrorCode::StoreTooNew) {
            return Err(error);
        }
        self.problems.report_once(error);
        Ok(())
    }

    pub fn read_stored<T>(self: &Arc<Self>, read: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        if !self.lease.is_held() {
            return Err(stopping());
        }
        match self.readers.read(&self.store, read) {
            // Only the worker may move the file, which may have been replaced since it was read.
            Err(error) if error.code == ErrorCode::StoreDamaged => {
                self.run(|_| Store::read(&self.store)?.check_file())?;
                let message = "The store was replaced while it was being read";
                Err(Error::new(ErrorCode::Unreachable, message, "Run the command again."))
            }
            result => result,
        }
    }

    /// Called by a watcher.
    fn note_changes(&self, news: News) {
        if news == News::Head || self.wants_changes.load(Ordering::SeqCst) {
            let _ = self.queue.send(Message::Changes);
        }
    }

    pub fn is_busy(&self) -> bool {
        self.queued.load(Ordering::SeqCst) > 0
            || self.has_active_run.load(Ordering::SeqCst)
            || self.has_chores.load(Ordering::SeqCst)
            || self.is_on_errand.load(Ordering::SeqCst)
            || self.companion.is_busy()
    }

    pub fn finish(&self) {
        self.companion.stop();
        let _no_flow_is_cut_short = self.flow_lock.lock();
        self.readers.close();
        let thread = std::mem::replace(&mut *self.thread.lock(), Thread::Finished);
        if let Thread::Running(thread) = thread {
            let _ = self.queue.send(Message::Finish);
            let _ = thread.join();
        }
    }
}

fn stopping() -> Error {
    Error::new(ErrorCode::Unreachable, "The daemon is stopping", "Run the command again.")
}

struct Runner {
    project: Arc<Project>,
    worker: Option<Worker>,
    next_chore: Option<Instant>,
    /// How many chores have had nothing more to do since the last job.
    chores_done: usize,
}

impl Runner {
    fn work(mut self, messages: &mpsc::Receiver<Message>) {
        loop {
            let next_catch_up = self.worker.as_ref().and_then(|worker| worker.next_catch_up);
            let due = next_catch_up.into_iter().chain(self.next_chore).min();
            let message = match due {
                Some(due) => {
                    messages.recv_timeout(due.saturating_duration_since(Instant::now())).ok()
                }
                None if self.worker.is_none() => messages.recv().ok(),
                None => match messages.recv_timeout(UNUSED_TIME) {
                    Ok(message) => Some(message),
                    Err(_) => {
                        self.let_go_if_displaced();
                        self.project.readers.close();
                        self.worker.take_if(|worker| !worker.is_needed());
                        continue;
                    }
                },
            };
            // Only a job begins a new store, so that none appears in a folder that is being removed.
            if self.let_go_if_displaced() && message.is_none() {
                continue;
            }
            match message {
                Some(Message::Job(job)) => {
                    self.project.waiting_jobs.fetch_sub(1, Ordering::SeqCst);
                    self = job(self);
                    self.project.wakeups.note_end_of_job();
                    self.project.queued.fetch_sub(1, Ordering::SeqCst);
                    self.next_chore = None;
                    self.plan_chores();
                    self.project.reserve.fill();
                }
                Some(Message::Changes) => self.worker.iter_mut().for_each(Worker::catch_up_soon),
                Some(Message::Finish) => return self.finish(),
                None if due == next_catch_up => {
                    self.maintain(self.project.duties.catch_up);
                    self.project.wakeups.note_end_of_job();
                    self.plan_chores();
                }
                None => self.do_chore(),
            }
        }
    }

    /// Closes a store that has been removed or replaced. Returns whether it did.
    fn let_go_if_displaced(&mut self) -> bool {
        let Some(worker) = self.worker.take_if(|worker| !worker.store().is_in_place()) else {
            return false;
        };
        let project = &self.project;
        project.readers.keep_out(move || worker.store().let_go());
        self.next_chore = None;
        for flag in [&project.wants_changes, &project.has_active_run, &project.has_chores] {
            flag.store(false, Ordering::SeqCst);
        }
        project.companion.start_over();
        project.problems.report(format!(
            "{} was removed or replaced while it was open. Recording goes on there, and `turnback import` reads the agents' transcripts again.",
            project.store.display()
        ));
        project.editors.announce(&project.store);
        true
    }

    /// Signs what it can, so that it does not lie unsigned until the next start.
    fn finish(&mut self) {
        if self.next_chore.is_some() {
            self.maintain(self.project.duties.chores[0]);
        }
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
        worker.run_job(project.duties.resume).unwrap_or_else(|it| project.problems.report(it));
        Ok(worker)
    }

    /// One bug, or one failure, costs one job.
    fn with_worker<T>(&mut self, work: impl FnOnce(&mut Worker) -> Result<T>) -> Result<T> {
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
        // After a failure it would only fail in turn, and be nudged by that.
        if result.is_ok() {
            self.project.companion.nudge();
        }
        result.map_err(|error| match error.code {
            ErrorCode::StoreDamaged => self.salvage(error),
            _ => error,
        })
    }

    fn salvage(&mut self, mut error: Error) -> Error {
        let (project, worker) = (&self.project, self.worker.take());
        project.companion.start_over();
        let salvaged = project.readers.keep_out(move || {
            drop(worker);
            Store::salvage(&project.store, &project.root)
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
