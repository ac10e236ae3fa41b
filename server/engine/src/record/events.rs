//! Records the life of sessions and runs. Any event may come twice, late, or not at all.

use std::collections::BTreeSet;
use std::path::Path;

use rusqlite::params;
use turnback_protocol::{Process, RunOutcome};

use self::queued::Arrival;
use super::hook::Waiter;
use super::queued;
use super::{calls, follow};
use crate::agent;
use crate::error::Result;
use crate::process::lives;
use crate::project::Worker;
use crate::store::{Moment, Store};
use crate::timeline::{
    CallStatus, Checkpoint, CheckpointKind, Effect, HookEvent, HookKind, Native, NativeId,
    Operation, Outcome, Run, RunId, Session, SessionId, Thread, ThreadId, headline,
};
use crate::workspace::{Depth, LaneId, LaneRow};

/// Whose event it is.
pub struct Source {
    pub session: Session,
    pub native: Native,
    pub thread: Thread,
}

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
    let id = meet(worker, agent, root, &event, process)?;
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
    let mut source = Source { session: Session::get(store, native.session)?, native, thread };
    let overdue = queued::calls_of_earlier_runs(store, &source)?;
    match &event.kind {
        HookKind::SessionStarted => {
            let natives = Native::all_open(store)?;
            let is_alone = !is_under_way && natives.len() == 1 && source.native.tip().is_none();
            worker.snapshot(
                source.session.lane,
                if is_alone { Depth::Afresh } else { Depth::Call },
            )?;
        }
        HookKind::Prompted { id, text } => {
            prompt(worker, &mut source, id.as_deref(), text, waiter)?
        }
        HookKind::Woken | HookKind::SubagentStarted => drop(activate(worker, &mut source)?),
        HookKind::CallStarted(call) => calls::start(worker, &mut source, call, &event.cwd, waiter)?,
        HookKind::PermissionAsked { tool, input } => {
            if agent::named(agent).is_ok_and(|agent| agent.tries_before_asking) {
                worker.snapshot(source.session.lane, Depth::Call)?;
            }
            calls::wait(worker, &source, tool, input)?
        }
        HookKind::CallEnded { call, result, duration, background } => {
            source.native.background |= background;
            source.native.save(store)?;
            if *background {
                calls::leave_running(worker, &source, call)?;
            }
            calls::report(worker, &mut source, call, result, *duration, &event.cwd)?;
        }
        HookKind::BatchEnded(batch) => calls::end_batch(worker, &mut source, batch, &event.cwd)?,
        HookKind::Replied(text) => reply(worker, &mut source, text)?,
        HookKind::Spent(cost) => {
            source.native.run.map_or(Ok(()), |run| cost.count(store, &source.native, run))?
        }
        HookKind::CompactionStarted { automatic } => {
            let (run, now) = (run_of(worker, &mut source)?, worker.tick());
            Checkpoint::begin_compaction(
                worker.store(),
                &source.session,
                &source.thread,
                run,
                *automatic,
                now,
            )?;
        }
        HookKind::CompactionEnded { failure: Some(cause) } => {
            fail_compaction(worker, &source.native, cause)?
        }
        HookKind::CompactionEnded { failure: None } => follow::keep_up(worker, id)?,
        HookKind::SubagentStopped => stop_subagent(worker, &mut source)?,
        HookKind::Stopped { .. } if !source.thread.is_main() => stop_subagent(worker, &mut source)?,
        HookKind::Stopped { background, outcome } => {
            outcome.assume(store, id)?;
            let is_all = crate::agent::named(agent).is_ok_and(|it| !it.subagents_outlive_replies);
            end(worker, &source.native, if is_all { Ending::Finished } else { Ending::Replied })?;
            if let Some(background) = *background {
                Native { background, ..Native::get(worker.store(), id)? }.save(worker.store())?;
            }
        }
        HookKind::Interrupted => {
            Outcome::CANCELLED.report(store, id)?;
            end(worker, &source.native, Ending::Interrupted)?;
            fail_compaction(worker, &source.native, "it was interrupted")?;
        }
        HookKind::SessionEnded => close(worker, id, Ending::Exited)?,
    }
    queued::wait_for(worker.store(), &overdue)?;
    if source.thread.is_main() {
        Session::learn_limits(worker.store(), source.session.id, event.limits)?;
    }
    let model = event.model.as_deref().filter(|_| starts_run && source.thread.is_main());
    source
        .native
        .run
        .zip(model)
        .map_or(Ok(()), |(run, model)| Run::set_model(worker.store(), run, model))
}

