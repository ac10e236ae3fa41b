//! Cuts the texts of a record's entries out of its raw form, and fills them in again.
//!
//! Only bytes that are the same as a text's spelling are cut, so nothing is guessed.

use std::borrow::Cow;

use bstr::{ByteSlice, Finder};
use serde::{Deserialize, Serialize};

use crate::error::{Context, Result};
use crate::store::{Listing, Object, ObjectId, Store};
use crate::timeline::Entry;

/// A shorter text takes less room than its id would.
const SHORTEST_TEXT: usize = 128;

/// A text is looked for by this much of its start, and in so many places at most.
const OPENING_BYTES: usize = 32;
const MAX_PLACES: usize = 8;

/// Each text is looked for in all of the record, so that must not be done for thousands.
const MAX_TEXTS: usize = 16;

/// Stands for a text that was lost to damage in the store.
const LOST: &str = "[lost to damage in Turnback's store]";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cuts {
    texts: Vec<ObjectId>,
    /// In order.
    cuts: Vec<Cut>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Cut {
    /// Its place in the rest.
    at: usize,
    /// An index into the texts.
    text: usize,
    spelling: Spelling,
}

/// It may only gain variants, at the end.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Spelling {
    /// It is JSON itself.
    AsItIs,
    /// In a string of JSON, from its opening quote on.
    Quoted,
    /// The same for a listing's lines without their numbers, and without the last line break.
    QuotedLines,
}

impl Spelling {
    fn of<'a>(self, text: &'a [u8], listing: Option<&Listing>) -> Option<Cow<'a, [u8]>> {
        let text = match self {
            Self::AsItIs => return Some(text.into()),
            Self::Quoted => text,
            Self::QuotedLines => listing.map(|it| it.bare[..it.listed_bytes].trim_ascii_end())?,
        };
        let mut quoted = Vec::with_capacity(text.len() + text.len() / 4);
        serde_json::to_writer(&mut quoted, str::from_utf8(text).ok()?).ok()?;
        quoted.pop();
        Some(quoted.into())
    }
}

/// The texts that were cut out, each with the index of its entry.
type Texts = Vec<(usize, Object)>;

impl Cuts {
    /// With the rest of `raw`.
    pub fn make(raw: Vec<u8>, entries: &[Entry]) -> Result<(Self, Vec<u8>, Texts)> {
        let (mut texts, mut found) = (Vec::new(), Vec::new());
        let long = entries.iter().enumerate().filter_map(|(at, it)| Some((at, long_text(it)?)));
        for (entry, (text, spellings)) in long.take(MAX_TEXTS) {
            let (text, earlier) = (text.as_bytes(), found.len());
            let listing = Listing::of(text);
            for &spelling in spellings {
                let Some(spelt) = spelling.of(text, listing.as_ref()) else { continue };
                let cut = |at| (Cut { at, text: texts.len(), spelling }, spelt.len());
                found.extend(places(&raw, &spelt).into_iter().map(cut));
            }
            if found.len() > earlier {
                let id = ObjectId::of(text);
                let of_listing = listing.map(|listing| Object::of_listing(id, &listing));
                texts.push((entry, of_listing.unwrap_or_else(|| Object::new(id, text))?));
            }
        }
        if found.is_empty() {
            return Ok((Self::default(), raw, texts));
        }
        found.sort_by_key(|(cut, _)| cut.at);
        let (mut cuts, mut rest, mut done) = (Vec::new(), Vec::new(), 0);
        for (cut, length) in found {
            // One text may be part of another.
            if cut.at >= done {
                rest.extend_from_slice(&raw[done..cut.at]);
                cuts.push(Cut { at: rest.len(), ..cut });
                done = cut.at + length;
            }
        }
        rest.extend_from_slice(&raw[done..]);
        Ok((Self { texts: texts.iter().map(|(_, text)| text.id).collect(), cuts }, rest, texts))
    }

    pub fn fill(&self, store: &Store, rest: &[u8]) -> Result<Vec<u8>> {
        let read = |&id: &ObjectId| match store.get(id) {
            Err(_) if store.removal(id)?.is_some() => Ok(None),
            text => text.map(Some),
        };
        let texts = self.texts.iter().map(read).collect::<Result<Vec<_>>>()?;
        let filled = self.fill_with(&texts, rest).ok_or("its texts do not fit");
        filled.could_not(|| "unpack a stored record")
    }

    fn fill_with(&self, texts: &[Option<Vec<u8>>], rest: &[u8]) -> Option<Vec<u8>> {
        let (mut raw, mut done) = (Vec::new(), 0);
        for &Cut { at, text, spelling } in &self.cuts {
            raw.extend_from_slice(rest.get(done..at)?);
            raw.extend_from_slice(&match (texts.get(text)?, spelling) {
                (Some(text), Spelling::QuotedLines) => {
                    spelling.of(text, Listing::of(text).as_ref())?
                }
                (Some(text), _) => spelling.of(text, None)?,
                (None, Spelling::AsItIs) => b"{}".into(),
                (None, _) => Spelling::Quoted.of(LOST.as_bytes(), None)?,
            });
            done = at;
        }
        raw.extend_from_slice(rest.get(done..)?);
        Some(raw)
    }

    pub fn texts(&self) -> &[ObjectId] {
        &self.texts
    }

    pub fn count(&self) -> usize {
        self.cuts.len()
    }
}

/// What the entry's checkpoint keeps of it, and how a record may spell that.
fn long_text(entry: &Entry) -> Option<(Cow<'_, str>, &'static [Spelling])> {
    let (text, spellings): (Cow<str>, &[_]) = match entry {
        Entry::Prompt { text, .. } | Entry::Reply(text) | Entry::Reasoning(text) => {
            (text.into(), &[Spelling::Quoted])
        }
        Entry::Call(call) => (call.input.to_string().into(), &[Spelling::AsItIs, Spelling::Quoted]),
        Entry::Result { result, .. } => {
            ((&result.output).into(), &[Spelling::Quoted, Spelling::QuotedLines])
        }
        _ => return None,
    };
    (text.len() >= SHORTEST_TEXT).then_some((text, spellings))
}

fn places(raw: &[u8], spelt: &[u8]) -> Vec<usize> {
    let (mut places, mut from) = (Vec::new(), 0);
    let Some(opening) = spelt.get(..OPENING_BYTES).map(Finder::new) else { return places };
    for _ in 0..MAX_PLACES {
        let Some(at) = opening.find(&raw[from..]).map(|at| from + at) else { break };
        let is_there = raw[at..].starts_with_str(spelt);
        places.extend(is_there.then_some(at));
        from = at + if is_there { spelt.len() } else { 1 };
    }
    places
}
