//! What the daemon sees beside the store, and needs to tell whose a change is.
//!
//! It is kept in memory only. Without it, more of what a background command may have done is uncertain.

mod endings;
pub mod expected_saves;
mod lingering;
mod other_editors;
pub mod placeholders;
pub mod saves;
pub mod uncaptured;

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use jiff::Timestamp;
use parking_lot::Mutex;

use self::endings::Endings;
use self::expected_saves::ExpectedSaves;
use self::lingering::Lingering;
pub use self::lingering::Stage;
use self::other_editors::{OtherEditors, is_copy};
use self::saves::Saves;
use crate::error::Result;
use crate::project::Shared;
use crate::store::Store;
use crate::timeline::owner::{EditorWrite, Save};
use crate::timeline::{
    CallState, Checkpoint, CheckpointId, Native, Run, RunId, Session, SessionId,
};
use crate::workspace::{Difference, Lane, LaneId, LanePath, Origin, Snapshot, State};

#[derive(Default)]
pub struct Sightings {
    pub endings: Endings,
    pub lingering: Mutex<Lingering>,
    pub saves: Mutex<Saves>,
    pub expected_saves: Mutex<ExpectedSaves>,
    /// What each lane's ignored folders hold, and the run in which that was looked for.
    pub hidden_data: Mutex<HashMap<LaneId, (RunId, uncaptured::HiddenData)>>,
    pub other_editors: Mutex<OtherEditors>,
}

impl Shared {
    pub fn sightings(&self) -> &Sightings {
        let sightings = self.sightings.get_or_init(|| Box::new(Sightings::default()));
        sightings.downcast_ref().expect("nothing else is put there")
    }
}

pub fn agent_processes(store: &Store) -> Result<Vec<u32>> {
    Ok(Native::all_open(store)?.iter().filter_map(|it| it.process).map(|it| it.pid).collect())
}

/// The sightings as they bear on one snapshot.
pub struct Witness<'a> {
    pub project: &'a Shared,
    pub store: &'a Store,
    pub lane: &'a Lane,
    /// The files whose swap, lock or backup files were touched.
    edited: BTreeSet<LanePath>,
    new_files: usize,
    /// The sessions that may be changing files in the lane.
    pub working: Vec<SessionId>,
    /// The lane's calls that have answered, and may still have a process.
    pub lingering: Vec<Checkpoint>,
    ends: HashMap<CheckpointId, Timestamp>,
    /// Set once the editors' processes have been looked at.
    sampled: OnceCell<()>,
}

impl<'a> Witness<'a> {
    pub fn new(
        project: &'a Shared,
        store: &'a Store,
        lane: &'a Lane,
        calls: &[Checkpoint],
        snapshot: &mut Snapshot,
    ) -> Result<Self> {
        let sightings = project.sightings();
        let (mut lingering, mut ends) = (Vec::new(), HashMap::new());
        for (call, end) in sightings.lingering.lock().calls(store, lane)? {
            ends.extend(end.map(|end| (call.id, end)));
            lingering.push(call);
        }
        let mut working = Session::working_in(store, lane.id)?;
        if !lingering.is_empty() {
            // Where a session's background commands are known, they are judged one by one.
            let active = Run::all_active(store)?;
            working.retain(|&session| {
                active.iter().any(|run| run.session == session)
                    || lingering.iter().all(|call| call.session != session)
            });
        }
        lingering.retain(|call| !call.is(CallState::is_open));
        for call in calls {
            ends.extend(sightings.endings.over_by(store, call)?.map(|end| (call.id, end)));
        }
        let (edited, sampled) = (std::mem::take(&mut snapshot.edited), OnceCell::new());
        let is_new_file =
            |it: &&Difference| it.before == State::Absent && it.after.content().is_some();
        let new_files = snapshot.differences.iter().filter(is_new_file).count();
        Ok(Self { project, store, lane, edited, new_files, working, lingering, ends, sampled })
    }

    /// When a call was over, if that is known and not in its checkpoint.
    pub fn end_of(&self, call: &Checkpoint) -> Option<Timestamp> {
        self.ends.get(&call.id).copied()
    }

    /// The latest that the change can have happened.
    pub fn latest_time(&self, difference: &Difference) -> Timestamp {
        let last_touched = || self.lane.last_touched(&difference.path);
        difference.written.or_else(last_touched).unwrap_or(Timestamp::MAX)
    }

    pub fn save(&self, difference: &Difference) -> Option<Save> {
        let file = difference.path.on_disk(self.lane.root());
        self.project.sightings().saves.lock().of(&file, difference.after)
    }

    pub fn editor_write(&self, difference: &Difference) -> Option<EditorWrite> {
        let Difference { path, before, after, origin, written, .. } = difference;
        let has_swap_file = self.edited.contains(path);
        if *after == State::Absent {
            // An editor may put the old file aside for the moment that it takes to write the new one.
            let is_aside =
                has_swap_file && self.lane.state(&path.with_ending("~")).skip().is_some();
            return is_aside.then_some(EditorWrite::Likely);
        }
        // A swap file also moves with its folder.
        let is_new_text = after.is_file()
            && (before.content(), before.copy()) != (after.content(), after.copy())
            && !matches!(origin, Origin::Renamed(_));
        if !is_new_text || has_swap_file {
            return is_new_text.then_some(EditorWrite::Likely);
        }
        let mut editors = self.project.sightings().other_editors.lock();
        self.sampled
            .get_or_init(|| editors.sample(&agent_processes(self.store).unwrap_or_default()));
        let (root, time) = (self.lane.root(), (*written)?);
        let size = self.lane.stat(path).map_or(0, |stat| stat.size);
        if editors.wrote_open_file(&path.on_disk(root), size, time) {
            return Some(EditorWrite::Likely);
        }
        let is_new = *before == State::Absent;
        // Among many new files only a copy is doubted, or a script's would be for every key pressed.
        let may_be_saved_from = |open: &HashSet<PathBuf>| {
            let text = || after.bytes_or_empty(self.store);
            is_new && (self.new_files <= 3 || open.iter().any(|file| is_copy(&text(), file)))
        };
        let signs = if is_new { EditorWrite::PerhapsSavedAs } else { EditorWrite::Likely };
        editors.wrote_other_file(root, size, time, may_be_saved_from).then_some(signs)
    }
}
