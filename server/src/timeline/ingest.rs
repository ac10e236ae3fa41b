//! Stores a transcript's records, and joins them by id to the checkpoints that hooks have made.

use std::path::{Path, PathBuf};

use rusqlite::params;

use super::{
    Base, Call, CallResult, CallStatus, Change, ChangeId, Checkpoint, CheckpointId, CheckpointKind,
    Decision, Edit, Effect, Entry, Native, Outcome, Owner, Position, Record, Run, RunId, Session,
    Thread, ThreadId, headline,
};
use crate::error::Result;
use crate::store::{Moment, Store};
use crate::workspace::{Lane, Origin, Skip, State, resolve};

/// Something that no hook has reported, and that needs a snapshot.
pub enum Signal {
    /// With the time of its result, which may be long past.
    CallEnded(CheckpointId, CallResult, Option<Moment>),
    Interrupted(RunId),
    SubagentInterrupted(ThreadId, Moment),
}

pub struct Ingest<'a> {
    pub store: &'a Store,
    pub lane: &'a Lane,
    pub session: &'a Session,
    pub native: &'a mut Native,
    pub thread: &'a mut Thread,
    pub now: Moment,
    pub signals: &'a mut Vec<Signal>,
}

/// A record that is in the store.
struct Known {
    id: i64,
    thread: ThreadId,
    run: Option<RunId>,
}

