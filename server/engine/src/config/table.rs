//! Reads a TOML table key by key. Serde would give up the whole file at its first mistake.

use std::cell::RefCell;
use std::ops::{Range, RangeInclusive};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::pattern::{fault_of, tidy, why_unmatched};

type Value<'a> = Spanned<DeValue<'a>>;

#[derive(Debug, Clone, PartialEq)]
pub struct Mistake {
    pub line: Option<usize>,
    pub cause: String,
    pub step: String,
    pub harm: Harm,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Harm {
    /// Every key is still understood.
    None,
    LosesKey,
    /// These seem to be meant for `exclude`.
    LosesExclusions(Vec<String>),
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
    /// `text` must be sound in its syntax.
    pub fn read(text: &str, read: impl FnOnce(&mut Table)) -> Vec<Mistake> {
        let entries = &DeTable::parse(text).map(Spanned::into_inner).unwrap_or_default();
        let (mistakes, name) = (&RefCell::default(), "the top of the file".into());
        Table { text, mistakes, name, span: 0..0, entries, asked: Vec::new() }.finish(read);
        mistakes.take()
    }

    pub fn names(&self) -> Vec<String> {
        self.entries.keys().map(|key| key.get_ref().to_string()).collect()
    }

    pub fn table(&mut self, key: &str, read: impl FnOnce(&mut Table)) {
        let step = "Give it a line of its own, in one pair of square brackets.";
        if let Some(table) =
            self.take(key, "a table", step, |it| it.get_ref().is_table().then_some(it))
        {
            self.enter(key, table, read);
        }
    }

    /// Of a list of tables, those that have no mistake.
    pub fn sound_tables<T>(&mut self, key: &str, read: impl Fn(&mut Table) -> Option<T>) -> Vec<T> {
        let step = "Begin each with a line in two pairs of square brackets.";
        let list = self.take(key, "a list of tables", step, |it| {
            it.get_ref().as_array().filter(|list| list.iter().all(|it| it.get_ref().is_table()))
        });
        let read_if_sound = |table| {
            let before = self.mistakes.borrow().len();
            self.enter(key, table, &read)?.filter(|_| self.mistakes.borrow().len() == before)
        };
        list.into_iter().flatten().filter_map(read_if_sound).collect()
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
                self.note(item.span(), cause, "Write it as in `.gitignore`.", harm_of(key, item));
                return None;
            }
            let meant = tidy(pattern);
            let Some((why, step)) = why_unmatched(&meant) else { return Some(meant) };
            self.note(item.span(), format!("{pattern:?} can never match: {why}"), step, Harm::None);
            None
        };
        Some(list.iter().filter_map(if_sound).collect())
    }

    pub fn require(&self, keys: &[&str]) {
        for key in keys.iter().filter(|key| !self.entries.contains_key(**key)) {
            let cause = format!("this one of {} lacks `{key}`", self.name);
            self.note(self.span.clone(), cause, "Add it.", Harm::LosesKey);
        }
    }

    /// A mistake in a name that the person chooses.
    pub fn remark(&self, key: &str, cause: &str, step: &str) {
        let span = self.entries.get_key_value(key).map(|(key, _)| key.span()).unwrap_or_default();
        self.note(span, format!("`{key}` {cause}"), step, Harm::None);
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
            self.note(place.span(), format!("`{key}` must be {wanted}"), step, harm_of(key, value));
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
        for (place, value) in self.entries {
            let key = place.get_ref();
            if !self.asked.iter().any(|asked| asked == key) {
                let cause = format!("`{key}` is not known in {}", self.name);
                let step = format!("Choose from: {}.", self.asked.join(", "));
                self.note(place.span(), cause, &step, harm_of(key, value));
            }
        }
        result
    }

    fn note(&self, span: Range<usize>, cause: String, step: &str, harm: Harm) {
        let line = Some(line_at(self.text.as_bytes(), span.start));
        self.mistakes.borrow_mut().push(Mistake { line, cause, step: step.into(), harm });
    }
}

/// Counts from 1.
pub fn line_at(text: &[u8], offset: usize) -> usize {
    text.iter().take(offset).filter(|byte| **byte == b'\n').count() + 1
}

/// Whether a person who wrote this key may well have meant `exclude`.
fn means_exclude(key: &str) -> bool {
    let key = key.to_lowercase();
    let distance = |word| strsim::damerau_levenshtein(&key, word);
    key.contains("exclu")
        || distance("ignore") <= 1
        || (distance("exclude") <= 2 && distance("exclude") <= distance("include"))
}

/// What comes of passing over a key.
fn harm_of(key: &str, value: &Value) -> Harm {
    let mut patterns = Vec::new();
    collect_exclusions(value.get_ref(), means_exclude(key), &mut patterns);
    if patterns.is_empty() { Harm::LosesKey } else { Harm::LosesExclusions(patterns) }
}

fn collect_exclusions(value: &DeValue, is_meant: bool, found: &mut Vec<String>) {
    match value {
        DeValue::Table(table) => table.iter().for_each(|(key, value)| {
            collect_exclusions(value.get_ref(), is_meant || means_exclude(key.get_ref()), found);
        }),
        DeValue::Array(list) => {
            list.iter().for_each(|item| collect_exclusions(item.get_ref(), is_meant, found));
        }
        _ if !is_meant => {}
        other => found.extend(other.as_str().filter(|it| fault_of(it).is_none()).map(tidy)),
    }
}
