//! Makes the plans of single paths fit together: moves and databases stay whole, and folders hold what they must.

use std::collections::{BTreeSet, HashMap};

use turnback_protocol::Verdict;

use super::merger::Force;
use super::path::plan_path;
use super::path_plan::{PathPlan, Plans};
use super::{Present, Selector, Steps, data, databases, moves, portions, rebuilt_moves};
use crate::error::Result;
use crate::progress;
use crate::workspace::{LanePath, State};

/// For a folder that has to be there, and whose old mode is not known.
const USUAL_FOLDER: State = State::Folder { mode: 0o755 };

/// What the person has chosen in the preview.
#[derive(Debug, Default)]
pub struct Choices {
    /// With none, every path.
    pub only: Selector,
    pub exclude: Selector,
    pub include: Selector,
    pub overwrite: Selector,
    /// Lines that conflict in these are settled in another way, once they are planned.
    pub settle: Selector,
    /// Every repository is left as it is.
    pub keeps_git: bool,
}

/// What has been chosen for one path.
#[derive(Clone, Copy)]
struct Chosen {
    is_planned: bool,
    is_excluded: bool,
    is_ticked: bool,
    force: Force,
}

impl Choices {
    /// Whether the person has neither left the path out nor asked for others only.
    pub fn wants(&self, path: &LanePath) -> bool {
        let chosen = self.of(std::slice::from_ref(path));
        chosen.is_planned && !chosen.is_excluded
    }

    /// What is chosen for one path of a move holds for all of them.
    fn of(&self, paths: &[LanePath]) -> Chosen {
        let covers = |selector: &Selector| paths.iter().any(|path| selector.covers(path));
        Chosen {
            is_planned: self.only.is_empty() || covers(&self.only),
            is_excluded: covers(&self.exclude),
            is_ticked: covers(&self.include),
            force: match [&self.overwrite, &self.settle].map(|it| it.has_root() || covers(it)) {
                [true, _] => Force::Everything,
                [false, true] => Force::Lines,
                [false, false] => Force::Nothing,
            },
        }
    }
}

/// Sorted by path.
pub fn plan(present: &dyn Present, steps: &Steps, choices: &Choices) -> Result<Vec<PathPlan>> {
    let mut steps = rebuilt_moves::complete(present, steps)?;
    portions::work_out(present, &mut steps)?;
    moves::mark_swaps(present, &mut steps);
    let steps = &*steps;
    let moves = moves::find(present, steps);
    let mut in_moves = HashMap::new();
    for paths in &moves {
        let chosen = choices.of(paths);
        in_moves.extend(paths.iter().map(|path| (path, chosen)));
    }
    let chosen = |path: &LanePath| {
        in_moves.get(path).copied().unwrap_or_else(|| choices.of(std::slice::from_ref(path)))
    };
    let mut plans = Plans::new();
    let total = steps.len();
    progress::stage("Working out what changes")?;
    for (done, (path, steps)) in steps.iter().enumerate() {
        progress::advance(done, total)?;
        let Chosen { is_planned: true, is_ticked, force, .. } = chosen(path) else { continue };
        let may_stay = !is_ticked && !in_moves.contains_key(path);
        let kept = may_stay.then(|| data::keep_if_new(present, path, steps)).flatten();
        let plan = kept.map_or_else(|| plan_path(present, path, steps, is_ticked, force), Ok)?;
        plans.insert(path.clone(), plan);
    }
    moves.iter().for_each(|paths| moves::explain_uncaptured(&mut plans, paths));
    databases::protect(&mut plans, present, steps);
    data::spare_open_files(&mut plans, present);
    for plan in plans.values_mut() {
        let database = plan.path.without_database_part();
        let is_excluded = database.iter().chain([&plan.path]).any(|path| chosen(path).is_excluded);
        if is_excluded && plan.is_listed() {
            (plan.verdict, plan.reason) = (Verdict::Keep, Some("left out, as asked".into()));
            (plan.failed, plan.is_leftover, plan.sides) = (Vec::new(), false, None);
        }
    }
    // A folder that is in the way holds a move up, and a move that stays may keep a folder full.
    loop {
        moves.iter().for_each(|paths| moves::hold_back(&mut plans, paths));
        let mut fitted = plans.clone();
        keep_full_folders(&mut fitted, present);
        provide_folders(&mut fitted, present, steps)?;
        let was_free = |path: &LanePath| plans.get(path).is_some_and(|plan| plan.verdict.writes());
        let stuck = fitted.values().filter(|plan| {
            in_moves.contains_key(&plan.path) && moves::holds_up(plan) && was_free(&plan.path)
        });
        let mut stuck: Vec<_> = stuck.cloned().collect();
        if stuck.is_empty() {
            stuck = moves::last_copies(&fitted, present, steps);
            stuck.retain(|plan| chosen(&plan.path).force != Force::Everything);
        }
        if stuck.is_empty() {
            moves.iter().for_each(|paths| moves::make_row(&mut fitted, paths));
            data::name_users_of_databases(&mut fitted, present);
            data::fold_rows(&mut fitted, present);
            return Ok(fitted.into_values().collect());
        }
        plans.extend(stuck.into_iter().map(|plan| (plan.path.clone(), plan)));
    }
}

