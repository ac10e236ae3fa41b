//! What a preview says beside its list of paths.

use turnback_protocol::{Form, Gap, GoBack, Scope};

use super::goal::{Goal, calls_undone, lanes_changed};
use crate::error::Result;
use crate::rollback::plan::{PathPlan, Steps};
use crate::store::{Moment, Store};
use crate::timeline::{Change, Checkpoint, Owner, Target};
use crate::workspace::{LaneId, LaneRow};

pub fn title(target: &Target, goal: &Goal, request: &GoBack) -> String {
    let side = if request.before {
        "before "
    } else if target.checkpoint.is_none() {
        "the end of "
    } else {
        ""
    };
    let title = match (goal, request.form) {
        (Goal::Point(_), Form::Exact) => format!("Restore everything to {side}{}", target.title()),
        (Goal::Point(_), _) => format!("Roll back to {side}{}", target.title()),
        (Goal::Revert, _) => format!("Revert {}", target.title()),
        (Goal::Redo(_), _) => format!("Redo: take back {}", target.title()),
    };
    match request.paths.as_slice() {
        [] => title,
        [path] => format!("{title}, only {path}"),
        paths => format!("{title}, only {} paths", paths.len()),
    }
}

pub fn gaps(
    store: &Store,
    target: &Target,
    goal: &Goal,
    request: &GoBack,
    paths: &[PathPlan],
) -> Result<Vec<Gap>> {
    let mut gaps = Vec::new();
    if request.scope != Scope::ChatOnly && request.form != Form::Exact {
        let calls = calls_undone(store, target, goal)?;
        gaps.extend(Checkpoint::labelled_gaps(store, &calls)?);
    }
    for plan in paths.iter().filter(|plan| plan.is_blocked()) {
        for (call, reason) in &plan.failed {
            let call = Checkpoint::get(store, *call)?;
            gaps.push(call.gap_at(Some(&plan.path), format!("{}: {reason}", call.label())));
        }
    }
    Ok(gaps)
}

pub fn notes(
    store: &Store,
    lane: LaneId,
    target: &Target,
    goal: &Goal,
    steps: &Steps,
) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    let then = LaneRow::head_at(store, lane, target.point(true).moment)?;
    if let Some((then, now)) =
        then.zip(LaneRow::head_at(store, lane, Moment::END)?).filter(|(then, now)| then != now)
    {
        notes.push(format!(
            "Git's HEAD has since moved from {then} to {now}. Going back does not move it."
        ));
    }
    if steps.values().any(|steps| steps.is_switched_away()) {
        let (from, lane) = (target.point(true).moment, LaneRow::get(store, lane)?);
        let mut changes = Change::between(store, lane.id, from, Moment::END)?;
        changes.retain(|change| change.owner == Owner::Switch);
        let left = changes
            .first()
            .map(|switch| LaneRow::head_at(store, lane.id, Moment(switch.at.0 - 1)))
            .transpose()?;
        let left = left
            .flatten()
            .and_then(|head| head.branch.or(head.commit))
            .unwrap_or_else(|| "BRANCH".into());
        notes.push(format!(
            "The agent's work is on {left}. Switch back to roll it back, or open it in a new lane with `turnback lane new --commit {left}`."
        ));
    }
    for other in lanes_changed(store, target, goal)?.into_iter().filter(|other| *other != lane) {
        let root = LaneRow::get(store, other)?.root;
        notes.push(format!(
            "The session also changed {}. Go back in that folder to undo it there.",
            root.display()
        ));
    }
    if matches!(goal, Goal::Point(_))
        && target.checkpoint.as_ref().is_some_and(|checkpoint| checkpoint.by_subagent)
    {
        notes.push("A conversation cannot resume inside a subagent, so it goes back to before the subagent's start.".into());
    }
    if target.timeline.session.agent.is_empty() && steps.is_empty() {
        notes.push("No agent has worked in this session. To undo your own changes, restore everything (--exact).".into());
    }
    Ok(notes)
}
