//! How a record's raw form is stored, so that it comes back byte for byte and little is kept twice.
//!
//! A long text that a checkpoint has too is cut out, and named by its id. What is left is the
//! record's *rest*. A short rest is compressed against a *pattern*: the rest of an earlier record of
//! the same thread and shape, which has no pattern itself. This is part of the store's format.

mod cuts;

use std::collections::HashMap;
use std::collections::hash_map::Entry as Slot;
use std::sync::Arc;

use rusqlite::params;
use serde::{Deserialize, Serialize};

use self::cuts::Cuts;
use super::{Entry, Record, ThreadId};
use crate::error::{Context, Result};
use crate::store::{
    Json, Object, ObjectId, Store, compress, compress_like, decompress, decompress_like,
};
use crate::workspace::LaneId;

/// Stands before a [`Head`] and the frame of the rest. Before format 6, there was only a frame.
const MARK: u8 = b'R';

/// A longer rest compresses well by itself, and that can be done beside the worker.
const MAX_SHORT_BYTES: usize = 4096;

/// A pattern is among this many rows before its record, which bounds what depends on one row.
const PATTERN_REACH: i64 = 512;

/// Among so many records, new patterns cost little, and spare the worker the compressing.
const MANY_RECORDS: usize = 128;

#[derive(Default, Serialize, Deserialize)]
struct Head {
    /// Records of one shape are likely to have the same members. Zero for one that is no pattern.
    shape: u8,
    /// How many rows earlier its pattern is. Zero for none.
    pattern: u16,
    cuts: Cuts,
}

/// A record that is ready to be stored. Making one needs no connection.
pub struct PreparedRecord {
    /// It has given its raw form up.
    pub record: Record,
    head: Head,
    /// Compressed already, unless the head has a shape.
    rest: Arc<[u8]>,
    /// The rest compressed against the pattern that it will probably have, with that pattern.
    guess: Option<(Arc<[u8]>, Vec<u8>)>,
    /// Others have guessed that it becomes their pattern.
    leads: bool,
    /// Those that were cut out, each with the index of its entry.
    texts: Vec<(usize, Object)>,
}

/// One thread's patterns by their shape. They hold for one job.
#[derive(Default)]
pub struct Patterns(HashMap<u8, Option<Pattern>>);

/// With its row.
type Pattern = (i64, Arc<[u8]>);

impl PreparedRecord {
    /// For records that follow each other in a transcript.
    pub fn all(records: Vec<Record>) -> Result<Vec<Self>> {
        let mut all = records.into_iter().map(Self::new).collect::<Result<Vec<_>>>()?;
        if all.len() < MANY_RECORDS {
            return Ok(all);
        }
        for within_reach in all.chunks_mut(PATTERN_REACH as usize) {
            let mut patterns = HashMap::<u8, Arc<[u8]>>::new();
            for short in within_reach.iter_mut().filter(|it| it.head.shape != 0) {
                match patterns.entry(short.head.shape) {
                    Slot::Occupied(pattern) => {
                        let frame = compress_like(pattern.get(), &short.rest)?;
                        short.guess = Some((Arc::clone(pattern.get()), frame));
                    }
                    Slot::Vacant(slot) => {
                        slot.insert(Arc::clone(&short.rest));
                        short.leads = true;
                    }
                }
            }
        }
        Ok(all)
    }

    fn new(mut record: Record) -> Result<Self> {
        let raw = std::mem::take(&mut record.raw);
        let (cuts, rest, texts) = Cuts::make(raw, &record.entries)?;
        let (shape, rest) = match rest.len() {
            ..=MAX_SHORT_BYTES => (shape(&record, cuts.count()), rest),
            _ => (0, compress(&rest)?),
        };
        let head = Head { shape, pattern: 0, cuts };
        Ok(Self { record, head, rest: rest.into(), guess: None, leads: false, texts })
    }

    /// The id of that entry's text or input, if [`Self::put`] stores it.
    pub(super) fn text_of(&self, entry: usize) -> Option<ObjectId> {
        self.texts.iter().find(|(index, _)| *index == entry).map(|(_, text)| text.id)
    }

    /// Stores its texts, and returns the data for its row, which is to be `id`.
    pub(super) fn put(
        &self,
        store: &Store,
        thread: ThreadId,
        id: i64,
        patterns: &mut Patterns,
    ) -> Result<Vec<u8>> {
        self.texts.iter().try_for_each(|(_, text)| store.put_object(text))?;
        if self.head.shape == 0 {
            return self.head.before(&self.rest);
        }
        let known = match patterns.0.entry(self.head.shape) {
            Slot::Occupied(slot) => slot.into_mut(),
            Slot::Vacant(slot) => slot.insert(find_pattern(store, thread, id, self.head.shape)?),
        };
        let usable = known.as_ref().filter(|(row, _)| id - row <= PATTERN_REACH && !self.leads);
        let Some((row, pattern)) = usable else {
            *known = Some((id, Arc::clone(&self.rest)));
            return self.head.before(&compress(&self.rest)?);
        };
        let head = Head { pattern: (id - row) as u16, cuts: self.head.cuts.clone(), ..self.head };
        match &self.guess {
            Some((guessed, frame)) if Arc::ptr_eq(guessed, pattern) => head.before(frame),
            _ => head.before(&compress_like(pattern, &self.rest)?),
        }
    }
}

