//! Merges lines that conflict by their words, where one side may have laid them out anew.
//!
//! The other side's edits are carried over into that layout. Whatever could be read in two ways is
//! a conflict: edits that overlap, two in the same gap, or new lines whose indentation is in doubt.

use std::ops::Range;

use super::edits;
use crate::timeline::LineEdit;

const OPERATORS: &[u8] = b"<>=!&|+-*/%^~?:";

/// Longer lines stay a conflict. Their words would take fifty times their size.
const MAX_BYTES: usize = 1 << 20;

pub fn merge([base, ours, theirs]: [&[u8]; 3]) -> Option<Vec<u8>> {
    if [base, ours, theirs].iter().any(|text| text.len() > MAX_BYTES) {
        return None;
    }
    let [base, ours, theirs] = [base, ours, theirs].map(Words::new);
    let [by_us, by_them] = [&ours, &theirs].map(|side| Side::new(&base, side));
    carry_over(&base, &by_them, &by_us).or_else(|| carry_over(&base, &by_us, &by_them))
}

/// A text as words, with a gap of white space before each and after the last. A gap may be empty.
struct Words<'a> {
    text: &'a [u8],
    places: Vec<Range<usize>>,
}

#[derive(PartialEq)]
enum Class {
    Space,
    Letter,
    Operator,
    /// A bracket, a quote, a comma or the like, which is a word by itself.
    Sign,
}

fn class(byte: u8) -> Class {
    match byte {
        _ if byte.is_ascii_whitespace() => Class::Space,
        _ if byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii() => Class::Letter,
        _ if OPERATORS.contains(&byte) => Class::Operator,
        _ => Class::Sign,
    }
}

impl<'a> Words<'a> {
    fn new(text: &'a [u8]) -> Self {
        let (mut places, mut start) = (Vec::new(), 0);
        for run in
            text.chunk_by(|&one, &next| class(one) == class(next) && class(one) != Class::Sign)
        {
            places.extend((class(run[0]) != Class::Space).then_some(start..start + run.len()));
            start += run.len();
        }
        Self { text, places }
    }

    fn all(&self) -> Vec<&'a [u8]> {
        self.places.iter().map(|place| &self.text[place.clone()]).collect()
    }

    /// The bytes of the gap before that word.
    fn gap_at(&self, word: usize) -> Range<usize> {
        let start = word.checked_sub(1).map_or(0, |previous| self.places[previous].end);
        start..self.places.get(word).map_or(self.text.len(), |place| place.start)
    }

    fn gap(&self, word: usize) -> &'a [u8] {
        &self.text[self.gap_at(word)]
    }

    /// Some words with the gaps between them.
    fn span(&self, words: &Range<usize>) -> &'a [u8] {
        let (start, end) = (self.gap_at(words.start).end, self.gap_at(words.end).start);
        self.text.get(start..end).unwrap_or_default()
    }

    fn are_signs(&self, words: &Range<usize>) -> bool {
        self.places[words.clone()].iter().all(|place| class(self.text[place.start]) == Class::Sign)
    }
}

/// What one side has made of the base.
struct Side<'a> {
    words: &'a Words<'a>,
    edits: Vec<LineEdit>,
}

impl<'a> Side<'a> {
    fn new(base: &Words, words: &'a Words<'a>) -> Self {
        Self { words, edits: edits(&base.all(), &words.all()) }
    }

    /// Whether all gaps that lie at none of its edits are as in the base.
    fn keeps_layout(&self, base: &Words) -> bool {
        let (mut old, mut new) = (0, 0);
        let end = base.places.len() + 1;
        for edit in self.edits.iter().chain([&LineEdit { old: end..end, new: 0..0 }]) {
            if (old..edit.old.start)
                .zip(new..)
                .any(|(old, new)| base.gap(old) != self.words.gap(new))
            {
                return false;
            }
            (old, new) = (edit.old.end + 1, edit.new.end + 1);
        }
        true
    }

    /// Where it has the words that another side's edit replaces, unless it has a hand in them.
    fn find(&self, base: &Words, edit: &LineEdit) -> Option<Range<usize>> {
        let first = self.edits.partition_point(|own| own.old.end < edit.old.start);
        let touching = self.edits[first..].iter().take_while(|own| own.old.start <= edit.old.end);
        let mut last_before = first.checked_sub(1).map(|at| &self.edits[at]);
        for own in touching {
            let is_before = own.old.end == edit.old.start;
            // A formatter changes quotes and adds commas right beside a word that is replaced.
            let is_beside = (is_before || own.old.start == edit.old.end)
                && !edit.old.is_empty()
                && !edit.new.is_empty()
                && base.are_signs(&own.old)
                && self.words.are_signs(&own.new);
            is_beside.then_some(())?;
            last_before = if is_before { Some(own) } else { last_before };
        }
        let start =
            last_before.map_or(edit.old.start, |own| edit.old.start - own.old.end + own.new.end);
        Some(start..start + edit.old.len())
    }
}

