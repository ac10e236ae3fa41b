//! Scans and hashes a lane's files beside the queue, so that a full snapshot is a short job.

use std::sync::Arc;

use crate::error::{Context, Result};
use crate::project::{Project, Worker, configuration};
use crate::store::Object;
use crate::workspace::{Depth, Keeper, Lane, LaneRow};

/// New content is handed to the queue once there is this much.
const BATCH_BYTES: usize = 4 << 20;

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

    // An agent may start in the lane meanwhile. Its snapshot then counts, and this reading does not.
    let is_first =
        |worker: &Worker| LaneRow::get(worker.store(), row.id).map(|it| it.since.is_none());
    project.in_steps(updates, |worker, update| {
        if !is_first(worker)? {
            return Ok(());
        }
        worker.unload(row.id);
        lane.note_ahead(worker.store(), update)
    })?;
    project.run(|worker| {
        if !is_first(worker)? {
            return Ok(Depth::Full);
        }
        worker.adopt(lane);
        Ok(Depth::Watched)
    })
}

/// The common ones serve hooks, and a core is left for them.
fn own_threads() -> Result<rayon::ThreadPool> {
    let count = rayon::current_num_threads().saturating_sub(1).max(1);
    rayon::ThreadPoolBuilder::new().num_threads(count).build().could_not(|| "start a thread")
}
