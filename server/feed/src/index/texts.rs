//! What of an event is searched.

use turnback_engine::error::Result;
use turnback_engine::json::strings;
use turnback_engine::ledger::{Event, Source};
use turnback_engine::store::{Listing, ObjectId, Store};
use turnback_engine::timeline::{Checkpoint, Effect, Note, Run};

use super::words::{compounds, fold_into, split};

/// Of a longer text, this much of its start and of its end is searched.
const MAX_END_BYTES: usize = 1 << 20;

/// Stands between texts and after compounds, so that no phrase runs from one into the next.
const BREAK: &str = "§ ";

/// As the index holds them.
pub fn words_of(texts: impl IntoIterator<Item = String>) -> String {
    let mut words = String::new();
    for text in texts {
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
    words
}

/// Whether a file that was read keeps the numbers before its lines.
#[derive(Clone, Copy, PartialEq)]
pub enum LineNumbers {
    Kept,
    /// They would be a quarter of the index, and make every long file a hit for any small number.
    Dropped,
}

/// All that is searched beside an event's summary. Damaged content is `verify`'s to report.
pub fn texts(store: &Store, event: &Event, numbers: LineNumbers) -> Result<Vec<String>> {
    let read = |id: Option<ObjectId>| id.and_then(|id| store.get_text(id).ok());
    let mut texts = Vec::new();
    match event.source {
        Source::Checkpoint(id) => {
            let found = Checkpoint::with_id(store, id)?;
            let Some(checkpoint) = found else { return Ok(texts) };
            let is_bare =
                numbers == LineNumbers::Dropped && checkpoint.effect() == Some(&Effect::Reads);
            let output = read(checkpoint.output);
            let listing =
                output.as_ref().filter(|_| is_bare).and_then(|it| Listing::of(it.as_bytes()));
            texts.extend(listing.and_then(|it| String::from_utf8(it.bare).ok()).or(output));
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
                texts.extend(section.text);
                texts.extend(section.files.into_iter().map(|file| file.path));
                texts.extend(section.rows.into_iter().filter_map(|row| row.right));
            }
        }
        Source::SessionStart(_) | Source::Lane(_) | Source::Changes(_) => {}
    }
    texts.extend(event.paths(store)?.iter().map(ToString::to_string));
    for text in texts.iter_mut().filter(|text| text.len() > 2 * MAX_END_BYTES) {
        let [start, end] = [MAX_END_BYTES, text.len() - MAX_END_BYTES];
        text.replace_range(text.floor_char_boundary(start)..text.ceil_char_boundary(end), "\n");
    }
    Ok(texts)
}
