//! Deletes a lane's folder, after a last snapshot.

use std::collections::HashSet;
use std::path::Path;

use turnback_protocol::{DeleteLaneParams, LaneEventKind, LaneState};

use super::{files_at, find_lane, is_copy, require_folder, require_rest};
use crate::actions::Worker;
use crate::error::{Error, ErrorCode, Result};
use crate::store::Moment;
use crate::timeline::{Change, LaneRecord};
use crate::workspace::{
    Commits, Depth, Git, Head, LanePath, Location, Skip, State, each_present, remove_folder,
};

/// Returns the lane, what is lost with it, and notes. It deletes only if exactly those losses are confirmed.
pub fn delete_lane(
    worker: &mut Worker,
    root: &Path,
    params: &DeleteLaneParams,
) -> Result<(LaneRecord, Vec<String>, Vec<String>)> {
    let lane = find_lane(worker, root, Some(&params.lane))?;
    let project = worker.project.root.clone();
    require_folder(&lane)?;
    if lane.row.root == project {
        return Err(Error::bad_input(
            format!("{} is the project's main folder", lane.details.name),
            "Only other lanes can be deleted.",
        ));
    }
    require_only_its_own(worker, &lane)?;
    if Location::at(&lane.row.root).is_locked() {
        return Err(Error::bad_input(
            format!("The worktree {} is locked", lane.row.root.display()),
            "If it is no longer needed, run `git worktree unlock` on it first.",
        ));
    }
    require_rest(worker, &lane)?;
    let now = worker.snapshot(lane.row.id, Depth::Full)?;
    let files = files_at(worker, lane.row.id, now)?;
    let lost = files.iter().filter_map(|(path, state)| Some((path, state.skip()?)));
    let lost = lost.filter(|(path, skip)| *skip != Skip::Cache && path.as_bytes() != b".git");
    let mut losses: Vec<_> =
        lost.map(|(path, skip)| format!("{path} ({})", skip.cause())).collect();
    if let Some(commits) = Commits::open(&lane.row.root) {
        require_commits_kept(&lane, &commits.head())?;
        let staged = only_staged(Git::at(&lane.row.root))?.into_iter();
        losses.extend(staged.map(|path| format!("{path} (its staged version)")));
    }
    let unsaved = worker.project.editors.unsaved(|file| file.starts_with(&lane.row.root));
    if let Some(file) = unsaved.first() {
        return Err(Error::new(
            ErrorCode::UnsavedBuffers,
            format!("{} has unsaved edits in an editor", file.display()),
            "Save or close it first.",
        ));
    }
    match &params.confirmed {
        None => return Ok((lane, losses, Vec::new())),
        Some(confirmed) if *confirmed == losses => {}
        Some(_) => {
            return Err(Error::new(
                ErrorCode::StalePreview,
                "What the lane would lose has changed, so it was not deleted",
                "Look again.",
            ));
        }
    }
    worker.commit()?;

    let head = Commits::open(&lane.row.root).map(|git| git.head());
    let git = Git::at(&project);
    remove_lane_folder(worker, &lane)?;
    let lane = mark_deleted(worker, &lane, now)?;

    let mut notes =
        vec![format!("`turnback lane new --from {}` brings its files back.", lane.details.name)];
    match head.map(|head| (head.branch, head.commit)) {
        Some((Some(branch), _)) => {
            // Git deletes a branch this way only if its commits are elsewhere too.
            let is_ours = lane.details.branch.as_ref() == Some(&branch);
            if !is_ours || git.run(&[&"branch", &"--delete", &branch]).is_err() {
                notes.push(format!("The branch {branch} stays."));
            }
        }
        Some((None, Some(commit))) => notes.push(format!("It was on no branch, at {commit}.")),
        _ => {}
    }
    Ok((lane, losses, notes))
}

/// The folder is still the lane, and holds no other.
fn require_only_its_own(worker: &Worker, lane: &LaneRecord) -> Result<()> {
    let root = &lane.row.root;
    if Location::at(root).project != worker.project.root && !is_copy(worker, lane) {
        return Err(Error::bad_input(
            format!("{} is no longer a lane of this project", root.display()),
            "Turnback leaves it alone. If you do not need it, remove it yourself.",
        ));
    }
    let is_inside = |other: &LaneRecord| {
        other.row.id != lane.row.id && !other.is_deleted() && other.row.root.starts_with(root)
    };
    match LaneRecord::all(worker.store())?.into_iter().find(is_inside) {
        None => Ok(()),
        Some(inner) => Err(Error::bad_input(
            format!("The lane {} holds another, {}", lane.details.name, inner.row.root.display()),
            "Delete or move that one first.",
        )),
    }
}

