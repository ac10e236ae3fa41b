//! How two versions of a file differ, with a hash in place of each line's text.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use bstr::ByteSlice;
use dashmap::DashMap;

use crate::error::Result;
use crate::plan::merge::pieces::{self, LineNumbers};
use crate::plan::merge::{edits, is_binary};
use crate::store::{ObjectId, Store};
use crate::timeline::LineEdit;
use crate::workspace::State;

/// About 32 MiB. An edit counts as several lines.
const MAX_REMEMBERED_LINES: usize = 4 << 20;
const LINES_PER_EDIT: usize = 24;

/// By old and new content, so that a second look at a file reads none of its versions.
static KNOWN: LazyLock<DashMap<[Option<ObjectId>; 2], Arc<Difference>>> =
    LazyLock::new(DashMap::new);
static REMEMBERED_LINES: AtomicUsize = AtomicUsize::new(0);

pub struct Difference {
    /// None if either version is binary.
    pub edits: Vec<HashedEdit>,
    pub is_binary: bool,
}

pub struct HashedEdit {
    pub place: LineEdit,
    pub old: Vec<u64>,
    pub new: Vec<u64>,
}

impl Difference {
    /// `None` unless each state is a file that the store has, or nothing.
    pub fn between(store: &Store, before: State, after: State) -> Result<Option<Arc<Self>>> {
        let has_lines = |state| matches!(state, State::File { .. } | State::Absent);
        if !has_lines(before.in_store(store)?) || !has_lines(after.in_store(store)?) {
            return Ok(None);
        }
        let key = [before.content(), after.content()];
        if let Some(known) = KNOWN.get(&key) {
            return Ok(Some(Arc::clone(&known)));
        }
        let found = Arc::new(Self::of(&before.bytes(store)?, &after.bytes(store)?));
        let lines = found.edits.iter().map(|it| it.old.len() + it.new.len() + LINES_PER_EDIT);
        if REMEMBERED_LINES.fetch_add(lines.sum(), Ordering::Relaxed) > MAX_REMEMBERED_LINES {
            KNOWN.clear();
            REMEMBERED_LINES.store(0, Ordering::Relaxed);
        }
        KNOWN.insert(key, Arc::clone(&found));
        Ok(Some(found))
    }

    pub fn of(old: &[u8], new: &[u8]) -> Self {
        if old != new && (is_binary(old) || is_binary(new)) {
            return Self { edits: Vec::new(), is_binary: true };
        }
        let [old, new] = pieces::split([old, new]);
        let numbers = LineNumbers::of(&old, &new);
        let hashed = |place: LineEdit| HashedEdit {
            old: hashes(&old[place.old.clone()]),
            new: hashes(&new[place.new.clone()]),
            place: numbers.in_lines(&place),
        };
        Self { edits: edits(&old, &new).into_iter().map(hashed).collect(), is_binary: false }
    }
}

/// One for each line.
fn hashes(pieces: &[&[u8]]) -> Vec<u64> {
    pieces.iter().flat_map(|piece| piece.lines_with_terminator()).map(hash).collect()
}

/// It may differ in another version of the program, so it is never stored.
pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
