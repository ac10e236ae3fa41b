//! Lanes: making, comparing, landing and removing them, and following the commits in them.

mod bisect;
pub mod land;
mod make;
mod remove;
mod scratch;
pub mod undo;
mod upkeep;
mod vanished;

use std::collections::BTreeMap;
use std::path::Path;

use rusqlite::params;
use turnback_protocol::{LaneEventKind, LaneState, SetLaneParams};

use crate::error::{Error, Result};
use crate::project::Worker;
use crate::record::commits;
use crate::store::Moment;
use crate::timeline::{Change, Checkpoint, LaneRecord, Run, Session, Timeline, issue};
use crate::workspace::{Commits, Depth, Git, LaneId, LanePath, LaneRow, Sparse, State};
pub use bisect::{Bisected, Stop, bisect};
pub use make::{Made, new_lane};
pub use make::{Start, make};
pub use remove::{Removal, delete_lane};
pub use upkeep::keep_up;

/// Brings the list of lanes up to date with git and the disk, and returns the lane at `root`.
pub fn survey(worker: &mut Worker, root: &Path) -> Result<LaneRecord> {
    worker.catch_up()?;
    let now = worker.tick();
    let store = worker.store();
    let worktrees =
        if Commits::open(root).is_some() { Git::at(root).worktrees()? } else { Vec::new() };
    let main = worktrees.first().map(|main| LaneRow::find_or_add(store, main)).transpose()?;
    for worktree in worktrees.iter().skip(1) {
        let mut lane = LaneRecord::get(store, LaneRow::find_or_add(store, worktree)?)?;
        lane.details.sparse = Sparse::of(worktree);
        if lane.details.source.is_none() || lane.is_deleted() {
            (lane.details.source, lane.details.state, lane.details.deleted) =
                (main, LaneState::Active, None);
            lane.details.base = commits::base(store, &lane)?;
            lane.add_event(store, now, LaneEventKind::Created, None)?;
        }
        lane.save(store)?;
    }
    for mut lane in LaneRecord::all(store)? {
        let event = match (lane.is_deleted(), lane.row.root.exists()) {
            (false, false) => {
                lane.details.is_kept = lane.details.state == LaneState::Archived;
                lane.details.vanished = true;
                (lane.details.state, lane.details.deleted) = (LaneState::Deleted, Some(now));
                LaneEventKind::Deleted
            }
            // It was only away, as on a disk that was not mounted.
            (true, true) if is_copy(worker, &lane) => {
                (lane.details.state, lane.details.deleted) = (LaneState::Active, None);
                LaneEventKind::Created
            }
            _ => continue,
        };
        lane.save(store)?;
        lane.add_event(store, now, event, None)?;
    }
    let here = LaneRow::find_or_add(store, root)?;
    keep_up(worker)?;
    LaneRecord::get(worker.store(), here)
}

/// Its folder is not where it was, but may only have been moved, or be on a disk that is not mounted.
pub fn may_be_elsewhere(worker: &Worker, lane: &LaneRecord) -> Result<bool> {
    let (project, root) = (&worker.project.root, &lane.row.root);
    if lane.details.is_kept
        || root == project
        || root.exists()
        || !project.exists()
        || is_copy(worker, lane)
    {
        return Ok(true);
    }
    let listed = if Commits::open(project).is_some() {
        Git::at(project).listed_worktrees()
    } else {
        Ok(Vec::new())
    };
    // Without git's word, its history stays.
    let Ok(listed) = listed else { return Ok(true) };
    let head = LaneRow::head_at(worker.store(), lane.row.id, Moment::END)?.unwrap_or_default();
    let has_its_head = |other: &Path| {
        Commits::open(other)
            .map(|git| git.head())
            .is_some_and(|it| it == head || (it.branch.is_some() && it.branch == head.branch))
    };
    Ok(listed.iter().skip(1).any(|other| other == root || has_its_head(other)))
}

