//! Brings the list of lanes up to date with git and the disk.

use std::path::{Path, PathBuf};

use turnback_platform::path::canonical;
use turnback_protocol::{LaneEventKind, LaneState};

use super::checks::is_copy;
use super::upkeep;
use crate::error::Result;
use crate::project::{Place, Shared, Worker};
use crate::store::{Moment, Store};
use crate::timeline::LaneRecord;
use crate::workspace::{Commits, Git, LaneId, LaneRow, Sparse};

/// Returns the lane of `place`.
pub fn survey(place: &Place) -> Result<LaneRecord> {
    let Place { project, root } = place;
    upkeep::clear_abandoned(project)?;
    let roots = worktrees(root)?.into_iter().filter_map(|root| canonical(&root).ok());
    let roots: Vec<_> = roots.filter(|root| root.join(".git").exists()).collect();
    let worktrees: Vec<_> = roots.iter().skip(1).map(|root| (root, Sparse::of(root))).collect();
    let here = project.run(|worker| {
        let main = roots.first().map(|it| LaneRow::find_or_add(worker.store(), it)).transpose()?;
        note_worktrees(worker, main, worktrees)?;
        note_missing_folders(worker)?;
        let here = LaneRow::find_or_add(worker.store(), root)?;
        worker.catch_up().map(|()| here)
    })?;
    upkeep::update_bases(project)?;
    project.read_stored(|store| LaneRecord::get(store, here))
}

/// The named lane, or that of `place`.
pub fn find_lane(place: &Place, name: Option<&str>) -> Result<LaneRecord> {
    let here = survey(place)?;
    name.map_or(Ok(here), |name| place.project.read_stored(|store| LaneRecord::find(store, name)))
}

fn worktrees(root: &Path) -> Result<Vec<PathBuf>> {
    if Commits::open(root).is_some() { Git::at(root).worktrees() } else { Ok(Vec::new()) }
}

fn note_worktrees(
    worker: &mut Worker,
    main: Option<LaneId>,
    worktrees: Vec<(&PathBuf, Option<Sparse>)>,
) -> Result<()> {
    let (now, store) = (worker.tick(), worker.store());
    // One may have been deleted since git listed it.
    for (root, sparse) in worktrees.into_iter().filter(|(root, _)| root.join(".git").exists()) {
        let mut lane = LaneRecord::get(store, LaneRow::find_or_add(store, root)?)?;
        let details = &mut lane.details;
        details.sparse = sparse;
        if details.source.is_none() || details.state == LaneState::Deleted {
            (details.source, details.state, details.deleted) = (main, LaneState::Active, None);
            (details.base, details.may_have_new_base) = (None, true);
            lane.add_event(store, now, LaneEventKind::Created, None)?;
        }
        lane.save(store)?;
    }
    Ok(())
}

fn note_missing_folders(worker: &mut Worker) -> Result<()> {
    let (now, store) = (worker.tick(), worker.store());
    // A flow that makes or deletes a lane has it without a folder for a while.
    let Some(_lock) = worker.project.flow_lock.try_lock() else { return Ok(()) };
    for mut lane in LaneRecord::all(store)? {
        let event = match (lane.is_deleted(), lane.row.root.exists()) {
            (false, false) => {
                lane.details.is_kept = lane.details.state == LaneState::Archived;
                lane.details.vanished = true;
                (lane.details.state, lane.details.deleted) = (LaneState::Deleted, Some(now));
                LaneEventKind::Deleted
            }
            // It was only away, as on a disk that was not mounted.
            (true, true) if is_copy(&worker.project, &lane) => {
                (lane.details.state, lane.details.deleted) = (LaneState::Active, None);
                LaneEventKind::Created
            }
            _ => continue,
        };
        lane.save(store)?;
        lane.add_event(store, now, event, None)?;
    }
    Ok(())
}

/// Its folder is not where it was, but may only have been moved, or be on a disk that is not mounted.
pub fn may_be_elsewhere(project: &Shared, store: &Store, lane: &LaneRecord) -> Result<bool> {
    let (main, root) = (&project.root, &lane.row.root);
    if lane.details.is_kept
        || root == main
        || root.exists()
        || !main.exists()
        || is_copy(project, lane)
    {
        return Ok(true);
    }
    // Without git's word, its history stays.
    let Ok(listed) = worktrees(main) else { return Ok(true) };
    let head = LaneRow::head_at(store, lane.row.id, Moment::END)?.unwrap_or_default();
    let has_its_head = |other: &Path| {
        Commits::open(other)
            .map(|git| git.head())
            .is_some_and(|it| it == head || (it.branch.is_some() && it.branch == head.branch))
    };
    Ok(listed.iter().skip(1).any(|other| other == root || has_its_head(other)))
}
