//! Going back never leaves half of a merge, be it of a rebase, a cherry-pick or a stash.
//!
//! What git made of a conflict is kept by default. Undoing only its resolution would write the
//! conflict back, into a repository that is no longer waiting for it to be resolved.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::{Deed, Survey, deeds_in};
use crate::error::Result;
use crate::plan::{Hold, Step, Steps};
use crate::store::{Moment, Store};
use crate::timeline::Checkpoint;
use crate::workspace::{
    Commits, LaneId, LanePath, LaneRow, Repository, RepositoryChange, Staged, State, Unfinished,
};

/// Holds back the steps that belong with what git did. `calls` are those that are taken back.
pub fn keep_merges_whole(
    store: &Store,
    lane: LaneId,
    calls: &[Checkpoint],
    steps: &mut Steps,
) -> Result<()> {
    let calls: Vec<_> = calls.iter().filter(|call| call.lane == lane).collect();
    let conflicted = conflicted_paths(&calls);
    for (path, steps) in steps.iter_mut() {
        hold_resolutions(store, &mut steps.steps, conflicted.contains(path));
    }
    if has_moved_on(store, lane, &calls)? {
        steps.values_mut().for_each(|steps| hold_settled_conflict(store, &mut steps.steps));
    }
    if calls.iter().all(|call| call.git_changes().next().is_none()) {
        return Ok(());
    }
    let root = LaneRow::get(store, lane)?.root;
    for now in Repository::all_now(store, lane, &root)? {
        let begun = left_unfinished(&deeds_in(&now.top, &calls), &now);
        let Some(((_, unfinished), git)) = begun.zip(Commits::open(&now.top.on_disk(&root))) else {
            continue;
        };
        for (path, steps) in steps.iter_mut() {
            let path = path.below(&now.top).map(|path| LanePath::from_bytes(path.into()));
            if path.is_some_and(|path| abort_rewrites(&git, &now, unfinished, &path)) {
                hold_all(&mut steps.steps, Hold::GitIsWaiting);
            }
        }
    }
    Ok(())
}

/// If so, a change to the file would make git refuse to abort, or be lost when it does.
pub(super) fn abort_rewrites(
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
            let paths = paths.iter().filter(|it| it.after == Some(Staged::Conflict));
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
    Ok(!deeds.any(|deed| matches!(deed.change, RepositoryChange::Reference(_)))
        && commit_at(first.before)? != commit_at(Moment::END)?)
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

/// The first change to what git is in the middle of, with what that was before, and what it was
/// after the last.
fn net<'a>(
    deeds: &[Deed<'a>],
) -> Option<(Deed<'a>, &'a Option<Unfinished>, &'a Option<Unfinished>)> {
    let mut changes = deeds.iter().filter_map(|deed| match deed.change {
        RepositoryChange::Unfinished { before, after } => Some((*deed, before, after)),
        _ => None,
    });
    let (deed, before, after) = changes.next()?;
    Some((deed, before, changes.next_back().map_or(after, |(.., last)| last)))
}

/// What the calls have begun, if git is still in the middle of it.
fn left_unfinished<'a>(deeds: &[Deed<'a>], now: &Repository) -> Option<(Deed<'a>, &'a Unfinished)> {
    let (deed, before, after) = net(deeds)?;
    Some((deed, after.as_ref().filter(|_| before.is_none() && *after == now.unfinished)?))
}

impl Survey<'_> {
    /// Returns whether there is such a leftover. All else can be judged only once it is mended.
    pub(super) fn unfinished_work(&mut self) -> Result<bool> {
        if let Some((deed, unfinished)) = left_unfinished(&self.deeds, &self.now) {
            let cause = format!("`git {}` is unfinished", unfinished.command);
            self.found.push(deed.leftover(cause, self.how_to_abort(deed, unfinished)?));
        } else if let Some((deed, Some(Unfinished { command, commit: Some(commit) }), None)) =
            net(&self.deeds)
            && self.now.unfinished.is_none()
            && self.is_head_as_left()
        {
            let cause = format!("an unfinished `git {command}` was given up");
            let line = self.line(&[format!("{command} {commit:.10}")]);
            self.found.push(deed.leftover(cause, format!("Run {line}, and go back again.")));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Neither the calls nor the person have moved the branch.
    fn is_head_as_left(&self) -> bool {
        let name = self.now.head.reference();
        self.reference_moves().all(|(_, moved)| moved.name != name)
            && self.deeds.iter().any(|deed| {
                matches!(deed.change, RepositoryChange::Index { head, .. } if *head == self.now.head.commit)
            })
    }
}
