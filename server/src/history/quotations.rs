//! Finds what a conversation has quoted of a file, and takes it out.
//!
//! A word that looks like a key, or a line that sets a password, is taken out wherever it is. Any other
//! line or value is taken only from text that has to do with the file, since other files may have it too.

use std::collections::HashSet;

use aho_corasick::{AhoCorasick, MatchKind};
use serde_json::Value;

use crate::error::{Context, Result};
use crate::timeline::FORGOTTEN;

/// Lines beyond this much distinct text are not looked for. Keys still are, up to as much again.
const MAX_BYTES: usize = 8 << 20;

const SECRET_NAMES: [&str; 6] = ["pass", "pwd", "secret", "token", "key", "credential"];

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
    keys: AhoCorasick,
    lines: AhoCorasick,
}

impl Bounded {
    /// Also as it stands in JSON, which some agents keep inside a string.
    fn add(&mut self, text: &str) {
        if self.bytes < MAX_BYTES && self.texts.insert(text.into()) {
            self.bytes += text.len();
            let escaped = Value::from(text).to_string();
            self.texts.insert(escaped[1..escaped.len() - 1].into());
        }
    }
}

impl Quotable {
    pub fn add(&mut self, text: &str) {
        for line in text.lines().map(|line| line.trim().trim_start_matches('\u{feff}')) {
            let (name, value) = line.split_once(['=', ':']).unzip();
            let value = value.map(|it| it.trim_matches([' ', '\t', '"', '\'', ',', ';']));
            for quotable in [line].into_iter().chain(value).filter(|it| is_distinct(it)) {
                self.lines.add(quotable);
            }
            let name = name.unwrap_or_default().to_lowercase();
            if SECRET_NAMES.iter().any(|it| name.contains(it))
                && value.is_some_and(|it| it.len() >= 4)
            {
                self.keys.add(line);
            }
            let words = line.split(|it: char| !it.is_ascii_alphanumeric() && !"_-+/".contains(it));
            words.filter(|word| is_key(word)).for_each(|key| self.keys.add(key));
        }
    }

    pub fn is_complete(&self) -> bool {
        self.lines.bytes.max(self.keys.bytes) < MAX_BYTES
    }

    pub fn scrubber(&self) -> Result<Scrubber> {
        let build = |texts: &Bounded| {
            let built =
                AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&texts.texts);
            built.could_not(|| "look for the file's text")
        };
        Ok(Scrubber { keys: build(&self.keys)?, lines: build(&self.lines)? })
    }
}

/// A plain word or a bracket is everywhere, also in the structure of a transcript.
fn is_distinct(text: &str) -> bool {
    let is_word = text.chars().all(|it| it.is_ascii_alphabetic() || "_-".contains(it));
    let letters = text.chars().filter(|it| it.is_alphanumeric()).count();
    letters >= 4 && text.len() >= if is_word { 16 } else { 6 }
}

fn is_key(word: &str) -> bool {
    word.split(['_', '-', '+', '/']).any(|run| {
        let digits = run.bytes().filter(u8::is_ascii_digit).count();
        run.len() >= 32 || (run.len() >= 10 && (2..run.len()).contains(&digits))
    })
}

impl Scrubber {
    /// `None` if there is nothing to take out. `is_related` says that it has to do with the file.
    pub fn text(&self, text: &str, is_related: bool) -> Option<String> {
        if !is_related && !self.keys.is_match(text) {
            return None;
        }
        let (mut scrubbed, mut result) = (String::new(), String::new());
        self.lines.replace_all_with(text, &mut scrubbed, |found, line, out| {
            let (before, after) = (&text[..found.start()], &text[found.end()..]);
            let goes_back = before.ends_with(char::is_alphanumeric) && !before.ends_with("\\n");
            let is_whole = !goes_back && !after.starts_with(char::is_alphanumeric);
            out.push_str(if is_whole { FORGOTTEN } else { line });
            true
        });
        self.keys.replace_all_with(&scrubbed, &mut result, |_, _, out| {
            out.push_str(FORGOTTEN);
            true
        });
        (result != text).then_some(result)
    }

    /// The same for what may be JSON, which stays JSON.
    pub fn stored(&self, bytes: &[u8], is_related: bool) -> Option<Vec<u8>> {
        if !is_related && !self.keys.is_match(bytes) {
            return None;
        }
        match serde_json::from_slice(bytes) {
            Ok(mut json @ (Value::Object(_) | Value::Array(_))) => {
                self.strings(&mut json, is_related).then(|| json.to_string().into())
            }
            _ => self.text(&String::from_utf8_lossy(bytes), is_related).map(Into::into),
        }
    }

    fn strings(&self, json: &mut Value, is_related: bool) -> bool {
        let any = |changed: bool, value: &mut Value| self.strings(value, is_related) | changed;
        match json {
            Value::String(text) => self.text(text, is_related).map(|new| *text = new).is_some(),
            Value::Array(values) => values.iter_mut().fold(false, any),
            Value::Object(fields) => fields.values_mut().fold(false, any),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scrubbed(text: &str, is_related: bool) -> String {
        let mut quotable = Quotable::default();
        quotable.add("\u{feff}KEY=sk-a1b2c3d4e5\r\nPIN: \"say \\\"77\\\" twice\"\r\nassistant\n}\nPORT=123456\n");
        let scrubbed = quotable.scrubber().unwrap().stored(text.as_bytes(), is_related);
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
    fn json_keeps_its_structure_also_inside_a_string() {
        let inner = serde_json::json!({"text": "x\nPIN: \"say \\\"77\\\" twice\""}).to_string();
        let record = serde_json::json!({"role": "assistant", "arguments": inner}).to_string();
        assert_eq!(
            scrubbed(&record, true),
            r#"{"role":"assistant","arguments":"{\"text\":\"x\\n#\"}"}"#
        );
    }
}
