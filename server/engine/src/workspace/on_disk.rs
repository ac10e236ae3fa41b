//! What the disk says about a lane's path now, beyond its state in the newest snapshot.

use std::fs;
use std::path::Path;

use jiff::Timestamp;
use turnback_platform::folder::Folder;
use turnback_platform::stat::Stat;

use super::programs::is_compiled;
use super::{Lane, LanePath, Skip, State, database};
use crate::time;

impl Lane {
    pub fn stat(&self, path: &LanePath) -> Option<Stat> {
        Stat::at(&path.on_disk(self.root())).ok()
    }

    /// For a folder, or a path that is gone: it was last changed no later than this.
    pub fn last_touched(&self, path: &LanePath) -> Option<Timestamp> {
        let on_disk = path.on_disk(self.root());
        let folder = on_disk.ancestors().find_map(|it| Folder::open_unless_link(it.into()).ok())?;
        folder.changed().ok().map(time::from_system)
    }

    /// Whether the folder that the lane has been moved to differs from the newest snapshot.
    pub fn has_changed_in(&self, folder: &Path) -> bool {
        let has_other_names = |path: &LanePath| {
            let names = fs::read_dir(path.on_disk(folder)).map_or(0, Iterator::count);
            names != self.index().children(path).len()
        };
        has_other_names(&LanePath::ROOT)
            || self.index().tree(&LanePath::ROOT).any(|(path, entry)| match entry.state {
                State::Skipped(_) | State::Protected { why: Skip::InUse, .. } => false,
                State::Folder { .. } => has_other_names(path),
                _ => Stat::at(&path.on_disk(folder)).ok() != Some(entry.stat),
            })
    }

    pub fn is_compiled(&self, path: &LanePath) -> bool {
        self.stat(path).is_some_and(|stat| is_compiled(&path.on_disk(self.root()), stat))
    }

    pub fn is_database(&self, path: &LanePath) -> bool {
        database::is_database(&path.on_disk(self.root()))
    }
}
