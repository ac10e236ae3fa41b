//! The end of a bisect's scratch lane, or of a lane that a crash left half made.
//!
//! Nobody is asked, so it goes only if nobody's work goes with it. Otherwise it stays, archived.

use std::collections::HashSet;
use std::sync::Arc;

use turnback_protocol::{LaneEventKind, LaneState};

use super::files::{Files, files_at, present};
use super::{checks, discard};
use crate::error::{ErrorCode, Result};
use crate::project::Project;
use crate::store::{Moment, Store};
use crate::timeline::{Change, LaneRecord, Session};
use crate::workspace::{State, each_present};

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// The bisect has its result, so the files are what its command left.
    Finished,
    /// Its process died, and a person may have gone on working there.
    Abandoned,
}

/// What goes wrong is reported, and does not fail the command that happened to come by.
pub fn clear_away(project: &Arc<Project>, lane: &LaneRecord, ending: Ending) -> Result<()> {
    let Err(error) = remove_or_keep(project, lane, ending) else { return Ok(()) };
    if matches!(error.code, ErrorCode::StoreDamaged | ErrorCode::Unreachable) {
        return Err(error);
    }
    let report =
        |error| project.problems.report(format!("In the lane {}: {error}", lane.details.name));
    report(error);
    keep(project, lane, "it could not be removed").unwrap_or_else(report);
    Ok(())
}

fn remove_or_keep(project: &Arc<Project>, lane: &LaneRecord, ending: Ending) -> Result<()> {
    if project.read_stored(|store| Session::any_worked_in(store, lane.row.id))? {
        return keep(project, lane, "an agent has been started in it");
    }
    if !lane.row.root.exists() {
        return discard::discard(project, lane);
    }
    if checks::loose_commit(lane)?.is_some_and(|head| !lane.details.made_at.contains(&head)) {
        return keep(project, lane, "it has commits that are on no branch");
    }
    let now = present(project, lane)?;
    let files = project.read_stored(|store| files_at(store, lane.row.id, now))?;
    let has_own_content = project.read_stored(|store| has_own_content(store, lane, &files))?;
    if ending == Ending::Abandoned {
        if let Some(loss) = checks::losses(lane, &files)?.first() {
            return keep(project, lane, &format!("it holds {loss}"));
        }
        // In a half-made lane, that may be a file that the crash cut short.
        let was_whole = lane.row.since.is_some();
        if (was_whole && has_own_content) || checks::unsaved_file(project, lane).is_some() {
            return keep(project, lane, "its files have been edited");
        }
    }
    if !has_own_content {
        return discard::discard(project, lane);
    }
    discard::remove_with_branch(project, lane)?;
    project.run(|worker| discard::mark_deleted(worker.store(), lane, now)).map(drop)
}

/// Whether it holds content that its source never had.
fn has_own_content(store: &Store, lane: &LaneRecord, files: &Files) -> Result<bool> {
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
fn keep(project: &Arc<Project>, lane: &LaneRecord, reason: &str) -> Result<()> {
    project.run(|worker| {
        let now = worker.tick();
        let mut lane = LaneRecord::get(worker.store(), lane.row.id)?;
        (lane.details.state, lane.details.lives_with) = (LaneState::Archived, None);
        lane.details.is_scratch = false;
        lane.save(worker.store())?;
        lane.add_event(worker.store(), now, LaneEventKind::Archived, None)
    })?;
    project.problems.report(format!(
        "The temporary lane {} stays, since {reason}. `turnback lane delete {}` removes it.",
        lane.row.root.display(),
        lane.details.name
    ));
    Ok(())
}
