//! Goes through a run's steps, and makes a note at the checkpoint of each phase.

use turnback_agents::purpose::{self, Purpose};
use turnback_engine::error::Result;
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::{
    CallStatus, Change, Checkpoint, CheckpointKind, Effect, Note, NoteBody, NoteStep, headline,
};
use turnback_engine::workspace::State;
use turnback_protocol::{EventType, RunOutcome, Section};

use super::{PLAN, Work, subagents};
use crate::notes::Draft;

pub(super) struct Phases<'a> {
    store: &'a Store,
    work: &'a Work,
    id: String,
    notes: Vec<Draft>,
    phase: NoteStep,
    /// The agent may change nothing until its plan is approved.
    only_plans: bool,
    /// Something other than its first phase shows that it is a worker run.
    proven: bool,
}

impl<'a> Phases<'a> {
    /// `continued` is the worker run that it goes on with, and the phase that this was left at.
    pub fn of(
        store: &'a Store,
        work: &'a Work,
        continued: Option<(String, NoteStep)>,
    ) -> Result<Vec<Draft>> {
        let Some(first) = work.steps.first() else { return Ok(Vec::new()) };
        let (run, is_new) = (&work.run, continued.is_none());
        let (id, phase) = continued.unwrap_or((format!("w{}", run.id.0), NoteStep::Created));
        let proven = run.planning || !is_new;
        let mut all =
            Self { store, work, id, notes: Vec::new(), phase, only_plans: run.planning, proven };
        if is_new {
            all.enter(
                NoteStep::Created,
                &format!("Planned work: {}", run.title),
                first,
                first.after,
            );
        }
        if run.planning {
            let words = if is_new { "Planning" } else { "Planning goes on" };
            all.enter(NoteStep::Planning, words, first, first.after);
        } else if !is_new {
            all.enter(NoteStep::Approved, "Plan approved", first, first.after);
        }
        work.steps.iter().enumerate().try_for_each(|(index, step)| all.step(index, step))?;
        all.subagents()?;
        all.end();
        Ok(if all.proven { all.notes } else { Vec::new() })
    }

    fn step(&mut self, index: usize, step: &Checkpoint) -> Result<()> {
        let has_begun = matches!(self.phase, NoteStep::Execution | NoteStep::Validation);
        let purpose = self.work.purpose(step);
        match purpose.filter(|_| !step.by_subagent) {
            Some(Purpose::EntersPlanning) if step.status() == Some(CallStatus::Done) => {
                (self.proven, self.only_plans) = (true, true);
                self.enter(NoteStep::Planning, "Planning", step, step.after);
            }
            Some(Purpose::ProposesPlan) => self.proposal(index, step)?,
            _ if self.work.lists_tasks(step) => {
                self.proven = true;
                if self.phase == NoteStep::Created {
                    let summary = "Planning, with a list of tasks";
                    self.enter(NoteStep::Planning, summary, step, step.after);
                }
            }
            _ if self.only_plans || step.status() == Some(CallStatus::Denied) => {}
            _ if step.own_check().is_some() && has_begun => {
                if self.phase != NoteStep::Validation {
                    self.enter(NoteStep::Validation, "Running tests", step, step.before);
                }
            }
            _ => {
                let acts = matches!(step.effect(), Some(Effect::Writes(_) | Effect::Unknown));
                if !has_begun && !step.by_subagent && (acts || purpose == Some(Purpose::Delegates))
                {
                    self.enter(NoteStep::Execution, "Making changes", step, step.before.previous());
                }
            }
        }
        Ok(())
    }

    fn proposal(&mut self, index: usize, call: &Checkpoint) -> Result<()> {
        // One that the agent itself turned down, say outside its planning mode, was never shown.
        if call.status() == Some(CallStatus::Failed) {
            return Ok(());
        }
        let input = call.arguments(self.store);
        let plan = purpose::plan(&input)
            .map_or_else(|| self.written_plan(index), |plan| Ok(plan.into()))?;
        self.request_approval(plan, call, call.before);
        let output = call.said(self.store);
        match call.status() {
            Some(CallStatus::Done) if !purpose::refuses_plan(&output) => {
                self.only_plans = false;
                self.enter(NoteStep::Approved, "Plan approved", call, call.after);
            }
            _ if !call.is_unfinished() => {
                self.only_plans = true;
                let (_, body) =
                    self.enter(NoteStep::Rejected, "Plan not approved", call, call.after);
                body.facts
                    .extend((!output.is_empty()).then(|| ("Answer".into(), headline(&output))));
            }
            _ => {}
        }
        Ok(())
    }

