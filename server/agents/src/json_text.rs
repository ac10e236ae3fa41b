//! Edits a JSON document in place, so that every byte outside the edit stays as it was written.
//!
//! `jsonc_parser` says where everything stands. Its own editing spreads a container of one line
//! over several, so taking an entry out again would not give back the same bytes.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, parse_to_ast};
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

use super::json::{LENIENT, without_lone_surrogates};

/// Valid JSON, perhaps with comments. A path names a member by its key and an item by its index.
pub struct JsonText(pub String);

/// Where a value stands, and each of its members or items.
struct Place {
    whole: Range<usize>,
    children: Vec<(String, Range<usize>)>,
}

impl JsonText {
    /// Adds a member, or without a key an item, at the end of the container at `path`.
    pub fn append(&mut self, path: &[&str], key: Option<&str>, value: &Value) -> Option<()> {
        let Place { whole, children } = self.find(path)?;
        let newline = if self.0.contains("\r\n") { "\r\n" } else { "\n" };
        let unit = self.indent_unit();
        let outer = format!("{newline}{}", unit.repeat(path.len()));
        let inner = format!("{outer}{unit}");

        let mut pretty = Vec::new();
        let formatter = PrettyFormatter::with_indent(unit.as_bytes());
        value.serialize(&mut Serializer::with_formatter(&mut pretty, formatter)).ok()?;
        let key = key.map(|key| format!("{}: ", Value::from(key))).unwrap_or_default();
        let value = String::from_utf8(pretty).ok()?.replace('\n', &inner);
        let (entry, inside) = (format!("{inner}{key}{value}"), whole.start + 1..whole.end - 1);
        match children.last() {
            Some((_, last)) => self.0.insert_str(last.end, &format!(",{entry}")),
            None if self.is_empty(path) => self.0.replace_range(inside, &(entry + &outer)),
            None => self.0.insert_str(inside.start, &entry),
        }
        Some(())
    }

    pub fn replace(&mut self, path: &[&str], value: &Value) -> Option<()> {
        self.replace_text(path, &value.to_string())
    }

    pub fn replace_text(&mut self, path: &[&str], text: &str) -> Option<()> {
        self.0.replace_range(self.find(path)?.whole, text);
        Some(())
    }

    pub fn text_at(&self, path: &[&str]) -> Option<&str> {
        Some(&self.0[self.find(path)?.whole])
    }

    /// Takes out exactly what [`Self::append`] would have put in. Comments beside it stay.
    pub fn remove(&mut self, path: &[&str]) -> Option<()> {
        let (key, parent) = path.split_last()?;
        let Place { whole, children } = self.find(parent)?;
        let index = children.iter().rposition(|(name, _)| name == key)?;
        let child = children[index].1.clone();
        let (start, end) = match (children[..index].last(), children.get(index + 1)) {
            (Some((_, before)), _) => (before.end, child.end),
            (None, Some((_, after))) => (child.start, after.start),
            (None, None) => (whole.start + 1, whole.end - 1),
        };
        let kept = comments_in(&[&self.0[start..child.start], &self.0[child.end..end]].concat());
        self.0.replace_range(start..end, &kept);
        Some(())
    }

    /// A container that holds a comment is not empty.
    pub fn is_empty(&self, path: &[&str]) -> bool {
        let Some(Place { whole, .. }) = self.find(path) else { return false };
        self.0[whole.start + 1..whole.end - 1].trim().is_empty()
    }

    pub fn contains(&self, path: &[&str]) -> bool {
        self.find(path).is_some()
    }

    /// Of several members with one key the last counts, as in JavaScript.
    fn find(&self, path: &[&str]) -> Option<Place> {
        let bytes = without_lone_surrogates(self.0.as_bytes());
        let parsed = parse_to_ast(str::from_utf8(&bytes).ok()?, &Default::default(), &LENIENT);
        let root = parsed.ok()?.value?;
        let mut node = &root;
        for key in path {
            node = children(node).into_iter().rfind(|(name, ..)| name == key)?.2;
        }
        let children = children(node).into_iter().map(|(key, at, value)| (key, at..value.end()));
        Some(Place { whole: node.start()..node.end(), children: children.collect() })
    }

    fn indent_unit(&self) -> &str {
        let mut indents = self.0.lines().filter_map(|line| Some(&line[..line.find('"')?]));
        indents.find(|indent| !indent.is_empty() && indent.trim().is_empty()).unwrap_or("  ")
    }
}

/// Each with its key or index, and the position at which it starts.
fn children<'a>(node: &'a Node<'a>) -> Vec<(String, usize, &'a Node<'a>)> {
    if let Node::Object(object) = node {
        let members = object.properties.iter();
        return members.map(|it| (it.name.as_str().into(), it.start(), &it.value)).collect();
    }
    let items = node.as_array().into_iter().flat_map(|array| &array.elements);
    items.enumerate().map(|(index, item)| (index.to_string(), item.start(), item)).collect()
}

/// The text between two values without its comma, or nothing if it has no comment.
fn comments_in(gap: &str) -> String {
    if !gap.contains('/') {
        return String::new();
    }
    let (mut scanner, mut kept) = (Scanner::new(gap, &Default::default()), gap.to_owned());
    while let Ok(Some(token)) = scanner.scan() {
        if token == Token::Comma {
            kept.remove(scanner.token_start());
        }
    }
    kept
}
