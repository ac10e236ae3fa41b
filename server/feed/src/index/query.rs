//! What a person searches for, and marking what was found.

use std::ops::Range;

use turnback_engine::error::Result;
use turnback_engine::ledger::Event;
use turnback_engine::store::Store;
use turnback_protocol::Span;

use super::texts::{LineNumbers, texts};
use super::words::{compounds, fold, split};

/// A shorter word is not taken for the start of a longer one.
const SHORTEST_PREFIX: usize = 3;

/// Further terms are ignored, and further parts of a term.
const MAX_TERMS: usize = 64;

const BYTES_BEFORE_MATCH: usize = 40;
const EXCERPT_BYTES: usize = 200;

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
        for line in texts(store, event, LineNumbers::Kept)?.iter().flat_map(|text| text.lines()) {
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
        let index = rusqlite::Connection::open_in_memory().unwrap();
        index.execute_batch(include_str!("schema.sql")).unwrap();
        let pieces: Vec<_> =
            "\" ' * ^ : ( ) { } - + , \\ \0 NEAR AND OR NOT words a Bc É \u{301} 語 ㈱ ½ ™ § 한 🚀 \n"
                .split(' ')
                .chain([" "])
                .collect();
        let mut random = fastrand::Rng::with_seed(7);
        for id in 1..=2000 {
            let text: String =
                (0..random.usize(1..8)).map(|_| random.choice(&pieces).copied().unwrap()).collect();
            let words = super::super::texts::words_of([text.clone()]);
            index.execute("INSERT INTO search (rowid, words) VALUES (?, ?)", (id, words)).unwrap();

            let query = Query::new(&text);
            let sql = "SELECT EXISTS (SELECT 1 FROM search (?) WHERE rowid = ?)";
            let found: bool =
                index.query_row(sql, (query.expression(), id), |row| row.get(0)).unwrap();
            assert_eq!(found, !query.is_empty(), "{text:?}");
            let spans = query.mark(&text);
            assert_eq!(spans.iter().any(|span| span.matched), found, "{text:?}");
            assert_eq!(spans.into_iter().map(|span| span.text).collect::<String>(), text);
        }
    }
}
