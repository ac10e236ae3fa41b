//! The part that a lane's repositories play in a plan.

use turnback_protocol::{Form, Gap, GoBack, Scope};

use super::Prepared;
use super::goal::{Goal, calls_undone, steps};
use crate::error::Result;
use crate::rollback::leftovers::{self, FilePlan, keep_merges_whole};
use crate::rollback::plan::{Choices, Steps};
use crate::store::Store;
use crate::timeline::Target;
use crate::workspace::{LaneId, LanePath, resolve, unspell};

/// The goal's steps, with those held back that would leave half of a merge.
pub fn with_whole_merges(
    store: &Store,
    lane: LaneId,
    target: &Target,
    goal: &Goal,
    form: Form,
) -> Result<Steps> {
    let mut steps = steps(store, lane, target, goal, form)?;
    if form != Form::Exact && !matches!(goal, Goal::Redo(_)) {
        keep_merges_whole(store, lane, &calls_undone(store, target, goal)?, &mut steps)?;
    }
    Ok(steps)
}

/// What the calls that are taken back leave in the repositories.
pub fn gaps(
    store: &Store,
    target: &Target,
    goal: &Goal,
    request: &GoBack,
    plan: &Prepared,
    choices: &Choices,
) -> Result<Vec<Gap>> {
    if request.scope == Scope::ChatOnly {
        return Ok(Vec::new());
    }
    let is_for_some_paths = !choices.only.is_empty() && !choices.only.has_root();
    let is_chosen = |path: &LanePath| {
        (!is_for_some_paths || choices.only.covers(path)) && !choices.exclude.covers(path)
    };
    let files = FilePlan {
        lane: plan.lane.id,
        paths: &plan.paths,
        is_for_some_paths,
        is_chosen: &is_chosen,
    };
    let calls = calls_undone(store, target, goal)?;
    leftovers::of_plan(store, &calls, &files, &resolve(&unspell(&request.folder)))
}
