//! Frees space: when asked to, and by itself while no agent works.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::erase::erase_lanes;
use super::garbage::{Garbage, days_ago, expired_lanes, is_long_deleted};
use super::purge::{finish_forgetting, purge};
use super::sweep::sweep;
use crate::config::Retention;
use crate::error::{Error, ErrorCode, Result};
use crate::project::{Errand, Project, Shared, Worker, configuration};
use crate::store::{Rewrite, Store};
use crate::timeline::LaneRecord;
use crate::{lanes, progress, time};

/// A store that is over its limit may have nothing that can go, and finding that out reads a lot.
const PERIOD: Duration = Duration::from_secs(3600);

pub const ERRAND: Errand = Errand { is_due, run: clean_up_unasked };

pub struct Cleaned {
    pub lanes: Vec<String>,
    pub garbage: Garbage,
    pub limit: u64,
    /// The bytes of git's that only Turnback has, and how many of them go.
    pub git: (u64, u64),
}

/// The store's file is made as small as it can be, too.
pub fn clean_up(project: &Arc<Project>, dry_run: bool) -> Result<Cleaned> {
    let (_lock, _room) = (project.flow_lock.lock(), project.room_for_repair()?);
    let policy = configuration(&project.home).retention()?.clone();
    project.run(Worker::catch_up)?;
    lanes::upkeep::clear_abandoned(project)?;
    let lanes = expired(project, &policy)?;
    progress::stage("Looking for what can go")?;
    let garbage = if dry_run {
        let going: Vec<_> = lanes.iter().map(|lane| lane.row.id).collect();
        project.read_stored(|store| Garbage::find(store, &policy, &going))?
    } else {
        let garbage = collect(project, &policy, &lanes).map_err(stopped_early)?;
        purge(project).map_err(stopped_early)?;
        crate::rollback::remove_merge_files(project);
        garbage
    };
    let lanes = lanes.into_iter().map(|lane| lane.details.name).collect();
    let git = clean_mirrors(project, &policy, dry_run);
    if !dry_run {
        super::borrowed::release_packs(project)?;
    }
    Ok(Cleaned { lanes, garbage, limit: policy.max_store_bytes, git })
}

/// What has been removed by then was due to go, and stays removed.
fn stopped_early(error: Error) -> Error {
    if error.code != ErrorCode::Cancelled {
        return error;
    }
    let hint = "`turnback gc` frees the rest.";
    Error::new(ErrorCode::Cancelled, "Cancelled before all space was freed", hint)
}

fn is_due(worker: &mut Worker) -> Result<bool> {
    let (now, is_owed) = (time::now(), Rewrite::is_owed(&worker.project.store));
    let is_agent_at_work = worker.project.has_active_run.load(Ordering::SeqCst);
    if (now..=now + PERIOD).contains(&worker.next_cleanup) || (is_agent_at_work && !is_owed) {
        return Ok(false);
    }
    worker.next_cleanup = now + PERIOD;
    // `turnback status` names a mistake for as long as it is there.
    let Ok(policy) = worker.config().retention().cloned() else { return Ok(is_owed) };
    let has_old_lane =
        LaneRecord::all(worker.store())?.iter().any(|it| is_long_deleted(it, &policy));
    let has_remnants = worker.project.mirrors().has_remnants() || has_copied_much(&worker.project);
    Ok(is_owed
        || has_old_lane
        || has_remnants
        || worker.store().used_bytes()? > policy.max_store_bytes)
}

/// Most of it will be versions that the person's own programs have written over, which nothing needs.
fn has_copied_much(project: &Shared) -> bool {
    let uncopied = project.uncopied.lock();
    uncopied.copied_bytes > uncopied.spent_bytes() + uncopied.rules.max_protected_bytes / 4
}

fn clean_mirrors(project: &Shared, policy: &Retention, dry_run: bool) -> (u64, u64) {
    let (_alone, budget) =
        (project.mirror_lock.lock(), configuration(&project.home).capture.max_protected_bytes);
    let old = days_ago(policy.recent_days).timestamp().as_nanosecond() as i64;
    project.mirrors().clean_up(budget, old, dry_run)
}

/// A chore gives the space back.
fn clean_up_unasked(project: &Arc<Project>) -> Result<()> {
    let _lock = project.flow_lock.lock();
    if Rewrite::is_owed(&project.store) {
        finish_forgetting(project)?;
    }
    let Ok(policy) = configuration(&project.home).retention().cloned() else { return Ok(()) };
    let lanes = expired(project, &policy)?;
    clean_mirrors(project, &policy, false);
    let is_needed = !lanes.is_empty()
        || has_copied_much(project)
        || project.read_stored(Store::used_bytes)? > policy.max_store_bytes;
    if is_needed && !project.has_active_run.load(Ordering::SeqCst) {
        collect(project, &policy, &lanes)?;
    }
    Ok(())
}

fn expired(project: &Arc<Project>, policy: &Retention) -> Result<Vec<LaneRecord>> {
    project.read_stored(|store| {
        expired_lanes(store, policy, |lane| lanes::may_be_elsewhere(project, store, lane))
    })
}

fn collect(project: &Arc<Project>, policy: &Retention, lanes: &[LaneRecord]) -> Result<Garbage> {
    if !lanes.is_empty() {
        erase_lanes(project, lanes)?;
        // Their events must go before anyone draws them.
        project.update_history(|| true)?;
    }
    sweep(project, |store| Garbage::find(store, policy, &[]))
}
