//! Replays replacements on a recorded original, or takes them out where the text alone is proof.

use bstr::ByteSlice;

use super::encoding::without_returns;
use super::indentation::as_shown;
use super::{CHANGED_SINCE, INCONSISTENT, NO_OLD_CONTENT, SEVERAL_PLACES, hunks};
use crate::timeline::{Edit, Replacement};

/// The text that the edit made of `original`.
pub fn apply(edit: &Edit, original: &str, current: &[u8]) -> Result<Vec<u8>, &'static str> {
    // Some tools delete the line break after deleted text too. The hunks tell whether this one did.
    let replayed = ["\n", ""].map(|taken_along| replay(&edit.replacements, original, taken_along));
    let mut candidates: Vec<_> = replayed.into_iter().flatten().collect();
    candidates.dedup();
    if edit.hunks.is_empty() {
        if candidates.len() > 1 {
            candidates.retain(|after| after == current);
        }
        return candidates.pop().ok_or("the transcript does not say what the edit wrote");
    }
    let patched = hunks::apply(&edit.hunks, &without_returns(original.as_bytes()))?;
    let shown = as_shown(&patched);
    if let Some(at) = candidates.iter().position(|text| as_shown(&without_returns(text)) == shown) {
        return Ok(candidates.swap_remove(at));
    }
    // The tool adjusted the new text, its quotation marks for example.
    let has_tabs =
        original.contains('\t') || edit.replacements.iter().any(|one| one.new.contains('\t'));
    if has_tabs && patched != current { Err(INCONSISTENT) } else { Ok(patched) }
}

fn replay(replacements: &[Replacement], original: &str, taken_along: &str) -> Option<Vec<u8>> {
    let mut text = original.to_owned();
    for Replacement { old, new, all } in replacements {
        let longer = format!("{old}{taken_along}");
        let takes_more = new.is_empty() && !old.ends_with('\n') && text.contains(&longer);
        let old = if takes_more { &longer } else { old };
        let count = text.matches(old.as_str()).count();
        if count == 0 || (count > 1 && (!all || old.is_empty())) {
            return None;
        }
        text = text.replace(old.as_str(), new);
    }
    (!replacements.is_empty()).then(|| text.into())
}

/// `text` with the replacements taken out, when nothing says where they were made.
pub fn reverse(replacements: &[Replacement], text: Vec<u8>) -> Result<Vec<u8>, &'static str> {
    if replacements.is_empty() {
        return Err(NO_OLD_CONTENT);
    }
    replacements.iter().rev().try_fold(text, |text, replacement| reverse_one(replacement, text))
}

fn reverse_one(replacement: &Replacement, text: Vec<u8>) -> Result<Vec<u8>, &'static str> {
    let [old, new] = [&replacement.old, &replacement.new].map(|it| without_returns(it.as_bytes()));
    if old.is_empty() {
        return Err(NO_OLD_CONTENT);
    }
    if old == new {
        return Ok(text);
    }
    if new.is_empty() {
        return Err("the transcript does not say where the deleted text was");
    }
    match (&places(&text, &new)[..], &places(&text, &old)[..]) {
        ([], []) => Err(CHANGED_SINCE),
        ([], [_]) => Ok(text),
        ([], _) if replacement.all => Ok(text),
        (&[at], _) => {
            let before = [&text[..at], &old, &text[at + new.len()..]].concat();
            let undone = text.contains_str(&old) && old.contains_str(&new);
            // The old text was in that one place only, or the tool would have left none of it.
            if undone || before.find_iter(&old).ne([at]) {
                return Err("the file now holds both the old text and the new");
            }
            Ok(before)
        }
        _ if replacement.all => Err("the transcript does not say which occurrences were replaced"),
        _ => Err(SEVERAL_PLACES),
    }
}

/// The first two places where `part` starts, also if they overlap.
fn places(text: &[u8], part: &[u8]) -> Vec<usize> {
    let next = |&at: &usize| Some(at + 1 + text[at + 1..].find(part)?);
    std::iter::successors(text.find(part), next).take(2).collect()
}
