//! A plan in one line, before and after it is carried out. Its files are counted as the timeline counts them.

use std::collections::HashSet;
use std::path::Path;

use turnback_engine::agent;
use turnback_engine::plan::{MoveRow, PathPlan};
use turnback_engine::rollback::Prepared;
use turnback_engine::workspace::State;
use turnback_protocol::{Form, Gap, Verdict};

use super::words;

/// What is said of some paths beforehand, and afterwards.
type Tenses = [&'static str; 2];

/// For example "2 files to restore, 1 to delete".
pub fn planned(plan: &Prepared, form: Form) -> String {
    line(plan, form, 0)
}

pub fn done(plan: &Prepared, form: Form) -> String {
    let line = line(plan, form, 1);
    match plan.is_partial() && plan.is_effective() {
        true => format!("Partly done: {}", line.replacen("No file", "no file", 1)),
        false => line,
    }
}

/// Whether it brings something new, so that nothing is "restored".
pub fn goes_forward(form: Form) -> bool {
    form == Form::Land
}

pub fn is_in_git(gap: &Gap) -> bool {
    gap.path.as_ref().is_some_and(|path| Path::new(path).ends_with(".git"))
}

fn line(plan: &Prepared, form: Form, tense: usize) -> String {
    let mut parts = written(plan, form, tense);
    let in_git = plan.git.rows.iter().filter(|row| row.verdict.writes()).count();
    if parts.is_empty() {
        parts.push(["No file to change", "No file changed"][tense].into());
    }
    let restored = ["to restore", "restored"][tense];
    parts.extend(
        (in_git > 0).then(|| format!("{} in git {restored}", words::count(in_git, "item"))),
    );
    parts.extend(left(plan, plan.git.rows.len() - in_git));
    parts.extend(plan.reversal.as_ref().map(|_| "with a new commit".into()));
    parts.extend(conversation(plan, form).map(|it| format!("the conversation {}", it[tense])));
    parts.join(", ")
}

fn written(plan: &Prepared, form: Form, tense: usize) -> Vec<String> {
    let leads = plan.writes().filter(|it| matches!(it.row, Some(MoveRow::Leads(_))));
    let moves: HashSet<_> = leads.map(|it| &it.path).collect();
    let is_moved = |it: &PathPlan| match &it.row {
        Some(MoveRow::Follows(leader)) => moves.contains(leader),
        row => row.is_some(),
    };
    let (files, folders): (Vec<_>, Vec<_>) =
        plan.writes().filter(|it| !is_moved(it)).partition(|it| is_file(it));
    let (paths, noun) =
        if files.is_empty() && moves.is_empty() { (folders, "folder") } else { (files, "file") };
    let deleted = paths.iter().filter(|it| it.wanted == State::Absent).count();
    let added = paths.iter().filter(|it| it.now == State::Absent && goes_forward(form)).count();
    let change = match form {
        _ if goes_forward(form) => ["to change", "changed"],
        Form::Hunks => ["to change back", "changed back"],
        _ => ["to restore", "restored"],
    };
    let counts: [(usize, Tenses); 3] = [
        (paths.len() - deleted - added, change),
        (added, ["to add", "added"]),
        (deleted, ["to delete", "deleted"]),
    ];
    let mut parts = Vec::new();
    for (count, verb) in counts.into_iter().filter(|(count, _)| *count > 0) {
        let count = if parts.is_empty() { words::count(count, noun) } else { count.to_string() };
        parts.push(format!("{count} {}", verb[tense]));
    }
    let is_made = goes_forward(form) || form == Form::Redo;
    let verb = if is_made { ["to make", "made"] } else { ["to undo", "undone"] };
    parts.extend(
        (!moves.is_empty())
            .then(|| format!("{} {}", words::count(moves.len(), "move"), verb[tense])),
    );
    parts
}

fn is_file(path: &PathPlan) -> bool {
    [path.now, path.wanted].iter().any(|state| *state != State::Absent && !state.is_folder())
}

/// What stays as it is, or cannot be undone.
fn left(plan: &Prepared, kept_in_git: usize) -> Vec<String> {
    let with = |verdicts: &[Verdict]| {
        plan.paths.iter().filter(|path| verdicts.contains(&path.verdict)).count()
    };
    let counts = [
        (with(&[Verdict::Keep, Verdict::Stay]) + kept_in_git, "kept"),
        (with(&[Verdict::Conflict]), "in conflict"),
        (plan.paths.iter().filter(|path| path.has_markers).count(), "with conflict markers"),
        (with(&[Verdict::Unrestorable]), "not restorable"),
    ];
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    let mut parts = Vec::from_iter(counts.map(|(count, state)| format!("{count} {state}")));

    let is_planned = |path: &String| plan.paths.iter().any(|it| it.path.to_string() == *path);
    let beyond_plan = plan.gaps.iter().filter(|gap| !gap.path.as_ref().is_some_and(is_planned));
    let (in_git, for_good): (Vec<_>, Vec<_>) = beyond_plan.partition(|gap| is_in_git(gap));
    let calls = for_good.iter().map(|gap| &gap.checkpoint).collect::<HashSet<_>>().len();
    parts.extend((calls > 0).then(|| format!("{} not reversible", words::count(calls, "call"))));
    parts.extend((!in_git.is_empty()).then(|| "more to undo in git".into()));
    parts
}

fn conversation(plan: &Prepared, form: Form) -> Option<Tenses> {
    let head = plan.head?;
    agent::named(&plan.timeline.session.agent).ok()?.resume?;
    let goes_on = form == Form::Redo || head.is_some_and(|it| !plan.timeline.is_at_head(it.run));
    Some(if goes_on { ["comes back", "is back"] } else { ["is rewound", "was rewound"] })
}
