//! How full the context is at a position.

use super::size_of;
use crate::error::Result;
use crate::store::Store;
use crate::timeline::{CheckpointKind, ContextEdit, Position, RunContents, path_back_from};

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
                return Ok(Some(Usage { tokens: size_of(store, item)?.tokens, estimated: true }));
            }
        }
    }
    Ok(None)
}
