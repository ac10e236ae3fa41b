//! Calls and their results, and the edits that only the transcript tells of.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::params;

use super::{Ingest, Signal};
use crate::error::Result;
use crate::store::ObjectId;
use crate::timeline::owner::{Evidence, decide};
use crate::timeline::{
    Call, CallEvent, CallResult, CallState, CallStatus, Change, ChangeId, Checkpoint, CheckpointId,
    CheckpointKind, Decision, Edit, Effect, Outcome, Record, RunId,
};
use crate::workspace::{Origin, Skip, State, resolve};

impl Ingest<'_> {
    pub(super) fn call(
        &mut self,
        record: &Record,
        id: i64,
        call: &Call,
        input: Option<ObjectId>,
    ) -> Result<CheckpointId> {
        let run = self.run_with_nameless_calls()?;
        let known = Checkpoint::written_as(self.store, self.native.id, run, call)?;
        self.memory.all_have_ids_since.take_if(|_| call.id.is_empty());
        let mut checkpoint = match known {
            Some(reported) => reported,
            None => self.add_unreported(record, id, call, input)?,
        };
        if self.thread.is_main() && call.inside.is_none() && !checkpoint.is_typed() {
            Outcome::withdraw(self.store, checkpoint.run)?;
        }
        if checkpoint.record.is_some() && call.inside.is_none() {
            self.move_to(&checkpoint);
            return Ok(checkpoint.id);
        }
        // When it began is the better guide, since it may have outlasted its script.
        let is_placed = checkpoint.has_snapshot && checkpoint.container != self.thread.container;
        if let Some(outer) = call.inside.as_ref().filter(|_| !is_placed)
            && let Some(mut outer) =
                self.find_call(outer)?.filter(|outer| outer.id != checkpoint.id)
        {
            checkpoint.container = Some(outer.id);
            if call.effect == Effect::Unknown && checkpoint.own_gap(self.store)?.is_some() {
                outer.call.iter_mut().for_each(|outer| outer.gap = None);
                outer.save(self.store)?;
            }
        }
        self.join(&mut checkpoint, id)?;
        Ok(checkpoint.id)
    }

    /// The thread's run, unless it is known that no call from there on still needs its id.
    fn run_with_nameless_calls(&mut self) -> Result<Option<RunId>> {
        let known = self.memory.all_have_ids_since;
        let run = self.thread.run.filter(|run| known.is_none_or(|since| *run < since));
        if let Some(run) = run
            && Checkpoint::nameless_since(self.store, self.native.id, run)?.is_empty()
        {
            self.memory.all_have_ids_since = Some(run);
            return Ok(None);
        }
        Ok(run)
    }

    /// For a call that no hook has reported.
    fn add_unreported(
        &mut self,
        record: &Record,
        id: i64,
        call: &Call,
        input: Option<ObjectId>,
    ) -> Result<Checkpoint> {
        let run = self.run()?;
        let named = if let Effect::Writes(paths) = &call.effect { paths.as_slice() } else { &[] };
        let paths = named.iter().map(|path| self.lane.name(&self.locate(record, path))).collect();
        let new = Checkpoint {
            record: Some(id),
            input,
            ..self.checkpoint(run, CheckpointKind::Tool, "")
        };
        let line = call.line();
        new.for_call(self.store, call, line.as_ref(), self.recorded_in(), paths)?.insert(self.store)
    }

    fn find_call(&self, id: &str) -> Result<Option<Checkpoint>> {
        Checkpoint::find(self.store, self.native.id, CheckpointKind::Tool, id)
    }

    pub(super) fn result(
        &mut self,
        record: &Record,
        call: &str,
        result: &CallResult,
        edits: &[Edit],
        decision: &Option<Decision>,
        output: Option<ObjectId>,
    ) -> Result<Option<CheckpointId>> {
        let Some(mut checkpoint) = Checkpoint::answered_as(self.store, self.native.id, call)?
        else {
            return Ok(None);
        };
        checkpoint.nest_subagent(self.store, self.thread, result)?;
        self.end_calls_inside(&checkpoint, result, record.time)?;
        if let Some(call) = &mut checkpoint.call {
            call.result_was_read = true;
            call.decision = decision.clone().or(call.decision.take());
        }
        match checkpoint.state() {
            Some(state) if state.is_under_way() && result.status == CallStatus::Running => {
                self.let_go_on(&mut checkpoint, &result.output)?
            }
            Some(state) if state.is_under_way() => {
                self.signals.push(Signal::CallEnded(checkpoint.id, result.clone(), record.time))
            }
            Some(state @ (CallState::Unwatched | CallState::GivenUp)) => {
                if state == CallState::Unwatched {
                    checkpoint.after = self.thread.moment;
                    if checkpoint.effect() != Some(&Effect::Contains) {
                        checkpoint.before = checkpoint.after.previous();
                    }
                }
                let end = result.status.into();
                checkpoint.advance(CallEvent::Ended { end, may_be_formatted: false });
                checkpoint.keep_result(self.store, result, output)?;
            }
            _ if matches!(result.status, CallStatus::Failed | CallStatus::Denied) => {
                checkpoint.advance(CallEvent::EndedAfterAll(result.status.into()))
            }
            _ => {}
        }
        if let Some(time) = record.time.filter(|_| checkpoint.is_typed() && self.native.open) {
            self.signals.push(Signal::Typed(checkpoint.id, self.clock.moment_at(time)));
        }
        if !checkpoint.has_snapshot && (result.status == CallStatus::Done || !edits.is_empty()) {
            checkpoint.after = checkpoint.after.max(checkpoint.before.next());
            for edit in edits {
                self.rebuilt(record, &checkpoint, edit).insert(self.store)?;
            }
        }
        self.thread.moment = self.thread.moment.max(checkpoint.after);
        checkpoint.save(self.store)?;
        Ok(Some(checkpoint.id))
    }

    /// For a call that has answered, and goes on in the background.
    fn let_go_on(&self, call: &mut Checkpoint, answer: &str) -> Result<()> {
        call.advance(CallEvent::WentOn);
        call.output = Some(self.store.put(answer.as_bytes())?);
        Ok(())
    }

    /// A script's calls may have had no end of their own: a write that failed, or a command that
    /// was left running.
    fn end_calls_inside(
        &mut self,
        outer: &Checkpoint,
        result: &CallResult,
        ended: Option<Timestamp>,
    ) -> Result<()> {
        let inside = "open AND run = ? AND container = ? AND thread = ?";
        let calls =
            Checkpoint::select(self.store, inside, params![outer.run, outer.id, outer.thread])?;
        for mut call in calls.into_iter().filter(Checkpoint::is_unfinished) {
            let status = match result.status {
                CallStatus::Interrupted => CallStatus::Interrupted,
                _ if call.may_write_anywhere() => {
                    self.let_go_on(&mut call, "")?;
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
    pub(super) fn note_untold(&mut self, call: &str) -> Result<()> {
        let Some(mut checkpoint) = self.find_call(call)? else { return Ok(()) };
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
            owner: decide(&Evidence {
                told_by_transcript: Some((call.id, call.session)),
                ..Evidence::default()
            }),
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
}
