//! A preview as a question, with a tick for each file.
//!
//! A tick changes the request, which is planned again. So the button always names the plan on screen.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use turnback_engine::error::Result;
use turnback_protocol::{
    AmendParams, ApplyParams, Button, Checklist, ChecklistKind, ChecklistRow, Dialog, FileChange,
    Gap, GoBack, Icon, PlannedFile, Preview, Question, Verdict, methods,
};

use super::parts::*;
use super::{Flow, Step, merging};

const GIT: &str = "Git";
const GAPS: &str = "Cannot be undone";

/// Among the groups, it holds the label of the button for conflicts. No path holds a NUL.
const MERGE: &str = "\0merge";

/// The group in which each path first appeared. It stays there, so that a tick never moves
/// another row under the pointer.
pub type Groups = BTreeMap<String, String>;

pub fn amend(flow: &Flow, request: GoBack, groups: Groups) -> Result<Dialog> {
    let (path, choice) = (flow.required("row")?, flow.picked("choice")?);
    let request = flow.call::<methods::Amend>(AmendParams { request, path, choice })?;
    let preview = flow.call::<methods::Preview>(request.clone())?;
    Ok(ask(request, &preview, "", groups))
}

pub fn ask(request: GoBack, preview: &Preview, warning: &str, mut groups: Groups) -> Dialog {
    let summary = sentence(&preview.summary);
    let message = [warning.into(), format!("{}: {summary}", preview.title)];
    let rows = rows(preview, &mut groups);
    let merge = conflict_button(&request, preview, &mut groups);
    let checklist = Checklist {
        kind: ChecklistKind::Files,
        message: joined("\n", message.into_iter().chain(preview.notes.clone())),
        rows,
        root: Some(preview.lane.clone()),
        next: Step::Amend { request: request.clone(), groups }.into(),
        live: false,
    };
    let title = format!("{}{}", preview.title, if preview.effective { "?" } else { "" });
    let detail = paragraphs([warning.into(), summary].into_iter().chain(lists(preview)));
    let apply = Step::Apply(ApplyParams { request, preview: preview.id.clone() });
    let mut question = question(&title, &detail, &preview.verb, apply);
    question.buttons.extend(merge);
    if !preview.effective {
        question.buttons[0].disabled = Some("Nothing would change.".into());
    }
    asking(Question { checklist: Some(checklist), risky: preview.partial, ..question })
}

/// Once a row has been among the conflicts the button stays, since a dialog's buttons are fixed.
fn conflict_button(request: &GoBack, preview: &Preview, groups: &mut Groups) -> Option<Button> {
    const RESOLVE: &str = "Resolve Conflicts…";
    let can_merge = preview.files.iter().any(merging::can_be_merged);
    let conflicts = preview.files.iter().filter(|file| file.verdict == Verdict::Conflict);
    let conflicts = Vec::from_iter(conflicts.map(|file| file.change.path.clone()));
    if can_merge || !conflicts.is_empty() {
        let label = if can_merge { RESOLVE } else { "Overwrite Conflicts…" };
        groups.entry(MERGE.into()).or_insert(label.into());
    }
    let (label, mut request) = (groups.get(MERGE)?, request.clone());
    let (is_useful, next) = if label == RESOLVE {
        (can_merge, Step::Merge(request))
    } else {
        // A database or a binary file has no lines to choose from. This leads to another preview.
        let root = Path::new(&preview.lane);
        request.overwrite.extend(conflicts.iter().map(|it| root.join(it).display().to_string()));
        (!conflicts.is_empty(), Step::Preview(request))
    };
    Some(Button {
        disabled: (!is_useful).then(|| "No lines conflict.".into()),
        ..button(label, next)
    })
}

/// The files that have a row. One stands for a whole move.
fn listed(preview: &Preview) -> impl Iterator<Item = &PlannedFile> {
    preview.files.iter().filter(|file| file.part_of.is_none())
}

fn lists(preview: &Preview) -> impl Iterator<Item = String> {
    let groups = preview.groups.iter().map(|group| {
        list(&group.heading, listed(preview).filter(|file| file.group == group.name).map(describe))
    });
    let git = |writes: bool| {
        let rows = preview.git.iter().filter(move |row| row.verdict.writes() == writes);
        rows.map(|row| {
            row.reason.as_ref().map_or(row.label.clone(), |it| format!("{} ({it})", row.label))
        })
    };
    let gaps = list(GAPS, preview.gaps.iter().map(Gap::to_string));
    groups
        .chain([list("In git", git(true)), list("Not done in git", git(false)), gaps])
        .chain(preview.notes.clone())
}

fn describe(file: &PlannedFile) -> String {
    let path = &file.change.path;
    let name = match &file.label {
        Some(label) => label.clone(),
        None if file.change.is_folder() => format!("{path}/"),
        None => path.clone(),
    };
    let remarks = remarks(file);
    if remarks.is_empty() { name } else { format!("{name} ({remarks})") }
}

fn remarks(file: &PlannedFile) -> String {
    joined("; ", file.effect.iter().chain(&file.remark).cloned())
}

fn rows(preview: &Preview, groups: &mut Groups) -> Vec<ChecklistRow> {
    let mut moved_with = HashMap::<&String, Vec<FileChange>>::new();
    for file in &preview.files {
        if let Some(leader) = &file.part_of {
            moved_with.entry(leader).or_default().push(file.change.clone());
        }
    }
    let mut by_group = HashMap::<String, Vec<ChecklistRow>>::new();
    for file in listed(preview) {
        let path = &file.change.path;
        let group = groups.entry(path.clone()).or_insert_with(|| file.group.clone());
        let moved = moved_with.remove(path).unwrap_or_default();
        by_group.entry(group.clone()).or_default().push(ChecklistRow {
            id: path.clone(),
            label: file.label.clone(),
            description: remarks(file),
            ticked: file.ticked,
            overwritable: file.verdict == Verdict::Conflict,
            files: [file.change.clone()].into_iter().chain(moved).collect(),
            ..ChecklistRow::default()
        });
    }
    let gaps = preview.gaps.iter().enumerate().map(|(index, gap)| ChecklistRow {
        icon: Some(Icon::Warning),
        ..heading(&index.to_string(), &gap.to_string())
    });
    let git = preview.git.iter().map(|row| ChecklistRow {
        id: row.path.clone(),
        label: Some(row.label.clone()),
        description: row.reason.clone().unwrap_or_default(),
        icon: Some(Icon::Commit),
        ticked: Some(row.verdict.writes()),
        ..ChecklistRow::default()
    });
    by_group.extend([(GIT.into(), git.collect()), (GAPS.into(), gaps.collect())]);

    let names = preview.groups.iter().map(|group| group.name.as_str()).chain([GIT, GAPS]);
    let section = |name| {
        let children = by_group.remove(name).filter(|rows| !rows.is_empty())?;
        let description = children.len().to_string();
        Some(ChecklistRow { description, children, ..heading(name, name) })
    };
    names.filter_map(section).collect()
}

/// A row that is no file's. No path holds a NUL, so its id is no path.
fn heading(id: &str, label: &str) -> ChecklistRow {
    ChecklistRow { id: format!("\0{id}"), label: Some(label.into()), ..ChecklistRow::default() }
}
