//! Three-way merge of lines, exact to the byte.
//!
//! Edits that touch conflict, as in git. Where repeated lines leave the place of an edit open,
//! it counts as touching every place where it could be. The answer depends on the input alone:
//! work is bounded by counting steps, not by a clock.

mod kept_lines;

#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use bstr::ByteSlice;

use self::kept_lines::kept_lines;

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
    let mut numbers = HashMap::new();
    let mut lines = Vec::new();
    let [base, ours, theirs] = [base, ours, theirs].map(|text| {
        let number = |line| {
            *numbers.entry(line).or_insert_with(|| {
                lines.push(line);
                lines.len() - 1
            })
        };
        text.lines_with_terminator().map(number).collect::<Vec<_>>()
    });
    let Some(outcome) = merge_lines(&base, &ours, &theirs) else { return Merged::Conflict };
    let bytes = bstr::concat(outcome.lines.iter().map(|&number| lines[number]));
    if outcome.line_for_line { Merged::LineForLine(bytes) } else { Merged::Clean(bytes) }
}

pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.contains(&0)
}

/// Equal lines have equal numbers.
type Line = usize;

#[derive(Default)]
struct Outcome {
    lines: Vec<Line>,
    line_for_line: bool,
}

/// One side's replacement of some lines of the base.
struct Change<'a> {
    old: Range<usize>,
    new: &'a [Line],
    ours: bool,
}

fn merge_lines(base: &[Line], ours: &[Line], theirs: &[Line]) -> Option<Outcome> {
    let mut changes = diff(base, ours, true)?;
    changes.extend(diff(base, theirs, false)?);
    changes.sort_by_key(|change| change.old.start);

    let mut outcome = Outcome::default();
    let mut done = 0;
    let mut rest = changes.as_slice();
    while let Some(first) = rest.first() {
        let mut region = first.old.clone();
        let mut count = 0;
        while let Some(next) = rest.get(count).filter(|next| next.old.start <= region.end) {
            region.end = region.end.max(next.old.end);
            count += 1;
        }
        let (touching, later) = rest.split_at(count);
        outcome.lines.extend(&base[done..region.start]);
        done = region.end;
        merge_region(base, region, touching, &mut outcome)?;
        rest = later;
    }
    outcome.lines.extend(&base[done..]);
    Some(outcome)
}

fn merge_region(
    base: &[Line],
    region: Range<usize>,
    changes: &[Change],
    outcome: &mut Outcome,
) -> Option<()> {
    let [ours, theirs] = [true, false].map(|ours| {
        let mut lines = Vec::new();
        let mut done = region.start;
        for change in changes.iter().filter(|change| change.ours == ours) {
            lines.extend(&base[done..change.old.start]);
            lines.extend(change.new);
            done = change.old.end;
        }
        lines.extend(&base[done..region.end]);
        lines
    });
    let one_for_one =
        changes.iter().all(|change| is_one_for_one(&base[change.old.clone()], change.new));
    let base = &base[region];
    if let Some(lines) = choose(base, &ours, &theirs) {
        outcome.lines.extend(lines);
        return Some(());
    }

    if !one_for_one {
        return None;
    }
    outcome.line_for_line = true;
    for ((base, ours), theirs) in base.iter().zip(&ours).zip(&theirs) {
        outcome.lines.push(*choose(base, ours, theirs)?);
    }
    Some(())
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

/// `None` if it would take too long.
fn diff<'a>(base: &[Line], side: &'a [Line], ours: bool) -> Option<Vec<Change<'a>>> {
    let mut changes = Vec::new();
    let (mut old, mut new) = (0, 0);
    for (old_end, new_end) in kept_lines(base, side)?.into_iter().chain([(base.len(), side.len())])
    {
        if (old, new) != (old_end, new_end) {
            changes.push(Change { old: old..old_end, new: &side[new..new_end], ours });
        }
        (old, new) = (old_end + 1, new_end + 1);
    }
    Some(changes)
}
