//! A continuity brief: what a fresh session needs to carry on, taken from the record and from no model.

use std::collections::BTreeSet;
use std::path::Path;

use super::abridge;
use super::criteria::criteria;
use super::turns::tell_call;
use crate::error::Result;
use crate::store::Store;
use crate::timeline::{Change, Checkpoint, CheckpointKind, Conversation, Turn};
use crate::workspace::Head;

const MAX_TEXT_BYTES: usize = 6_000;
const MAX_SUMMARY_BYTES: usize = 24_000;
const MAX_FILES: usize = 100;
const MAX_CRITERIA: usize = 30;
const LAST_CALLS: usize = 3;

pub fn brief(
    store: &Store,
    conversation: &Conversation,
    lane: &Path,
    head: Option<&Head>,
) -> Result<Turn> {
    let of_kind = |kind| conversation.kept().filter(move |item| item.kind == kind);
    let last = |kind| of_kind(kind).next_back();
    let text = |item: Option<&Checkpoint>, max_bytes| -> Result<String> {
        let text = item.map_or(Ok(None), |item| item.output_text(store))?;
        Ok(abridge(&text.unwrap_or_default(), max_bytes))
    };
    let goal = goal(store, conversation)?.unwrap_or_default();
    let criteria = acceptance_criteria(store, conversation)?;
    let mut results = Vec::new();
    for call in of_kind(CheckpointKind::Tool).rev().take(LAST_CALLS) {
        results.insert(0, tell_call(store, call, &text(Some(call), MAX_TEXT_BYTES)?)?);
    }
    let at_head = head.map(|head| format!(", at {head}")).unwrap_or_default();
    let criteria: Vec<_> = criteria.iter().map(|it| format!("- {it}")).collect();
    let latest = text(last(CheckpointKind::Prompt), MAX_TEXT_BYTES)?;
    let latest = if latest == goal { String::new() } else { latest };
    let sections = [
        ("Goal", goal),
        ("Acceptance criteria", criteria.join("\n")),
        ("Folder", format!("{}{at_head}", lane.display())),
        ("Summary of the earlier work", text(last(CheckpointKind::Compaction), MAX_SUMMARY_BYTES)?),
        ("Files touched", files(store, conversation)?),
        ("Latest request", latest),
        ("Last results", results.join("\n\n")),
        ("Last reply", text(last(CheckpointKind::Reply), MAX_TEXT_BYTES)?),
    ];
    let mut prompt =
        "This session carries on from an earlier one. Here is a brief from its record.".to_owned();
    for (title, text) in sections.into_iter().filter(|(_, text)| !text.is_empty()) {
        prompt += &format!("\n\n## {title}\n{text}");
    }
    Ok(Turn { prompt, reply: "I have read the brief, and will carry on from there.".into() })
}

pub fn goal(store: &Store, conversation: &Conversation) -> Result<Option<String>> {
    let seed = conversation.edit.seed.as_ref().map(|seed| seed.turns(store)).transpose()?;
    let goal = match seed.and_then(|turns| turns.into_iter().next()) {
        Some(turn) => Some(turn.prompt),
        None => prompts(store, conversation).next().transpose()?,
    };
    Ok(goal.map(|goal| abridge(&goal, MAX_TEXT_BYTES)))
}

/// The newest, if there are too many.
pub fn acceptance_criteria(store: &Store, conversation: &Conversation) -> Result<Vec<String>> {
    let (mut found, mut known) = (Vec::new(), BTreeSet::new());
    for prompt in prompts(store, conversation) {
        found.extend(criteria(&prompt?).into_iter().filter(|it| known.insert(it.clone())));
    }
    Ok(found.split_off(found.len().saturating_sub(MAX_CRITERIA)))
}

fn prompts(store: &Store, conversation: &Conversation) -> impl Iterator<Item = Result<String>> {
    let kept = conversation.kept().filter(|it| it.kind == CheckpointKind::Prompt);
    kept.filter_map(|prompt| prompt.output).map(|text| store.get_text(text))
}

pub fn changes(store: &Store, conversation: &Conversation) -> Result<Vec<Change>> {
    let calls = conversation.parts.iter().flat_map(|part| &part.contents.checkpoints);
    Change::of_checkpoints(store, &calls.map(|call| call.id).collect::<Vec<_>>())
}

fn files(store: &Store, conversation: &Conversation) -> Result<String> {
    let changes = changes(store, conversation)?;
    let files =
        changes.iter().filter(|change| !change.before.is_folder() && !change.after.is_folder());
    let paths: BTreeSet<_> = files.map(|change| change.path.to_string()).collect();
    let mut lines: Vec<_> =
        paths.iter().take(MAX_FILES).map(|path| format!("- {}", path.escape_debug())).collect();
    lines.extend(
        (paths.len() > MAX_FILES).then(|| format!("- and {} more", paths.len() - MAX_FILES)),
    );
    Ok(lines.join("\n"))
}
