//! Makes up for the event that some agents lack for a prompt, above all for its snapshot.
//!
//! The transcript shows the prompt before the first call runs, so the files are still as they were.

use std::time::Duration;

use crate::agent::{self, Agent};
use crate::error::Result;
use crate::project::Worker;
use crate::store::{Moment, Store};
use crate::time;
use crate::timeline::{
    Checkpoint, CheckpointKind, Entry, Native, Outcome, PreparedRecord, Run, Session, Thread,
};
use crate::workspace::{Depth, LaneRow};

/// An older prompt is history that a resumed session has brought along.
const RECENT: Duration = Duration::from_mins(15);

pub struct FreshPrompt {
    /// Its place among the records.
    pub index: usize,
    pub snapshot: Moment,
}

impl FreshPrompt {
    /// Takes the snapshot if `records` hold a prompt for which no call has ended yet.
    pub fn find(
        worker: &mut Worker,
        agent: &Agent,
        native: &Native,
        records: &[PreparedRecord],
    ) -> Result<Option<Self>> {
        if agent.reports_prompts || !native.open {
            return Ok(None);
        }
        let has =
            |it: &PreparedRecord, wanted: fn(&Entry) -> bool| it.record.entries.iter().any(wanted);
        let last = records.iter().rposition(|it| has(it, |it| matches!(it, Entry::Prompt { .. })));
        let Some(index) = last else { return Ok(None) };
        let has_results =
            records[index..].iter().any(|it| has(it, |it| matches!(it, Entry::Result { .. })));
        let is_recent =
            records[index].record.time.is_some_and(|typed| typed + RECENT > time::now());
        let store = worker.store();
        // A message that is typed during a run takes that run's snapshots over.
        let is_at_work = Run::all_active(store)?.iter().any(|run| run.native == Some(native.id));
        let lane = Session::get(store, native.session)?.lane;
        if has_results || !is_recent || is_at_work || !LaneRow::get(store, lane)?.can_be_read() {
            return Ok(None);
        }
        Ok(Some(Self { index, snapshot: worker.snapshot(lane, Depth::Full)? }))
    }

    /// For the prompt that `thread` has just been given.
    pub fn mark(store: &Store, thread: &Thread) -> Result<()> {
        let newest = thread.checkpoint.map(|id| Checkpoint::get(store, id)).transpose()?;
        let prompt = newest.filter(|checkpoint| checkpoint.kind == CheckpointKind::Prompt);
        prompt.map_or(Ok(()), |prompt| Checkpoint { has_snapshot: true, ..prompt }.save(store))
    }
}

/// For an interrupt. A run that has made no call yet never counted as being at work.
pub fn cancel(store: &Store, native: &Native) -> Result<()> {
    let reports_prompts = agent::named(&native.agent).is_ok_and(|agent| agent.reports_prompts);
    match native.run {
        Some(run) if !reports_prompts && !Run::get(store, run)?.has_outcome(store)? => {
            Outcome::CANCELLED.settle(store, run)
        }
        _ => Ok(()),
    }
}
