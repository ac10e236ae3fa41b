//! Takes units back on a model of their repository. The person's commits, and pushed or pulled ones,
//! never leave a branch.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use super::swaps::Swaps;
use super::units::Unit;
use super::{Refusal, Scope, settings};
use crate::error::Result;
use crate::plan::merge::{Merged, merge};
use crate::plan::{Choices, Disk};
use crate::workspace::{
    BRANCHES, Commits, IndexChange, LanePath, MovedBy, ReferenceMove, Repository, RepositoryChange,
    Staged, State, differences, is_of_unfinished_work,
};

/// One repository, with what the calls have done to it.
pub struct Site<'a> {
    pub now: Repository,
    pub git: Commits,
    /// Oldest first.
    pub units: Vec<Unit<'a>>,
    /// Where it is, or will be once it is back.
    shared: PathBuf,
    elsewhere: HashSet<String>,
    disk: &'a Disk<'a>,
    choices: &'a Choices,
}

/// Why a unit cannot go back.
#[derive(Clone, PartialEq)]
pub enum Obstacle {
    /// It is undone already.
    Settled,
    Pulled,
    Pushed,
    MovedOn,
    /// It would move a branch under its files.
    CheckedOut(String),
    /// Neither git nor Turnback has this object.
    Missing(String),
    /// This file of git's has been edited since.
    Conflict(String),
}

#[derive(Clone, PartialEq)]
pub enum Fate {
    Undone,
    Refused(Refusal),
    Blocked(Obstacle),
}

pub struct Rewind<'a> {
    pub site: &'a Site<'a>,
    /// The repository afterwards.
    pub state: Repository,
    /// One for each unit.
    pub fates: Vec<Fate>,
}

impl<'a> Site<'a> {
    pub fn all(disk: &'a Disk<'a>, scope: &Scope<'a>, swaps: &Swaps<'a>) -> Result<Vec<Self>> {
        let (root, mut sites) = (disk.lane.root(), Vec::new());
        let followed = disk.lane.repositories().iter().map(|it| &it.top);
        let tops: BTreeSet<_> =
            followed.chain(swaps.deeds.iter().map(|(_, deed)| &deed.top)).collect();
        for &top in &tops {
            let (now, git, shared) = match swaps.returning.get(top) {
                Some(kept) => (
                    Repository::at(top.clone(), kept, disk.store)?,
                    Commits::open(kept),
                    Some(top.on_disk(root).join(".git")),
                ),
                None => {
                    let now =
                        disk.lane.repositories().iter().find(|it| it.top == *top && it.is_there());
                    (now.cloned(), Commits::open(&top.on_disk(root)), None)
                }
            };
            let Some((now, git)) = now.zip(git) else { continue };
            let nested = Vec::from_iter(
                tops.iter().copied().filter(|it| *it != top && it.below(top).is_some()),
            );
            let deeds = Vec::from_iter(swaps.deeds.iter().filter(|(_, deed)| deed.top == *top));
            let mut units = Vec::new();
            for of_call in deeds.chunk_by(|one, next| one.0.id == next.0.id) {
                let own = Vec::from_iter(of_call.iter().map(|(_, deed)| *deed));
                units.extend(Unit::all(disk, &git, of_call[0].0, &own, &nested)?);
            }
            let mut elsewhere =
                if units.is_empty() { HashSet::new() } else { git.checked_out_elsewhere() };
            // A worktree that goes frees its branch.
            let going = swaps.writes.iter().filter(|write| write.removes_git());
            for worktree in going.filter_map(|write| Commits::open(&write.top.on_disk(root))) {
                elsewhere.remove(&worktree.head().reference());
            }
            let shared = shared.unwrap_or_else(|| git.shared_folder());
            sites.push(Self { now, git, units, shared, elsewhere, disk, choices: scope.choices });
        }
        Ok(sites)
    }

