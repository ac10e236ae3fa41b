//! Hunks show each leading tab as two spaces. The replaced text says which were tabs.

use bstr::ByteSlice;

use super::encoding::without_returns;
use super::hunks::Draft;
use crate::timeline::Replacement;

const TABS_OR_SPACES: &str =
    "the transcript does not say whether its old lines were indented with tabs or spaces";

/// `text` as a hunk would show it.
pub fn as_shown(text: &[u8]) -> Vec<u8> {
    let mut shown = Vec::with_capacity(text.len());
    for line in text.lines_with_terminator() {
        let tabs = line.iter().take_while(|&&byte| byte == b'\t').count();
        shown.resize(shown.len() + 2 * tabs, b' ');
        shown.extend(&line[tabs..]);
    }
    shown
}

/// The exact text of which `draft` is the picture, given the exact text `after` the edit.
pub fn restore(
    draft: Draft,
    replacements: &[Replacement],
    after: &[u8],
) -> Result<Vec<u8>, &'static str> {
    if draft.changed.is_empty() {
        return Ok(draft.text);
    }
    if let Some(before) = align(&draft, replacements, after) {
        return Ok(before);
    }
    let indented = draft.changed.iter().any(|line| draft.text[line.clone()].starts_with(b"  "));
    // A change from a tab to two spaces, or back, does not show in a hunk at all.
    let has_tabs = replacements.iter().any(|one| one.old.contains('\t') || one.new.contains('\t'));
    if indented || has_tabs { Err(TABS_OR_SPACES) } else { Ok(draft.text) }
}

/// Walks along both texts. Each byte of the result comes from `after` or from a replaced text,
/// never from a hunk, which only tells where a replacement was made.
fn align(draft: &Draft, replacements: &[Replacement], after: &[u8]) -> Option<Vec<u8>> {
    let mut pairs = Vec::new();
    for Replacement { old, new, .. } in replacements.iter().filter(|one| !one.old.is_empty()) {
        let [old, new] = [old, new].map(|text| without_returns(text.as_bytes()));
        if new.is_empty() && !old.ends_with(b"\n") {
            pairs.push(([&old[..], b"\n"].concat(), Vec::new()));
        }
        pairs.push((old, new));
    }
    // First with the line break that a deletion may have taken along, then without.
    let with_breaks = walk(draft, &pairs, after);
    pairs.reverse();
    let mut results = with_breaks.into_iter().chain(walk(draft, &pairs, after));
    results.find(|before| as_shown(before) == as_shown(&draft.text))
}

fn walk(draft: &Draft, pairs: &[(Vec<u8>, Vec<u8>)], mut after: &[u8]) -> Option<Vec<u8>> {
    let mut before = Vec::with_capacity(draft.text.len());
    let mut changed = draft.changed.as_slice();
    let mut at = 0;
    while at < draft.text.len() {
        while changed.first().is_some_and(|line| line.end < at) {
            changed = &changed[1..];
        }
        let replaced = pairs.iter().find_map(|(old, new)| {
            let end = at + shown_length(old, &draft.text[at..])?;
            let at_a_change = changed.first().is_some_and(|line| line.start <= end);
            (at_a_change && after.starts_with(new)).then_some((old, new, end))
        });
        if let Some((old, new, end)) = replaced {
            before.extend(old);
            (after, at) = (&after[new.len()..], end);
        } else {
            let (byte, rest) = after.split_at_checked(1)?;
            before.extend(byte);
            (after, at) = (rest, at + shown_length(byte, &draft.text[at..])?);
        }
    }
    after.is_empty().then_some(before)
}

/// How many bytes at the start of `shown` stand for `real`.
fn shown_length(real: &[u8], shown: &[u8]) -> Option<usize> {
    real.iter().try_fold(0, |at, &byte| match shown[at..] {
        [first, ..] if first == byte => Some(at + 1),
        [b' ', b' ', ..] if byte == b'\t' => Some(at + 2),
        _ => None,
    })
}
