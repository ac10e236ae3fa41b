//! Makes the plans of single paths fit together: renames stay whole, and folders hold what they must.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use turnback_protocol::Verdict;

use super::path::{PathPlan, plan_path};
use super::{Present, Selector, Steps, moves};
use crate::error::Result;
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
}

impl Choices {
    fn has(&self, path: &LanePath) -> bool {
        self.only.is_empty() || self.only.covers(path)
    }

    fn overwrites(&self, path: &LanePath) -> bool {
        self.overwrite.has_root() || self.overwrite.covers(path)
    }
}

type Plans = BTreeMap<LanePath, PathPlan>;

/// Sorted by path.
pub fn plan(present: &dyn Present, steps: &Steps, choices: &Choices) -> Result<Vec<PathPlan>> {
    let steps = &*moves::complete(present, steps)?;
    let mut plans = Plans::new();
    for (path, steps) in steps.iter().filter(|(path, _)| choices.has(path)) {
        let mut plan = plan_path(
            present,
            path,
            steps,
            choices.include.covers(path),
            choices.overwrites(path),
        )?;
        if choices.exclude.covers(path) && plan.is_listed() {
            (plan.verdict, plan.reason) = (Verdict::Keep, Some("left out, as asked".into()));
            plan.failed.clear();
        }
        plans.insert(path.clone(), plan);
    }
    hold_back_partners(&mut plans, steps, choices);
    keep_full_folders(&mut plans, present);
    provide_folders(&mut plans, present, steps)?;
    Ok(plans.into_values().collect())
}

/// Half a rename would leave the file under both names, or under neither.
fn hold_back_partners(plans: &mut Plans, steps: &Steps, choices: &Choices) {
    let mut partners: HashMap<&LanePath, Vec<&LanePath>> = HashMap::new();
    for (path, steps) in steps {
        for partner in steps.steps.iter().filter_map(|step| step.partner.as_ref()) {
            partners.entry(path).or_default().push(partner);
            partners.entry(partner).or_default().push(path);
        }
    }
    let stays_absent = |plan: &&PathPlan| {
        plan.verdict == Verdict::Keep
            && plan.now == State::Absent
            && !choices.exclude.covers(&plan.path)
    };
    let blocked =
        plans.values().filter(|plan| plan.is_blocked()).map(|plan| (plan, Verdict::Conflict));
    let kept = plans.values().filter(stays_absent).map(|plan| (plan, Verdict::Keep));
    let causes: Vec<_> =
        blocked.chain(kept).map(|(plan, verdict)| (plan.path.clone(), verdict)).collect();
    for (cause, verdict) in &causes {
        let mut pending = vec![cause];
        while let Some(path) = pending.pop() {
            pending.extend(partners.remove(path).unwrap_or_default());
            let Some(plan) = plans.get_mut(path).filter(|plan| plan.verdict.writes()) else {
                continue;
            };
            let insisted = match verdict {
                Verdict::Keep => choices.include.covers(path),
                _ => choices.overwrites(path),
            };
            if !plan.is_listed() {
                plan.flips.clear();
            } else if !insisted {
                plan.judge(
                    *verdict,
                    format!("part of a rename with {cause}, which is left as it is"),
                );
            }
        }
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
                .map(|steps| plan_path(present, &folder, steps, true, false))
                .transpose()?;
            let mut plan = own.filter(|plan| plan.result().is_folder()).unwrap_or_else(|| {
                let flips = plans
                    .get(&folder)
                    .filter(|plan| plan.verdict.writes())
                    .map(|plan| plan.flips.clone());
                PathPlan {
                    flips: flips.unwrap_or_default(),
                    ..PathPlan::new(folder.clone(), present.state(&folder), USUAL_FOLDER)
                }
            });
            plan.reason = Some(format!("needed for {path}"));
            plans.insert(folder, plan);
        }
    }
    Ok(())
}
