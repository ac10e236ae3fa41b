//! Going back at the request of an agent, which runs Turnback in one of its calls.
//!
//! Its run is active, but writes nothing while it waits for that call. So its own work can be undone
//! as if it were at rest. Its conversation cannot move, since it goes on from the call's result.

use std::collections::BTreeSet;

use turnback_protocol::{Form, GoBack, Scope};

use crate::error::Result;
use crate::project::Worker;
use crate::record::fresh_timeline;
use crate::store::Store;
use crate::timeline::{Change, Checkpoint, Native, Session, Target, Thread, Timeline};
use crate::workspace::Depth;

pub const CONVERSATION_STAYS: &str = "The agent itself asks, so the conversation stays as it is.";

/// The call that waits for the answer.
pub struct Asker(pub Checkpoint);

impl Asker {
    /// `None` if no call of the caller's asks for it, as when the person has typed the command.
    pub fn of(worker: &mut Worker, request: &GoBack) -> Result<Option<Self>> {
        let Some(name) = request.caller.as_deref() else { return Ok(None) };
        let session = Session::find(worker.store(), Some(name), None)?.id;
        fresh_timeline(worker, session)?;
        for call in Checkpoint::all_open(worker.store())?.into_iter().rev() {
            if call.session == session && call.asks_to_go_back(worker.store())? {
                // What its command line has written so far counts as its run's work.
                worker.snapshot(call.lane, Depth::Call)?;
                return Ok(Some(Self(call)));
            }
        }
        Ok(None)
    }

    /// Whether the request would undo the asking session's changes to files, and nothing else.
    pub fn owns(&self, target: &Target, request: &GoBack) -> bool {
        target.timeline.session.id == self.0.session
            && target.time.is_none()
            && request.form != Form::Exact
            && request.scope != Scope::ChatOnly
    }

    pub fn has_changed_anything_in_its_run(&self, store: &Store) -> Result<bool> {
        let calls = Checkpoint::by_agent_in(store, self.0.run)?;
        let ids = Vec::from_iter(calls.iter().map(|call| call.id));
        Ok(calls.iter().any(|call| call.git_changes().next().is_some())
            || !Change::lanes_of(store, &ids)?.is_empty())
    }

    /// Other calls and subagents of the session do not wait for the answer.
    pub fn require_rest(&self, store: &Store, timeline: &Timeline) -> Result<()> {
        let Self(asking) = self;
        let is_writing = |call: &Checkpoint| {
            call.session == asking.session && call.id != asking.id && call.is_writing_now()
        };
        let mut subagents = BTreeSet::new();
        for native in Native::of_session(store, asking.session)? {
            let threads = Thread::of_native(store, native.id)?.into_iter();
            subagents.extend(threads.filter(|it| it.alive && !it.is_main()).map(|it| it.id));
        }
        let is_alone = timeline.session.id == asking.session
            && !Checkpoint::all_open(store)?.iter().any(is_writing)
            && subagents.iter().all(|&subagent| Some(subagent) == asking.thread)
            && timeline
                .runs
                .iter()
                .all(|run| !run.active || run.id == asking.run || run.session != asking.session);
        if is_alone {
            return Ok(());
        }
        let hint = "Wait until its other calls and its subagents have ended, then try again.";
        timeline.require_rest().map_err(|error| error.with_hint(hint))
    }
}