/// A folder is removed only when empty.
fn keep_full_folders(plans: &mut Plans, present: &dyn Present) {
    let is_going = |plan: &&PathPlan| plan.now.is_folder() && !plan.result().is_folder();
    let going: Vec<_> =
        plans.values().rev().filter(is_going).map(|plan| plan.path.clone()).collect();
    for folder in going {
        let emptied = present
            .list(&folder)
            .is_some_and(|all| all.iter().all(|path| plans.contains_key(path)))
            && plans.range(folder.contents()).all(|(_, plan)| plan.result() == State::Absent);
        match plans.get_mut(&folder).filter(|_| !emptied) {
            Some(plan) if plan.wanted == State::Absent => {
                plan.judge(Verdict::Stay, "it holds other files")
            }
            Some(plan) => {
                plan.judge(Verdict::Unrestorable, "a folder with other files in it is there now")
            }
            None => {}
        }
    }
}

/// Whatever is written needs a real folder to be in.
fn provide_folders(plans: &mut Plans, present: &dyn Present, steps: &Steps) -> Result<()> {
    let is_placed = |plan: &&PathPlan| {
        plan.is_listed() && plan.verdict.writes() && plan.wanted != State::Absent
    };
    let placed: BTreeSet<_> =
        plans.values().filter(is_placed).map(|plan| plan.path.clone()).collect();
    for path in placed {
        let result = |folder: &LanePath| {
            plans.get(folder).map_or_else(|| present.state(folder), PathPlan::result)
        };
        let missing: Vec<_> =
            path.ancestors().take_while(|folder| !result(folder).is_folder()).collect();
        if let Some(obstacle) = missing.iter().find(|folder| result(folder) != State::Absent) {
            let reason = match result(obstacle).skip() {
                Some(skip) => format!("{obstacle} is not captured ({})", skip.cause()),
                None => format!("{obstacle} is no longer a folder"),
            };
            plans.entry(path).and_modify(|plan| plan.judge(Verdict::Unrestorable, reason));
            continue;
        }
        for folder in missing {
            let own = steps
                .get(&folder)
                .map(|own| plan_path(present, &folder, own, true, Force::Nothing));
            let mut plan =
                own.transpose()?.filter(|it| it.result().is_folder()).unwrap_or_else(|| {
                    let earlier = plans.get(&folder).filter(|plan| plan.verdict.writes());
                    let flips = earlier.map(|plan| plan.flips.clone()).unwrap_or_default();
                    PathPlan {
                        flips,
                        ..PathPlan::new(folder.clone(), present.state(&folder), USUAL_FOLDER)
                    }
                });
            plan.reason = Some(format!("needed for {path}"));
            plans.insert(folder, plan);
        }
    }
    Ok(())
}
