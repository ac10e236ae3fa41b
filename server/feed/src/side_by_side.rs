//! Two texts next to each other, for people to read.

use std::ops::Range;

use bstr::ByteSlice;
use similar::DiffTag;
use turnback_protocol::SideBySide;

use crate::diff::Diff;

pub fn side_by_side(left: &[&[u8]], right: &[&[u8]]) -> Vec<SideBySide> {
    let mut rows = Vec::new();
    for part in Diff::of(left, right).parts {
        let (old, new) = (&left[part.old_range()], &right[part.new_range()]);
        rows.extend((0..old.len().max(new.len())).map(|index| {
            let [left, right] = [old, new].map(|side| Some(side.get(index)?.to_str_lossy().into()));
            SideBySide { left, right, changed: part.tag() != DiffTag::Equal }
        }));
    }
    rows
}

/// A place that two sides have changed in different ways.
pub struct Clash {
    /// Where it is on each side, counted from 0.
    pub lines: [Range<usize>; 2],
    pub rows: Vec<SideBySide>,
}

pub fn clashes(base: &[u8], ours: &[u8], theirs: &[u8]) -> Vec<Clash> {
    let [base, ours, theirs] = [base, ours, theirs].map(|text| text.lines().collect::<Vec<_>>());
    let (sides, mut edits) = ([ours, theirs], Vec::new());
    for (side, lines) in sides.iter().enumerate() {
        let diff = Diff::of(&base, lines);
        edits.extend(diff.edits().map(|edit| (edit.old_range(), edit.new_range(), side)));
    }
    edits.sort_by_key(|(old, ..)| old.start);
    let (mut clashes, mut rest) = (Vec::new(), &edits[..]);
    while let Some((first, ..)) = rest.first() {
        let (start, mut end, mut count) = (first.start, first.end, 0);
        while let Some((old, ..)) = rest.get(count).filter(|(old, ..)| old.start <= end) {
            (end, count) = (end.max(old.end), count + 1);
        }
        let touching;
        (touching, rest) = rest.split_at(count);
        let on_side = |side| {
            let mut own = touching.iter().filter(|edit| edit.2 == side);
            let (first, last) = (own.clone().next()?, own.next_back()?);
            Some(first.1.start - (first.0.start - start)..last.1.end + (end - last.0.end))
        };
        let (Some(one), Some(other)) = (on_side(0), on_side(1)) else { continue };
        let (left, right) = (&sides[0][one.clone()], &sides[1][other.clone()]);
        if left != right {
            clashes.push(Clash { rows: side_by_side(left, right), lines: [one, other] });
        }
    }
    clashes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_edits_that_touch_and_differ_clash() {
        let text = |words: &str| words.replace(' ', "\n").into_bytes();
        let found = clashes(
            &text("a b c d e f g h i"),
            &text("top a b C1 C2 d e f same h i"),
            &text("a b c D e f same h i end"),
        );
        assert_eq!(found.iter().map(|it| it.lines.clone()).collect::<Vec<_>>(), [[3..6, 2..4]]);
        let rights: Vec<_> = found[0].rows.iter().map(|row| row.right.as_deref()).collect();
        assert_eq!(rights, [Some("c"), Some("D"), None]);
    }
}
