//! Ticking and unticking parts of a conversation.
//!
//! A call and its result are one checkpoint, so no selection can part them.

use std::collections::BTreeSet;

use turnback_protocol::Adjustment;

use super::{estimate, tokens_in};
use crate::error::{Error, Result};
use crate::store::Store;
use crate::timeline::{Checkpoint, CheckpointId, CheckpointKind, Conversation};

#[derive(Debug, Clone, Copy, Default)]
pub struct Size {
    pub messages: u32,
    pub tokens: u64,
}

/// Changes what `conversation` drops, and returns where that differs from what was asked.
pub fn select(
    conversation: &mut Conversation,
    drop: &[String],
    keep: &[String],
) -> Result<Vec<Adjustment>> {
    let mut dropped = conversation.edit.dropped.clone();
    let mut asked: Vec<_> =
        drop.iter().map(|name| (name, false)).chain(keep.iter().map(|name| (name, true))).collect();
    asked.sort_by_key(|(name, _)| !name.starts_with("run:"));
    for (name, kept) in asked {
        let ids = named(conversation, name)?;
        if kept {
            dropped.retain(|id| !ids.contains(id));
        } else {
            dropped.extend(ids);
        }
    }
    let adjustments = make_coherent(conversation, &mut dropped);
    let edit = &mut conversation.edit;
    edit.restored.extend(edit.dropped.difference(&dropped));
    edit.dropped = dropped;
    Ok(adjustments)
}

fn named(conversation: &Conversation, name: &str) -> Result<Vec<CheckpointId>> {
    let runs = conversation.parts.iter().map(|part| &part.contents);
    let number = name.strip_prefix("run:");
    if let Some(run) = runs.clone().find(|it| number == Some(&it.run.number.to_string())) {
        return Ok(run.conversation().map(|item| item.id).collect());
    }
    let is_named = |item: &&Checkpoint| {
        item.name == name || (item.call.is_some() && item.native_id.as_deref() == Some(name))
    };
    if let Some(item) = conversation.items().find(is_named) {
        return Ok(vec![item.id]);
    }
    if runs.flat_map(|contents| &contents.checkpoints).any(|checkpoint| is_named(&checkpoint)) {
        let message = format!(
            "{name} was made inside another call, and the model saw only that call's result"
        );
        return Err(Error::bad_input(message, "Name the call that it is nested in."));
    }
    let message = format!("{name:?} is not part of this session's context");
    Err(Error::not_found(message, "`turnback context` lists what is."))
}

fn make_coherent(
    conversation: &Conversation,
    dropped: &mut BTreeSet<CheckpointId>,
) -> Vec<Adjustment> {
    let mut adjustments = Vec::new();
    for contents in conversation.parts.iter().map(|part| &part.contents) {
        let is_prompt = |item: &&Checkpoint| item.kind == CheckpointKind::Prompt;
        let is_answer =
            |item: &&Checkpoint| !is_prompt(item) && item.kind != CheckpointKind::Compaction;
        let mut answers = contents.conversation().filter(is_answer);
        if let Some(prompt) = contents.conversation().find(is_prompt)
            && let Some(answer) = answers.find(|item| !dropped.contains(&item.id))
            && dropped.remove(&prompt.id)
        {
            let (run, answer) = (contents.run.number, answer.label());
            let reason = format!("Kept the prompt of Run {run}, because “{answer}” answers it");
            adjustments.push(Adjustment { checkpoint: prompt.name.clone(), kept: true, reason });
        }
    }
    // A compaction that was made after an edit has never seen what that edit dropped.
    let (mut newly_dropped, mut newly_kept) = (false, false);
    for item in conversation.items() {
        let is_compaction = item.kind == CheckpointKind::Compaction;
        let is_outdated = newly_dropped || (newly_kept && conversation.keeps(item));
        if is_compaction && is_outdated && dropped.insert(item.id) {
            let fault =
                if newly_dropped { "tells of what was dropped" } else { "lacks what was kept" };
            let reason = format!("Dropped a compaction, because its summary {fault} before it");
            adjustments.push(Adjustment { checkpoint: item.name.clone(), kept: false, reason });
        }
        newly_dropped |= dropped.contains(&item.id) && conversation.keeps(item);
        newly_kept |= !is_compaction && !dropped.contains(&item.id) && !conversation.keeps(item);
    }
    adjustments
}

pub fn size(store: &Store, conversation: &Conversation) -> Result<Size> {
    let visible = conversation.visible();
    let mut total = Size::default();
    let compacted = visible.first().is_some_and(|first| first.kind == CheckpointKind::Compaction);
    if let Some(seed) = conversation.edit.seed.as_ref().filter(|_| !compacted) {
        let turns = seed.turns(store)?;
        total = Size { messages: 2 * turns.len() as u32, tokens: tokens_in(&turns) };
    }
    for item in visible {
        let size = size_of(store, item)?;
        total.messages += size.messages;
        total.tokens += size.tokens;
    }
    Ok(total)
}

pub fn size_of(store: &Store, item: &Checkpoint) -> Result<Size> {
    let mut bytes = 0;
    for content in item.input.iter().chain(&item.output) {
        bytes += store.get(*content)?.len();
    }
    Ok(Size { messages: 1 + u32::from(item.call.is_some()), tokens: estimate(bytes) })
}
