//! When the ends of calls were reported, while the reports wait for the worker.
//!
//! A snapshot that comes late finds the call still open. What was written after its end is not its own.

use std::sync::{Arc, Weak};
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;

use crate::error::Result;
use crate::store::{ObjectId, Store};
use crate::time;
use crate::timeline::{Call, Checkpoint, HookEvent, HookKind, Native, Run};

/// How long after its reported end a command's last write may come.
const COMMAND_GRACE: Duration = Duration::from_millis(250);

/// The same for a file tool, whose formatter hooks run beside ours. The agent waits this long for ours.
const FILE_TOOL_GRACE: Duration = Duration::from_secs(5);

/// A report waits for as long as the job that records it holds it.
#[derive(Default)]
pub struct Endings(Mutex<Vec<Weak<Report>>>);

pub struct Report {
    /// The agent's own id.
    session: String,
    /// `None` for all calls of the session's main thread.
    calls: Option<Vec<Identity>>,
    arrived: Timestamp,
}

impl Endings {
    /// Call this when the event arrives, and keep the result until the event is recorded.
    pub fn note(&self, event: &HookEvent) -> Option<Arc<Report>> {
        let calls = match &event.kind {
            HookKind::CallEnded { call, background: false, .. } => Some(vec![identity(call)]),
            HookKind::BatchEnded(batch) => Some(batch.iter().map(|it| identity(&it.0)).collect()),
            HookKind::Stopped { .. } | HookKind::Interrupted | HookKind::SessionEnded
                if event.subagent.is_none() =>
            {
                None
            }
            _ => return None,
        };
        let report =
            Arc::new(Report { session: event.session.clone(), calls, arrived: time::now() });
        let mut waiting = self.0.lock();
        waiting.retain(|report| report.strong_count() > 0);
        waiting.push(Arc::downgrade(&report));
        Some(report)
    }

    /// When the first report of the call's end arrived, if that is still waiting.
    pub fn reported(&self, store: &Store, call: &Checkpoint) -> Result<Option<Timestamp>> {
        let waiting: Vec<_> = self.0.lock().iter().filter_map(Weak::upgrade).collect();
        if waiting.is_empty() {
            return Ok(None);
        }
        let Some(native) = Run::get(store, call.run)?.native else { return Ok(None) };
        let session = Native::get(store, native)?.name;
        let is_this = |identity: &Identity| match identity {
            Identity::Id(id) => call.native_id.as_ref() == Some(id),
            Identity::Input(input) => call.input == Some(*input),
        };
        let is_about_it = |report: &&Arc<Report>| {
            let is_named = report.calls.as_ref().map(|calls| calls.iter().any(is_this));
            report.session == session && is_named.unwrap_or(!call.by_subagent)
        };
        Ok(waiting.iter().filter(is_about_it).map(|report| report.arrived).min())
    }

    /// After this, the call has written nothing.
    pub fn over_by(&self, store: &Store, call: &Checkpoint) -> Result<Option<Timestamp>> {
        let grace = if call.may_write_anywhere() { COMMAND_GRACE } else { FILE_TOOL_GRACE };
        Ok(self.reported(store, call)?.map(|arrived| arrived + grace))
    }
}

/// What tells a reported call from others. An input may be large, so it is hashed only for want of an id.
enum Identity {
    Id(String),
    Input(ObjectId),
}

fn identity(call: &Call) -> Identity {
    if call.id.is_empty() {
        return Identity::Input(ObjectId::of(call.input.to_string().as_bytes()));
    }
    Identity::Id(call.id.clone())
}
