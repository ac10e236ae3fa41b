//! The loose paths that are protected because a command names them.
//!
//! A command may name thousands, and no watcher sees them. So they are looked at only while it runs,
//! and when going back is about them.

use std::collections::{BTreeSet, HashSet};

use super::index::Index;
use super::{LanePath, State};

#[derive(Default)]
pub struct Followed {
    /// For the next snapshot, and for those after it until [`Self::let_rest`].
    next: BTreeSet<LanePath>,
    awake: BTreeSet<LanePath>,
    resting: HashSet<LanePath>,
}

impl Followed {
    /// For a lane that has just been loaded. What a file tool has named is looked at all the time.
    pub fn of(index: &Index) -> Self {
        let mut resting: HashSet<_> = index.loose().cloned().collect();
        for path in index.loose().filter(|path| matches!(index.state(path), State::File { .. })) {
            for path in path.ancestors().chain([path.clone()]) {
                resting.remove(&path);
            }
        }
        Self { resting, ..Self::default() }
    }

    pub fn add(&mut self, path: LanePath) {
        let above =
            Vec::from_iter(path.ancestors().take_while(|folder| !self.next.contains(folder)));
        self.next.extend(above.into_iter().chain([path]));
    }

    pub fn begin_snapshot(&mut self) {
        self.awake.append(&mut self.next);
    }

    /// Returns `false`, and lets none rest, while some wait for their first snapshot.
    pub fn let_rest(&mut self) -> bool {
        if self.next.is_empty() {
            self.resting.extend(std::mem::take(&mut self.awake));
        }
        self.next.is_empty()
    }

    pub fn has(&self, path: &LanePath) -> bool {
        self.awake.contains(path) || self.resting.contains(path)
    }

    pub fn awake(&self) -> impl Iterator<Item = &LanePath> {
        self.awake.iter()
    }
}
