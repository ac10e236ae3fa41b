//! Follows the log of changes and makes deltas, beside the queue. A chore gives the space back.

use std::sync::Arc;

use crate::error::Result;
use crate::project::{Errand, Project};
use crate::store::{Delta, FULL_CHAIN, Store};
use crate::timeline::{Change, ChangeId, Run};

const CHANGES_AT_ONCE: usize = 64;

/// A larger file takes a core for long, so it waits until no run is active.
const QUICK_BYTES: usize = 1 << 20;

pub const ERRAND: Errand = Errand {
    is_due: |worker| Ok(next_change(worker.store(), last_packed(worker.store())?)?.is_some()),
    run: pack,
};

fn pack(project: &Arc<Project>) -> Result<()> {
    let put = |deltas| project.in_steps(deltas, |worker, delta| worker.store().put_delta(delta));
    while let Some((deltas, last)) = project.read_stored(next_deltas)? {
        put(deltas)?;
        put(project.read_stored(|store| deltas_between_chains(store, last))?)?;
        let sql = "UPDATE packed SET change = ?";
        project.in_steps([last], |worker, last| worker.store().execute(sql, [last]))?;
    }
    Ok(())
}

/// With the last change that was looked at. `None` if no change is ready.
fn next_deltas(store: &Store) -> Result<Option<(Vec<Delta>, ChangeId)>> {
    let (start, mut deltas) = (last_packed(store)?, Vec::new());
    let mut last = start;
    for _ in 0..CHANGES_AT_ONCE {
        let Some(change) = next_change(store, last)? else { break };
        last = change.id;
        if let Some((older, newer)) = change.before.content().zip(change.after.content()) {
            deltas.extend(store.make_delta(older, newer)?);
        }
        // The log cannot start over while this read lasts.
        if is_large(store, &change)? {
            break;
        }
    }
    Ok((last != start).then_some((deltas, last)))
}

/// Each full chain ends in a whole version, and these would be most of what small edits cost.
/// So one becomes a delta against the next, if the changes up to `last` have brought that.
fn deltas_between_chains(store: &Store, last: ChangeId) -> Result<Vec<Delta>> {
    let (mut done, mut deltas) = (last_packed(store)?, Vec::new());
    while let Some(change) = Change::next_after(store, done)?.filter(|it| it.id <= last) {
        done = change.id;
        let Some(newer) = change.before.content() else { continue };
        if !store.ends_full_chain(newer)? {
            continue;
        }
        let earlier = Change::of_path_before(store, &change, 2 * FULL_CHAIN)?;
        for older in earlier.iter().rev().filter_map(|change| change.before.content()) {
            if store.ends_full_chain(older)? {
                deltas.extend(store.make_delta(older, newer)?);
                break;
            }
        }
    }
    Ok(deltas)
}

/// The ids of changes that were removed from the end are given out again.
fn last_packed(store: &Store) -> Result<ChangeId> {
    store.value("SELECT min(change, (SELECT coalesce(max(id), 0) FROM changes)) FROM packed", [])
}

/// `None` also if it has to wait.
fn next_change(store: &Store, last: ChangeId) -> Result<Option<Change>> {
    let Some(change) = Change::next_after(store, last)? else { return Ok(None) };
    let waits = !Run::all_active(store)?.is_empty() && is_large(store, &change)?;
    Ok((!waits).then_some(change))
}

fn is_large(store: &Store, change: &Change) -> Result<bool> {
    let mut contents = change.before.content().into_iter().chain(change.after.content());
    contents.try_fold(false, |large, id| Ok(large || store.is_larger_than(id, QUICK_BYTES)?))
}
