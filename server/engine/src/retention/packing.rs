//! The chore that follows the log of changes: it makes deltas and gives space back.

use std::time::{Duration, Instant};

use crate::error::Result;
use crate::project::Worker;
use crate::store::Store;
use crate::timeline::{Change, ChangeId, Run};
use crate::workspace::State;

const STEP_TIME: Duration = Duration::from_millis(10);

/// A larger file takes long enough to hold a hook up, so it waits until no run is active.
const QUICK_BYTES: usize = 1 << 20;

/// Gives way to any job that is queued meanwhile. Returns whether more is left.
pub fn step(worker: &mut Worker) -> Result<bool> {
    let (store, until) = (worker.store(), Instant::now() + STEP_TIME);
    let is_at_rest = Run::all_active(store)?.is_empty();
    // The ids of changes that were removed from the end are given out again.
    let mut done: ChangeId = store
        .value("SELECT min(change, (SELECT coalesce(max(id), 0) FROM changes)) FROM packed", [])?;
    let more = loop {
        let Some(change) = Change::next_after(store, done)? else { break store.shrink()? };
        if !is_at_rest && is_large(store, [change.before, change.after])? {
            break false;
        }
        if let Some((older, newer)) = change.before.content().zip(change.after.content()) {
            store.pack(older, newer)?;
        }
        done = change.id;
        if Instant::now() >= until || worker.project.has_waiting_job() {
            break true;
        }
    };
    store.execute("UPDATE packed SET change = ?1 WHERE change != ?1", [done])?;
    Ok(more)
}

fn is_large(store: &Store, states: [State; 2]) -> Result<bool> {
    let mut contents = states.into_iter().filter_map(State::content);
    contents.try_fold(false, |large, id| Ok(large || store.is_larger_than(id, QUICK_BYTES)?))
}
