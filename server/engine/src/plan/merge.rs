//! Three-way merge of lines, exact to the byte.
//!
//! Edits that touch conflict, as in git. Where repeated lines leave the place of an edit open,
//! it counts as touching every place where it could be. The answer depends on the input alone:
//! work is bounded by counting steps, not by a clock.

mod kept_lines;
pub mod moved;
pub mod pieces;
mod words;

#[cfg(test)]
mod tests;

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashSet, HashTable};

use self::kept_lines::kept_lines;
use self::pieces::LineNumbers;
use crate::timeline::LineEdit;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Merged {
    Clean(Vec<u8>),
    /// The edits touch, but both sides replace lines one for one and never disagree on a line.
    LineForLine(Vec<u8>),
    Conflict,
}

/// Applies the change from `base` to `theirs` to `ours`, which is what is on disk now.
pub fn merge(base: &[u8], ours: &[u8], theirs: &[u8]) -> Merged {
    if let Some(chosen) = choose(base, ours, theirs) {
        return Merged::Clean(chosen.to_vec());
    }
    if [base, ours, theirs].into_iter().any(is_binary) {
        return Merged::Conflict;
    }
    match merge_text([base, ours, theirs], |_| None) {
        Some(Outcome { text, line_for_line: false }) => Merged::Clean(text),
        Some(Outcome { text, line_for_line: true }) => Merged::LineForLine(text),
        None => Merged::Conflict,
    }
}

/// One of the three texts of a merge.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Side {
    Base,
    Ours,
    Theirs,
}

/// The most that it took to merge some texts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Settled {
    Cleanly,
    /// See [`Merged::LineForLine`].
    LineForLine,
    ByWords,
    BySide,
}

/// As [`merge`], for texts that are not binary. Lines that conflict are merged by their words, and
/// where that fails too, taken from `side`.
pub fn settle(texts: [&[u8]; 3], side: Side) -> (Vec<u8>, Settled) {
    let mut how = Settled::Cleanly;
    let outcome = merge_text(texts, |lines| {
        let merged = words::merge(lines);
        how = how.max(if merged.is_some() { Settled::ByWords } else { Settled::BySide });
        Some(merged.unwrap_or_else(|| lines[side as usize].to_vec()))
    });
    let Outcome { text, line_for_line } = outcome.unwrap_or_default();
    (text, if line_for_line { how.max(Settled::LineForLine) } else { how })
}

/// From the top down, with an unchanged line between any two.
pub fn line_edits(old: &[u8], new: &[u8]) -> Vec<LineEdit> {
    let [old, new] = pieces::split([old, new]);
    let numbers = LineNumbers::of(&old, &new);
    edits(&old, &new).iter().map(|edit| numbers.in_lines(edit)).collect()
}

/// The same for texts that are already split, into lines or anything else.
pub fn edits(old: &[&[u8]], new: &[&[u8]]) -> Vec<LineEdit> {
    let [old, new] = numbered([old, new]);
    diff(&old, &new)
}

pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.contains(&0)
}

/// Equal lines have equal numbers.
type Line = u32;

/// A line's number is the place where it first stands, counted through all the texts.
fn numbered<const N: usize>(texts: [&[&[u8]]; N]) -> [Vec<Line>; N] {
    let line_with = |number: &Line| {
        let mut at = *number as usize;
        for lines in texts {
            match lines.get(at) {
                Some(line) => return *line,
                None => at -= lines.len(),
            }
        }
        unreachable!("each number is a line's place")
    };
    let (hasher, mut known) =
        (DefaultHashBuilder::default(), HashTable::with_capacity(texts[0].len()));
    let (mut all, mut places) = ([const { Vec::<Line>::new() }; N], 0..);
    for (index, lines) in texts.into_iter().enumerate() {
        // Most lines go on as in the first text, and need no looking up.
        let (mut numbers, mut expected) = (Vec::with_capacity(lines.len()), 0);
        for (line, place) in lines.iter().zip(&mut places) {
            if all[0].get(expected).is_some() && texts[0][expected] == *line {
                numbers.push(all[0][expected]);
                expected += 1;
                continue;
            }
            let hash_of = |number: &Line| hasher.hash_one(line_with(number));
            let entry = known.entry(hasher.hash_one(line), |it| line_with(it) == *line, hash_of);
            let number = *entry.or_insert(place).get();
            numbers.push(number);
            expected = number as usize + 1;
        }
        all[index] = numbers;
    }
    all
}

