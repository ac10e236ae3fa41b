//! Works out which call a hook is about. A hook names neither the call nor its subagent.
//!
//! Both are in the newest reply of a transcript, which is written before its calls run. Calls that
//! look alike are told apart by remembering which of them have started and ended.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use serde_json::Value;
use turnback_engine::timeline::Call;

use super::{tools, transcripts};
use crate::json::{items, text};
use crate::json_lines::{MAX_LINE_BYTES, objects};
use crate::push_bounded;

/// Oldest first. The transcript stands in for what a restart of the daemon has lost.
static STARTED: Mutex<Vec<Known>> = Mutex::new(Vec::new());

#[derive(Clone)]
pub struct Known {
    pub id: String,
    pub subagent: Option<String>,
    pub tool: String,
    pub subject: String,
    input: blake3::Hash,
    transcript: PathBuf,
    /// The id of the message that holds the call.
    reply: String,
    ended: bool,
}

impl Known {
    pub fn new(transcript: &Path, call: &Call) -> Self {
        Self {
            id: call.id.clone(),
            subagent: None,
            tool: call.tool.clone(),
            subject: call.subject.clone(),
            input: blake3::hash(call.input.to_string().as_bytes()),
            transcript: transcript.into(),
            reply: String::new(),
            ended: false,
        }
    }

    /// The transcript does not have it.
    pub fn is_unlisted(&self) -> bool {
        self.reply.is_empty()
    }

    fn is(&self, other: &Self) -> bool {
        (&self.id, &self.reply, &self.transcript) == (&other.id, &other.reply, &other.transcript)
    }

    /// Lower is closer. Another hook, or the person, may have changed the input.
    fn distance(&self, seen: &Self) -> Option<(bool, bool)> {
        (self.tool == seen.tool && self.transcript == seen.transcript)
            .then(|| (self.subject != seen.subject, self.input != seen.input))
    }
}

/// The scheduled call that `seen` is the start of, or else `seen` itself.
pub fn start(seen: Known) -> Known {
    let scheduled = scheduled_like(&seen);
    let mut started = STARTED.lock();
    let has_started = |call: &Known| started.iter().any(|other| other.is(call));
    let closest =
        scheduled.into_iter().min_by_key(|call| (call.distance(&seen), has_started(call)));
    let call = closest.unwrap_or(seen);
    if !has_started(&call) {
        push_bounded(&mut started, call.clone());
    }
    call
}

/// The call that `seen` is the end of.
pub fn end(seen: &Known) -> Option<Known> {
    let scheduled = scheduled_like(seen);
    let mut started = STARTED.lock();
    // A call that was denied has no end, and must not take that of a later one.
    let is_current = |call: &Known| {
        scheduled.iter().any(|other| other.is(call)) || (scheduled.is_empty() && call.is_unlisted())
    };
    let running = started.iter_mut().filter(|call| !call.ended && is_current(call));
    let running = running.filter(|call| call.distance(seen).is_some());
    let Some(call) = running.min_by_key(|call| call.distance(seen)) else {
        return scheduled.into_iter().min_by_key(|call| call.distance(seen));
    };
    call.ended = true;
    Some(call.clone())
}

/// The calls that have started and not ended, each with its input.
pub fn running(transcript: &Path) -> Vec<(Known, Value)> {
    let mut calls = with_inputs(transcript);
    let started = STARTED.lock();
    calls.retain(|(call, _)| started.iter().any(|other| other.is(call) && !other.ended));
    calls
}

fn scheduled_like(seen: &Known) -> Vec<Known> {
    let calls = with_inputs(&seen.transcript).into_iter().map(|(call, _)| call);
    calls.filter(|call| call.distance(seen).is_some()).collect()
}

fn with_inputs(transcript: &Path) -> Vec<(Known, Value)> {
    let main = last_reply(transcript);
    let mut replies = Vec::new();
    if items(&main["toolCalls"]).iter().any(|call| call["name"] == tools::SUBAGENT) {
        let subagents = transcripts::subagents(transcript).into_iter();
        replies.extend(subagents.map(|it| (Some(it.id), last_reply(&it.transcript))));
        // A subagent that was killed earlier has left its calls scheduled.
        replies.retain(|(_, reply)| text(reply, "timestamp") >= text(&main, "timestamp"));
    }
    replies.insert(0, (None, main));
    let mut calls = Vec::new();
    for (subagent, reply) in &replies {
        for call in items(&reply["toolCalls"]).iter().filter(|call| call["status"] == "scheduled") {
            let (Some(id), Some(tool)) = (text(call, "id"), text(call, "name")) else { continue };
            let known = Known {
                subagent: subagent.clone(),
                reply: reply["id"].to_string(),
                ..Known::new(transcript, &tools::call(id, tool, &call["args"]))
            };
            calls.push((known, call["args"].clone()));
        }
    }
    calls
}

/// The model's newest message, or null. Only the end of the file is read.
pub fn last_reply(transcript: &Path) -> Value {
    let length = transcript.metadata().map_or(0, |metadata| metadata.len());
    let mut span = 64 << 10;
    loop {
        let tail = objects(transcript, length.saturating_sub(span));
        match tail.filter(|line| line["model"].is_string()).last() {
            Some(reply) => return reply,
            None if span >= length.min(MAX_LINE_BYTES) => return Value::Null,
            None => span *= 8,
        }
    }
}
