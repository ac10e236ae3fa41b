//! Splits text into what a search can find. The index, a query and a highlight all go by this.
//!
//! `parseHTTPHeader`, `parse_http_header` and `parse http header` have the same three parts. In a
//! script without spaces, each character is a part. Case, accents and width make no difference.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A longer part, such as a hash, is known by its start.
const MAX_PART_BYTES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Upper,
    Lower,
    Digit,
    /// A part of its own.
    Single,
    /// It belongs to the character before it.
    Mark,
    Gap,
}

/// Calls `found` with each part, and whether it goes on from the part before within one word.
fn parts(text: &str, mut found: impl FnMut(Range<usize>, bool)) {
    let mut characters = text.char_indices().map(|(at, it)| (at, class(it))).peekable();
    let (mut start, mut previous, mut goes_on) = (0, Class::Gap, false);
    while let Some((at, class)) = characters.next() {
        let is_hump = match (previous, class) {
            (_, Class::Mark) => continue,
            (Class::Gap | Class::Single, _) | (_, Class::Gap | Class::Single) => false,
            (Class::Lower | Class::Digit, Class::Upper) => true,
            (Class::Upper, Class::Upper)
                if characters.peek().is_some_and(|(_, next)| *next == Class::Lower) =>
            {
                true
            }
            _ => {
                previous = class;
                continue;
            }
        };
        if previous != Class::Gap {
            found(start..at, goes_on);
        }
        (start, previous, goes_on) = (at, class, is_hump);
    }
    if previous != Class::Gap {
        found(start..text.len(), goes_on);
    }
}

/// The words that have several parts, so that `parseheader` finds `parseHeader`.
pub fn compounds(parts: &[(Range<usize>, bool)]) -> impl Iterator<Item = Range<usize>> {
    let words = parts.chunk_by(|_, (_, goes_on)| *goes_on).filter(|word| word.len() > 1);
    words.map(|word| word[0].0.start..word[word.len() - 1].0.end)
}

pub fn split(text: &str) -> Vec<(Range<usize>, bool)> {
    let mut all = Vec::new();
    parts(text, |part, goes_on| all.push((part, goes_on)));
    all
}

/// Appends the form in which a part is indexed. It has no ASCII but letters and digits.
pub fn fold_into(folded: &mut String, part: &str) {
    let start = folded.len();
    if part.is_ascii() {
        folded.push_str(&part[..part.len().min(MAX_PART_BYTES)]);
        return folded[start..].make_ascii_lowercase();
    }
    let is_accent = |it: char| matches!(it, '\u{300}'..='\u{36f}' | '\u{fe00}'..='\u{fe0f}');
    let kept = |it: &char| !is_accent(*it) && (!it.is_ascii() || it.is_ascii_alphanumeric());
    folded.extend(part.nfkd().flat_map(char::to_lowercase).filter(kept));
    folded.truncate(folded.floor_char_boundary(start + MAX_PART_BYTES));
}

pub fn fold(part: &str) -> String {
    let mut folded = String::new();
    fold_into(&mut folded, part);
    folded
}

fn class(character: char) -> Class {
    match character {
        'a'..='z' => Class::Lower,
        'A'..='Z' => Class::Upper,
        '0'..='9' => Class::Digit,
        '\0'..='\x7f' => Class::Gap,
        // The vowels and final consonants of decomposed Hangul, and half-width voicing marks.
        '\u{1160}'..='\u{11ff}' | '\u{ff9e}' | '\u{ff9f}' => Class::Mark,
        _ if is_combining_mark(character) => Class::Mark,
        // Emoji.
        '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}' => Class::Single,
        _ if !character.is_alphanumeric() => Class::Gap,
        // Thai and Lao, Myanmar, Hangul, Khmer, and the Chinese, Japanese and Korean blocks.
        '\u{e00}'..='\u{eff}'
        | '\u{1000}'..='\u{109f}'
        | '\u{1100}'..='\u{115f}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{2e80}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ffdc}'
        | '\u{20000}'..='\u{3ffff}' => Class::Single,
        _ if character.is_uppercase() => Class::Upper,
        _ => Class::Lower,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folded(text: &str) -> String {
        let parts: Vec<_> = split(text).into_iter().map(|(part, _)| fold(&text[part])).collect();
        parts.join(" ")
    }

    #[test]
    fn identifiers_come_apart() {
        for text in ["parseHTTPHeader", "parse_http_header", "Parse-HTTP.header()"] {
            assert_eq!(folded(text), "parse http header");
        }
        assert_eq!(folded("sha256Digest utf8"), "sha256 digest utf8");
    }

    #[test]
    fn only_words_with_humps_are_compounds() {
        let text = "a_b fooBar plain XMLHttp";
        let words: Vec<_> = compounds(&split(text)).map(|word| &text[word]).collect();
        assert_eq!(words, ["fooBar", "XMLHttp"]);
    }

    #[test]
    fn each_character_of_a_script_without_spaces_is_a_part() {
        assert_eq!(folded("修复bug了🚀"), "修 复 bug 了 🚀");
    }

    #[test]
    fn case_accents_width_and_composition_make_no_difference() {
        for (one, other) in
            [("Café", "cafe\u{301}"), ("ＡＢＣ", "abc"), ("ｶﾞ", "ガ"), ("ÉTÉ", "ete")]
        {
            assert_eq!(folded(one), folded(other));
        }
        assert_eq!(folded("한글"), folded(&"한글".nfd().collect::<String>()));
    }
}
