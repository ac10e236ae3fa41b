//! Frees space: when asked to, and by itself while no agent works.

use std::collections::HashSet;
use std::sync::atomic::Ordering;
use std::time::Duration;

use turnback_protocol::EventType;

use super::{Garbage, erase_lanes, expired_lanes};
use crate::config::Retention;
use crate::error::Result;
use crate::ledger::upkeep;
use crate::project::Worker;
use crate::store::{Moment, ObjectId, Removal};
use crate::timeline::{LaneRecord, Note, NoteBody, NoteStep};
use crate::workspace::LaneRow;
use crate::{lanes, time};

/// A store that is over its limit may have nothing that can go, and finding that out reads a lot.
const PERIOD: Duration = Duration::from_secs(3600);

pub struct Cleaned {
    pub lanes: Vec<String>,
    pub garbage: Garbage,
    pub limit: u64,
}

/// The store's file is made as small as it can be, too.
pub fn clean_up(
    worker: &mut Worker,
    project: &std::sync::Arc<crate::project::Project>,
    dry_run: bool,
) -> Result<Cleaned> {
    let policy = worker.config().retention()?.clone();
    worker.catch_up()?;
    worker.keep_so_far()?;
    let lanes = expired(worker, &policy)?;
    let cleaned = collect(worker, &policy, &lanes, dry_run)?;
    if !dry_run {
        purge(worker, project, Removal::ForSpace)?;
    }
    Ok(cleaned)
}

/// The packing chore gives the space back.
pub fn chore(worker: &mut Worker) -> Result<bool> {
    let now = time::now();
    if (now..=now + PERIOD).contains(&worker.next_cleanup)
        || worker.project.has_active_run.load(Ordering::SeqCst)
    {
        return Ok(false);
    }
    worker.next_cleanup = now + PERIOD;
    // `turnback status` names the mistake for as long as it is there.
    let Ok(policy) = worker.config().retention().cloned() else { return Ok(false) };
    let lanes = expired(worker, &policy)?;
    if lanes.is_empty() && worker.store().used_bytes()? <= policy.max_store_bytes {
        return Ok(false);
    }
    collect(worker, &policy, &lanes, false)?;
    upkeep::all(worker).map(|()| true)
}

fn expired(worker: &Worker, policy: &Retention) -> Result<Vec<LaneRecord>> {
    expired_lanes(worker.store(), policy, |lane| {
        lanes::may_be_elsewhere(&worker.project, worker.store(), lane)
    })
}

/// Seal next: the events of what has gone must go before anyone draws them.
fn collect(
    worker: &mut Worker,
    policy: &Retention,
    lanes: &[LaneRecord],
    dry_run: bool,
) -> Result<Cleaned> {
    let now = worker.tick();
    lanes.iter().for_each(|lane| worker.unload(lane.row.id));
    let names: Vec<_> = lanes.iter().map(|lane| lane.details.name.clone()).collect();
    let store = worker.store();
    let garbage = store.in_bulk(!dry_run, || {
        erase_lanes(store, lanes)?;
        let garbage = Garbage::find(store, policy)?;
        if dry_run {
            return Ok(garbage);
        }
        for name in &names {
            let summary = format!("Removed the history of the deleted lane {name}");
            tell(worker, NoteStep::Expired, &summary, now, None)?;
        }
        if let Some(until) = garbage.old_until {
            let (count, until) = (garbage.old.ids.len(), until.timestamp().strftime("%F"));
            let summary = format!("Removed old file versions for space: {count}, up to {until}");
            tell(
                worker,
                NoteStep::Removed,
                &summary,
                now,
                Some((&garbage.old.ids, Removal::ForSpace)),
            )?;
        }
        store.remove_objects(&(&garbage.unused.ids | &garbage.old.ids))?;
        Ok(garbage)
    })?;
    Ok(Cleaned { lanes: names, garbage, limit: policy.max_store_bytes })
}

/// Adds an event, in the project's first lane.
pub fn tell(
    worker: &Worker,
    step: NoteStep,
    summary: &str,
    now: Moment,
    removed: Option<(&HashSet<ObjectId>, Removal)>,
) -> Result<()> {
    let store = worker.store();
    let lane = LaneRow::find_or_add(store, &worker.project.root)?;
    let note = Note::new(EventType::Cleanup, step, lane, summary, now)
        .insert(store, &NoteBody::default())?;
    removed.map_or(Ok(()), |(ids, why)| store.note_removals(ids, note.id.0, why))
}

/// Leaves no trace of deleted rows in the search index, in free pages or in the write-ahead log.
pub fn purge(
    worker: &mut Worker,
    project: &std::sync::Arc<crate::project::Project>,
    why: Removal,
) -> Result<()> {
    upkeep::all(worker)?;
    project.companion.purge(why)?;
    worker.store().vacuum()
}
