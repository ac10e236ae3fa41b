//! An SQLite database is several files that only fit together, and a program that has it open keeps
//! writing to the ones that it opened. So none of them is written, unless all of that is ruled out.

use std::collections::BTreeSet;

use turnback_protocol::Verdict;

use super::path::{PathPlan, Plans};
use super::{Present, Steps};
use crate::error::Result;
use crate::store::ObjectId;
use crate::workspace::{DATABASE_PARTS, LanePath, State};

const NEXT_STEP: &str = "Undo the change in the database itself, or fetch it from a backup. If it may stay, pass --exclude PATH";

pub fn protect(plans: &mut Plans, present: &dyn Present, steps: &Steps) -> Result<()> {
    let is_database =
        |path: &LanePath| path.is_named_like_a_database() || present.is_database(path);
    let files =
        plans.values().filter(|it| it.is_listed() && !it.now.is_folder() && !it.wanted.is_folder());
    let wholes = files.map(|it| it.path.without_database_part().unwrap_or_else(|| it.path.clone()));
    for database in wholes.filter(is_database).collect::<BTreeSet<_>>() {
        let parts = DATABASE_PARTS.map(|part| database.with_ending(part));
        let files: Vec<_> = [&database].into_iter().chain(&parts).collect();
        let Some(reason) = obstacle(plans, present, steps, &files)? else { continue };
        let is_new_and_ignored = present.is_ignored(&database)
            && plans.get(&database).is_some_and(|plan| plan.wanted == State::Absent);
        for file in files {
            let Some(plan) = plans.get_mut(file).filter(|plan| plan.is_listed()) else { continue };
            if is_new_and_ignored {
                leave(plan, Verdict::Stay, "a new database, and ignored".into());
            } else if present.is_ignored(&database) && database.is_by_product() {
                leave(plan, Verdict::Stay, "a database that the tests make again".into());
            } else if *file != database && !holds_rows(plan) {
                leave(plan, Verdict::Stay, format!("part of the database {database}"));
            } else if plan.is_held {
                plan.is_leftover |= *file != database;
            } else {
                leave(plan, Verdict::Unrestorable, reason.clone());
            }
        }
    }
    Ok(())
}

/// Why a database cannot go back like any other file, if so. `files` begins with its main file.
fn obstacle(
    plans: &Plans,
    present: &dyn Present,
    steps: &Steps,
    files: &[&LanePath],
) -> Result<Option<String>> {
    let listed = || files.iter().filter_map(|file| plans.get(*file)).filter(|it| it.is_listed());
    if listed().any(|plan| plan.wanted.skip().is_some()) {
        return Ok(Some(format!("the database was changed, and is not captured. {NEXT_STEP}")));
    }
    if files.iter().all(|file| !present.exists(file)) && listed().all(|it| it.verdict.writes()) {
        return Ok(None);
    }
    let own_steps = files.iter().filter_map(|file| steps.get(*file)).flat_map(|it| &it.steps);
    let first = own_steps.filter_map(|step| step.flip).map(|(change, _)| change).min();
    for part in &files[1..] {
        let has_changed = first.map(|first| present.has_changed_since(part, first)).transpose()?;
        if present.exists(part) || steps.contains_key(*part) || has_changed == Some(true) {
            return Ok(Some(format!(
                "the database has been in use, and restoring its files one by one would damage it. {NEXT_STEP}"
            )));
        }
    }
    let is_open = present.exists(files[0]) && present.may_be_open(files[0]);
    Ok(is_open.then(|| "a program may have the database open. Stop it, and go back again".into()))
}

/// Merely opening a database makes an index of its log, and an empty log.
fn holds_rows(plan: &PathPlan) -> bool {
    let is_empty =
        |state: State| state == State::Absent || state.content() == Some(ObjectId::of(b""));
    let is_index = plan.path.name().ends_with(b"-shm");
    !(is_index || (is_empty(plan.now) && is_empty(plan.wanted)))
}

fn leave(plan: &mut PathPlan, verdict: Verdict, reason: String) {
    (plan.verdict, plan.reason, plan.is_leftover) = (verdict, Some(reason), false);
}