/// A worktree's HEAD and its log go with it, and may be all that leads to its commits.
fn require_commits_kept(lane: &LaneRecord, head: &Head) -> Result<()> {
    let (None, Some(commit)) = (&head.branch, &head.commit) else { return Ok(()) };
    let git = Git::at(&lane.row.root);
    if git
        .run(&[
            &"rev-list",
            &"-1",
            commit,
            &"--not",
            &"--branches",
            &"--tags",
            &"--remotes",
            &"--",
        ])?
        .is_empty()
    {
        return Ok(());
    }
    Err(Error::bad_input(
        format!("The lane {} has commits that are on no branch", lane.details.name),
        format!("Keep them with `git branch NAME {commit:.10}`, and try again."),
    ))
}

/// The paths whose version in the index is neither committed nor on disk, and so in no snapshot.
fn only_staged(git: Git) -> Result<Vec<LanePath>> {
    let edited: HashSet<_> = git.paths(&[&"diff", &"--name-only", &"-z"])?.into_iter().collect();
    let staged = git.paths(&[&"diff", &"--cached", &"--name-only", &"-z"])?;
    Ok(staged.into_iter().filter(|path| edited.contains(path)).collect())
}

fn mark_deleted(worker: &Worker, lane: &LaneRecord, now: Moment) -> Result<LaneRecord> {
    let mut lane = LaneRecord::get(worker.store(), lane.row.id)?;
    let details = &mut lane.details;
    (details.state, details.deleted, details.lives_with) = (LaneState::Deleted, Some(now), None);
    details.is_kept = false;
    lane.save(worker.store())?;
    lane.add_event(worker.store(), now, LaneEventKind::Deleted, None)?;
    Ok(lane)
}

/// Removes a scratch lane, or one that a crash left half made. If someone has written in it
/// after all, it stays in the store as a deleted lane.
pub(super) fn retire(worker: &mut Worker, lane: &LaneRecord) -> Result<()> {
    if !lane.row.root.exists() {
        return discard(worker, lane);
    }
    let now = worker.snapshot(lane.row.id, Depth::Full)?;
    let files = files_at(worker, lane.row.id, now)?;
    let mut own: HashSet<_> = files.values().filter_map(|state| state.content()).collect();
    let mut strike = |state: State| state.content().into_iter().for_each(|id| _ = own.remove(&id));
    if let Some(source) = lane.details.source {
        each_present(worker.store(), |of, _, state| {
            if of == source {
                strike(state)
            }
        })?;
        let changes = Change::between(worker.store(), source, Moment(0), Moment::END)?;
        changes.iter().flat_map(|change| [change.before, change.after]).for_each(strike);
    }
    if own.is_empty() {
        return discard(worker, lane);
    }
    worker.commit()?;
    remove_from_disk(worker, lane)?;
    mark_deleted(worker, lane, now).map(drop)
}

/// Removes every trace of a lane that nobody has worked in.
pub(super) fn discard(worker: &mut Worker, lane: &LaneRecord) -> Result<()> {
    remove_from_disk(worker, lane)?;
    lane.remove(worker.store())
}

fn remove_from_disk(worker: &mut Worker, lane: &LaneRecord) -> Result<()> {
    let project = worker.project.root.clone();
    let git = Git::at(&project);
    remove_lane_folder(worker, lane)?;
    if let Some(branch) = &lane.details.branch {
        // A branch that has moved on from where it was made holds someone's work.
        for commit in &lane.details.made_at {
            let _ = git.run(&[&"update-ref", &"-d", &format!("refs/heads/{branch}"), commit]);
        }
    }
    Ok(())
}

fn remove_lane_folder(worker: &mut Worker, lane: &LaneRecord) -> Result<()> {
    worker.unload(lane.row.id);
    remove_folder(&lane.row.root)?;
    // Git is left only its records, if it has any, since on Windows it would empty a junction's target.
    let git = Git::at(&worker.project.root);
    let _ = git.run(&[&"worktree", &"remove", &"--force", &"--force", &lane.row.root]);
    worker.project.home.unlink_copy(&lane.row.root);
    if lane.details.forked {
        // The folder of all lanes goes with the last one.
        let _ = lane.row.root.parent().map(std::fs::remove_dir);
    }
    Ok(())
}
