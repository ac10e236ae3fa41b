//! Prompts that were typed while the agent worked. Their run begins where the model got them.
//!
//! Only the transcript shows that place, and it lags behind the hooks. So calls that answer the
//! prompt may have been recorded in the run before it, and are moved.

use rusqlite::params;

use super::{Ingest, Signal};
use crate::error::Result;
use crate::store::Moment;
use crate::timeline::{Checkpoint, Entry, Record, Run};

/// Table `moved`: what hooks have reported in thread ?2 of run ?1 and the transcript has yet to
/// reach, with all that is nested in it.
const AHEAD_OF_TRANSCRIPT: &str = "WITH RECURSIVE moved (id) AS (
    SELECT id FROM checkpoints WHERE run = ?1 AND thread = ?2 AND container IS NULL
        AND record IS NULL AND kind != 'prompt'
    UNION SELECT nested.id FROM checkpoints nested, moved WHERE run = ?1 AND container = moved.id)";

impl Ingest<'_> {
    /// The run that hooks were following when the model got a prompt that they began no run for.
    pub(super) fn run_to_take_over(&self, record: &Record) -> Result<Option<Run>> {
        let Some(newest) = self.native.run.filter(|&run| self.thread.run == Some(run)) else {
            return Ok(None);
        };
        let run = Run::get(self.store, newest)?;
        let typed = record.time.map(|time| self.clock.moment_at(time));
        let has_waited = record.entries.contains(&Entry::Dequeued);
        let was_watched = |ended| has_waited || typed.is_some_and(|typed| typed < ended);
        Ok((run.replying || run.ended.is_some_and(was_watched)).then_some(run))
    }

    /// After all that the model had been told of, and before all that it did next.
    pub(super) fn moment_of_delivery(&self, earlier: &Run) -> Result<Moment> {
        let sql = "SELECT max(iif(record IS NULL, NULL, after)), min(iif(record IS NULL, before, NULL))
                   FROM checkpoints WHERE run = ? AND thread = ? AND container IS NULL AND kind = 'tool'";

        let row = self.store.row(sql, (earlier.id, self.thread.id), |row| row.try_into())?;
        let (last_end, next_start): (Option<Moment>, Option<Moment>) = row.unwrap_or_default();
        let moment = self.thread.moment.max(last_end.unwrap_or(Moment(0)));
        Ok(next_start.map_or(moment, |start| moment.min(start.previous())))
    }

    /// Gives the run of `prompt` the work that followed it, and the agent if it is still at work.
    pub(super) fn take_over(
        &mut self,
        earlier: Run,
        prompt: &Checkpoint,
        record: &Record,
    ) -> Result<()> {
        let runs = params![earlier.id, self.thread.id, prompt.run];
        let run_on_moved = |sql| self.store.execute(&format!("{AHEAD_OF_TRANSCRIPT} {sql}"), runs);
        run_on_moved("UPDATE threads SET run = ?3 WHERE run = ?1 AND container IN moved")?;
        run_on_moved("UPDATE records SET run = ?3 WHERE run = ?1 AND checkpoint IN moved")?;
        let revision = self.store.revision();
        run_on_moved("UPDATE checkpoints SET run = ?3 WHERE id IN moved")?;
        let has_moved = self.store.revision() != revision;

        let delivered = prompt.before;
        let ended = earlier.ended.max(Some(delivered));
        let (replying, model) = (earlier.replying, earlier.model.clone());
        Run { replying, active: true, ended, model, ..Run::get(self.store, prompt.run)? }
            .save(self.store)?;
        Run { replying: false, ended: Some(delivered), ..earlier }.save(self.store)?;
        // With calls of its own, hooks have told whether it is still at work.
        let may_be_thinking = record.entries.contains(&Entry::Dequeued) && !has_moved;
        self.signals.push(Signal::PromptDelivered { prompt: prompt.id, may_be_thinking });
        Ok(())
    }
}
