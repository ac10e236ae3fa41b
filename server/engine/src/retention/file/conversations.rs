//! Takes a file's text out of all that was said and shown.
//!
//! A search reads every row, and only tells which would change. Each of those is read again when
//! it is written, so nothing that was recorded in between is lost.

use std::collections::HashSet;
use std::path::PathBuf;

use bstr::ByteSlice;
use rusqlite::{Params, params};

use super::quotations::Scrubber;
use crate::error::Result;
use crate::progress;
use crate::store::{Json, ObjectId, Store};
use crate::timeline::{
    Checkpoint, CheckpointId, CheckpointKind, ContextEdit, FORGOTTEN, Note, NoteId, StoredRecord,
    Thread,
};

/// Where words are kept.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Checkpoint,
    Record,
    Note,
    ContextEdit,
    Column(&'static str),
}

/// With their tables. Checkpoints come first, since they tell what has to do with the file.
const KINDS: [(&str, Kind); 10] = [
    ("checkpoints", Kind::Checkpoint),
    ("records", Kind::Record),
    ("notes", Kind::Note),
    ("context_edits", Kind::ContextEdit),
    ("runs", Kind::Column("failure")),
    ("threads", Kind::Column("cursor")),
    ("checkpoints", Kind::Column("compaction")),
    ("notes", Kind::Column("topic")),
    ("notes", Kind::Column("worker")),
    ("notes", Kind::Column("issue")),
];

/// One row's words.
#[derive(Clone, Copy)]
pub struct Text {
    table: &'static str,
    kind: Kind,
    id: i64,
}

impl Text {
    pub fn checkpoint(self) -> Option<CheckpointId> {
        (self.kind == Kind::Checkpoint).then_some(CheckpointId(self.id))
    }

    /// The agent's own file that a record was read from.
    pub fn transcript(self, store: &Store) -> Result<Option<PathBuf>> {
        if self.kind != Kind::Record {
            return Ok(None);
        }
        let own = "id = (SELECT thread FROM records WHERE id = ?)";
        Ok(Thread::select(store, own, [self.id])?.pop().and_then(|thread| thread.transcript))
    }
}

pub struct Pass<'a> {
    scrubber: Scrubber,
    /// Text that has the file's name in it has to do with the file.
    name: &'a [u8],
    /// The file's versions. A call's output may be one.
    whole: HashSet<ObjectId>,
    related: HashSet<CheckpointId>,
    /// For each of [`KINDS`], the id after which the next search begins.
    searched: [i64; KINDS.len()],
    is_searching: bool,
    would_write: bool,
    /// In how many places it has found the text.
    pub count: usize,
}

impl<'a> Pass<'a> {
    pub fn new(
        scrubber: Scrubber,
        name: &'a [u8],
        whole: HashSet<ObjectId>,
        related: HashSet<CheckpointId>,
    ) -> Self {
        let (searched, is_searching, would_write, count) = Default::default();
        Self { scrubber, name, whole, related, searched, is_searching, would_write, count }
    }

    /// Those that quote the file, among the rows that are new or were unfinished at the last search.
    pub fn find(&mut self, store: &Store) -> Result<Vec<Text>> {
        let mut found = Vec::new();
        self.is_searching = true;
        for (index, (table, kind)) in KINDS.into_iter().enumerate() {
            let filled = if let Kind::Column(column) = kind { column } else { "id" };
            let sql = format!("SELECT id FROM {table} WHERE id > ? AND {filled} != 'null'");
            let ids: Vec<i64> = store.column(&sql, [self.searched[index]])?;
            for (done, &id) in ids.iter().enumerate() {
                // Nearly all text is in the first two kinds.
                progress::advance(index * ids.len() + done, 2 * ids.len())?;
                let text = Text { table, kind, id };
                self.visit(store, text)?;
                found.extend(std::mem::take(&mut self.would_write).then_some(text));
            }
            let first_unfinished = match table {
                "checkpoints" => "(SELECT min(id) FROM checkpoints WHERE open)",
                "runs" => "(SELECT min(id) FROM runs WHERE active)",
                "threads" => {
                    "(SELECT min(threads.id) FROM threads JOIN natives ON natives.id = native WHERE open)"
                }
                _ => "NULL",
            };
            let sql = format!("SELECT coalesce({first_unfinished} - 1, max(id), 0) FROM {table}");
            self.searched[index] = store.value(&sql, [])?;
        }
        Ok(found)
    }

    pub fn scrub(&mut self, store: &Store, text: Text) -> Result<()> {
        self.is_searching = false;
        self.visit(store, text)
    }

    fn visit(&mut self, store: &Store, Text { table, kind, id }: Text) -> Result<()> {
        match kind {
            Kind::Checkpoint => self.checkpoint(store, CheckpointId(id)),
            Kind::Record => self.record(store, id),
            Kind::Note => self.note(store, NoteId(id)),
            Kind::ContextEdit => self.context_edit(store, id),
            Kind::Column(column) => self.column(store, table, column, id),
        }
    }

    fn write(&mut self, store: &Store, sql: &str, params: impl Params) -> Result<()> {
        if self.is_searching {
            self.would_write = true;
            return Ok(());
        }
        store.execute(sql, params)
    }

