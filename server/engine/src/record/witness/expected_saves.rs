//! The files that an agent which is part of an editor is about to save through that editor.
//!
//! Its file tool only changes the editor's buffer. The save follows, perhaps after the call's end,
//! and the editor reports it like one of the person's. But only theirs are announced beforehand.

use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;

use crate::error::Result;
use crate::store::{Clock, Store};
use crate::time;
use crate::timeline::{Checkpoint, CheckpointId};
use crate::workspace::State;

/// How long after a call's end its save may come. A call that has failed is followed by none.
const SAVING_TIME: Duration = Duration::from_secs(10);

/// A snapshot may come long after the save that it finds.
const KEPT_FOR: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct ExpectedSaves(Vec<ExpectedSave>);

#[derive(Clone)]
pub struct ExpectedSave {
    pub call: CheckpointId,
    /// Its real path.
    pub file: PathBuf,
    /// The buffer also holds what the person has typed.
    pub is_mixed: bool,
    /// What a snapshot has found saved.
    pub found: Option<State>,
    /// The call's end, once that has been seen.
    ended: Option<Timestamp>,
}

impl ExpectedSave {
    pub fn is_in_time(&self, written: Timestamp) -> bool {
        self.ended.is_none_or(|ended| written <= ended + SAVING_TIME)
    }
}

impl ExpectedSaves {
    /// It takes the place of an earlier call's, whose own edit may be all that is unsaved.
    pub fn expect(&mut self, call: CheckpointId, file: PathBuf, is_unsaved: bool) {
        let earlier = self.0.extract_if(.., |it| it.file == file).last();
        let is_awaited = |it: &ExpectedSave| it.found.is_none() && it.is_in_time(time::now());
        let is_mixed = is_unsaved && earlier.filter(is_awaited).is_none_or(|it| it.is_mixed);
        self.0.push(ExpectedSave { call, file, is_mixed, found: None, ended: None });
    }

    pub fn note_end(&mut self, call: CheckpointId) {
        for expected in self.0.iter_mut().filter(|it| it.call == call) {
            expected.ended.get_or_insert_with(time::now);
        }
    }

    /// The person is about to save it. A call that still runs may have changed the buffer by then.
    pub fn note_announcement(&mut self, file: &Path) {
        self.0.retain(|it| it.file != file || (it.ended.is_none() && it.found.is_none()));
        self.0.iter_mut().filter(|it| it.file == file).for_each(|it| it.is_mixed = true);
    }

    pub fn note_found(&mut self, file: &Path, state: State) {
        self.0.iter_mut().filter(|it| it.file == file).for_each(|it| it.found = Some(state));
    }

    pub fn has_found(&self, file: &Path, state: State) -> bool {
        self.0.iter().any(|it| it.file == file && it.found == Some(state))
    }

    /// Each with its call, as that is stored now.
    pub fn all(&mut self, store: &Store, clock: &Clock) -> Result<Vec<(ExpectedSave, Checkpoint)>> {
        self.0.retain(|it| it.ended.is_none_or(|ended| time::now() < ended + KEPT_FOR));
        let mut all = Vec::new();
        for expected in &mut self.0 {
            // The call may have been forgotten.
            let Some(call) = Checkpoint::select(store, "id = ?", [expected.call])?.pop() else {
                continue;
            };
            if !call.is_unfinished() {
                expected.ended.get_or_insert(clock.time_of(call.after));
            }
            all.push((expected.clone(), call));
        }
        Ok(all)
    }
}
