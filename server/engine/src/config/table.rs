//! Reads a TOML table key by key. Serde would name only the first mistake, and no next step.

use std::cell::RefCell;
use std::ops::{Range, RangeInclusive};

use toml::Spanned;
use toml::de::{DeTable, DeValue, Error};

use super::pattern::{fault_of, tidy, why_unmatched};

type Value<'a> = Spanned<DeValue<'a>>;

#[derive(Debug, Clone, PartialEq)]
pub struct Mistake {
    pub line: Option<usize>,
    pub cause: String,
    pub step: String,
    /// Every key is still understood, so the file counts as good.
    pub is_harmless: bool,
}

impl Mistake {
    pub fn new(line: Option<usize>, cause: String, step: &str) -> Self {
        Self { line, cause, step: step.into(), is_harmless: false }
    }
}

/// A key that nobody has asked for by the end is a mistake.
pub struct Table<'a> {
    text: &'a str,
    mistakes: &'a RefCell<Vec<Mistake>>,
    /// As a message calls it.
    name: String,
    span: Range<usize>,
    entries: &'a DeTable<'a>,
    asked: Vec<String>,
}

impl<'a> Table<'a> {
    /// Returns the mistakes in the order of their lines, up to the first in the syntax.
    pub fn read(bytes: &[u8], read: impl FnOnce(&mut Table)) -> Vec<Mistake> {
        let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        // UTF-16 may pass for UTF-8, with a zero beside each letter.
        if let Some(offset) = text.find('\0').or((text.len() < bytes.len()).then_some(text.len())) {
            let (line, cause) = (Some(line_at(text, offset)), "this is not UTF-8".into());
            return vec![Mistake::new(line, cause, "Save the file in that encoding.")];
        }
        let (entries, errors) = DeTable::parse_recoverable(text);
        let (mistakes, name) = (&RefCell::default(), "the top of the file".into());
        let entries = entries.get_ref();
        Table { text, mistakes, name, span: 0..0, entries, asked: Vec::new() }.finish(read);

        let mut mistakes = mistakes.take();
        let start = |error: &Error| error.span().map_or(text.len(), |span| span.start);
        if let Some(error) = errors.into_iter().min_by_key(start) {
            let line = Some(line_to_mend(text, start(&error)));
            // From there on, the parser has only guessed.
            mistakes.retain(|mistake| mistake.line < line);
            mistakes.push(Mistake::new(line, error.message().into(), "Correct its TOML syntax."));
        }
        mistakes.sort_by_key(|mistake| mistake.line);
        mistakes
    }

    pub fn names(&self) -> Vec<String> {
        self.entries.keys().map(|key| key.get_ref().to_string()).collect()
    }

    pub fn table(&mut self, key: &str, read: impl FnOnce(&mut Table)) {
        let step = "Give it a line of its own, in one pair of square brackets.";
        let table = self.take(key, "a table", step, |it| it.get_ref().is_table().then_some(it));
        table.and_then(|table| self.enter(key, table, read));
    }

    pub fn tables<T>(&mut self, key: &str, read: impl Fn(&mut Table) -> Option<T>) -> Vec<T> {
        let step = "Begin each with a line in two pairs of square brackets.";
        let list = self.take(key, "a list of tables", step, |it| {
            it.get_ref().as_array().filter(|list| list.iter().all(|it| it.get_ref().is_table()))
        });
        list.into_iter().flatten().filter_map(|table| self.enter(key, table, &read)?).collect()
    }

    pub fn switch(&mut self, key: &str) -> Option<bool> {
        let step = "Write one of the two, without quotes.";
        self.take(key, "true or false", step, |it| it.get_ref().as_bool())
    }

    pub fn text(&mut self, key: &str) -> Option<String> {
        self.take(key, "text", "Put it in quotes.", |it| it.get_ref().as_str().map(String::from))
    }

    pub fn choice<T: Copy>(&mut self, key: &str, choices: &[(&str, T)]) -> Option<T> {
        let names: Vec<_> = choices.iter().map(|(name, _)| format!("{name:?}")).collect();
        let step = format!("Choose from: {}.", names.join(", "));
        self.take(key, "one of its choices", &step, |it| {
            choices.iter().find(|(name, _)| it.get_ref().as_str() == Some(name)).map(|it| it.1)
        })
    }

