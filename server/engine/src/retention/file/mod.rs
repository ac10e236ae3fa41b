//! Takes a file's versions out of every row, and its text out of the conversations.
//!
//! The content itself goes when it is next swept, as nothing names it then.

mod conversations;
mod needles;
mod quotations;
mod text;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use bstr::ByteSlice;
use turnback_protocol::FileChange;

use self::conversations::{Pass, Text};
use self::quotations::{Quotable, Scrubber, has_secret, readable};
pub use self::text::{ForgottenText, files_with_secrets_of};
use crate::error::{Context, Result};
use crate::progress;
use crate::project::Project;
use crate::store::{Json, ObjectId, Parts, Removal, Store};
use crate::timeline::{
    Change, ChangeId, Checkpoint, CheckpointId, Edit, Effect, FORGOTTEN, Note, NoteBody, NoteId,
    Original, References,
};
use crate::workspace::{LanePath, Skip, State, each_present, forget_present, unspell};

#[derive(Default)]
pub struct ForgottenFile {
    pub versions: usize,
    /// How many prompts, replies, calls and records quoted it.
    pub quotations: usize,
    /// Not all of its text could be looked for: there was too much, or some versions had already gone.
    pub is_partial: bool,
    /// A lane has it now.
    pub is_present: bool,
    /// What a lane has now seems to hold a secret, and is not read again until it changes.
    pub is_held_out: bool,
    /// Other paths with a stored version that is the same, or has one of its secrets.
    pub copies: BTreeSet<LanePath>,
}

/// Where the store has a file, a folder's files, or a piece of text.
pub struct Traces<'a> {
    paths: BTreeSet<LanePath>,
    /// Those of them that go from the lanes' newest snapshots too.
    present: BTreeSet<LanePath>,
    /// Which of their versions go, if not all.
    only: Option<Versions>,
    pass: Pass<'a>,
    quoting: Vec<Text>,
    /// The calls and notes from which its text was learnt. They go last, with the versions, so
    /// that a `forget` which is cut short learns the same when it is run again.
    showing_calls: HashSet<CheckpointId>,
    showing_notes: Vec<NoteId>,
    last_note: i64,
    held_out: HashSet<ObjectId>,
}

#[derive(Default)]
struct Versions {
    contents: HashSet<ObjectId>,
    /// Those that were rebuilt from a transcript.
    edits: HashSet<ChangeId>,
}

impl<'a> Traces<'a> {
    /// It only reads.
    pub fn find(store: &Store, path: &'a LanePath) -> Result<(Self, ForgottenFile)> {
        let (mut forgotten, mut quotable) = (ForgottenFile::default(), Quotable::default());
        let (mut contents, mut copied) = (HashSet::new(), HashSet::new());
        each_present(store, |_, present, state| {
            contents.extend(state.content().filter(|_| present.below(path).is_some()));
            copied.extend(state.copy().filter(|_| present.below(path).is_some()));
        })?;
        let is_secret = |id: &ObjectId| store.get(*id).is_ok_and(|it| has_secret(&readable(&it)));
        let held_out: HashSet<_> = contents.iter().copied().filter(is_secret).collect();
        (forgotten.is_present, forgotten.is_held_out) = (
            !contents.is_empty() || !copied.is_empty(),
            !held_out.is_empty() || !copied.is_empty(),
        );

        let mut related = HashSet::new();
        for change in Change::below(store, path)? {
            related.extend(change.owner.checkpoint());
            copied.extend(change.before.copy().into_iter().chain(change.after.copy()));
            match &change.edit {
                Some(edit) => texts_of(edit).into_iter().for_each(|text| quotable.add(text)),
                None => contents
                    .extend(change.before.content().into_iter().chain(change.after.content())),
            }
            forgotten.versions += usize::from(change.edit.is_some());
        }
        let (mut showing_notes, mut last_note) = (Vec::new(), 0);
        for note in Note::select(store, "1 ORDER BY id", [])? {
            last_note = note.id.0;
            if let Some((_, shown)) = without_files(store, &note, [path]) {
                showing_notes.push(note.id);
                contents.extend(shown);
            }
        }
        for copy in copied {
            // A larger one is data, which no conversation quotes whole.
            match store.parts(copy)?.as_ref().map(Parts::chunks) {
                Some(&[only]) => drop(contents.insert(only)),
                _ => forgotten.versions += 1,
            }
        }
        let mut telling = HashSet::new();
        for id in contents {
            progress::check()?;
            let Ok(content) = store.get(id) else {
                forgotten.is_partial |= store.removal(id)? != Some(Removal::Forgotten);
                continue;
            };
            forgotten.versions += 1;
            telling.extend((!content.trim().is_empty()).then_some(id));
            quotable.add(&readable(&content));
        }
        let showing_calls = add_what_calls_showed(store, path, &mut quotable)?;
        forgotten.is_partial |= !quotable.is_complete();

        let scrubber = quotable.scrubber();
        forgotten.copies = holders(store, &telling, &scrubber)?;
        forgotten.copies.retain(|holder| holder.below(path).is_none());
        let mut pass = Pass::new(scrubber, path.name(), telling, related);
        let quoting = pass.find(store)?;
        forgotten.quotations = pass.count;
        let paths = BTreeSet::from([path.clone()]);
        let (present, only) = (paths.clone(), None);
        let traces = Self {
            paths,
            present,
            only,
            pass,
            quoting,
            showing_calls,
            showing_notes,
            last_note,
            held_out,
        };
        Ok((traces, forgotten))
    }

    /// The lanes must read these again, once the rest has been removed.
    pub fn present_paths(&self) -> Vec<LanePath> {
        self.present.iter().cloned().collect()
    }

