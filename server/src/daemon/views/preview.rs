//! A plan, before and after it is carried out.

use std::collections::HashSet;

use bstr::ByteSlice;
use turnback_engine::error::Result;
use turnback_engine::plan::{MoveRow, PathPlan};
use turnback_engine::review::lines_in_words;
use turnback_engine::rollback::git::GitRow;
use turnback_engine::rollback::{self, Done, Prepared};
use turnback_engine::store::Store;
use turnback_engine::timeline::LineEdit;
use turnback_engine::workspace::LaneId;
use turnback_protocol::{
    ChangeKind, ConflictingLines, Form, GoBack, Outcome, PlanGroup, PlannedFile, PlannedGit,
    PlannedHunk, Preview, Verdict,
};

use super::files;
use super::plan_summary::{self, goes_forward, is_in_git};

/// Each group's name, heading and verdicts.
const GROUPS: [(&str, &str, &[Verdict]); 4] = [
    ("Conflicts", "Conflicts, left as they are", &[Verdict::Conflict]),
    ("Cannot be restored", "Cannot be restored", &[Verdict::Unrestorable]),
    ("Changes", "Will change", &[Verdict::Restore, Verdict::Merge, Verdict::Overwrite]),
    ("Kept by default", "Kept as they are", &[Verdict::Keep, Verdict::Stay]),
];

const LEFTOVER_NOTE: &str = "Some of what is kept may be the agent's work. To undo it too, pass --include PATH. \
    If it is yours, or may stay, pass --exclude PATH.";

/// Excluding such a file would keep the agent's certain changes too.
const PARTLY_KEPT_NOTE: &str = "Where part of a file is kept, the rest is undone. If that part is yours, nothing is left to do. \
    If it is the agent's, pass --include PATH.";

const NAMED_IN_NOTICE: usize = 3;

pub fn preview(store: &Store, plan: &Prepared, request: &GoBack) -> Result<Preview> {
    let listed = plan.listed().map(|path| planned(store, plan.lane.id, path, request));
    let files: Vec<_> = listed.collect::<Result<_>>()?;
    let written = files.iter().filter(|file| file.verdict.writes()).map(|file| file.change.clone());
    let diff = request.diff.then(|| files::patch(store, &Vec::from_iter(written))).transpose()?;
    let keeps_agents_work = plan.paths.iter().any(|path| path.is_leftover) || plan.git.is_partial();
    let mut notes = plan.notes.clone();
    let leftovers = || plan.paths.iter().filter(|path| path.is_leftover);
    let keeps_whole = leftovers().any(|path| !path.verdict.writes()) || plan.git.is_partial();
    notes.extend(keeps_whole.then(|| LEFTOVER_NOTE.into()));
    notes.extend(leftovers().any(|path| path.verdict.writes()).then(|| PARTLY_KEPT_NOTE.into()));
    Ok(Preview {
        id: plan.id.clone(),
        session: plan.timeline.session.name.clone(),
        lane: plan.lane.root.display().to_string(),
        title: plan.title.clone(),
        summary: plan_summary::planned(plan, request.form),
        verb: verb(request.form).into(),
        effective: plan.is_effective(),
        files,
        diff,
        git: plan.git.rows.iter().map(planned_git).collect(),
        groups: GROUPS
            .map(|(name, heading, _)| PlanGroup { name: name.into(), heading: heading.into() })
            .into(),
        gaps: plan.gaps.clone(),
        notes,
        unsaved: plan.unsaved.iter().map(|file| file.display().to_string()).collect(),
        moves_head: plan.head.is_some(),
        partial: plan.is_partial(),
        keeps_agents_work,
    })
}

pub fn outcome(store: &Store, plan: &Prepared, request: &GoBack, done: Done) -> Result<Outcome> {
    let Done { checkpoint, launch, undone_prompt } = done;
    let message = plan_summary::done(plan, request.form);
    let notice = notice(&message, plan);
    let plan = preview(store, plan, &GoBack { list_hunks: false, ..request.clone() })?;
    let redoable = checkpoint.is_some() && !matches!(request.form, Form::Redo | Form::Undo);
    Ok(Outcome { plan, message, notice, redoable, checkpoint, launch, undone_prompt })
}

