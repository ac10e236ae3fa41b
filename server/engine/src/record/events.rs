//! Records one hook event. Any event may come twice, late, or not at all.

use std::path::Path;

use turnback_protocol::Process;

use super::exits::{bury_dead_agents, end_process, fail_compaction};
use super::queued::{self, Arrival};
use super::run_ends::{Ending, end, stop_subagent};
use super::sender::{Sender, activate, run_of};
use super::waiter::Waiter;
use super::{calls, follow, permission, unreported_prompt};
use crate::agent;
use crate::error::Result;
use crate::project::Worker;
use crate::timeline::{
    Checkpoint, CheckpointKind, Effect, HookEvent, HookKind, Native, NativeId, Outcome, Run,
    Session, Thread, headline,
};
use crate::workspace::{Depth, LaneRow};

pub fn event(
    worker: &mut Worker,
    agent: &str,
    root: &Path,
    event: HookEvent,
    process: Option<Process>,
    waiter: &Waiter,
) -> Result<()> {
    bury_dead_agents(worker)?;
    worker.catch_up_soon();
    let is_an_end = matches!(event.kind, HookKind::Stopped { .. } | HookKind::SessionEnded);
    // Nothing else is known of that session, and there is no transcript that could tell more.
    if is_an_end
        && event.transcript.is_none()
        && Native::find(worker.store(), agent, &event.session)?.is_none()
    {
        return Ok(());
    }
    let id = find_or_add_native(worker, agent, root, &event, process)?;
    let is_under_way = Run::all_active(worker.store())?.iter().any(|run| run.native == Some(id));
    let starts_run = matches!(event.kind, HookKind::Prompted { .. });
    // The transcript may hold runs that no hook reported, and they come first.
    if starts_run
        || (!is_under_way && event.kind != HookKind::SessionStarted)
        || depends_on_transcript(worker, id, &event.kind)?
    {
        follow::keep_up(worker, id)?;
    }
    let store = worker.store();
    let native = Native::get(store, id)?;
    let thread = Thread::find_or_add(store, id, event.subagent.as_deref())?;
    let session = Session::get(store, native.session)?;
    let mut sender = Sender { session, native, thread, cwd: &event.cwd, waiter };
    let overdue = queued::calls_of_earlier_runs(store, &sender)?;
    match &event.kind {
        HookKind::SessionStarted => {
            let natives = Native::all_open(store)?;
            let is_alone = !is_under_way && natives.len() == 1 && sender.native.tip().is_none();
            let depth = if is_alone { Depth::Afresh } else { Depth::Call };
            worker.snapshot(sender.session.lane, depth)?;
        }
        HookKind::Prompted { id, text } => prompt(worker, &mut sender, id.as_deref(), text)?,
        HookKind::Woken | HookKind::SubagentStarted => drop(activate(worker, &mut sender)?),
        HookKind::CallStarted(call) => {
            calls::start(worker, &mut sender, call)?;
            pass_notice_with_call(worker, &sender)?
        }
        HookKind::PermissionAsked { tool, input } => {
            if agent::named(agent).is_ok_and(|agent| agent.tries_before_asking) {
                worker.snapshot(sender.session.lane, Depth::Call)?;
            }
            permission::wait(worker, &sender, tool, input)?
        }
        HookKind::QuestionShown(question) => {
            permission::wait_for_answer(worker, &sender, question)?
        }
        HookKind::CallEnded { call, result, duration, background } => {
            sender.native.background |= background;
            sender.native.save(store)?;
            if *background {
                calls::leave_running(worker, &sender, call)?;
            }
            calls::report(worker, &mut sender, call, result, *duration)?;
        }
        HookKind::BatchEnded(batch) => calls::end_batch(worker, &mut sender, batch)?,
        HookKind::Replied(text) => reply(worker, &mut sender, text)?,
        HookKind::Spent(cost) => {
            sender.native.run.map_or(Ok(()), |run| cost.count(store, &sender.native, run))?
        }
        HookKind::CompactionStarted { automatic } => {
            let (run, now) = (run_of(worker, &mut sender)?, worker.tick());
            let Sender { session, thread, .. } = &sender;
            Checkpoint::begin_compaction(worker.store(), session, thread, run, *automatic, now)?;
        }
        HookKind::CompactionEnded { failure: Some(cause) } => {
            fail_compaction(worker, &sender.native, cause)?
        }
        HookKind::CompactionEnded { failure: None } => follow::keep_up(worker, id)?,
        HookKind::SubagentStopped => stop_subagent(worker, &sender.native, &sender.thread)?,
        HookKind::Stopped { .. } if !sender.thread.is_main() => {
            stop_subagent(worker, &sender.native, &sender.thread)?
        }
        HookKind::Stopped { background, outcome } => {
            outcome.assume(store, id)?;
            if !is_under_way && let Some(run) = sender.native.run {
                outcome.correct(store, run)?;
            }
            let is_all = agent::named(agent).is_ok_and(|it| !it.subagents_outlive_replies);
            end(worker, &sender.native, if is_all { Ending::Finished } else { Ending::Replied })?;
            if let Some(background) = *background {
                Native { background, ..Native::get(worker.store(), id)? }.save(worker.store())?;
            }
        }
        HookKind::Interrupted => {
            Outcome::CANCELLED.report(store, id)?;
            unreported_prompt::cancel(store, &sender.native)?;
            end(worker, &sender.native, Ending::Interrupted)?;
            fail_compaction(worker, &sender.native, "it was interrupted")?;
        }
        HookKind::SessionEnded => end_process(worker, id, Ending::Exited)?,
    }
    queued::wait_for(worker.store(), &overdue)?;
    if sender.thread.is_main() {
        Session::learn_limits(worker.store(), sender.session.id, event.limits)?;
    }
    let model = event.model.as_deref().filter(|_| starts_run && sender.thread.is_main());
    let Some((run, model)) = sender.native.run.zip(model) else { return Ok(()) };
    Run::set_model(worker.store(), run, model)
}