/// Makes the edits of `from` in the text of `into`.
fn carry_over(base: &Words, from: &Side, into: &Side) -> Option<Vec<u8>> {
    from.keeps_layout(base).then_some(())?;
    let (mut text, mut done) = (Vec::new(), 0);
    for edit in &from.edits {
        let place = into.find(base, edit)?;
        let gaps =
            |words: &Words, at: &Range<usize>| [at.start, at.end].map(|it| words.gap(it).to_vec());
        let all = [gaps(base, &edit.old), gaps(from.words, &edit.new), gaps(into.words, &place)];
        let written = with_gaps(edit, from.words.span(&edit.new), &all)?;
        let bytes = into.words.gap_at(place.start).start..into.words.gap_at(place.end).end;
        text.extend(into.words.text.get(done..bytes.start)?.iter().chain(&written));
        done = bytes.end;
    }
    text.extend(&into.words.text[done..]);
    Some(text)
}

/// An edit's new `words` with the gaps around them, given the left and right gap in the base, where
/// the edit was made, and where it goes.
fn with_gaps(
    edit: &LineEdit,
    words: &[u8],
    [base, from, into]: &[[Vec<u8>; 2]; 3],
) -> Option<Vec<u8>> {
    let join = |left: &[u8], right: &[u8]| Some([left, words, right].concat());
    let is_kept = |side: usize| from[side] == base[side];
    if edit.new.is_empty() {
        return match [is_kept(0), is_kept(1)] {
            [true, true] => into.iter().max_by_key(|gap| gap.len()).cloned(),
            [true, false] => Some(into[0].clone()),
            [false, true] => Some(into[1].clone()),
            [false, false] => (into == base).then(|| from[0].clone()),
        };
    }
    if into == base {
        return join(&from[0], &from[1]);
    }
    let has_break = |text: &[u8]| text.contains(&b'\n');
    match [is_kept(0), is_kept(1)] {
        _ if has_break(words) => None,
        [true, true] if !edit.old.is_empty() => join(&into[0], &into[1]),
        [true, _] if edit.old.is_empty() && !has_break(&from[1]) => join(&into[0], &from[1]),
        [_, true] if edit.old.is_empty() && !has_break(&from[0]) => join(&from[0], &into[1]),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::merge;

    #[test]
    #[rustfmt::skip]
    fn an_edit_is_carried_into_the_other_sides_layout_or_not_at_all() {
        // The base, one side, the other, and the result.
        for (base, one, other, expected) in [
            ("if(a<=b){x}\n", "if(a<b){x}\n", "if (a <= b) {\n  x;\n}\n", Some("if (a < b) {\n  x;\n}\n")),
            ("f('b')\n",      "f('a')\n",     "f(\"b\");\n",                Some("f(\"a\");\n")),
            ("x=!ok\n",       "x=ok\n",       "x =! ok\n",                  Some("x = ok\n")),
            ("  not a+b\n",   "  a+b\n",      "    not a + b\n",            Some("    a + b\n")),
            ("f(a,b)\n",      "f(a,-b)\n",    "f(a, b)\n",                  Some("f(a, -b)\n")),
            (" a\n b\n c\n",  " a\n c\n",     "  a\n  b\n  c\n",            Some("  a\n  c\n")),
            ("x = 1 + 2\n",   "y = 1 + 2\n",  "x = 1 + 3\n",                Some("y = 1 + 3\n")),
            // The same word, the same gap, and words that touch.
            ("x = 1\n",       "x = 2\n",      "x = 3\n",                    None),
            ("f(a)\n",        "f(a, b)\n",    "f(a, c)\n",                  None),
            ("a b\n",         "A b\n",        "a B\n",                      None),
            ("new()\n",       "",             "new() // mine\n",            None),
            // Which `a` went?
            ("a a\n",         "a\n",          "a  b a\n",                   None),
            // How far in does the new line go?
            (" a\n c\n",      " a\n b\n c\n", "  a\n  c\n",                 None),
            // Both have changed the layout, and neither may be dropped.
            ("a b c\n",       "a  b c\n",     "a b  c\n",                   None),
        ] {
            for sides in [[base, one, other], [base, other, one]] {
                let merged = merge(sides.map(str::as_bytes)).map(|it| String::from_utf8(it).unwrap());
                assert_eq!(merged.as_deref(), expected, "{sides:?}");
            }
        }
    }
}
