//! Work around the code that may take long: commands, merges and the network.
//!
//! Each follower has a thread of its own. It reads beside the project's worker, and gives the worker
//! nothing but finished notes to store. So no hook ever waits for it.

mod automations;
mod conflicts;
mod gh;
mod indexing;
mod lanes;
mod links;
mod packs;
mod program;
mod pull_requests;
mod simulate;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;
use turnback_engine::config::Config;
use turnback_engine::error::{Error, Result};
use turnback_engine::project::{Companion, NoteMaker, Project, configuration};
use turnback_engine::store::{Moment, Removal, Store};
use turnback_engine::timeline::{Checkpoint, Native, Note};
use turnback_engine::workspace::LaneId;
use turnback_engine::{testing, time};
use turnback_protocol::Section;

pub use self::conflicts::{dismiss_conflict, open_conflict};
use crate::index::Index;
use crate::notes::{Deriver, Draft};

/// Lets a burst of hooks pass.
const SETTLING_TIME: Duration = Duration::from_millis(250);

/// For a note that is to get the time at which it is stored.
const NOW: Moment = Moment(0);

trait Follower: Send {
    /// Called soon after the worker has done anything, and when it has asked to be.
    fn round(&mut self, project: &Arc<Project>, config: &Config) -> Result<Next>;

    /// The daemon is about to end.
    fn stop(&mut self, _project: &Arc<Project>) -> Result<()> {
        Ok(())
    }
}

type NewFollower = fn(Moment) -> Box<dyn Follower>;

#[derive(Clone, Copy, PartialEq)]
enum Next {
    OnNews,
    /// Something is under way, for which the daemon stays.
    Soon,
    /// The same, without a pause.
    AtOnce,
    /// Or on news.
    After(Duration),
    /// On news, but no sooner.
    Rest(Duration),
}

pub struct Background {
    project: Weak<Project>,
    /// What happened before this is no news. When it moves, the followers begin anew.
    since: Mutex<Timestamp>,
    threads: Mutex<Vec<(SyncSender<()>, JoinHandle<()>)>>,
    stopping: AtomicBool,
    busy: AtomicUsize,
}

impl Background {
    pub fn for_project(project: Weak<Project>) -> Box<dyn Companion> {
        let (threads, busy) = Default::default();
        let (since, stopping) = (time::now().into(), testing::counts_writes().into());
        Box::new(Self { project, since, threads, stopping, busy })
    }

    fn of(project: &Project) -> &Self {
        let companion: &dyn std::any::Any = &*project.companion;
        companion.downcast_ref().expect("the daemon gives every project this companion")
    }

    fn wake_followers(&self) {
        for (nudge, _) in self.threads.lock().iter() {
            // A full channel holds a nudge already.
            let _ = nudge.try_send(());
        }
    }

    fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::SeqCst)
    }
}

impl Companion for Background {
    fn note_maker(&self) -> NoteMaker {
        let mut deriver = Deriver::default();
        Box::new(move |store, source| deriver.derive(store, source))
    }

    fn brief_replay(
        &self,
        store: &Store,
        native: &mut Native,
        source: LaneId,
        moment: Moment,
        now: Moment,
    ) -> Result<()> {
        packs::give_pack(store, native, source, moment, now)
    }

    fn purge(&self, why: Removal) -> Result<()> {
        self.project.upgrade().map_or(Ok(()), |project| Index::of(&project).purge(&project, why))
    }

    fn start_over(&self) {
        *self.since.lock() = time::now();
    }

    fn nudge(&self) {
        let Some(project) = &self.project.upgrade() else { return };
        let mut threads = self.threads.lock();
        if threads.is_empty() && !self.is_stopping() {
            let followers: [NewFollower; 4] = [
                |_| Box::new(indexing::Indexing::default()),
                |since| Box::new(automations::Automations::new(since)),
                |_| Box::new(lanes::Lanes::default()),
                |_| Box::new(pull_requests::PullRequests::default()),
            ];
            threads.extend(followers.map(|follower| {
                let ((nudge, news), project) = (sync_channel(1), Arc::clone(project));
                (nudge, thread::spawn(move || follow(follower, &project, &news)))
            }));
        }
        drop(threads);
        self.wake_followers();
    }