/// An agent that has no event for prompts hears of a rollback with its next call.
fn pass_notice_with_call(worker: &Worker, sender: &Sender) -> Result<()> {
    let reports_prompts = agent::named(&sender.native.agent).is_ok_and(|it| it.reports_prompts);
    if reports_prompts || sender.native.notice.is_none() || !sender.thread.is_main() {
        return Ok(());
    }
    let mut native = Native::get(worker.store(), sender.native.id)?;
    sender.waiter.deliver(&mut native.notice);
    native.save(worker.store())
}

/// Only the transcript has the script that makes a call, and the end of a call that had no event.
fn depends_on_transcript(worker: &Worker, id: NativeId, event: &HookKind) -> Result<bool> {
    match event {
        HookKind::CallStarted(call) if call.inside.is_some() => Ok(true),
        HookKind::CallStarted(_) | HookKind::Stopped { .. } | HookKind::SubagentStopped => {
            let own = "open AND thread IN (SELECT id FROM threads WHERE native = ?)";
            let may_write = |call: &Checkpoint| {
                call.is_unfinished() && call.effect().is_some_and(Effect::may_write)
            };
            Ok(Checkpoint::select(worker.store(), own, [id])?.iter().any(may_write))
        }
        _ => Ok(false),
    }
}

/// Finds or adds the native session, and notes that its agent is alive.
fn find_or_add_native(
    worker: &mut Worker,
    agent: &str,
    root: &Path,
    event: &HookEvent,
    process: Option<Process>,
) -> Result<NativeId> {
    let now = worker.tick();
    let store = worker.store();
    let lane = LaneRow::find_or_add(store, root)?;
    let mut native = match Native::find(store, agent, &event.session)? {
        Some(native) => native,
        None => {
            let session = Session::add(store, agent, lane, None, now)?;
            Native::add(store, session.id, agent, &event.session)?
        }
    };
    let was_open = native.open;
    // A hook that the agent runs twice may report its end twice.
    native.open |= event.kind != HookKind::SessionEnded;
    native.process = process.or(native.process.filter(|_| was_open));
    native.cwd.get_or_insert_with(|| event.cwd.clone());
    native.save(store)?;
    let mut main = Thread::find_or_add(store, native.id, None)?;
    let exists = |path: &Path| agent::named(agent).is_ok_and(|agent| agent.has_transcript(path));
    if event.transcript.as_ref().is_some_and(|path| main.transcript.is_none() || exists(path)) {
        main.transcript.clone_from(&event.transcript);
        main.save(store)?;
    }
    Ok(native.id)
}

