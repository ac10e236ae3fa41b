//! Splits a message into pieces of one block each, so that a conversation can be cut between any
//! two. Joins the chosen pieces into messages again, in which every call has its result.

use serde_json::{Value, json};
use turnback_engine::agent::Conversation;

use crate::json::items;

/// What the model reads for a call that was cut off from its result.
pub const NO_RESULT: &str = "No result was recorded. The call may have run in part, or not at all.";

/// Where an agent's messages have what matters here.
pub struct Format {
    /// The member that all pieces of a message have in common.
    pub id: &'static str,
    /// A JSON pointer to the list of blocks.
    pub blocks: &'static str,
    /// The call's id, if the block is a call.
    pub call: fn(&Value) -> Option<&str>,
    /// The call's id, if the block is a result.
    pub result: fn(&Value) -> Option<&str>,
    /// Makes a message that answers a call's block with [`NO_RESULT`].
    pub no_result: fn(&Value) -> Value,
}

impl Format {
    pub fn blocks<'a>(&self, message: &'a Value) -> &'a [Value] {
        message.pointer(self.blocks).map_or(&[], items)
    }

    /// Each is the message again, with one of its blocks.
    pub fn split(&self, message: &Value) -> Vec<Value> {
        let mut empty = message.clone();
        let Some(Value::Array(blocks)) = empty.pointer_mut(self.blocks) else { return vec![empty] };
        let blocks = std::mem::take(blocks);
        if blocks.is_empty() {
            return vec![empty];
        }
        let piece = |block| {
            let mut piece = empty.clone();
            self.append(&mut piece, &[block]);
            piece
        };
        blocks.into_iter().map(piece).collect()
    }

    /// Leaves out the calls that the conversation does not keep, and their results.
    pub fn join(&self, pieces: Vec<Value>, conversation: &Conversation) -> Vec<Value> {
        let mut messages: Vec<Value> = Vec::new();
        let mut unanswered: Vec<Value> = Vec::new();
        for piece in pieces {
            let first = self.blocks(&piece).first().cloned().unwrap_or(json!({}));
            let goes_on = !piece[self.id].is_null()
                && messages.last().is_some_and(|last| last[self.id] == piece[self.id]);
            if let Some(id) = (self.result)(&first) {
                let call = unanswered.iter().position(|call| (self.call)(call) == Some(id));
                let Some(call) = call else { continue };
                unanswered.remove(call);
            } else if !goes_on {
                messages.extend(unanswered.drain(..).map(|call| (self.no_result)(&call)));
            }
            match (self.call)(&first) {
                Some(id) if conversation.calls.contains(id) => unanswered.push(first),
                Some(_) => continue,
                None => {}
            }
            match messages.last_mut() {
                Some(message) if goes_on => self.append(message, self.blocks(&piece)),
                _ => messages.push(piece),
            }
        }
        messages.extend(unanswered.iter().map(self.no_result));
        messages
    }

    fn append(&self, message: &mut Value, more: &[Value]) {
        if let Some(Value::Array(blocks)) = message.pointer_mut(self.blocks) {
            blocks.extend_from_slice(more);
        }
    }
}
