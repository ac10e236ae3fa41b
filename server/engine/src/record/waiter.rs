//! A hook that waits while its event is recorded, and what it is to tell its agent.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use crate::agent::HookReply;
use crate::protect::Stakes;

/// The hook process, as the job that records its event sees it.
pub struct Waiter {
    pub arrived: Instant,
    deadline: Instant,
    disconnected: Arc<AtomicBool>,
    /// Set once: by the job, or to `None` by a hook that leaves first.
    reply: OnceLock<Option<HookReply>>,
    holds_a_writer: AtomicBool,
    /// Set by the job, for a call that is about to run.
    pub stakes: OnceLock<Stakes>,
}

impl Waiter {
    pub fn new(deadline: Instant, disconnected: Arc<AtomicBool>, holds_a_writer: bool) -> Self {
        let (reply, stakes) = Default::default();
        Self {
            arrived: Instant::now(),
            deadline,
            disconnected,
            reply,
            holds_a_writer: holds_a_writer.into(),
            stakes,
        }
    }

    /// Whether a call that may write goes ahead when the hook leaves.
    pub fn holds_a_writer(&self) -> bool {
        self.holds_a_writer.load(Ordering::SeqCst)
    }

    /// The call's command line has turned out to write nothing.
    pub fn note_reader(&self) {
        self.holds_a_writer.store(false, Ordering::SeqCst);
    }

    /// What the hook is to tell its agent. Nothing can be added after this.
    pub fn take_reply(&self) -> Option<HookReply> {
        self.reply.get_or_init(|| None).clone()
    }

    /// Whether the agent may have gone on.
    pub fn has_left(&self) -> bool {
        Instant::now() >= self.deadline || self.disconnected.load(Ordering::SeqCst)
    }

    pub fn refuse(&self, reason: String) {
        self.reply.get_or_init(|| Some(HookReply::Refusal(reason)));
    }

    /// Takes the notice if the hook is still there to pass it on.
    pub fn deliver(&self, notice: &mut Option<String>) {
        if !self.has_left() {
            self.reply.get_or_init(|| notice.take().map(HookReply::Notice));
        }
    }
}
