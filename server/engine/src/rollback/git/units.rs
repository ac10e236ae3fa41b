//! Groups what one call did to a repository into the units that go back whole or not at all.

use std::collections::BTreeMap;

use turnback_protocol::Verdict;

use super::{is_held_up, planned, wording};
use crate::error::Result;
use crate::plan::{Choices, Disk, PathPlan, Steps};
use crate::timeline::{Change, Checkpoint, GitChange};
use crate::workspace::RepositoryChange::{
    self, File, Index, Reference, StashMade, StashRemoved, Unfinished,
};
use crate::workspace::{Commits, Head, LanePath, MovedBy, ReferenceMove, is_of_unfinished_work};

pub struct Unit<'a> {
    pub call: &'a Checkpoint,
    pub top: &'a LanePath,
    /// Oldest first.
    pub changes: Vec<&'a RepositoryChange>,
    pub is_certain: bool,
    /// It has to do with HEAD, the index or the files. Any other is about one reference or setting.
    pub is_of_checkout: bool,
    /// What git wrote for it. For an operation, what that flipped of such changes.
    pub gits_files: Vec<Change>,
    /// It holds these files' only other copy, as a stash does.
    holds: Vec<LanePath>,
}

impl<'a> Unit<'a> {
    /// `deeds` are those of `call` in one repository. `nested` are the tops of the others in that.
    pub fn all(
        disk: &Disk,
        git: &Commits,
        call: &'a Checkpoint,
        deeds: &[&'a GitChange],
        nested: &[&LanePath],
    ) -> Result<Vec<Self>> {
        let top = &deeds[0].top;
        let heads = heads_of(deeds.iter().map(|deed| &deed.change));
        let in_repository = |path: &LanePath| {
            let is_nested = nested.iter().any(|inner| path.below(inner).is_some());
            path.below(top).filter(|_| !is_nested).map(|it| LanePath::from_bytes(it.into()))
        };
        // Git's result may have been through a filter, or been edited in the same call.
        let is_among_gits = |path: LanePath| {
            let entry = |head: &Head| git.entry(head.commit.as_ref()?, &path);
            heads.first().zip(heads.last()).is_some_and(|(first, last)| entry(first) != entry(last))
        };
        let mut gits_files = match call.operation {
            Some(_) => Change::flipped_at(disk.store, call.after)?,
            None => Change::between(disk.store, call.lane, call.before, call.after)?,
        };
        let only_commits = deeds
            .iter()
            .all(|deed| !matches!(&deed.change, Reference(it) if it.by != MovedBy::Commit));
        let has_switched = heads.iter().any(|head| head.branch != heads[0].branch);
        gits_files.retain(|change| {
            let Some(path) = in_repository(&change.path) else { return false };
            change.owner.is_git()
                || (change.owner.is_uncertain()
                    && (has_switched || !only_commits)
                    && is_among_gits(path))
        });

        let has_stashed = deeds.iter().any(|deed| matches!(deed.change, StashMade { .. }));
        let mut groups: BTreeMap<Option<&str>, Vec<&GitChange>> = BTreeMap::new();
        for &deed in deeds {
            let key = match &deed.change {
                Reference(moved) if !heads.iter().any(|it| it.reference() == moved.name) => {
                    Some(&*moved.name)
                }
                // The person has popped it while a script ran.
                StashRemoved { .. } if !deed.is_certain && !gits_files.is_empty() => continue,
                StashRemoved { .. } if gits_files.is_empty() && !has_stashed => Some("refs/stash"),
                File { name, .. } if !is_of_unfinished_work(name) => Some(&**name),
                RepositoryChange::Head { .. }
                | Reference(_)
                | StashMade { .. }
                | StashRemoved { .. }
                | File { .. }
                | Index { .. }
                | Unfinished { .. } => None,
                _ => continue,
            };
            groups.entry(key).or_default().push(deed);
        }

        let mut units = Vec::new();
        for (key, deeds) in groups {
            let changes: Vec<_> = deeds.iter().map(|deed| &deed.change).collect();
            let commits_elsewhere =
                changes.iter().any(|it| matches!(it, Reference(it) if it.by == MovedBy::Commit));
            let holds_files = if key.is_none() {
                has_stashed && call.operation.is_none()
            } else {
                commits_elsewhere
            };
            let own = if holds_files {
                Change::of_checkpoints(disk.store, &[call.id])?
            } else {
                Vec::new()
            };
            units.push(Self {
                call,
                top,
                changes,
                is_certain: deeds.iter().all(|deed| deed.is_certain),
                is_of_checkout: key.is_none(),
                // An operation may have taken back a switch there and back, which left HEAD as it was.
                gits_files: if key.is_none() || call.operation.is_some() {
                    std::mem::take(&mut gits_files)
                } else {
                    Vec::new()
                },
                holds: own.into_iter().map(|change| change.path).collect(),
            });
        }
        // The checkout's comes last, so that it is taken back first.
        units.reverse();
        Ok(units)
    }

    pub fn moves(&self) -> impl Iterator<Item = &'a ReferenceMove> {
        self.changes
            .iter()
            .filter_map(|change| if let Reference(moved) = change { Some(moved) } else { None })
    }

    /// Each place that HEAD was at, in order.
    pub fn heads(&self) -> Vec<&'a Head> {
        heads_of(self.changes.iter().copied())
    }

    pub fn rows(&self) -> impl Iterator<Item = LanePath> {
        self.changes.iter().map(|change| wording::path_of(self.top, change))
    }

    pub fn is_left_out(&self, choices: &Choices) -> bool {
        choices.keeps_git
            || self.rows().any(|row| choices.exclude.covers(&row))
            || !(choices.only.is_empty() || self.rows().any(|row| choices.only.covers(&row)))
    }

    pub fn is_ticked(&self, choices: &Choices) -> bool {
        self.rows().any(|row| choices.include.covers(&row))
    }

    /// Why its files keep it from going back, if they do.
    pub fn obstacle_among(&self, steps: &Steps, paths: &[PathPlan]) -> Option<String> {
        let gits =
            self.gits_files.iter().filter(|it| !it.before.is_folder() && !it.after.is_folder());
        let mut tied = gits
            .map(|change| &change.path)
            .chain(&self.holds)
            .filter(|path| steps.contains_key(*path));
        tied.find_map(|path| {
            let Some(plan) = planned(paths, path) else {
                return Some(format!("it goes with {path}, which is left out"));
            };
            let cause = plan.reason.as_deref().unwrap_or_default();
            let advice = if plan.verdict == Verdict::Conflict {
                ". With --overwrite both go back"
            } else {
                ""
            };
            is_held_up(plan).then(|| format!("it goes with {path}: {cause}{advice}"))
        })
    }
}

fn heads_of<'a>(changes: impl Iterator<Item = &'a RepositoryChange>) -> Vec<&'a Head> {
    let sides = changes.filter_map(|change| match change {
        RepositoryChange::Head { before, after } => Some([before, after]),
        _ => None,
    });
    sides.flatten().collect()
}