#[derive(Default)]
struct Outcome {
    text: Vec<u8>,
    line_for_line: bool,
}

impl Outcome {
    fn add(&mut self, lines: &[&[u8]]) {
        lines.iter().for_each(|line| self.text.extend_from_slice(line));
    }
}

/// `otherwise` gets each place that conflicts, as it is in the three texts.
fn merge_text(
    texts: [&[u8]; 3],
    mut otherwise: impl FnMut([&[u8]; 3]) -> Option<Vec<u8>>,
) -> Option<Outcome> {
    let lines = pieces::split(texts);
    let numbers = numbered(lines.each_ref().map(Vec::as_slice));
    let mut changes = Vec::new();
    for side in [Side::Ours, Side::Theirs] {
        let own = diff(&numbers[0], &numbers[side as usize]);
        changes.extend(own.into_iter().map(|edit| (side as usize, edit)));
    }
    changes.sort_by_key(|(_, edit)| edit.old.start);

    let (mut outcome, mut done, mut rest) = (Outcome::default(), 0, changes.as_slice());
    outcome.text.reserve(texts[1].len().max(texts[2].len()));
    while let Some((_, first)) = rest.first() {
        let (mut region, mut count) = (first.old.clone(), 0);
        while let Some((_, next)) = rest.get(count).filter(|(_, it)| it.old.start <= region.end) {
            region.end = region.end.max(next.old.end);
            count += 1;
        }
        let touching;
        (touching, rest) = rest.split_at(count);
        outcome.add(&lines[0][done..region.start]);
        done = region.end;

        let [base, ours, theirs] = [0, 1, 2].map(|side| {
            let mut own = touching.iter().filter(|it| it.0 == side).map(|(_, edit)| edit);
            let Some((first, last)) = own.clone().next().zip(own.next_back()) else {
                return &lines[0][region.clone()];
            };
            let start = first.new.start - (first.old.start - region.start);
            &lines[side][start..last.new.end + (region.end - last.old.end)]
        });
        let is_one_for_one = |(side, edit): &(usize, LineEdit)| {
            is_one_for_one(&numbers[0][edit.old.clone()], &numbers[*side][edit.new.clone()])
        };
        let line_by_line = || {
            let line = |at: usize| choose(base[at], ours[at], theirs[at]);
            (0..base.len()).map(line).collect::<Option<Vec<_>>>()
        };
        if let Some(chosen) = choose(base, ours, theirs) {
            outcome.add(chosen);
        } else if let Some(chosen) =
            touching.iter().all(is_one_for_one).then(line_by_line).flatten()
        {
            outcome.line_for_line = true;
            outcome.add(&chosen);
        } else {
            let [base, ours, theirs] = [base, ours, theirs].map(|lines| lines.concat());
            outcome.text.extend(otherwise([&base, &ours, &theirs])?);
        }
    }
    outcome.add(&lines[0][done..]);
    Some(outcome)
}

/// A line that occurs in both may have shifted, and the equal lengths would be chance.
fn is_one_for_one(old: &[Line], new: &[Line]) -> bool {
    let lines: HashSet<_> = old.iter().collect();
    old.len() == new.len() && !new.iter().any(|line| lines.contains(line))
}

/// The side that has changed, unless both have and differ.
pub(super) fn choose<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == base { Some(theirs) } else { (theirs == base || theirs == ours).then_some(ours) }
}

fn diff(old: &[Line], new: &[Line]) -> Vec<LineEdit> {
    let (mut edits, mut from) = (Vec::new(), (0, 0));
    for kept in kept_lines(old, new).chain([(old.len(), new.len())]) {
        if from != kept {
            edits.push(LineEdit { old: from.0..kept.0, new: from.1..kept.1 });
        }
        from = (kept.0 + 1, kept.1 + 1);
    }
    edits
}
