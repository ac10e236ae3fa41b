//! The end of a bisect's scratch lane, or of a lane that a crash left half made.
//!
//! Nobody is asked, so it goes only if nobody's work goes with it. Otherwise it stays, archived.

use std::collections::{BTreeMap, HashSet};

use turnback_protocol::{LaneEventKind, LaneState};

use super::{files_at, remove, upkeep};
use crate::error::Result;
use crate::project::Worker;
use crate::store::{Moment, Store};
use crate::timeline::{Change, LaneRecord, Session};
use crate::workspace::{Depth, LanePath, State, each_present};

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// The bisect has its result, so the files are what its command left.
    Finished,
    /// Its process died, and a person may have gone on working there.
    Abandoned,
}

pub fn clear_away(worker: &mut Worker, lane: &LaneRecord, ending: Ending) -> Result<()> {
    if !upkeep::attempt(worker, lane, |worker| remove_or_keep(worker, lane, ending))? {
        upkeep::attempt(worker, lane, |worker| keep(worker, lane, "it could not be removed"))?;
    }
    Ok(())
}

fn remove_or_keep(worker: &mut Worker, lane: &LaneRecord, ending: Ending) -> Result<()> {
    if Session::any_worked_in(worker.store(), lane.row.id)? {
        return keep(worker, lane, "an agent has been started in it");
    }
    if !lane.row.root.exists() {
        return remove::discard(worker, lane);
    }
    if remove::loose_commit(lane)?.is_some_and(|head| !lane.details.made_at.contains(&head)) {
        return keep(worker, lane, "it has commits that are on no branch");
    }
    let now = worker.snapshot(lane.row.id, Depth::Full)?;
    let files = files_at(worker, lane.row.id, now)?;
    let has_own_content = has_own_content(worker.store(), lane, &files)?;
    if ending == Ending::Abandoned {
        if let Some(loss) = remove::losses(lane, &files)?.first() {
            return keep(worker, lane, &format!("it holds {loss}"));
        }
        // In a half-made lane, that may be a file that the crash cut short.
        let was_whole = lane.row.since.is_some();
        if (was_whole && has_own_content) || remove::unsaved_file(worker, lane).is_some() {
            return keep(worker, lane, "its files have been edited");
        }
    }
    if !has_own_content {
        return remove::discard(worker, lane);
    }
    worker.commit()?;
    remove::remove_with_branch(worker, lane)?;
    remove::mark_deleted(worker, lane, now).map(drop)
}

/// Whether it holds content that its source never had.
fn has_own_content(
    store: &Store,
    lane: &LaneRecord,
    files: &BTreeMap<LanePath, State>,
) -> Result<bool> {
    let mut own: HashSet<_> = files.values().filter_map(|state| state.content()).collect();
    let mut strike = |state: State| state.content().into_iter().for_each(|id| _ = own.remove(&id));
    if let Some(source) = lane.details.source {
        each_present(store, |of, _, state| {
            if of == source {
                strike(state)
            }
        })?;
        let changes = Change::between(store, source, Moment(0), Moment::END)?;
        changes.iter().flat_map(|change| [change.before, change.after]).for_each(strike);
    }
    Ok(!own.is_empty())
}

/// Makes it a lane like any other, which only the person deletes.
fn keep(worker: &mut Worker, lane: &LaneRecord, reason: &str) -> Result<()> {
    let now = worker.tick();
    let mut lane = LaneRecord::get(worker.store(), lane.row.id)?;
    (lane.details.state, lane.details.lives_with) = (LaneState::Archived, None);
    lane.save(worker.store())?;
    lane.add_event(worker.store(), now, LaneEventKind::Archived, None)?;
    worker.project.problems.report(format!(
        "The temporary lane {} stays, since {reason}. `turnback lane delete {}` removes it.",
        lane.row.root.display(),
        lane.details.name
    ));
    Ok(())
}
