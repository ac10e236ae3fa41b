//! Scans and hashes a lane's files beside the queue, so that a full snapshot is a short job.

use std::sync::Arc;

use crate::error::Result;
use crate::project::{Project, Worker, configuration, own_threads};
use crate::store::Object;
use crate::workspace::{Copied, Depth, Entry, Keeper, Lane, LanePath, LaneRow};

/// New content is handed to the queue once there is this much.
const BATCH_BYTES: usize = 4 << 20;

const ENTRIES_AT_ONCE: usize = 64;

/// Returns how hard the snapshot still has to look.
pub fn read_ahead(project: &Arc<Project>, row: &LaneRow) -> Result<Depth> {
    crate::protect::read_the_rest(project)?;
    if row.since.is_some() {
        return find_missed_changes(project, row);
    }
    // A clean-up would remove content that no row names yet.
    match project.flow_lock.try_lock() {
        Some(_lock) => read_all(project, row),
        None => Ok(Depth::Full),
    }
}

/// A lane of its own, which the worker does not know. Also returns the room on the store's disk.
fn load(project: &Arc<Project>, row: &LaneRow) -> Result<(Lane, u64)> {
    let (wake, room) = project.run(|it| Ok((it.wake.clone(), it.store().room_for_content())))?;
    let mut lane =
        project.read_stored(|store| Lane::load(store, row.id, project.home.root(), wake))?;
    lane.configure(&configuration(&project.home).capture, project.home.root());
    Ok((lane, room))
}

/// The watcher does not hear of every write. The paths that differ are added to what it names.
fn find_missed_changes(project: &Arc<Project>, row: &LaneRow) -> Result<Depth> {
    let goes_by_watcher = |worker: &mut Worker| {
        Ok(worker.is_watching(row.id) && !worker.lane(row.id)?.will_scan(Depth::Watched))
    };
    if !project.run(goes_by_watcher)? {
        return Ok(Depth::Full);
    }
    let (lane, room) = load(project, row)?;
    let changed = own_threads()?.install(move || lane.changed_paths(room))?;
    project.run(|worker| worker.lane(row.id).map(|lane| lane.look_again_at(changed)))?;
    Ok(Depth::Watched)
}

/// For a lane that has had no snapshot.
fn read_all(project: &Arc<Project>, row: &LaneRow) -> Result<Depth> {
    let (mut lane, room) = load(project, row)?;
    let put =
        |batch: Vec<Object>| project.in_steps(batch, |it, object| it.store().put_object(&object));
    let (mut batch, mut bytes) = (Vec::new(), 0);
    let mut keep = |object: Object| {
        if !project.read_stored(|store| store.has(object.id))? {
            bytes += object.stored_bytes();
            batch.push(object);
        }
        if bytes < BATCH_BYTES {
            return Ok(());
        }
        bytes = 0;
        put(std::mem::take(&mut batch))
    };
    let updates =
        own_threads()?.install(|| lane.read_ahead(&mut Keeper { room, keep: &mut keep }))?;
    put(batch)?;

    note(project, row, &mut lane, &updates)?;
    project.run(|worker| {
        if !is_first(worker, row)? {
            return Ok(Depth::Full);
        }
        worker.adopt(lane);
        Ok(Depth::Watched)
    })
}

/// Tells a lane that has had no snapshot of files that it need not read.
pub fn note_copies(project: &Arc<Project>, row: &LaneRow, copies: &[Copied]) -> Result<()> {
    let entries: Vec<_> = copies.iter().map(|it| (it.path.clone(), Some(it.entry))).collect();
    note(project, row, &mut load(project, row)?.0, &entries)
}

fn note(
    project: &Arc<Project>,
    row: &LaneRow,
    lane: &mut Lane,
    entries: &[(LanePath, Option<Entry>)],
) -> Result<()> {
    project.in_steps(entries.chunks(ENTRIES_AT_ONCE), |worker, entries| {
        if !is_first(worker, row)? {
            return Ok(());
        }
        worker.unload(row.id);
        lane.note_ahead(worker.store(), entries)
    })
}

/// An agent may start in the lane meanwhile. Its snapshot then counts, and this reading does not.
fn is_first(worker: &Worker, row: &LaneRow) -> Result<bool> {
    Ok(LaneRow::get(worker.store(), row.id)?.since.is_none())
}
