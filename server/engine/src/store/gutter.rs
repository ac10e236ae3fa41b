//! The line numbers that a file tool puts before the lines that it shows.
//!
//! They take a fifth of such a text's compressed size, so it is stored without them. Putting them
//! back gives the same bytes. This is part of the store's format.

use std::io::Write;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

/// What may stand between a number and its line.
const SEPARATORS: [&str; 4] = ["\t", "→", ": ", "| "];

/// Fewer lines are not worth it, and may be no listing at all.
const FEWEST_LINES: u32 = 8;

/// No tool pads a number further.
const MAX_WIDTH: usize = 16;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Gutter {
    first: u32,
    lines: u32,
    /// Shorter numbers have spaces before them.
    width: u8,
    /// One of [`SEPARATORS`].
    separator: u8,
}

/// A text that begins with numbered lines.
pub struct Listing {
    pub gutter: Gutter,
    /// All of the text but the gutter.
    pub bare: Vec<u8>,
    /// How much of `bare` had numbers. An agent may add remarks of its own.
    pub listed_bytes: usize,
}

impl Listing {
    pub fn of(text: &[u8]) -> Option<Self> {
        let mut gutter = Gutter::of_first_line(text)?;
        let (mut bare, mut rest) = (Vec::with_capacity(text.len()), text);
        while let Some(line) = gutter.strip_next(rest) {
            let end = line.find_byte(b'\n').map_or(line.len(), |at| at + 1);
            bare.extend_from_slice(&line[..end]);
            rest = &line[end..];
            gutter.lines += 1;
        }
        let listed_bytes = bare.len();
        bare.extend_from_slice(rest);
        (gutter.lines >= FEWEST_LINES).then_some(Self { gutter, bare, listed_bytes })
    }
}

impl Gutter {
    /// `None` if `bare` has too few lines.
    pub fn restore(self, mut bare: &[u8]) -> Option<Vec<u8>> {
        let (separator, width) = (SEPARATORS.get(usize::from(self.separator))?, self.width.into());
        let mut text = Vec::with_capacity(bare.len() + bare.len() / 4);
        for line in 0..self.lines {
            let end = bare.find_byte(b'\n').map(|at| at + 1);
            let end = end.or((line + 1 == self.lines).then_some(bare.len()))?;
            write!(text, "{:width$}", self.first.checked_add(line)?).ok()?;
            text.extend_from_slice(separator.as_bytes());
            text.extend_from_slice(&bare[..end]);
            bare = &bare[end..];
        }
        text.extend_from_slice(bare);
        Some(text)
    }

    fn of_first_line(text: &[u8]) -> Option<Self> {
        let (first, length) = padded_number(text)?;
        let separator = SEPARATORS.iter().position(|it| text[length..].starts_with_str(it))?;
        let width = if text.starts_with(b" ") { length } else { 0 };
        Some(Self { first, lines: 0, width: width as u8, separator: separator as u8 })
    }

    /// The text after the label of the next line, if it begins with that label.
    fn strip_next(self, text: &[u8]) -> Option<&[u8]> {
        let (number, length) = padded_number(text)?;
        let digits = number.checked_ilog10().unwrap_or(0) as usize + 1;
        let fits = Some(number) == self.first.checked_add(self.lines)
            && length == digits.max(self.width.into())
            && text[..length - digits].iter().all(|&byte| byte == b' ');
        let separator = SEPARATORS[usize::from(self.separator)];
        text[length..].strip_prefix(separator.as_bytes()).filter(|_| fits)
    }
}

/// The number that a text begins with, and its length with the spaces before it.
fn padded_number(text: &[u8]) -> Option<(u32, usize)> {
    let text = &text[..text.len().min(MAX_WIDTH)];
    let spaces = text.iter().take_while(|&&byte| byte == b' ').count();
    let (mut number, mut length) = (0_u32, spaces);
    for digit in text[spaces..].iter().take_while(|byte| byte.is_ascii_digit()) {
        number = number.checked_mul(10)?.checked_add(u32::from(digit - b'0'))?;
        length += 1;
    }
    (length > spaces).then_some((number, length))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_listing_comes_back_byte_for_byte() {
        let (mut random, mut listings) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..3000 {
            let (first, width) = (random.u32(0..120), random.usize(0..7));
            let separator = random.choice(SEPARATORS).unwrap();
            let line = |number| {
                format!("{number:width$}{separator}{}\n", "7 ".repeat(number as usize % 3))
            };
            let mut text = String::from_iter((first..first + 12).map(line)).into_bytes();
            for _ in 0..random.usize(0..3) {
                let at = random.usize(..text.len());
                text.splice(at..at + random.usize(0..2), random.choice(*b" 0\n\rx"));
            }
            text.truncate(text.len() - random.usize(0..3));
            if let Some(Listing { gutter, bare, .. }) = Listing::of(&text) {
                assert_eq!(gutter.restore(&bare).unwrap().as_bstr(), text.as_bstr());
                listings += 1;
            }
        }
        assert!(listings > 1000);
    }
}
