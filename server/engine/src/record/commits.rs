//! Makes checkpoints of commits, and events of rebases, from the log of each lane's HEAD.
//! The log also has what happened while no daemon was running.

use std::time::Duration;

use jiff::SignedDuration;
use serde_json::json;
use turnback_protocol::LaneEventKind;

use super::aside::{aside, session_for};
use crate::error::Result;
use crate::project::Worker;
use crate::store::{Moment, Store};
use crate::timeline::{Checkpoint, CheckpointKind, LaneRecord, Timeline};
use crate::workspace::{Commits, HeadMove, LaneId, head_moves};

/// A commit that is found this soon has the snapshot in which it was found.
const FRESH: SignedDuration = SignedDuration::from_secs(3);

/// What git calls the moves that make a new commit.
const COMMITTING: [&str; 4] = ["commit", "cherry-pick", "revert", "am:"];

/// `during_call` says that a call was running, whose snapshot is the one at `now`.
pub fn follow(worker: &Worker, lane: LaneId, now: Moment, during_call: bool) -> Result<()> {
    let (store, clock) = (worker.store(), &worker.project.clock);
    let mut lane = LaneRecord::get(store, lane)?;
    let (moves, length) = head_moves(&lane.row.root, lane.details.reflog);
    if lane.is_deleted() || lane.details.reflog == Some(length) {
        return Ok(());
    }
    lane.details.reflog = Some(length);
    let git = Commits::open(&lane.row.root)
        .filter(|_| lane.details.lives_with.is_none() && !moves.is_empty());
    let Some(git) = git else { return lane.save(store) };
    for (index, step) in moves.iter().enumerate() {
        // Git tells only the second.
        let is_fresh = during_call || clock.time_of(now).duration_since(step.time) < FRESH;
        let moment =
            if is_fresh { now } else { clock.moment_at(step.time + Duration::from_secs(1)) };
        let is_merge = step.message.contains("Merge made by");
        if is_merge || COMMITTING.iter().any(|word| step.message.starts_with(word)) {
            let branch = branch_at(&moves[index..]).or_else(|| git.head().branch);
            record(store, &lane, &git, step, branch, moment)?;
        } else if step.message.contains("(finish)") {
            let (all, _) = head_moves(&lane.row.root, Some(0));
            let is_start = |it: &HeadMove| it.message.contains("(start)") && it.time <= step.time;
            let start = all.into_iter().rfind(is_start);
            let from = start.map_or(step.from.clone(), |start| start.from);
            lane.add_event(store, moment, LaneEventKind::Rebased, Some((&from, &step.to)))?;
        }
    }
    let may_move_base = moves.iter().any(|step| !step.message.starts_with("commit:"));
    // Git logs the end of a rebase a moment before it clears the rebase's state away.
    let has_finished = moves.last().is_some_and(|step| step.message.contains("(finish)"));
    if may_move_base && (has_finished || git.unfinished_operation().is_none()) {
        lane.details.may_have_new_base |= lane.details.source.is_some();
    }
    lane.save(store)
}

/// The branch that the next checkout left.
fn branch_at(later: &[HeadMove]) -> Option<String> {
    let left = later.iter().find_map(|step| step.message.strip_prefix("checkout: moving from "))?;
    Some(left.split(' ').next()?.to_owned())
}

fn record(
    store: &Store,
    lane: &LaneRecord,
    git: &Commits,
    step: &HeadMove,
    branch: Option<String>,
    moment: Moment,
) -> Result<()> {
    // Git may have collected it by now.
    let Ok(info) = git.info(&step.to) else { return Ok(()) };
    let timeline = Timeline::load(store, session_for(store, lane.row.id, moment)?)?;
    let subject = info.message.lines().next().unwrap_or_default();
    let details = json!({"sha": step.to, "branch": branch, "author": info.author});
    let checkpoint = Checkpoint {
        native_id: Some(step.to.clone()),
        input: Some(store.put(details.to_string().as_bytes())?),
        has_snapshot: lane.row.since.is_some_and(|since| since <= moment),
        ..aside(store, &timeline, lane.row.id, CheckpointKind::Commit, subject, moment)?
    };
    checkpoint.insert_text(store, &info.message).map(drop)
}
