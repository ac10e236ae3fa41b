//! What a preview says beside its list of paths.

use turnback_protocol::{Form, Gap, GoBack};

use super::Prepared;
use super::goal::{Aim, Goal, lanes_changed};
use crate::error::Result;
use crate::plan::{Choices, PathPlan, Steps};
use crate::rollback::leftovers::{self, FilePlan};
use crate::store::{Moment, Store};
use crate::timeline::{Change, Checkpoint};
use crate::workspace::{LaneId, LanePath, LaneRow, resolve, unspell};

pub fn title(Aim { request, target, goal }: &Aim) -> String {
    let side = match target.checkpoint {
        _ if request.before => "before ",
        None => "the end of ",
        Some(_) => "",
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

/// The edits that cannot be rebuilt from a transcript.
pub fn failed_edits(store: &Store, paths: &[PathPlan]) -> Result<Vec<Gap>> {
    let mut gaps = Vec::new();
    for plan in paths.iter().filter(|plan| plan.is_blocked()) {
        for (call, reason) in &plan.failed {
            let call = Checkpoint::get(store, *call)?;
            gaps.push(call.labelled(call.gap_at(Some(&plan.path), reason.clone())));
        }
    }
    Ok(gaps)
}

/// What the calls that are taken back leave in the repositories.
pub fn repository_gaps(
    store: &Store,
    calls: &[Checkpoint],
    request: &GoBack,
    plan: &Prepared,
    choices: &Choices,
) -> Result<Vec<Gap>> {
    let is_for_some_paths = !choices.only.is_empty() && !choices.only.has_root();
    let is_chosen = |path: &LanePath| {
        (!is_for_some_paths || choices.only.covers(path)) && !choices.exclude.covers(path)
    };
    let (lane, paths) = (plan.lane.id, &plan.paths);
    let files = FilePlan { lane, paths, is_for_some_paths, is_chosen: &is_chosen };
    leftovers::of_plan(store, calls, &files, &resolve(&unspell(&request.folder)))
}

pub fn notes(
    store: &Store,
    lane: LaneId,
    Aim { target, goal, .. }: &Aim,
    calls: &[Checkpoint],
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
        let changes = Change::between(store, lane, target.point(true).moment, Moment::END)?;
        let left = match changes.iter().find(|change| change.owner.is_switch()) {
            Some(switch) => LaneRow::head_at(store, lane, switch.at.previous())?,
            None => None,
        };
        let left = left.and_then(|head| head.branch.or(head.commit)).unwrap_or("BRANCH".into());
        notes.push(format!(
            "The agent's work is on {left}. Switch back to roll it back, or open it in a new lane with `turnback lane new --commit {left}`."
        ));
    }
    for other in lanes_changed(store, target, calls)?.into_iter().filter(|other| *other != lane) {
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
