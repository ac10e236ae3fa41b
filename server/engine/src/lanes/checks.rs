//! What stands in the way of using or removing a lane.

use std::collections::HashSet;
use std::path::PathBuf;

use super::files::Files;
use crate::error::{Error, Result};
use crate::project::Shared;
use crate::store::Store;
use crate::timeline::{Checkpoint, LaneRecord, Run, Session, Timeline};
use crate::workspace::{Commits, Git, IgnoredTree, LanePath, Skip};

pub fn require_folder(lane: &LaneRecord) -> Result<()> {
    if !lane.is_deleted() {
        return Ok(());
    }
    let name = &lane.details.name;
    Err(Error::bad_input(
        format!("The lane {name} has been deleted"),
        format!("`turnback lane new --from {name}` brings its files back."),
    ))
}

/// No agent is working in it, and git is not in the middle of something.
pub fn require_rest(store: &Store, lane: &LaneRecord) -> Result<()> {
    for run in Run::all_active(store)? {
        let session = Session::get(store, run.session)?;
        // A subagent may have a worktree of its own.
        let condition = "run = ? AND lane = ? LIMIT 1";
        let calls = Checkpoint::select(store, condition, (run.id, lane.row.id))?;
        if session.lane == lane.row.id || !calls.is_empty() {
            Timeline::load(store, session)?.require_rest()?;
        }
    }
    require_git_at_rest(lane)
}

pub fn require_git_at_rest(lane: &LaneRecord) -> Result<()> {
    let operation = Commits::open(&lane.row.root).and_then(|git| git.unfinished_operation());
    let Some(operation) = operation else { return Ok(()) };
    let message = format!("The lane {} is in the middle of {operation}", lane.details.name);
    Err(Error::bad_input(message, "Finish or abort that first."))
}

/// Whether its folder is a copy that Turnback has made of this plain folder.
pub fn is_copy(project: &Shared, lane: &LaneRecord) -> bool {
    project.home.project_of_copy(&lane.row.root).as_ref() == Some(&project.root)
}

/// Its HEAD, if no branch or tag leads there. A worktree's HEAD and its log go with it.
pub fn loose_commit(lane: &LaneRecord) -> Result<Option<String>> {
    let head = Commits::open(&lane.row.root).map(|git| git.head()).unwrap_or_default();
    let (None, Some(commit)) = (head.branch, head.commit) else { return Ok(None) };
    let only_its_own = format!("rev-list -1 {commit} --not --branches --tags --remotes --");
    let loose = Git::at(&lane.row.root).run(&only_its_own, &[])?;
    Ok((!loose.is_empty()).then_some(commit))
}

/// What is in the lane and in no snapshot, apart from caches and from copies that are as it got them.
pub fn losses(lane: &LaneRecord, files: &Files) -> Result<Vec<String>> {
    let lost = files.iter().filter_map(|(path, state)| Some((path, state.skip()?)));
    let lost = lost.filter(|(path, skip)| *skip != Skip::Cache && path.as_bytes() != b".git");
    let is_as_supplied = |path: &LanePath| {
        let supplied = lane.details.supplied.iter().find(|(it, _)| it == path);
        supplied.is_some_and(|it| IgnoredTree::newest_change(&lane.row.root, path) == Some(it.1))
    };
    let lost = lost.filter(|(path, _)| !is_as_supplied(path));
    let mut losses: Vec<_> =
        lost.map(|(path, skip)| format!("{path} ({})", skip.cause())).collect();
    if Commits::open(&lane.row.root).is_some() {
        let staged = only_staged(Git::at(&lane.row.root))?.into_iter();
        losses.extend(staged.map(|path| format!("{path} (its staged version)")));
    }
    Ok(losses)
}

pub fn unsaved_file(project: &Shared, lane: &LaneRecord) -> Option<PathBuf> {
    project.editors.unsaved(|file| file.starts_with(&lane.row.root)).pop_first()
}

/// The paths whose version in the index is neither committed nor on disk, and so in no snapshot.
fn only_staged(git: Git) -> Result<Vec<LanePath>> {
    let edited: HashSet<_> = git.paths("diff --name-only -z", &[])?.into_iter().collect();
    let staged = git.paths("diff --cached --name-only -z", &[])?;
    Ok(staged.into_iter().filter(|path| edited.contains(path)).collect())
}
