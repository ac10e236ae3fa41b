//! Takes a file's versions out of every row, and its text out of the conversations.
//!
//! The content itself goes when it is next swept, as nothing names it then.

use std::collections::{BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;
use rusqlite::params;

use super::quotations::{Quotable, Scrubber};
use super::references::References;
use crate::error::Result;
use crate::rollback::merge::is_binary;
use crate::store::{Json, ObjectId, Packed, Store, compress, decompress};
use crate::timeline::{
    Change, Checkpoint, CheckpointId, ContextEdit, Edit, FORGOTTEN, Note, Original,
};
use crate::workspace::{LanePath, Skip, State, each_present, forget_present};

const BATCH: usize = 1000;

#[derive(Default)]
pub struct ForgottenFile {
    pub versions: usize,
    /// How many prompts, replies, calls and records quoted it.
    pub quotations: usize,
    /// It had too much text to look for all of it.
    pub is_partial: bool,
    /// A lane has it now.
    pub is_present: bool,
    /// Other paths that have had the same content, and so keep it.
    pub copies: BTreeSet<LanePath>,
    /// The made-up ids that its changes now have. A hash would let a short secret be guessed.
    pub stand_ins: HashSet<ObjectId>,
}

/// `path` may be a folder. The lanes must be loaded again afterwards.
pub fn forget_file(store: &Store, path: &LanePath) -> Result<ForgottenFile> {
    let (mut forgotten, mut quotable) = (ForgottenFile::default(), Quotable::default());
    let mut contents = HashSet::new();
    each_present(store, |_, present, state| {
        contents.extend(state.content().filter(|_| present.below(path).is_some()));
    })?;
    forgotten.is_present = !contents.is_empty();
    forget_present(store, path)?;
    // They are keyed by a hash of the versions, and are counted again when needed.
    store.execute("DELETE FROM line_counts", [])?;

    let (mut stand_ins, mut related) = (HashMap::new(), HashSet::new());
    for change in Change::below(store, path)? {
        related.extend(change.checkpoint);
        let mut hide = |state: State| match state.content() {
            _ if change.edit.is_some() => State::Skipped(Skip::Forgotten),
            Some(id) => {
                let made_up = || ObjectId::of(uuid::Uuid::new_v4().as_bytes());
                state.with_content(*stand_ins.entry(id).or_insert_with(made_up))
            }
            None => state,
        };
        let sql = "UPDATE changes SET (before, after, edit) = (?, ?, NULL) WHERE id = ?";
        store.execute(
            sql,
            params![Packed(hide(change.before)), Packed(hide(change.after)), change.id],
        )?;
        change.edit.iter().flat_map(texts_of).for_each(|text| quotable.add(text));
        forgotten.versions += usize::from(change.edit.is_some());
    }
    contents.extend(stand_ins.keys());
    let mut telling = HashSet::new();
    for &id in &contents {
        let Ok(content) = store.get(id) else { continue };
        forgotten.versions += 1;
        telling.extend((!content.trim().is_empty()).then_some(id));
        if !is_binary(&content) {
            quotable.add(&content.to_str_lossy());
        }
    }
    forgotten.copies = References::holders(store, &telling)?;
    forgotten.stand_ins = stand_ins.into_values().collect();
    forgotten.is_partial = !quotable.is_complete();

    let scrubber = quotable.scrubber()?;
    let mut pass = Pass { store, scrubber, name: path.name(), whole: telling, related, count: 0 };
    pass.checkpoints()?;
    pass.records()?;
    pass.the_rest()?;
    Ok(ForgottenFile { quotations: pass.count, ..forgotten })
}

fn texts_of(edit: &Edit) -> Vec<&str> {
    let mut texts: Vec<_> = edit.written.as_deref().into_iter().collect();
    if let Original::Text(text) = &edit.original {
        texts.push(text);
    }
    texts.extend(edit.replacements.iter().flat_map(|it| [&*it.old, &*it.new]));
    texts.extend(edit.hunks.iter().flat_map(|hunk| &hunk.lines).filter_map(|line| line.get(1..)));
    texts
}

/// One pass over all recorded text.
struct Pass<'a> {
    store: &'a Store,
    scrubber: Scrubber,
    /// Text that has the file's name in it has to do with the file.
    name: &'a [u8],
    /// The file's versions. A call's output may be one.
    whole: HashSet<ObjectId>,
    related: HashSet<CheckpointId>,
    count: usize,
}

impl Pass<'_> {
    fn checkpoints(&mut self) -> Result<()> {
        let (store, mut last) = (self.store, CheckpointId(0));
        while let batch @ [_, ..] =
            &Checkpoint::select(store, "id > ? ORDER BY id LIMIT ?", (last, BATCH))?[..]
        {
            for checkpoint in batch {
                let texts = [checkpoint.input, checkpoint.output];
                let mut read = texts.into_iter().flatten().filter_map(|id| store.get(id).ok());
                if read.any(|text| text.contains_str(self.name)) {
                    self.related.insert(checkpoint.id);
                }
                let is_related = self.related.contains(&checkpoint.id);
                let [input, output] =
                    texts.map(|id| id.map(|id| self.object(id, is_related)).transpose());
                let scrubbed = [input?, output?];
                if scrubbed != texts {
                    let summary = self.headline(&checkpoint.summary, is_related);
                    let sql =
                        "UPDATE checkpoints SET (input, output, summary) = (?, ?, ?) WHERE id = ?";
                    store
                        .execute(sql, params![scrubbed[0], scrubbed[1], summary, checkpoint.id])?;
                    let sql = "UPDATE runs SET title = ? WHERE id = ? AND title = ?";
                    store.execute(sql, params![summary, checkpoint.run, checkpoint.summary])?;
                }
                last = checkpoint.id;
            }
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
        for (table, column) in
            [("runs", "failure"), ("threads", "cursor"), ("checkpoints", "compaction")]
        {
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
