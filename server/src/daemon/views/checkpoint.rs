//! The rows of checkpoints.

use std::cell::OnceCell;
use std::collections::HashSet;

use turnback_engine::error::Result;
use turnback_engine::lanes::CULPRIT;
use turnback_engine::rollback::git::what_was_done;
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::{
    CallState, CallStatus, Change, Checkpoint, CheckpointId, CheckpointKind, Effect, Flips,
    GitChange, Note, Portion, RunContents, Target, Timeline, headline,
};
use turnback_engine::workspace::{Origin, RepositoryChange, Skip, State};
use turnback_protocol::{self as wire, Compaction, Form, Gap, Icon, Row};

use super::menu::{Subject, actions};
use super::run::is_rolled_back;
use super::{commit, files, words};

const MAX_FILES: usize = 50;
const MAX_GAPS: usize = 20;
const MAX_GIT_CHANGES: usize = 3;

/// One checkpoint, as its own session shows it.
pub fn checkpoint(store: &Store, checkpoint: &Checkpoint) -> Result<wire::Checkpoint> {
    let target = Target::find(store, None, None, &checkpoint.name)?;
    CheckpointView::new(store, &target).draw(target.checkpoint.as_ref().unwrap_or(checkpoint))
}

/// Checkpoints of any runs. Neighbours from one run load it once.
pub fn checkpoints(store: &Store, checkpoints: &[Checkpoint]) -> Result<Vec<wire::Checkpoint>> {
    let mut drawn = Vec::new();
    for of_run in checkpoints.chunk_by(|one, next| one.run == next.run) {
        let target = Target::find(store, None, None, &of_run[0].name)?;
        let view = CheckpointView::new(store, &target);
        for checkpoint in of_run {
            drawn.push(view.draw(checkpoint)?);
        }
    }
    Ok(drawn)
}

/// Draws the checkpoints of one run.
pub struct CheckpointView<'a> {
    store: &'a Store,
    timeline: &'a Timeline,
    contents: &'a RunContents,
    at_head: HashSet<CheckpointId>,
    head: Option<CheckpointId>,
    last_green: OnceCell<Option<CheckpointId>>,
}

impl<'a> CheckpointView<'a> {
    pub fn new(store: &'a Store, Target { timeline, contents, .. }: &'a Target) -> Self {
        let head = timeline.session.head.filter(|head| head.run == contents.run.id);
        let head = head.and_then(|head| contents.last_at(head));
        let at_head = timeline.at_head(contents);
        Self { store, timeline, contents, at_head, head, last_green: OnceCell::new() }
    }

