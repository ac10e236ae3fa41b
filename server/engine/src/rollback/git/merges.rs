//! Going back never leaves half of a merge, be it of a rebase, a cherry-pick or a stash.
//!
//! Where what git made of a conflict stays, undoing only its resolution would write the
//! conflict back, into a repository that is no longer waiting for it to be resolved.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::rewind::Rewind;
use crate::error::Result;
use crate::plan::{Disk, Hold, Step, Steps};
use crate::store::{Moment, Store};
use crate::timeline::Checkpoint;
use crate::workspace::{
    Commits, LaneId, LanePath, LaneRow, Repository, RepositoryChange, Staged, State, Unfinished,
};

/// Holds back the steps that belong with what git did, where that stays.
pub fn keep_whole(
    disk: &Disk,
    calls: &[&Checkpoint],
    rewinds: &[Rewind],
    steps: &mut Steps,
) -> Result<()> {
    let (store, conflicted) = (disk.store, conflicted_paths(calls));
    for (path, steps) in steps.iter_mut() {
        hold_resolutions(store, &mut steps.steps, conflicted.contains(path));
    }
    if has_moved_on(store, disk.lane.id, calls)? {
        steps.values_mut().for_each(|steps| hold_settled_conflict(store, &mut steps.steps));
    }
    for rewind in rewinds {
        let (state, mut staying) = (&rewind.state, rewind.staying().flat_map(|unit| &unit.changes));
        let is_begun = |it: &&RepositoryChange| matches!(it, RepositoryChange::Unfinished { before: None, after } if *after == state.unfinished);
        let Some(unfinished) = state.unfinished.as_ref().filter(|_| staying.any(is_begun)) else {
            continue;
        };
        for (path, steps) in steps.iter_mut() {
            let path = path.below(&state.top).map(|path| LanePath::from_bytes(path.into()));
            if path.is_some_and(|path| abort_rewrites(&rewind.site.git, state, unfinished, &path)) {
                hold_all(&mut steps.steps, Hold::GitIsWaiting);
            }
        }
    }
    Ok(())
}

/// If so, a change to the file would make git refuse to abort, or be lost when it does.
fn abort_rewrites(
    git: &Commits,
    now: &Repository,
    unfinished: &Unfinished,
    path: &LanePath,
) -> bool {
    let resets_all = matches!(unfinished.command.as_str(), "rebase" | "am");
    let mut commits = now.head.commit.iter().chain(now.value_of(&now.head.reference()));
    now.staged_at(path).is_some()
        || (resets_all && commits.any(|it| git.entry(it, path).is_some_and(|it| !it.is_folder())))
}

/// Those in which the calls ran into a conflict. Not every conflict has markers.
fn conflicted_paths(calls: &[&Checkpoint]) -> HashSet<LanePath> {
    let mut conflicted = HashSet::new();
    for deed in calls.iter().flat_map(|call| call.git_changes()) {
        if let RepositoryChange::Index { paths, .. } = &deed.change {
            let paths =
                paths.iter().filter(|it| it.after.as_ref().is_some_and(Staged::is_conflict));
            conflicted.extend(paths.map(|it| deed.top.join(it.path.as_bytes())));
        }
    }
    conflicted
}

/// Steps between which the file is in conflict are all held if one of them is.
fn hold_resolutions(store: &Store, steps: &mut [Step], was_conflicted: bool) {
    if steps.iter().all(|step| step.hold.is_none()) || steps.iter().all(|step| step.hold.is_some())
    {
        return;
    }
    let count_markers =
        |state| count_lines(store, state, &["<<<<<<<", "|||||||", "=======", ">>>>>>>"]);
    let markers: Vec<_> = steps.iter().map(|step| count_markers(step.to)).collect();
    // A file may have such lines of its own.
    let first = steps[0].from.map_or(0, count_markers);
    let own = markers.iter().copied().fold(first, usize::min);
    let is_unmarked = was_conflicted && markers.iter().all(|count| *count == own);
    let mut start = 0;
    for end in 0..steps.len() {
        let resolves_next =
            is_unmarked && steps.get(end + 1).is_some_and(|next| next.hold.is_some());
        if end + 1 < steps.len() && (markers[end] > own || resolves_next) {
            continue;
        }
        let unit = &mut steps[start..=end];
        if unit.iter().any(|step| step.hold.is_some()) {
            hold_all(unit, Hold::Resolution);
        }
        start = end + 1;
    }
}

/// Whether there has been a commit since the calls began that going back does not take with it.
fn has_moved_on(store: &Store, lane: LaneId, calls: &[&Checkpoint]) -> Result<bool> {
    let mut deeds = calls.iter().flat_map(|call| call.git_changes());
    let Some(first) = calls.first() else { return Ok(false) };
    let commit_at = |moment| LaneRow::commit_at(store, lane, moment);
    Ok(!deeds.any(|deed| {
        matches!(deed.change, RepositoryChange::Reference(_) | RepositoryChange::Head { .. })
    }) && commit_at(first.before)? != commit_at(Moment::END)?)
}

/// A conflict whose resolution has been committed is not written back.
fn hold_settled_conflict(store: &Store, steps: &mut [Step]) {
    let Some((first, last)) = steps.first().zip(steps.last()) else { return };
    let conflicts = |state| count_lines(store, state, &["<<<<<<< "]);
    if let Some(from @ State::File { .. }) = first.from
        && conflicts(last.to) > conflicts(from)
    {
        hold_all(steps, Hold::Resolution);
    }
}

fn hold_all(steps: &mut [Step], hold: Hold) {
    steps.iter_mut().for_each(|step| step.hold = step.hold.or(Some(hold)));
}

/// Those that begin with one of `openings`.
fn count_lines(store: &Store, state: State, openings: &[&str]) -> usize {
    let fits = |line: &&[u8]| openings.iter().any(|opening| line.starts_with_str(opening));
    state.bytes_or_empty(store).lines().filter(fits).count()
}