/// Only the transcript has the script that makes a call, and the end of a call that had no event.
fn depends_on_transcript(worker: &Worker, id: NativeId, event: &HookKind) -> Result<bool> {
    match event {
        HookKind::CallStarted(call) if call.inside.is_some() => Ok(true),
        HookKind::CallStarted(_) | HookKind::Stopped { .. } | HookKind::SubagentStopped => {
            let own = "open AND thread IN (SELECT id FROM threads WHERE native = ?)";
            let may_write = |call: &Checkpoint| {
                call.is_unfinished()
                    && matches!(call.effect(), Some(Effect::Writes(_) | Effect::Unknown))
            };
            Ok(Checkpoint::select(worker.store(), own, [id])?.iter().any(may_write))
        }
        _ => Ok(false),
    }
}

/// Finds or adds the native session, and notes that its agent is alive.
fn meet(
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
        None => Native::add(
            store,
            Session::add(store, agent, lane, None, now)?.id,
            agent,
            &event.session,
        )?,
    };
    let was_open = native.open;
    // A hook that the agent runs twice may report its end twice.
    native.open |= event.kind != HookKind::SessionEnded;
    native.process = process.or(native.process.filter(|_| was_open));
    native.cwd.get_or_insert_with(|| event.cwd.clone());
    native.save(store)?;
    let mut main = Thread::find_or_add(store, native.id, None)?;
    if event.transcript.as_ref().is_some_and(|path| {
        main.transcript.is_none()
            || agent::named(agent).is_ok_and(|agent| agent.has_transcript(path))
    }) {
        main.transcript.clone_from(&event.transcript);
        main.save(store)?;
    }
    Ok(native.id)
}

fn prompt(
    worker: &mut Worker,
    source: &mut Source,
    id: Option<&str>,
    text: &str,
    waiter: &Waiter,
) -> Result<()> {
    let store = worker.store();
    let same = match id {
        Some(id) => Checkpoint::find(store, source.native.id, CheckpointKind::Prompt, id)?,
        None => {
            let alone =
                "run = ?1 AND live AND (SELECT count(*) = 1 FROM checkpoints WHERE run = ?1)
                         AND (SELECT active FROM runs WHERE id = ?1)";
            Checkpoint::select(store, alone, [source.native.run])?.pop()
        }
    };
    let in_known_turn = id.is_some() && same.is_some();
    let id = id.filter(|_| !in_known_turn);
    if same.is_some_and(|same| !same.has_snapshot || same.summary == headline(text)) {
        return activate(worker, source).map(drop);
    }
    waiter.deliver(&mut source.native.notice);
    match queued::arrival(worker, source, in_known_turn)? {
        Arrival::Queued => return source.native.save(worker.store()),
        Arrival::BehindCalls => queued::leave_calls_running(worker, source)?,
        Arrival::Delivered => {
            end(worker, &source.native, Ending::Superseded)?;
            fail_compaction(worker, &source.native, Checkpoint::UNFINISHED)?;
        }
    }
    let now = worker.snapshot(source.session.lane, Depth::Full)?;
    let store = worker.store();
    let run = Run::begin(store, &mut source.native, text, now)?;
    let checkpoint = Checkpoint::new(&source.session, run.id, CheckpointKind::Prompt, text, now)
        .in_thread(&source.thread);
    let output = Some(store.put(text.as_bytes())?);
    Checkpoint { has_snapshot: true, native_id: id.map(str::to_owned), output, ..checkpoint }
        .insert(store)?;
    Run { replying: true, active: true, ..run }.save(store)
}

fn reply(worker: &mut Worker, source: &mut Source, text: &str) -> Result<()> {
    let (run, now) = (run_of(worker, source)?, worker.tick());
    let checkpoint = Checkpoint::new(&source.session, run, CheckpointKind::Reply, text, now)
        .in_thread(&source.thread);
    Checkpoint { output: Some(worker.store().put(text.as_bytes())?), ..checkpoint }
        .insert(worker.store())
        .map(drop)
}

