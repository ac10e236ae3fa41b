//! What is to be done to each path, before it is merged into what is there now.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Hold;
use crate::timeline::{ChangeId, CheckpointId, Edit, Portion};
use crate::workspace::{LanePath, Skip, State};

/// For each path, what to do to it.
pub type Steps = BTreeMap<LanePath, PathSteps>;

#[derive(Debug, Default, Clone)]
pub struct PathSteps {
    /// In the order in which they apply.
    pub steps: Vec<Step>,
    /// Flips that need no step of their own, and hold once the path is as planned.
    pub riders: Vec<(ChangeId, Portion)>,
    /// The changes of later calls that stay in effect on top of one that is taken back.
    pub overlays: Vec<ChangeId>,
    /// Such a change, or an uncertain one, may be why a step has nothing left to undo.
    pub is_covered: bool,
    /// They reverse an operation, so nothing of them is kept for being new.
    pub is_agreed: bool,
    /// A later call, which stays in effect, has moved the file there.
    pub taken_to: Option<LanePath>,
    /// What it must hold after all its steps, if that is known without them.
    pub end: Option<State>,
    /// Other paths of the same move.
    pub moved_with: BTreeSet<LanePath>,
    /// Its own name, and those between which anybody has renamed its file. Each has what it held
    /// at the point that is aimed at, if it has changed since.
    pub names: Arc<[(LanePath, Option<State>)]>,
}

/// One change, taken backwards or forwards.
#[derive(Debug, Clone)]
pub struct Step {
    /// The change, and whether it is taken forwards.
    pub flip: Option<(ChangeId, bool)>,
    /// How much of it is in effect before the step and afterwards, if either is only a part.
    pub portions: Option<[Portion; 2]>,
    pub call: Option<CheckpointId>,
    /// `None` for whatever is there now.
    pub from: Option<State>,
    pub to: State,
    /// Stands in for `from` and `to`.
    pub edit: Option<Edit>,
    /// The other name of a renamed file.
    pub partner: Option<LanePath>,
    /// Another file has this name before it than after it, so no edit carries over.
    pub changes_files: bool,
    /// It was made under the file's other names (hard links) too.
    pub is_under_all_names: bool,
    /// Why it is left out unless the person ticks the path.
    pub hold: Option<Hold>,
}

impl Step {
    /// One that stands for no recorded change.
    pub fn new(from: Option<State>, to: State) -> Self {
        let (flip, call, edit, partner, changes_files, is_under_all_names, hold) =
            Default::default();
        let portions = None;
        Self {
            flip,
            portions,
            call,
            from,
            to,
            edit,
            partner,
            changes_files,
            is_under_all_names,
            hold,
        }
    }

    /// Its change, and how much of that is in effect afterwards.
    pub fn outcome(&self) -> Option<(ChangeId, Portion)> {
        let (change, is_forward) = self.flip?;
        let portion = self.portions.as_ref().map(|[_, afterwards]| afterwards.clone());
        Some((change, portion.unwrap_or(Portion::whole(is_forward))))
    }
}

impl PathSteps {
    /// Whether a step starts from content, so that what is there now must be read even if it is ignored.
    pub fn needs_capture(&self) -> bool {
        let mut sources = self
            .steps
            .iter()
            .filter(|it| !it.to.is_protected() && !it.from.is_some_and(State::is_protected));
        sources.any(|step| match step.from {
            Some(State::Skipped(skip)) => matches!(skip, Skip::Unrecorded | Skip::NoRoom),
            Some(_) => step.to.skip().is_none(),
            None => step.to.is_captured(),
        })
    }

    /// Whether the steps are certain, and do not cancel out or concern a folder only.
    pub fn changes_a_file(&self) -> bool {
        let mut certain =
            self.steps.iter().filter(|step| step.hold.is_none_or(|hold| hold == Hold::Outside));
        let Some(first) = certain.next() else { return false };
        let (from, to) = (first.from.unwrap_or(first.to), certain.next_back().unwrap_or(first).to);
        (from != to || first.edit.is_some())
            && [from, to].iter().any(|state| {
                state.content().is_some()
                    || state.is_protected()
                    || state.skip() == Some(Skip::Unrecorded)
            })
    }

    /// Whether a file with several names is to be written under all of them.
    pub fn are_under_all_names(&self) -> bool {
        self.steps.iter().all(|step| step.is_under_all_names)
    }

    pub fn is_switched_away(&self) -> bool {
        self.steps.iter().any(|step| step.hold == Some(Hold::SwitchedAway))
    }
}
