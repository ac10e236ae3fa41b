//! Which files a lane has, or had.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::reading_ahead;
use crate::error::{Error, ErrorCode, Result};
use crate::project::Project;
use crate::store::{Moment, Store};
use crate::timeline::{Change, LaneRecord};
use crate::workspace::{Ignores, LaneId, LanePath, LaneRow, Skip, State};

pub type Files = BTreeMap<LanePath, State>;

/// Takes a snapshot, and returns its moment. For a deleted lane, that of its last one.
pub fn present(project: &Arc<Project>, lane: &LaneRecord) -> Result<Moment> {
    if let Some(deleted) = lane.details.deleted {
        return project.read_stored(|store| last_whole(store, lane, deleted));
    }
    let depth = reading_ahead::read_ahead(project, &lane.row)?;
    project.run(|worker| worker.snapshot(lane.row.id, depth))
}

pub fn present_files(project: &Arc<Project>, lane: &LaneRecord) -> Result<Files> {
    let moment = present(project, lane)?;
    project.read_stored(|store| files_at(store, lane.row.id, moment))
}

/// A whole snapshot: the newest one with the later changes taken back.
pub fn files_at(store: &Store, lane: LaneId, moment: Moment) -> Result<Files> {
    let mut states = LaneRow::states(store, lane)?;
    let later = Change::between(store, lane, moment, Moment::END)?.into_iter().rev();
    for change in later.filter(|change| !change.owner.is_rebuilt()) {
        states.insert(change.path, change.before.without_protection().in_store(store)?);
    }
    let sources = states.iter().filter(|(_, state)| matches!(state, State::File { .. }));
    let with_sources: HashSet<_> = sources.flat_map(|(path, _)| path.ancestors()).collect();
    let root = LaneRow::get(store, lane)?.root;
    let (ignores, is_gone) = (Ignores::of(&root), !root.exists());
    // A deleted lane has no rules left to ask.
    let is_ignored = |state: &State| state.without_protection() == State::Skipped(Skip::Ignored);
    let data = states.iter().filter(|(_, state)| is_gone && is_ignored(state));
    let with_data: HashSet<_> = data.flat_map(|(path, _)| path.ancestors()).collect();
    let mut files = BTreeMap::new();
    for (path, state) in states {
        let is_folder = |above| files.get(&above).is_some_and(|it: &State| it.is_folder());
        let has_folder = path.parent().is_none_or(is_folder);
        if has_folder && state != State::Absent && !path.is_outside() {
            // A folder that is followed only for protection counts as left out, with all in it.
            let is_data = state.is_folder()
                && !with_sources.contains(&path)
                && (with_data.contains(&path) || ignores.has_folder(&path));
            files.insert(
                path,
                if is_data { State::Skipped(Skip::Ignored) } else { state.as_source() },
            );
        }
    }
    Ok(files)
}

/// The moment of a deleted lane's last snapshot from before the removal began. If git or an agent
/// removed its folder, snapshots may have watched the files go, and those are not the lane's work.
fn last_whole(store: &Store, lane: &LaneRecord, deleted: Moment) -> Result<Moment> {
    if !files_at(store, lane.row.id, deleted)?.is_empty() {
        return Ok(deleted);
    }
    let mut changes = Change::between(store, lane.row.id, Moment(0), deleted)?;
    changes.retain(|change| !change.owner.is_rebuilt());
    let Some(emptied) = changes.last().map(|change| change.at) else {
        return if lane.details.vanished { Err(never_seen(lane)) } else { Ok(deleted) };
    };
    // Files that had gone by an earlier checkpoint were deleted as part of the work.
    let last_checkpoint = lane.last_checkpoint_before(store, emptied)?;
    let snapshots = changes.chunk_by(|one, next| one.at == next.at).rev();
    let removal = snapshots.take_while(|snapshot| {
        snapshot.iter().all(|change| change.at > last_checkpoint && change.after == State::Absent)
    });
    Ok(removal.last().map_or(emptied, |first| first[0].at).previous())
}

fn never_seen(lane: &LaneRecord) -> Error {
    Error::new(
        ErrorCode::NotRecorded,
        format!("The lane {} was removed before Turnback had a snapshot of it", lane.details.name),
        "`turnback lane new --commit BRANCH` brings back what was committed there.",
    )
}
