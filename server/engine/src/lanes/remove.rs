//! Deletes a lane's folder, after a last snapshot.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use turnback_protocol::{DeleteLaneParams, LaneEventKind, LaneState};

use super::{files_at, find_lane, is_copy, land, require_folder, require_rest};
use crate::error::{Error, ErrorCode, Result};
use crate::project::Worker;
use crate::store::{Moment, Store};
use crate::timeline::{LaneRecord, Native, Session};
use crate::words::list;
use crate::workspace::{Commits, Depth, Git, LanePath, Location, Skip, State, remove_folder};
use crate::{agent, process};

/// A deletion, planned or done.
pub struct Removal {
    pub lane: LaneRecord,
    /// What goes for good.
    pub losses: Vec<String>,
    /// Those whose agent is still open in the lane.
    pub sessions: Vec<Session>,
    pub notes: Vec<String>,
}

/// It deletes only if exactly the losses are confirmed, and no agent is left in the lane.
pub fn delete_lane(worker: &mut Worker, root: &Path, params: &DeleteLaneParams) -> Result<Removal> {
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
    if let Some(commit) = loose_commit(&lane)? {
        return Err(Error::bad_input(
            format!("The lane {} has commits that are on no branch", lane.details.name),
            format!("Keep them with `git branch NAME {commit:.10}`, and try again."),
        ));
    }
    let losses = losses(&lane, &files_at(worker, lane.row.id, now)?)?;
    if let Some(file) = unsaved_file(worker, &lane) {
        return Err(Error::new(
            ErrorCode::UnsavedBuffers,
            format!("{} has unsaved edits in an editor", file.display()),
            "Save or close it first.",
        ));
    }
    let sessions = open_sessions(worker.store(), &lane)?;
    match &params.confirmed {
        None => {
            let open = sessions.iter().map(|session| still_open(session) + ".");
            let notes = unlanded_note(worker, &lane)?.into_iter().chain(open).collect();
            return Ok(Removal { lane, losses, sessions, notes });
        }
        Some(confirmed) if *confirmed == losses => {}
        Some(_) => {
            return Err(Error::new(
                ErrorCode::StalePreview,
                "What the lane would lose has changed, so it was not deleted",
                "Look again.",
            ));
        }
    }
    if let Some(session) = sessions.iter().find(|it| !params.stopped.contains(&it.name)) {
        return Err(Error::bad_input(
            still_open(session),
            "Quit it, and try again. If it has stopped, say so with --agent-stopped.",
        ));
    }
    worker.commit()?;

    let head = Commits::open(&lane.row.root).map(|git| git.head());
    let git = Git::at(&project);
    let remains = remove_lane_folder(worker, &lane)?;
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
    notes.extend(remains);
    Ok(Removal { lane, losses, sessions: Vec::new(), notes })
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

/// Its HEAD, if no branch or tag leads there. A worktree's HEAD and its log go with it.
pub(super) fn loose_commit(lane: &LaneRecord) -> Result<Option<String>> {
    let head = Commits::open(&lane.row.root).map(|git| git.head()).unwrap_or_default();
    let (None, Some(commit)) = (head.branch, head.commit) else { return Ok(None) };
    let loose = Git::at(&lane.row.root).run(&[
        &"rev-list",
        &"-1",
        &commit,
        &"--not",
        &"--branches",
        &"--tags",
        &"--remotes",
        &"--",
    ])?;
    Ok((!loose.is_empty()).then_some(commit))
}

/// What is in the lane and in no snapshot, apart from caches.
pub(super) fn losses(lane: &LaneRecord, files: &BTreeMap<LanePath, State>) -> Result<Vec<String>> {
    let lost = files.iter().filter_map(|(path, state)| Some((path, state.skip()?)));
    let lost = lost.filter(|(path, skip)| *skip != Skip::Cache && path.as_bytes() != b".git");
    let mut losses: Vec<_> =
        lost.map(|(path, skip)| format!("{path} ({})", skip.cause())).collect();
    if Commits::open(&lane.row.root).is_some() {
        let staged = only_staged(Git::at(&lane.row.root))?.into_iter();
        losses.extend(staged.map(|path| format!("{path} (its staged version)")));
    }
    Ok(losses)
}

pub(super) fn unsaved_file(worker: &Worker, lane: &LaneRecord) -> Option<PathBuf> {
    worker.project.editors.unsaved(|file| file.starts_with(&lane.row.root)).pop_first()
}

/// An agent that waits for a prompt would write into the deleted folder with its next one.
fn open_sessions(store: &Store, lane: &LaneRecord) -> Result<Vec<Session>> {
    let mut sessions = BTreeMap::new();
    for native in Native::all_open(store)? {
        let session = Session::get(store, native.session)?;
        if session.lane == lane.row.id && native.process.is_some_and(process::lives) {
            sessions.insert(session.id, session);
        }
    }
    Ok(sessions.into_values().collect())
}

fn still_open(session: &Session) -> String {
    let agent = agent::named(&session.agent).map_or("An agent", |agent| agent.title);
    format!("{agent} is still open in this lane, with session {}", session.name)
}

/// Names the work that the lane's source, or else the main folder, has not got.
fn unlanded_note(worker: &mut Worker, lane: &LaneRecord) -> Result<Option<String>> {
    let mut others = LaneRecord::all(worker.store())?;
    others.retain(|other| !other.is_deleted());
    let source = others.iter().find(|other| Some(other.row.id) == lane.details.source);
    let main = others.iter().find(|other| other.row.root == worker.project.root);
    let Some(target) = source.or(main) else { return Ok(None) };
    let (name, place) = (&lane.details.name, &target.details.name);
    worker.commit()?;
    Ok(match land::unlanded(worker, lane, target) {
        Ok(paths) if paths.is_empty() => None,
        Ok(paths) => Some(format!(
            "This work never landed in {place}: {}. To keep it, run `turnback lane land {name}` there first.",
            list(&paths)
        )),
        Err(error) => {
            worker.start_over()?;
            Some(format!("Its work may not have landed in {place}. {error}."))
        }
    })
}

/// The paths whose version in the index is neither committed nor on disk, and so in no snapshot.
fn only_staged(git: Git) -> Result<Vec<LanePath>> {
    let edited: HashSet<_> = git.paths(&[&"diff", &"--name-only", &"-z"])?.into_iter().collect();
    let staged = git.paths(&[&"diff", &"--cached", &"--name-only", &"-z"])?;
    Ok(staged.into_iter().filter(|path| edited.contains(path)).collect())
}

pub(super) fn mark_deleted(worker: &Worker, lane: &LaneRecord, now: Moment) -> Result<LaneRecord> {
    let mut lane = LaneRecord::get(worker.store(), lane.row.id)?;
    let details = &mut lane.details;
    (details.state, details.deleted, details.lives_with) = (LaneState::Deleted, Some(now), None);
    (details.is_kept, details.vanished) = (false, false);
    lane.save(worker.store())?;
    lane.add_event(worker.store(), now, LaneEventKind::Deleted, None)?;
    Ok(lane)
}

/// Removes every trace of a lane that nobody has worked in.
pub(super) fn discard(worker: &mut Worker, lane: &LaneRecord) -> Result<()> {
    remove_with_branch(worker, lane)?;
    lane.remove(worker.store())
}

pub(super) fn remove_with_branch(worker: &mut Worker, lane: &LaneRecord) -> Result<()> {
    let project = worker.project.root.clone();
    let git = Git::at(&project);
    if let Some(remains) = remove_lane_folder(worker, lane)? {
        worker.project.problems.report(remains);
    }
    if let Some(branch) = &lane.details.branch {
        // A branch that has moved on from where it was made holds someone's work.
        for commit in &lane.details.made_at {
            let _ = git.run(&[&"update-ref", &"-d", &format!("refs/heads/{branch}"), commit]);
        }
    }
    Ok(())
}

/// Returns what to tell the person, if some files could not be removed.
fn remove_lane_folder(worker: &mut Worker, lane: &LaneRecord) -> Result<Option<String>> {
    worker.unload(lane.row.id);
    let remains = remove_folder(&lane.row.root)?;
    // Git is left only its records, if it has any, since on Windows it would empty a junction's target.
    let git = Git::at(&worker.project.root);
    let _ = git.run(&[&"worktree", &"remove", &"--force", &"--force", &lane.row.root]);
    worker.project.home.unlink_copy(&lane.row.root);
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
