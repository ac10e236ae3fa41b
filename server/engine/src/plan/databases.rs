//! A program that has an SQLite database open keeps writing to the files that it opened. So such a
//! database can only be given other rows, through SQLite. Older formats recorded its log as a file of its
//! own, and none of those files is written unless all use is ruled out.

use std::collections::BTreeSet;

use turnback_protocol::Verdict;

use super::path_plan::{PathPlan, Plans};
use super::{Present, Steps};
use crate::store::ObjectId;
use crate::workspace::{DATABASE_PARTS, LanePath, State};

const NEXT_STEP: &str = "Undo the change in the database itself, or fetch it from a backup. If it may stay, pass --exclude PATH";

pub fn protect(plans: &mut Plans, present: &dyn Present, steps: &Steps) {
    let is_database =
        |path: &LanePath| path.is_named_like_a_database() || present.is_database(path);
    let files =
        plans.values().filter(|it| it.is_listed() && !it.now.is_folder() && !it.wanted.is_folder());
    let wholes = files.map(|it| it.path.without_database_part().unwrap_or_else(|| it.path.clone()));
    for database in wholes.filter(is_database).collect::<BTreeSet<_>>() {
        let parts = DATABASE_PARTS.map(|part| database.with_ending(part));
        let files: Vec<_> = [&database].into_iter().chain(&parts).collect();
        let Some(reason) = obstacle(plans, present, steps, &files) else { continue };
        let is_new_and_ignored = present.is_ignored(&database)
            && plans.get(&database).is_some_and(|plan| plan.wanted == State::Absent);
        for file in files {
            let Some(plan) = plans.get_mut(file).filter(|plan| plan.is_listed()) else { continue };
            if plan.verdict == Verdict::Keep && plan.is_held && !plan.is_leftover {
                continue;
            }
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
}

/// Why a database cannot go back like any other file, if so. `files` begins with its main file.
fn obstacle(
    plans: &Plans,
    present: &dyn Present,
    steps: &Steps,
    files: &[&LanePath],
) -> Option<String> {
    let listed = || files.iter().filter_map(|file| plans.get(*file)).filter(|it| it.is_listed());
    if listed().any(|plan| plan.wanted.skip().is_some()) {
        return Some(format!(
            "the database was changed, and Turnback has no copy from before. {NEXT_STEP}"
        ));
    }
    if files[1..].iter().all(|part| !steps.contains_key(*part)) {
        let is_replaced =
            listed().any(|plan| plan.verdict.writes() && !present.holds_database(plan.wanted));
        let is_open = is_replaced && present.exists(files[0]) && present.may_be_open(files[0]);
        let program = || present.writer_of(files[0]).unwrap_or("a program".into());
        return is_open.then(|| {
            format!("{} may have the database open. Stop it, and go back again", program())
        });
    }
    if files.iter().all(|file| !present.exists(file)) && listed().all(|it| it.verdict.writes()) {
        return None;
    }
    Some(format!(
        "the database has been in use, and restoring its files one by one would damage it. {NEXT_STEP}"
    ))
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
