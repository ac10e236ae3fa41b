//! Splits long texts that differ little, without a look at each of the lines that they share.
//!
//! A piece is a line, or the whole middle of a long stretch that all the texts have. The shortest
//! diffs of the pieces are exactly those of the lines, for this reason. Say that `most` edits suffice.
//! No shortest diff then pairs a line with one that is over `2 * most` lines from its own place in the
//! stretch. So where a margin of the stretch has over `5 * most` lines that it holds only once, a diff
//! must keep one of them in place, or make too many edits. With such a margin at each end, every
//! shortest diff keeps all that lies between them.

use std::ops::Range;

use bstr::ByteSlice;
use hashbrown::HashMap;

use crate::timeline::LineEdit;

/// A shorter text is split into its lines.
const MIN_BYTES: usize = 16 << 10;

/// After a difference, this much of the first text is looked for in the others, at each of these distances.
const PROBE_BYTES: usize = 128;
const PROBE_DISTANCES: [usize; 3] = [64, 2 << 10, 64 << 10];

/// With more, the margins would leave no middle.
const MAX_STRETCHES: usize = 500;

/// Whole lines that all the texts have.
struct Stretch<const N: usize> {
    starts: [usize; N],
    bytes: usize,
}

pub fn split<const N: usize>(texts: [&[u8]; N]) -> [Vec<&[u8]>; N] {
    let stretches = if texts[0].len() < MIN_BYTES { Vec::new() } else { common_stretches(texts) };
    let most = if stretches.is_empty() { 0 } else { lines_outside(texts, &stretches) };
    let (mut pieces, mut done) = ([const { Vec::new() }; N], [0; N]);
    for Stretch { starts, bytes } in stretches {
        let Some(middle) = middle(&texts[0][starts[0]..][..bytes], most) else { continue };
        for (index, text) in texts.into_iter().enumerate() {
            let [start, end] = [middle.start, middle.end].map(|at| starts[index] + at);
            pieces[index].extend(text[done[index]..start].lines_with_terminator());
            pieces[index].push(&text[start..end]);
            done[index] = end;
        }
    }
    for (index, text) in texts.into_iter().enumerate() {
        pieces[index].extend(text[done[index]..].lines_with_terminator());
    }
    pieces
}

/// Where each of two texts' pieces begins, in lines.
pub struct LineNumbers([Vec<usize>; 2]);

impl LineNumbers {
    pub fn of(old: &[&[u8]], new: &[&[u8]]) -> Self {
        Self([old, new].map(|pieces| {
            let ends = pieces.iter().scan(0, |lines, piece| {
                *lines += count_lines(piece);
                Some(*lines)
            });
            [0].into_iter().chain(ends).collect()
        }))
    }

    /// The lines that an edit of pieces covers.
    pub fn in_lines(&self, LineEdit { old, new }: &LineEdit) -> LineEdit {
        let [of_old, of_new] = &self.0;
        LineEdit {
            old: of_old[old.start]..of_old[old.end],
            new: of_new[new.start]..of_new[new.end],
        }
    }
}

/// From the top down. They need not be the longest, nor all.
fn common_stretches<const N: usize>(texts: [&[u8]; N]) -> Vec<Stretch<N>> {
    let (mut stretches, mut starts) = (Vec::new(), [0; N]);
    while stretches.len() < MAX_STRETCHES {
        let rests: [_; N] = std::array::from_fn(|index| &texts[index][starts[index]..]);
        let common = rests[1..].iter().fold(rests[0], |common, rest| common_start(common, rest));
        let bytes = common.rfind_byte(b'\n').map_or(0, |end| end + 1);
        stretches.push(Stretch { starts, bytes });
        let Some(gaps) = gaps_until_same(rests.map(|rest| &rest[bytes..])) else { break };
        starts = std::array::from_fn(|index| starts[index] + bytes + gaps[index]);
    }
    stretches
}

/// How many bytes of each text come before a line from which they all go on alike.
fn gaps_until_same<const N: usize>(texts: [&[u8]; N]) -> Option<[usize; N]> {
    let probed = PROBE_DISTANCES.into_iter().find_map(|distance| {
        let start = distance + texts[0].get(distance..)?.find_byte(b'\n')?;
        let probe = texts[0].get(start..start + PROBE_BYTES)?;
        let mut ends = [start + 1; N];
        for (end, text) in ends.iter_mut().zip(texts).skip(1) {
            *end = 1 + text[..text.len().min(2 * start + (4 << 10))].find(probe)?;
        }
        Some(ends)
    });
    // The texts may be alike from well before that place, and near their ends nothing is probed.
    let ends = probed.unwrap_or(texts.map(<[u8]>::len));
    let before: [_; N] = std::array::from_fn(|index| &texts[index][..ends[index]]);
    let common = before[1..].iter().fold(before[0], |common, text| {
        let pairs = common.iter().rev().zip(text.iter().rev());
        &common[common.len() - pairs.take_while(|(one, other)| one == other).count()..]
    });
    let whole_lines = common[1 + common.find_byte(b'\n')?..].len();
    Some(ends.map(|end| end - whole_lines))
}

