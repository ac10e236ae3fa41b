//! A project's queue, and the thread that works through it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::Companion;
use parking_lot::Mutex;

use super::settled::Settled;
use super::{Editors, Engine, Problems, Worker, chores};
use crate::error::{Error, ErrorCode, Result};
use crate::home::Home;
use crate::ledger::upkeep;
use crate::record::witness::Sightings;
use crate::store::{Clock, Lease, Need, Readers, Reserve, Store};
use crate::timeline::Session;
use crate::workspace::News;

/// How long a reader waits for the queue before it makes do with what is stored.
const READER_PATIENCE: Duration = Duration::from_secs(5);

/// After this long without work, a project that nobody has open gives up its memory and watches.
const UNUSED_TIME: Duration = Duration::from_secs(600);

pub struct Project {
    /// The main checkout, or the plain folder.
    pub root: PathBuf,
    pub store: PathBuf,
    /// No other daemon opens the store while this one has it.
    pub lease: Lease,
    pub home: Home,
    pub clock: Clock,
    reserve: Arc<Reserve>,
    pub problems: Arc<Problems>,
    pub editors: Arc<Editors>,
    /// Set during a scan that only a call which may write should wait for: when the others give up.
    pub slow_scan: Mutex<Option<Instant>>,
    /// A call waits for permission, so every change on disk is worth a snapshot.
    pub wants_changes: AtomicBool,
    pub has_active_run: AtomicBool,
    pub companion: Box<dyn Companion>,
    has_chores: AtomicBool,
    pub settled: Settled,
    pub sightings: Sightings,
    readers: Readers,
    queue: mpsc::Sender<Message>,
    queued: AtomicUsize,
    thread: Mutex<Thread>,
}

enum Thread {
    NotStarted(mpsc::Receiver<Message>),
    Running(JoinHandle<()>),
    Finished,
}

enum Message {
    Job(Box<dyn FnOnce(&mut Runner) + Send>),
    Changes,
    Finish,
}

impl Project {
    pub fn new(engine: &Engine, root: PathBuf, store: PathBuf, lease: Lease) -> Arc<Self> {
        let (queue, messages) = mpsc::channel();
        let (slow_scan, wants_changes, has_active_run, has_chores, queued) = Default::default();
        let thread = Mutex::new(Thread::NotStarted(messages));
        Arc::new(Self {
            root,
            store,
            lease,
            home: engine.home.clone(),
            clock: Clock::default(),
            reserve: Arc::clone(&engine.reserve),
            problems: Arc::clone(&engine.problems),
            editors: Arc::clone(&engine.editors),
            slow_scan,
            wants_changes,
            has_active_run,
            companion: (engine.new_companion)(),
            has_chores,
            settled: Settled::default(),
            sightings: Sightings::default(),
            readers: Readers::default(),
            queue,
            queued,
            thread,
        })
    }

    /// Queues a job and waits for it.
    pub fn run<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&mut Worker) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.start(job).recv().unwrap_or_else(|_| Err(stopping()))
    }

    /// The same for a job that needs history, and must not create a store where there is none.
    /// These are the jobs that undo and clean up, so on a full disk they get all of the reserve.
    pub fn run_recorded<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&mut Worker) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if !self.has_history() {
            return Err(Session::none_recorded());
        }
        let _room = self.reserve.make_room(Need::Repair);
        self.run(job)
    }

    /// How many jobs are waiting or running.
    pub fn queued(&self) -> usize {
        self.queued.load(Ordering::SeqCst)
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
        let mut thread = self.thread.lock();
        *thread = match std::mem::replace(&mut *thread, Thread::Finished) {
            Thread::NotStarted(messages) => {
                let runner = Runner { project: Arc::clone(self), worker: None, next_chore: None };
                Thread::Running(std::thread::spawn(move || runner.work(&messages)))
            }
            Thread::Finished => return result,
            running => running,
        };
        self.queued.fetch_add(1, Ordering::SeqCst);
        let _ = self.queue.send(Message::Job(Box::new(move |runner| {
            if let Err(mpsc::SendError(Err(error))) = reply.send(runner.transact(job)) {
                runner.project.problems.report(error);
            }
        })));
        result
    }

    pub fn submit(self: &Arc<Self>, job: impl FnOnce(&mut Worker) -> Result<()> + Send + 'static) {
        drop(self.start(job));
    }

    /// Catches up with the agents, then reads beside the queue.
    pub fn read<T>(self: &Arc<Self>, read: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        if !self.has_history() {
            return read(&Store::empty()?);
        }
        if let Ok(Err(error)) = self.start(Worker::catch_up).recv_timeout(READER_PATIENCE) {
            match error.code {
                ErrorCode::StoreDamaged | ErrorCode::StoreTooNew => return Err(error),
                _ => self.problems.report(error),
            }
        }
        self.read_stored(read)
    }

    pub fn read_stored<T>(self: &Arc<Self>, read: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        if !self.lease.is_held() {
            return Err(stopping());
        }
        match self.readers.read(&self.store, read) {
            // Only the worker may move the file.
            Err(error) if error.code == ErrorCode::StoreDamaged => {
                self.run(|_| Err::<(), _>(error)).and(Err(stopping()))
            }
            result => result,
        }
    }

    /// Called by a watcher.
    pub fn note_changes(&self, news: News) {
        if news == News::Head || self.wants_changes.load(Ordering::SeqCst) {
            let _ = self.queue.send(Message::Changes);
        }
    }

    pub fn is_busy(&self) -> bool {
        self.queued.load(Ordering::SeqCst) > 0
            || self.has_active_run.load(Ordering::SeqCst)
            || self.has_chores.load(Ordering::SeqCst)
            || self.companion.is_busy()
    }

    pub fn finish(&self) {
        self.companion.stop();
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
}

