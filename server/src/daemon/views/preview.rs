//! A plan, before and after it is carried out.

use turnback_protocol::{Outcome, PlannedFile, Preview, Verdict};

use super::{files, words};
use crate::actions::{Done, Prepared};
use crate::error::Result;
use crate::store::Store;

pub fn preview(store: &Store, plan: &Prepared) -> Result<Preview> {
    let mut listed = Vec::new();
    for path in plan.paths.iter().filter(|path| path.is_listed()) {
        let change = files::file(store, &path.path, path.now, path.wanted)?;
        listed.push(PlannedFile { change, verdict: path.verdict, reason: path.reason.clone() });
    }
    Ok(Preview {
        id: plan.id.clone(),
        session: plan.history.session.name.clone(),
        lane: plan.lane.root.display().to_string(),
        title: plan.title.clone(),
        summary: summary(plan, "to restore", "the conversation moves"),
        files: listed,
        gaps: plan.gaps.clone(),
        notes: plan.notes.clone(),
        unsaved: plan.unsaved.iter().map(|file| file.display().to_string()).collect(),
        moves_head: plan.head.is_some(),
        partial: plan.is_partial(),
    })
}

pub fn outcome(store: &Store, plan: &Prepared, done: Done) -> Result<Outcome> {
    let Done { checkpoint, launch, undone_prompt } = done;
    let summary = summary(plan, "restored", "the conversation has moved");
    let message = if plan.is_partial() { format!("Partly done: {summary}") } else { summary };
    Ok(Outcome { plan: preview(store, plan)?, message, checkpoint, launch, undone_prompt })
}

fn summary(plan: &Prepared, written: &str, moved: &str) -> String {
    let with = |verdicts: &[Verdict]| {
        plan.paths.iter().filter(|path| verdicts.contains(&path.verdict)).count()
    };
    let unknown = plan.gaps.iter().filter(|gap| gap.path.is_none()).count();
    // Landing brings files that were never here.
    let written = if plan.landed.is_some() {
        written.replace("restored", "changed").replace("restore", "change")
    } else {
        written.into()
    };
    let first = match plan.writes().count() {
        0 => format!("No file {written}"),
        writes => format!("{} {written}", words::count(writes, "path")),
    };
    let counts = [
        (with(&[Verdict::Keep, Verdict::Stay]), "kept"),
        (with(&[Verdict::Conflict]), "in conflict"),
        (with(&[Verdict::Unrestorable]), "not restorable"),
    ];
    let mut parts = vec![first];
    parts.extend(
        counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, state)| format!("{count} {state}")),
    );
    parts
        .extend((unknown > 0).then(|| format!("{} not reversible", words::count(unknown, "call"))));
    parts.extend(plan.reversal.as_ref().map(|_| "with a new commit".into()));
    parts.extend(plan.head.map(|_| moved.to_owned()));
    parts.join(", ")
}