    fn is_busy(&self) -> bool {
        self.busy.load(Ordering::SeqCst) > 0
    }

    fn stop(&self) {
        self.stopping.store(true, Ordering::SeqCst);
        let threads = std::mem::take(&mut *self.threads.lock());
        let threads: Vec<_> = threads.into_iter().map(|(_, thread)| thread).collect();
        threads.into_iter().for_each(|thread| drop(thread.join()));
    }
}

fn follow(new_follower: NewFollower, project: &Arc<Project>, news: &Receiver<()>) {
    let (mut next, busy) = (Next::OnNews, &Background::of(project).busy);
    let is_busy = |next| matches!(next, Next::Soon | Next::AtOnce);
    let mut began = *Background::of(project).since.lock();
    let mut follower = new_follower(project.clock.moment_at(began));
    while wait(news, next).is_some() {
        let since = *Background::of(project).since.lock();
        if since != began {
            (began, follower) = (since, new_follower(project.clock.moment_at(since)));
        }
        let config = configuration(&project.home);
        let round = catch_unwind(AssertUnwindSafe(|| follower.round(project, &config)));
        let round = round.unwrap_or_else(|_| Err(Error::bug(&project.home.log())));
        let last = next;
        next = round.unwrap_or_else(|error| {
            // The worker reports a store that has been removed.
            if project.store.exists() {
                project.problems.report_once(error);
            }
            // A failure must not end the watch over a command that is running.
            if last == Next::Soon { Next::Soon } else { Next::OnNews }
        });
        busy.fetch_add(is_busy(next).into(), Ordering::SeqCst);
        busy.fetch_sub(is_busy(last).into(), Ordering::SeqCst);
    }
    follower.stop(project).unwrap_or_else(|error| project.problems.report(error));
}

/// `None` once the daemon is stopping.
fn wait(news: &Receiver<()>, next: Next) -> Option<()> {
    let until = |deadline: Instant| match news
        .recv_timeout(deadline.saturating_duration_since(Instant::now()))
    {
        Err(RecvTimeoutError::Disconnected) => None,
        heard => Some(heard.is_ok()),
    };
    let mut pause = SETTLING_TIME;
    match next {
        Next::Soon => {}
        Next::AtOnce => pause = Duration::ZERO,
        Next::OnNews => news.recv().ok()?,
        Next::After(time) => until(Instant::now() + time).map(drop)?,
        Next::Rest(time) => pause = news.recv().ok().map(|()| pause.max(time))?,
    }
    let deadline = Instant::now() + pause;
    while until(deadline)? {}
    Some(())
}

/// Stores notes, and returns whether it did. `seen` is the count of removals when they were worked
/// out. If the person has forgotten or dismissed something since, they would undo that.
fn record(project: &Arc<Project>, drafts: Vec<Draft>, seen: Option<i64>) -> Result<bool> {
    if drafts.is_empty() {
        return Ok(true);
    }
    project.run(move |worker| {
        if seen.is_some_and(|seen| Note::count_removals(worker.store()).ok() != Some(seen)) {
            return Ok(false);
        }
        for (mut note, body) in drafts {
            if note.at == NOW {
                note.at = worker.tick();
            }
            let checkpoint = note.checkpoint.map(|id| Checkpoint::with_id(worker.store(), id));
            if checkpoint.transpose()?.flatten().is_none_or(|it| Some(it.session) != note.session) {
                (note.session, note.run, note.checkpoint) = (None, None, None);
            }
            note.insert(worker.store(), &body)?;
        }
        Ok(true)
    })
}

/// What a follower has left in its note. `None` for a note that came from outside.
fn state_of<T: serde::de::DeserializeOwned>(store: &Store, note: &Note) -> Option<T> {
    serde_json::from_value(note.body(store).ok()?.state).ok()
}

fn text_section(title: &str, text: &str) -> Section {
    let text = (!text.trim().is_empty()).then(|| text.into());
    Section { text, ..Section::titled(title) }
}
