//! What a lane's watcher has named since the last snapshot, for a look at it ahead of the next.

use std::collections::BTreeSet;

use super::LanePath;
use super::watch::Watcher;

#[derive(Default)]
pub struct Touched {
    paths: BTreeSet<LanePath>,
    has_lost_track: bool,
    pub has_sources: bool,
}

impl Touched {
    /// Takes in what is new, and returns whether a source may be among that.
    pub fn look(&mut self, watcher: &Watcher, is_source: impl Fn(&LanePath) -> bool) -> bool {
        let new = watcher.take_dirty();
        self.has_lost_track |= new.is_none();
        let has_sources = new.as_ref().is_none_or(|new| new.iter().any(is_source));
        self.has_sources |= has_sources;
        self.paths.extend(new.into_iter().flatten());
        has_sources
    }

    /// All since the last snapshot, or `None` if that is not known.
    pub fn take(&mut self, watcher: &Watcher) -> Option<BTreeSet<LanePath>> {
        let Self { mut paths, has_lost_track, .. } = std::mem::take(self);
        paths.append(&mut watcher.take_dirty()?);
        (!has_lost_track).then_some(paths)
    }
}
