//! Tells what git did apart from what the call that ran git did.

use std::collections::{BTreeMap, HashMap};

use bstr::ByteSlice;

use crate::error::Result;
use crate::record::witness::Witness;
use crate::store::{Moment, Store};
use crate::timeline::owner::{Evidence, GitShare, decide};
use crate::timeline::{Change, Owner};
use crate::workspace::{GitCause, GitMove, GitVersion, LanePath, State};

const STASH_CONFLICT: &str = "<<<<<<< Updated upstream";

/// Git's versions of a path, before and after a move.
type Versions = (GitVersion, GitVersion);

/// Hands the changes since `since` that `moves` explain over to git.
pub fn separate(witness: &Witness, since: Moment, moves: &[GitMove]) -> Result<()> {
    let (store, clock, lane) = (witness.store, &witness.project.clock, witness.lane.id);
    if moves.is_empty() {
        return Ok(());
    }
    let stashed = moves.iter().filter_map(|git| match git.cause() {
        GitCause::Pop { stashed } => Some(clock.moment_at(stashed)),
        _ => None,
    });
    let mut by_path: BTreeMap<LanePath, Vec<Change>> = BTreeMap::new();
    for change in Change::between(store, lane, stashed.fold(since, Moment::min), Moment::END)? {
        if change.owner.is_person_or_call() {
            by_path.entry(change.path.clone()).or_default().push(change);
        }
    }
    for (path, all) in by_path {
        let recent: Vec<_> = all.iter().filter(|change| change.at > since).cloned().collect();
        if recent.is_empty() {
            continue;
        }
        let explained =
            moves.iter().rev().find_map(|git| Some((git.cause(), git.versions(&path)?)));
        let Some((cause, versions)) = explained else { continue };
        match cause {
            GitCause::Move => separate_path(store, recent, &versions, GitShare::Whole)?,
            GitCause::Switch => separate_path(store, recent, &versions, GitShare::Switch)?,
            // The pop stopped at a conflict, so this is its resolution, and then the stash was dropped.
            GitCause::Pop { .. }
                if recent[0].before.bytes_or_empty(store).contains_str(STASH_CONFLICT) => {}
            GitCause::Pop { .. } => {
                separate_path(store, recent, &versions, GitShare::Whole)?;
                separate_stashing(store, &all, &versions)?;
            }
            // A file with conflict markers is like no commit's version.
            GitCause::OpenMerge => hand_over(store, &recent, GitShare::Whole)?,
        }
    }
    Ok(())
}

fn hand_over(store: &Store, changes: &[Change], git: GitShare) -> Result<()> {
    changes.iter().try_for_each(|change| judged_anew(change, git).save(store))
}

fn judged_anew(change: &Change, git: GitShare) -> Change {
    let evidence =
        Evidence { git: Some(git), working: change.owner.sessions(), ..Evidence::default() };
    Change { owner: decide(&evidence), ..change.clone() }
}

/// Stashing destroyed nothing once the stash is popped. Reversed without the pop, it would
/// cancel the edits that came before it.
fn separate_stashing(store: &Store, changes: &[Change], versions: &Versions) -> Result<()> {
    let (committed, stashed) = versions;
    for change in changes.iter().rev() {
        if stashed.is(store, change.before)? && committed.is(store, change.after)? {
            return hand_over(store, std::slice::from_ref(change), GitShare::Whole);
        }
    }
    Ok(())
}

fn separate_path(
    store: &Store,
    mut changes: Vec<Change>,
    versions @ (old, new): &Versions,
    git: GitShare,
) -> Result<()> {
    let Some(last) = changes.last().cloned() else { return Ok(()) };
    if !new.is(store, last.after)? {
        if is_merged_in(store, changes[0].before, last.after, versions) {
            return hand_over(store, &changes, git);
        }
        changes.retain(|change| change.owner != Owner::Person || git == GitShare::Switch);
        let share = if git == GitShare::Switch { git } else { GitShare::Part };
        return hand_over(store, &changes, share);
    }
    for first in (0..changes.len()).rev() {
        if old.is(store, changes[first].before)? {
            return hand_over(store, &changes[first..], git);
        }
    }
    // Uncommitted content was destroyed on the way, and that part is not git's.
    let (committed, content) = old.as_state(store, last.before)?;
    content.map(|content| store.put(&content)).transpose()?;
    Change { after: committed, ..last.clone() }.save(store)?;
    Change { before: committed, ..judged_anew(&last, git) }.insert(store)
}

/// Whether a file gained and lost just the lines that git's version did, as when git merges into
/// uncommitted edits.
fn is_merged_in(store: &Store, before: State, after: State, versions: &Versions) -> bool {
    let (GitVersion::File { content: old, .. }, GitVersion::File { content: new, .. }) = versions
    else {
        return false;
    };
    let (before, after) = (before.bytes_or_empty(store), after.bytes_or_empty(store));
    let mut balance: HashMap<&[u8], i64> = HashMap::new();
    for (text, weight) in [(&after, 1), (&before, -1), (new, -1), (old, 1)] {
        text.lines().for_each(|line| *balance.entry(line).or_default() += weight);
    }
    balance.values().all(|count| *count == 0)
}
