//! Removes a lane's folder, branch and rows, once it is decided that they go.

use std::sync::Arc;

use turnback_protocol::{LaneEventKind, LaneState};

use crate::error::Result;
use crate::project::Project;
use crate::store::{Moment, Store};
use crate::timeline::LaneRecord;
use crate::workspace::{Git, LaneId, LaneRow, remove_folder};

/// `now` is the moment of its last snapshot.
pub fn mark_deleted(store: &Store, lane: &LaneRecord, now: Moment) -> Result<LaneRecord> {
    // A survey may have looked at the folder when it was half gone.
    let sparse = lane.details.sparse.clone();
    let mut lane = LaneRecord::get(store, lane.row.id)?;
    let details = &mut lane.details;
    (details.state, details.deleted, details.lives_with) = (LaneState::Deleted, Some(now), None);
    (details.is_kept, details.vanished, details.sparse) = (false, false, sparse);
    lane.save(store)?;
    lane.add_event(store, now, LaneEventKind::Deleted, None)?;
    Ok(lane)
}

/// Removes every trace of a lane that nobody has worked in.
pub fn discard(project: &Arc<Project>, lane: &LaneRecord) -> Result<()> {
    remove_with_branch(project, lane)?;
    delete_snapshot_rows(project, lane.row.id)?;
    project.run(|worker| lane.remove(worker.store()))
}

/// A lane has a row for each path, which are too many for one job. Stops if its folder is back.
pub fn delete_snapshot_rows(project: &Arc<Project>, lane: LaneId) -> Result<()> {
    let (row, states) = project
        .read_stored(|store| Ok((LaneRow::get(store, lane)?, LaneRow::states(store, lane)?)))?;
    project.in_steps(states.keys().take_while(|_| !row.root.exists()), |worker, path| {
        worker.unload(lane);
        let sql = "DELETE FROM files WHERE lane = ? AND path = ?";
        worker.store().execute(sql, (lane, path)).map(drop)
    })
}

pub fn remove_with_branch(project: &Arc<Project>, lane: &LaneRecord) -> Result<()> {
    if let Some(remains) = remove_lane_folder(project, lane)? {
        project.problems.report(remains);
    }
    if let Some(branch) = &lane.details.branch {
        // A branch that has moved on from where it was made holds someone's work.
        let (git, branch) = (Git::at(&project.root), format!("refs/heads/{branch}"));
        for commit in &lane.details.made_at {
            let _ = git.run("update-ref -d", &[&branch, commit]);
        }
    }
    Ok(())
}

/// Returns what to tell the person, if some files could not be removed.
pub fn remove_lane_folder(project: &Arc<Project>, lane: &LaneRecord) -> Result<Option<String>> {
    project.run(|worker| {
        worker.unload(lane.row.id);
        Ok(())
    })?;
    let remains = remove_folder(&lane.row.root)?;
    // Git is left only its records, if it has any, since on Windows it would empty a junction's target.
    let git = Git::at(&project.root);
    let _ = git.run("worktree remove --force --force", &[&lane.row.root]);
    project.home.unlink_copy(&lane.row.root);
    if lane.details.forked {
        // The folder of all lanes goes with the last one.
        let _ = lane.row.root.parent().map(std::fs::remove_dir);
    }
    Ok(remains.map(|(folder, cause)| {
        format!(
            "Some files of the lane {} could not be removed: {cause}. They are in {}, for you to remove.",
            lane.details.name,
            folder.display()
        )
    }))
}