    /// `choose` tells for each unit whether it is wanted.
    pub fn rewind(
        &'a self,
        choose: impl Fn(&[Unit]) -> Vec<Result<(), Refusal>>,
    ) -> Result<Rewind<'a>> {
        let (mut state, mut fates, chosen) = (self.now.clone(), Vec::new(), choose(&self.units));
        let mut dropped = Vec::new();
        for (unit, choice) in self.units.iter().zip(chosen).rev() {
            let mut earlier = state.clone();
            fates.push(match choice {
                Err(refusal) => Fate::Refused(refusal),
                Ok(()) => match self.take_back(unit, &mut earlier)? {
                    Ok(()) => {
                        state = earlier;
                        Fate::Undone
                    }
                    Err(obstacle) => {
                        let has_dropped = |moved: &&ReferenceMove| {
                            obstacle == Obstacle::MovedOn
                                && (unit.call.operation.is_none() || moved.after.is_none())
                        };
                        dropped.extend(unit.moves().filter(has_dropped));
                        Fate::Blocked(obstacle)
                    }
                },
            });
        }
        dropped.into_iter().for_each(|moved| self.rescue(moved, &mut state));
        fates.reverse();
        Ok(Rewind { site: self, state, fates })
    }

    /// The commits that a move dropped get a branch again: a new one if theirs has moved on.
    fn rescue(&self, moved: &ReferenceMove, state: &mut Repository) {
        let Some((before, references)) = moved.before.as_ref().zip(state.references.as_mut())
        else {
            return;
        };
        let tips = references
            .iter()
            .filter(|(name, _)| name.starts_with(BRANCHES))
            .map(|(_, tip)| tip.as_str());
        let tip = references.get(&moved.name);
        let is_built_upon = moved
            .after
            .as_ref()
            .is_none_or(|after| tip.is_some_and(|tip| self.git.leads_to(after, [tip.as_str()])));
        let name =
            if tip.is_some() { format!("{}-{before:.10}", moved.name) } else { moved.name.clone() };
        if moved.name.starts_with(BRANCHES)
            && matches!(moved.by, MovedBy::Reset | MovedBy::Other)
            && is_built_upon
            && self.has(before)
            && !self.git.leads_to(before, tips)
        {
            references.insert(name, before.clone());
        }
    }

    fn has(&self, object: &str) -> bool {
        self.git.has(object) || self.disk.lane.mirrors().has_object(&self.shared, object)
    }

    fn require(&self, object: Option<&String>) -> Result<(), Obstacle> {
        object.filter(|it| !self.has(it)).map_or(Ok(()), |it| Err(Obstacle::Missing(it.clone())))
    }

    fn take_back(&self, unit: &Unit, state: &mut Repository) -> Result<Result<(), Obstacle>> {
        if let Err(obstacle) = self.check(unit, state) {
            return Ok(Err(obstacle));
        }
        let (heads, mut is_whole) = (unit.heads(), Ok(()));
        for change in unit.changes.iter().rev() {
            is_whole = match change {
                RepositoryChange::File { name, before, after } => {
                    self.file(state, name, *before, *after)?
                }
                change => self.take_one_back(change, !heads.is_empty(), state),
            };
            if is_whole.is_err() {
                return Ok(is_whole);
            }
        }
        let (name, head) = (state.head.reference(), &state.head);
        if !head.is_detached() && state.value_of(&name) != head.commit.as_ref() {
            is_whole =
                Err(if heads.is_empty() { Obstacle::CheckedOut(name) } else { Obstacle::MovedOn });
        } else if name != self.now.head.reference() && self.elsewhere.contains(&name) {
            is_whole = Err(Obstacle::CheckedOut(name));
        }
        Ok(is_whole)
    }

    /// What rules a unit out, whatever its single changes would do.
    fn check(&self, unit: &Unit, state: &Repository) -> Result<(), Obstacle> {
        let (moves, heads) = (Vec::from_iter(unit.moves()), unit.heads());
        let first_of =
            |name: &str| moves.iter().find(|it| it.name == name).and_then(|it| it.before.as_ref());
        let last_of =
            |name: &str| moves.iter().rfind(|it| it.name == name).and_then(|it| it.after.as_ref());
        let is_back = moves.iter().all(|it| state.value_of(&it.name) == first_of(&it.name))
            && heads.first().is_none_or(|first| **first == state.head);
        let has_moved = moves.iter().any(|it| first_of(&it.name) != last_of(&it.name))
            || heads.first() != heads.last();
        if is_back && has_moved {
            return Err(Obstacle::Settled);
        }
        if moves.iter().any(|it| matches!(it.by, MovedBy::Pull | MovedBy::ResolvedPull)) {
            return Err(Obstacle::Pulled);
        }
        for moved in &moves {
            if self.elsewhere.contains(&moved.name) {
                return Err(Obstacle::CheckedOut(moved.name.clone()));
            }
            let others = state
                .references
                .iter()
                .flatten()
                .filter(|(name, _)| **name != moved.name && moved.before.is_none());
            let staying =
                moves.iter().filter_map(|it| first_of(&it.name)).chain(others.map(|(_, tip)| tip));
            if self.is_pushed(moved, staying.map(String::as_str))
                && state.value_of(&moved.name) == last_of(&moved.name)
            {
                return Err(Obstacle::Pushed);
            }
        }
        Ok(())
    }

    /// Whether taking a move back would take a pushed commit off its branch.
    fn is_pushed<'t>(&self, moved: &ReferenceMove, staying: impl Iterator<Item = &'t str>) -> bool {
        let Some((after, name)) = moved.after.as_ref().zip(moved.name.strip_prefix(BRANCHES))
        else {
            return false;
        };
        let is_pushed = match moved.by {
            MovedBy::Reset => false,
            // What was merged may have been pushed long ago, as another branch.
            MovedBy::Forward => {
                self.git.is_pushed_to(after, |remote| remote.ends_with(&format!("/{name}")))
            }
            _ => self.git.is_pushed(after),
        };
        is_pushed && (moved.by == MovedBy::Commit || !self.git.leads_to(after, staying))
    }

    fn take_one_back(
        &self,
        change: &RepositoryChange,
        has_moved_head: bool,
        state: &mut Repository,
    ) -> Result<(), Obstacle> {
        match change {
            RepositoryChange::Head { before, after } if state.head == *after => {
                self.require(before.commit.as_ref())?;
                state.head = before.clone();
            }
            RepositoryChange::Reference(moved) if moved.name == "HEAD" => {}
            RepositoryChange::Reference(moved)
                if state.value_of(&moved.name) == moved.after.as_ref() =>
            {
                self.require(moved.before.as_ref())?;
                let references = state.references.get_or_insert_default();
                match &moved.before {
                    Some(before) => references.insert(moved.name.clone(), before.clone()),
                    None => references.remove(&moved.name),
                };
            }
            RepositoryChange::Unfinished { before, after } if state.unfinished == *after => {
                state.unfinished.clone_from(before)
            }
            RepositoryChange::StashMade { commit, .. }
                if !state.stashes.contains(commit) && !has_moved_head =>
            {
                return Err(Obstacle::Settled);
            }
            RepositoryChange::StashMade { commit, .. } => state.stashes.retain(|it| it != commit),
            RepositoryChange::StashRemoved { commit, .. } if state.stashes.contains(commit) => {}
            RepositoryChange::StashRemoved { commit, title, place } => {
                self.require(Some(commit))?;
                state.stashes.insert(state.stashes.len().min(*place), commit.clone());
                state.stash_titles.insert(commit.clone(), title.clone());
            }
            RepositoryChange::Index { head, paths } => {
                // A later commit has settled what was staged before.
                let may_restage = has_moved_head || state.head.commit == *head;
                let is_wanted = |it: &&IndexChange| {
                    let path = state.top.join(it.path.as_bytes());
                    (it.before.is_none() || may_restage)
                        && (has_moved_head || !self.choices.exclude.covers(&path))
                };
                for path in Vec::from_iter(paths.iter().filter(is_wanted)) {
                    self.stage(path, state)?;
                }
            }
            _ => return Err(Obstacle::MovedOn),
        }
        Ok(())
    }

    fn stage(
        &self,
        IndexChange { path, before, after }: &IndexChange,
        state: &mut Repository,
    ) -> Result<(), Obstacle> {
        let Some(staged) = state.staged.as_mut().filter(|it| it.get(path) == after.as_ref()) else {
            return Ok(());
        };
        match before {
            None => drop(staged.remove(path)),
            Some(Staged::Conflict) => {}
            Some(before) => {
                before.blobs().try_for_each(|blob| self.require(Some(&blob)))?;
                staged.insert(path.clone(), before.clone());
            }
        }
        Ok(())
    }

    fn file(
        &self,
        state: &mut Repository,
        name: &str,
        before: State,
        after: State,
    ) -> Result<Result<(), Obstacle>> {
        let (store, files) = (self.disk.store, state.files.get_or_insert_default());
        let now = files.get(name).copied().unwrap_or(State::Absent);
        let wanted = match now {
            _ if now == after || now == before || is_of_unfinished_work(name) => before,
            State::File { .. } if before.is_file() && after.is_file() => {
                let [base, ours, theirs] = [after, now, before].map(|it| it.bytes_or_empty(store));
                let merged = match merge(&base, &ours, &theirs) {
                    Merged::Clean(merged) => Some(merged),
                    _ if name == "config" => settings::without_change(&ours, &theirs, &base),
                    _ => None,
                };
                let Some(merged) = merged else { return Ok(Err(Obstacle::Conflict(name.into()))) };
                now.with_content(store.put(&merged)?)
            }
            _ => return Ok(Err(Obstacle::Conflict(name.into()))),
        };
        let inside = format!("{name}/");
        match wanted {
            // Unfinished work goes whole, with what git has added to it since.
            State::Absent if is_of_unfinished_work(name) => {
                files.retain(|other, _| other != name && !other.starts_with(&inside))
            }
            // A folder of hooks stays for those that are still in it.
            State::Absent if files.keys().any(|other| other.starts_with(&inside)) => {}
            State::Absent => drop(files.remove(name)),
            _ => drop(files.insert(name.into(), wanted)),
        }
        Ok(Ok(()))
    }
}