    /// The Markdown file that was last written before a step.
    fn written_plan(&self, index: usize) -> Result<String> {
        let writes_plan = |step: &&Checkpoint| {
            let paths = step.call.iter().flat_map(|call| &call.paths);
            step.status() == Some(CallStatus::Done)
                && paths.into_iter().any(|it| it.as_bytes().ends_with(b".md"))
        };
        let Some(write) = self.work.steps[..index].iter().rfind(writes_plan) else {
            return Ok(String::new());
        };
        let changes = Change::of_checkpoints(self.store, &[write.id])?;
        let captured = changes.iter().rev().find_map(|change| match change.after {
            State::File { content, .. } => self.store.get_text(content).ok(),
            _ => None,
        });
        let given = || purpose::written(&write.arguments(self.store)).map(String::from);
        Ok(captured.or_else(given).unwrap_or_default())
    }

    fn request_approval(&mut self, plan: String, step: &Checkpoint, at: Moment) {
        self.proven = true;
        let title =
            plan.lines().map(|line| line.trim_matches(['#', ' '])).find(|it| !it.is_empty());
        let summary =
            format!("Approval requested{}", title.map(|it| format!(": {it}")).unwrap_or_default());
        let (_, body) = self.enter(NoteStep::ApprovalRequested, &summary, step, at);
        body.sections.push(Section { text: Some(plan), ..Section::titled(PLAN) });
    }

    fn subagents(&mut self) -> Result<()> {
        for subagent in subagents(self.store, self.work)? {
            self.proven = true;
            let (call, task) = (subagent.call, &subagent.task);
            let summary = format!("Subagent started: {task}");
            let (note, _) = self.add(NoteStep::WorkerStarted, &summary, call, call.before);
            note.lane = subagent.lane;
            let Some(ended) = subagent.ended else { continue };
            let verb = match call.status() {
                Some(CallStatus::Done) => "finished",
                Some(CallStatus::Failed) => "failed",
                _ => "stopped",
            };
            let (note, _) = self.add(
                NoteStep::WorkerFinished,
                &format!("Subagent {verb}: {task}"),
                call,
                ended,
            );
            (note.lane, note.failed) = (subagent.lane, call.status() == Some(CallStatus::Failed));
        }
        Ok(())
    }

    fn end(&mut self) {
        let Work { run, steps, agent } = self.work;
        let own = steps.iter().filter(|step| step.is_conversation());
        let Some((outcome, last)) = run.outcome.zip(own.max_by_key(|step| step.after)) else {
            return;
        };
        let at =
            steps.iter().map(|step| step.after).chain(run.ended).fold(run.started, Moment::max);
        let check = steps.iter().filter_map(|step| Some((step.after, step.own_check()?)));
        let edits = steps.iter().filter(|step| matches!(step.effect(), Some(Effect::Writes(_))));
        let last_edit = edits.map(|step| step.after).max();
        // One that came before the last edit says nothing of the result.
        let check = check.filter(|(at, _)| Some(*at) > last_edit);
        let check = check.max_by_key(|(at, _)| *at).map(|(_, check)| check);
        let (phase, summary) = match outcome {
            RunOutcome::Error | RunOutcome::TimedOut => (
                NoteStep::Failed,
                format!(
                    "Planned work failed: {}",
                    run.failure.as_deref().unwrap_or(outcome.word())
                ),
            ),
            // To refuse a plan may stop the run, and the person then says what to change.
            RunOutcome::Cancelled if self.phase == NoteStep::Rejected => return,
            RunOutcome::Cancelled => (NoteStep::Cancelled, "Planned work cancelled".into()),
            RunOutcome::Completed if self.only_plans => {
                let reply = (last.kind == CheckpointKind::Reply).then(|| last.said(self.store));
                let plan = reply.as_deref().and_then(|reply| agent.hooks.plan_in(reply));
                if let Some(plan) = plan.filter(|_| self.phase == NoteStep::Planning) {
                    self.request_approval(plan.into(), last, at);
                }
                return;
            }
            RunOutcome::Completed => match check.filter(|check| !check.passed) {
                Some(check) => {
                    (NoteStep::Failed, format!("Planned work failed its last check: {check}"))
                }
                None => (NoteStep::Completed, "Planned work completed".into()),
            },
        };
        self.add(phase, &summary, last, at).0.failed = phase == NoteStep::Failed;
    }

    /// Phases that begin at one checkpoint keep their order.
    fn enter(
        &mut self,
        phase: NoteStep,
        summary: &str,
        step: &Checkpoint,
        at: Moment,
    ) -> &mut Draft {
        self.phase = phase;
        let earliest = self.notes.last().map_or(at, |(note, _)| note.at.next());
        self.add(phase, summary, step, at.max(earliest))
    }

    fn add(&mut self, phase: NoteStep, summary: &str, step: &Checkpoint, at: Moment) -> &mut Draft {
        let note = Note::new(EventType::Worker, phase, step.lane, summary, at);
        let id = Some(self.id.clone());
        let note = Note { topic: id.clone(), worker: id, ..note.at_checkpoint(step) };
        let index = self.notes.len();
        self.notes.push((note, NoteBody::default()));
        &mut self.notes[index]
    }
}
