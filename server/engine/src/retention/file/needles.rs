//! Finds any of many texts, in little more memory than they take themselves.
//!
//! An automaton needs about eighty bytes for each of theirs, which is too much for a table's rows.
//! Here they are sorted, and a filter on their first bytes passes over nearly every place.

use std::ops::Range;

/// A needle has at least this many bytes.
pub const MIN_BYTES: usize = 4;

const FILTER_BITS_PER_NEEDLE: usize = 256;

pub struct Needles {
    sorted: Vec<Box<[u8]>>,
    /// Of eight bytes, it keeps as many as the shortest needle has.
    start_mask: u64,
    /// The bit for each needle's start is set. Its length is a power of two.
    filter: Vec<u64>,
}

impl Needles {
    pub fn new(texts: impl IntoIterator<Item = String>) -> Self {
        let mut sorted =
            Vec::from_iter(texts.into_iter().map(|it| it.into_bytes().into_boxed_slice()));
        sorted.sort_unstable();
        let shortest = sorted.iter().map(|it| it.len()).min().unwrap_or(0).clamp(1, 8);
        let words = (sorted.len() * FILTER_BITS_PER_NEEDLE / 64).max(1024).next_power_of_two();
        let mut needles =
            Self { sorted, start_mask: u64::MAX >> (64 - 8 * shortest), filter: vec![0; words] };
        for index in 0..needles.sorted.len() {
            let (word, bit) = needles.place_in_filter(&needles.sorted[index]);
            needles.filter[word] |= bit;
        }
        needles
    }

    pub fn is_empty(&self) -> bool {
        self.sorted.is_empty()
    }

    pub fn are_in(&self, text: &[u8]) -> bool {
        self.find(text).next().is_some()
    }

    /// From left to right, the longest at each place, and none inside another.
    pub fn find<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        let mut from = if self.is_empty() { text.len() } else { 0 };
        std::iter::from_fn(move || {
            let found = (from..text.len()).find_map(|start| {
                let (word, bit) = self.place_in_filter(&text[start..]);
                if self.filter[word] & bit == 0 {
                    return None;
                }
                Some(start..start + self.longest_at_start(&text[start..])?)
            })?;
            from = found.end;
            Some(found)
        })
    }

    /// The length of the longest needle that `text` begins with.
    fn longest_at_start(&self, mut text: &[u8]) -> Option<usize> {
        while text.len() >= MIN_BYTES {
            let before = self.sorted[..self.sorted.partition_point(|it| **it <= *text)].last()?;
            if text.starts_with(before) {
                return Some(before.len());
            }
            // A needle that fits sorts before this one, and so is a beginning of both.
            text = &text[..before.iter().zip(text).take_while(|(one, other)| one == other).count()];
        }
        None
    }

    fn place_in_filter(&self, text: &[u8]) -> (usize, u64) {
        let start = text
            .first_chunk()
            .copied()
            .unwrap_or_else(|| std::array::from_fn(|index| text.get(index).copied().unwrap_or(0)));
        // Fibonacci hashing, whose upper half is well mixed.
        let hash =
            (u64::from_le_bytes(start) & self.start_mask).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let bit = (hash >> (64 - 6 - self.filter.len().ilog2())) as usize;
        (bit / 64, 1 << (bit % 64))
    }
}

#[cfg(test)]
mod tests {
    use aho_corasick::{AhoCorasick, MatchKind};

    use super::*;

    #[test]
    fn it_finds_what_an_automaton_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in 0..200 {
            let mut text = |lengths: Range<usize>| -> String {
                (0..random.usize(lengths)).map(|_| random.char('a'..='b')).collect()
            };
            let texts = Vec::from_iter((0..count % 40).map(|_| text(MIN_BYTES + count % 7..14)));
            let haystack = text(0..300);
            let automaton = AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostLongest)
                .build(&texts)
                .unwrap();

            let expected = Vec::from_iter(automaton.find_iter(&haystack).map(|it| it.range()));
            assert_eq!(Vec::from_iter(Needles::new(texts).find(haystack.as_bytes())), expected);
        }
    }
}
