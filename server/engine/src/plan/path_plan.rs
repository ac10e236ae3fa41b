//! What is to become of one path.

use std::collections::BTreeMap;

use turnback_protocol::Verdict;

use crate::timeline::{ChangeId, CheckpointId, Portion};
use crate::workspace::{LanePath, State};

pub type Plans = BTreeMap<LanePath, PathPlan>;

#[derive(Debug, Clone)]
pub struct PathPlan {
    pub path: LanePath,
    pub now: State,
    /// What is written, or would be if the path were ticked or overwritten.
    pub wanted: State,
    pub verdict: Verdict,
    pub reason: Option<String>,
    /// They happen only if the verdict is to write.
    pub flips: Vec<(ChangeId, Portion)>,
    /// The states before and after each edit that was rebuilt from a transcript.
    pub rebuilt: Vec<(ChangeId, State, State)>,
    /// The rebuilt edits that could not be reversed, and why.
    pub failed: Vec<(CheckpointId, String)>,
    /// All of it is kept unless the person ticks it.
    pub is_held: bool,
    /// What is kept of it may be the agent's, and the person has not chosen to leave it.
    pub is_leftover: bool,
    pub row: Option<MoveRow>,
    /// It is written under its other names (hard links) too.
    pub is_in_place: bool,
    /// If lines conflict, and nothing else does. `wanted` is the third side.
    pub sides: Option<Sides>,
    /// What is written has conflict markers.
    pub has_markers: bool,
    /// Only some hunks of the file are undone.
    pub is_in_part: bool,
    /// It has nothing to undo now, but a stash may hold the change.
    pub is_stashed: bool,
}

/// A file with all merged that does not conflict.
#[derive(Debug, Clone)]
pub struct Sides {
    /// With the lines that both sides started from.
    pub base: State,
    /// With the lines that are there now.
    pub current: State,
    /// The later calls whose lines may be among those.
    pub overlays: Vec<ChangeId>,
}

/// How a path is shown when it is part of a move, or of a folder that has one row.
#[derive(Debug, Clone, PartialEq)]
pub enum MoveRow {
    /// Its row stands for the whole move, under this name.
    Leads(String),
    /// It is in the row of this path.
    Follows(LanePath),
}

impl PathPlan {
    pub fn new(path: LanePath, now: State, wanted: State) -> Self {
        let (reason, flips, rebuilt, failed, is_held, is_leftover, row) = Default::default();
        let verdict = Verdict::Restore;
        Self {
            path,
            now,
            wanted,
            verdict,
            reason,
            flips,
            rebuilt,
            failed,
            is_held,
            is_leftover,
            row,
            is_in_place: false,
            sides: None,
            has_markers: false,
            is_in_part: false,
            is_stashed: false,
        }
    }

    /// What the path holds afterwards.
    pub fn result(&self) -> State {
        if self.verdict.writes() { self.wanted } else { self.now }
    }

    /// A path that is already as wanted only has its changes flipped.
    pub fn is_listed(&self) -> bool {
        !self.verdict.writes() || self.wanted != self.now
    }

    pub fn is_blocked(&self) -> bool {
        matches!(self.verdict, Verdict::Conflict | Verdict::Unrestorable)
    }

    /// Whether it keeps the result from being a full success.
    pub fn is_partial(&self) -> bool {
        self.is_blocked() || self.is_leftover || self.has_markers
    }

    /// The graver verdict stands.
    pub fn judge(&mut self, verdict: Verdict, reason: impl Into<String>) {
        if verdict > self.verdict || (verdict == self.verdict && self.reason.is_none()) {
            (self.verdict, self.reason) = (verdict, Some(reason.into()));
        }
    }
}
