//! Follows a call that waits for the person's permission. What changes meanwhile is not its work.

use std::collections::BTreeSet;

use serde_json::Value;
use turnback_platform::process;

use super::attribution::{Circumstances, claim};
use super::calls::{REPORTING_DELAY, depth_around};
use super::sender::Sender;
use crate::error::Result;
use crate::project::Worker;
use crate::store::{Moment, ObjectId};
use crate::time;
use crate::timeline::{CallEvent, CallState, Checkpoint, Effect, Native, Run, Thread, headline};
use crate::workspace::Depth;

/// The agent does not say which call waits, only what it is.
pub fn wait(worker: &mut Worker, sender: &Sender, tool: &str, input: &Value) -> Result<()> {
    let mut running = Checkpoint::open_in_thread(worker.store(), sender.thread.id)?;
    running.retain(|call| {
        call.is_unfinished() && call.call.as_ref().is_some_and(|call| call.tool == headline(tool))
    });
    let input = Some(ObjectId::of(input.to_string().as_bytes()));
    // Another hook may have changed the input since the call's start.
    if running.iter().any(|call| call.input == input) {
        running.retain(|call| call.input == input);
    }
    let call = running.into_iter().rfind(|call| call.is(CallState::is_running));
    call.map_or(Ok(()), |call| begin_waiting(worker, call))
}

/// A question that names no running call has come late, or is about something else.
pub fn wait_for_answer(worker: &mut Worker, sender: &Sender, question: &str) -> Result<()> {
    let question = headline(question);
    let threads = Thread::of_native(worker.store(), sender.native.id)?;
    let mut running = Checkpoint::all_open(worker.store())?;
    running.retain(|call| {
        // Both may have been cut short.
        let start: String = call.summary.chars().take(40).collect();
        call.is(CallState::is_running)
            && call.effect().is_some_and(Effect::may_write)
            && threads.iter().any(|thread| call.thread == Some(thread.id))
            && question.contains(&start)
    });
    let call = running.into_iter().max_by_key(|call| call.summary.len());
    call.map_or(Ok(()), |call| begin_waiting(worker, call))
}

fn begin_waiting(worker: &mut Worker, mut call: Checkpoint) -> Result<()> {
    call.advance(CallEvent::PermissionAsked);
    let now = worker.tick();
    call.call.iter_mut().for_each(|call| call.asked = Some(now));
    call.save(worker.store())?;
    worker.snapshot(call.lane, depth_around(&call)).map(drop)
}

/// No agent says when the person lets a call through. For a command, its process tells.
pub fn notice_approvals(worker: &mut Worker) -> Result<()> {
    const MIN_BYTES: usize = 4;
    let now = worker.tick();
    for mut call in Checkpoint::all_open(worker.store())? {
        let (store, clock) = (worker.store(), &worker.project.clock);
        let now = clock.time_of(now);
        let is_waiting = call.is(CallState::is_waiting) && call.may_write_anywhere();
        let Some(native) = Run::get(store, call.run)?.native.filter(|_| is_waiting) else {
            continue;
        };
        // Agents quote and wrap a command in their own ways, but leave plain words alone.
        let is_plain = |character: char| character.is_alphanumeric() || " -_./".contains(character);
        let plain_parts = call.summary.split(|character| !is_plain(character)).map(str::trim);
        let words = plain_parts.max_by_key(|words| words.len());
        let age = now.duration_since(clock.time_of(call.before)).unsigned_abs();
        let agent =
            Native::get(store, native)?.process.zip(words.filter(|words| words.len() >= MIN_BYTES));
        if agent.is_some_and(|(agent, words)| process::has_started(agent.pid, words, age)) {
            call.advance(CallEvent::Approved);
            call.save(store)?;
            claim(store, &call, clock.moment_at(now - REPORTING_DELAY), Moment::END)?;
            // Or the scan at its end would give it what the watcher missed while it waited.
            if worker.lane(call.lane)?.has_late_watcher() {
                let (ending, began) = (Some(call.id), Some(time::now() - REPORTING_DELAY));
                let circumstances = Circumstances { ending, began, ..Default::default() };
                worker.snapshot_with(call.lane, Depth::Call, BTreeSet::new(), &circumstances)?;
            }
        }
    }
    Ok(())
}