    fn checkpoint(&mut self, store: &Store, id: CheckpointId) -> Result<()> {
        let Some(checkpoint) = Checkpoint::with_id(store, id)? else { return Ok(()) };
        let Checkpoint { run, input, output, .. } = checkpoint;
        let mut read = input.iter().chain(&output).filter_map(|id| store.get(*id).ok());
        if read.any(|text| text.contains_str(self.name)) {
            self.related.insert(id);
        }
        let is_related = self.related.contains(&id);
        let mut scrub =
            |text: Option<_>| text.map(|it| self.object(store, it, is_related)).transpose();
        // A commit's input is its SHA and branch, by which it is found.
        let new_input =
            if checkpoint.kind == CheckpointKind::Commit { input } else { scrub(input)? };
        let new_output = scrub(output)?;
        let is_in_summary = self.scrubber.finds_secret(checkpoint.summary.as_bytes());
        if (new_input, new_output) == (input, output) && !is_in_summary {
            return Ok(());
        }
        let summary = self.headline(&checkpoint.summary, is_related);
        // A call keeps the first words of its commands too.
        let sql = "UPDATE checkpoints SET (input, output, summary) = (?, ?, ?),
                   call = json_remove(call, '$.footprint.commands') WHERE id = ?";
        self.write(store, sql, params![new_input, new_output, summary, id])?;
        let sql = "UPDATE runs SET title = ? WHERE id = ? AND title = ?";
        self.write(store, sql, params![summary, run, checkpoint.summary])
    }

    fn record(&mut self, store: &Store, id: i64) -> Result<()> {
        let read = |record: StoredRecord| Ok((record.raw(store)?, record));
        let Ok((raw, record)) = StoredRecord::get(store, id).and_then(read) else { return Ok(()) };
        let checkpoint: Option<CheckpointId> =
            store.value("SELECT checkpoint FROM records WHERE id = ?", [id])?;
        let is_related =
            checkpoint.is_some_and(|it| self.related.contains(&it)) || raw.contains_str(self.name);
        let scrubbed = self.scrubber.stored(&raw, is_related);
        // With nothing in it to take out, it must still not keep one of the versions stored.
        if scrubbed.is_none() && !record.texts().iter().any(|text| self.whole.contains(text)) {
            return Ok(());
        }
        self.count += usize::from(scrubbed.is_some());
        self.would_write = self.is_searching;
        if self.is_searching { Ok(()) } else { record.replace(store, &scrubbed.unwrap_or(raw)) }
    }

    fn note(&mut self, store: &Store, id: NoteId) -> Result<()> {
        let Some(note) = Note::select(store, "id = ? AND kind != 'cleanup'", [id])?.pop() else {
            return Ok(());
        };
        let is_related = note.checkpoint.is_some_and(|it| self.related.contains(&it));
        let body = note.body.map(|body| self.object(store, body, is_related)).transpose()?;
        if body == note.body && self.scrubber.text(&note.summary, is_related).is_none() {
            return Ok(());
        }
        let sql = "UPDATE notes SET (body, summary) = (?, ?) WHERE id = ?";
        self.write(store, sql, params![body, self.headline(&note.summary, true), id])
    }

    fn context_edit(&mut self, store: &Store, id: i64) -> Result<()> {
        let sql = "SELECT edit FROM context_edits WHERE id = ?";
        let Some(Json::<ContextEdit>(mut edit)) = store.row(sql, [id], |row| row.get(0))? else {
            return Ok(());
        };
        let found_before = self.count;
        if let Some(seed) = &mut edit.seed {
            for object in seed.records.iter_mut().chain([&mut seed.turns]) {
                *object = self.object(store, *object, false)?;
            }
        }
        if self.count == found_before {
            return Ok(());
        }
        self.write(store, "UPDATE context_edits SET edit = ? WHERE id = ?", (Json(edit), id))
    }

    fn column(&mut self, store: &Store, table: &str, column: &str, id: i64) -> Result<()> {
        let sql = format!("SELECT {column} FROM {table} WHERE id = ? AND {column} NOT NULL");
        let text: Vec<u8> =
            store.row(&sql, [id], |row| row.get::<_, String>(0))?.unwrap_or_default().into();
        let Some(text) = self.scrubber.stored(&text, text.contains_str(self.name)) else {
            return Ok(());
        };
        let sql = format!("UPDATE {table} SET {column} = ? WHERE id = ?");
        self.write(store, &sql, (text.to_str_lossy(), id))
    }

    /// The id of the text without its quotations.
    fn object(&mut self, store: &Store, id: ObjectId, is_related: bool) -> Result<ObjectId> {
        let Ok(text) = store.get(id) else { return Ok(id) };
        let is_related = is_related || text.contains_str(self.name);
        let scrubbed = match self.whole.contains(&id) {
            true => Some(FORGOTTEN.into()),
            false => self.scrubber.stored(&text, is_related),
        };
        let Some(scrubbed) = scrubbed else { return Ok(id) };
        self.count += 1;
        if self.is_searching { Ok(ObjectId::of(&scrubbed)) } else { store.put(&scrubbed) }
    }

    /// One that was cut short may end in the middle of a key, which is then not recognised.
    fn headline(&self, headline: &str, is_related: bool) -> String {
        let whole_words = match headline.strip_suffix('…') {
            Some(cut) => cut.rsplit_once(' ').map_or("", |(words, _)| words).to_owned() + "…",
            None => headline.into(),
        };
        self.scrubber.text(&whole_words, is_related).unwrap_or(whole_words)
    }
}
