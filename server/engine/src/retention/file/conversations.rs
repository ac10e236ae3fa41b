//! Takes a file's text out of all that was said and shown.

use std::collections::HashSet;

use bstr::ByteSlice;
use rusqlite::params;

use super::quotations::Scrubber;
use crate::error::Result;
use crate::store::{Json, ObjectId, Store, compress, decompress};
use crate::timeline::{Checkpoint, CheckpointId, CheckpointKind, ContextEdit, FORGOTTEN, Note};

/// One pass over all recorded text.
pub struct Pass<'a> {
    pub store: &'a Store,
    pub scrubber: &'a Scrubber,
    /// Text that has the file's name in it has to do with the file.
    pub name: &'a [u8],
    /// The file's versions. A call's output may be one.
    pub whole: &'a HashSet<ObjectId>,
    pub related: HashSet<CheckpointId>,
    pub count: usize,
}

impl Pass<'_> {
    /// Returns in how many places it took text out.
    pub fn run(mut self) -> Result<usize> {
        Checkpoint::each(self.store, |checkpoint| self.checkpoint(checkpoint))?;
        self.records()?;
        self.the_rest()?;
        Ok(self.count)
    }

    fn checkpoint(&mut self, checkpoint: Checkpoint) -> Result<()> {
        let (store, Checkpoint { id, run, input, output, .. }) = (self.store, &checkpoint);
        let mut read = input.iter().chain(output).filter_map(|id| store.get(*id).ok());
        if read.any(|text| text.contains_str(self.name)) {
            self.related.insert(*id);
        }
        let is_related = self.related.contains(id);
        let mut scrub = |text: &Option<_>| text.map(|id| self.object(id, is_related)).transpose();
        // A commit's input is its SHA and branch, by which it is found.
        let new_input =
            if checkpoint.kind == CheckpointKind::Commit { *input } else { scrub(input)? };
        let new_output = scrub(output)?;
        if (new_input, new_output) != (*input, *output) {
            let summary = self.headline(&checkpoint.summary, is_related);
            let sql = "UPDATE checkpoints SET (input, output, summary) = (?, ?, ?) WHERE id = ?";
            store.execute(sql, params![new_input, new_output, summary, id])?;
            let sql = "UPDATE runs SET title = ? WHERE id = ? AND title = ?";
            store.execute(sql, params![summary, run, checkpoint.summary])?;
        }
        Ok(())
    }

    fn records(&mut self) -> Result<()> {
        let store = self.store;
        let all: Vec<(i64, Option<CheckpointId>)> =
            store.rows("SELECT id, checkpoint FROM records", [], |row| {
                Ok((row.get(0)?, row.get(1)?))
            })?;
        for (id, checkpoint) in all {
            let data: Vec<u8> = store.value("SELECT data FROM records WHERE id = ?", [id])?;
            let Ok(raw) = decompress(&data) else { continue };
            let is_related = checkpoint.is_some_and(|it| self.related.contains(&it))
                || raw.contains_str(self.name);
            if let Some(scrubbed) = self.scrubber.stored(&raw, is_related) {
                store.execute(
                    "UPDATE records SET data = ? WHERE id = ?",
                    (compress(&scrubbed)?, id),
                )?;
                self.count += 1;
            }
        }
        Ok(())
    }

    /// Notes, handovers, and the columns that keep an agent's words.
    fn the_rest(&mut self) -> Result<()> {
        let store = self.store;
        for note in Note::select(store, "kind != 'cleanup'", [])? {
            let is_related = note.checkpoint.is_some_and(|it| self.related.contains(&it));
            let body = note.body.map(|id| self.object(id, is_related)).transpose()?;
            if body != note.body || self.scrubber.text(&note.summary, is_related).is_some() {
                let sql = "UPDATE notes SET (body, summary) = (?, ?) WHERE id = ?";
                store.execute(sql, params![body, self.headline(&note.summary, true), note.id])?;
            }
        }
        let edits = store.rows("SELECT id, edit FROM context_edits", [], |row| {
            Ok((row.get::<_, i64>(0)?, row.get(1)?))
        })?;
        for (id, Json::<ContextEdit>(mut edit)) in edits {
            for object in edit
                .seed
                .iter_mut()
                .flat_map(|seed| seed.records.iter_mut().chain([&mut seed.turns]))
            {
                *object = self.object(*object, false)?;
            }
            store.execute("UPDATE context_edits SET edit = ? WHERE id = ?", (Json(edit), id))?;
        }
        for (table, column) in [
            ("runs", "failure"),
            ("threads", "cursor"),
            ("checkpoints", "compaction"),
            ("notes", "topic"),
            ("notes", "worker"),
            ("notes", "issue"),
        ] {
            let sql = format!("SELECT id, {column} FROM {table} WHERE {column} != 'null'");
            for (id, text) in
                store.rows(&sql, [], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?)))?
            {
                if let Some(text) =
                    self.scrubber.stored(text.as_bytes(), text.as_bytes().contains_str(self.name))
                {
                    let sql = format!("UPDATE {table} SET {column} = ? WHERE id = ?");
                    store.execute(&sql, (text.to_str_lossy(), id))?;
                }
            }
        }
        Ok(())
    }

    /// The id of the text without its quotations.
    fn object(&mut self, id: ObjectId, is_related: bool) -> Result<ObjectId> {
        let Ok(text) = self.store.get(id) else { return Ok(id) };
        let is_related = is_related || text.contains_str(self.name);
        let scrubbed = match self.whole.contains(&id) {
            true => Some(FORGOTTEN.into()),
            false => self.scrubber.stored(&text, is_related),
        };
        self.count += usize::from(scrubbed.is_some());
        scrubbed.map_or(Ok(id), |scrubbed| self.store.put(&scrubbed))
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
