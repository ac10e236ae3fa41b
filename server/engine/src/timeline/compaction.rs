//! A compaction is one checkpoint that goes from running to done or failed, whoever reports on it.

use rusqlite::params;
use turnback_protocol::Compaction;

use super::{CallStatus, Checkpoint, CheckpointKind, RunId, Session, Thread, ThreadId};
use crate::error::Result;
use crate::store::{Moment, Store};

impl Checkpoint {
    pub const UNFINISHED: &str = "the agent ended it without a summary";

    /// The one that is running in the thread, or a new one.
    pub fn begin_compaction(
        store: &Store,
        session: &Session,
        thread: &Thread,
        run: RunId,
        automatic: bool,
        now: Moment,
    ) -> Result<Self> {
        if let Some(running) = Self::running_compaction(store, session, thread.id)? {
            return Ok(running);
        }
        let compaction =
            Compaction { status: CallStatus::Running, automatic, ..Default::default() };
        let checkpoint = Self::new(session, run, CheckpointKind::Compaction, "Compaction", now)
            .in_thread(thread);
        Self { compaction: Some(compaction), ..checkpoint }.insert(store)
    }

    /// It runs until the transcript shows its result.
    pub fn running_compaction(
        store: &Store,
        session: &Session,
        thread: ThreadId,
    ) -> Result<Option<Self>> {
        let running = "session = ? AND thread = ? AND kind = 'compaction' AND record IS NULL";
        Ok(Self::select(store, running, params![session.id, thread])?.pop())
    }

    /// A failed compaction has changed nothing, so it leaves the conversation.
    pub fn fail_compaction(mut self, store: &Store, cause: &str) -> Result<()> {
        if let Some(compaction) = &mut self.compaction {
            (compaction.status, compaction.failure) = (CallStatus::Failed, Some(cause.into()));
        }
        self.output = Some(store.put(cause.as_bytes())?);
        self.save(store)?;
        store.execute("UPDATE checkpoints SET thread = NULL WHERE id = ?", [self.id])
    }
}