/// Fails the compactions that are running, unless the transcript shows that they are done.
fn fail_compaction(worker: &mut Worker, native: &Native, cause: &str) -> Result<()> {
    let session = Session::get(worker.store(), native.session)?;
    for thread in Thread::of_native(worker.store(), native.id)? {
        if Checkpoint::running_compaction(worker.store(), &session, thread.id)?.is_some() {
            follow::keep_up(worker, native.id)?;
        }
        if let Some(running) = Checkpoint::running_compaction(worker.store(), &session, thread.id)?
        {
            running.fail_compaction(worker.store(), cause)?;
        }
    }
    Ok(())
}

/// The run that an event belongs to. Hooks may have been installed in the middle of it.
pub fn run_of(worker: &mut Worker, source: &mut Source) -> Result<RunId> {
    let own = source.thread.run.filter(|_| !source.thread.is_main());
    if let Some(run) = own.or(source.native.run) {
        return Ok(run);
    }
    let now = worker.tick();
    Ok(Run::begin(worker.store(), &mut source.native, "", now)?.id)
}

/// Notes that the agent, or a subagent, is working on its run.
pub fn activate(worker: &mut Worker, source: &mut Source) -> Result<RunId> {
    if !source.thread.is_main()
        && !source.thread.alive
        && source.thread.run.is_some()
        && source.thread.run < source.native.run
    {
        // A later run has given it more work, which is that run's.
        (source.thread.run, source.thread.container) = (source.native.run, None);
    }
    let id = run_of(worker, source)?;
    let mut run = Run::get(worker.store(), id)?;
    if !run.active {
        // What the person did in the meantime is theirs.
        worker.snapshot(source.session.lane, Depth::Call)?;
    }
    let store = worker.store();
    if !source.thread.is_main() {
        (source.thread.alive, source.thread.run) = (true, Some(id));
        source.thread.save(store)?;
    }
    let replying = run.replying || source.thread.is_main();
    if !run.active || run.replying != replying {
        (run.active, run.replying) = (true, replying);
        run.save(store)?;
    }
    Ok(id)
}

/// The transcript's word that a subagent stopped at `moment`. It may have been given more work since.
pub fn interrupt_subagent(
    worker: &mut Worker,
    native: &Native,
    id: ThreadId,
    moment: Moment,
) -> Result<()> {
    let store = worker.store();
    let thread = Thread::of_native(store, native.id)?.into_iter().find(|thread| thread.id == id);
    let Some(thread) = thread.filter(|thread| thread.alive) else { return Ok(()) };
    let later = "run = ? AND thread = ? AND before > ?";
    if !Checkpoint::select(store, later, params![thread.run, id, moment])?.is_empty() {
        return Ok(());
    }
    let session = Session::get(store, native.session)?;
    stop_subagent(worker, &mut Source { session, native: native.clone(), thread })
}

fn stop_subagent(worker: &mut Worker, source: &mut Source) -> Result<()> {
    if !std::mem::take(&mut source.thread.alive) {
        return Ok(());
    }
    let now = worker.snapshot(source.session.lane, Depth::Call)?;
    calls::close_where(worker, now, |call| call.thread == Some(source.thread.id))?;
    source.thread.save(worker.store())?;
    settle_runs(worker, source.native.id, now)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// The agent has finished. Its subagents may go on.
    Replied,
    /// The agent has finished, and so have its subagents.
    Finished,
    /// The person has stopped the agent, and the subagents that it was waiting for.
    Interrupted,
    /// The agent has left, and its subagents with it.
    Exited,
    /// A new prompt has come without the last one's end.
    Superseded,
    /// Nobody saw the end, so what has changed since the last snapshot is uncertain.
    Lost,
}

pub fn end(worker: &mut Worker, native: &Native, ending: Ending) -> Result<()> {
    let store = worker.store();
    let runs: Vec<_> =
        Run::all_active(store)?.into_iter().filter(|run| run.native == Some(native.id)).collect();
    let threads = threads_that_stop(store, native, ending)?;
    let is_ending = |call: &Checkpoint| threads.iter().any(|thread| call.thread == Some(thread.id));
    let open = Checkpoint::all_open(store)?;
    let mut lanes: BTreeSet<LaneId> =
        open.iter().filter(|call| is_ending(call)).map(|call| call.lane).collect();
    if runs.is_empty() && lanes.is_empty() {
        return Ok(());
    }
    lanes.insert(Session::get(store, native.session)?.lane);
    let mut now = worker.tick();
    if matches!(ending, Ending::Superseded | Ending::Lost) {
        calls::close_where(worker, now, is_ending)?;
    }
    for lane in lanes {
        now = worker
            .snapshot(lane, if ending == Ending::Superseded { Depth::Call } else { Depth::Full })?;
    }
    calls::close_where(worker, now, is_ending)?;
    let store = worker.store();
    threads.into_iter().try_for_each(|thread| Thread { alive: false, ..thread }.save(store))?;
    runs.into_iter().try_for_each(|run| Run { replying: false, ..run }.save(store))?;
    settle_runs(worker, native.id, now)
}