impl Runner {
    fn work(mut self, messages: &mpsc::Receiver<Message>) {
        loop {
            let next_catch_up = self.worker.as_ref().and_then(Worker::next_catch_up);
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
                    job(&mut self);
                    self.project.queued.fetch_sub(1, Ordering::SeqCst);
                    self.next_chore = None;
                    self.plan_chores();
                    self.project.reserve.fill();
                }
                Some(Message::Changes) => self.worker.iter_mut().for_each(Worker::catch_up_soon),
                Some(Message::Finish) => return self.finish(),
                None if due == next_catch_up => {
                    self.transact(Worker::catch_up)
                        .unwrap_or_else(|error| self.project.problems.report(error));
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
        project.readers.close();
        worker.store().let_go();
        drop(worker);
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
        if self.next_chore.is_some()
            && let Err(error) = self.transact(upkeep::step)
        {
            self.project.problems.report(error);
        }
    }

    fn plan_chores(&mut self) {
        if self.worker.is_some() && !crate::testing::counts_writes() {
            self.next_chore.get_or_insert_with(|| Instant::now() + chores::QUIET_TIME);
        }
    }

    /// One that fails is tried again after the next job.
    fn do_chore(&mut self) {
        let more = self.transact(chores::step);
        let more = more.inspect_err(|error| self.project.problems.report(error));
        self.next_chore = more.unwrap_or(false).then(Instant::now);
        self.project.has_chores.store(self.next_chore.is_some(), Ordering::SeqCst);
    }

    /// One bug, or one failure, costs one job.
    fn transact<T>(&mut self, job: impl FnOnce(&mut Worker) -> Result<T>) -> Result<T> {
        let need = if self.worker.is_some() { Need::Recording } else { Need::Opening };
        self.project.reserve.make_room(need);
        let attempt = AssertUnwindSafe(|| {
            if !self.project.lease.is_held() {
                self.worker = None;
                return Err(stopping());
            }
            let worker = match &mut self.worker {
                Some(worker) => worker,
                none => none.insert(Worker::open(Arc::clone(&self.project))?),
            };
            worker.transact(job)
        });
        let result = catch_unwind(attempt).unwrap_or_else(|_| {
            self.worker = None;
            Err(Error::bug(&self.project.home.log()))
        });
        *self.project.slow_scan.lock() = None;
        // After a failure it would only fail in turn, and be nudged by that.
        if result.is_ok() {
            self.project.companion.nudge(&self.project);
        }
        result.map_err(|error| match error.code {
            ErrorCode::StoreDamaged => self.salvage(error),
            _ => error,
        })
    }

    fn salvage(&mut self, mut error: Error) -> Error {
        self.project.readers.close();
        self.worker = None;
        self.project.companion.start_over();
        match Store::salvage(&self.project.store, &self.project.root) {
            Ok(outcome) => error.message += &format!(". {outcome}"),
            Err(failure) => return failure,
        }
        error.hint = "Run the command again. `turnback import` reads lost sessions from the agents' transcripts.".into();
        self.project.problems.report(&error);
        error
    }
}
