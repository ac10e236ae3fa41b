//! Hunks show each leading tab as two spaces. The replaced text says which were tabs.

use std::ops::Range;

use bstr::ByteSlice;

use super::encoding::without_returns;
use crate::timeline::Replacement;

const TABS_OR_SPACES: &str =
    "the transcript does not say whether its old lines were indented with tabs or spaces";

/// The text before an edit, with the removed lines as the hunks show them.
#[derive(Default)]
pub struct Draft {
    pub text: Vec<u8>,
    /// The same with all lines as hunks would show them.
    pub shown: Vec<u8>,
    /// In order, within `shown`: each removed line, and an empty range for each added one.
    pub changed: Vec<Range<usize>>,
}

impl Draft {
    pub fn push(&mut self, lines: &[u8]) {
        self.text.extend(lines);
        self.shown.extend(as_shown(lines));
    }
}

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
    let mut readings = align(&draft, replacements, after);
    readings.dedup();
    if let Some(before) = readings.pop() {
        return if readings.is_empty() { Ok(before) } else { Err(TABS_OR_SPACES) };
    }
    let indented = draft.changed.iter().any(|line| draft.shown[line.clone()].starts_with(b"  "));
    // A change from a tab to two spaces, or back, does not show in a hunk at all.
    let file_has_tabs = after.contains(&b'\t');
    let has_tabs = replacements.iter().any(|Replacement { old, new, .. }| {
        old.contains('\t') || new.contains('\t') || (file_has_tabs && new.contains("  "))
    });
    if indented || has_tabs { Err(TABS_OR_SPACES) } else { Ok(draft.text) }
}

/// Walks along both texts. Each byte of the result comes from `after` or from a replaced text,
/// never from a hunk, which only tells where a replacement was made.
fn align(draft: &Draft, replacements: &[Replacement], after: &[u8]) -> Vec<Vec<u8>> {
    let mut pairs = Vec::new();
    for Replacement { old, new, .. } in replacements.iter().filter(|one| !one.old.is_empty()) {
        let [old, new] = [old, new].map(|text| without_returns(text.as_bytes()));
        if new.is_empty() && !old.ends_with(b"\n") {
            pairs.push(([&old[..], b"\n"].concat(), Vec::new()));
        }
        pairs.push((old, new));
    }
    // Either length of a deletion may be meant, and lines that look alike can be paired up from
    // either end. The readings must agree.
    let mut readings = Vec::new();
    for _ in 0..2 {
        readings.extend(walk(draft, &pairs, after));
        readings.extend(walk_backwards(draft, &pairs, after));
        pairs.reverse();
    }
    readings.retain(|before| as_shown(before) == draft.shown);
    readings
}

fn walk_backwards(draft: &Draft, pairs: &[(Vec<u8>, Vec<u8>)], after: &[u8]) -> Option<Vec<u8>> {
    let mirror = |text: &[u8]| text.iter().rev().copied().collect::<Vec<_>>();
    let length = draft.shown.len();
    let changed = draft.changed.iter().rev().map(|line| length - line.end..length - line.start);
    let draft = Draft { shown: mirror(&draft.shown), changed: changed.collect(), text: Vec::new() };
    let pairs: Vec<_> = pairs.iter().map(|(old, new)| (mirror(old), mirror(new))).collect();
    Some(mirror(&walk(&draft, &pairs, &mirror(after))?))
}

fn walk(draft: &Draft, pairs: &[(Vec<u8>, Vec<u8>)], mut after: &[u8]) -> Option<Vec<u8>> {
    let mut before = Vec::with_capacity(draft.shown.len());
    let mut changed = draft.changed.as_slice();
    let mut at = 0;
    while at < draft.shown.len() {
        while changed.first().is_some_and(|line| line.end < at) {
            changed = &changed[1..];
        }
        let replaced = pairs.iter().find_map(|(old, new)| {
            let end = at + shown_length(old, &draft.shown[at..])?;
            let at_a_change = changed.first().is_some_and(|line| line.start <= end);
            (at_a_change && after.starts_with(new)).then_some((old, new, end))
        });
        if let Some((old, new, end)) = replaced {
            before.extend(old);
            (after, at) = (&after[new.len()..], end);
        } else {
            let (byte, rest) = after.split_at_checked(1)?;
            before.extend(byte);
            (after, at) = (rest, at + shown_length(byte, &draft.shown[at..])?);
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
