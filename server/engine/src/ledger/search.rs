//! The full-text index, queries against it, and marking what they found.

use std::ops::Range;

use rusqlite::params;
use turnback_protocol::Span;

use super::words::{compounds, fold, fold_into, split};
use super::{Event, Source};
use crate::error::Result;
use crate::json::strings;
use crate::store::{ObjectId, Store};
use crate::timeline::{Checkpoint, Note, Run};
use crate::workspace::LanePath;

/// Of a longer text, this much of its start and of its end is searched. Indexing holds hooks up.
const MAX_END_BYTES: usize = 1 << 20;

/// A shorter word is not taken for the start of a longer one.
const SHORTEST_PREFIX: usize = 3;

/// Further terms are ignored, and further parts of a term.
const MAX_TERMS: usize = 64;

const BYTES_BEFORE_MATCH: usize = 40;
const EXCERPT_BYTES: usize = 200;

/// Stands between texts and after compounds, so that no phrase runs from one into the next.
const BREAK: &str = "§ ";

pub fn add(store: &Store, event: &Event) -> Result<()> {
    let mut words = String::new();
    for text in std::iter::once(event.summary.clone()).chain(texts(store, event)?) {
        let parts = split(&text);
        for (part, _) in &parts {
            fold_into(&mut words, &text[part.clone()]);
            words.push(' ');
        }
        words += BREAK;
        for compound in compounds(&parts) {
            fold_into(&mut words, &text[compound]);
            words.push(' ');
        }
    }
    let sql = "INSERT INTO search (rowid, words) VALUES (?, ?)";
    store.execute(sql, params![event.id, words]).map(drop)
}

/// All that is searched beside an event's summary. Damaged content is `verify`'s to report.
fn texts(store: &Store, event: &Event) -> Result<Vec<String>> {
    let read = |id: Option<ObjectId>| id.and_then(|id| store.get_text(id).ok());
    let mut texts = Vec::new();
    match event.source {
        Source::Checkpoint(id) => {
            let found = Checkpoint::select(store, "id = ?", [id])?.pop();
            let Some(checkpoint) = found else { return Ok(texts) };
            texts.extend(read(checkpoint.output));
            let input = read(checkpoint.input).and_then(|json| serde_json::from_str(&json).ok());
            texts.extend(strings(&input.unwrap_or_default()).into_iter().map(String::from));
            texts.push(checkpoint.name);
        }
        Source::RunEnd(id) => texts.extend(Run::find(store, id)?.and_then(|run| run.failure)),
        Source::Note(id) => {
            let note = Note::find(store, id)?;
            let body = note.and_then(|note| note.body(store).ok()).unwrap_or_default();
            texts.extend(body.facts.into_iter().map(|(_, value)| value));
            for section in body.sections {
                texts.extend(section.facts.into_iter().map(|fact| fact.value));
                texts.extend(section.text.into_iter().chain(section.patch));
                texts.extend(section.files.into_iter().map(|file| file.path));
                texts.extend(section.rows.into_iter().filter_map(|row| row.right));
            }
        }
        Source::SessionStart(_) | Source::Lane(_) | Source::Changes(_) => {}
    }
    let sql = "SELECT path FROM event_paths WHERE event = ?";
    texts.extend(store.rows(sql, [event.id], |row| Ok(row.get::<_, LanePath>(0)?.to_string()))?);
    for text in texts.iter_mut().filter(|text| text.len() > 2 * MAX_END_BYTES) {
        let [start, end] = [MAX_END_BYTES, text.len() - MAX_END_BYTES];
        text.replace_range(text.floor_char_boundary(start)..text.ceil_char_boundary(end), "\n");
    }
    Ok(texts)
}

/// What a person typed. An event must have every term.
#[derive(Debug, Clone)]
pub struct Query(Vec<Term>);

/// Parts that must stand together.
#[derive(Debug, Clone)]
struct Term {
    parts: Vec<String>,
    /// The last part may be the start of a longer one.
    is_prefix: bool,
}

impl Query {
    /// Any text is valid. Nothing in it is an operator, apart from double quotes around a phrase.
    pub fn new(text: &str) -> Self {
        let mut terms = Vec::new();
        for (index, piece) in text.split('"').enumerate() {
            let is_quoted = index % 2 == 1;
            for typed in piece.split(|it: char| it.is_whitespace() && !is_quoted) {
                let parts = split(typed).into_iter().map(|(part, _)| fold(&typed[part]));
                let parts: Vec<_> = parts.filter(|it| !it.is_empty()).take(MAX_TERMS).collect();
                let Some(last) = parts.last() else { continue };
                let is_long = parts.concat().chars().count() >= SHORTEST_PREFIX;
                terms.push(Term { is_prefix: !is_quoted && is_long && !is_syllable(last), parts });
            }
        }
        terms.truncate(MAX_TERMS);
        Self(terms)
    }

    /// It has only punctuation, which is not indexed.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// In FTS5's syntax. A folded part has no quote in it.
    pub fn expression(&self) -> String {
        let terms = self.0.iter().map(|term| {
            let star = if term.is_prefix { "*" } else { "" };
            let forms = term.forms().map(|parts| format!("\"{}\"{star}", parts.join(" ")));
            format!("({})", forms.collect::<Vec<_>>().join(" OR "))
        });
        if self.is_empty() { "\"\"".into() } else { terms.collect::<Vec<_>>().join(" AND ") }
    }

    pub fn mark(&self, line: &str) -> Vec<Span> {
        spans(line, &self.matches(line))
    }

