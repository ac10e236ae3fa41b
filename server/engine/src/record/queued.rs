//! Messages that are typed while the agent works, and that wait until it takes them.
//!
//! A call that is running then stays in its run, and goes on owning what it writes.

use rusqlite::params;

use super::calls;
use super::sender::Sender;
use crate::agent;
use crate::error::Result;
use crate::project::Worker;
use crate::store::Store;
use crate::timeline::{Checkpoint, CheckpointId, Native, Run};

/// What becomes of a prompt that a hook reports.
pub enum Arrival {
    /// The model gets it now.
    Delivered,
    /// It waits, and may be taken back. Its run begins when the transcript shows it.
    Queued,
    /// It begins a run at once, although calls of the last one are still running.
    BehindCalls,
}

/// `in_known_turn` says that the event bears the id of an earlier prompt.
pub fn arrival(worker: &Worker, sender: &Sender, in_known_turn: bool) -> Result<Arrival> {
    let agent = agent::named(&sender.native.agent).ok();
    let (Some(agent), Some(run)) = (agent, sender.native.run) else {
        return Ok(Arrival::Delivered);
    };
    let comes_early = agent.reports_prompts_as_typed;
    let is_busy = in_known_turn || (comes_early && Run::get(worker.store(), run)?.replying);
    if !is_busy {
        return Ok(Arrival::Delivered);
    }
    let has_transcript =
        sender.thread.transcript.as_ref().is_some_and(|it| agent.has_transcript(it));
    if comes_early && has_transcript {
        return Ok(Arrival::Queued);
    }
    let open = Checkpoint::open_in_thread(worker.store(), sender.thread.id)?;
    let waits = open.iter().any(Checkpoint::is_unfinished);
    Ok(if waits { Arrival::BehindCalls } else { Arrival::Delivered })
}

/// Ends the newest run, but not its calls.
pub fn leave_calls_running(worker: &mut Worker, sender: &Sender) -> Result<()> {
    let (now, store) = (worker.tick(), worker.store());
    if let Some(run) = sender.native.run {
        Run { replying: false, ..Run::get(store, run)? }.save(store)?;
    }
    Run::settle(store, sender.native.id, Some(now))
}

/// The calls that were left running when the newest run began.
pub fn calls_of_earlier_runs(store: &Store, sender: &Sender) -> Result<Vec<CheckpointId>> {
    let mut calls = Checkpoint::open_in_thread(store, sender.thread.id)?;
    calls.retain(|call| !call.by_subagent && Some(call.run) < sender.native.run);
    Ok(calls.iter().map(|call| call.id).collect())
}

/// Lets the newest run start after as much of those calls as is known by now.
pub fn wait_for(store: &Store, calls: &[CheckpointId]) -> Result<()> {
    calls.iter().try_for_each(|&call| Run::begin_after(store, &Checkpoint::get(store, call)?))
}

/// Ends the runs before a prompt that the transcript has shown. No event announces the turn that
/// a waiting message begins, so `may_be_thinking` holds unless the transcript has its end too.
pub fn delivered(
    worker: &mut Worker,
    native: &Native,
    prompt: CheckpointId,
    may_be_thinking: bool,
) -> Result<()> {
    let (prompt, now) = (Checkpoint::get(worker.store(), prompt)?, worker.tick());
    calls::close_where(worker, now, |call| call.thread == prompt.thread && call.run < prompt.run)?;
    let store = worker.store();
    // A call whose end only the transcript told has been ended just now.
    let earlier = Run::get(store, prompt.run)?.parent.map(|parent| parent.run);
    let later = "run = ? AND thread = ? AND kind = 'tool' AND after > ?";
    for call in Checkpoint::select(store, later, params![earlier, prompt.thread, prompt.after])? {
        Run::begin_after(store, &call)?;
    }
    let run = Run::get(store, prompt.run)?;
    if may_be_thinking && native.open && native.run == Some(run.id) && !run.has_outcome(store)? {
        Run { replying: true, active: true, ..run }.save(store)?;
    }
    Run::settle(store, native.id, None)
}
