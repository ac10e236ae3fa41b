//! A plan, before and after it is carried out.

use std::collections::HashSet;
use std::path::Path;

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
    ChangeKind, ConflictingLines, Form, Gap, GoBack, Outcome, PlanGroup, PlannedFile, PlannedGit,
    PlannedHunk, Preview, Verdict,
};

use super::{files, words};

/// Each group's name, heading and verdicts.
const GROUPS: [(&str, &str, &[Verdict]); 4] = [
    ("Conflicts", "Conflicts, left as they are", &[Verdict::Conflict]),
    ("Cannot be restored", "Cannot be restored", &[Verdict::Unrestorable]),
    ("Changes", "Will change", &[Verdict::Restore, Verdict::Merge, Verdict::Overwrite]),
    ("Kept by default", "Kept as they are", &[Verdict::Keep, Verdict::Stay]),
];

const LEFTOVER_NOTE: &str = "Some of what is kept may be the agent's work. To undo it too, tick it in Review or pass --include PATH. \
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
    // Landing brings files that were never here.
    let to_write = if plan.landed.is_some() { "to change" } else { "to restore" };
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
        summary: summary(plan, to_write, "the conversation moves"),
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
    let written = if plan.landed.is_some() { "changed" } else { "restored" };
    let summary = summary(plan, written, "the conversation has moved");
    let message = if plan.is_partial() { format!("Partly done: {summary}") } else { summary };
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
        ChangeKind::Created if request.form == Form::Land => Some("is added"),
        ChangeKind::Created => Some("comes back"),
        ChangeKind::Deleted => Some("is deleted"),
        ChangeKind::Modified => None,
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
    let mut remark = path.reason.clone().or(remark.map(Into::into));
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
        Form::Redo => "Redo",
        Form::Land => "Land",
        Form::Undo => "Undo Commit",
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
    let notice = format!("{message}. Not restored: {}", names.join(", "));
    if steps.is_empty() { notice } else { format!("{notice}. {}", steps.join(" ")) }
}

fn is_in_git(gap: &Gap) -> bool {
    gap.path.as_ref().is_some_and(|path| Path::new(path).ends_with(".git"))
}

fn summary(plan: &Prepared, written: &str, moved: &str) -> String {
    let with = |verdicts: &[Verdict]| {
        plan.paths.iter().filter(|path| verdicts.contains(&path.verdict)).count()
    };
    let is_planned = |path: &String| plan.paths.iter().any(|it| it.path.to_string() == *path);
    let beyond_plan = plan.gaps.iter().filter(|gap| !gap.path.as_ref().is_some_and(is_planned));
    let (in_git, for_good): (Vec<_>, Vec<_>) = beyond_plan.partition(|gap| is_in_git(gap));
    let unknown = for_good.iter().map(|gap| &gap.checkpoint).collect::<HashSet<_>>().len();
    let first = match plan.writes().count() {
        0 => format!("No file {written}"),
        writes => format!("{} {written}", words::count(writes, "path")),
    };
    let mut parts = vec![first];
    let in_git_written = plan.git.rows.iter().filter(|row| row.verdict.writes()).count();
    parts.extend(
        (in_git_written > 0)
            .then(|| format!("{} in git {written}", words::count(in_git_written, "item"))),
    );
    let counts = [
        (with(&[Verdict::Keep, Verdict::Stay]) + plan.git.rows.len() - in_git_written, "kept"),
        (with(&[Verdict::Conflict]), "in conflict"),
        (plan.paths.iter().filter(|path| path.has_markers).count(), "with conflict markers"),
        (with(&[Verdict::Unrestorable]), "not restorable"),
    ];
    for (count, state) in counts {
        parts.extend((count > 0).then(|| format!("{count} {state}")));
    }
    parts
        .extend((unknown > 0).then(|| format!("{} not reversible", words::count(unknown, "call"))));
    parts.extend((!in_git.is_empty()).then(|| "more to undo in git".into()));
    parts.extend(plan.reversal.as_ref().map(|_| "with a new commit".into()));
    parts.extend(plan.head.map(|_| moved.to_owned()));
    parts.join(", ")
}
