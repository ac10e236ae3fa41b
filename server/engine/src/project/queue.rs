//! A project as requests see it: its queue of jobs, and the reads beside that.

mod runner;

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use self::runner::Runner;
use super::{Shared, Worker};
use crate::error::{Error, ErrorCode, Result};
use crate::store::{FindUnreadable, Need, Readers, Room, Store};
use crate::timeline::Session;
use crate::workspace::News;

/// How long a reader waits for the queue before it makes do with what is stored.
const READER_PATIENCE: Duration = Duration::from_secs(5);

/// What the queue does without being asked.
pub struct Duties {
    /// Sets up each new writing connection.
    pub prepare: fn(&Store) -> Result<()>,
    /// The worker's first job.
    pub resume: fn(&mut Worker) -> Result<()>,
    pub unreadable_rows: FindUnreadable,
    /// Learns what no hook tells: before each read, and regularly while an agent works.
    pub catch_up: fn(&mut Worker) -> Result<()>,
    /// Runs a moment after files have changed.
    pub look_for_saves: fn(&mut Worker) -> Result<()>,
    /// Follows each job, and must not take long.
    pub after_job: fn(&Arc<Project>),
    /// Comes before the queue is closed.
    pub before_end: fn(&Arc<Project>),
    /// Comes before whatever undoes or cleans up.
    pub before_repair: fn(&Arc<Project>) -> Result<()>,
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
    /// Something has changed on disk that is worth catching up with at once.
    Changes,
    /// Files have been touched, perhaps by the person.
    Touched,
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
    pub fn room_for_repair(self: &Arc<Self>) -> Result<Room<'_>> {
        if !self.has_history() {
            return Err(Session::none_recorded());
        }
        let room = self.reserve.make_room(Need::Repair);
        (self.duties.before_repair)(self).or_else(|error| self.carry_on_after(error))?;
        Ok(room)
    }

    pub fn has_history(&self) -> bool {
        self.queued.load(Ordering::SeqCst) > 0 || self.store.exists()
    }

    /// Queues a job. Its result arrives once it is committed, and is a problem if nobody receives it.
    pub fn start<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&mut Worker) -> Result<T> + Send + 'static,
    ) -> mpsc::Receiver<Result<T>> {
        self.start_work(|worker| worker.run_job(job))
    }

    /// The same for work that runs its own jobs.
    pub fn start_work<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&mut Worker) -> Result<T> + Send + 'static,
    ) -> mpsc::Receiver<Result<T>> {
        let (reply, result) = mpsc::channel();
        self.enqueue(move |mut runner| {
            let done = runner.attempt(work);
            let is_done = done.is_ok();
            if let Err(mpsc::SendError(Err(error))) = reply.send(done) {
                runner.project.problems.report(error);
            }
            // A hook comes before the feed's threads.
            runner.project.wakeups.note_end_of_job();
            if is_done {
                runner.project.companion.nudge();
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
                let runner = Runner::new(Arc::clone(self));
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
        let catch_up = self.duties.catch_up;
        let caught_up = self.start_work(move |worker| worker.run_unsynced_job(catch_up));
        if let Ok(Err(error)) = caught_up.recv_timeout(READER_PATIENCE) {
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
                if let Err(salvaged) = self.borrow_worker(|_| Err::<(), _>(error))
                    && salvaged.code == ErrorCode::StoreDamaged
                {
                    return Err(salvaged);
                }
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
        if news == News::Files && !crate::testing::counts_writes() {
            let _ = self.queue.send(Message::Touched);
        }
    }

    pub fn is_busy(&self) -> bool {
        self.queued.load(Ordering::SeqCst) > 0
            || self.has_active_run.load(Ordering::SeqCst)
            || self.has_chores.load(Ordering::SeqCst)
            || self.is_on_errand.load(Ordering::SeqCst)
            || self.uncopied.lock().is_being_copied
            || self.companion.is_busy()
    }

    pub fn finish(self: &Arc<Self>) {
        (self.duties.before_end)(self);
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
