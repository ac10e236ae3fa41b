//! Whether the tests passed at a checkpoint, and where they last did.

use turnback_protocol::{Check, EventType};

use super::{Checkpoint, Note, Timeline};
use crate::error::Result;
use crate::store::spelling::Spelled;
use crate::store::{ByName, Store};

impl Checkpoint {
    /// Of the tests that it ran itself.
    pub fn own_check(&self) -> Option<Check> {
        let call = self.call.as_ref()?;
        call.tests.as_ref()?.verdict(call.state.into())
    }

    /// Its own, or else the newest that was recorded for it.
    pub fn check(&self, store: &Store) -> Result<Option<Check>> {
        if let Some(own) = self.own_check() {
            return Ok(Some(own));
        }
        let newest = "checkpoint = ? AND +kind = ? AND step != '' ORDER BY at DESC LIMIT 1";
        let note = Note::select(store, newest, (self.id, ByName(EventType::Check)))?.pop();
        let Some(note) = note else { return Ok(None) };
        Ok(Some(Check { passed: !note.failed, counts: Spelled::read(note.body(store)?.state) }))
    }
}

impl Timeline {
    /// The newest checkpoint at which the tests passed on this session's own files, unless it has
    /// been rolled back.
    pub fn last_green(&self, store: &Store) -> Result<Option<Checkpoint>> {
        let has_checks = "SELECT EXISTS (SELECT 1 FROM checkpoints WHERE run = ? AND (call ->> 'tests' IS NOT NULL
                          OR EXISTS (SELECT 1 FROM notes WHERE checkpoint = checkpoints.id AND +kind = 'check')))";
        for run in self.runs.iter().rev() {
            if !store.value::<bool>(has_checks, [run.id])? {
                continue;
            }
            let mut contents = self.contents(store, run)?;
            let at_head = self.at_head(&contents);
            contents.checkpoints.sort_by_key(|checkpoint| checkpoint.after);
            for checkpoint in contents.checkpoints.into_iter().rev() {
                let is_aside = checkpoint.thread.is_none()
                    && (run.native.is_none() || self.is_at_head(run.id));
                if (is_aside || at_head.contains(&checkpoint.id))
                    && checkpoint.check(store)?.is_some_and(|check| check.passed)
                    && checkpoint.call.iter().flat_map(|call| &call.tests).all(|it| it.vouches())
                    && self.lane_for(store, checkpoint.lane)? == self.session.lane
                {
                    return Ok(Some(checkpoint));
                }
            }
        }
        Ok(None)
    }
}
