//! One request's `$/progress`, and whether its client still wants it done.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use turnback_engine::progress::Listener;

use super::service::Caller;

#[derive(Clone)]
pub struct Progress {
    caller: Arc<Caller>,
    token: Option<Value>,
    /// The request only reads, so it may also stop because nobody waits for its answer.
    only_reads: bool,
    /// Set by `$/cancelRequest`.
    is_dropped: Arc<AtomicBool>,
    has_begun: Arc<AtomicBool>,
}

/// `$/cancelRequest` drops a handler's future, and with it this.
pub struct Awaited(Arc<AtomicBool>);

impl Drop for Awaited {
    fn drop(&mut self) {
        self.0.store(true, Ordering::SeqCst);
    }
}

impl Progress {
    pub fn new(caller: Arc<Caller>, token: Option<Value>, only_reads: bool) -> (Self, Awaited) {
        let (is_dropped, has_begun) = Default::default();
        let awaited = Awaited(Arc::clone(&is_dropped));
        (Self { caller, token, only_reads, is_dropped, has_begun }, awaited)
    }

    pub fn begin(&self, title: &str, cancellable: bool) {
        self.has_begun.store(true, Ordering::SeqCst);
        self.send(json!({"kind": "begin", "title": title, "cancellable": cancellable}));
    }

    pub fn end(&self) {
        if self.has_begun.swap(false, Ordering::SeqCst) {
            self.send(json!({"kind": "end"}));
        }
    }

    /// The person has cancelled it, or nobody waits for the answer.
    pub fn is_unwanted(&self) -> bool {
        self.is_dropped.load(Ordering::SeqCst)
            || self.caller.disconnected.load(Ordering::SeqCst)
            || self.is_cancelled_by_token()
    }

    /// `value` is one of LSP's work-done progress values.
    pub fn send(&self, value: Value) {
        if let Some(token) = &self.token {
            self.caller.outbox.notify("$/progress", json!({"token": token, "value": value}));
        }
    }

    fn is_cancelled_by_token(&self) -> bool {
        self.token.as_ref().is_some_and(|token| self.caller.cancelled_work.lock().contains(token))
    }
}

impl Listener for Progress {
    fn report(&self, stage: &str, percentage: Option<usize>) {
        if !self.has_begun.load(Ordering::SeqCst) {
            self.begin(stage, true);
        }
        let mut value = json!({"kind": "report", "message": stage});
        if let Some(percentage) = percentage {
            value["percentage"] = percentage.into();
        }
        self.send(value);
    }

    fn is_cancelled(&self) -> bool {
        if self.only_reads { self.is_unwanted() } else { self.is_cancelled_by_token() }
    }
}
