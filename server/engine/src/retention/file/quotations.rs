//! Finds what a conversation has quoted of a file, and takes it out.
//!
//! A likely secret is taken out wherever it is. Any other line or value is taken only from text that
//! has to do with the file, since other files may have it too.

use std::borrow::Cow;
use std::ops::Range;

use hashbrown::HashSet;
use serde_json::Value;

use super::needles::{MIN_BYTES, Needles};
use crate::json::strings_mut;
use crate::plan::merge::is_binary;
use crate::retention::quotable::{decode, lines, setting};
use crate::retention::secrets;
use crate::timeline::FORGOTTEN;

/// Lines beyond this much distinct text are not looked for. Keys still are, up to as much again.
const MAX_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Quotable {
    lines: Bounded,
    keys: Bounded,
}

#[derive(Default)]
struct Bounded {
    texts: HashSet<String>,
    bytes: usize,
}

pub struct Scrubber {
    keys: Needles,
    lines: Needles,
}

impl Bounded {
    /// Also as it stands in JSON, which some agents keep inside a string.
    fn add(&mut self, text: &str) {
        if self.bytes < MAX_BYTES && self.texts.insert(text.into()) {
            self.bytes += text.len();
            if text.contains(|it| matches!(it, '"' | '\\' | ..' ')) {
                let escaped = Value::from(text).to_string();
                self.texts.insert(escaped[1..escaped.len() - 1].into());
            }
        }
    }
}

impl Quotable {
    pub fn add(&mut self, text: &str) {
        for line in lines(text) {
            let value = setting(line).map(|(_, value)| value);
            for quotable in [line].into_iter().chain(value).filter(|it| is_distinct(it)) {
                self.lines.add(quotable);
            }
        }
        self.add_secrets(text);
    }

    /// As a file tool shows a file, where each line may begin with its number.
    pub fn add_numbered(&mut self, text: &str) {
        let lines = text.lines().map(|line| match line.split_once(['\t', '→', ':', '|']) {
            Some((number, rest)) if number.trim().parse::<u32>().is_ok() => rest,
            _ => line,
        });
        self.add(&lines.collect::<Vec<_>>().join("\n"));
    }

    pub fn add_secrets(&mut self, text: &str) {
        for secret in secrets_in(text).flat_map(str::lines).map(str::trim) {
            // A password such as `postgres` is also a word, and means the secret only beside its name.
            match secret.len() {
                ..MIN_BYTES => {}
                _ if is_distinct(secret) => self.keys.add(secret),
                _ => self.lines.add(secret),
            }
        }
        lines(text).filter(|line| has_secret(line)).for_each(|it| self.keys.add(it));
    }

    /// It is taken out wherever it is.
    pub fn add_key(&mut self, key: &str) {
        self.keys.add(key);
    }

    /// Only those that their shape or their name gives away, and no mere hashes.
    pub fn add_likely_secrets(&mut self, text: &str) {
        let found = secrets::find(text).into_iter().filter_map(|range| text.get(range));
        found.filter(|it| is_distinct(it)).for_each(|it| self.keys.add(it));
    }

    pub fn is_complete(&self) -> bool {
        self.lines.bytes.max(self.keys.bytes) < MAX_BYTES
    }

    pub fn scrubber(self) -> Scrubber {
        Scrubber { keys: Needles::new(self.keys.texts), lines: Needles::new(self.lines.texts) }
    }
}

/// A plain word or a bracket is everywhere, also in the structure of a transcript.
fn is_distinct(text: &str) -> bool {
    let is_word = text.chars().all(|it| it.is_ascii_alphabetic() || "_-".contains(it));
    let letters = text.chars().filter(|it| it.is_alphanumeric()).count();
    letters >= 4 && text.len() >= if is_word { 16 } else { 6 }
}

fn secrets_in(text: &str) -> impl Iterator<Item = &str> {
    let named = secrets::find(text).into_iter().filter_map(|range| text.get(range));
    let words = text.split(|it: char| !it.is_ascii_alphanumeric() && !"_-+/".contains(it));
    named
        .chain(words.filter(|word| word.split(['_', '-', '+', '/']).any(is_random)))
        .filter(|it| !it.contains(FORGOTTEN))
}

pub fn has_secret(text: &str) -> bool {
    secrets_in(text).next().is_some()
}

/// No name goes back and forth between letters and digits this often. A commit's id does, and is no secret.
fn is_random(run: &str) -> bool {
    let turns = run
        .as_bytes()
        .windows(2)
        .filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
    let is_commit = run.len() == 40 && run.bytes().all(|it| it.is_ascii_hexdigit());
    run.len() >= 10 && turns.count() >= 5 && !is_commit
}

/// Binary content is never quoted.
pub fn readable(content: &[u8]) -> Cow<'_, str> {
    Some(decode(content)).filter(|text| !is_binary(text.as_bytes())).unwrap_or_default()
}