    pub fn number<T: TryFrom<u64>>(&mut self, key: &str, range: RangeInclusive<u64>) -> Option<T> {
        let wanted = match *range.end() {
            u64::MAX => format!("a whole number of {} or more", range.start()),
            end => format!("a whole number from {} to {end}", range.start()),
        };
        self.take(key, &wanted, "Write one, without quotes or a unit.", |it| {
            let digits = it.get_ref().as_integer()?;
            let number = u64::from_str_radix(digits.as_str(), digits.radix()).ok();
            number.filter(|number| range.contains(number))?.try_into().ok()
        })
    }

    /// Those that are sound.
    pub fn patterns(&mut self, key: &str) -> Option<Vec<String>> {
        let step = r#"Write it like ["data/", "*.pem"]."#;
        let list = self.take(key, "a list of patterns", step, |it| {
            it.get_ref().as_array().filter(|list| list.iter().all(|it| it.get_ref().is_str()))
        })?;
        let if_sound = |item: &Value| {
            let pattern = item.get_ref().as_str()?;
            if let Some(fault) = fault_of(pattern) {
                let cause = format!("{pattern:?} is not a pattern: {fault}");
                self.note(item.span(), cause, "Write it as in `.gitignore`.");
                return None;
            }
            let meant = tidy(pattern);
            let Some((why, step)) = why_unmatched(&meant) else { return Some(meant) };
            self.note_harmless(item.span(), format!("{pattern:?} can never match: {why}"), step);
            None
        };
        Some(list.iter().filter_map(if_sound).collect())
    }

    pub fn require(&self, keys: &[&str]) {
        for key in keys.iter().filter(|key| !self.entries.contains_key(**key)) {
            let cause = format!("this one of {} lacks `{key}`", self.name);
            self.note(self.span.clone(), cause, "Add it.");
        }
    }

    /// A mistake in a name that the person chooses.
    pub fn remark(&self, key: &str, cause: &str, step: &str) {
        let span = self.entries.get_key_value(key).map(|(key, _)| key.span()).unwrap_or_default();
        self.note_harmless(span, format!("`{key}` {cause}"), step);
    }

    fn take<T>(
        &mut self,
        key: &str,
        wanted: &str,
        step: &str,
        read: impl FnOnce(&'a Value<'a>) -> Option<T>,
    ) -> Option<T> {
        self.asked.push(key.into());
        let (place, value) = self.entries.get_key_value(key)?;
        read(value).or_else(|| {
            self.note(place.span(), format!("`{key}` must be {wanted}"), step);
            None
        })
    }

    fn enter<T>(
        &self,
        key: &str,
        table: &'a Value<'a>,
        read: impl FnOnce(&mut Table) -> T,
    ) -> Option<T> {
        let (name, span, entries) = (format!("`{key}`"), table.span(), table.get_ref().as_table()?);
        Some(Table { name, span, entries, asked: Vec::new(), ..*self }.finish(read))
    }

    fn finish<T>(mut self, read: impl FnOnce(&mut Table) -> T) -> T {
        let result = read(&mut self);
        for place in self.entries.keys() {
            let key = place.get_ref();
            if !self.asked.iter().any(|asked| asked == key) {
                let cause = format!("`{key}` is not known in {}", self.name);
                let step = format!("Choose from: {}.", self.asked.join(", "));
                self.note(place.span(), cause, &step);
            }
        }
        result
    }

    fn note(&self, span: Range<usize>, cause: String, step: &str) {
        let mistake = Mistake::new(Some(line_at(self.text, span.start)), cause, step);
        self.mistakes.borrow_mut().push(mistake);
    }

    fn note_harmless(&self, span: Range<usize>, cause: String, step: &str) {
        let mistake = Mistake::new(Some(line_at(self.text, span.start)), cause, step);
        self.mistakes.borrow_mut().push(Mistake { is_harmless: true, ..mistake });
    }
}

/// A bracket or a quote that is left open is noticed only at a later key or table, or at the end.
fn line_to_mend(text: &str, noticed_at: usize) -> usize {
    let (lines, noticed) = (Vec::from_iter(text.split_inclusive('\n')), line_at(text, noticed_at));
    if lines.get(noticed - 1).is_some_and(|line| !line.starts_with('[') && !line.contains('=')) {
        return noticed;
    }
    (0..noticed).rfind(|&count| DeTable::parse(&lines[..count].concat()).is_ok()).unwrap_or(0) + 1
}

/// Counts from 1.
fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}
