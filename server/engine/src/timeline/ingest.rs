//! Stores a transcript's records, and joins them by id to the checkpoints that hooks have made.

mod calls;
mod prompts;
mod queued;

use jiff::Timestamp;
use rusqlite::params;

use super::{
    CallResult, CallStatus, Checkpoint, CheckpointId, CheckpointKind, Entry, Native, Outcome,
    Record, Run, RunId, Session, Thread, ThreadId, Tokens,
};
use crate::error::Result;
use crate::store::{Clock, Moment, Store};
use crate::workspace::Lane;

/// Something that no hook has reported, and that needs a snapshot.
pub enum Signal {
    /// With the time of its result, which may be long past.
    CallEnded(CheckpointId, CallResult, Option<Timestamp>),
    Interrupted(RunId),
    /// A command that the person typed was over by then.
    Typed(CheckpointId, Moment),
    /// A message that had been waiting has begun a run.
    PromptDelivered {
        prompt: CheckpointId,
        may_be_thinking: bool,
    },
    SubagentInterrupted(ThreadId, Moment),
}

pub struct Ingest<'a> {
    pub store: &'a Store,
    pub lane: &'a Lane,
    pub session: &'a Session,
    pub native: &'a mut Native,
    pub thread: &'a mut Thread,
    pub clock: &'a Clock,
    pub now: Moment,
    pub signals: &'a mut Vec<Signal>,
}

struct StoredRecord {
    id: i64,
    thread: ThreadId,
    run: Option<RunId>,
}