/// Never zero. It is only a guess, so it may change from one version to the next.
fn shape(record: &Record, cuts: usize) -> u8 {
    let kind = match record.entries.first() {
        None => 0,
        Some(Entry::Prompt { .. }) => 1,
        Some(Entry::Reply(_)) => 2,
        Some(Entry::Call(_)) => 3,
        Some(Entry::Result { edits, .. }) if edits.is_empty() => 4,
        Some(Entry::Result { .. }) => 5,
        Some(_) => 6,
    };
    1 + kind * 4 + cuts.min(3) as u8
}

fn find_pattern(store: &Store, thread: ThreadId, id: i64, shape: u8) -> Result<Option<Pattern>> {
    // Its length is known without reading a long row.
    let sql = "SELECT id, data FROM records WHERE id >= ? AND +thread = ? AND length(data) <= ?
               AND substr(data, 1, 3) = ? ORDER BY id DESC LIMIT 1";
    let wanted = params![id - PATTERN_REACH, thread, MAX_SHORT_BYTES, [MARK, shape, 0]];
    let found: Option<(i64, Vec<u8>)> = store.row(sql, wanted, |row| row.try_into())?;
    Ok(found
        .and_then(|(row, data)| Some((row, decompress(Head::split(&data).ok()?.1).ok()?.into()))))
}

impl Head {
    fn before(&self, frame: &[u8]) -> Result<Vec<u8>> {
        let mut data = postcard::to_extend(self, vec![MARK]).could_not(|| "store a record")?;
        data.extend_from_slice(frame);
        Ok(data)
    }

    fn split(data: &[u8]) -> Result<(Self, &[u8])> {
        match data.strip_prefix(&[MARK]) {
            Some(data) => postcard::take_from_bytes(data).could_not(|| "unpack a stored record"),
            None => Ok((Self::default(), data)),
        }
    }
}

/// A row of `records`, unpacked but for its texts.
pub struct StoredRecord {
    id: i64,
    head: Head,
    rest: Vec<u8>,
}

impl StoredRecord {
    pub fn get(store: &Store, id: i64) -> Result<Self> {
        let data = |id| store.value::<Vec<u8>>("SELECT data FROM records WHERE id = ?", [id]);
        let own = data(id)?;
        let (head, frame) = Head::split(&own)?;
        let pattern = match head.pattern {
            0 => Vec::new(),
            earlier => decompress(Head::split(&data(id - i64::from(earlier))?)?.1)?,
        };
        Ok(Self { id, rest: decompress_like(&pattern, frame)?, head })
    }

    /// As the agent wrote it.
    pub fn raw(&self, store: &Store) -> Result<Vec<u8>> {
        self.head.cuts.fill(store, &self.rest)
    }

    pub fn texts(&self) -> &[ObjectId] {
        self.head.cuts.texts()
    }

    /// Afterwards no row needs anything of what it was: neither its texts, nor it as a pattern.
    pub fn replace(&self, store: &Store, raw: &[u8]) -> Result<()> {
        let update = "UPDATE records SET data = ? WHERE id = ?";
        let sql = "SELECT id, data FROM records WHERE id > ?1 AND id <= ?1 + ?2";
        let is_pattern = self.head.shape != 0 && self.head.pattern == 0;
        let reach = if is_pattern { PATTERN_REACH } else { 0 };
        for (id, data) in store.rows::<(i64, Vec<u8>)>(sql, [self.id, reach], |it| it.try_into())? {
            // One that is damaged already must not keep a secret from being removed.
            if let Ok((head, frame)) = Head::split(&data)
                && id - i64::from(head.pattern) == self.id
                && let Ok(rest) = decompress_like(&self.rest, frame)
            {
                let data = Head { pattern: 0, ..head }.before(&compress(&rest)?)?;
                store.execute(update, (data, id))?;
            }
        }
        store.execute(update, (compress(raw)?, self.id))
    }

    /// The texts that records need, but for those of sessions in these lanes.
    pub(super) fn all_texts(store: &Store, except: &[LaneId]) -> Result<Vec<ObjectId>> {
        let sql = "SELECT data FROM records WHERE thread NOT IN (
                       SELECT threads.id FROM threads JOIN natives ON natives.id = native JOIN sessions ON sessions.id = session
                       WHERE lane IN (SELECT value FROM json_each(?)))";
        let mut texts = Vec::new();
        store.rows(sql, [Json(except)], |row| {
            let head = Head::split(row.get_ref(0)?.as_bytes()?);
            texts.extend(head.iter().flat_map(|(head, _)| head.cuts.texts()));
            Ok(())
        })?;
        Ok(texts)
    }
}

#[cfg(test)]
mod tests;
