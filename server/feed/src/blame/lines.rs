//! Which lines two versions of a file share.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use bstr::ByteSlice;
use dashmap::DashMap;
use similar::{Algorithm, DiffTag};
use turnback_engine::error::Result;
use turnback_engine::store::{ObjectId, Store};
use turnback_engine::workspace::State;

use crate::diff::Diff;

const MAX_REMEMBERED_PAIRS: usize = 100_000;

/// By old and new content, so that a second look at a file reads none of its versions.
static SHARED: LazyLock<DashMap<(ObjectId, ObjectId), Arc<Shared>>> = LazyLock::new(DashMap::new);

/// One version's content. A stored one is read when it is first needed.
#[derive(Clone)]
pub struct Text {
    pub id: ObjectId,
    bytes: Rc<OnceCell<Vec<u8>>>,
}

impl Text {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { id: ObjectId::of(&bytes), bytes: Rc::new(bytes.into()) }
    }

    /// What is no file has no lines. `None` if the content is unknown.
    pub fn of(state: State) -> Option<Self> {
        match state {
            State::File { content, .. } => Some(Self { id: content, bytes: Rc::default() }),
            State::Skipped(_) | State::Protected { .. } => None,
            _ => Some(Self::new(Vec::new())),
        }
    }

    pub fn bytes(&self, store: &Store) -> Result<&[u8]> {
        if let Some(bytes) = self.bytes.get() {
            return Ok(bytes);
        }
        let bytes = store.get(self.id)?;
        Ok(self.bytes.get_or_init(|| bytes))
    }
}

/// Without line endings and a byte order mark, so that converting those writes no line.
pub fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).lines().collect()
}

pub struct Shared {
    /// In order.
    blocks: Vec<Block>,
    /// The diff ended in time, so a line that is in no block is really new.
    pub complete: bool,
}

struct Block {
    old: usize,
    new: usize,
    length: usize,
}

impl Shared {
    pub fn between(store: &Store, old: &Text, new: &Text) -> Result<Arc<Self>> {
        if let Some(known) = SHARED.get(&(old.id, new.id)) {
            return Ok(Arc::clone(&known));
        }
        let shared = Arc::new(Self::find(&lines(old.bytes(store)?), &lines(new.bytes(store)?)));
        if SHARED.len() >= MAX_REMEMBERED_PAIRS {
            SHARED.clear();
        }
        SHARED.insert((old.id, new.id), Arc::clone(&shared));
        Ok(shared)
    }

    fn find(old: &[&[u8]], new: &[&[u8]]) -> Self {
        let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
        let end = ends.take_while(|(old, new)| old == new).count();
        let (old_end, new_end) = (old.len() - end, new.len() - end);

        let (old, new) = (&old[start..old_end], &new[start..new_end]);
        let middle = Diff::by(Algorithm::Patience, old, new);
        let mut blocks = vec![Block { old: 0, new: 0, length: start }];
        for part in middle.parts.iter().filter(|part| part.tag() == DiffTag::Equal) {
            let (old, new) = (part.old_range(), part.new_range());
            blocks.push(Block {
                old: start + old.start,
                new: start + new.start,
                length: new.len(),
            });
        }
        blocks.push(Block { old: old_end, new: new_end, length: end });
        Self { blocks, complete: middle.is_complete }
    }

    /// Where a line of the new version is in the old one.
    pub fn old_line(&self, line: usize) -> Option<usize> {
        let index = self.blocks.partition_point(|block| block.new + block.length <= line);
        let block = self.blocks.get(index)?;
        Some(block.old + line.checked_sub(block.new)?)
    }

    pub fn count(&self) -> usize {
        self.blocks.iter().map(|block| block.length).sum()
    }
}
