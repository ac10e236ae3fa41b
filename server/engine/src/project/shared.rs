//! What a project's jobs and the threads beside them both see.

use std::any::Any;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, ReentrantMutex};

use super::settled::Settled;
use super::uncopied::Uncopied;
use super::wakeups::Wakeups;
use super::{Companion, Editors, Problems};
use crate::home::Home;
use crate::store::{Clock, Lease, Reserve};
use crate::workspace::Mirrors;

pub struct Shared {
    /// The main checkout, or the plain folder.
    pub root: PathBuf,
    pub store: PathBuf,
    /// No other daemon opens the store while this one has it.
    pub lease: Lease,
    pub home: Home,
    pub clock: Clock,
    pub reserve: Arc<Reserve>,
    pub problems: Arc<Problems>,
    pub editors: Arc<Editors>,
    pub companion: Box<dyn Companion>,
    /// Held by a flow that makes or removes a lane, or cleans the store. No job waits for it.
    pub flow_lock: ReentrantMutex<()>,
    pub wakeups: Wakeups,
    /// A call waits for permission, so every change on disk is worth a snapshot.
    pub wants_changes: AtomicBool,
    pub has_active_run: AtomicBool,
    /// A first snapshot has left files unread, and no thread has been started for them.
    pub has_unread: AtomicBool,
    /// How many jobs wait for their turn.
    pub(super) waiting_jobs: AtomicUsize,
    pub settled: Settled,
    pub uncopied: Mutex<Uncopied>,
    /// Held while a repository's mirror is brought up to date. No job waits for it.
    pub mirror_lock: Mutex<()>,
    /// Held while a batch of small files is copied, so that no two threads read the same ones.
    pub small_copies_lock: Mutex<()>,
    /// Held while a batch is read of the files that a first snapshot has left. No job waits for it.
    pub reading_lock: Mutex<()>,
    /// The identity of the main folder, when it was last found to be this project's.
    pub(super) folder: Mutex<Option<(u64, i64)>>,
    /// What recording remembers beside the store. Only that module knows its type.
    pub(crate) sightings: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl Shared {
    pub fn mirrors(&self) -> Mirrors {
        Mirrors::new(&self.store, &self.root)
    }

    /// If so, a long task should end its step.
    pub fn has_waiting_job(&self) -> bool {
        self.waiting_jobs.load(Ordering::SeqCst) > 0
    }
}
