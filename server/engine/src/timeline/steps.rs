//! What a commit changed, the calls that led to it, and the calls that no commit has yet.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;
use rusqlite::params;

use super::{Change, Checkpoint, CheckpointId, Flips};
use crate::error::Result;
use crate::store::{Json, Moment, Store};
use crate::workspace::{
    Commits, GitVersion, Ignores, LaneId, LanePath, LaneRow, State, TreeDifferences,
};

/// All lanes share one repository, so any that is still there will do.
pub fn repository(store: &Store) -> Result<Option<Commits>> {
    Ok(LaneRow::all(store)?.iter().find_map(|lane| Commits::open(&lane.root)))
}

impl Checkpoint {
    /// The files that a commit changed. Empty if git no longer has it.
    pub fn committed(&self, git: &Commits) -> TreeDifferences {
        let sha = self.native_id.as_deref().unwrap_or_default();
        git.info(sha).map(|info| git.changed_files(info.parent.as_deref(), sha)).unwrap_or_default()
    }

    /// The recorded commit that the lane's HEAD is at, or the nearest that leads there.
    pub fn commit_at_head(store: &Store, lane: &LaneRow) -> Result<Option<Self>> {
        let Some(git) = Commits::open(&lane.root) else { return Ok(None) };
        let commits = Self::commits_in(store, lane.id)?;
        let Some(oldest) = commits.iter().map(|commit| commit.after).min() else { return Ok(None) };
        let mut by_sha: HashMap<_, _> =
            commits.into_iter().filter_map(|it| Some((it.native_id.clone()?, it))).collect();
        let head = git.head().commit;
        let mut ancestors = git.ancestors(head.as_deref(), oldest.timestamp().as_second());
        Ok(ancestors.find_map(|sha| by_sha.remove(&sha)))
    }

    /// The calls that have changed files since HEAD last moved, and the earlier ones whose changes
    /// are on disk but not in HEAD.
    pub fn uncommitted_steps(store: &Store, lane: &LaneRow) -> Result<Vec<Self>> {
        let git = Commits::open(&lane.root);
        let head = git.as_ref().and_then(|git| git.head().commit);
        let moved = match &head {
            Some(head) => LaneRow::head_reached(store, lane.id, head)?.unwrap_or(Moment::END),
            None => Moment(0),
        };
        // HEAD may have gone to a commit and come back between two snapshots.
        let moved =
            Self::commits_in(store, lane.id)?.iter().map(|it| it.after).fold(moved, Moment::max);
        let mut by_path: BTreeMap<LanePath, Vec<Change>> = BTreeMap::new();
        for change in Change::between(store, lane.id, Moment(0), Moment::END)? {
            by_path.entry(change.path.clone()).or_default().push(change);
        }
        let at_head = git.as_ref().zip(head.as_ref());
        let clean = at_head.and_then(|(git, head)| git.clean_files(&lane.root, head));
        let (ignores, mut calls) = (Ignores::of(&lane.root), BTreeSet::new());
        for (path, changes) in &by_path {
            let (older, newer) = changes.split_at(changes.partition_point(|it| it.at <= moved));
            calls.extend(newer.iter().filter_map(|change| change.owner.checkpoint()));
            if let Some((git, head)) = at_head
                && older.iter().any(|change| change.owner.checkpoint().is_some())
                && !path.is_outside()
                && !clean.as_ref().is_some_and(|clean| clean.has(path))
                && let Ok(committed) = git.version(git.entry(head, path))
                && (committed != GitVersion::Absent || !ignores.has(path))
            {
                calls.extend(calls_beyond(store, lane.id, &committed, changes)?);
            }
        }
        Self::calls_among(store, calls)
    }

    /// The calls that went into a commit: those that changed one of its files since the commit
    /// before it, or earlier if that commit left their changes out.
    pub fn steps(&self, store: &Store) -> Result<Vec<Self>> {
        let Some(git) = repository(store)? else { return Ok(Vec::new()) };
        let commits = Self::commits_in(store, self.lane)?;
        let previous = commits.iter().rfind(|it| it.id < self.id).map_or(Moment(0), |it| it.after);
        let mut calls = BTreeSet::new();
        for (path, (old, _)) in self.committed(&git) {
            let mut changes = Change::of_path(store, &path)?;
            changes.retain(|change| change.lane == self.lane && change.at <= self.after);
            let recent = changes.iter().filter(|change| change.at > previous);
            calls.extend(recent.filter_map(|change| change.owner.checkpoint()));
            if changes.first().is_some_and(|first| first.at <= previous)
                && let Ok(old) = git.version(old)
            {
                calls.extend(calls_beyond(store, self.lane, &old, &changes)?);
            }
        }
        Self::calls_among(store, calls)
    }

    fn commits_in(store: &Store, lane: LaneId) -> Result<Vec<Self>> {
        let condition = "lane = ? AND operation != 'null' AND kind = 'commit' ORDER BY id";
        Self::select(store, condition, params![lane])
    }

    fn calls_among(store: &Store, ids: BTreeSet<CheckpointId>) -> Result<Vec<Self>> {
        let condition = "kind = 'tool' AND id IN (SELECT value FROM json_each(?)) ORDER BY after";
        Self::select(store, condition, [Json(ids)])
    }
}

/// The calls whose work is in a file after its `changes`, and not in the version that git has.
fn calls_beyond(
    store: &Store,
    lane: LaneId,
    committed: &GitVersion,
    changes: &[Change],
) -> Result<Vec<CheckpointId>> {
    let Some(last) = changes.last() else { return Ok(Vec::new()) };
    if last.after.is_folder()
        || last.after.without_protection().skip().is_some()
        || committed.is(store, last.after)?
    {
        return Ok(Vec::new());
    }
    let flips = Flips::of(store, lane, changes)?;
    // What git or a rollback wrote is no step, and may only have brought earlier steps back.
    let is_edit = |it: &&Change| !it.owner.is_git() && !it.owner.is_operation();
    let edits: Vec<_> =
        changes.iter().filter(is_edit).filter(|it| flips.in_effect(it, last.at)).collect();
    for (index, edit) in edits.iter().enumerate().rev() {
        let is_return = edit.owner.checkpoint().is_none()
            && edits[..index].iter().any(|it| it.after == edit.after);
        if !is_return && committed.is(store, edit.before)? {
            return Ok(edits[index..].iter().filter_map(|edit| edit.owner.checkpoint()).collect());
        }
    }
    // No edit started from git's version, as after `git add -p`, so the lines must tell.
    let GitVersion::File { content, .. } = committed else { return Ok(Vec::new()) };
    if content.contains(&0) || content.starts_with(b"version https://git-lfs") {
        return Ok(Vec::new());
    }
    let lines_of = |state: State| lines(&state.bytes_or_empty(store));
    let (in_git, on_disk) = (lines(content), lines_of(last.after));
    let mut calls = Vec::new();
    for edit in edits.into_iter().filter(|edit| edit.owner.checkpoint().is_some()) {
        let (before, after) = (lines_of(edit.before), lines_of(edit.after));
        let adds = after.difference(&before).any(|it| on_disk.contains(it) && !in_git.contains(it));
        let removes =
            before.difference(&after).any(|it| in_git.contains(it) && !on_disk.contains(it));
        calls.extend(edit.owner.checkpoint().filter(|_| adds || removes));
    }
    Ok(calls)
}

fn lines(content: &[u8]) -> HashSet<Vec<u8>> {
    content.lines().map(Vec::from).collect()
}
