//! Looks after lanes: before they are listed or used, and by itself while the queue is quiet.

use std::sync::Arc;

use turnback_protocol::LaneEventKind;

use super::scratch::{self, Ending};
use crate::error::Result;
use crate::process;
use crate::project::{Errand, Project};
use crate::store::Store;
use crate::timeline::LaneRecord;
use crate::workspace::{Commits, Git, LaneRow};

pub const ERRAND: Errand = Errand {
    is_due: |worker| {
        let lanes = existing(worker.store())?;
        Ok(lanes.iter().any(|lane| is_abandoned(lane) || lane.details.may_have_new_base))
    },
    run: |project| clear_abandoned(project).and_then(|()| update_bases(project)),
};

/// Removes the scratch lanes and the half-made lanes of dead processes.
pub fn clear_abandoned(project: &Arc<Project>) -> Result<()> {
    if !project.run(|worker| existing(worker.store()))?.iter().any(is_abandoned) {
        return Ok(());
    }
    let _lock = project.flow_lock.lock();
    let mut abandoned = project.read_stored(existing)?.into_iter().filter(is_abandoned);
    abandoned.try_for_each(|lane| scratch::clear_away(project, &lane, Ending::Abandoned))
}

/// Asks git for the bases of the lanes whose HEAD has been moved by something other than a commit.
pub(super) fn update_bases(project: &Arc<Project>) -> Result<()> {
    let lanes = project.read_stored(existing)?;
    for seen in lanes.iter().filter(|lane| lane.details.may_have_new_base) {
        let found = base(project, seen)?;
        project.run(|worker| {
            let (now, store) = (worker.tick(), worker.store());
            let mut lane = LaneRecord::get(store, seen.row.id)?;
            if lane.details.reflog != seen.details.reflog {
                return Ok(());
            }
            let moved = lane.details.base.as_deref().zip(found.as_deref());
            if moved.is_some_and(|(old, new)| old != new) {
                lane.add_event(store, now, LaneEventKind::BaseChanged, moved)?;
            }
            lane.details.base = found.or(lane.details.base);
            lane.details.may_have_new_base = false;
            lane.save(store)
        })?;
    }
    Ok(())
}

/// The newest commit that a lane shares with its source.
pub(super) fn base(project: &Arc<Project>, lane: &LaneRecord) -> Result<Option<String>> {
    let Some(source) = lane.details.source else { return Ok(None) };
    let source = project.read_stored(|store| LaneRow::get(store, source))?;
    let theirs = Commits::open(&source.root).and_then(|git| git.head().commit);
    let git = Git::at(&lane.row.root);
    Ok(theirs.and_then(|theirs| git.run("merge-base HEAD", &[&theirs]).ok()))
}

pub(super) fn existing(store: &Store) -> Result<Vec<LaneRecord>> {
    Ok(LaneRecord::all(store)?.into_iter().filter(|lane| !lane.is_deleted()).collect())
}

fn is_abandoned(lane: &LaneRecord) -> bool {
    lane.details.lives_with.is_some_and(|owner| !process::lives(owner))
}
