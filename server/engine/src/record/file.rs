//! One file that a person asks about, with the snapshot brought up to date if it is behind.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::project::Place;
use crate::store::{ObjectId, Store};
use crate::workspace::{
    Depth, LaneId, LanePath, LaneRow, Location, Skip, State, resolve, resolve_above, unspell,
};

pub struct File {
    /// `None` where nothing has been recorded.
    pub lane: Option<LaneId>,
    pub path: LanePath,
    pub on_disk: PathBuf,
}

impl Place {
    /// The file that a symlink leads to.
    pub fn target_of(&self, spelled: &str) -> Result<File> {
        self.current(resolve(&self.root.join(unspell(spelled))))
    }

    /// A symlink means itself.
    pub fn file(&self, spelled: &str) -> Result<File> {
        self.current(resolve_above(&self.root.join(unspell(spelled))))
    }

    fn current(&self, on_disk: PathBuf) -> Result<File> {
        let (file, state) = self.project.read(|store| {
            let lane = self.lane_holding(store, &on_disk)?;
            let root = lane.as_ref().map_or(&self.root, |lane| &lane.root);
            let path = LanePath::new(on_disk.strip_prefix(root).unwrap_or(&on_disk));
            let recorded = lane.as_ref().filter(|lane| lane.since.is_some());
            let state = recorded.map(|lane| LaneRow::state(store, lane.id, &path)).transpose()?;
            Ok((File { lane: lane.map(|lane| lane.id), path, on_disk }, state))
        })?;
        let may_be_unread = state == Some(State::Skipped(Skip::NotCopied));
        if may_be_unread {
            crate::protect::read_the_rest(&self.project)?;
        }
        let is_behind = may_be_unread || state.is_some_and(|state| differs(state, &file.on_disk));
        // Only a snapshot can tell whose the difference is.
        if let Some(lane) = file.lane.filter(|_| is_behind) {
            self.project.run(move |worker| worker.snapshot(lane, Depth::Watched))?;
        }
        Ok(file)
    }

    /// Another lane of the project if the file lies in one, or else this one.
    fn lane_holding(&self, store: &Store, file: &Path) -> Result<Option<LaneRow>> {
        let own = file.parent().and_then(|folder| Location::of(folder).ok());
        let own = own.map(|own| LaneRow::find(store, &own.root)).transpose()?.flatten();
        own.map_or_else(|| LaneRow::find(store, &self.root), |own| Ok(Some(own)))
    }
}

pub fn differs(state: State, on_disk: &Path) -> bool {
    let metadata = fs::symlink_metadata(on_disk).ok();
    match state {
        State::File { content, .. } if metadata.as_ref().is_some_and(fs::Metadata::is_file) => {
            fs::File::open(on_disk).and_then(ObjectId::of_stream).ok() != Some(content)
        }
        State::Absent => metadata.is_some(),
        State::Skipped(_) | State::Protected { .. } => false,
        _ => true,
    }
}
