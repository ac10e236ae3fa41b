//! Which call a change to a repository belongs to. Time alone is not enough, since people commit,
//! switch and pull while an agent's tests run.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::doubt;
use crate::error::Result;
use crate::store::{Moment, Store};
use crate::timeline::owner::Reason;
use crate::timeline::{CallStatus, Checkpoint, CheckpointId, Footprint, GitChange, Matcher};
use crate::workspace::{
    Commits, LanePath, LaneRow, MovedBy, ReferenceMove, RepositoryChange, Skip, State,
    is_of_unfinished_work,
};

/// Gives the changes of the snapshot at `moment` to those of the `open` calls that made them.
pub fn attribute_git_work(
    store: &Store,
    moment: Moment,
    changes: Vec<(LanePath, RepositoryChange)>,
    open: &[CheckpointId],
) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let mut calls: Vec<_> =
        open.iter().map(|id| Checkpoint::get(store, *id)).collect::<Result<_>>()?;
    calls.retain(|call| {
        call.is_unfinished()
            && (call.may_write_anywhere() || call.named_paths().any(|it| it.is_in_git()))
    });
    let harmed: BTreeSet<_> =
        changes.iter().filter(|(_, it)| it.destroys()).map(|(top, _)| top.clone()).collect();
    for (top, change) in changes {
        // A repository outside the lane is followed only for the case that it is deleted.
        if top.is_outside()
            && !matches!(
                change,
                RepositoryChange::Folder { .. }
                    | RepositoryChange::Link { .. }
                    | RepositoryChange::Lost { .. }
            )
        {
            continue;
        }
        let is_suspect = match &change {
            RepositoryChange::Head { .. } | RepositoryChange::Index { .. } => harmed.contains(&top),
            RepositoryChange::File { name, before, after } if !is_of_unfinished_work(name) => {
                without_branches(store, *before) != without_branches(store, *after)
            }
            change => change.destroys(),
        };
        let evidence = |call: &Checkpoint| {
            has_written(call, &top, &change).then_some(true).or(call
                .call
                .as_ref()?
                .git
                .has_made(&change, is_suspect))
        };
        let running = calls.iter().filter(|call| call.status() == Some(CallStatus::Running));
        let best = running.filter_map(evidence).max();
        if let RepositoryChange::Reference(moved) = &change
            && moved.by == MovedBy::Commit
            && best.is_none()
        {
            calls.iter().try_for_each(|call| doubt_committed(store, call, &top, moved))?;
        }
        for call in &mut calls {
            let Some(is_certain) = evidence(call).filter(|own| Some(*own) >= best) else {
                continue;
            };
            let unclaimed = (call.status() == Some(CallStatus::Waiting)).then_some(moment);
            let made =
                GitChange { top: top.clone(), change: change.clone(), is_certain, unclaimed };
            call.call.iter_mut().for_each(|state| state.git.changes.push(made.clone()));
        }
    }
    calls.iter().try_for_each(|call| call.save(store))
}

/// Whether a call may have made the change as any other, without running git.
fn has_written(call: &Checkpoint, top: &LanePath, change: &RepositoryChange) -> bool {
    let dot_git = top.join(b".git");
    let (path, weakest) = match change {
        RepositoryChange::Folder { path, .. } => (path.clone(), Reason::MayWrite),
        RepositoryChange::Link { .. } | RepositoryChange::Lost { .. } => {
            (dot_git, Reason::MayWrite)
        }
        RepositoryChange::File { name, .. } => (dot_git.join(name.as_bytes()), Reason::Names),
        _ => return false,
    };
    let Some(details) = call.call.as_ref().filter(|_| call.may_write_anywhere()) else {
        return call.named_paths().any(|named| named == path);
    };
    let matcher = Matcher::new(details.footprint.as_ref().unwrap_or(&Footprint::anywhere()));
    matcher.reason(&path, State::Skipped(Skip::Git), State::Absent).is_some_and(|it| it <= weakest)
}

/// A setting's lines apart from those on branches, which everyday switches and pushes write.
fn without_branches(store: &Store, state: State) -> Vec<Vec<u8>> {
    let mut is_of_branch = false;
    let counts = |line: &&[u8]| {
        is_of_branch = line.starts_with(b"[branch ") || (is_of_branch && !line.starts_with(b"["));
        !is_of_branch
    };
    state.bytes_or_empty(store).lines().filter(counts).map(Vec::from).collect()
}

/// Whoever committed while the call ran may also have written what the commit holds.
fn doubt_committed(
    store: &Store,
    call: &Checkpoint,
    top: &LanePath,
    moved: &ReferenceMove,
) -> Result<()> {
    let folder = top.on_disk(&LaneRow::get(store, call.lane)?.root);
    let Some((git, commit)) = Commits::open(&folder).zip(moved.after.as_ref()) else {
        return Ok(());
    };
    let committed = git.differences(moved.before.as_deref(), commit).unwrap_or_default();
    doubt(store, call, &committed.keys().map(|path| top.join(path.as_bytes())).collect())
}

/// Gives a call what was seen since `from`, while it was not known to be running.
pub(super) fn claim(store: &Store, call: CheckpointId, from: Moment) -> Result<()> {
    let mut call = Checkpoint::get(store, call)?;
    let changes = call.call.iter_mut().flat_map(|state| &mut state.git.changes);
    let claimed = changes.filter_map(|change| change.unclaimed.take_if(|seen| *seen > from));
    if claimed.count() > 0 { call.save(store) } else { Ok(()) }
}
