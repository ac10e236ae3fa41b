//! A lane and its store, as the planner sees them.

use turnback_platform::process;
use turnback_platform::stat::Kind;

use super::Present;
use crate::error::Result;
use crate::store::{ObjectId, Store};
use crate::timeline::{Change, ChangeId};
use crate::workspace::{Lane, LanePath, State};

pub struct Disk<'a> {
    pub lane: &'a Lane,
    pub store: &'a Store,
}

impl Present for Disk<'_> {
    fn state(&self, path: &LanePath) -> State {
        self.lane.state(path)
    }

    fn is_linked(&self, path: &LanePath) -> bool {
        self.lane.stat(path).is_some_and(|stat| stat.linked)
    }

    fn list(&self, folder: &LanePath) -> Option<Vec<LanePath>> {
        let entries = std::fs::read_dir(folder.on_disk(self.lane.root())).ok()?;
        entries.map(|entry| Some(folder.join(entry.ok()?.file_name().as_encoded_bytes()))).collect()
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

    fn may_be_open(&self, path: &LanePath) -> bool {
        self.lane.stat(path).is_some_and(|stat| stat.kind() == Kind::File)
            && process::is_open(&path.on_disk(self.lane.root())) != Some(false)
    }

    fn has_changed_since(&self, path: &LanePath, change: ChangeId) -> Result<bool> {
        let changes = Change::of_path(self.store, path)?;
        Ok(changes.iter().any(|other| other.lane == self.lane.id && other.id >= change))
    }

    fn in_store(&self, state: State) -> Result<State> {
        state.in_store(self.store)
    }

    fn read(&self, content: ObjectId) -> Result<Vec<u8>> {
        self.store.get(content)
    }

    fn keep(&self, content: &[u8]) -> Result<ObjectId> {
        self.store.put(content)
    }
}