    /// The first line with a term that the summary lacks, cut to fit a row.
    pub fn excerpt(&self, store: &Store, event: &Event) -> Result<Vec<Span>> {
        let is_missing = |term: &&Term| term.find(&event.summary).is_empty();
        let missing = Self(self.0.iter().filter(is_missing).cloned().collect());
        if missing.is_empty() {
            return Ok(Vec::new());
        }
        for line in texts(store, event)?.iter().flat_map(|text| text.lines()) {
            let Some(first) = missing.matches(line).into_iter().next() else { continue };
            let start = line.floor_char_boundary(first.start.saturating_sub(BYTES_BEFORE_MATCH));
            let end = line.ceil_char_boundary(first.end.max(start + EXCERPT_BYTES));
            let [before, after] =
                [start > 0, end < line.len()].map(|cut| if cut { "…" } else { "" });
            let shown = line[start..end].trim().replace(char::is_control, " ");
            return Ok(self.mark(&format!("{before}{shown}{after}")));
        }
        Ok(Vec::new())
    }

    /// In order. They may overlap.
    fn matches(&self, text: &str) -> Vec<Range<usize>> {
        let mut matches: Vec<_> = self.0.iter().flat_map(|term| term.find(text)).collect();
        matches.sort_by_key(|range| range.start);
        matches
    }
}

/// A Hangul syllable folds to several characters, and is still whole.
fn is_syllable(part: &str) -> bool {
    part.starts_with(|it| matches!(it, '\u{1100}'..='\u{115f}'))
}

impl Term {
    /// As typed, and as one word, so that `parseHeader` finds `parseheader`.
    fn forms(&self) -> impl Iterator<Item = Vec<String>> {
        let joined = (self.parts.len() > 1).then(|| vec![fold(&self.parts.concat())]);
        std::iter::once(self.parts.clone()).chain(joined)
    }

    fn find(&self, text: &str) -> Vec<Range<usize>> {
        // Most lines cannot match, and splitting them would be most of a search's time.
        if text.is_ascii() && !text.to_ascii_lowercase().contains(&self.parts[0]) {
            return Vec::new();
        }
        let parts = split(text);
        let with_form = |range: Range<usize>| (fold(&text[range.clone()]), range);
        let whole: Vec<_> = compounds(&parts).map(with_form).collect();
        let parts: Vec<_> = parts.into_iter().map(|(part, _)| with_form(part)).collect();
        let mut found = Vec::new();
        for form in self.forms() {
            let last = form.len() - 1;
            let fits = |(index, (part, _)): (usize, &(String, _))| {
                *part == form[index]
                    || (self.is_prefix && index == last && part.starts_with(&form[index]))
            };
            let places = parts.windows(form.len()).chain(whole.chunks(1).filter(|_| last == 0));
            let places = places.filter(|place| place.iter().enumerate().all(fits));
            found.extend(places.map(|place| place[0].1.start..place[last].1.end));
        }
        found
    }
}

fn spans(text: &str, matches: &[Range<usize>]) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    let mut add = |text: &str, matched: bool| match spans.last_mut() {
        _ if text.is_empty() => {}
        Some(last) if last.matched == matched => last.text += text,
        _ => spans.push(Span { text: text.into(), matched }),
    };
    let mut done = 0;
    for range in matches {
        let (start, end) = (range.start.max(done), range.end.max(done));
        add(&text[done..start], false);
        add(&text[start..end], true);
        done = end;
    }
    add(&text[done..], false);
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(query: &str, line: &str) -> String {
        let show = |span: Span| if span.matched { format!("[{}]", span.text) } else { span.text };
        Query::new(query).mark(line).into_iter().map(show).collect()
    }

    #[test]
    fn matches_are_marked() {
        assert_eq!(marked("conf", "try_parseConfig(x)"), "try_parse[Config](x)");
        assert_eq!(marked("parse_config", "try_parseConfig(x)"), "try_[parseConfig](x)");
        assert_eq!(marked("parseconfig x", "parseConfig(x, xy)"), "[parseConfig]([x], xy)");
        assert_eq!(marked("\"the car\"", "the cart, the  car"), "the cart, [the  car]");
        assert_eq!(marked("登录", "修复登录错误"), "修复[登录]错误");
    }

    #[test]
    fn any_text_is_a_query_that_finds_itself() {
        let store = Store::empty().unwrap();
        let pieces: Vec<_> =
            "\" ' * ^ : ( ) { } - + , \\ \0 NEAR AND OR NOT words a Bc É \u{301} 語 ㈱ ½ ™ § 한 🚀 \n"
                .split(' ')
                .chain([" "])
                .collect();
        let mut random = fastrand::Rng::with_seed(7);
        for id in 1..=2000 {
            let text: String =
                (0..random.usize(1..8)).map(|_| random.choice(&pieces).copied().unwrap()).collect();
            let source = Source::Lane(id);
            let event = Event::new(
                source,
                turnback_protocol::EventType::Lane,
                Default::default(),
                Default::default(),
            );
            add(&store, &Event { id: super::super::EventId(id), summary: text.clone(), ..event })
                .unwrap();

            let query = Query::new(&text);
            let sql = "SELECT EXISTS (SELECT 1 FROM search (?) WHERE rowid = ?)";
            let found: bool = store.value(sql, params![query.expression(), id]).unwrap();
            assert_eq!(found, !query.is_empty(), "{text:?}");
            let spans = query.mark(&text);
            assert_eq!(spans.iter().any(|span| span.matched), found, "{text:?}");
            assert_eq!(spans.into_iter().map(|span| span.text).collect::<String>(), text);
        }
    }
}