    pub fn draw(&self, checkpoint: &Checkpoint) -> Result<wire::Checkpoint> {
        let all = self.contents.checkpoints.iter();
        let nested: Vec<_> = all.filter(|child| child.container == Some(checkpoint.id)).collect();
        let has_subagent = nested.iter().any(|child| child.thread != checkpoint.thread);
        let mut members = HashSet::from([checkpoint.id]);
        if !nested.is_empty() {
            members = self.contents.with_nested(members);
        }
        let changes = Change::of_checkpoints(self.store, &Vec::from_iter(members))?;
        let commit = commit::commit(self.store, checkpoint)?;
        let mut files = if commit.is_some() {
            commit::commit_files(self.store, checkpoint)?
        } else {
            files::files(self.store, &changes)?
        };
        let diff = files::summary(&files);
        files.truncate(MAX_FILES);
        let status = self.status(checkpoint);
        let (gaps, git) = (self.gaps(checkpoint, &changes)?, what_was_done(checkpoint));
        let dimmed = match checkpoint.kind {
            // It is in no conversation, so it goes with its run.
            CheckpointKind::SessionEnd => is_rolled_back(self.timeline, &self.contents.run),
            _ => checkpoint.thread.is_some() && !self.at_head.contains(&checkpoint.id),
        };
        let flips =
            Flips::of(self.store, self.timeline.lane_for(self.store, checkpoint.lane)?, &changes)?;
        let reversed = !changes.is_empty()
            && changes.iter().all(|change| !flips.in_effect(change, Moment::END));
        let is_partly_undone =
            !reversed && changes.iter().any(|it| *flips.portion(it, Moment::END) != Portion::ALL);
        let check = checkpoint.check(self.store)?;
        let is_last_green =
            check.is_some_and(|it| it.passed) && self.last_green()? == Some(checkpoint.id);
        let broke = self.broke(checkpoint, &changes)?;
        let description = words::join([
            check.map(|check| check.to_string()).or(status.and_then(status_word).map(Into::into)),
            broke.clone(),
            is_last_green.then(|| "last green".into()),
            (reversed && !dimmed).then(|| "undone".into()),
            (is_partly_undone && !dimmed).then(|| "partly undone".into()),
            checkpoint.compaction.as_ref().map(tell_compaction),
            commit.as_ref().map(|commit| match &commit.branch {
                Some(branch) => format!("{:.7} on {branch}", commit.sha),
                None => format!("{:.7}", commit.sha),
            }),
            commit.as_ref().map(|commit| headline(&commit.author)),
            words::diff(diff),
            (!git.is_empty() && checkpoint.call.is_some())
                .then(|| git[..git.len().min(MAX_GIT_CHANGES)].join(", ")),
            checkpoint.deletes_unknown_paths().then(|| "may reach outside the project".into()),
            (!gaps.is_empty()).then(|| "cannot be fully undone".into()),
        ]);
        let mut tooltip = vec![checkpoint.label(), description.clone()];
        tooltip.extend(
            gaps.iter().map(|gap| words::join([gap.path.clone(), Some(gap.reason.clone())])),
        );
        tooltip.extend(git.iter().skip(MAX_GIT_CHANGES).take(MAX_GAPS).cloned());
        tooltip
            .extend(checkpoint.deletes_unknown_paths().then(|| Checkpoint::UNKNOWN_PATHS.into()));
        tooltip.push(format!("Checkpoint {}", checkpoint.name));
        tooltip.retain(|line| !line.is_empty());
        let can_be_redone = |form: Option<Form>| form.is_some_and(|form| form != Form::Redo);
        let operation = checkpoint.operation.as_ref().filter(|it| can_be_redone(it.form));
        let subject = Subject {
            has_snapshot: checkpoint.has_snapshot,
            is_step: checkpoint.call.is_some(),
            is_commit: commit.is_some(),
            failed_compaction: checkpoint.compaction.is_some()
                && status == Some(CallStatus::Failed),
            has_changes: diff.files > 0
                || !git.is_empty()
                || !changes.is_empty()
                || checkpoint.call.as_ref().is_some_and(|call| call.group.is_some()),
            has_output: checkpoint.output.is_some(),
            redone: operation.map(|operation| operation.undone),
        };
        let own_icon =
            if broke.is_some() { Icon::Failed } else { icon(checkpoint, status, has_subagent) };
        let row = Row {
            label: checkpoint.label(),
            description,
            tooltip: tooltip.join("\n"),
            icon: if gaps.is_empty() { own_icon } else { Icon::Warning },
            dimmed,
            actions: actions(self.timeline, &subject),
        };
        let container = checkpoint.container.and_then(|id| self.contents.get(id));
        Ok(wire::Checkpoint {
            id: checkpoint.name.clone(),
            kind: checkpoint.kind,
            native_id: call_id(checkpoint),
            time: checkpoint.before.timestamp().to_string(),
            summary: checkpoint.summary.clone(),
            tool: checkpoint.call.as_ref().map(|call| call.tool.clone()),
            status,
            compaction: checkpoint.compaction.clone(),
            check,
            container: container.map(|container| container.name.clone()),
            children: nested.len() as u32,
            files,
            diff,
            git,
            gaps,
            head: self.head == Some(checkpoint.id),
            row,
        })
    }

    /// If a bisect has found it.
    fn broke(&self, call: &Checkpoint, changes: &[Change]) -> Result<Option<String>> {
        if changes.is_empty() {
            return Ok(None);
        }
        let Some(note) = Note::of_checkpoint(self.store, call.id, CULPRIT)?.pop() else {
            return Ok(None);
        };
        let command = note.body(self.store)?.facts.pop().map(|(_, command)| headline(&command));
        Ok(Some(format!("broke {}", command.unwrap_or("a command".into()))))
    }

    /// What cannot be undone of it.
    fn gaps(&self, call: &Checkpoint, changes: &[Change]) -> Result<Vec<Gap>> {
        let is_running = self.status(call) == Some(CallStatus::Running);
        let mut gaps = Vec::from_iter(call.own_gap(self.store)?.filter(|_| !is_running));
        gaps.extend(call.losses());
        gaps.extend(self.doubts(call)?);
        let is_lost = |deed: &&GitChange| matches!(deed.change, RepositoryChange::Lost { .. });
        let lost = call.git_changes().filter(is_lost).map(|deed| deed.top.join(b".git"));
        gaps.extend(
            lost.map(|path| {
                call.gap_at(Some(&path), "Turnback had no copy of the repository".into())
            }),
        );

        let lost = changes
            .iter()
            .filter(|it| it.path.name() != b".git")
            .map(|it| Ok(gap(call, &it.clone().in_store(self.store)?)));
        gaps.extend(lost.filter_map(Result::transpose).take(MAX_GAPS).collect::<Result<Vec<_>>>()?);
        Ok(gaps)
    }

    /// What changed while a command ran, and may or may not be its work.
    fn doubts(&self, call: &Checkpoint) -> Result<Vec<Gap>> {
        let command = call.call.as_ref().filter(|it| it.effect == Effect::Unknown);
        let Some(state) = command.filter(|_| call.has_snapshot) else { return Ok(Vec::new()) };
        let until = state.lingered.unwrap_or(call.after);
        let mut changes = Change::between(self.store, call.lane, call.before, until)?;
        changes.retain(|change| {
            change.owner.is_uncertain() && change.owner.sessions().contains(&call.session)
        });
        let mut net = Change::net(&changes);
        net.retain(|path, (before, after)| {
            !path.is_by_product() && (*before != State::Absent || !after.is_data())
        });
        let paths = net.into_keys();
        let reason = "it changed meanwhile, but not certainly by this command, so going back keeps it unless you pass --include PATH";
        Ok(paths.take(MAX_GAPS).map(|path| call.gap_at(Some(&path), reason.into())).collect())
    }

