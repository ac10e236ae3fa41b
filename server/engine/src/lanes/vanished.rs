//! What a deleted lane last held. If git or an agent removed its folder, snapshots may have
//! watched the files go, and those are not the lane's work.

use super::files_at;
use crate::error::{Error, ErrorCode, Result};
use crate::project::Worker;
use crate::store::Moment;
use crate::timeline::{Change, LaneRecord};
use crate::workspace::State;

/// The moment of its last snapshot from before the removal began.
pub fn last_whole(worker: &mut Worker, lane: &LaneRecord, deleted: Moment) -> Result<Moment> {
    if !files_at(worker, lane.row.id, deleted)?.is_empty() {
        return Ok(deleted);
    }
    let store = worker.store();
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
