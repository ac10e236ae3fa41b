//! A lane and its store, as the planner sees them.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use turnback_platform::process;
use turnback_platform::stat::Kind;

use super::Present;
use crate::error::Result;
use crate::store::{ObjectId, Store};

use crate::workspace::{Commits, Lane, LanePath, Skip, State, database};

/// What the system adds to the path of an open file once that has been deleted.
const DELETED_ENDING: &str = " (deleted)";

pub struct Disk<'a> {
    pub lane: &'a Lane,
    pub store: &'a Store,
    /// The `.git` that go before any file is written.
    pub going: Vec<LanePath>,
    /// The copies that the plan has asked for, and the store lacks.
    pub missing: RefCell<BTreeSet<ObjectId>>,
    writers: OnceCell<HashMap<PathBuf, (u32, String)>>,
    stashed: OnceCell<BTreeSet<LanePath>>,
}

impl<'a> Disk<'a> {
    pub fn new(lane: &'a Lane, store: &'a Store) -> Self {
        let (going, missing, writers, stashed) = Default::default();
        Self { lane, store, going, missing, writers, stashed }
    }
}

impl Present for Disk<'_> {
    fn state(&self, path: &LanePath) -> State {
        self.lane.state(path)
    }

    fn is_committed(&self, path: &LanePath) -> Result<bool> {
        let Some(git) = Commits::open(self.lane.root()) else { return Ok(false) };
        let entry = git.head().commit.and_then(|head| git.entry(&head, path));
        git.version(entry).map_or(Ok(false), |version| version.is(self.store, self.state(path)))
    }

    fn is_stashed(&self, path: &LanePath) -> bool {
        let read =
            || Commits::open(self.lane.root()).map(|git| git.stashed_paths()).unwrap_or_default();
        self.stashed.get_or_init(read).contains(path)
    }

    fn is_linked(&self, path: &LanePath) -> bool {
        self.lane.stat(path).is_some_and(|stat| stat.linked)
    }

    fn list(&self, folder: &LanePath) -> Option<Vec<LanePath>> {
        let entries = std::fs::read_dir(folder.on_disk(self.lane.root())).ok()?;
        let paths =
            entries.map(|entry| Some(folder.join(entry.ok()?.file_name().as_encoded_bytes())));
        paths.filter(|path| !path.as_ref().is_some_and(|it| self.going.contains(it))).collect()
    }

    fn exists(&self, path: &LanePath) -> bool {
        self.lane.stat(path).is_some()
    }

    fn is_ignored(&self, path: &LanePath) -> bool {
        self.lane.is_ignored(path)
    }

    fn is_made_again(&self, path: &LanePath) -> bool {
        path.is_made_again() || self.lane.is_compiled(path)
    }

    fn is_database(&self, path: &LanePath) -> bool {
        self.lane.is_database(path)
    }

    fn is_data(&self, path: &LanePath) -> bool {
        match self.lane.state(path) {
            State::Protected { why, .. } => {
                why != Skip::TooLarge && (self.lane.is_loose(path) || self.lane.is_ignored(path))
            }
            State::File { .. } | State::Skipped(_) => false,
            _ => self.lane.is_among_data(path) || (self.lane.is_loose(path) && path.is_outside()),
        }
    }

    fn writer_of(&self, path: &LanePath) -> Option<String> {
        let writers = self.writers.get_or_init(process::open_for_writing);
        writers
            .get(&path.on_disk(self.lane.root()))
            .map(|(pid, name)| format!("{name} (process {pid})"))
    }

    fn writer_of_deleted(&self, path: &LanePath) -> Option<String> {
        self.writer_of(&path.with_ending(DELETED_ENDING))
    }

    fn are_alike(&self, path: &LanePath, one: State, other: State) -> Result<bool> {
        if !one.is_file() || !other.is_file() || one.permissions() != other.permissions() {
            return Ok(false);
        }
        if self.is_database(path) {
            let rows = database::digest(self.store, one);
            return Ok(rows.is_some() && rows == database::digest(self.store, other));
        }
        if !one.is_protected() && !other.is_protected() {
            return Ok(false);
        }
        let read = one.as_read(self.store)?;
        Ok(read.is_file() && read == other.as_read(self.store)?)
    }

    fn holds_database(&self, state: State) -> bool {
        state.is_file() && database::is_stored_in(self.store, state)
    }

    fn may_be_open(&self, path: &LanePath) -> bool {
        self.lane.stat(path).is_some_and(|stat| stat.kind() == Kind::File)
            && process::is_open(&path.on_disk(self.lane.root())) != Some(false)
    }

    fn in_store(&self, state: State) -> Result<State> {
        let stored = state.in_store(self.store)?;
        self.missing
            .borrow_mut()
            .extend(state.copy().filter(|_| stored == State::Skipped(Skip::NotCopied)));
        Ok(stored)
    }

    fn read(&self, content: ObjectId) -> Result<Vec<u8>> {
        self.store.get(content)
    }

    fn keep(&self, content: &[u8]) -> Result<ObjectId> {
        self.store.put(content)
    }
}
