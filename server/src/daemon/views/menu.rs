//! The context menu of a run or checkpoint.

use turnback_protocol::{Action, ActionKind};

use crate::agents;
use crate::timeline::History;

/// What there is at a row.
pub struct Subject {
    pub is_live: bool,
    /// It is a call or a run, which can be reverted.
    pub is_step: bool,
    pub has_changes: bool,
    pub has_output: bool,
    /// It is a rollback or revert, and whether it has been redone.
    pub redone: Option<bool>,
}

pub fn actions(history: &History, subject: &Subject) -> Vec<Action> {
    let busy = history.is_active().then_some("The agent is still working");
    let no_snapshot = (!subject.is_live).then_some("There is no snapshot of this point");
    let no_changes = (!subject.has_changes).then_some("No file was changed here");
    let no_agent = agents::named(&history.session.agent)
        .err()
        .map(|_| "This session has no agent that can be started");
    let redone = (subject.redone == Some(true)).then_some("This has already been redone");
    let redo = subject.redone.map(|_| action(ActionKind::Redo, "Redo", busy.or(redone)));
    let revert = subject
        .is_step
        .then(|| action(ActionKind::Revert, "Revert Only This Step", busy.or(no_changes)));
    redo.into_iter()
        .chain([
            action(ActionKind::Rollback, "Rollback", busy),
            action(ActionKind::RollbackBefore, "Roll Back to Before This", busy),
        ])
        .chain(revert)
        .chain([
            action(ActionKind::RestoreExact, "Restore Everything to Here", busy.or(no_snapshot)),
            action(ActionKind::Continue, "Continue From New Session", no_agent),
            action(
                ActionKind::CopyOutput,
                "Copy Output",
                (!subject.has_output).then_some("There is no output"),
            ),
            action(ActionKind::ShowChanges, "Show Changes", no_changes),
            action(ActionKind::CompareWithNow, "Compare With Now", no_snapshot),
        ])
        .collect()
}

pub fn action(kind: ActionKind, label: &str, disabled: Option<&str>) -> Action {
    Action { kind, label: label.into(), disabled: disabled.map(Into::into) }
}
