//! The context menu of a run or checkpoint.

use turnback_engine::agent;
use turnback_engine::timeline::Timeline;
use turnback_protocol::{Action, ActionKind};

/// What there is at a row.
#[derive(Default)]
pub struct Subject {
    pub has_snapshot: bool,
    /// It is a call or a run, which can be reverted.
    pub is_step: bool,
    pub is_commit: bool,
    pub failed_compaction: bool,
    pub has_changes: bool,
    pub has_output: bool,
    /// It is a rollback or revert, and whether it has been redone.
    pub redone: Option<bool>,
}

pub fn actions(timeline: &Timeline, subject: &Subject) -> Vec<Action> {
    let (busy, no_agent) = (busy(timeline), no_agent(timeline));
    let no_snapshot = (!subject.has_snapshot).then_some("There is no snapshot of this point");
    let no_changes = (!subject.has_changes).then_some("No file was changed here");

    let redone = (subject.redone == Some(true)).then_some("This has already been undone");
    let redo = subject.redone.map(|_| action(ActionKind::Redo, "Undo This", busy.or(redone)));
    let revert = subject
        .is_step
        .then(|| action(ActionKind::Revert, "Revert Only This Step", busy.or(no_changes)));
    let retry =
        subject.failed_compaction.then(|| action(ActionKind::Compact, "Retry", busy.or(no_agent)));
    let no_files = no_snapshot.filter(|_| !subject.is_commit);
    let new_lane = if subject.is_commit {
        "Create Lane From This Commit"
    } else {
        "New Lane With These Files"
    };
    let no_conversation =
        timeline.session.agent.is_empty().then_some("This session has no conversation");
    let no_output = (!subject.has_output).then_some("There is no output");
    redo.into_iter()
        .chain(retry)
        .chain([
            action(ActionKind::Rollback, "Roll Back to Just After This", busy),
            action(ActionKind::RollbackBefore, "Roll Back to Before This", busy),
        ])
        .chain(revert)
        .chain([
            action(ActionKind::RestoreExact, "Restore Everything to Here", busy.or(no_snapshot)),
            action(ActionKind::Continue, "Continue From Here in a New Session", no_agent),
            action(ActionKind::ContinueWith, "Continue With Another Agent", no_conversation),
            action(ActionKind::Fork, "Fork From Here", no_files.or(no_agent)),
            action(ActionKind::Replay, "Replay From Here", no_files.or(no_agent)),
            action(ActionKind::NewLane, new_lane, no_files),
            action(ActionKind::CopyOutput, "Copy Output", no_output),
            action(ActionKind::ShowChanges, "Show Changes", no_changes),
            action(ActionKind::CompareWithNow, "Compare With Now", no_snapshot),
        ])
        .collect()
}

pub fn session_actions(timeline: &Timeline) -> Vec<Action> {
    let (busy, no_agent) = (busy(timeline), no_agent(timeline));
    let is_empty = timeline.session.head.is_none().then_some("The conversation is empty");
    let cannot_compact =
        agent::named(&timeline.session.agent).ok().and_then(|agent| agent.why_no_compaction());
    let cannot_compact = cannot_compact.map(|error| format!("{error}. {}", error.hint));
    let end_run = busy.map(|_| action(ActionKind::EndRun, "The Agent Has Stopped", None));
    let no_context = busy.or(no_agent).or(is_empty);
    let always = [
        action(ActionKind::EditContext, "Edit Context", no_context),
        action(ActionKind::Compact, "Compact Now", cannot_compact.as_deref().or(no_context)),
        bisect(timeline),
    ];
    let is_chat = agent::named(&timeline.session.agent).is_ok_and(|agent| agent.is_part_of_editor);
    let open = is_chat.then(|| action(ActionKind::OpenInChat, "Open in Chat", None));
    end_run.into_iter().chain(open).chain(always).collect()
}

pub(super) fn bisect(timeline: &Timeline) -> Action {
    action(ActionKind::Bisect, "Find the Step That Broke a Command", busy(timeline))
}

pub(super) const BUSY: &str = "The agent is still working";

pub(super) fn busy(timeline: &Timeline) -> Option<&'static str> {
    timeline.is_active().then_some(BUSY)
}

fn no_agent(timeline: &Timeline) -> Option<&'static str> {
    let resume = agent::named(&timeline.session.agent).and_then(|agent| agent.require_resume());
    resume.is_err().then_some("This session has no agent that can be started")
}

pub fn action(kind: ActionKind, label: &str, disabled: Option<&str>) -> Action {
    Action { kind, label: label.into(), disabled: disabled.map(Into::into) }
}