fn threads_that_stop(store: &Store, native: &Native, ending: Ending) -> Result<Vec<Thread>> {
    let mut threads = Thread::of_native(store, native.id)?;
    // A subagent comes after the thread that started it.
    threads.sort_by_key(|thread| thread.id);
    let mut stopping: Vec<Thread> = Vec::new();
    for thread in threads {
        let stops = match (ending, thread.container) {
            _ if thread.is_main() => true,
            (Ending::Replied | Ending::Superseded, _) => false,
            (Ending::Interrupted, Some(call)) if thread.alive => {
                let call = Checkpoint::get(store, call)?;
                let is_in_background = call.status() == Some(CallStatus::Done);
                !is_in_background && stopping.iter().any(|parent| call.thread == Some(parent.id))
            }
            _ => true,
        };
        stopping.extend(stops.then_some(thread));
    }
    Ok(stopping)
}

/// Ends the runs on which neither the agent nor a subagent is working.
fn settle_runs(worker: &Worker, native: NativeId, now: Moment) -> Result<()> {
    let store = worker.store();
    Run::settle(store, native, Some(now))?;
    Session::touch(store, Native::get(store, native)?.session, now)
}

/// The agent's process is gone, or going.
fn close(worker: &mut Worker, id: NativeId, ending: Ending) -> Result<()> {
    follow::keep_up(worker, id)?;
    let native = Native::get(worker.store(), id)?;
    if ending == Ending::Lost {
        let failure = "The agent's process ended in the middle of the run";
        Outcome::new(RunOutcome::Error, Some(failure)).assume(worker.store(), id)?;
    } else if agent::named(&native.agent).is_ok_and(|agent| agent.reports_every_failure) {
        Outcome::CANCELLED.assume(worker.store(), id)?;
    }
    end(worker, &native, ending)?;
    fail_compaction(worker, &native, Checkpoint::UNFINISHED)?;
    let session = Session::get(worker.store(), native.session)?;
    if let Some(run) = native.run.filter(|_| native.open && ending != Ending::Lost) {
        let now = worker.snapshot(session.lane, Depth::Call)?;
        let operation = Operation::new(None, session.head, session.head);
        let checkpoint =
            Checkpoint::new(&session, run, CheckpointKind::SessionEnd, "Session ended", now);
        Checkpoint { has_snapshot: true, operation: Some(operation), ..checkpoint }
            .insert(worker.store())?;
    } else if native.background {
        worker.snapshot(session.lane, Depth::Call)?;
    }
    Native { open: false, background: false, ..native }.save(worker.store())
}

/// A killed agent fires no hook.
pub fn bury_dead_agents(worker: &mut Worker) -> Result<()> {
    for native in Native::all_open(worker.store())? {
        if native.process.is_some_and(|process| !lives(process))
            && can_be_ended(worker.store(), &native)?
        {
            close(worker, native.id, Ending::Lost)?;
        }
    }
    Ok(())
}

/// Whether its last snapshots can be taken. Until then, a dead agent's run stays as it is.
fn can_be_ended(store: &Store, native: &Native) -> Result<bool> {
    let calls = Checkpoint::all_open(store)?.into_iter();
    let lanes = calls.filter(|call| call.session == native.session).map(|call| call.lane);
    for lane in lanes.chain([Session::get(store, native.session)?.lane]) {
        if !LaneRow::get(store, lane)?.can_be_read() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Takes the person's word that a session's agent has stopped.
pub fn end_runs(worker: &mut Worker, session: SessionId) -> Result<()> {
    worker.catch_up()?;
    Native::of_session(worker.store(), session)?
        .iter()
        .try_for_each(|native| end(worker, native, Ending::Lost))
}
