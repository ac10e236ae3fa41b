//! What going back does to a repository's files, and the files that it leaves as git made them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Leftover, Survey, Uncommitted, name_some, quote};
use crate::error::Result;
use crate::plan::{Choices, PathPlan};
use crate::store::{Moment, Store};
use crate::timeline::{Change, Checkpoint, Flips};
use crate::workspace::{
    GitVersion, LaneId, LanePath, LaneRow, MovedBy, Repository, RepositoryChange, State,
    TreeDifferences,
};

/// With more paths, a next step does not spell out each option.
const LISTED_PATHS: usize = 10;

/// What a preview has planned for one lane.
pub struct FilePlan<'a> {
    pub lane: LaneId,
    /// Sorted by path.
    pub paths: &'a [PathPlan],
    pub choices: &'a Choices,
    /// Where the person is.
    pub folder: PathBuf,
    pub uncommitted: &'a Uncommitted,
}

impl FilePlan<'_> {
    /// The person has asked for some paths only, and so not for the repository.
    pub(super) fn is_for_some_paths(&self) -> bool {
        !self.choices.only.is_empty() && !self.choices.only.has_root()
    }
}

/// The files of one repository. Its methods take paths from the repository's top.
pub(super) struct Files<'a> {
    pub store: &'a Store,
    /// There is none for a call's row.
    pub plan: Option<&'a FilePlan<'a>>,
    pub calls: &'a [&'a Checkpoint],
    pub root: &'a Path,
    pub top: &'a LanePath,
    /// The files that stay as git made them for a call, and that no command given so far puts back.
    pub kept: BTreeMap<LanePath, &'a Checkpoint>,
}

impl<'a> Files<'a> {
    pub fn find_kept(&mut self, repositories: &[Repository]) -> Result<()> {
        let mut ran_git = self.calls.to_vec();
        ran_git.retain(|call| call.git_changes().any(|it| it.top == *self.top && it.is_certain));
        let Some((plan, from)) = self.plan.zip(ran_git.iter().map(|call| call.before).min()) else {
            return Ok(());
        };
        let mut changes = Change::between(self.store, plan.lane, from, Moment::END)?;
        changes.retain(|change| change.owner.is_git());
        let flips = Flips::of(self.store, plan.lane, &changes)?;
        changes.retain(|change| flips.in_effect(change, Moment::END));
        let net = Change::net(&changes);
        for change in changes.iter().filter(|change| net.contains_key(&change.path)) {
            let tops = repositories.iter().map(|it| &it.top);
            let nearest = tops.filter(|top| change.path.below(top).is_some()).max();
            let call = ran_git.iter().find(|it| it.before < change.at && change.at <= it.after);
            let is_kept = self.planned(&change.path).is_some_and(|path| {
                let is_undone = path.verdict.writes() && path.flips.contains(&(change.id, false));
                !is_undone && !path.is_blocked() && path.reason.is_some() && path.wanted != path.now
            });
            if let Some((call, path)) = call.zip(change.path.below(self.top))
                && is_kept
                && nearest == Some(self.top)
                && !change.before.is_folder()
                && !change.after.is_folder()
                && plan.choices.wants(&change.path)
            {
                let named = self.kept.entry(LanePath::from_bytes(path.into())).or_insert(call);
                // A stash and its pop cancel out, so what stays is from the call between them.
                if !has_moved_head(named) && has_moved_head(call) {
                    *named = call;
                }
            }
        }
        Ok(())
    }

    pub fn has_plan(&self) -> bool {
        self.plan.is_some()
    }

    pub fn is_chosen(&self, path: &LanePath) -> bool {
        self.plan.is_none_or(|plan| plan.choices.wants(&self.in_lane(path)))
    }

    /// A git command will put these back.
    pub fn leave_to_git(&mut self, changed: &TreeDifferences) {
        self.kept.retain(|path, _| !changed.contains_key(path));
    }

    /// Whether the file is that version after going back. Without a plan, nothing is known.
    pub fn ends_as(&self, path: &LanePath, version: &GitVersion) -> Result<bool> {
        let (Some(plan), path) = (self.plan, self.in_lane(path)) else { return Ok(false) };
        let result = match self.planned(&path) {
            Some(planned) => planned.result(),
            None => LaneRow::state(self.store, plan.lane, &path)?,
        };
        version.is(self.store, result)
    }

