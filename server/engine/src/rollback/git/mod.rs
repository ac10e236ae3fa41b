//! The repositories' part of a plan: what goes back, as rows, and what stays, with the reason.
//!
//! What calls did to a repository is taken back in units, newest first, on a model of it. A unit goes
//! only if the repository is still as that left it, and the files that git wrote for it go with it.
//! The rows and the writes are both the difference between the repository and the model.

mod leftovers;
mod merges;
mod rewind;
mod rows;
mod settings;
mod swaps;
mod units;
mod wording;
mod worktrees;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use turnback_protocol::{Gap, Verdict};

use self::rewind::{Fate, Obstacle, Rewind, Site};
use self::swaps::Swaps;
use self::units::Unit;
pub use self::wording::what_was_done;
pub use self::worktrees::Uncommitted;
use crate::error::Result;
use crate::plan::{self, Choices, Disk, Hold, MoveRow, PathPlan, Steps};
use crate::store::Moment;
use crate::timeline::{Change, ChangeId, Checkpoint, Flips, GitChange};
use crate::workspace::{GitWrite, LanePath, State};

#[derive(Default)]
pub struct GitPlan {
    pub rows: Vec<GitRow>,
    pub gaps: Vec<Gap>,
    pub writes: Vec<GitWrite>,
    /// What those do, for the operation's checkpoint.
    pub changes: Vec<GitChange>,
}

#[derive(Debug)]
pub struct GitRow {
    /// By this the person ticks it or leaves it out.
    pub path: LanePath,
    pub label: String,
    pub verdict: Verdict,
    pub reason: Option<String>,
    /// It stays, and the person has not chosen that.
    pub is_leftover: bool,
}

/// What a request takes back.
pub struct Scope<'a> {
    /// Of this lane, oldest first.
    pub calls: Vec<&'a Checkpoint>,
    pub choices: &'a Choices,
    /// Whether the steps hold back what git did. Those of an exact restore and of a redo do not.
    pub has_holds: bool,
    pub uncommitted: &'a Uncommitted,
    /// Where the person is.
    pub folder: PathBuf,
}

/// Plans the paths together with the repositories.
pub fn plan(disk: &mut Disk, scope: &Scope, mut steps: Steps) -> Result<(Vec<PathPlan>, GitPlan)> {
    let swaps = Swaps::of(disk, scope, &mut steps)?;
    disk.going = swaps.writes.iter().filter(|it| it.removes_git()).map(GitWrite::path).collect();
    let disk = &*disk;
    let sites = Site::all(disk, scope, &swaps)?;

    // A unit whose files cannot go back stays, and then its files are planned again without it.
    let mut stuck: Vec<HashMap<usize, String>> = vec![HashMap::new(); sites.len()];
    let (rewinds, mut paths) = loop {
        let rewinds = sites
            .iter()
            .zip(&stuck)
            .map(|(site, stuck)| site.rewind(|units| chosen(scope.choices, units, stuck)));
        let rewinds = rewinds.collect::<Result<Vec<_>>>()?;
        let steps = with_gits_files(disk, scope, &steps, &rewinds)?;
        let (paths, mut is_settled) = (plan::plan(disk, &steps, scope.choices)?, true);
        for (rewind, stuck) in rewinds.iter().zip(&mut stuck) {
            for (at, unit) in rewind.undone().filter(|(_, unit)| !unit.is_ticked(scope.choices)) {
                let Some(reason) = unit.obstacle_among(&steps, &paths) else { continue };
                is_settled &= stuck.insert(at, reason).is_some();
            }
        }
        if is_settled {
            break (rewinds, paths);
        }
    };

    swaps.set_aside.iter().for_each(|folder| fold_set_aside(&mut paths, folder));
    let Swaps { rows, gaps, writes, changes, .. } = swaps;
    let mut plan = GitPlan { rows, gaps, writes, changes };
    for (site, rewind) in sites.iter().zip(&rewinds) {
        let whole = site.rewind(|units| vec![Ok(()); units.len()])?;
        plan.rows.extend(rows::of(rewind, &whole, scope.choices));
        plan.writes.extend(GitWrite::between(&site.now, &rewind.state));
        plan.changes.extend(
            rewind.changes().into_iter().map(|it| GitChange::certain(site.now.top.clone(), it)),
        );
        plan.gaps.extend(leftovers::of(disk, scope, rewind, &whole, &paths)?);
    }
    Ok((paths, plan))
}

/// Gives the folder that a repository was moved to one row, if all of it is deleted.
fn fold_set_aside(paths: &mut [PathPlan], folder: &LanePath) {
    let own = Vec::from_iter(paths.iter_mut().filter(|it| it.path.below(folder).is_some()));
    if own.iter().all(|it| it.verdict.writes() && it.wanted == State::Absent) {
        for plan in own {
            if plan.path == *folder {
                plan.reason = Some("the repository was moved here".into());
            } else {
                plan.row = Some(MoveRow::Follows(folder.clone()));
            }
        }
    }
}

