//! How the engine tells of its work, without knowing who listens.

use std::any::Any;

use crate::error::Result;
use crate::store::{Moment, Removal, Store};
use crate::timeline::{Native, Source};
use crate::workspace::LaneId;

/// Works beside one project's writer. Recording and going back never wait for it.
pub trait Companion: Any + Send + Sync {
    /// The writer has committed a job. It must not be held up.
    fn nudge(&self) {}

    /// Another store has taken the place of the one whose ids it remembers.
    fn start_over(&self) {}

    /// If so, the daemon stays.
    fn is_busy(&self) -> bool {
        false
    }

    /// The writer is still there, for its last notes.
    fn stop(&self) {}

    /// Once what has been removed is signed: leaves no trace of it in its own files. It may take long.
    fn purge(&self, _why: Removal) -> Result<()> {
        Ok(())
    }

    /// For one step of signing: adds the notes that follow from a source, before that is signed.
    fn note_maker(&self) -> NoteMaker {
        Box::new(|_, _| Ok(()))
    }

    /// May tell a replay's model of the work that `source` held at `moment`.
    fn brief_replay(
        &self,
        _store: &Store,
        _native: &mut Native,
        _source: LaneId,
        _moment: Moment,
        _now: Moment,
    ) -> Result<()> {
        Ok(())
    }
}

pub type NoteMaker = Box<dyn FnMut(&Store, Source) -> Result<()>>;

/// For an engine that runs alone.
impl Companion for () {}
