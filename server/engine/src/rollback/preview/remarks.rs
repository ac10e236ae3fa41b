//! What a preview says beside its list of paths.

use turnback_protocol::{EventType, Form, Gap, Scope};

use super::Prepared;
use super::goal::{Aim, Goal, lanes_changed};
use crate::error::Result;
use crate::plan::{PathPlan, Present, Steps};
use crate::store::{Moment, Store};
use crate::timeline::{Change, Checkpoint, Note, Target};
use crate::words::list;
use crate::workspace::LaneRow;

pub fn title(Aim { request, target, goal, .. }: &Aim) -> String {
    let side = match target.checkpoint {
        _ if target.time.is_some() => "",
        _ if request.before => "before ",
        None => "the end of ",
        Some(ref checkpoint) if checkpoint.call.is_some() => "just after ",
        Some(_) => "",
    };
    let title = match (goal, request.form) {
        (Goal::Point(_), Form::Exact) => format!("Restore everything to {side}{}", target.title()),
        (Goal::Point(_), _) => format!("Roll back to {side}{}", target.title()),
        (Goal::Revert, _) => format!("Revert {}", target.title()),
        (Goal::Redo(_), _) => format!("Undo {}", target.title()),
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

pub fn notes(
    store: &Store,
    plan: &Prepared,
    Aim { request, target, goal, .. }: &Aim,
    calls: &[Checkpoint],
    steps: &Steps,
) -> Result<Vec<String>> {
    let (mut notes, lane) = (Vec::new(), plan.lane.id);
    let start = target.point(true).moment;
    if request.checkpoint.as_deref() == Some(Target::LAST) && matches!(goal, Goal::Point(_)) {
        let (timeline, run) = (&target.timeline, &target.contents.run);
        let later = timeline.runs.iter().skip_while(|it| it.id != run.id).skip(1);
        let later =
            Vec::from_iter(later.filter(|it| timeline.is_at_head(it.id)).map(|it| &it.title));
        if !later.is_empty() && request.scope != Scope::FilesOnly {
            let later = list(&later);
            notes.push(format!("Later prompts changed no file that can go back, and leave the conversation too: {later}."));
        }
    }
    if matches!(goal, Goal::Point(_)) && request.form == Form::Rollback {
        let landings = "lane = ? AND operation != 'null' AND operation ->> 'form' = 'land'
                        AND NOT operation ->> 'undone' AND after > ? ORDER BY id";
        for landing in Checkpoint::select(store, landings, (lane, start))? {
            let (title, name) = (&landing.summary, &landing.name);
            notes.push(format!(
                "What “{title}” brought stays. `turnback redo {name}` takes that back."
            ));
        }
    }
    if plan.git.writes.is_empty()
        && let Some(then) = LaneRow::head_at(store, lane, start)?
        && let Some(now) = LaneRow::head_at(store, lane, Moment::END)?.filter(|now| *now != then)
    {
        notes.push(format!("Git stays at {now}, with its commits. Back then it was at {then}."));
    }
    let is_switched_away =
        |it: &PathPlan| it.is_held && steps.get(&it.path).is_some_and(|it| it.is_switched_away());
    if plan.paths.iter().any(is_switched_away) {
        let changes = Change::between(store, lane, start, Moment::END)?;
        let left = match changes.iter().find(|change| change.owner.is_switch()) {
            Some(switch) => LaneRow::head_at(store, lane, switch.at.previous())?,
            None => None,
        };
        let left = left.and_then(|head| head.branch.or(head.commit)).unwrap_or("BRANCH".into());
        notes.push(format!(
            "The agent's work is on {left}. Switch back to roll it back, or open it in a new lane with `turnback lane new --commit {left}`."
        ));
    }
    if let Some(PathPlan { path, .. }) = plan.paths.iter().find(|it| it.is_stashed) {
        notes.push(format!("The agent's change to {path} may be in a stash, where it stays. If you pop that, go back again."));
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
    for call in calls.iter().filter(|call| call.deletes_unknown_paths()) {
        notes.push(format!("{}: {}.", call.label(), Checkpoint::UNKNOWN_PATHS));
    }
    let stops_at_its_end =
        matches!(goal, Goal::Point(_)) && !request.before && target.time.is_none();
    if stops_at_its_end
        && !plan.is_effective()
        && plan.listed().next().is_none()
        && !Change::of_checkpoints(store, &target.member_ids())?.is_empty()
    {
        notes.push(format!(
            "This goes to the end of {}, so what that changed stays. To undo it, pass --before.",
            target.title()
        ));
    }
    if target.timeline.session.agent.is_empty() && steps.is_empty() {
        notes.push("No agent has worked in this session. To undo your own changes, restore everything (--exact).".into());
    }
    Ok(notes)
}

/// A database does not tell who wrote which row.
pub fn shared_databases(present: &dyn Present, plan: &Prepared, aim: &Aim) -> Vec<String> {
    if matches!(aim.goal, Goal::Redo(_)) || aim.request.form == Form::Exact {
        return Vec::new();
    }
    let databases = plan.writes().map(|it| &it.path).filter(|path| present.is_database(path));
    let note = |path| {
        let program = present.writer_of(path)?;
        Some(format!(
            "{program} has {path} open. Rows that it wrote during the agent's commands go back too, and `turnback redo` returns them."
        ))
    };
    databases.filter_map(note).collect()
}

/// Fails if an index would hide changes.
/// An exact restore and a redo go by no calls, whose gaps would tell that changes have been lost.
pub fn lost_changes(store: &Store, Aim { request, target, goal, .. }: &Aim) -> Result<Option<Gap>> {
    let (since, has_calls) = match goal {
        Goal::Point(point) => (point.moment, request.form != Form::Exact),
        Goal::Revert => (target.point(true).moment, true),
        Goal::Redo(operation) => (operation.before, false),
    };
    Change::check_indexes_since(store, since)?;
    if has_calls {
        return Ok(None);
    }
    let losses = Note::about(store, EventType::Cleanup, Store::LOST_CHANGES)?;
    let reason =
        format!("changes since {} may have been lost to damage in the store", target.title());
    let gap = Gap { path: None, checkpoint: None, native_id: None, reason };
    Ok(losses.iter().any(|loss| loss.at > since).then_some(gap))
}
