//! Takes a file's versions out of every row, and its text out of the conversations.
//!
//! The content itself goes when it is next swept, as nothing names it then.

mod conversations;
mod quotations;

use std::collections::{BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;
use rusqlite::params;
use turnback_protocol::FileChange;

use self::conversations::Pass;
use self::quotations::{Quotable, Scrubber, has_secret, readable};
use crate::error::{Context, Result};
use crate::store::{ObjectId, Packed, Removal, Store};
use crate::timeline::References;
use crate::timeline::{Change, Checkpoint, Edit, Effect, FORGOTTEN, Note, Original};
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
    /// The made-up ids that its changes now have. A hash would let a short secret be guessed.
    pub stand_ins: HashSet<ObjectId>,
}

/// `path` may be a folder. The lanes must read their snapshots again afterwards.
pub fn forget_file(store: &Store, path: &LanePath) -> Result<ForgottenFile> {
    let (mut forgotten, mut quotable) = (ForgottenFile::default(), Quotable::default());
    let mut contents = HashSet::new();
    each_present(store, |_, present, state| {
        contents.extend(state.content().filter(|_| present.below(path).is_some()));
    })?;
    let is_secret = |id: &ObjectId| store.get(*id).is_ok_and(|it| has_secret(&readable(&it)));
    let held_out: HashSet<_> = contents.iter().copied().filter(is_secret).collect();
    (forgotten.is_present, forgotten.is_held_out) = (!contents.is_empty(), !held_out.is_empty());
    forget_present(store, path, &held_out)?;

    let (mut stand_ins, mut related) = (HashMap::new(), HashSet::new());
    for change in Change::below(store, path)? {
        related.extend(change.owner.checkpoint());
        hide(store, &change, &mut stand_ins)?;
        change.edit.iter().flat_map(texts_of).for_each(|text| quotable.add(text));
        forgotten.versions += usize::from(change.edit.is_some());
    }
    contents.extend(stand_ins.keys());
    contents.extend(hide_in_notes(store, path)?);
    let mut telling = HashSet::new();
    for id in contents {
        let Ok(content) = store.get(id) else {
            forgotten.is_partial |= store.removal(id)? != Some(Removal::Forgotten);
            continue;
        };
        forgotten.versions += 1;
        telling.extend((!content.trim().is_empty()).then_some(id));
        quotable.add(&readable(&content));
    }
    add_what_calls_showed(store, path, &mut quotable)?;
    forgotten.stand_ins = stand_ins.into_values().collect();
    forgotten.is_partial |= !quotable.is_complete();

    let scrubber = &quotable.scrubber()?;
    forgotten.copies = copies(store, &telling, scrubber)?;
    let pass = Pass { store, scrubber, name: path.name(), whole: &telling, related, count: 0 };
    Ok(ForgottenFile { quotations: pass.run()?, ..forgotten })
}

fn hide(store: &Store, change: &Change, stand_ins: &mut HashMap<ObjectId, ObjectId>) -> Result<()> {
    let [before, after] = [change.before, change.after].map(|state| match state.content() {
        _ if change.edit.is_some() => State::Skipped(Skip::Forgotten),
        Some(id) => {
            let made_up = || ObjectId::of(uuid::Uuid::new_v4().as_bytes());
            state.with_content(*stand_ins.entry(id).or_insert_with(made_up))
        }
        None => state,
    });
    let sql = "UPDATE changes SET (before, after, edit) = (?, ?, NULL) WHERE id = ?";
    store.execute(sql, params![Packed(before), Packed(after), change.id]).map(drop)
}

/// Returns the versions that they showed, as a conflict does.
fn hide_in_notes(store: &Store, path: &LanePath) -> Result<Vec<ObjectId>> {
    let mut shown = Vec::new();
    for note in Note::select(store, "1", [])? {
        let (mut body, mut has_it) = (note.body(store).unwrap_or_default(), false);
        for section in &mut body.sections {
            let is_it =
                |file: &&mut FileChange| LanePath::new(&unspell(&file.path)).below(path).is_some();
            for file in section.files.iter_mut().filter(is_it) {
                let sides = [file.before.take(), file.after.take()].into_iter().flatten();
                shown.extend(sides.filter_map(|side| side.content?.parse::<ObjectId>().ok()));
                (section.rows, section.text) = (Vec::new(), Some(FORGOTTEN.into()));
                has_it = true;
            }
        }
        if has_it {
            let body = store.put(&serde_json::to_vec(&body).could_not(|| "store an event")?)?;
            store.execute("UPDATE notes SET body = ? WHERE id = ?", (body, note.id))?;
        }
    }
    Ok(shown)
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

/// An agent may have read a file, or a version of it, that was never stored.
fn add_what_calls_showed(store: &Store, path: &LanePath, quotable: &mut Quotable) -> Result<()> {
    Checkpoint::each(store, |call| {
        let read = |id: Option<ObjectId>| id.and_then(|id| store.get(id).ok()).unwrap_or_default();
        let is_read = LanePath::new(call.summary.as_ref()).below(path).is_some();
        match call.effect() {
            Some(Effect::Reads) if is_read => quotable.add_numbered(&readable(&read(call.output))),
            Some(Effect::Unknown) if read(call.input).contains_str(path.as_bytes()) => {
                quotable.add_secrets(&readable(&read(call.output)))
            }
            _ => {}
        }
        Ok(())
    })
}

/// They are other files' history, and so are only named.
fn copies(
    store: &Store,
    same: &HashSet<ObjectId>,
    scrubber: &Scrubber,
) -> Result<BTreeSet<LanePath>> {
    let mut known: HashMap<_, _> = same.iter().map(|id| (*id, true)).collect();
    let has_secret =
        |id| scrubber.knows_secrets() && store.get(id).is_ok_and(|it| scrubber.finds_secret(&it));
    let holders =
        References::holders(store, |id| *known.entry(id).or_insert_with(|| has_secret(id)))?;
    let mut edited = Vec::new();
    if scrubber.knows_secrets() {
        edited =
            store.rows("SELECT path, edit FROM changes WHERE edit IS NOT NULL", [], |row| {
                scrubber.finds_secret(row.get_ref(1)?.as_bytes()?).then(|| row.get(0)).transpose()
            })?;
    }
    Ok(holders.into_iter().chain(edited.into_iter().flatten()).collect())
}
