//! The protected files and repositories that a snapshot has seen, and that are still to be copied.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::config::Capture;
use crate::store::{ObjectId, Parts};
use crate::workspace::{LaneId, LanePath, Original, ProtectedFile, ProtectedNews};

/// A file that the person's programs keep rewriting is copied no more often than this allows.
const REPEATED_BYTES_PER_SECOND: f64 = 2e7;

#[derive(Default)]
pub struct Uncopied {
    files: HashMap<ObjectId, Waiting>,
    /// Those that have not been tried, in the order in which they are.
    queue: BTreeSet<(Rank, u64, ObjectId)>,
    /// Those that nobody has tried to hold open during this run.
    unheld: Vec<ObjectId>,
    held: usize,
    /// Of all the protected files that are on disk, copied or not.
    bytes: HashMap<LaneId, u64>,
    /// Of those that are not.
    waiting_bytes: u64,
    reflinked: HashMap<ObjectId, u64>,
    /// Each with whether it is to be protected.
    pub repositories: HashMap<PathBuf, (Original, bool)>,
    /// At the last snapshot.
    pub is_command_running: bool,
    pub rules: Capture,
    /// How many bytes have been copied since the last clean-up.
    pub copied_bytes: u64,
    /// A thread is copying behind the agent.
    pub is_being_copied: bool,
}

#[derive(Clone)]
pub struct Waiting {
    pub file: ProtectedFile,
    /// Through this it can be read after it has been deleted or moved.
    pub held: Option<Arc<File>>,
    /// Its path no longer has it.
    pub is_gone: bool,
    pub not_before: Instant,
    lane: LaneId,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Gone,
    Database,
    Other,
}

impl Waiting {
    fn place(&self) -> (Rank, u64, ObjectId) {
        let rank = match self.file.path.is_named_like_a_database() {
            _ if self.is_gone => Rank::Gone,
            true => Rank::Database,
            false => Rank::Other,
        };
        (rank, self.file.stat.size, self.file.copy)
    }
}

impl Uncopied {
    /// `copies` are those that the store has, for a lane's first news.
    pub fn note(
        &mut self,
        lane: LaneId,
        news: ProtectedNews,
        copies: &HashMap<ObjectId, Parts>,
        is_in_call: bool,
    ) {
        if news.is_first {
            self.bytes.remove(&lane);
            self.remove_where(|it| it.lane == lane && !it.is_gone);
        }
        let mut replaced = BTreeSet::new();
        for file in news.removed {
            self.bytes
                .entry(lane)
                .and_modify(|bytes| *bytes = bytes.saturating_sub(file.stat.size));
            self.reflinked.remove(&file.copy);
            if let Some(held) = self.remove(file.copy).filter(|it| it.held.is_some()) {
                self.add(Waiting { is_gone: true, ..held });
            }
            replaced.insert(file.path);
        }
        for file in news.added {
            *self.bytes.entry(lane).or_default() += file.stat.size;
            if let Some(parts) = copies.get(&file.copy) {
                self.note_parts(file.copy, parts);
                continue;
            }
            let is_repeat = !is_in_call && replaced.contains(&file.path);
            let pause =
                if is_repeat { file.stat.size as f64 / REPEATED_BYTES_PER_SECOND } else { 0.0 };
            let not_before = Instant::now() + Duration::from_secs_f64(pause);
            self.add(Waiting { file, held: None, is_gone: false, not_before, lane });
        }
        let repositories = news.repositories.into_iter();
        self.repositories.extend(repositories.map(|it| (it.0.folder.clone(), it)));
    }

    pub fn get(&self, copy: ObjectId) -> Option<&Waiting> {
        self.files.get(&copy)
    }

    pub fn all(&self) -> impl Iterator<Item = &Waiting> {
        self.files.values()
    }

    /// What has gone, then databases, then the rest, each from the smallest.
    pub fn queued(&self) -> impl Iterator<Item = &Waiting> {
        self.queue.iter().map(|(.., copy)| &self.files[copy])
    }

    /// How much of the budget the files on disk have used. A reflink takes no room.
    pub fn spent_bytes(&self) -> u64 {
        let free = self.waiting_bytes + self.reflinked.values().sum::<u64>();
        self.bytes.values().sum::<u64>().saturating_sub(free)
    }

    pub fn note_copy(&mut self, copy: ObjectId, parts: &Parts) {
        let Some(done) = self.remove(copy) else { return };
        self.copied_bytes += done.file.stat.size;
        if !done.is_gone {
            self.note_parts(copy, parts);
        }
    }

    /// It is copied only if it is asked for, or once it has gone.
    pub fn put_off(&mut self, copy: ObjectId) {
        if let Some(waiting) = self.files.get(&copy) {
            self.queue.remove(&waiting.place());
        }
    }

    pub fn remove(&mut self, copy: ObjectId) -> Option<Waiting> {
        let waiting = self.files.remove(&copy)?;
        self.queue.remove(&waiting.place());
        self.held -= usize::from(waiting.held.is_some());
        self.waiting_bytes -= if waiting.is_gone { 0 } else { waiting.file.stat.size };
        Some(waiting)
    }

    pub fn forget(&mut self, top: &LanePath) {
        self.remove_where(|it| it.file.path.below(top).is_some());
    }

    pub fn take_unheld(&mut self) -> Vec<ObjectId> {
        std::mem::take(&mut self.unheld)
    }

    /// Keeps at most `limit` files open. Returns whether this one is.
    pub fn hold(&mut self, copy: ObjectId, limit: usize) -> bool {
        let Some(waiting) = self.files.get_mut(&copy) else { return true };
        if waiting.held.is_none() && self.held < limit {
            waiting.held = turnback_platform::file::hold(&waiting.file.on_disk).map(Arc::new);
            self.held += usize::from(waiting.held.is_some());
        }
        waiting.held.is_some()
    }

    /// Closes the files that are still in their places, for when no agent works.
    pub fn let_go(&mut self) {
        if self.held == 0 {
            return;
        }
        for waiting in self.files.values_mut().filter(|it| !it.is_gone) {
            self.held -= usize::from(waiting.held.take().is_some());
        }
        self.unheld = self.files.keys().copied().collect();
    }

    fn note_parts(&mut self, copy: ObjectId, parts: &Parts) {
        if let Parts::Reflink { bytes } = parts {
            self.reflinked.insert(copy, *bytes);
        }
    }

    fn add(&mut self, waiting: Waiting) {
        let copy = waiting.file.copy;
        self.remove(copy);
        self.queue.insert(waiting.place());
        self.held += usize::from(waiting.held.is_some());
        self.waiting_bytes += if waiting.is_gone { 0 } else { waiting.file.stat.size };
        if self.unheld.len() > 2 * self.files.len() {
            self.unheld.retain(|copy| self.files.contains_key(copy));
        }
        self.unheld.push(copy);
        self.files.insert(copy, waiting);
    }

    fn remove_where(&mut self, goes: impl Fn(&Waiting) -> bool) {
        let going: Vec<_> = self.all().filter(|it| goes(it)).map(|it| it.file.copy).collect();
        going.into_iter().for_each(|copy| drop(self.remove(copy)));
    }
}