impl Ingest<'_> {
    /// `data` is the record's raw form, compressed. Returns whether the record was new.
    pub fn add(&mut self, record: &Record, data: &[u8]) -> Result<bool> {
        if let Some(original) = self.stored_record(record.key.as_deref())? {
            // An agent's own fork begins with a copy of the history that it continues.
            if self.thread.is_main()
                && self.thread.run.is_none()
                && original.thread != self.thread.id
            {
                self.native.start = self.position_of(&original)?.or(self.native.start);
            }
            return Ok(false);
        }
        // It is stored last, when its place is known: an update would write all its data again.
        let id = self.store.value("SELECT coalesce(max(id), 0) + 1 FROM records", [])?;
        let mut belongs_to = None;
        for entry in &record.entries {
            let is_known =
                matches!(entry, Entry::CompactionFailed(_)) && self.knows_of_failure()?;
            let written = record.time.map_or(Moment(0), |time| self.clock.moment_at(time));
            self.thread.moment = written.min(self.now).max(self.thread.moment.next().next());
            if !is_known && let Some(checkpoint) = self.add_entry(record, id, entry)? {
                self.thread.checkpoint = Some(checkpoint);
                belongs_to.get_or_insert(checkpoint);
            }
        }
        self.measure_context(record)?;
        let checkpoint = belongs_to.or(self.thread.checkpoint);
        self.store.execute(
            "INSERT INTO records (id, thread, key, data, checkpoint, run)
             VALUES (?1, ?2, ?3, ?4, ?5, (SELECT run FROM checkpoints WHERE id = ?5))",
            params![id, self.thread.id, record.key, data, checkpoint],
        )?;
        // Until there is a run, records wait for the prompt that they precede.
        if let Some(checkpoint) = checkpoint {
            self.store.execute(
                "UPDATE records SET checkpoint = ?1, run = (SELECT run FROM checkpoints WHERE id = ?1)
                 WHERE run IS NULL AND thread = ?2",
                params![checkpoint, self.thread.id],
            )?;
        }
        Ok(true)
    }

    fn add_entry(
        &mut self,
        record: &Record,
        id: i64,
        entry: &Entry,
    ) -> Result<Option<CheckpointId>> {
        match entry {
            Entry::Prompt { id: prompt, text } if self.thread.is_main() => {
                return self.prompt(record, id, prompt.as_deref(), text).map(Some);
            }
            Entry::Planning if self.thread.is_main() => {
                self.thread.run.map_or(Ok(()), |run| Run::set_planning(self.store, run))?
            }
            Entry::Limits(limits) if self.thread.is_main() => {
                Session::learn_limits(self.store, self.session.id, *limits)?
            }
            Entry::Prompt { .. } | Entry::Planning | Entry::Limits(_) | Entry::Dequeued => {}
            Entry::Reply(text) => return self.text(id, CheckpointKind::Reply, text).map(Some),
            Entry::Reasoning(text) => {
                return self.text(id, CheckpointKind::Reasoning, text).map(Some);
            }
            Entry::Call(call) => return self.call(record, id, call).map(Some),
            Entry::Result { call, result, edits, decision } => {
                return self.result(record, call, result, edits, decision);
            }
            Entry::Untold(call) => self.note_untold(call)?,
            Entry::Usage { message, model, tokens } => {
                let run = self.run()?;
                Run::count_usage(self.store, run, self.thread.id, message, *tokens)?;
                if self.thread.is_main() {
                    Run::set_model(self.store, run, model)?;
                }
            }
            Entry::CompactionFailed(cause) => {
                self.compaction(false)?.fail_compaction(self.store, cause)?
            }
            &Entry::Compaction { automatic, tokens_before, tokens_after, duration } => {
                let mut checkpoint = self.compaction(automatic)?;
                let [began, ended] =
                    [checkpoint.before, self.thread.moment].map(|it| self.clock.time_of(it));
                let observed = u64::try_from(ended.duration_since(began).as_millis()).ok();
                let reported = duration.map(|duration| duration.as_millis() as u64);
                if let Some(compaction) = &mut checkpoint.compaction {
                    compaction.status = CallStatus::Done;
                    compaction.tokens_before = tokens_before;
                    compaction.tokens_after = tokens_after;
                    compaction.milliseconds = reported.or(observed.filter(|&time| time > 0));
                }
                self.join(&mut checkpoint, id)?;
                return Ok(Some(checkpoint.id));
            }
            Entry::Summary(text) => {
                let sql = "UPDATE checkpoints SET output = ? WHERE id = ? AND kind = 'compaction'";
                let summary = self.store.put(text.as_bytes())?;
                self.store.execute(sql, params![summary, self.thread.checkpoint])?;
            }
            Entry::Cost(cost) => {
                self.thread.run.map_or(Ok(()), |run| cost.count(self.store, self.native, run))?
            }
            Entry::Outcome(outcome) => self.conclude(outcome)?,
            Entry::Interrupted | Entry::Over if self.thread.is_main() => {
                if *entry == Entry::Interrupted {
                    self.conclude(&Outcome::CANCELLED)?;
                }
                self.signals.extend(self.thread.run.map(Signal::Interrupted))
            }
            Entry::Interrupted | Entry::Over => {
                self.signals.push(Signal::SubagentInterrupted(self.thread.id, self.thread.moment))
            }
        }
        Ok(None)
    }

    fn conclude(&self, outcome: &Outcome) -> Result<()> {
        let run = self.thread.run.filter(|_| self.thread.is_main());
        run.map_or(Ok(()), |run| outcome.settle(self.store, run))
    }

    fn compaction(&mut self, automatic: bool) -> Result<Checkpoint> {
        let (run, now) = (self.run()?, self.thread.moment);
        Checkpoint::begin_compaction(self.store, self.session, self.thread, run, automatic, now)
    }

    /// Whether a hook has failed a compaction that began after the thread's last entry.
    fn knows_of_failure(&self) -> Result<bool> {
        let failed = "run = ? AND kind = 'compaction' AND thread IS NULL AND before > ?";
        let since = params![self.thread.run.or(self.native.run), self.thread.moment];
        Ok(!Checkpoint::select(self.store, failed, since)?.is_empty()
            && Checkpoint::running_compaction(self.store, self.session, self.thread.id)?.is_none())
    }

    /// A record's figures describe the context after all that is in it.
    fn measure_context(&self, record: &Record) -> Result<()> {
        let tokens = record.entries.iter().rev().find_map(|entry| match entry {
            Entry::Usage { tokens: Tokens { input, cached, output }, .. } => {
                Some(Some(input.saturating_add(*cached).saturating_add(*output)))
            }
            Entry::Compaction { tokens_after, .. } => Some(*tokens_after),
            _ => None,
        });
        let Some(tokens) = tokens.flatten().filter(|&tokens| tokens > 0) else { return Ok(()) };
        // The request that wrote a summary was made on the context before it.
        let is_compaction =
            record.entries.iter().any(|entry| matches!(entry, Entry::Compaction { .. }));
        let sql = "UPDATE checkpoints SET context_tokens = ? WHERE id = (SELECT coalesce(container, id) FROM checkpoints WHERE id = ?)
                   AND thread = ? AND (kind != 'compaction' OR ?)";
        let (tokens, thread) = (tokens.min(u32::MAX.into()), &self.thread);
        self.store.execute(sql, (tokens, thread.checkpoint, thread.id, is_compaction))
    }

    fn text(&mut self, id: i64, kind: CheckpointKind, text: &str) -> Result<CheckpointId> {
        let run = self.run()?;
        let new = Checkpoint { record: Some(id), ..self.checkpoint(run, kind, text) };
        Ok(new.insert_text(self.store, text)?.id)
    }

    fn join(&mut self, checkpoint: &mut Checkpoint, record: i64) -> Result<()> {
        checkpoint.record.get_or_insert(record);
        self.move_to(checkpoint);
        checkpoint.save(self.store)
    }

    fn move_to(&mut self, checkpoint: &Checkpoint) {
        // A call may be written down at its end, and a typed message may have begun a run by then.
        let is_late = self.thread.is_main()
            && checkpoint.call.is_some()
            && self.thread.run > Some(checkpoint.run);
        if !is_late {
            self.thread.run = Some(checkpoint.run);
        }
        self.thread.moment = self.thread.moment.max(checkpoint.before);
    }

    /// The run that the thread is in. A transcript may begin in the middle of one.
    fn run(&mut self) -> Result<RunId> {
        if let Some(run) = self.thread.run {
            return Ok(run);
        }
        let under_way = Run::under_way_at(self.store, self.native, self.thread.moment)?;
        let run = match under_way.map(|run| run.id).or(self.native.run) {
            Some(run) => run,
            None => Run::begin(self.store, self.native, "", self.thread.moment)?.id,
        };
        Ok(*self.thread.run.insert(run))
    }

    fn checkpoint(&self, run: RunId, kind: CheckpointKind, text: &str) -> Checkpoint {
        Checkpoint::new(self.session, run, kind, text, self.thread.moment).in_thread(self.thread)
    }

    fn stored_record(&self, key: Option<&str>) -> Result<Option<StoredRecord>> {
        let Some(key) = key else { return Ok(None) };
        self.store.row("SELECT id, thread, run FROM records WHERE key = ?", [key], |row| {
            Ok(StoredRecord { id: row.get(0)?, thread: row.get(1)?, run: row.get(2)? })
        })
    }
}
