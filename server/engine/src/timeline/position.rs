//! Where a conversation stands.

use serde::{Deserialize, Serialize};

use super::{CheckpointId, ContextEditId, RunId};

/// A place in a conversation: everything that leads to a run, and that run up to a checkpoint.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub run: RunId,
    /// `None` is the whole run, also what has yet to be read from its transcript.
    pub through: Option<CheckpointId>,
    /// Made at this place. It also holds in the runs that go on from here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edit: Option<ContextEditId>,
}

impl Position {
    pub fn end_of(run: RunId) -> Self {
        Self::at(run, None)
    }

    pub fn at(run: RunId, through: Option<CheckpointId>) -> Self {
        Self { run, through, edit: None }
    }
}
