//! Which call a change to a repository belongs to. Time alone is not enough, since people commit,
//! switch and pull while an agent's tests run.

use super::doubt;
use crate::error::Result;
use crate::store::{Moment, Store};
use crate::timeline::{CallStatus, Checkpoint, CheckpointId, GitChange};
use crate::workspace::{Commits, LanePath, LaneRow, MovedBy, ReferenceMove, RepositoryChange};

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
    calls.retain(|call| call.is_unfinished() && call.may_write_anywhere());
    for (top, change) in changes {
        let evidence = |call: &Checkpoint| call.call.as_ref()?.git.has_made(&change);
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
