//! Reads what a first snapshot has left unread: behind the agent, or before a call that may destroy it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;

use super::Stakes;
use crate::error::{ErrorCode, Result};
use crate::project::{Project, Worker, own_threads};
use crate::workspace::{Lane, LaneId, LanePath, LaneRow, Reading};

/// A session's first calls follow its start at once, and are not to compete with the reading.
const HEAD_START: Duration = Duration::from_secs(1);

/// Starts a thread for what a job, or an earlier daemon, has left unread.
pub fn read_behind(project: &Arc<Project>) {
    if !project.has_unread.swap(false, Ordering::SeqCst) {
        return;
    }
    let project = Arc::clone(project);
    std::thread::spawn(move || {
        std::thread::sleep(HEAD_START);
        if let Err(error) = read_the_rest(&project)
            && error.code != ErrorCode::Unreachable
        {
            project.problems.report_once(error);
        }
    });
}

/// Returns once every lane's snapshot has all its content. Not within a job.
pub fn read_the_rest(project: &Arc<Project>) -> Result<()> {
    if !project.has_history() {
        return Ok(());
    }
    let lanes = project.run(|worker| LaneRow::with_unread_files(worker.store()))?;
    if lanes.is_empty() {
        return Ok(());
    }
    crate::testing::gate("read");

    let threads = own_threads()?;
    for id in lanes {
        let mut last = LanePath::ROOT;
        loop {
            let turn = project.reading_lock.lock();
            let (standby, batch) = project.run(|worker| {
                let lane = worker.lane(id)?;
                Ok((lane.standby(), Lane::batch_of(&mut lane.unread_after(&last))))
            })?;
            let Some(end) = batch.last() else { break };
            last = end.path.clone();
            let readings = threads.install(|| standby.read(batch))?;
            project.in_steps(readings, |worker, reading| note(worker, id, reading))?;
            MutexGuard::unlock_fair(turn);
        }
        project.run(|worker| {
            worker.lane(id)?.standby().let_go();
            LaneRow::set_has_unread(worker.store(), id, false)
        })?;
    }
    Ok(())
}

/// The unread files that a call may destroy, and of which nothing else has the content.
pub struct AtStake {
    lane: LaneId,
    tops: BTreeSet<LanePath>,
}

impl AtStake {
    pub fn of(worker: &mut Worker, id: LaneId, stakes: &Stakes) -> Result<Option<Self>> {
        if !LaneRow::with_unread_files(worker.store())?.contains(&id) {
            return Ok(None);
        }
        let lane = worker.lane(id)?;
        let named = stakes.overwritten.iter().chain(&stakes.removed);
        let tops: BTreeSet<_> = match stakes.is_open_ended || stakes.runs_git {
            true => [LanePath::ROOT].into(),
            false => named
                .flat_map(|path| match lane.root().starts_with(path) {
                    true => vec![LanePath::ROOT],
                    false => lane.names_written(path),
                })
                .collect(),
        };
        Ok((!tops.is_empty()).then_some(Self { lane: id, tops }))
    }

    /// Stores them. Each batch is read while the one before is written.
    pub fn make_sure(&self, project: &Arc<Project>, deadline: Instant) -> Result<()> {
        let batch_after = |last: &LanePath| {
            project.run(|worker| {
                let lane = worker.lane(self.lane)?;
                Ok((lane.standby(), Lane::batch_of(&mut lane.only_on_disk_after(last, &self.tops))))
            })
        };
        let write = |readings: Vec<Reading>| {
            project.in_steps(readings, |worker, reading| note(worker, self.lane, reading))
        };
        let (mut last, mut readings, mut turn) = (LanePath::ROOT, Vec::new(), None);
        while Instant::now() < deadline {
            let (standby, batch) = batch_after(&last)?;
            let Some(end) = batch.last() else { break };
            last = end.path.clone();
            // Where there are many, the reading behind the agent would take half of the disk's time.
            if !readings.is_empty() && turn.is_none() {
                turn = project.reading_lock.try_lock_until(deadline);
            }
            let mut next = Ok(Vec::new());
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| next = standby.read(batch));
                write(readings)
            })?;
            readings = next?;
        }
        write(readings)
    }
}

fn note(worker: &mut Worker, lane: LaneId, reading: Reading) -> Result<()> {
    let (lane, store) = worker.lane_to_update(lane)?;
    lane.note_reading(store, reading)
}