    /// In steps. The second round is for what has been recorded during the search.
    pub fn remove_quotations(&mut self, project: &Arc<Project>) -> Result<()> {
        for _ in 0..2 {
            self.quoting.extend(project.read_stored(|store| self.pass.find(store))?);
            let goes_last =
                |text: &Text| text.checkpoint().is_some_and(|it| self.showing_calls.contains(&it));
            // The later kinds first, since a checkpoint tells which of their rows have to do with the file.
            let now: Vec<_> = self.quoting.extract_if(.., |text| !goes_last(text)).collect();
            project
                .in_steps(now.into_iter().rev(), |it, text| self.pass.scrub(it.store(), text))?;
        }
        Ok(())
    }

    /// In one job. Returns the made-up ids that its changes now have. A hash would let a short
    /// secret be guessed.
    pub fn remove_the_rest(mut self, store: &Store) -> Result<Vec<ObjectId>> {
        let condition = "id IN (SELECT value FROM json_each(?)) OR id > ?";
        for note in Note::select(store, condition, (Json(&self.showing_notes), self.last_note))? {
            if let Some((body, _)) = without_files(store, &note, &self.paths) {
                let body = store.put(&serde_json::to_vec(&body).could_not(|| "store an event")?)?;
                store.execute("UPDATE notes SET body = ? WHERE id = ?", (body, note.id))?;
            }
        }
        self.quoting.extend(self.pass.find(store)?);
        self.quoting.into_iter().try_for_each(|text| self.pass.scrub(store, text))?;
        self.present.iter().try_for_each(|path| forget_present(store, path, &self.held_out))?;
        let mut stand_ins = HashMap::new();
        for path in &self.paths {
            for change in Change::below(store, path)? {
                hide(store, change, self.only.as_ref(), &mut stand_ins)?;
            }
        }
        Ok(stand_ins.into_values().collect())
    }
}

fn hide(
    store: &Store,
    change: Change,
    only: Option<&Versions>,
    stand_ins: &mut HashMap<ObjectId, ObjectId>,
) -> Result<()> {
    if change.edit.is_some() && only.is_some_and(|only| !only.edits.contains(&change.id)) {
        return Ok(());
    }
    let [before, after] =
        [change.before, change.after].map(|state| match state.content().or(state.copy()) {
            _ if change.edit.is_some() => State::Skipped(Skip::Forgotten),
            Some(id) if only.is_none_or(|only| only.contents.contains(&id)) => {
                let made_up = || ObjectId::of(uuid::Uuid::new_v4().as_bytes());
                state.with_content(*stand_ins.entry(id).or_insert_with(made_up))
            }
            _ => state,
        });
    Change { before, after, edit: None, ..change }.save(store)
}

/// If a note shows one of the files, as a conflict does: its body without that, and the versions shown.
fn without_files<'a>(
    store: &Store,
    note: &Note,
    paths: impl IntoIterator<Item = &'a LanePath> + Copy,
) -> Option<(NoteBody, Vec<ObjectId>)> {
    let (mut body, mut shown, mut has_it) = (note.body(store).ok()?, Vec::new(), false);
    for section in &mut body.sections {
        let is_it = |file: &&mut FileChange| {
            let shown = LanePath::new(&unspell(&file.path));
            paths.into_iter().any(|path| shown.below(path).is_some())
        };
        for file in section.files.iter_mut().filter(is_it) {
            let sides = [file.before.take(), file.after.take()].into_iter().flatten();
            shown.extend(sides.filter_map(|side| side.content?.parse::<ObjectId>().ok()));
            (section.rows, section.text) = (Vec::new(), Some(FORGOTTEN.into()));
            has_it = true;
        }
    }
    has_it.then_some((body, shown))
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

/// An agent may have read a file, or a version of it, that was never stored. Returns those calls.
fn add_what_calls_showed(
    store: &Store,
    path: &LanePath,
    quotable: &mut Quotable,
) -> Result<HashSet<CheckpointId>> {
    let mut showing = HashSet::new();
    Checkpoint::each(store, |call| {
        let read = |id: Option<ObjectId>| id.and_then(|id| store.get(id).ok()).unwrap_or_default();
        let is_read = LanePath::new(call.summary.as_ref()).below(path).is_some();
        match call.effect() {
            Some(Effect::Reads) if is_read => quotable.add_numbered(&readable(&read(call.output))),
            Some(Effect::Unknown) if read(call.input).contains_str(path.as_bytes()) => {
                quotable.add_secrets(&readable(&read(call.output)))
            }
            _ => return Ok(()),
        }
        showing.insert(call.id);
        Ok(())
    })?;
    Ok(showing)
}

/// The paths with a stored version that is one of `same`, or has one of the secrets.
fn holders(
    store: &Store,
    same: &HashSet<ObjectId>,
    scrubber: &Scrubber,
) -> Result<BTreeSet<LanePath>> {
    let mut known: HashMap<_, _> = same.iter().map(|id| (*id, true)).collect();
    let has_secret = |id| {
        scrubber.knows_secrets()
            && !progress::is_cancelled()
            && store.get(id).is_ok_and(|it| scrubber.finds_secret(&it))
    };
    let holders =
        References::holders(store, |id| *known.entry(id).or_insert_with(|| has_secret(id)))?;
    progress::check()?;
    let mut edited = Vec::new();
    if scrubber.knows_secrets() {
        edited =
            store.rows("SELECT path, edit FROM changes WHERE edit IS NOT NULL", [], |row| {
                let edit = Change::edit_as_json(row.get_ref(1)?)?.unwrap_or_default();
                scrubber.finds_secret(edit.as_bytes()).then(|| row.get(0)).transpose()
            })?;
    }
    Ok(holders.into_iter().chain(edited.into_iter().flatten()).collect())
}
