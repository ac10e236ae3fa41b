//! The subagents of a run, each with what it did.

use std::collections::{BTreeMap, HashMap};

use turnback_agents::purpose::{self, Purpose};
use turnback_engine::error::Result;
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::{CallStatus, Checkpoint, Thread, ThreadId, headline};
use turnback_engine::workspace::LaneId;

use super::Work;

pub struct Subagent<'a> {
    /// The call that started it.
    pub call: &'a Checkpoint,
    pub task: String,
    /// Absent until it is known which subagent the call started.
    pub thread: Option<ThreadId>,
    pub steps: Vec<&'a Checkpoint>,
    /// Where most of its calls were made.
    pub lane: LaneId,
    pub ended: Option<Moment>,
}

pub fn subagents<'a>(store: &Store, work: &'a Work) -> Result<Vec<Subagent<'a>>> {
    let threads =
        work.run.native.map(|id| Thread::of_native(store, id)).transpose()?.unwrap_or_default();
    let by_call: HashMap<_, _> = threads.iter().map(|thread| (thread.container, thread)).collect();
    let mut by_thread: HashMap<_, Vec<_>> = HashMap::new();
    work.steps.iter().for_each(|step| by_thread.entry(step.thread).or_default().push(step));
    let calls = work.steps.iter().filter(|step| work.purpose(step) == Some(Purpose::Delegates));
    let subagent = |call: &'a Checkpoint| {
        let thread = by_call.get(&Some(call.id));
        let steps =
            thread.and_then(|thread| by_thread.remove(&Some(thread.id))).unwrap_or_default();
        if steps.is_empty()
            && matches!(call.status(), Some(CallStatus::Denied | CallStatus::Failed))
        {
            return None;
        }
        let mut calls_in: BTreeMap<LaneId, u32> = BTreeMap::new();
        for step in steps.iter().filter(|step| step.call.is_some()) {
            *calls_in.entry(step.lane).or_default() += 1;
        }
        let busiest = calls_in.into_iter().max_by_key(|(_, calls)| *calls);
        let is_working = call.is_unfinished() || thread.is_none_or(|thread| thread.alive);
        let last = steps.iter().map(|step| step.after).fold(call.after, Moment::max);
        Some(Subagent {
            task: headline(purpose::task(&call.arguments(store)).unwrap_or(&call.summary)),
            thread: thread.map(|thread| thread.id),
            lane: busiest.map_or(call.lane, |(lane, _)| lane),
            ended: (!is_working || !work.run.active).then_some(last),
            call,
            steps,
        })
    };
    Ok(calls.filter_map(subagent).collect())
}
