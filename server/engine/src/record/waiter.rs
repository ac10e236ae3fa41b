//! A hook that waits while its event is recorded, and what it is to tell its agent.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use parking_lot::Mutex;

/// The hook process, as the job that records its event sees it.
pub struct Waiter {
    deadline: Instant,
    disconnected: Arc<AtomicBool>,
    slot: Mutex<ReplySlot>,
}

#[derive(Default)]
struct ReplySlot {
    sent: bool,
    reply: Option<HookReply>,
}

/// All that a hook ever tells an agent.
pub enum HookReply {
    /// For the model, with its prompt.
    Notice(String),
    /// Why the call must not run.
    Refusal(String),
}

impl Waiter {
    pub fn new(deadline: Instant, disconnected: Arc<AtomicBool>) -> Self {
        Self { deadline, disconnected, slot: Mutex::default() }
    }

    /// What the hook is to tell its agent. Nothing can be added after this.
    pub fn take_reply(&self) -> Option<HookReply> {
        let mut slot = self.slot.lock();
        slot.sent = true;
        slot.reply.take()
    }

    /// Whether the agent may have gone on.
    pub fn has_left(&self) -> bool {
        Instant::now() >= self.deadline || self.disconnected.load(Ordering::SeqCst)
    }

    pub fn refuse(&self, reason: String) {
        self.slot.lock().reply = Some(HookReply::Refusal(reason));
    }

    /// Takes the notice if the hook is still there to pass it on.
    pub fn deliver(&self, notice: &mut Option<String>) {
        let mut slot = self.slot.lock();
        if !slot.sent && !self.has_left() {
            slot.reply = notice.take().map(HookReply::Notice);
        }
    }
}