impl<'a> Rewind<'a> {
    pub fn with_fates(&self) -> impl Iterator<Item = (&'a Unit<'a>, &Fate)> {
        self.site.units.iter().zip(&self.fates)
    }

    /// Each with its place among the units.
    pub fn undone(&self) -> impl Iterator<Item = (usize, &'a Unit<'a>)> {
        self.with_fates()
            .enumerate()
            .filter(|(_, (_, fate))| **fate == Fate::Undone)
            .map(|(at, (unit, _))| (at, unit))
    }

    pub fn staying(&self) -> impl Iterator<Item = &'a Unit<'a>> {
        let stays = |fate: &Fate| !matches!(fate, Fate::Undone | Fate::Blocked(Obstacle::Settled));
        self.with_fates().filter(move |(_, fate)| stays(fate)).map(|(unit, _)| unit)
    }

    pub fn top(&self) -> &'a LanePath {
        &self.site.now.top
    }

    /// From the repository as it is to [`Self::state`].
    pub fn changes(&self) -> Vec<RepositoryChange> {
        let (now, git) = (&self.site.now, &self.site.git);
        differences(now, &self.state, |name| {
            let [before, after] = [now, &self.state].map(|it| it.value_of(name).cloned());
            // What has been pushed by now may leave again in a redo, as it has once already.
            let by = if after.as_ref().is_some_and(|it| git.is_pushed(it)) {
                MovedBy::Reset
            } else {
                MovedBy::Other
            };
            vec![ReferenceMove { name: name.into(), before, after, by }]
        })
    }
}