    /// `path` is from the lane's root.
    fn planned(&self, path: &LanePath) -> Option<&'a PathPlan> {
        let paths = self.plan?.paths;
        paths.binary_search_by_key(&path, |it| &it.path).ok().map(|at| &paths[at])
    }

    /// A file's content after going back, be it captured or not.
    pub fn final_content(&self, path: &LanePath) -> Option<Vec<u8>> {
        let file = self.on_disk(path);
        match self.planned_write(path) {
            Some(state) => self.store.get(state.content()?).ok(),
            None if file.is_symlink() => {
                file.read_link().ok().map(|to| to.into_os_string().into_encoded_bytes())
            }
            None if file.is_file() => std::fs::read(file).ok(),
            None => None,
        }
    }

    /// Whether nothing is at a path after going back, be it captured or not.
    pub fn ends_absent(&self, path: &LanePath) -> bool {
        match self.planned_write(path) {
            Some(state) => state == State::Absent,
            None => self.on_disk(path).symlink_metadata().is_err(),
        }
    }

    fn planned_write(&self, path: &LanePath) -> Option<State> {
        let planned = self.planned(&self.in_lane(path))?;
        (planned.result() != planned.now).then(|| planned.result())
    }

    fn on_disk(&self, path: &LanePath) -> PathBuf {
        self.in_lane(path).on_disk(self.root)
    }

    /// By path, oldest first.
    pub fn changes_since(&self, call: &Checkpoint) -> Result<BTreeMap<LanePath, Vec<Change>>> {
        let mut by_path: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for change in Change::between(self.store, call.lane, call.before, Moment::END)? {
            if let Some(path) = change.path.below(self.top) {
                by_path.entry(LanePath::from_bytes(path.into())).or_default().push(change);
            }
        }
        Ok(by_path)
    }

    /// The call that made a change, if it is among those that are taken back.
    pub fn call_of(&self, change: &Change) -> Option<&'a Checkpoint> {
        self.calls.iter().copied().find(|call| Some(call.id) == change.owner.checkpoint())
    }

    /// Whether a change is out of effect after going back.
    pub fn ends_undone(&self, change: &Change) -> Result<bool> {
        let planned = self.planned(&change.path).filter(|it| it.verdict.writes());
        Ok(planned.is_some_and(|it| it.flips.contains(&(change.id, false)))
            || !Flips::of(self.store, change.lane, [change])?.in_effect(change, Moment::END))
    }

    /// The first call that edited a file, if `version` has its edit and the file will not.
    pub fn call_whose_edit_is(
        &self,
        path: &LanePath,
        version: impl FnOnce() -> Option<GitVersion>,
    ) -> Result<Option<&'a Checkpoint>> {
        let Some(plan) = self.plan else { return Ok(None) };
        let mut changes = Change::of_path(self.store, &self.in_lane(path))?;
        changes.retain(|change| change.lane == plan.lane && !change.owner.is_operation());
        let first = changes.iter().enumerate().find_map(|(at, it)| Some((at, self.call_of(it)?)));
        let Some((index, call)) = first else { return Ok(None) };
        let (edit, Some(version)) = (&changes[index], version()) else { return Ok(None) };
        if version.is(self.store, edit.before)? || self.ends_as(path, &version)? {
            return Ok(None);
        }
        let flips = Flips::of(self.store, plan.lane, [edit])?;
        for later in changes[index..].iter().filter(|later| flips.in_effect(edit, later.at)) {
            if version.is(self.store, later.after)? {
                return Ok(Some(call));
            }
        }
        Ok(None)
    }

    fn in_lane(&self, path: &LanePath) -> LanePath {
        self.top.join(path.as_bytes())
    }
}

fn has_moved_head(call: &Checkpoint) -> bool {
    call.git_changes().any(|it| {
        matches!(it.change, RepositoryChange::Reference(_) | RepositoryChange::Switch { .. })
    })
}

impl Survey<'_> {
    /// What a pull brought in may stay.
    pub(super) fn kept_files(&mut self) {
        let mut pulled = TreeDifferences::new();
        for (_, moved) in self.reference_moves().filter(|(_, it)| it.by == MovedBy::Pull) {
            if let Some((before, after)) = moved.before.as_deref().zip(moved.after.as_deref()) {
                pulled.extend(self.git.changed_files(Some(before), after));
            }
        }
        self.files.leave_to_git(&pulled);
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
        let cause = format!("what git did to {} stays on disk", name_some(&paths));
        let next_step =
            format!("To undo it, go back with {options}, or tick those files in Review.");
        self.found.push(Leftover { call, cause, next_step });
    }
}
