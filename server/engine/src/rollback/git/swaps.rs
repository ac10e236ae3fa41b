//! Repositories, records of worktrees and `.git` files that were deleted or replaced. They come back whole.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use turnback_protocol::{Gap, Verdict};

use super::wording::{is_record, name_of_folder};
use super::{GitRow, Scope};
use crate::error::Result;
use crate::plan::{Disk, Hold, Steps};
use crate::timeline::{Checkpoint, GitChange};
use crate::workspace::RepositoryChange::{Folder, Link, Lost, Reference, StashMade};
use crate::workspace::{BRANCHES, Commits, GitWrite, LanePath, Original, Repository, Skip, State};

type Deed<'a> = (&'a Checkpoint, &'a GitChange);

#[derive(Default)]
pub struct Swaps<'a> {
    pub rows: Vec<GitRow>,
    pub gaps: Vec<Gap>,
    pub writes: Vec<GitWrite>,
    pub changes: Vec<GitChange>,
    /// By their tops: the folders in which the repositories that come back are kept.
    pub returning: BTreeMap<LanePath, PathBuf>,
    /// The folders that those were moved to. They are only copies now.
    pub set_aside: Vec<LanePath>,
    /// The rest, oldest first, without what was done in a repository that goes.
    pub deeds: Vec<Deed<'a>>,
}

impl<'a> Swaps<'a> {
    /// Takes the steps for those `.git` out, since their rows stand for them.
    pub fn of(disk: &Disk, scope: &Scope<'a>, steps: &mut Steps) -> Result<Self> {
        let all =
            scope.calls.iter().flat_map(|&call| call.git_changes().map(move |deed| (call, deed)));
        let all: Vec<_> = all.collect();
        let mut swaps = Self { deeds: all.clone(), ..Self::default() };
        let (mut folders, mut links) = (BTreeSet::new(), BTreeMap::new());
        for (call, deed) in &all {
            match &deed.change {
                Folder { path, .. } => drop(folders.insert(path)),
                Link { before, .. } => drop(links.entry(&deed.top).or_insert(before)),
                Lost { commit } => swaps.lost(disk, scope, call, &deed.top, commit),
                _ => continue,
            }
            steps.remove(&deed.top.join(b".git"));
        }
        // A folder sorts before those in it, such as a submodule's, and brings them along.
        let mut settled: Vec<&LanePath> = Vec::new();
        for path in folders {
            if settled.iter().any(|outer| path.below(outer).is_some()) {
                swaps.drop_deeds_since(path);
            } else if swaps.folder(disk, scope, path, &all)? {
                settled.push(path);
            }
        }
        links.into_iter().for_each(|(top, wanted)| swaps.link(disk, scope, steps, top, wanted));

        swaps.settle_set_aside(disk, &all, steps);

        // The files of a worktree in the lane are known by their absolute paths.
        let is_worktree = |steps: &Steps, path: &LanePath| {
            let is_it = |state: State| state == State::Skipped(Skip::OtherLane);
            steps[path].steps.iter().any(|step| is_it(step.to) || step.from.is_some_and(is_it))
                && steps.contains_key(&LanePath::new(&path.on_disk(disk.lane.root())))
        };
        let worktrees = Vec::from_iter(
            steps.keys().filter(|it| !it.is_outside() && is_worktree(steps, it)).cloned(),
        );
        worktrees.iter().for_each(|path| drop(steps.remove(path)));
        Ok(swaps)
    }

    /// A folder that a repository was moved to goes if that comes back. Otherwise it stays whole.
    fn settle_set_aside(&mut self, disk: &Disk, all: &[Deed], steps: &mut Steps) {
        let folders =
            steps.keys().filter(|it| it.name() == b"objects").filter_map(LanePath::parent);
        for folder in Vec::from_iter(folders) {
            let found = Original::identity_at(&folder.on_disk(disk.lane.root()));
            let moved = all.iter().find(|(_, deed)| {
                matches!(&deed.change, Folder { identity, .. } if found.is_some() && *identity == found)
            });
            let Some((_, deed)) = moved else { continue };
            let returns = self.returning.contains_key(&deed.top);
            for step in steps.range_mut(folder.contents()).flat_map(|(_, path)| &mut path.steps) {
                if returns {
                    step.hold.take_if(|hold| *hold == Hold::MovedIn);
                } else if step.to == State::Absent {
                    step.hold.get_or_insert(Hold::MovedIn);
                }
            }
            self.set_aside.extend(returns.then_some(folder));
        }
    }

