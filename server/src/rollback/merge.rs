//! Three-way merge of lines, exact to the byte.
//!
//! Edits that touch conflict, as in git. Where repeated lines leave the place of an edit open,
//! it counts as touching every place where it could be. The answer depends on the input alone:
//! work is bounded by counting steps, not by a clock.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use bstr::ByteSlice;
use similar::{Algorithm, DiffTag};

/// Comparisons that one diff may take, on top of a few passes over the file. It allows for some
/// 6,000 moved or repeated lines; lines that only one side has cost nothing.
const MAX_STEPS: usize = 20_000_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Merged {
    Clean(Vec<u8>),
    /// The edits touch, but both sides replace lines one for one and never disagree on a line.
    LineForLine(Vec<u8>),
    Conflict,
}

/// Applies the change from `base` to `theirs` to `ours`, which is what is on disk now.
pub fn merge(base: &[u8], ours: &[u8], theirs: &[u8]) -> Merged {
    if ours == theirs || base == theirs {
        return Merged::Clean(ours.to_vec());
    }
    if base == ours {
        return Merged::Clean(theirs.to_vec());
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
    /// The part of the base within which the change could equally well lie.
    reach: Range<usize>,
    ours: bool,
}

fn merge_lines(base: &[Line], ours: &[Line], theirs: &[Line]) -> Option<Outcome> {
    let mut changes = diff(base, ours)?;
    changes.iter_mut().for_each(|change| change.ours = true);
    changes.extend(diff(base, theirs)?);
    changes.sort_by_key(|change| change.reach.start);

    let mut outcome = Outcome::default();
    let mut done = 0;
    let mut rest = changes.as_mut_slice();
    while let Some(first) = rest.first() {
        let mut region = first.reach.clone();
        let mut count = 0;
        while let Some(next) = rest.get(count).filter(|next| next.reach.start <= region.end) {
            region.end = region.end.max(next.reach.end);
            count += 1;
        }
        let (touching, later) = rest.split_at_mut(count);
        touching.sort_by_key(|change| change.old.start);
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
    let base = &base[region];
    if let Some(lines) = choose(base, &ours, &theirs) {
        outcome.lines.extend(lines);
        return Some(());
    }
    if changes.iter().any(|change| change.old.len() != change.new.len()) {
        return None;
    }
    outcome.line_for_line = true;
    for ((base, ours), theirs) in base.iter().zip(&ours).zip(&theirs) {
        outcome.lines.push(*choose(base, ours, theirs)?);
    }
    Some(())
}

fn choose<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == base { Some(theirs) } else { (theirs == base || theirs == ours).then_some(ours) }
}

/// `None` if it would take too long.
fn diff<'a>(base: &[Line], side: &'a [Line]) -> Option<Vec<Change<'a>>> {
    let mut changes = Vec::new();
    let (mut old, mut new) = (0, 0);
    for (old_end, new_end) in common_lines(base, side)?.chain([(base.len(), side.len())]) {
        if (old, new) != (old_end, new_end) {
            let (old, new) = (old..old_end, &side[new..new_end]);
            changes.push(Change { reach: old.clone(), old, new, ours: false });
        }
        (old, new) = (old_end + 1, new_end + 1);
    }
    // Stopping at the neighbours keeps this linear. Reaches that meet form one region anyway.
    for index in 0..changes.len() {
        let start = index.checked_sub(1).map_or(0, |before| changes[before].old.end);
        let end = changes.get(index + 1).map_or(base.len(), |after| after.old.start);
        changes[index].reach = reach(base, &changes[index], start..end);
    }
    Some(changes)
}

/// An insertion or a deletion can slide along lines that repeat its own.
fn reach(base: &[Line], change: &Change, bounds: Range<usize>) -> Range<usize> {
    let Change { old, new, .. } = change;
    let moved = match (old.is_empty(), new.is_empty()) {
        (true, _) => new,
        (_, true) => &base[old.clone()],
        _ => return old.clone(),
    };
    let above = base[bounds.start..old.start].iter().rev().zip(moved.iter().rev().cycle());
    let below = base[old.end..bounds.end].iter().zip(moved.iter().cycle());
    let up = above.take_while(|(line, moved)| line == moved).count();
    let down = below.take_while(|(line, moved)| line == moved).count();
    old.start - up..old.end + down
}

/// The positions, in `old` and in `new`, of the lines that stay.
fn common_lines(old: &[Line], new: &[Line]) -> Option<impl Iterator<Item = (usize, usize)>> {
    let shared = |lines: &[Line], other: &[Line]| -> (Vec<usize>, Vec<Line>) {
        let other: HashSet<_> = other.iter().collect();
        lines.iter().enumerate().filter(|(_, line)| other.contains(line)).unzip()
    };
    let ((old_at, old), (new_at, new)) = (shared(old, new), shared(new, old));
    if !is_affordable(&old, &new) {
        return None;
    }
    let operations = similar::capture_diff_slices(Algorithm::Myers, &old, &new).into_iter();
    let equal = operations.filter(|operation| operation.tag() == DiffTag::Equal);
    let pairs = equal.flat_map(|operation| operation.old_range().zip(operation.new_range()));
    Some(pairs.map(move |(old, new)| (old_at[old], new_at[new])))
}

/// Runs the search of Myers' algorithm only to count its steps, which `similar` cannot limit.
fn is_affordable(old: &[Line], new: &[Line]) -> bool {
    let budget = MAX_STEPS + 4 * (old.len() + new.len());
    let mut steps = 0;
    // How far into `old` each number of deletions gets, with one edit more in every round.
    let mut furthest: Vec<usize> = Vec::new();
    while steps <= budget {
        let edits = furthest.len();
        furthest.push(0);
        for deletions in (0..=edits).rev() {
            let by_deleting = deletions.checked_sub(1).map_or(0, |fewer| furthest[fewer] + 1);
            let mut x = furthest[deletions].max(by_deleting);
            let mut y = x + edits - 2 * deletions;
            while x < old.len() && y < new.len() && old[x] == new[y] {
                (x, y, steps) = (x + 1, y + 1, steps + 1);
            }
            if x >= old.len() && y >= new.len() {
                return true;
            }
            furthest[deletions] = x;
            steps += 1;
        }
    }
    false
}