fn is_copy(worker: &Worker, lane: &LaneRecord) -> bool {
    worker.project.home.project_of_copy(&lane.row.root).as_ref() == Some(&worker.project.root)
}

/// The named lane, or the one at `root`.
pub fn find_lane(worker: &mut Worker, root: &Path, name: Option<&str>) -> Result<LaneRecord> {
    let here = survey(worker, root)?;
    name.map_or(Ok(here), |name| LaneRecord::find(worker.store(), name))
}

pub fn set_lane(worker: &mut Worker, root: &Path, params: &SetLaneParams) -> Result<LaneRecord> {
    let mut lane = find_lane(worker, root, Some(&params.lane))?;
    let state = params
        .archived
        .map(|archived| if archived { LaneState::Archived } else { LaneState::Active });
    if let Some(state) = state.filter(|state| *state != lane.details.state) {
        require_folder(&lane)?;
        let now = worker.snapshot(lane.row.id, Depth::Full)?;
        let kind = if state == LaneState::Archived {
            LaneEventKind::Archived
        } else {
            LaneEventKind::Unarchived
        };
        lane = LaneRecord::get(worker.store(), lane.row.id)?;
        lane.add_event(worker.store(), now, kind, None)?;
        lane.details.state = state;
    }
    lane.details.colour = params.colour.unwrap_or(lane.details.colour);
    if let Some(issue) = &params.issue {
        lane.link(issue::typed(issue));
    }
    lane.save(worker.store())?;
    Ok(lane)
}

/// Takes a snapshot, and returns its moment. For a deleted lane, that of its last one.
fn present(worker: &mut Worker, lane: &LaneRecord) -> Result<Moment> {
    match lane.details.deleted {
        Some(deleted) => vanished::last_whole(worker, lane, deleted),
        None => worker.snapshot(lane.row.id, Depth::Full),
    }
}

pub fn present_files(worker: &mut Worker, lane: &LaneRecord) -> Result<BTreeMap<LanePath, State>> {
    let moment = present(worker, lane)?;
    files_at(worker, lane.row.id, moment)
}

/// A whole snapshot: the newest one with the later changes taken back.
fn files_at(
    worker: &mut Worker,
    lane: LaneId,
    moment: Moment,
) -> Result<BTreeMap<LanePath, State>> {
    let (lane, store) = worker.lane_and_store(lane)?;
    let mut states: BTreeMap<_, _> =
        lane.states().map(|(path, state)| (path.clone(), state)).collect();
    let later = Change::between(store, lane.id, moment, Moment::END)?.into_iter().rev();
    for change in later.filter(|change| !change.owner.is_rebuilt()) {
        states.insert(change.path, change.before.in_store(store)?);
    }
    let mut files = BTreeMap::new();
    for (path, state) in states {
        let has_folder = path
            .parent()
            .is_none_or(|folder| files.get(&folder).copied().is_some_and(State::is_folder));
        if has_folder && state != State::Absent && !path.is_outside() {
            files.insert(path, state);
        }
    }
    Ok(files)
}

fn require_folder(lane: &LaneRecord) -> Result<()> {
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
fn require_rest(worker: &Worker, lane: &LaneRecord) -> Result<()> {
    let store = worker.store();
    for run in Run::all_active(store)? {
        let session = Session::get(store, run.session)?;
        // A subagent may have a worktree of its own.
        let calls = Checkpoint::select(
            store,
            "run = ? AND lane = ? LIMIT 1",
            params![run.id, lane.row.id],
        )?;
        if session.lane == lane.row.id || !calls.is_empty() {
            Timeline::load(store, session)?.require_rest()?;
        }
    }
    require_git_at_rest(lane)
}

fn require_git_at_rest(lane: &LaneRecord) -> Result<()> {
    Commits::open(&lane.row.root).and_then(|git| git.unfinished_operation()).map_or(
        Ok(()),
        |operation| {
            Err(Error::bad_input(
                format!("The lane {} is in the middle of {operation}", lane.details.name),
                "Finish or abort that first.",
            ))
        },
    )
}
