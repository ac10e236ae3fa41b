//! Ignored and outside files get back what was deleted or overwritten. New ones stay, since a dev
//! server may have made them for the person.

use turnback_protocol::Verdict;

use super::Present;
use super::path_plan::{MoveRow, PathPlan, Plans};
use super::steps::{PathSteps, Step};
use crate::words;
use crate::workspace::{LanePath, State};

/// A folder with fewer rows than this shows them all.
const LEAST_ROWS_FOLDED: usize = 10;

/// The plan for a path that the steps would only delete because it is new.
pub fn keep_if_new(present: &dyn Present, path: &LanePath, steps: &PathSteps) -> Option<PathPlan> {
    let now = present.state(path);
    let mut flips = steps.steps.iter().filter_map(Step::outcome).chain(steps.riders.clone());
    let is_new = steps.steps.last()?.to == State::Absent && !flips.any(|(_, it)| it.has_any());
    if !is_new
        || steps.is_agreed
        || now == State::Absent
        || now.is_folder()
        || !present.is_data(path)
    {
        return None;
    }
    let mut plan = PathPlan { is_held: true, ..PathPlan::new(path.clone(), now, State::Absent) };
    plan.judge(
        Verdict::Keep,
        if path.is_outside() { "new, and outside this folder" } else { "new, and ignored" },
    );
    Some(plan)
}

/// A program that has a file open would go on writing to the one that was replaced.
pub fn spare_open_files(plans: &mut Plans, present: &dyn Present) {
    for plan in plans
        .values_mut()
        .filter(|it| it.now.is_protected() && it.is_listed() && it.verdict.writes())
    {
        if let Some(program) =
            present.writer_of(&plan.path).filter(|_| !present.is_database(&plan.path))
        {
            let reason = format!("{program} has it open for writing. Stop that, and go back again");
            plan.judge(Verdict::Unrestorable, reason);
        }
    }
}

/// Says on a database's row what going back means for the program that uses it.
pub fn name_users_of_databases(plans: &mut Plans, present: &dyn Present) {
    let is_written = |plan: &&mut PathPlan| plan.is_listed() && plan.verdict.writes();
    for plan in plans.values_mut().filter(is_written).filter(|plan| plan.wanted.is_file()) {
        if present.is_database(&plan.path)
            && let Some(program) = present.writer_of(&plan.path)
        {
            plan.reason.get_or_insert(format!(
                "{program} has it open. Any rows that it wrote while the agent's command ran go back too"
            ));
        } else if (plan.wanted.is_protected() || plan.path.is_named_like_a_database())
            && let Some(program) = present.writer_of_deleted(&plan.path)
        {
            plan.reason =
                Some(format!("restart {program} afterwards: it still writes to the deleted one"));
        }
    }
}

/// Gives a folder of data one row, if all in it comes, goes or stays with it.
pub fn fold_rows(plans: &mut Plans, present: &dyn Present) {
    let is_folder = |it: &&PathPlan| {
        it.is_listed() && it.row.is_none() && (it.now.is_folder() || it.wanted.is_folder())
    };
    for folder in Vec::from_iter(plans.values().filter(is_folder).map(|plan| plan.path.clone())) {
        let top = &plans[&folder];
        let inside =
            || plans.range(folder.contents()).map(|(_, plan)| plan).filter(|it| it.is_listed());
        let has_advice = |plan: &PathPlan| plan.wanted.is_file() && plan.reason.is_some();
        let belongs = |plan: &PathPlan| {
            let is_source = |state: State| matches!(state, State::File { .. });
            let shares_fate = match top.verdict {
                Verdict::Restore => plan.verdict == Verdict::Restore,
                Verdict::Stay => {
                    !plan.verdict.writes() && !plan.is_partial() && present.is_data(&plan.path)
                }
                Verdict::Keep => plan.verdict == Verdict::Keep && plan.reason == top.reason,
                _ => false,
            };
            shares_fate && plan.row.is_none() && !is_source(plan.now) && !is_source(plan.wanted)
        };
        if top.row.is_some() || !inside().all(belongs) || inside().count() < LEAST_ROWS_FOLDED {
            continue;
        }
        let files = words::count(
            inside().filter(|it| it.now.is_file() || it.wanted.is_file()).count(),
            "file",
        );
        let reason =
            inside().find(|it| it.verdict == Verdict::Keep).and_then(|it| it.reason.clone());
        for (_, plan) in
            plans.range_mut(folder.contents()).filter(|(_, it)| reason.is_some() || !has_advice(it))
        {
            plan.row = Some(MoveRow::Follows(folder.clone()));
        }
        plans.entry(folder).and_modify(|top| {
            top.verdict = if reason.is_some() { Verdict::Keep } else { top.verdict };
            top.reason = Some(
                reason
                    .map_or_else(|| format!("with {files}"), |reason| format!("{files}: {reason}")),
            );
        });
    }
}
