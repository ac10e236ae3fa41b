//! Finds an edit in a file by its recorded position and the lines around it.

use std::ops::RangeInclusive;

use bstr::ByteSlice;

use super::indentation::{self, Draft, as_shown};
use super::{CHANGED_SINCE, INCONSISTENT, SEVERAL_PLACES};
use crate::timeline::{Edit, Hunk};

/// `text` with the edit taken out. Hunks that are visibly undone already are left as they are.
pub fn reverse(edit: &Edit, text: &[u8]) -> Result<Vec<u8>, &'static str> {
    let lines: Vec<_> = text.lines_with_terminator().collect();
    let shown: Vec<_> = lines.iter().map(|line| show(line, edit.exact)).collect();
    let mut draft = Draft::default();
    let (mut done, mut shift) = (0, 0);
    for hunk in &edit.hunks {
        let patch = Patch::read(hunk, edit.exact)?;
        let recorded = hunk.new_start.saturating_sub(1);
        let expected = recorded.saturating_add_signed(shift);
        let found = patch.locate(&shown, expected)?;
        shift = (found.start as isize).saturating_sub_unsigned(recorded);
        if found.undone {
            let [old, new] = [Mark::Removed, Mark::Added].map(|side| patch.side(side).len());
            shift = shift.saturating_add_unsigned(old).saturating_sub_unsigned(new);
            continue;
        }
        let first = found.start + patch.leading;
        draft.push(&lines.get(done..first).ok_or(SEVERAL_PLACES)?.concat());
        done = first;
        for (mark, line) in &patch.lines[patch.leading..patch.lines.len() - patch.trailing] {
            let start = draft.shown.len();
            match mark {
                Mark::Context => draft.push(lines[done]),
                Mark::Removed => draft.push(line),
                Mark::Added => {}
            }
            if *mark != Mark::Context {
                draft.changed.push(start..draft.shown.len());
            }
            done += usize::from(*mark != Mark::Removed);
        }
    }
    draft.push(&lines[done..].concat());
    if edit.exact {
        return Ok(draft.text);
    }
    indentation::restore(draft, &edit.replacements, text)
}

/// `original` after the hunks, whose added lines may show tabs as spaces.
pub fn apply(hunks: &[Hunk], original: &[u8]) -> Result<Vec<u8>, &'static str> {
    let lines: Vec<_> = original.lines_with_terminator().collect();
    let mut text = Vec::new();
    let mut done = 0;
    for hunk in hunks {
        let first = hunk.old_start.saturating_sub(1);
        text.extend(lines.get(done..first).ok_or(INCONSISTENT)?.concat());
        done = first;
        for (mark, line) in Patch::read(hunk, false)?.lines {
            if mark == Mark::Added {
                text.extend(line);
                continue;
            }
            let real = lines.get(done).filter(|real| as_shown(real) == line).ok_or(INCONSISTENT)?;
            if mark == Mark::Context {
                text.extend(*real);
            }
            done += 1;
        }
    }
    text.extend(lines[done..].concat());
    Ok(text)
}

fn show(line: &[u8], exact: bool) -> Vec<u8> {
    if exact { line.into() } else { as_shown(line) }
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Context,
    Removed,
    Added,
}

struct Patch {
    /// With their `\n`.
    lines: Vec<(Mark, Vec<u8>)>,
    /// How many lines of context there are at each end.
    leading: usize,
    trailing: usize,
    exact: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct Found {
    /// The line at which the hunk's context starts.
    start: usize,
    undone: bool,
}

impl Patch {
    fn read(hunk: &Hunk, exact: bool) -> Result<Self, &'static str> {
        let mut lines: Vec<(Mark, Vec<u8>)> = Vec::new();
        for line in &hunk.lines {
            let (mark, text) = match line.as_bytes() {
                [b' ', text @ ..] => (Mark::Context, text),
                [b'-', text @ ..] => (Mark::Removed, text),
                [b'+', text @ ..] => (Mark::Added, text),
                [b'\\', ..] => {
                    lines.last_mut().ok_or(INCONSISTENT)?.1.pop();
                    continue;
                }
                _ => return Err(INCONSISTENT),
            };
            let text = text.strip_suffix(b"\r").filter(|_| !exact).unwrap_or(text);
            lines.push((mark, show(&[text, b"\n"].concat(), exact)));
        }
        let changed = |(mark, _): &(Mark, Vec<u8>)| *mark != Mark::Context;
        let leading = lines.iter().position(changed).ok_or(INCONSISTENT)?;
        let trailing = lines.iter().rev().position(changed).ok_or(INCONSISTENT)?;
        Ok(Self { lines, leading, trailing, exact })
    }

    fn side(&self, side: Mark) -> Vec<&[u8]> {
        let lines = self.lines.iter().filter(|(mark, _)| [Mark::Context, side].contains(mark));
        lines.map(|(_, line)| line.as_slice()).collect()
    }

    /// The recorded position decides among equal places. Anywhere else the place must be the
    /// only one, and the person may have changed the outer context on one side.
    fn locate(&self, file: &[Vec<u8>], expected: usize) -> Result<Found, &'static str> {
        match self.matches(file, expected..=expected, 0, 0)[..] {
            [found] => return Ok(found),
            // With little context, added lines often begin like the lines after them.
            [found, _] if self.exact && self.lines.len() == self.side(Mark::Added).len() => {
                return Ok(found);
            }
            _ => {}
        }
        let mut near = self.matches(file, 0..=file.len(), self.leading.saturating_sub(1), 0);
        near.extend(self.matches(file, 0..=file.len(), 0, self.trailing.saturating_sub(1)));
        match near.split_first() {
            None => Err(CHANGED_SINCE),
            Some((found, others)) if others.iter().all(|other| other == found) => Ok(*found),
            Some(_) => Err(SEVERAL_PLACES),
        }
    }

    /// Every place that holds one side of the hunk, but for some lines at its ends.
    fn matches(
        &self,
        file: &[Vec<u8>],
        starts: RangeInclusive<usize>,
        skip_first: usize,
        skip_last: usize,
    ) -> Vec<Found> {
        let mut found = Vec::new();
        for (side, undone) in [(Mark::Added, false), (Mark::Removed, true)] {
            let side = self.side(side);
            let wanted = &side[skip_first..side.len() - skip_last];
            for start in starts.clone().take_while(|&start| start <= file.len()) {
                let at = start + skip_first;
                let end = at + wanted.len();
                // A hunk without context at one end was made at that end of the file.
                let anchored =
                    (self.leading > 0 || at == 0) && (self.trailing > 0 || end == file.len());
                if anchored && file.get(at..end).is_some_and(|lines| lines == wanted) {
                    found.push(Found { start, undone });
                }
            }
        }
        found
    }
}
