//! Takes likely secrets, and the content of ignored files, out of text that leaves the store.

mod ignored;

use std::ops::Range;

use aho_corasick::AhoCorasick;
use turnback_engine::json::strings_mut;
use turnback_engine::retention::secrets;

pub use self::ignored::{Contents, Ignored};

const MASK: &str = "[masked]";

pub struct Masker {
    secrets: bool,
    ignored: Option<Contents>,
    /// How many places have been masked.
    pub count: usize,
}

/// Where a text comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// It may share ordinary lines with an ignored file.
    FileThatIsNotIgnored,
    Anywhere,
}

impl Masker {
    pub fn new(secrets: bool, ignored: Option<Contents>) -> Self {
        Self { secrets, ignored, count: 0 }
    }

    pub fn mask(&mut self, text: &mut String, origin: Origin) {
        // In JSON, quotes and line endings are spelled in a way that no rule knows.
        if text.starts_with(['{', '['])
            && let Ok(mut json) = serde_json::from_str(text)
        {
            let count = self.count;
            strings_mut(&mut json).into_iter().for_each(|text| self.mask(text, origin));
            if self.count > count {
                *text = format!("{json:#}");
            }
        }
        let mut found = if self.secrets { secrets::find(text) } else { Vec::new() };
        if let Some(Contents { lines, values }) = &self.ignored {
            found.extend(occurrences(values, text));
            found.extend(occurrences(lines, text).filter(|_| origin == Origin::Anywhere));
        }
        if !found.is_empty() {
            *text = self.replace(text, found);
        }
    }

    /// A headline may be cut in the middle of a secret, which no rule then knows. So a cut word goes.
    pub fn mask_headline(&mut self, text: &mut String) {
        if self.secrets || self.ignored.is_some() {
            let pieces =
                text.split_inclusive('…').flat_map(|piece| match piece.strip_suffix('…') {
                    Some(cut) => [cut.trim_end_matches(|it: char| it.is_ascii_graphic()), "…"],
                    None => [piece, ""],
                });
            *text = pieces.collect();
        }
        self.mask(text, Origin::Anywhere);
    }

    /// Its label may be all that tells, as `password` does.
    pub fn mask_value(&mut self, label: &str, value: &mut String) {
        self.mask_headline(value);
        if self.secrets
            && !value.contains(MASK)
            && !secrets::find(&format!("{label}: {value:?}")).is_empty()
        {
            (*value, self.count) = (MASK.into(), self.count + 1);
        }
    }

    fn replace(&mut self, text: &str, mut found: Vec<Range<usize>>) -> String {
        found.sort_by_key(|range| range.start);
        let (mut masked, mut done) = (String::new(), 0);
        for Range { start, end } in found {
            let (start, end) = (text.floor_char_boundary(start), text.ceil_char_boundary(end));
            if start >= done && &text[start..end] != MASK {
                masked.extend([&text[done..start], MASK]);
                self.count += 1;
                done = end;
            } else if start < done {
                done = done.max(end);
            }
        }
        masked + &text[done..]
    }
}

fn occurrences<'a>(of: &'a AhoCorasick, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    of.find_overlapping_iter(text).map(|found| found.range())
}