impl Scrubber {
    pub fn knows_secrets(&self) -> bool {
        !self.keys.is_empty()
    }

    pub fn finds_secret(&self, content: &[u8]) -> bool {
        self.keys.are_in(content)
    }

    /// `None` if there is nothing to take out. `is_related` says that it has to do with the file.
    pub fn text(&self, text: &str, is_related: bool) -> Option<String> {
        if !is_related && !self.keys.are_in(text.as_bytes()) {
            return None;
        }
        let is_whole = |found: &Range<usize>| {
            let (before, after) = (&text[..found.start], &text[found.end..]);
            let goes_back = before.ends_with(char::is_alphanumeric) && !before.ends_with("\\n");
            !goes_back && !after.starts_with(char::is_alphanumeric)
        };
        let scrubbed = without(text, self.lines.find(text.as_bytes()).filter(is_whole));
        let result = without(&scrubbed, self.keys.find(scrubbed.as_bytes()));
        (result != text).then_some(result)
    }

    /// The same for what may be JSON, which stays JSON.
    pub fn stored(&self, bytes: &[u8], is_related: bool) -> Option<Vec<u8>> {
        if !is_related && !self.keys.are_in(bytes) {
            return None;
        }
        match serde_json::from_slice(bytes) {
            Ok(mut json @ (Value::Object(_) | Value::Array(_))) => {
                let scrub = |text: &mut String| self.text(text, is_related).map(|new| *text = new);
                let changed = strings_mut(&mut json).into_iter().filter_map(scrub).count();
                (changed > 0).then(|| json.to_string().into())
            }
            _ => self.text(&String::from_utf8_lossy(bytes), is_related).map(Into::into),
        }
    }
}

fn without(text: &str, places: impl Iterator<Item = Range<usize>>) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for place in places {
        result.extend([&text[done..place.start], FORGOTTEN]);
        done = place.end;
    }
    result + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scrubbed(text: &str, is_related: bool) -> String {
        let mut quotable = Quotable::default();
        quotable.add("\u{feff}KEY=sk-a1b2c3d4e5\r\nPIN: \"say \\\"77\\\" twice\"\r\nassistant\n}\nPORT=123456\n");
        let scrubbed = quotable.scrubber().stored(text.as_bytes(), is_related);
        String::from_utf8(scrubbed.unwrap_or(text.into())).unwrap().replace(FORGOTTEN, "#")
    }

    #[test]
    fn keys_go_everywhere_and_lines_only_where_the_file_is_meant() {
        let text = "1\tKEY=sk-a1b2c3d4e5\n2\tPORT=123456\nat 91234567 }";
        assert_eq!(scrubbed(text, true), "1\t#\n2\t#\nat 91234567 }");
        assert_eq!(scrubbed(text, false), scrubbed(text, true));
        assert_eq!(scrubbed("use sk-a1b2c3d4e5.", false), "use #.");
        assert_eq!(scrubbed("PORT=123456", true), "#");
        assert_eq!(scrubbed("PORT=123456", false), "PORT=123456");
    }

    #[test]
    fn a_password_goes_on_its_own_and_an_identifier_is_no_key() {
        let cases = [
            ("ADMIN_PASSWORD=Blue!Falcon7", "Blue!Falcon7", true),
            ("URL=postgres://shop:Wint3r-Sun@db", "Wint3r-Sun", true),
            ("SMTP_PASS=Tr0ub4dor!x # live", "Tr0ub4dor!x", true),
            (r#"{"user":"shop","password":"Wint3r-Sun"}"#, "Wint3r-Sun", true),
            ("DB_PASSWORD=postgres", "postgres", false),
            ("let key = base64encode(sha256sum2);", "base64encode sha256sum2", false),
        ];
        for (line, quoted, goes) in cases {
            let utf16: Vec<_> =
                format!("\u{feff}{line}").encode_utf16().flat_map(u16::to_le_bytes).collect();
            for content in [line.as_bytes(), &utf16] {
                let mut quotable = Quotable::default();
                quotable.add(&readable(content));
                let scrubbed = quotable.scrubber().text(&format!("try {quoted}"), false);
                assert_eq!(scrubbed, goes.then(|| format!("try {FORGOTTEN}")), "{line}");
            }
        }
    }

    #[test]
    fn json_keeps_its_structure_also_inside_a_string() {
        let inner = serde_json::json!({"text": "x\nPIN: \"say \\\"77\\\" twice\""}).to_string();
        let record = serde_json::json!({"role": "assistant", "arguments": inner}).to_string();
        assert_eq!(
            scrubbed(&record, true),
            r#"{"role":"assistant","arguments":"{\"text\":\"x\\n#\"}"}"#
        );
    }
}
