//! Finds lines that a merge should have taken out, and that have been moved elsewhere in the file.
//!
//! To a merge, a block that was cut and pasted is one that is gone already, and some new lines.

use bstr::ByteSlice;
use hashbrown::HashMap;

use super::{edits, is_binary, pieces};

/// A shorter line may well be there by chance.
const TELLING_BYTES: usize = 8;

/// A block's telling lines must have this many bytes together.
const BLOCK_BYTES: usize = 24;

#[derive(Debug, PartialEq)]
pub enum Moved {
    Nothing,
    /// The merged text without the blocks, which were moved as they were.
    Whole(Vec<u8>),
    /// A block has been edited too, or cannot be told from other lines.
    InPart,
}

/// `merged` is `ours` with the change from `base` to `theirs`.
pub fn find([base, ours, theirs]: [&[u8]; 3], merged: &[u8]) -> Moved {
    if [base, ours, theirs].into_iter().any(is_binary) {
        return Moved::Nothing;
    }
    let texts = [base, ours, theirs, merged];
    let pieces = pieces::split(texts);
    let (base, going) = (&pieces[0], edits(&pieces[2], &pieces[0]));
    // How often each text has each of the lines that are to go.
    let count = |texts: &[Vec<&[u8]>; 4]| {
        let lines = going.iter().flat_map(|edit| &base[edit.new.clone()]);
        let mut counts = HashMap::<_, _>::from_iter(lines.map(|line| (line.trim(), [0_usize; 4])));
        for (index, lines) in texts.iter().enumerate() {
            for line in lines {
                counts.get_mut(line.trim()).into_iter().for_each(|count| count[index] += 1);
            }
        }
        counts
    };
    // A line that the person has copied is there more often than before.
    let has_moved = |&[in_base, in_ours, in_theirs, in_merged]: &[usize; 4]| {
        in_merged > in_theirs && in_ours <= in_base
    };
    // The lines that all four share make no difference to that.
    if !count(&pieces).values().any(has_moved) {
        return Moved::Nothing;
    }
    let lines = texts.map(|text| Vec::from_iter(text.lines_with_terminator()));
    let counts = count(&lines);
    let is_moved = |line: &[u8]| has_moved(&counts[line]);
    let [.., mut merged] = lines;
    let length = merged.len();
    for edit in &going {
        let block: Vec<_> = base[edit.new.clone()].iter().map(|line| line.trim()).collect();
        let telling =
            block.iter().filter(|line| line.len() >= TELLING_BYTES && counts[*line][2] == 0);
        let all: usize = telling.clone().map(|line| line.len()).sum();
        let moved: usize = telling.filter(|line| is_moved(line)).map(|line| line.len()).sum();
        if moved < BLOCK_BYTES || 2 * moved < all {
            continue;
        }
        let is_text = |line: &&[u8]| !line.is_empty();
        let (first, last) = (block.iter().position(is_text), block.iter().rposition(is_text));
        let without_blanks = &block[first.unwrap_or(0)..=last.unwrap_or(0)];
        let place = [&block[..], without_blanks].into_iter().find_map(|block| {
            let is_it =
                |window: &[&[u8]]| window.iter().map(|it| it.trim()).eq(block.iter().copied());
            let mut places = merged.windows(block.len()).enumerate().filter(|(_, it)| is_it(it));
            let (start, _) = places.next()?;
            places.next().is_none().then_some(start..start + block.len())
        });
        match place.filter(|_| edit.old.is_empty()) {
            Some(place) => drop(merged.drain(place)),
            None => return Moved::InPart,
        }
    }
    if merged.len() == length { Moved::Nothing } else { Moved::Whole(merged.concat()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter stands for a line that tells, and a digit for one that is too short to.
    fn text(letters: &str) -> Vec<u8> {
        let line =
            |it: char| format!("{}\n", it.to_string().repeat(if it.is_numeric() { 1 } else { 16 }));
        letters.chars().map(line).collect::<String>().into()
    }

    #[test]
    fn a_pasted_block_goes_if_it_is_whole() {
        for (base, ours, merged, expected) in [
            ("aXYbcd", "abcdXY", "abcdXY", Moved::Whole(text("abcd"))),
            ("aX1Ybcd", "abcmX1Yd", "abcmX1Yd", Moved::Whole(text("abcmd"))),
            ("aXYZbcd", "abcdXmYZ", "abcdXmYZ", Moved::InPart),
            // Deleted, copied, and too little to tell.
            ("aXYbcd", "abcdm", "abcdm", Moved::Nothing),
            ("aXYbcd", "aXYbcdXY", "abcdXY", Moved::Nothing),
            ("a12bcd", "abcd12", "abcd12", Moved::Nothing),
        ] {
            assert_eq!(
                find([&text(base), &text(ours), &text("abcd")], &text(merged)),
                expected,
                "{ours}"
            );
        }
    }
}
