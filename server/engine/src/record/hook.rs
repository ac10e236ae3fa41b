//! Takes an agent's event, and holds the agent up no longer than its files' safety needs.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use turnback_protocol::{HookParams, MAX_HOOK_PAYLOAD_BYTES, Process};

use super::waiter::Waiter;
use super::{events, unknown};
use crate::agent::{self, Environment, HookReply, OTHER};
use crate::error::{Error, ErrorCode, Result};
use crate::project::{Engine, Place};
use crate::protect;
use crate::timeline::{HookEvent, HookKind};

/// Before a call that may write. After this the call goes ahead without a snapshot.
const WAIT_BEFORE_WRITING: Duration = Duration::from_secs(30);

/// For every other event. It is still recorded if the hook leaves first.
const WAIT: Duration = Duration::from_secs(5);

/// Returns what the hook is to print. `disconnected` is set once its connection closes.
pub fn hook(
    engine: &Engine,
    environment: &Environment,
    params: HookParams,
    disconnected: Arc<AtomicBool>,
) -> Result<Option<String>> {
    let taken = match take(engine, environment, &params, Arc::clone(&disconnected)) {
        // A salvaged store has taken its place.
        Err(error) if error.code == ErrorCode::StoreDamaged => {
            take(engine, environment, &params, disconnected)
        }
        taken => taken,
    };
    taken.inspect_err(|error| {
        engine.problems.report(format!("An event from {} was not recorded: {error}", params.agent));
    })
}

fn take(
    engine: &Engine,
    environment: &Environment,
    params: &HookParams,
    disconnected: Arc<AtomicBool>,
) -> Result<Option<String>> {
    let agent = agent::named(&params.agent)?;
    let too_large = params.payload.len() > MAX_HOOK_PAYLOAD_BYTES;
    let limit = || format!("The payload is over the limit of {} MiB", MAX_HOOK_PAYLOAD_BYTES >> 20);
    if let Some(refusal) = params.refusal.clone().or_else(|| too_large.then(limit)) {
        let hint = "The transcript will still show this step.";
        return Err(Error::new(ErrorCode::OverLimit, refusal, hint));
    }
    let keep = |_: &Error| unknown::keep_hook_input(&engine.home, agent, &params.payload);
    let Some(mut event) = agent.hooks.read_hook(&params.payload).inspect_err(keep)? else {
        return Ok(None);
    };
    if event.transcript.is_none() {
        event.transcript =
            agent.transcripts.and_then(|it| it.transcript_of(environment, &event.session));
    }
    let place = engine.place_of_session(agent.name, &event)?;
    let reply = record_event(&place, agent.name, event, params.process, disconnected)?;
    Ok(reply.map(|reply| agent.hooks.answer_to(&params.payload, reply)))
}

pub fn record_event(
    place: &Place,
    agent: &'static str,
    event: HookEvent,
    process: Option<Process>,
    disconnected: Arc<AtomicBool>,
) -> Result<Option<HookReply>> {
    let holds_a_writer =
        matches!(&event.kind, HookKind::CallStarted(call) if call.effect.may_write());
    let wait = match holds_a_writer {
        true => crate::testing::hook_wait().unwrap_or(WAIT_BEFORE_WRITING),
        false => WAIT,
    };
    // An agent's next write comes after a hook, which waits its turn behind the scan. What follows
    // a program that is recorded from outside may have none.
    let ends_a_program = agent == OTHER
        && matches!(&event.kind, HookKind::CallEnded { call, .. } if call.effect.may_write());
    let is_within_run = is_within_run(&event.kind);
    let wait = if crate::testing::is_busy() { WAIT / 16 } else { wait };
    let deadline = Instant::now() + wait;
    let waiter = Arc::new(Waiter::new(deadline, disconnected, holds_a_writer));
    let (seen, root) = (Arc::clone(&waiter), place.root.clone());
    let ending = place.project.sightings().endings.note(&event);
    let recorded = place.project.start_work(move |worker| {
        worker.run_unsynced_job(|worker| {
            let _until_recorded = ending;
            crate::testing::busy_point();
            worker.may_read_behind = true;
            events::event(worker, agent, &root, event, process, &seen)
        })?;
        if is_within_run && !seen.holds_a_writer() { Ok(()) } else { worker.sync() }
    });
    let waits_for_slow_scan = || ends_a_program || waiter.holds_a_writer();
    place.project.wakeups.wait_for(&recorded, deadline, waits_for_slow_scan).transpose()?;
    if let Some(stakes) = waiter.stakes.get() {
        let protected = protect::before_call(&place.project, stakes, deadline);
        protected.unwrap_or_else(|error| place.project.problems.report_once(error));
    }
    Ok(waiter.take_reply())
}

/// The events that come many times in a run. Only a call that may write makes these wait for the disk.
fn is_within_run(event: &HookKind) -> bool {
    use HookKind::{BatchEnded, CallEnded, CallStarted, Replied, Spent};
    matches!(event, CallStarted(_) | CallEnded { .. } | BatchEnded(_) | Replied(_) | Spent(_))
}
