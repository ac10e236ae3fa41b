//! Edits a JSON document in place, so that every byte outside the edit stays as it was written.

use std::ops::Range;

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::value::RawValue;

use super::json::Members;

/// Valid JSON. A path names a member by its key and an item by its index, written as a number.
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
        self.0.replace_range(range, "");
        Some(())
    }

    pub fn is_empty(&self, path: &[&str]) -> bool {
        self.find(path).and_then(|range| self.children(range)).is_some_and(|all| all.is_empty())
    }

    pub fn contains(&self, path: &[&str]) -> bool {
        self.find(path).is_some()
    }

    fn find(&self, path: &[&str]) -> Option<Range<usize>> {
        let root = self.0.find(['{', '['])?..self.0.trim_end().len();
        path.iter().try_fold(root, |container, key| {
            Some(self.children(container)?.into_iter().rfind(|child| child.key == *key)?.value)
        })
    }

    fn children(&self, container: Range<usize>) -> Option<Vec<Child>> {
        let text = &self.0[container.clone()];
        let members = if text.starts_with('{') {
            serde_json::from_str::<Members>(text).ok()?.0
        } else {
            let items = serde_json::from_str::<Vec<&RawValue>>(text).ok()?.into_iter();
            items.enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        };
        let mut end = container.start + 1;
        let children = members.into_iter().map(|(key, value)| {
            let rest = self.0[end..].trim_start_matches([',', ' ', '\t', '\r', '\n']);
            // A borrowed `RawValue` is a slice of the text that it was parsed from.
            let at = value.get().as_ptr().addr() - self.0.as_ptr().addr();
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
