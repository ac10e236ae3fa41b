//! Names the paths in a folder that may have changed.

use std::collections::BTreeSet;
use std::sync::Arc;

pub use crate::system::watch::Watcher;

/// Past this, a full scan is cheaper than remembering.
const MAX_DIRTY_PATHS: usize = 100_000;

/// Called on the watcher's thread when there is something new since the paths were last taken.
pub type Wake = Arc<dyn Fn(News) + Send + Sync>;

#[derive(Clone, Copy, PartialEq)]
pub enum News {
    Files,
    /// Git's HEAD has moved, as it does for a commit.
    Head,
}

/// The paths that have been touched, relative to the watched folder.
#[derive(Default)]
pub(crate) struct Dirty {
    paths: BTreeSet<Vec<u8>>,
    lost_track: bool,
}

impl Dirty {
    pub fn add(&mut self, path: Vec<u8>) {
        self.paths.insert(path);
        if self.paths.len() > MAX_DIRTY_PATHS {
            self.lose_track();
        }
    }

    pub fn lose_track(&mut self) {
        *self = Self { paths: BTreeSet::new(), lost_track: true };
    }

    pub fn is_clean(&self) -> bool {
        self.paths.is_empty() && !self.lost_track
    }

    pub fn take(&mut self) -> Option<BTreeSet<Vec<u8>>> {
        let Self { paths, lost_track } = std::mem::take(self);
        (!lost_track).then_some(paths)
    }
}
