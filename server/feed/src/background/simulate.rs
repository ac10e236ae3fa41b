//! Tries landing one lane in another, on their newest snapshots and without writing anything.

use turnback_engine::error::Result;
use turnback_engine::lanes::land::Landing;
use turnback_engine::plan::merge::{Merged, is_binary, merge};
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::LaneRecord;
use turnback_engine::workspace::{Commits, LanePath, LaneRow, State};

use crate::side_by_side::{Clash, clashes};

pub struct ConflictingFile {
    pub path: LanePath,
    /// In the target, and in the source.
    pub states: [State; 2],
    /// Empty unless both are text.
    pub clashes: Vec<Clash>,
}

/// Only the first `detailed` files get their clashes.
pub fn simulate(
    store: &Store,
    source: &LaneRecord,
    target: &LaneRecord,
    detailed: usize,
) -> Result<Vec<ConflictingFile>> {
    let in_source = |path: &LanePath| LaneRow::state(store, source.row.id, path);
    let (git, mut files) = (Commits::open(&target.row.root), Vec::new());
    let landing = Landing { store, source, target, now: Moment::END };
    for (path, (parted, theirs)) in landing.work(in_source)? {
        let ours = LaneRow::state(store, target.row.id, &path)?;
        if path.is_outside() || is_same(ours, theirs) {
            continue;
        }
        let (base, committed) = parted.state(store, git.as_ref(), theirs)?;
        let is_unknown = [base, ours, theirs].iter().any(|state| state.skip().is_some())
            || (committed.is_none() && base.in_store(store)? != base);
        if is_unknown || is_same(base, ours) || is_same(base, theirs) {
            continue;
        }
        let mut found = Vec::new();
        if let (State::File { content: one, .. }, State::File { content: other, .. }) =
            (ours, theirs)
        {
            let stored = || base.bytes(store);
            let texts = [committed.map_or_else(stored, Ok)?, store.get(one)?, store.get(other)?];
            let [base_text, ours, theirs] = &texts;
            if base != State::Absent && merge(base_text, ours, theirs) != Merged::Conflict {
                continue;
            }
            if files.len() < detailed && !texts.iter().any(|text| is_binary(text)) {
                found = clashes(base_text, ours, theirs);
            }
        }
        files.push(ConflictingFile { path, states: [ours, theirs], clashes: found });
    }
    Ok(files)
}

/// Permissions always merge.
fn is_same(one: State, other: State) -> bool {
    std::mem::discriminant(&one) == std::mem::discriminant(&other)
        && one.content() == other.content()
}
