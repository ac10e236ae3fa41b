//! Who needs which stored content.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{Checkpoint, ContextEdit, Note, StoredRecord};
use crate::error::Result;
use crate::store::{Json, Moment, ObjectId, Packed, Store};
use crate::workspace::{
    LaneId, LanePath, LaneRow, Repository, RepositoryChange, State, each_present,
};

pub struct References {
    /// Prompts, replies, tool input and output, and the like.
    pub texts: HashSet<ObjectId>,
    /// What the lanes' newest snapshots hold.
    pub present: HashSet<ObjectId>,
    /// The versions that changes name, each with when it was last on disk or put there.
    pub versions: HashMap<ObjectId, Moment>,
    /// The same two for the copies of protected files, which may never have been made.
    pub present_copies: HashSet<ObjectId>,
    pub copies: HashMap<ObjectId, Moment>,
}

impl References {
    /// As they would be once the history of the lanes that are `going` has been removed.
    pub fn find(store: &Store, going: &[LaneId]) -> Result<Self> {
        let sql = "SELECT input, output FROM checkpoints WHERE lane NOT IN (SELECT value FROM json_each(?))";
        let both = |row: &rusqlite::Row| Ok([row.get(0)?, row.get::<_, Option<ObjectId>>(1)?]);
        let mut texts: HashSet<_> =
            store.rows(sql, [Json(going)], both)?.into_iter().flatten().flatten().collect();
        texts.extend(StoredRecord::all_texts(store, going)?);
        let edits = store.column("SELECT edit FROM context_edits", [])?;
        for seed in edits.into_iter().filter_map(|Json::<ContextEdit>(edit)| edit.seed) {
            texts.extend(seed.records.into_iter().chain([seed.turns]));
        }
        let mut versions = HashMap::new();
        let mut used = |id, at: Moment| {
            versions.entry(id).and_modify(|last: &mut Moment| *last = at.max(*last)).or_insert(at);
        };
        let staying = "kind = 'cleanup' OR lane NOT IN (SELECT value FROM json_each(?))";
        for note in Note::select(store, staying, [Json(going)])? {
            texts.extend(note.body);
            let files =
                note.body(store).unwrap_or_default().sections.into_iter().flat_map(|it| it.files);
            let sides = files.flat_map(|file| [file.before, file.after]).flatten();
            sides.filter_map(|side| side.content?.parse().ok()).for_each(|id| used(id, note.at));
        }
        let mut copies = HashMap::new();
        each_change(store, going, |at, _, state, is_everyday| {
            state.content().into_iter().for_each(|id| used(id, at));
            if let Some(copy) = state.copy().filter(|_| !(is_everyday && state.is_data())) {
                copies
                    .entry(copy)
                    .and_modify(|last: &mut Moment| *last = at.max(*last))
                    .or_insert(at);
            }
        })?;
        let (mut present, mut present_copies) = (HashSet::new(), HashSet::new());
        each_present(store, |lane, _, state| {
            if !going.contains(&lane) {
                present.extend(state.content());
                present_copies.extend(state.copy());
            }
        })?;
        texts.extend(files_of_git(store, going)?.into_iter().filter_map(State::content));
        Ok(Self { texts, present, versions, present_copies, copies })
    }

    /// The paths that have, or had, content that `is_wanted`.
    pub fn holders(
        store: &Store,
        mut is_wanted: impl FnMut(ObjectId) -> bool,
    ) -> Result<BTreeSet<LanePath>> {
        let mut holders = BTreeSet::new();
        let mut see = |path: &LanePath, state: State| {
            if state.content().is_some_and(&mut is_wanted) {
                holders.insert(path.clone());
            }
        };
        each_change(store, &[], |_, path, state, _| see(path, state))?;
        each_present(store, |_, path, state| see(path, state))?;
        Ok(holders)
    }

    pub fn all(&self) -> impl Iterator<Item = &ObjectId> {
        self.texts.iter().chain(&self.present).chain(self.versions.keys())
    }
}

/// Both states of every change, without holding them all in memory. With each, whether the person
/// has only added or rewritten the file, which for their data is nothing that they would go back over.
fn each_change(
    store: &Store,
    except: &[LaneId],
    mut see: impl FnMut(Moment, &LanePath, State, bool),
) -> Result<()> {
    let read = |row: &rusqlite::Row| {
        let (at, path, Packed(before), Packed(after), is_persons): (_, _, _, _, bool) =
            row.try_into()?;
        [before, after]
            .into_iter()
            .for_each(|it| see(at, &path, it, is_persons && after != State::Absent));
        Ok(())
    };
    let sql = "SELECT at, path, before, after, owner = 'person' FROM changes WHERE lane NOT IN (SELECT value FROM json_each(?))";
    store.rows(sql, [Json(except)], read).map(drop)
}

/// The repositories' configurations, hooks and the like, as they are and as calls have changed them.
fn files_of_git(store: &Store, except: &[LaneId]) -> Result<Vec<State>> {
    let mut states = Vec::new();
    for lane in LaneRow::all(store)?.into_iter().filter(|lane| !except.contains(&lane.id)) {
        let files = Repository::stored(store, lane.id)?.into_iter().flat_map(|it| it.files);
        states.extend(files.flat_map(BTreeMap::into_values));
    }
    let condition = r#"instr(call, '"file":{') OR instr(operation, '"file":{')"#;
    for checkpoint in Checkpoint::select(store, condition, [])? {
        let own = checkpoint.call.iter().flat_map(|call| &call.git.changes);
        for deed in own.chain(checkpoint.operation.iter().flat_map(|it| &it.git)) {
            if let RepositoryChange::File { before, after, .. } = deed.change {
                states.extend([before, after]);
            }
        }
    }
    Ok(states)
}
