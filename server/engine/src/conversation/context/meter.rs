//! How full the context is at a position.

use super::{estimate, size_of};
use crate::error::Result;
use crate::store::Store;
use crate::timeline::{
    Checkpoint, CheckpointKind, ContextEdit, Position, Run, RunContents, SessionId, path_back_from,
};

#[derive(Debug, Clone, Copy)]
pub struct Usage {
    pub tokens: u64,
    /// The agent has not reported on this context.
    pub estimated: bool,
}

/// Goes by the last model request, compaction or edit before the position.
pub fn usage(store: &Store, position: Option<Position>) -> Result<Option<Usage>> {
    for step in path_back_from(store, position) {
        let (run, cut) = step?;
        if let Some(edit) = cut.edit {
            let tokens = ContextEdit::get(store, edit)?.tokens;
            return Ok(Some(Usage { tokens, estimated: true }));
        }
        let contents = RunContents::load(store, run)?;
        let reached = contents.up_to(cut);
        for item in contents.conversation().rev().filter(|item| reached.contains(&item.id)) {
            if let Some(tokens) = item.context_tokens {
                return Ok(Some(Usage { tokens, estimated: false }));
            }
            if item.kind == CheckpointKind::Compaction && item.record.is_some() {
                let tokens = overhead(store, contents.run.session)? + size_of(store, item)?.tokens;
                return Ok(Some(Usage { tokens, estimated: true }));
            }
        }
    }
    Ok(None)
}

/// What the agent adds to any conversation, its instructions and tools, by the session's first request.
fn overhead(store: &Store, session: SessionId) -> Result<u64> {
    let runs = Run::of_session(store, session)?;
    let Some(first) = runs.first().filter(|run| run.parent.is_none()) else { return Ok(0) };
    let measured = Checkpoint::first_measured(store, first.id)?.and_then(|it| it.context_tokens);
    let prompt = Checkpoint::prompt_of(store, first.id)?.unwrap_or_default();
    Ok(measured.unwrap_or(0).saturating_sub(estimate(prompt.len())))
}

/// The meter's reading once the conversation's own text has gone from `old` tokens to `new`.
pub fn rescaled(reading: Option<Usage>, old: u64, new: u64) -> u64 {
    match reading {
        None => new,
        Some(Usage { tokens, .. }) if old <= tokens => tokens - old + new,
        // The text takes fewer tokens than its size suggests.
        Some(Usage { tokens, .. }) => new * tokens / old,
    }
}