fn prompt(worker: &mut Worker, sender: &mut Sender, id: Option<&str>, text: &str) -> Result<()> {
    if id.is_none() && adopt_written_prompt(worker, sender, text)? {
        return Ok(());
    }
    let store = worker.store();
    let same = match id {
        Some(id) => Checkpoint::find(store, sender.native.id, CheckpointKind::Prompt, id)?,
        None => {
            let alone =
                "run = ?1 AND live AND (SELECT count(*) = 1 FROM checkpoints WHERE run = ?1)
                         AND (SELECT active FROM runs WHERE id = ?1)";
            Checkpoint::select(store, alone, [sender.native.run])?.pop()
        }
    };
    let in_known_turn = id.is_some() && same.is_some();
    let id = id.filter(|_| !in_known_turn);
    if same.is_some_and(|same| !same.has_snapshot || same.summary == headline(text)) {
        return activate(worker, sender).map(drop);
    }
    sender.waiter.deliver(&mut sender.native.notice);
    match queued::arrival(worker, sender, in_known_turn)? {
        Arrival::Queued => return sender.native.save(worker.store()),
        Arrival::BehindCalls => queued::leave_calls_running(worker, sender)?,
        Arrival::Delivered => {
            end(worker, &sender.native, Ending::Superseded)?;
            fail_compaction(worker, &sender.native, Checkpoint::UNFINISHED)?;
        }
    }
    // A first prompt often waits behind its session's scan, which need not be done twice.
    let is_scanned = worker.lane(sender.session.lane)?.has_scanned_since(sender.waiter.arrived);
    let depth = if is_scanned { Depth::Watched } else { Depth::Full };
    let now = worker.snapshot(sender.session.lane, depth)?;
    let store = worker.store();
    let run = Run::begin(store, &mut sender.native, text, now)?;
    let checkpoint = Checkpoint::new(&sender.session, run.id, CheckpointKind::Prompt, text, now)
        .in_thread(&sender.thread);
    let native_id = id.map(str::to_owned);
    Checkpoint { has_snapshot: true, native_id, ..checkpoint }.insert_text(store, text)?;
    Run { replying: true, active: true, ..run }.save(store)
}

/// An agent may write a prompt down before it reports it. Returns whether this is such a prompt.
fn adopt_written_prompt(worker: &mut Worker, sender: &mut Sender, text: &str) -> Result<bool> {
    let alone = "run = ?1 AND kind = 'prompt' AND NOT live AND summary = ?2
                 AND (SELECT count(*) = 1 FROM checkpoints WHERE run = ?1)";
    let found = Checkpoint::select(worker.store(), alone, (sender.native.run, headline(text)))?;
    let Some(written) = found.into_iter().next() else { return Ok(false) };
    sender.waiter.deliver(&mut sender.native.notice);
    sender.native.save(worker.store())?;
    let now = worker.snapshot(sender.session.lane, Depth::Full)?;
    Checkpoint { before: now, after: now, has_snapshot: true, ..written }.save(worker.store())?;
    activate(worker, sender).map(|_| true)
}

fn reply(worker: &mut Worker, sender: &mut Sender, text: &str) -> Result<()> {
    let (run, now) = (run_of(worker, sender)?, worker.tick());
    let checkpoint = Checkpoint::new(&sender.session, run, CheckpointKind::Reply, text, now);
    checkpoint.in_thread(&sender.thread).insert_text(worker.store(), text).map(drop)
}
