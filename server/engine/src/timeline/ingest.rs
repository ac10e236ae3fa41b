//! Stores a transcript's records, and joins them by id to the checkpoints that hooks have made.

mod calls;
mod prompts;
mod queued;

use jiff::Timestamp;
use rusqlite::params;

use super::stored_record::Patterns;
use super::{
    CallResult, CallStatus, Checkpoint, CheckpointId, CheckpointKind, Entry, Native, Outcome,
    PreparedRecord, Record, Run, RunId, Session, Thread, ThreadId, Tokens,
};
use crate::error::Result;
use crate::store::{Clock, Moment, ObjectId, Store};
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
    pub memory: IngestMemory,
}

/// What spares one job from asking the store the same for each record.
#[derive(Default)]
pub struct IngestMemory {
    patterns: Patterns,
    last_record: Option<i64>,
    /// None of the thread's records waits for a run.
    has_placed_all: bool,
    /// No call of this run, or of a later one, lacks the agent's id.
    all_have_ids_since: Option<RunId>,
    /// Those of the record that is being added, for the checkpoint that it makes.
    context_tokens: Option<u64>,
    /// Each record of a message repeats it.
    last_usage: Option<(RunId, String, Tokens)>,
}

struct KnownRecord {
    id: i64,
    thread: ThreadId,
    run: Option<RunId>,
}

impl Ingest<'_> {
    /// Returns whether the record was new.
    pub fn add(&mut self, prepared: &PreparedRecord) -> Result<bool> {
        let record = &prepared.record;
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
        let last = || self.store.value("SELECT coalesce(max(id), 0) FROM records", []);
        let id = self.memory.last_record.map_or_else(last, Ok)? + 1;
        self.memory.last_record = Some(id);
        let data = prepared.put(self.store, self.thread.id, id, &mut self.memory.patterns)?;
        // Most checkpoints get their figure at once, and need not be written twice.
        self.memory.context_tokens = match &record.entries[..] {
            [Entry::Call(call), ..] if call.inside.is_some() => None,
            [_, Entry::Usage { .. }] | [_, Entry::Usage { .. }, Entry::Outcome(_)]
                if self.thread.container.is_none() =>
            {
                context_tokens(record)
            }
            _ => None,
        };
        let mut belongs_to = None;
        for (index, entry) in record.entries.iter().enumerate() {
            let is_known =
                matches!(entry, Entry::CompactionFailed(_)) && self.knows_of_failure()?;
            let written = record.time.map_or(Moment(0), |time| self.clock.moment_at(time));
            self.thread.moment = written.min(self.now).max(self.thread.moment.next().next());
            let stored = prepared.text_of(index);
            if !is_known && let Some(checkpoint) = self.add_entry(record, id, entry, stored)? {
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
        let had_placed_all =
            std::mem::replace(&mut self.memory.has_placed_all, checkpoint.is_some());
        if let Some(checkpoint) = checkpoint.filter(|_| !had_placed_all) {
            self.store.execute(
                "UPDATE records SET checkpoint = ?1, run = (SELECT run FROM checkpoints WHERE id = ?1)
                 WHERE run IS NULL AND thread = ?2",
                params![checkpoint, self.thread.id],
            )?;
        }
        Ok(true)
    }

    /// `stored` is the id of the entry's text or input, if the record has stored that.
    fn add_entry(
        &mut self,
        record: &Record,
        id: i64,
        entry: &Entry,
        stored: Option<ObjectId>,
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
            Entry::Reply(text) => {
                return self.text(id, CheckpointKind::Reply, text, stored).map(Some);
            }
            Entry::Reasoning(text) => {
                return self.text(id, CheckpointKind::Reasoning, text, stored).map(Some);
            }
            Entry::Call(call) => return self.call(record, id, call, stored).map(Some),
            Entry::Result { call, result, edits, decision } => {
                return self.result(record, call, result, edits, decision, stored);
            }
            Entry::Untold(call) => self.note_untold(call)?,
            Entry::Usage { message, model, tokens } => {
                let run = self.run()?;
                let usage = Some((run, message.clone(), *tokens));
                if usage != self.memory.last_usage {
                    Run::count_usage(self.store, run, self.thread.id, message, *tokens)?;
                    self.memory.last_usage = usage;
                }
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

    fn measure_context(&self, record: &Record) -> Result<()> {
        let Some(tokens) = context_tokens(record) else { return Ok(()) };
        // The request that wrote a summary was made on the context before it.
        let is_compaction =
            record.entries.iter().any(|entry| matches!(entry, Entry::Compaction { .. }));
        let sql = "UPDATE checkpoints SET context_tokens = ?1 WHERE id = (SELECT coalesce(container, id) FROM checkpoints WHERE id = ?)
                   AND thread = ? AND (kind != 'compaction' OR ?) AND context_tokens IS NOT ?1";
        let thread = &self.thread;
        self.store.execute(sql, (tokens, thread.checkpoint, thread.id, is_compaction))
    }

    fn text(
        &mut self,
        id: i64,
        kind: CheckpointKind,
        text: &str,
        stored: Option<ObjectId>,
    ) -> Result<CheckpointId> {
        let run = self.run()?;
        let output = Some(stored.map_or_else(|| self.store.put(text.as_bytes()), Ok)?);
        let new = Checkpoint { record: Some(id), output, ..self.checkpoint(run, kind, text) };
        Ok(new.insert(self.store)?.id)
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
        let new = Checkpoint::new(self.session, run, kind, text, self.thread.moment);
        Checkpoint { context_tokens: self.memory.context_tokens, ..new.in_thread(self.thread) }
    }

    fn stored_record(&self, key: Option<&str>) -> Result<Option<KnownRecord>> {
        let Some(key) = key else { return Ok(None) };
        self.store.row("SELECT id, thread, run FROM records WHERE key = ?", [key], |row| {
            Ok(KnownRecord { id: row.get(0)?, thread: row.get(1)?, run: row.get(2)? })
        })
    }
}

/// A record's figures describe the context after all that is in it.
fn context_tokens(record: &Record) -> Option<u64> {
    let tokens = record.entries.iter().rev().find_map(|entry| match entry {
        Entry::Usage { tokens: Tokens { input, cached, output }, .. } => {
            Some(Some(input.saturating_add(*cached).saturating_add(*output)))
        }
        Entry::Compaction { tokens_after, .. } => Some(*tokens_after),
        _ => None,
    });
    tokens.flatten().filter(|&tokens| tokens > 0).map(|tokens| tokens.min(u32::MAX.into()))
}