impl Ingest<'_> {
    /// `data` is the record's raw form, compressed. Returns whether the record was new.
    pub fn add(&mut self, record: &Record, data: &[u8]) -> Result<bool> {
        if let Some(original) = self.known(record.key.as_deref())? {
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
            let time = record.time.map_or(Moment(0), |time| Moment(time.as_microsecond()));
            self.thread.moment = time.min(self.now).max(Moment(self.thread.moment.0 + 2));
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
            Entry::Prompt { .. } | Entry::Planning => {}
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
            Entry::Limits(limits) if self.thread.is_main() => {
                Session::learn_limits(self.store, self.session.id, *limits)?
            }
            Entry::Limits(_) => {}
            Entry::CompactionFailed(cause) => {
                self.compaction(false)?.fail_compaction(self.store, cause)?
            }
            Entry::Compaction { automatic, tokens_before, tokens_after, duration } => {
                let mut checkpoint = self.compaction(*automatic)?;
                let observed = u64::try_from((self.thread.moment.0 - checkpoint.before.0) / 1000)
                    .ok()
                    .filter(|&time| time > 0);
                if let Some(compaction) = &mut checkpoint.compaction {
                    compaction.status = CallStatus::Done;
                    (compaction.tokens_before, compaction.tokens_after) =
                        (*tokens_before, *tokens_after);
                    compaction.milliseconds =
                        duration.map(|duration| duration.as_millis() as u64).or(observed);
                }
                self.join(&mut checkpoint, id)?;
                return Ok(Some(checkpoint.id));
            }
            Entry::Summary(text) => {
                let sql = "UPDATE checkpoints SET output = ? WHERE id = ? AND kind = 'compaction'";
                self.store.execute(
                    sql,
                    params![self.store.put(text.as_bytes())?, self.thread.checkpoint],
                )?;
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
        run.map_or(Ok(()), |run| outcome.read(self.store, run))
    }

    fn prompt(
        &mut self,
        record: &Record,
        id: i64,
        prompt: Option<&str>,
        text: &str,
    ) -> Result<CheckpointId> {
        let parent = self.parent(record, id)?;
        let mut checkpoint = match self.reported_prompt(prompt, text)? {
            Some(reported) => reported,
            None => {
                let run = Run::begin(self.store, self.native, text, self.thread.moment)?;
                let output = Some(self.store.put(text.as_bytes())?);
                let native_id = prompt.map(str::to_owned);
                Checkpoint {
                    native_id,
                    output,
                    ..self.checkpoint(run.id, CheckpointKind::Prompt, text)
                }
                .insert(self.store)?
            }
        };
        self.join(&mut checkpoint, id)?;
        let mut run = Run::get(self.store, checkpoint.run)?;
        if let Some(parent) =
            parent.filter(|parent| parent.is_none_or(|parent| parent.run != run.id))
        {
            run.parent = parent;
            self.inherit(&mut run)?;
            run.save(self.store)?;
        }
        Ok(checkpoint.id)
    }

    /// The prompt that a hook reported, by id, or by its text if either side has no id.
    fn reported_prompt(&self, id: Option<&str>, text: &str) -> Result<Option<Checkpoint>> {
        let mut waiting = Checkpoint::select(
            self.store,
            "run IN (SELECT id FROM runs WHERE session = ?1 AND id >= ?3) AND container IS NULL
             AND thread = ?2 AND kind = 'prompt' AND record IS NULL ORDER BY id",
            params![self.session.id, self.thread.id, self.thread.run.unwrap_or_default()],
        )?;
        let by_id =
            waiting.iter().position(|prompt| id.is_some() && prompt.native_id.as_deref() == id);
        let may_be = |prompt: &Checkpoint| id.is_none() || prompt.native_id.is_none();
        let by_text =
            || waiting.iter().position(|prompt| may_be(prompt) && prompt.summary == headline(text));
        // An agent may expand a prompt before it writes it down.
        let by_time = || {
            waiting.iter().rposition(|prompt| may_be(prompt) && prompt.after <= self.thread.moment)
        };
        Ok(by_id.or_else(by_text).or_else(by_time).map(|index| waiting.swap_remove(index)))
    }

    /// Where a prompt attaches, if the transcript says other than "at the end".
    fn parent(&self, record: &Record, id: i64) -> Result<Option<Option<Position>>> {
        let Some(current) = self.thread.run else { return Ok(Some(self.native.start)) };
        if record.key.is_some() && record.follows.is_none() {
            return Ok(Some(None));
        }
        let Some(followed) = self.known(record.follows.as_deref())? else { return Ok(None) };
        let is_branch: bool = self.store.value(
            "SELECT EXISTS (SELECT 1 FROM checkpoints WHERE run = ? AND thread = ? AND record > ? AND record < ?)",
            params![current, self.thread.id, followed.id, id],
        )?;
        if !is_branch && followed.run == Some(current) {
            return Ok(None);
        }
        // The history that this transcript began with may have been edited.
        let edit = self
            .native
            .start
            .and_then(|start| start.edit)
            .filter(|_| followed.thread != self.thread.id);
        Ok(Some(
            self.position_of(&followed)?
                .map(|position| Position { edit: edit.or(position.edit), ..position }),
        ))
    }

    /// Makes the session a continuation if its first run attaches to another session.
    fn inherit(&self, run: &mut Run) -> Result<()> {
        let Some(position) = run.parent.filter(|_| self.session.base.is_none() && run.number == 1)
        else {
            return Ok(());
        };
        let parent = Run::get(self.store, position.run)?;
        if parent.session == run.session {
            return Ok(());
        }
        let moment = self.store.value(
            "SELECT coalesce((SELECT after FROM checkpoints WHERE id = ?1),
                             (SELECT max(after) FROM checkpoints WHERE run = ?2 AND thread IS NOT NULL), 0)",
            params![position.through, position.run],
        )?;
        run.number = parent.number + 1;
        Session::set_base(
            self.store,
            run.session,
            Base { session: parent.session, position: Some(position), moment },
        )
    }

    fn compaction(&mut self, automatic: bool) -> Result<Checkpoint> {
        let run = self.run()?;
        Checkpoint::begin_compaction(
            self.store,
            self.session,
            self.thread,
            run,
            automatic,
            self.thread.moment,
        )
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
            Entry::Usage { tokens, .. } => Some(
                [tokens.input, tokens.cached, tokens.output]
                    .into_iter()
                    .reduce(u64::saturating_add),
            ),
            Entry::Compaction { tokens_after, .. } => Some(*tokens_after),
            _ => None,
        });
        let Some(tokens) = tokens.flatten().filter(|&tokens| tokens > 0) else { return Ok(()) };
        // The request that wrote a summary was made on the context before it.
        let is_compaction =
            record.entries.iter().any(|entry| matches!(entry, Entry::Compaction { .. }));
        let sql = "UPDATE checkpoints SET context_tokens = ? WHERE id = (SELECT coalesce(container, id) FROM checkpoints WHERE id = ?)
                   AND thread = ? AND (kind != 'compaction' OR ?)";
        let tokens = tokens.min(u32::MAX.into());
        self.store
            .execute(sql, params![tokens, self.thread.checkpoint, self.thread.id, is_compaction])
            .map(drop)
    }

    fn text(&mut self, id: i64, kind: CheckpointKind, text: &str) -> Result<CheckpointId> {
        let run = self.run()?;
        let output = Some(self.store.put(text.as_bytes())?);
        Ok(Checkpoint { record: Some(id), output, ..self.checkpoint(run, kind, text) }
            .insert(self.store)?
            .id)
    }

    fn call(&mut self, record: &Record, id: i64, call: &Call) -> Result<CheckpointId> {
        let mut checkpoint =
            match Checkpoint::find(self.store, self.native.id, CheckpointKind::Tool, &call.id)? {
                Some(reported) => reported,
                None => {
                    let run = self.run()?;
                    let named = if let Effect::Writes(paths) = &call.effect {
                        paths.as_slice()
                    } else {
                        &[]
                    };
                    let paths = named
                        .iter()
                        .map(|path| self.lane.name(&self.locate(record, path)))
                        .collect();
                    self.checkpoint(run, CheckpointKind::Tool, "")
                        .for_call(self.store, call, self.recorded_in(), paths)?
                        .insert(self.store)?
                }
            };
        if self.thread.is_main() && call.inside.is_none() {
            Outcome::withdraw(self.store, checkpoint.run)?;
        }
        // When it began is the better guide, since it may have outlasted its script.
        let is_placed = checkpoint.live && checkpoint.container != self.thread.container;
        if let Some(outer) = call.inside.as_ref().filter(|_| !is_placed) {
            let outer = Checkpoint::find(self.store, self.native.id, CheckpointKind::Tool, outer)?;
            if let Some(mut outer) = outer.filter(|outer| outer.id != checkpoint.id) {
                checkpoint.container = Some(outer.id);
                if call.effect == Effect::Unknown && checkpoint.own_gap(self.store)?.is_some() {
                    outer.call.iter_mut().for_each(|outer| outer.gap = None);
                    outer.save(self.store)?;
                }
            }
        }
        self.join(&mut checkpoint, id)?;
        Ok(checkpoint.id)
    }

    fn result(
        &mut self,
        record: &Record,
        call: &str,
        result: &CallResult,
        edits: &[Edit],
        decision: &Option<Decision>,
    ) -> Result<Option<CheckpointId>> {
        let Some(mut checkpoint) =
            Checkpoint::find(self.store, self.native.id, CheckpointKind::Tool, call)?
        else {
            return Ok(None);
        };
        if let Some(subagent) =
            result.subagent.as_deref().filter(|&subagent| subagent != self.thread.subagent)
        {
            Thread::find_or_add(self.store, self.native.id, Some(subagent))?.nest_in(
                self.store,
                checkpoint.id,
                checkpoint.run,
            )?;
        }
        let ended = record.time.map(|time| Moment(time.as_microsecond()));
        self.end_calls_inside(&checkpoint, result, ended)?;
        if let Some(call) = &mut checkpoint.call {
            (call.answered, call.decision) = (true, decision.clone().or(call.decision.take()));
        }
        let goes_on = result.status == CallStatus::Running;
        if checkpoint.is_unfinished() && checkpoint.open && goes_on {
            checkpoint.output = Some(self.store.put(result.output.as_bytes())?);
        } else if checkpoint.is_unfinished() && checkpoint.open {
            self.signals.push(Signal::CallEnded(checkpoint.id, result.clone(), ended));
        } else if checkpoint.output.is_none() {
            if checkpoint.is_unfinished() {
                checkpoint.after = self.thread.moment;
                if checkpoint.effect() != Some(&Effect::Contains) {
                    checkpoint.before = Moment(checkpoint.after.0 - 1);
                }
            }
            checkpoint.set_result(self.store, result)?;
            if goes_on {
                checkpoint.set_status(CallStatus::Done);
            }
        } else if checkpoint.live
            && checkpoint.status() == Some(CallStatus::Done)
            && result.status == CallStatus::Failed
        {
            // Some agents' events do not tell a command's exit code.
            checkpoint.set_status(CallStatus::Failed);
        }
        if !checkpoint.live && (result.status == CallStatus::Done || !edits.is_empty()) {
            checkpoint.after = checkpoint.after.max(Moment(checkpoint.before.0 + 1));
            edits
                .iter()
                .try_for_each(|edit| self.rebuilt(record, &checkpoint, edit).insert(self.store))?;
        }
        self.thread.moment = self.thread.moment.max(checkpoint.after);
        checkpoint.save(self.store)?;
        Ok(Some(checkpoint.id))
    }

    /// A script's calls may have had no end of their own: a write that failed, or a command that
    /// was left running.
    fn end_calls_inside(
        &mut self,
        outer: &Checkpoint,
        result: &CallResult,
        ended: Option<Moment>,
    ) -> Result<()> {
        let inside = "open AND run = ? AND container = ? AND thread = ?";
        let calls =
            Checkpoint::select(self.store, inside, params![outer.run, outer.id, outer.thread])?;
        for mut call in calls.into_iter().filter(Checkpoint::is_unfinished) {
            let status = match result.status {
                CallStatus::Interrupted => CallStatus::Interrupted,
                _ if call.effect() == Some(&Effect::Unknown) => {
                    call.output = Some(self.store.put(b"")?);
                    call.save(self.store)?;
                    continue;
                }
                CallStatus::Running => continue,
                _ => CallStatus::Failed,
            };
            let result = CallResult { status, subagent: None, ..result.clone() };
            self.signals.push(Signal::CallEnded(call.id, result, ended));
        }
        Ok(())
    }

    /// Where hooks were watching, they have reported all that ran.
    fn note_untold(&mut self, call: &str) -> Result<()> {
        let found = Checkpoint::find(self.store, self.native.id, CheckpointKind::Tool, call)?;
        let Some(mut checkpoint) = found else { return Ok(()) };
        let watched =
            "SELECT EXISTS (SELECT 1 FROM checkpoints WHERE run = ? AND live AND kind = 'prompt')";
        if self.store.value(watched, [checkpoint.run])? {
            return Ok(());
        }
        checkpoint.call.iter_mut().for_each(|call| call.gap = Some(Checkpoint::UNSEEN.into()));
        checkpoint.save(self.store)
    }

    fn rebuilt(&self, record: &Record, call: &Checkpoint, edit: &Edit) -> Change {
        let unknown = State::Skipped(Skip::Unrecorded);
        let name = |path: &Path| self.lane.name(&resolve(&self.locate(record, path)));
        Change {
            id: ChangeId(0),
            lane: self.lane.id,
            at: call.after,
            path: name(&edit.path),
            before: unknown,
            after: unknown,
            origin: edit.moved.as_deref().map(name).map_or(Origin::Written, Origin::Renamed),
            linked: false,
            owner: Owner::Rebuilt,
            checkpoint: Some(call.id),
            sessions: vec![call.session],
            edit: Some(edit.clone()),
        }
    }

    fn recorded_in(&self) -> &Path {
        self.native.recorded_in.as_deref().unwrap_or(self.lane.root())
    }

    /// Where a path of the transcript is on this machine.
    fn locate(&self, record: &Record, path: &Path) -> PathBuf {
        let recorded_in = self.recorded_in();
        let path = recorded_in.join(record.cwd.as_deref().unwrap_or(recorded_in)).join(path);
        self.lane.root().join(path.strip_prefix(recorded_in).unwrap_or(&path))
    }

    fn join(&mut self, checkpoint: &mut Checkpoint, record: i64) -> Result<()> {
        checkpoint.record.get_or_insert(record);
        self.thread.run = Some(checkpoint.run);
        self.thread.moment = self.thread.moment.max(checkpoint.before);
        checkpoint.save(self.store)
    }

    /// The run that the thread is in. A transcript may begin in the middle of one.
    fn run(&mut self) -> Result<RunId> {
        let moment = self.thread.moment;
        let run = match self.thread.run {
            Some(run) => run,
            None => match Run::under_way_at(self.store, self.native, moment)?
                .map(|run| run.id)
                .or(self.native.run)
            {
                Some(run) => run,
                None => Run::begin(self.store, self.native, "", moment)?.id,
            },
        };
        Ok(*self.thread.run.insert(run))
    }

    fn checkpoint(&self, run: RunId, kind: CheckpointKind, text: &str) -> Checkpoint {
        Checkpoint::new(self.session, run, kind, text, self.thread.moment).in_thread(self.thread)
    }

    fn known(&self, key: Option<&str>) -> Result<Option<Known>> {
        let Some(key) = key else { return Ok(None) };
        self.store.row("SELECT id, thread, run FROM records WHERE key = ?", [key], |row| {
            Ok(Known { id: row.get(0)?, thread: row.get(1)?, run: row.get(2)? })
        })
    }

    /// The conversation as it stood just after a record.
    fn position_of(&self, record: &Known) -> Result<Option<Position>> {
        let Some(run) = record.run else { return Ok(self.native.start) };
        let through = self.store.row(
            "SELECT id FROM checkpoints WHERE run = ? AND thread = ? AND record <= ? ORDER BY record DESC, id DESC LIMIT 1",
            params![run, record.thread, record.id],
            |row| row.get(0),
        )?;
        Ok(match through {
            Some(_) => Some(Position::at(run, through)),
            None => Run::get(self.store, run)?.parent,
        })
    }
}
