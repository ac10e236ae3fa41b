//! How a conversation differs from the plain line of its runs.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{CheckpointId, ContextEditId, Position, RunId};
use crate::error::{Context, Result};
use crate::store::{Json, ObjectId, Store};

/// It holds from its position on, until a later one replaces it. Stored as JSON.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ContextEdit {
    pub dropped: BTreeSet<CheckpointId>,
    /// Dropped once and kept again. Reasoning that was signed in between has not seen them.
    pub restored: BTreeSet<CheckpointId>,
    pub seed: Option<Seed>,
    /// The estimated size of the context just after the edit.
    pub tokens: u64,
}

/// Text that stands in for the first runs: a handover from another agent, or a brief.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Seed {
    /// The last of those runs.
    pub through: RunId,
    /// A JSON list of [`Turn`]s.
    pub turns: ObjectId,
    /// The same as the records that this agent was given.
    pub agent: String,
    pub records: Vec<ObjectId>,
}

/// A prompt and its answer as plain text. Neither is empty.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub prompt: String,
    pub reply: String,
}

impl Seed {
    pub fn turns(&self, store: &Store) -> Result<Vec<Turn>> {
        serde_json::from_slice(&store.get(self.turns)?).could_not(|| "read a stored history")
    }
}

impl ContextEdit {
    pub fn get(store: &Store, id: ContextEditId) -> Result<Self> {
        Ok(store.value::<Json<_>>("SELECT edit FROM context_edits WHERE id = ?", [id])?.0)
    }

    /// Stores it, and returns the position with the edit in force.
    pub fn make_at(&self, store: &Store, position: Position) -> Result<Position> {
        let id = store.insert("INSERT INTO context_edits (edit) VALUES (?)", [Json(self)])?;
        Ok(Position { edit: Some(ContextEditId(id)), ..position.pinned(store)? })
    }
}
