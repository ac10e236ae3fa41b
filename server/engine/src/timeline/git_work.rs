//! Which call a change to a repository belongs to. Time alone is not enough, since people commit,
//! switch and pull while an agent's tests run.

use serde::{Deserialize, Serialize};

use super::{CallStatus, Checkpoint, CheckpointId, Effect, attribution};
use crate::error::Result;
use crate::shell::{GitPart, GitUse};
use crate::store::{Moment, Store};
use crate::workspace::{
    Commits, LanePath, LaneRow, MovedBy, ReferenceMove, RepositoryChange, TAGS,
};

/// The tool of a call that stands for all that a program does, which may be an agent of its own.
pub const WHOLE_PROGRAM: &str = "Run";

/// What a call may do to a repository, and what it has done. Stored as JSON.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GitWork {
    reach: GitUse,
    /// Oldest first.
    changes: Vec<GitChange>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GitChange {
    /// The top of the repository.
    pub top: LanePath,
    pub change: RepositoryChange,
    /// The call ran git. If not, it ran a program that may have.
    pub is_certain: bool,
    /// When it was seen, if the call was not yet known to have been let through.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unclaimed: Option<Moment>,
}

impl GitWork {
    /// For a call that may do anything, and has no command line.
    pub fn of_tool(tool: &str) -> Self {
        Self { reach: GitUse::of_tool(tool), changes: Vec::new() }
    }

    pub fn of_command(tool: &str, mut reach: GitUse) -> Self {
        if tool == WHOLE_PROGRAM && reach.is_unknown {
            reach.add_all();
        }
        Self { reach, changes: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// `None` if the call has not made the change. Otherwise, whether that is certain.
    fn has_made(&self, change: &RepositoryChange) -> Option<bool> {
        let part = match change {
            RepositoryChange::Index { .. } => GitPart::Index,
            RepositoryChange::StashMade { .. } | RepositoryChange::StashRemoved { .. } => {
                GitPart::Stashes
            }
            RepositoryChange::Reference(moved) if moved.name.starts_with(TAGS) => GitPart::Tags,
            RepositoryChange::WorktreeAdded { .. } => GitPart::Worktrees,
            _ => GitPart::History,
        };
        let is_certain = self.reach.parts.contains(&part);
        (is_certain || (self.reach.is_unknown && change.destroys())).then_some(is_certain)
    }
}

impl Checkpoint {
    /// What it has done to repositories, oldest first.
    pub fn git_changes(&self) -> impl Iterator<Item = &GitChange> {
        let all = self.call.iter().flat_map(|call| &call.git.changes);
        all.filter(|change| change.unclaimed.is_none())
    }
}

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
    calls.retain(|call| call.is_unfinished() && call.effect() == Some(&Effect::Unknown));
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
    attribution::doubt(
        store,
        call,
        &committed.keys().map(|path| top.join(path.as_bytes())).collect(),
    )
}

/// Gives a call what was seen since `from`, while it was not known to be running.
pub(super) fn claim(store: &Store, call: CheckpointId, from: Moment) -> Result<()> {
    let mut call = Checkpoint::get(store, call)?;
    let changes = call.call.iter_mut().flat_map(|state| &mut state.git.changes);
    let claimed = changes.filter_map(|change| change.unclaimed.take_if(|seen| *seen > from));
    if claimed.count() > 0 { call.save(store) } else { Ok(()) }
}