    fn lost(
        &mut self,
        disk: &Disk,
        scope: &Scope,
        call: &Checkpoint,
        top: &LanePath,
        commit: &str,
    ) {
        let is_back =
            Commits::open(&top.on_disk(disk.lane.root())).is_some_and(|git| git.has(commit));
        if !is_back && is_wanted(scope, &top.join(b".git")) {
            let reason = format!(
                "the repository was deleted or replaced, and Turnback has no copy of it. Restore `.git` from a backup, or fetch commit {commit:.10} from a remote or another clone"
            );
            self.gaps.push(call.labelled(call.gap_at(Some(&top.join(b".git")), reason)));
        }
        if !is_back {
            self.deeds.retain(|(_, deed)| deed.top != *top);
        }
    }

    /// The places among the deeds of those that replace `path`, each with its two sides.
    fn replacements(
        &self,
        path: &LanePath,
    ) -> Vec<(usize, &'a Option<String>, &'a Option<String>)> {
        let sides = |(at, (_, deed)): (usize, &Deed<'a>)| match &deed.change {
            Folder { path: own, before, after, .. } if own == path => Some((at, before, after)),
            _ => None,
        };
        self.deeds.iter().enumerate().filter_map(sides).collect()
    }

    /// Drops the deeds from the first replacement of `path` up to `last`, in the repositories concerned.
    fn drop_deeds_until(&mut self, path: &LanePath, last: usize) {
        let own = self.replacements(path);
        let Some(&(first, ..)) = own.first() else { return };
        // A worktree's record is no part of the repository that has noticed its loss.
        let tops = own.iter().map(|(at, ..)| &self.deeds[*at].1.top).filter(|_| !is_record(path));
        let (tops, mut at): (HashSet<_>, _) = (tops.collect(), 0);
        self.deeds.retain(|(_, deed)| {
            let is_concerned = tops.contains(&deed.top) || own.iter().any(|(own, ..)| *own == at);
            let goes = (first..=last).contains(&at) && is_concerned;
            at += 1;
            !goes
        });
    }

    fn drop_deeds_since(&mut self, path: &LanePath) {
        self.drop_deeds_until(path, usize::MAX);
    }

    /// Returns whether it has a row.
    fn folder(
        &mut self,
        disk: &Disk,
        scope: &Scope,
        path: &LanePath,
        all: &[Deed],
    ) -> Result<bool> {
        let (first, wanted) = loop {
            let own = self.replacements(path);
            let Some(&(first, wanted, _)) = own.first() else { return Ok(false) };
            match own.iter().rfind(|(at, _, after)| {
                *at > first && *after == wanted && self.deeds[*at].0.operation.is_some()
            }) {
                Some(&(last, ..)) => self.drop_deeds_until(path, last),
                None => break (first, wanted),
            }
        };
        let ((call, deed), mirrors) = (self.deeds[first], disk.lane.mirrors());
        let on_disk = path.on_disk(disk.lane.root());
        let is_back = match (&deed.change, wanted) {
            (_, None) => !on_disk.exists(),
            _ if is_record(path) => on_disk.exists(),
            (Folder { identity, .. }, _) => {
                identity.is_some()
                    && Original::identity_at(&on_disk) == *identity
                    && is_whole(disk, &deed.top)
            }
            _ => false,
        };
        self.drop_deeds_since(path);
        if is_back {
            return Ok(false);
        }
        let name = name_of_folder(path);
        if wanted.as_ref().is_some_and(|kept| !mirrors.kept(kept).exists()) {
            let reason = format!(
                "{name} was deleted or replaced, and Turnback's copy has been removed since. Restore it from a backup"
            );
            self.gaps.extend(
                is_wanted(scope, path).then(|| call.labelled(call.gap_at(Some(path), reason))),
            );
            return Ok(false);
        }
        let present = mirrors.name_for_present(&on_disk);
        let label = match (&present, wanted) {
            (None, _) => format!("{name} comes back"),
            (_, None) => format!("{name} is deleted again"),
            _ => format!("{name} comes back, and the one in its place is stored"),
        };
        let own_commit = persons_commit(disk, &deed.top, path, all)?
            .filter(|_| !scope.choices.include.covers(path));
        let reason =
            own_commit.map(|commit| format!("commit {commit:.10} has been made there since"));
        if self.add_row(scope, path, label, reason) {
            if let Some(kept) = wanted.as_ref().filter(|_| *path == deed.top.join(b".git")) {
                self.returning.extend(
                    mirrors.kept(kept).parent().map(|it| (deed.top.clone(), it.to_owned())),
                );
            } else if !is_record(path) {
                self.deeds.retain(|(_, other)| other.top != deed.top);
            }
            let change = Folder {
                path: path.clone(),
                identity: None,
                before: present.clone(),
                after: wanted.clone(),
            };
            self.changes.push(GitChange::certain(deed.top.clone(), change));
            self.writes.push(GitWrite::folder(
                deed.top.clone(),
                path.clone(),
                present,
                wanted.clone(),
            ));
        } else if !is_record(path) {
            self.deeds.retain(|(_, other)| other.top != deed.top);
        }
        Ok(true)
    }