/// Why a unit stays although it could go back.
#[derive(Clone, PartialEq)]
enum Refusal {
    AsAsked,
    Uncertain,
    Files(String),
}

/// The units that have to do with the checkout go together, or a merge could be left half undone.
fn chosen(
    choices: &Choices,
    units: &[Unit],
    stuck: &HashMap<usize, String>,
) -> Vec<Result<(), Refusal>> {
    let refusal = |(at, unit): (usize, &Unit)| match stuck.get(&at) {
        _ if unit.is_left_out(choices) => Some(Refusal::AsAsked),
        Some(reason) => Some(Refusal::Files(reason.clone())),
        None => None,
    };
    let of_checkout =
        units.iter().enumerate().filter(|(_, unit)| unit.is_of_checkout).find_map(refusal);
    let choose = |(at, unit): (usize, &Unit)| {
        let own = if unit.is_of_checkout { of_checkout.clone() } else { refusal((at, unit)) };
        let doubt = (!unit.is_certain && !unit.is_ticked(choices)).then_some(Refusal::Uncertain);
        own.or(doubt).map_or(Ok(()), Err)
    };
    units.iter().enumerate().map(choose).collect()
}

/// Frees the steps for what git wrote in the units that go back, and holds those of the others.
fn with_gits_files(disk: &Disk, scope: &Scope, steps: &Steps, rewinds: &[Rewind]) -> Result<Steps> {
    let mut steps = steps.clone();
    let undone = rewinds.iter().flat_map(Rewind::undone).flat_map(|(_, unit)| &unit.gits_files);
    let freed: HashSet<ChangeId> = undone.map(|change| change.id).collect();
    let switched = if freed.is_empty() { None } else { Some(still_switched(disk, scope, &freed)?) };
    let settled = rewinds
        .iter()
        .flat_map(Rewind::with_fates)
        .filter(|(_, fate)| **fate == Fate::Blocked(Obstacle::Settled));
    let undone_by_hand: HashSet<_> =
        settled.flat_map(|(unit, _)| &unit.gits_files).map(|change| change.id).collect();
    for (path, own) in &mut steps {
        own.steps.retain(|step| !step.flip.is_some_and(|(id, _)| undone_by_hand.contains(&id)));
        for step in &mut own.steps {
            step.hold = step.hold.filter(|hold| match hold {
                Hold::ByGit | Hold::Uncertain => {
                    !step.flip.is_some_and(|(id, _)| freed.contains(&id))
                }
                Hold::SwitchedAway => switched.as_ref().is_none_or(|paths| paths.contains(path)),
                _ => true,
            });
        }
    }
    for change in rewinds.iter().flat_map(Rewind::staying).flat_map(|unit| &unit.gits_files) {
        let redone = steps.get_mut(&change.path).filter(|own| own.is_agreed);
        redone
            .into_iter()
            .flat_map(|own| &mut own.steps)
            .for_each(|step| step.hold = Some(Hold::ByGit));
    }
    if scope.has_holds {
        merges::keep_whole(disk, &scope.calls, rewinds, &mut steps)?;
    }
    Ok(steps)
}

/// The paths that a switch of branch has changed, and that is not taken back.
fn still_switched(
    disk: &Disk,
    scope: &Scope,
    freed: &HashSet<ChangeId>,
) -> Result<HashSet<LanePath>> {
    let since = scope.calls.iter().map(|call| call.before).min().unwrap_or(Moment::END);
    let mut changes = Change::between(disk.store, disk.lane.id, since, Moment::END)?;
    changes.retain(|change| change.owner.is_switch() && !freed.contains(&change.id));
    let flips = Flips::of(disk.store, disk.lane.id, &changes)?;
    Ok(Change::net(changes.iter().filter(|it| flips.in_effect(it, Moment::END)))
        .into_keys()
        .collect())
}

impl GitPlan {
    pub fn is_partial(&self) -> bool {
        self.rows.iter().any(|row| row.is_leftover)
    }
}

/// What a path holds after going back. `paths` are sorted.
fn result_of(disk: &Disk, paths: &[PathPlan], path: &LanePath) -> State {
    planned(paths, path).map_or_else(|| disk.lane.state(path), PathPlan::result)
}

fn planned<'a>(paths: &'a [PathPlan], path: &LanePath) -> Option<&'a PathPlan> {
    paths.binary_search_by_key(&path, |it| &it.path).ok().map(|at| &paths[at])
}

/// Whether a path is left otherwise than its steps would have it.
fn is_held_up(plan: &PathPlan) -> bool {
    plan.is_listed()
        && !plan.verdict.writes()
        && (plan.verdict != Verdict::Stay || plan.wanted.skip().is_some())
}

/// For a sentence.
fn name_some(paths: impl IntoIterator<Item = impl ToString>) -> String {
    const NAMED_PATHS: usize = 3;
    let paths: Vec<_> = paths.into_iter().map(|path| path.to_string()).collect();
    match paths.split_at_checked(NAMED_PATHS) {
        Some((named, rest)) if !rest.is_empty() => {
            format!("{} and {} more", named.join(", "), rest.len())
        }
        _ => paths.join(", "),
    }
}
