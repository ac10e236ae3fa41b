//! Deletes a lane's folder, after a last snapshot.

use std::collections::BTreeMap;
use std::sync::Arc;

use turnback_protocol::DeleteLaneParams;

use super::checks::{is_copy, loose_commit, losses, require_folder, require_rest, unsaved_file};
use super::discard::{mark_deleted, remove_lane_folder};
use super::files::present_files;
use super::land;
use super::survey::find_lane;
use super::upkeep::existing;
use crate::error::{Error, ErrorCode, Result};
use crate::project::{Place, Project};
use crate::store::Store;
use crate::timeline::{LaneRecord, Native, Session, Timeline};
use crate::words::list;
use crate::workspace::{Commits, Depth, Git, Location};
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
pub fn delete_lane(place: &Place, params: &DeleteLaneParams) -> Result<Removal> {
    let project = &place.project;
    let _lock = params.confirmed.is_some().then(|| project.flow_lock.lock());
    let lane = find_lane(place, Some(&params.lane))?;
    require_folder(&lane)?;
    if lane.row.root == project.root {
        return Err(Error::bad_input(
            format!("{} is the project's main folder", lane.details.name),
            "Only other lanes can be deleted.",
        ));
    }
    require_only_its_own(project, &lane)?;
    if Location::at(&lane.row.root).is_locked() {
        return Err(Error::bad_input(
            format!("The worktree {} is locked", lane.row.root.display()),
            "If it is no longer needed, run `git worktree unlock` on it first.",
        ));
    }
    project.read_stored(|store| require_rest(store, &lane))?;
    let files = present_files(project, &lane)?;
    if let Some(commit) = loose_commit(&lane)? {
        return Err(Error::bad_input(
            format!("The lane {} has commits that are on no branch", lane.details.name),
            format!("Keep them with `git branch NAME {commit:.10}`, and try again."),
        ));
    }
    let losses = losses(&lane, &files)?;
    if let Some(file) = unsaved_file(project, &lane) {
        return Err(Error::new(
            ErrorCode::UnsavedBuffers,
            format!("{} has unsaved edits in an editor", file.display()),
            "Save or close it first.",
        ));
    }
    let Some(confirmed) = &params.confirmed else {
        let sessions = project.read_stored(|store| open_sessions(store, &lane))?;
        let tell = |it| project.read_stored(|store| Ok(still_open(store, it)? + "."));
        let open = sessions.iter().map(tell).collect::<Result<Vec<_>>>()?;
        let notes = unlanded_note(project, &lane)?.into_iter().chain(open).collect();
        return Ok(Removal { lane, losses, sessions, notes });
    };
    if *confirmed != losses {
        let message = "What the lane would lose has changed, so it was not deleted";
        return Err(Error::new(ErrorCode::StalePreview, message, "Look again."));
    }
    // Git may have taken long, and an agent or the person may have come meanwhile.
    let now = project.run(|worker| {
        require_rest(worker.store(), &lane)?;
        let sessions = open_sessions(worker.store(), &lane)?;
        if let Some(session) = sessions.iter().find(|it| !params.stopped.contains(&it.name)) {
            return Err(Error::bad_input(
                still_open(worker.store(), session)?,
                "Quit it, and try again. If it has stopped, say so with --agent-stopped.",
            ));
        }
        worker.snapshot(lane.row.id, Depth::Watched)
    })?;

    let head = Commits::open(&lane.row.root).map(|git| git.head());
    let git = Git::at(&project.root);
    let remains = remove_lane_folder(project, &lane)?;
    let lane = project.run(|worker| mark_deleted(worker.store(), &lane, now))?;

    let mut notes =
        vec![format!("`turnback lane new --from {}` brings its files back.", lane.details.name)];
    match head.map(|head| (head.branch, head.commit)) {
        Some((Some(branch), _)) => {
            // Git deletes a branch this way only if its commits are elsewhere too.
            let is_ours = lane.details.branch.as_ref() == Some(&branch);
            if !is_ours || git.run("branch --delete", &[&branch]).is_err() {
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
fn require_only_its_own(project: &Arc<Project>, lane: &LaneRecord) -> Result<()> {
    let root = &lane.row.root;
    if Location::at(root).project != project.root && !is_copy(project, lane) {
        return Err(Error::bad_input(
            format!("{} is no longer a lane of this project", root.display()),
            "Turnback leaves it alone. If you do not need it, remove it yourself.",
        ));
    }
    let is_inside = |it: &LaneRecord| it.row.id != lane.row.id && it.row.root.starts_with(root);
    match project.read_stored(existing)?.into_iter().find(is_inside) {
        None => Ok(()),
        Some(inner) => Err(Error::bad_input(
            format!("The lane {} holds another, {}", lane.details.name, inner.row.root.display()),
            "Delete or move that one first.",
        )),
    }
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

fn still_open(store: &Store, session: &Session) -> Result<String> {
    let agent = agent::named(&session.agent).map_or("An agent", |agent| agent.title);
    let name = Timeline::load(store, session.clone())?.name();
    Ok(format!("{agent} is still open in this lane, with session {name}"))
}

/// Names the work that the lane's source, or else the main folder, has not got.
fn unlanded_note(project: &Arc<Project>, lane: &LaneRecord) -> Result<Option<String>> {
    let others = project.read_stored(existing)?;
    let source = others.iter().find(|other| Some(other.row.id) == lane.details.source);
    let main = others.iter().find(|other| other.row.root == project.root);
    let Some(target) = source.or(main) else { return Ok(None) };
    let (name, place) = (&lane.details.name, &target.details.name);
    Ok(match land::unlanded(project, lane, target) {
        Ok(paths) if paths.is_empty() => None,
        Ok(paths) => Some(format!(
            "This work never landed in {place}: {}. To keep it, run `turnback lane land {name}` there first.",
            list(&Vec::from_iter(paths.iter().map(|plan| &plan.path)))
        )),
        Err(error) => Some(format!("Its work may not have landed in {place}. {error}.")),
    })
}
