//! Edits a JSON document in place, so that every byte outside the edit stays as it was written.

use std::ops::Range;

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::value::RawValue;

use super::json::Members;

/// Valid JSON, perhaps with comments. A path names a member by its key and an item by its index, written as a number.
pub struct JsonText(pub String);

struct Child {
    key: String,
    /// Where the key starts, or the value if there is no key.
    start: usize,
    value: Range<usize>,
}

impl JsonText {
    /// Adds a member, or without a key an item, at the end of the container at `path`.
    pub fn append(&mut self, path: &[&str], key: Option<&str>, value: &Value) -> Option<()> {
        let container = self.find(path)?;
        let newline = if self.0.contains("\r\n") { "\r\n" } else { "\n" };
        let unit = self.indent_unit().to_owned();
        let outer = format!("{newline}{}", unit.repeat(path.len()));
        let inner = format!("{outer}{unit}");

        let mut pretty = Vec::new();
        let formatter = PrettyFormatter::with_indent(unit.as_bytes());
        value.serialize(&mut Serializer::with_formatter(&mut pretty, formatter)).ok()?;
        let key = key.map(|key| format!("{}: ", Value::from(key))).unwrap_or_default();
        let entry =
            format!("{inner}{key}{}", String::from_utf8(pretty).ok()?.replace('\n', &inner));
        match self.children(container.clone())?.last() {
            Some(last) => self.0.insert_str(last.value.end, &format!(",{entry}")),
            None if self.has_comment(&container) => self.0.insert_str(container.start + 1, &entry),
            None => self.0.replace_range(container.start + 1..container.end - 1, &(entry + &outer)),
        }
        Some(())
    }

    pub fn replace(&mut self, path: &[&str], value: &Value) -> Option<()> {
        self.0.replace_range(self.find(path)?, &value.to_string());
        Some(())
    }

    /// Takes out exactly what [`Self::append`] would have put in.
    pub fn remove(&mut self, path: &[&str]) -> Option<()> {
        let (key, parent) = path.split_last()?;
        let container = self.find(parent)?;
        let children = self.children(container.clone())?;
        let index = children.iter().rposition(|child| child.key == *key)?;
        let range = match (children[..index].last(), children.get(index + 1)) {
            (Some(before), _) => before.value.end..children[index].value.end,
            (None, Some(after)) => children[index].start..after.start,
            (None, None) => container.start + 1..container.end - 1,
        };
        let child = children[index].start..children[index].value.end;
        if !self.has_comment(&(range.start..child.start))
            && !self.has_comment(&(child.end..range.end))
        {
            self.0.replace_range(range, "");
            return Some(());
        }
        // The comments beside it stay, and with them the layout.
        let bare = without_comments(&self.0);
        let commas = range.filter(|at| !child.contains(at) && bare.as_bytes()[*at] == b',');
        let mut cuts: Vec<_> = commas.map(|at| at..at + 1).collect();
        cuts.insert(cuts.partition_point(|comma| comma.start < child.start), child);
        cuts.into_iter().rev().for_each(|cut| self.0.replace_range(cut, ""));
        Some(())
    }

    pub fn is_empty(&self, path: &[&str]) -> bool {
        let container = self.find(path).filter(|container| !self.has_comment(container));
        container.and_then(|range| self.children(range)).is_some_and(|all| all.is_empty())
    }

    pub fn contains(&self, path: &[&str]) -> bool {
        self.find(path).is_some()
    }

    fn has_comment(&self, range: &Range<usize>) -> bool {
        without_comments(&self.0)[range.clone()] != self.0[range.clone()]
    }

    fn find(&self, path: &[&str]) -> Option<Range<usize>> {
        let bare = without_comments(&self.0);
        let root = bare.find(['{', '['])?..bare.trim_end().len();
        path.iter().try_fold(root, |container, key| {
            Some(self.children(container)?.into_iter().rfind(|child| child.key == *key)?.value)
        })
    }

    fn children(&self, container: Range<usize>) -> Option<Vec<Child>> {
        let bare = without_comments(&self.0);
        let text = &bare[container.clone()];
        let members = if text.starts_with('{') {
            serde_json::from_str::<Members>(text).ok()?.0
        } else {
            let items = serde_json::from_str::<Vec<&RawValue>>(text).ok()?.into_iter();
            items.enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        };
        let mut end = container.start + 1;
        let children = members.into_iter().map(|(key, value)| {
            let rest = bare[end..].trim_start_matches([',', ' ', '\t', '\r', '\n']);
            // A borrowed `RawValue` is a slice of the text that it was parsed from.
            let at = value.get().as_ptr().addr() - bare.as_ptr().addr();
            end = at + value.get().len();
            Child { key, start: self.0.len() - rest.len(), value: at..end }
        });
        Some(children.collect())
    }

    fn indent_unit(&self) -> &str {
        let mut indents = self.0.lines().filter_map(|line| Some(&line[..line.find('"')?]));
        indents.find(|indent| !indent.is_empty() && indent.trim().is_empty()).unwrap_or("  ")
    }
}

/// Blanks out `//` and `/* */` comments. Positions and line numbers stay the same.
pub fn without_comments(text: &str) -> String {
    let mut bare = String::with_capacity(text.len());
    let (mut in_string, mut escaped) = (false, false);
    while let Some(next) = text[bare.len()..].chars().next() {
        let rest = &text[bare.len()..];
        let comment = match rest.get(..2).filter(|_| !in_string) {
            Some("//") => rest.lines().next(),
            Some("/*") => rest[2..].find("*/").map(|end| &rest[..end + 4]),
            _ => None,
        };
        if let Some(comment) = comment {
            bare.extend(comment.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
            continue;
        }
        in_string ^= next == '"' && !escaped;
        escaped = next == '\\' && !escaped;
        bare.push(next);
    }
    bare
}
