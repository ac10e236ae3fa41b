//! What going back does to a repository's files, and the files that it leaves as git made them.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Leftover, Survey, name_some, quote};
use crate::error::Result;
use crate::rollback::PathPlan;
use crate::store::{Moment, Store};
use crate::timeline::{Change, Checkpoint, Flips, Owner};
use crate::workspace::{GitVersion, LaneId, LanePath, LaneRow, MovedBy, Repository, State};

/// With more paths, a next step does not spell out each option.
const LISTED_PATHS: usize = 10;

/// What a preview has planned for one lane.
pub struct FilePlan<'a> {
    pub lane: LaneId,
    pub paths: &'a [PathPlan],
    /// The person has asked for some paths only, and so not for the repository.
    pub is_for_some_paths: bool,
    /// False for a path that the person has left out.
    pub is_chosen: &'a dyn Fn(&LanePath) -> bool,
}

/// The files of one repository. Its methods take paths from the repository's top.
pub(super) struct Files<'a> {
    store: &'a Store,
    /// There is none for a call's row.
    plan: Option<&'a FilePlan<'a>>,
    calls: Vec<&'a Checkpoint>,
    top: LanePath,
    by_path: HashMap<&'a LanePath, &'a PathPlan>,
    /// The files that stay as git made them for a call, and that no command given so far puts back.
    kept: BTreeMap<LanePath, &'a Checkpoint>,
}

impl<'a> Files<'a> {
    pub fn new(
        store: &'a Store,
        plan: Option<&'a FilePlan>,
        calls: &[&'a Checkpoint],
        top: &LanePath,
        repositories: &[Repository],
    ) -> Result<Self> {
        let by_path = plan.iter().flat_map(|plan| plan.paths).map(|it| (&it.path, it)).collect();
        let (calls, top) = (calls.to_vec(), top.clone());
        let mut files = Self { store, plan, calls, top, by_path, kept: BTreeMap::new() };
        files.find_kept(repositories)?;
        Ok(files)
    }

    fn find_kept(&mut self, repositories: &[Repository]) -> Result<()> {
        let mut ran_git = self.calls.clone();
        ran_git.retain(|call| call.git_changes().any(|it| it.top == self.top && it.is_certain));
        let Some((plan, from)) = self.plan.zip(ran_git.iter().map(|call| call.before).min()) else {
            return Ok(());
        };
        let mut changes = Change::between(self.store, plan.lane, from, Moment::END)?;
        changes.retain(|change| matches!(change.owner, Owner::Git | Owner::Switch));
        let flips = Flips::of(self.store, plan.lane, &changes)?;
        changes.retain(|change| flips.in_effect(change, Moment::END));
        let net = Change::net(&changes);
        for change in changes.iter().filter(|change| net.contains_key(&change.path)) {
            let tops = repositories.iter().map(|it| &it.top);
            let nearest = tops.filter(|top| change.path.below(top).is_some()).max();
            let call = ran_git.iter().find(|it| it.before < change.at && change.at <= it.after);
            let is_kept = self.by_path.get(&change.path).is_some_and(|path| {
                let is_undone = path.verdict.writes() && path.flips.contains(&(change.id, false));
                !is_undone && !path.is_blocked() && path.reason.is_some() && path.wanted != path.now
            });
            if let Some((call, path)) = call.zip(change.path.below(&self.top))
                && is_kept
                && nearest == Some(&self.top)
                && !change.before.is_folder()
                && !change.after.is_folder()
                && (plan.is_chosen)(&change.path)
            {
                self.kept.entry(LanePath::from_bytes(path.into())).or_insert(call);
            }
        }
        Ok(())
    }

    pub fn has_plan(&self) -> bool {
        self.plan.is_some()
    }

    pub fn are_all_planned(&self) -> bool {
        self.plan.is_none_or(|plan| !plan.is_for_some_paths)
    }

    pub fn is_chosen(&self, path: &LanePath) -> bool {
        self.plan.is_none_or(|plan| (plan.is_chosen)(&self.in_lane(path)))
    }

    pub fn is_kept_for_git(&self, path: &LanePath) -> bool {
        self.kept.contains_key(path)
    }

    /// A git command will put these back.
    pub fn leave_to_git<'p>(&mut self, paths: impl Iterator<Item = &'p LanePath>) {
        for path in paths {
            self.kept.remove(path);
        }
    }

    pub fn leave_all_for_later(&mut self) {
        self.kept.clear();
    }

    /// Whether the file is that version after going back. Without a plan, nothing is known.
    pub fn ends_as(&self, path: &LanePath, version: &GitVersion) -> Result<bool> {
        let (Some(plan), path) = (self.plan, self.in_lane(path)) else { return Ok(false) };
        let state = match self.by_path.get(&path) {
            Some(planned) => planned.result(),
            None => LaneRow::state(self.store, plan.lane, &path)?,
        };
        version.is(self.store, state)
    }

    /// The first call that edited a file, if `version` has its edit and the file will not.
    pub fn call_whose_edit_is(
        &self,
        path: &LanePath,
        version: impl FnOnce() -> Option<GitVersion>,
    ) -> Result<Option<&'a Checkpoint>> {
        let Some(plan) = self.plan else { return Ok(None) };
        let mut changes = Change::of_path(self.store, &self.in_lane(path))?;
        changes.retain(|change| change.lane == plan.lane && change.owner != Owner::Operation);
        let first = changes.iter().enumerate().find_map(|(index, change)| {
            Some((index, *self.calls.iter().find(|call| Some(call.id) == change.checkpoint)?))
        });
        let Some((index, call)) = first else { return Ok(None) };
        let (edit, Some(version)) = (&changes[index], version()) else { return Ok(None) };
        if version.is(self.store, edit.before)? || self.ends_as(path, &version)? {
            return Ok(None);
        }
        let flips = Flips::of(self.store, plan.lane, [edit])?;
        let with_edit = changes[index..].iter().filter(|later| flips.in_effect(edit, later.at));
        let states: Vec<State> = with_edit.map(|change| change.after).collect();
        for state in states {
            if version.is(self.store, state)? {
                return Ok(Some(call));
            }
        }
        Ok(None)
    }

    fn in_lane(&self, path: &LanePath) -> LanePath {
        self.top.join(path.as_bytes())
    }
}

impl Survey<'_> {
    /// What a pull brought in may stay.
    pub(super) fn kept_files(&mut self) {
        let mut pulled = HashSet::new();
        for (_, moved) in self.reference_moves().filter(|(_, it)| it.by == MovedBy::Pull) {
            if let Some((before, after)) = moved.before.as_deref().zip(moved.after.as_deref()) {
                pulled.extend(self.git.changed_files(Some(before), after).into_keys());
            }
        }
        self.files.leave_to_git(pulled.iter());
        let Some(call) = self.files.kept.values().copied().min_by_key(|call| call.after) else {
            return;
        };
        let paths: Vec<_> = self.files.kept.keys().map(|path| self.files.in_lane(path)).collect();
        let options = match paths.len() {
            ..=LISTED_PATHS if self.elsewhere.is_none() => {
                let options =
                    paths.iter().map(|it| format!("--include {}", quote(&it.to_string())));
                format!("`{}`", options.collect::<Vec<_>>().join(" "))
            }
            _ => "--include for each, or for their folder".into(),
        };
        self.found.push(Leftover {
            call,
            cause: format!("what git did to {} stays on disk", name_some(&paths)),
            next_step: format!("To undo it, tick those files or go back with {options}."),
        });
    }
}
