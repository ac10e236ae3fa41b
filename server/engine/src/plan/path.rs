//! What one path holds once those of its steps that are not held back have been taken.

use turnback_protocol::Verdict;

use super::merger::{Force, Merger};
use super::path_plan::PathPlan;
use super::steps::{PathSteps, Step};
use super::{Hold, Present};
use crate::error::Result;
use crate::timeline::Portion;
use crate::workspace::{LanePath, State};

pub fn plan_path(
    present: &dyn Present,
    path: &LanePath,
    steps: &PathSteps,
    ticked: bool,
    force: Force,
) -> Result<PathPlan> {
    // A file that is gone already cannot be deleted by mistake.
    let is_gone = present.state(path) == State::Absent;
    let is_on_this_branch = is_on_disk_after_switch(present, path, steps)?;
    let is_carried = is_on_this_branch && !present.is_committed(path)?;
    let hold_of = |step: &Step| match step.hold? {
        Hold::MayHaveReplaced if is_gone => None,
        Hold::SwitchedAway if is_carried => None,
        Hold::SwitchedAway if is_on_this_branch => Some(Hold::OnThisBranch),
        hold => Some(hold),
    };
    let all: Vec<_> = steps.steps.iter().collect();
    let free: Vec<_> =
        steps.steps.iter().filter(|step| ticked || hold_of(step).is_none()).collect();
    let mut plan = Merger::run(present, path, steps, &free, force)?;
    if let Some(hold) = steps.steps.iter().find_map(hold_of).filter(|_| !ticked) {
        let whole = Merger::run(present, path, steps, &all, force)?;
        let mut holds = steps.steps.iter().filter_map(hold_of);
        let is_leftover = holds.any(Hold::keeps_agents_work) && is_missed(present, &whole);
        if plan.is_listed() {
            if whole.result() != plan.result() || !whole.verdict.writes() {
                plan.reason.get_or_insert_with(|| format!("part of it is kept: {hold}"));
                plan.is_leftover = is_leftover;
            } else if hold == Hold::Uncertain {
                // The path ends up as if the held steps were taken too, so they count as taken.
                (plan.flips, plan.rebuilt) = (whole.flips, whole.rebuilt);
            }
        } else if whole.is_listed() || (steps.is_switched_away() && !is_carried) {
            // A tick could do nothing for what is not captured.
            let is_beyond_reach = whole.verdict == Verdict::Stay || whole.wanted.skip().is_some();
            return Ok(PathPlan {
                verdict: if is_beyond_reach { Verdict::Stay } else { Verdict::Keep },
                reason: Some(hold.to_string()),
                failed: Vec::new(),
                is_held: true,
                sides: None,
                is_leftover,
                ..whole
            });
        }
    }
    let is_partial = |step: &&Step| step.portions.is_some();
    if let Some(end) = steps.end.filter(|end| *end != plan.wanted)
        && free.len() == all.len()
        && (plan.verdict.writes() || (plan.sides.is_some() && all.iter().any(is_partial)))
        && plan.now.skip().is_none()
        && !plan.now.is_protected()
        && !end.is_protected()
        && present.in_store(end)?.skip().is_none()
        && !(matches!(plan.now, State::File { .. }) && present.is_linked(path))
    {
        (plan.wanted, plan.verdict, plan.reason, plan.sides) = (end, Verdict::Restore, None, None);
    }
    if let Some(name) = steps.taken_to.as_ref().filter(|name| is_gone && present.exists(name)) {
        let reason = format!("a later call has moved it to {name}. Revert that call first");
        (plan.verdict, plan.reason) = (Verdict::Unrestorable, Some(reason));
    }
    // What has been written over is no longer in effect either.
    if plan.verdict == Verdict::Overwrite
        && plan.sides.is_none()
        && free.last().is_some_and(|last| last.to == plan.wanted)
    {
        plan.flips.extend(steps.overlays.iter().map(|&change| (change, Portion::NONE)));
    }
    // Riders stand for what the steps undo, so they too stay if the steps have flipped nothing.
    if !(steps.is_covered && plan.flips.is_empty()) {
        plan.flips.extend(steps.riders.clone());
    }
    Ok(plan)
}

/// Whether the agent's work is on disk despite a switch of branches, as after a stash or a merge.
fn is_on_disk_after_switch(
    present: &dyn Present,
    path: &LanePath,
    steps: &PathSteps,
) -> Result<bool> {
    let away = Vec::from_iter(steps.steps.iter().filter(|it| it.hold == Some(Hold::SwitchedAway)));
    let is_backwards = |step: &&Step| matches!(step.flip, Some((_, false)));
    if away.is_empty() || steps.is_agreed || !away.iter().all(is_backwards) {
        return Ok(false);
    }
    let plan = Merger::run(present, path, steps, &away, Force::Nothing)?;
    Ok(match plan.sides {
        Some(sides) => sides.current != plan.now,
        None => plan.verdict.writes() && plan.wanted != plan.now,
    })
}

/// Whether it matters that this plan is not carried out. What is new and no part of the project may stay.
fn is_missed(present: &dyn Present, plan: &PathPlan) -> bool {
    let is_new_elsewhere =
        plan.wanted == State::Absent && (plan.path.is_outside() || present.is_ignored(&plan.path));
    plan.verdict != Verdict::Stay && !is_new_elsewhere && !plan.path.is_by_product()
}