fn planned(store: &Store, lane: LaneId, path: &PathPlan, request: &GoBack) -> Result<PlannedFile> {
    let (change, verdict) = (files::file(store, &path.path, path.now, path.wanted)?, path.verdict);
    let (label, part_of) = match &path.row {
        Some(MoveRow::Leads(label)) => (Some(label.clone()), None),
        Some(MoveRow::Follows(leader)) => (None, Some(leader.to_string())),
        None => (None, None),
    };
    let group = GROUPS.iter().find(|(.., verdicts)| verdicts.contains(&verdict));
    let effect = match change.kind {
        _ if label.is_some() => Some("is moved"),
        ChangeKind::Created if goes_forward(request.form) => Some("is added"),
        ChangeKind::Created => Some("comes back"),
        ChangeKind::Deleted => Some("is deleted"),
        ChangeKind::Modified => None,
    };
    let verb = match (verdict, change.kind) {
        (Verdict::Restore | Verdict::Merge, _) if label.is_some() => "move",
        (Verdict::Restore, ChangeKind::Deleted) => "delete",
        (Verdict::Restore, ChangeKind::Created) if goes_forward(request.form) => "add",
        (Verdict::Restore, _) if goes_forward(request.form) => "change",
        (Verdict::Restore, _) => "restore",
        (Verdict::Merge, _) => "merge",
        (Verdict::Overwrite, _) => "overwrite",
        (Verdict::Keep | Verdict::Stay, _) => "keep",
        (Verdict::Conflict, _) => "conflict",
        (Verdict::Unrestorable, _) => "cannot restore",
    };
    let remark = match verdict {
        Verdict::Merge => Some("other edits in it stay"),
        Verdict::Overwrite => Some("overwritten"),
        _ => None,
    };
    let conflicts =
        Vec::from_iter(rollback::conflicts(store, path)?.into_iter().map(|it| ConflictingLines {
            line: it.lines.start as u32 + 1,
            label: lines_in_words(&it.lines),
            current: String::from_utf8_lossy(&it.current).into(),
            covered: it.is_covered,
            other: String::from_utf8_lossy(&it.other).into(),
        }));
    let mut remark = match (&path.reason, remark) {
        (Some(reason), Some(loss)) if verdict == Verdict::Overwrite => {
            Some(format!("{loss}; {reason}"))
        }
        (reason, remark) => reason.clone().or(remark.map(Into::into)),
    };
    if let Some((remark, first)) = remark.as_mut().zip(conflicts.first()) {
        let more = (conflicts.len() > 1).then(|| format!(" and {} more", conflicts.len() - 1));
        *remark += &format!(": {}{}", first.label, more.unwrap_or_default());
        if conflicts.iter().any(|it| it.covered) {
            *remark += ". The agent has since written over that edit";
        }
    }
    Ok(PlannedFile {
        conflicts,
        hunks: if request.list_hunks { hunks(store, lane, path)? } else { Vec::new() },
        group: group.map_or("", |(name, ..)| name).into(),
        ticked: (verdict.writes() || verdict == Verdict::Keep).then_some(verdict.writes()),
        effect: effect.filter(|_| verdict.writes()).map(Into::into),
        verb: verb.into(),
        remark,
        label,
        part_of,
        change,
        verdict,
        reason: path.reason.clone(),
    })
}

fn hunks(store: &Store, lane: LaneId, path: &PathPlan) -> Result<Vec<PlannedHunk>> {
    let texts = [path.now, path.wanted].map(|state| state.bytes_or_empty(store));
    let [now, planned] = texts.each_ref().map(|text| Vec::from_iter(text.lines_with_terminator()));
    let hunks = rollback::planned_hunks(store, lane, path)?.into_iter().map(|hunk| {
        let LineEdit { old, new } = hunk.edit;
        let sides = [&now[old.clone()], &planned[new.clone()]];
        let patch = files::hunk_patch(&now, old.clone(), sides, [old.start, new.start]);
        PlannedHunk { id: hunk.id, patch, conflicts: hunk.conflicts }
    });
    Ok(hunks.collect())
}

fn planned_git(GitRow { path, label, verdict, reason, .. }: &GitRow) -> PlannedGit {
    PlannedGit {
        path: path.to_string(),
        label: label.clone(),
        verdict: *verdict,
        reason: reason.clone(),
    }
}

fn verb(form: Form) -> &'static str {
    match form {
        Form::Rollback => "Roll Back",
        Form::Exact => "Restore Everything",
        Form::Revert => "Revert",
        Form::Redo => "Undo This",
        Form::Land => "Land",
        Form::Undo => "Revert Commit",
        Form::Hunks => "Undo",
        Form::Restore => "Restore",
    }
}

fn notice(message: &str, plan: &Prepared) -> String {
    let left =
        plan.paths.iter().filter(|path| path.is_partial()).filter_map(|path| match &path.row {
            Some(MoveRow::Follows(_)) => None,
            Some(MoveRow::Leads(label)) => Some(label.clone()),
            None => Some(path.path.to_string()),
        });
    let mut seen = HashSet::new();
    let in_git = plan.git.rows.iter().filter(|row| row.is_leftover).map(|row| row.path.to_string());
    let names = left.chain(in_git).chain(plan.gaps.iter().filter_map(|gap| gap.path.clone()));
    let mut names: Vec<_> = names.filter(|name| seen.insert(name.clone())).collect();
    if names.len() > NAMED_IN_NOTICE {
        names.splice(NAMED_IN_NOTICE.., ["…".into()]);
    }
    if names.is_empty() {
        return format!("{message}.");
    }
    // Only the person can mend a repository, with the commands that these give.
    let in_git = plan.gaps.iter().filter(|gap| is_in_git(gap));
    let steps: Vec<_> = in_git.map(|gap| gap.reason.as_str()).collect();
    let fate = if plan.landed.is_some() { "Not landed" } else { "Not restored" };
    let notice = format!("{message}. {fate}: {}", names.join(", "));
    if steps.is_empty() { notice } else { format!("{notice}. {}", steps.join(" ")) }
}