fn common_start<'a>(one: &'a [u8], other: &[u8]) -> &'a [u8] {
    const BLOCK: usize = 1024;
    let blocks = one.chunks_exact(BLOCK).zip(other.chunks_exact(BLOCK));
    let start = BLOCK * blocks.take_while(|(one, other)| one == other).count();
    let bytes = one[start..].iter().zip(&other[start..]);
    &one[..start + bytes.take_while(|(one, other)| one == other).count()]
}

/// In all the texts together. So many edits turn any of them into any other.
fn lines_outside<const N: usize>(texts: [&[u8]; N], stretches: &[Stretch<N>]) -> usize {
    let outside = |(index, text): (usize, &[u8])| {
        let starts = [0].into_iter().chain(stretches.iter().map(|it| it.starts[index] + it.bytes));
        let ends = stretches.iter().map(|it| it.starts[index]).chain([text.len()]);
        starts.zip(ends).map(|(start, end)| count_lines(&text[start..end])).sum::<usize>()
    };
    texts.into_iter().enumerate().map(outside).sum()
}

/// The bytes between the margins. `None` if it is too short, or its lines repeat too much.
fn middle(stretch: &[u8], most_edits: usize) -> Option<Range<usize>> {
    let margin = 16 * most_edits + 16;
    // A line has at least one byte.
    let (top, bottom) =
        stretch.split_at_checked(stretch.len() / 2).filter(|it| it.0.len() > margin)?;
    let start = 1 + top.find_iter("\n").nth(margin)?;
    let end = 1 + top.len() + bottom.rfind_iter("\n").nth(margin)?;
    let holds_in_place = |margin: &[u8]| {
        let mut is_single = HashMap::new();
        for line in margin.lines_with_terminator() {
            is_single.entry(line).and_modify(|it| *it = false).or_insert(true);
        }
        is_single.values().filter(|it| **it).count() > 5 * most_edits
    };
    (holds_in_place(&stretch[..start]) && holds_in_place(&stretch[end..])).then_some(start..end)
}

fn count_lines(text: &[u8]) -> usize {
    // Counting in bytes lets the processor take many at a time.
    let in_block = |block: &[u8]| block.iter().map(|&byte| u8::from(byte == b'\n')).sum::<u8>();
    let ended: usize = text.chunks(128).map(|block| usize::from(in_block(block))).sum();
    ended + usize::from(text.last().is_some_and(|&byte| byte != b'\n'))
}

#[cfg(test)]
mod tests {
    use super::super::{edits, line_edits};
    use super::*;

    #[test]
    fn the_pieces_give_the_same_edits_as_the_lines() {
        let (mut random, mut joined) = (fastrand::Rng::with_seed(1), 0);
        for case in 0..60 {
            // Runs of one line or of two in turn, in which an edit's place is open.
            let mut old = Vec::new();
            while old.len() < 2500 {
                let (first, period) =
                    (old.len(), [1, 2, usize::MAX, usize::MAX][random.usize(..4)]);
                let length = random.usize(1..[20, 300, 1500][case % 3]);
                old.extend((0..length).map(|at| format!("line {}\n", first + at % period)));
            }
            let mut new = old.clone();
            for _ in 0..random.usize(1..4) {
                let [at, other] = [(); 2].map(|()| random.usize(..new.len()));
                match random.u8(..5) {
                    0 => drop(new.remove(at)),
                    1 => new.insert(at, new[at].clone()),
                    2 => new.swap(at, other),
                    3 => new.push("no ending".into()),
                    _ => new[at] = "new\n".into(),
                }
            }
            let texts = [old.concat(), new.concat()];
            let texts = texts.each_ref().map(String::as_bytes);
            let [old, new] = texts.map(|text| Vec::from_iter(text.lines_with_terminator()));

            assert_eq!(split(texts).map(|pieces| pieces.concat()), texts, "{case}");
            assert_eq!(line_edits(texts[0], texts[1]), edits(&old, &new), "{case}");
            joined += usize::from(split(texts)[0].len() < old.len());
        }
        assert!(joined > 20, "{joined}");
    }
}
