//! A conversation as plain text, which any agent can be given as its history.
//!
//! Calls become prose, since another agent has other tools. Reasoning is left out.

use super::{abridge, estimate};
use crate::error::Result;
use crate::store::Store;
use crate::timeline::{CallStatus, Checkpoint, CheckpointKind, Conversation, Turn};

/// For a call's input, and again for its result. The files themselves are on disk.
const MAX_CALL_BYTES: usize = 2_000;

const EXPLANATION: &str = "[This conversation began with another coding agent. Its tool calls are told \
    below in square brackets. That is a record, not a way to call tools: use your own.]";

const SUMMARY: &str = "A summary of the conversation so far:";

pub fn turns(store: &Store, conversation: &Conversation) -> Result<Vec<Turn>> {
    let visible = conversation.readable(store)?;
    let mut turns = match (&conversation.edit.seed, visible.first()) {
        (_, Some(first)) if first.kind == CheckpointKind::Compaction => Vec::new(),
        (Some(seed), _) => seed.turns(store)?,
        (None, _) => Vec::new(),
    };
    for item in visible {
        let text = item.output_text(store)?.unwrap_or_default();
        let (prompt, reply) = match item.kind {
            CheckpointKind::Prompt => (Some(text), None),
            CheckpointKind::Compaction => (Some(format!("{SUMMARY}\n\n{text}")), None),
            CheckpointKind::Reply => (None, Some(text)),
            CheckpointKind::Tool => (None, Some(tell_call(store, item, &text)?)),
            _ => continue,
        };
        let reply = reply.map_or(String::new(), |reply| reply + "\n\n");
        match turns.last_mut() {
            Some(turn) if prompt.is_none() => turn.reply += &reply,
            _ => turns.push(Turn { prompt: prompt.unwrap_or_default(), reply }),
        }
    }
    let or = |text: &str, empty: &str| {
        Some(text.trim()).filter(|text| !text.is_empty()).unwrap_or(empty).to_owned()
    };
    for turn in &mut turns {
        turn.prompt = or(&turn.prompt, "[No prompt was recorded.]");
        turn.reply = or(&turn.reply, "[No reply.]");
    }
    if let Some(first) = turns.first_mut().filter(|first| !first.prompt.starts_with(EXPLANATION)) {
        first.prompt = format!("{EXPLANATION}\n\n{}", first.prompt);
    }
    Ok(turns)
}

pub(super) fn tell_call(store: &Store, call: &Checkpoint, output: &str) -> Result<String> {
    let input = call.input_text(store)?.unwrap_or_default();
    let outcome = match call.status() {
        Some(CallStatus::Done) => "Result",
        Some(CallStatus::Failed) => "It failed",
        Some(CallStatus::Denied) => "It was denied",
        _ => "It did not finish",
    };
    let (input, output) = (abridge(&input, MAX_CALL_BYTES), abridge(output, MAX_CALL_BYTES));
    if call.is_typed() {
        return Ok(format!("[The user ran this command themselves: {input}\n{outcome}: {output}]"));
    }
    Ok(format!("[Called {} with {input}\n{outcome}: {output}]", call.label()))
}

pub fn tokens_in(turns: &[Turn]) -> u64 {
    estimate(turns.iter().map(|turn| turn.prompt.len() + turn.reply.len()).sum())
}