    fn last_green(&self) -> Result<Option<CheckpointId>> {
        if let Some(known) = self.last_green.get() {
            return Ok(*known);
        }
        let found = self.timeline.last_green(self.store)?.map(|green| green.id);
        Ok(*self.last_green.get_or_init(|| found))
    }

    /// A transcript may end with a call that has no result.
    fn status(&self, checkpoint: &Checkpoint) -> Option<CallStatus> {
        let abandoned =
            checkpoint.state() == Some(CallState::Unwatched) && !self.contents.run.active;
        let status = checkpoint.progress();
        if abandoned { Some(CallStatus::Interrupted) } else { status }
    }
}

/// The agent's own id of a tool call.
pub fn call_id(checkpoint: &Checkpoint) -> Option<String> {
    checkpoint.call.as_ref().and(checkpoint.native_id.clone())
}

/// Why a change cannot be taken back.
fn gap(checkpoint: &Checkpoint, change: &Change) -> Option<Gap> {
    let is_parted = change.before.is_file()
        && change.after.is_file()
        && change.origin != Origin::WrittenUnderAllNames;
    let reason = match (change.before.skip(), change.after.skip()) {
        _ if change.edit.is_some() => return None,
        (Some(Skip::OtherLane), _) | (None, Some(Skip::NotCopied)) => return None,
        (Some(skip), Some(_))
            if skip.is_by_rule() && (skip != Skip::Ignored || change.path.is_made_again()) =>
        {
            return None;
        }
        (None, Some(Skip::Ignored)) if change.path.without_database_part().is_some() => {
            "it is part of a database that is in use".into()
        }
        (Some(skip), _) => format!("it was {}", skip.describe()),
        (None, Some(skip)) if !skip.is_by_rule() => format!("it is {}", skip.describe()),
        _ if change.linked && is_parted => "it has a second name (hard link)".into(),
        _ => return None,
    };
    Some(checkpoint.gap_at(Some(&change.path), reason))
}

pub(super) fn tell_compaction(compaction: &Compaction) -> String {
    let sizes = match (compaction.tokens_before, compaction.tokens_after) {
        (Some(before), Some(after)) => {
            Some(format!("{} to {}", words::amount(before), words::tokens(after)))
        }
        (Some(before), None) => Some(format!("from {}", words::tokens(before))),
        (None, after) => after.map(|after| format!("to {}", words::tokens(after))),
    };
    words::join([
        Some(if compaction.automatic { "automatic" } else { "asked for" }.into()),
        sizes,
        compaction.milliseconds.map(|time| format!("{:.1} s", time as f64 / 1e3)),
        compaction.failure.as_deref().map(headline),
    ])
}

pub(super) fn status_word(status: CallStatus) -> Option<&'static str> {
    match status {
        CallStatus::Done => None,
        CallStatus::Running => Some("running"),
        CallStatus::Waiting => Some("waiting for permission"),
        CallStatus::Failed => Some("failed"),
        CallStatus::Denied => Some("denied"),
        CallStatus::Interrupted => Some("interrupted"),
    }
}

pub fn icon(checkpoint: &Checkpoint, status: Option<CallStatus>, has_subagent: bool) -> Icon {
    if let Some(check) = checkpoint.own_check() {
        return if check.passed { Icon::Done } else { Icon::Failed };
    }
    match (status, checkpoint.effect()) {
        (Some(CallStatus::Running | CallStatus::Waiting), _) => Icon::Running,
        (Some(CallStatus::Failed), _) => Icon::Failed,
        (Some(CallStatus::Denied | CallStatus::Interrupted), _) => Icon::Denied,
        _ if checkpoint.is_typed() => Icon::Shell,
        (_, Some(Effect::Reads)) => Icon::Read,
        (_, Some(Effect::Writes(_))) => Icon::Edit,
        (_, Some(Effect::Unknown)) => Icon::Shell,
        (_, Some(Effect::Contains)) if has_subagent => Icon::Subagent,
        _ => kind_icon(checkpoint.kind),
    }
}

pub fn kind_icon(kind: CheckpointKind) -> Icon {
    match kind {
        CheckpointKind::Tool => Icon::Tool,
        CheckpointKind::Prompt => Icon::Prompt,
        CheckpointKind::Reply => Icon::Reply,
        CheckpointKind::Reasoning => Icon::Reasoning,
        CheckpointKind::Compaction | CheckpointKind::ContextEdit => Icon::Compaction,
        CheckpointKind::Rollback => Icon::Rollback,
        CheckpointKind::Commit => Icon::Commit,
        CheckpointKind::Mark => Icon::Bookmark,
        CheckpointKind::SessionEnd => Icon::SessionEnd,
    }
}
