//! The diff that people read, count and blame by. The merge has a stricter one of its own.
//!
//! A few edits in a long text are found by counted steps, so a busy machine gives the same answer.
//! Only a stretch that has been rewritten can meet the deadline, and then counts as replaced.

use std::fmt::Write;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_deadline, group_diff_ops};
use turnback_engine::plan::merge;
use turnback_engine::plan::merge::pieces::{self, LineNumbers};
use turnback_engine::timeline::LineEdit;

/// After this a diff is still right, but no longer the shortest.
const DIFF_TIME: Duration = Duration::from_secs(1);

/// Two texts with more lines than this are first cut at those that every shortest diff keeps.
const MAX_LINES_AT_ONCE: usize = 4000;

/// The unchanged lines that a patch shows around each edit.
pub const CONTEXT: usize = 3;

pub struct Diff {
    /// From the top down. They cover both texts.
    pub parts: Vec<DiffOp>,
    /// It ended in time, so a line that it does not keep is really new.
    pub is_complete: bool,
}

impl Diff {
    pub fn of(old: &[&[u8]], new: &[&[u8]]) -> Self {
        Self::by(Algorithm::Myers, old, new)
    }

    pub fn by(algorithm: Algorithm, old: &[&[u8]], new: &[&[u8]]) -> Self {
        let stretches = changed_stretches(old, new);
        let (mut parts, mut done, deadline) = (Vec::new(), (0, 0), Instant::now() + DIFF_TIME);
        for LineEdit { old: gone, new: come } in stretches {
            keep(&mut parts, done, gone.start - done.0);
            done = (gone.end, come.end);
            for part in capture_diff_deadline(algorithm, old, gone, new, come, Some(deadline)) {
                match part {
                    DiffOp::Equal { old_index, new_index, len } => {
                        keep(&mut parts, (old_index, new_index), len)
                    }
                    _ => parts.push(part),
                }
            }
        }
        keep(&mut parts, done, old.len() - done.0);
        Self { parts, is_complete: Instant::now() < deadline }
    }

    pub fn edits(&self) -> impl Iterator<Item = &DiffOp> {
        self.parts.iter().filter(|part| part.tag() != DiffTag::Equal)
    }
}

/// The hunks of a unified diff.
pub fn unified(old: &[u8], new: &[u8]) -> String {
    let [old, new] = pieces::split([old, new]);
    let (numbers, mut patch) = (LineNumbers::of(&old, &new), String::new());
    for hunk in group_diff_ops(Diff::of(&old, &new).parts, CONTEXT) {
        let place = |part: &DiffOp| numbers.in_lines(&place_of(part));
        let in_lines = hunk.iter().map(place).map(|LineEdit { old, new }| DiffOp::Replace {
            old_index: old.start,
            old_len: old.len(),
            new_index: new.start,
            new_len: new.len(),
        });
        let _ = writeln!(patch, "{}", UnifiedHunkHeader::new(&Vec::from_iter(in_lines)));
        for change in hunk.iter().flat_map(|part| part.iter_changes(&old[..], &new[..])) {
            for line in change.value().lines_with_terminator() {
                let _ = write!(patch, "{}{}", change.tag(), line.to_str_lossy());
            }
            if !patch.ends_with('\n') {
                patch += "\n\\ No newline at end of file\n";
            }
        }
    }
    patch
}

/// How many lines are added, and how many removed.
pub fn count(old: &[u8], new: &[u8]) -> (u32, u32) {
    let [old, new] = pieces::split([old, new]);
    let (numbers, diff) = (LineNumbers::of(&old, &new), Diff::of(&old, &new));
    let edits = diff.edits().map(|part| numbers.in_lines(&place_of(part)));
    edits.fold((0, 0), |(added, removed), edit| {
        (added + edit.new.len() as u32, removed + edit.old.len() as u32)
    })
}

fn place_of(part: &DiffOp) -> LineEdit {
    LineEdit { old: part.old_range(), new: part.new_range() }
}

/// All lines outside them are the same in both texts.
fn changed_stretches(old: &[&[u8]], new: &[&[u8]]) -> Vec<LineEdit> {
    if old.len() + new.len() <= MAX_LINES_AT_ONCE {
        return vec![LineEdit { old: 0..old.len(), new: 0..new.len() }];
    }
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = ends.take_while(|(old, new)| old == new).count();
    let (old_end, new_end) = (old.len() - end, new.len() - end);
    if old_end + new_end - 2 * start <= MAX_LINES_AT_ONCE {
        return vec![LineEdit { old: start..old_end, new: start..new_end }];
    }
    let in_whole = |LineEdit { old, new }| LineEdit {
        old: start + old.start..start + old.end,
        new: start + new.start..start + new.end,
    };
    merge::edits(&old[start..old_end], &new[start..new_end]).into_iter().map(in_whole).collect()
}

/// Adds `count` unchanged lines, which begin at these places in the two texts.
fn keep(parts: &mut Vec<DiffOp>, (old_index, new_index): (usize, usize), count: usize) {
    match parts.last_mut() {
        Some(DiffOp::Equal { len, .. }) => *len += count,
        _ if count > 0 => parts.push(DiffOp::Equal { old_index, new_index, len: count }),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_far_apart_in_a_long_text_give_the_librarys_own_patch() {
        let line = |number: usize| {
            if number.is_multiple_of(3) { "}\n".into() } else { format!("{number}\n") }
        };
        let old = Vec::from_iter((0..3 * MAX_LINES_AT_ONCE).map(line));
        let mut new = old.clone();
        new.push("no ending".into());
        new.remove(11_000);
        new.insert(6000, "added\n".into());
        (new[1], new[5]) = ("one\n".into(), "five\n".into());
        let (old, new) = (old.concat(), new.concat());

        let expected = similar::TextDiff::from_lines(&old, &new).unified_diff().to_string();
        assert_eq!(unified(old.as_bytes(), new.as_bytes()), expected);
        assert_eq!(unified(old.as_bytes(), old.as_bytes()), "");
    }
}