    fn link(
        &mut self,
        disk: &Disk,
        scope: &Scope,
        steps: &Steps,
        top: &LanePath,
        wanted: &Option<String>,
    ) {
        let (path, folder) = (top.join(b".git"), top.on_disk(disk.lane.root()));
        let present = std::fs::read_to_string(folder.join(".git")).ok();
        let has_folder = folder.exists() || top.is_root() || steps.contains_key(top);
        if present.is_some() == wanted.is_some() || folder.join(".git").is_dir() || !has_folder {
            return;
        }
        let name = if top.is_root() { "this folder".into() } else { top.to_string() };
        let label = format!(
            "{name} is {} its repository",
            if wanted.is_some() { "joined again to" } else { "parted again from" }
        );
        if self.add_row(scope, &path, label, None) {
            self.changes.push(GitChange::certain(
                top.clone(),
                Link { before: present.clone(), after: wanted.clone() },
            ));
            self.writes.push(GitWrite::link(top.clone(), present, wanted.clone()));
        }
    }

    /// Returns whether it is written.
    fn add_row(
        &mut self,
        scope: &Scope,
        path: &LanePath,
        label: String,
        obstacle: Option<String>,
    ) -> bool {
        let (path, is_wanted) = (path.clone(), is_wanted(scope, path));
        let is_leftover = is_wanted && obstacle.is_some();
        let reason = if is_wanted { obstacle } else { Some("left out, as asked".into()) };
        let verdict = if reason.is_some() { Verdict::Keep } else { Verdict::Restore };
        if scope.choices.only.is_empty() || scope.choices.only.covers(&path) {
            self.rows.push(GitRow { path, label, verdict, reason, is_leftover });
        }
        verdict.writes()
    }
}

fn is_wanted(scope: &Scope, path: &LanePath) -> bool {
    !scope.choices.keeps_git && scope.choices.wants(path)
}

fn is_whole(disk: &Disk, top: &LanePath) -> bool {
    Repository::at(top.clone(), &top.on_disk(disk.lane.root()), disk.store)
        .is_ok_and(|it| it.is_some())
}

/// One that only the repository which is at `path` now has, and that no call made.
fn persons_commit(
    disk: &Disk,
    top: &LanePath,
    path: &LanePath,
    all: &[Deed],
) -> Result<Option<String>> {
    let folder = top.on_disk(disk.lane.root());
    let present = Repository::at(top.clone(), &folder, disk.store)?.zip(Commits::open(&folder));
    let Some((present, git)) = present.filter(|_| !is_record(path)) else { return Ok(None) };
    let (mut made, mut kept) = (HashSet::new(), Vec::new());
    for (_, deed) in all {
        match &deed.change {
            Reference(moved) => made.extend(&moved.after),
            StashMade { commit, .. } => drop(made.insert(commit)),
            Folder { before, after, .. } => {
                kept.extend(before.iter().chain(after).map(|it| disk.lane.mirrors().kept(it)))
            }
            _ => {}
        }
    }
    let kept = Vec::from_iter(
        kept.iter().map(PathBuf::as_path).filter_map(Path::parent).filter_map(Commits::open),
    );
    let branches =
        present.references.iter().flatten().filter(|(name, _)| name.starts_with(BRANCHES));
    let mut tips = branches.map(|(_, tip)| tip).chain(&present.stashes);
    Ok(tips
        .find(|tip| {
            !made.contains(tip) && !kept.iter().any(|it| it.has(tip)) && !git.is_pushed(tip)
        })
        .cloned())
}
