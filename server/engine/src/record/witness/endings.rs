//! When the ends of calls were reported, while the reports wait for the worker.
//!
//! A snapshot that comes late finds the call still open. What was written after its end is not its own.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;

use crate::error::Result;
use crate::store::Store;
use crate::time;
use crate::timeline::{Checkpoint, HookEvent, HookKind, Native, Run};

/// How long after its reported end a command's last write may come.
const COMMAND_GRACE: Duration = Duration::from_millis(250);

/// The same for a file tool, whose formatter hooks run beside ours. The agent waits this long for ours.
const FILE_TOOL_GRACE: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub struct Endings(Arc<Mutex<Reports>>);

#[derive(Default)]
struct Reports {
    count: u64,
    waiting: HashMap<u64, Report>,
}

struct Report {
    /// The agent's own id.
    session: String,
    /// `None` for all calls of the session's main thread.
    calls: Option<Vec<String>>,
    arrived: Timestamp,
}

/// Stands for a report until it is dropped.
pub struct Waiting(Endings, u64);

impl Endings {
    /// Call this when the event arrives, and keep the result until the event is recorded.
    pub fn note(&self, event: &HookEvent) -> Option<Waiting> {
        let calls = match &event.kind {
            HookKind::CallEnded { call, background: false, .. } => Some(vec![call.id.clone()]),
            HookKind::BatchEnded(batch) => Some(batch.iter().map(|it| it.0.id.clone()).collect()),
            HookKind::Stopped { .. } | HookKind::Interrupted | HookKind::SessionEnded
                if event.subagent.is_none() =>
            {
                None
            }
            _ => return None,
        };
        let mut reports = self.0.lock();
        reports.count += 1;
        let (key, session) = (reports.count, event.session.clone());
        reports.waiting.insert(key, Report { session, calls, arrived: time::now() });
        Some(Waiting(self.clone(), key))
    }

    /// When the first report of the call's end arrived, if that is still waiting.
    pub fn reported(&self, store: &Store, call: &Checkpoint) -> Result<Option<Timestamp>> {
        if self.0.lock().waiting.is_empty() {
            return Ok(None);
        }
        let Some(native) = Run::get(store, call.run)?.native else { return Ok(None) };
        let session = Native::get(store, native)?.name;
        let is_about_it = |report: &&Report| match (&report.calls, &call.native_id) {
            (Some(calls), Some(id)) => report.session == session && calls.contains(id),
            _ => report.session == session && !call.by_subagent,
        };
        Ok(self.0.lock().waiting.values().filter(is_about_it).map(|report| report.arrived).min())
    }

    /// After this, the call has written nothing.
    pub fn over_by(&self, store: &Store, call: &Checkpoint) -> Result<Option<Timestamp>> {
        let is_command = call.may_write_anywhere();
        let grace = if is_command { COMMAND_GRACE } else { FILE_TOOL_GRACE };
        Ok(self.reported(store, call)?.map(|arrived| arrived + grace))
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.0.lock().waiting.remove(&self.1);
    }
}
