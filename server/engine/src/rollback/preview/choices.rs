//! What the person has chosen in a request, in the lane's own names.

use std::collections::{HashMap, HashSet};

use turnback_protocol::{Form, GoBack, Verdict};

use super::conflicts::{Settlement, settle};
use super::hunks::narrow;
use crate::error::{Error, Result};
use crate::plan::{Choices, PathPlan, Selector, Steps};
use crate::review::stale;
use crate::store::{ObjectId, Store};
use crate::workspace::{Lane, LanePath, resolve, unspell};

fn name(lane: &Lane, typed: &str) -> LanePath {
    let path = lane.root().join(unspell(typed));
    if resolve(&path) == lane.root() { LanePath::ROOT } else { lane.name(&path) }
}

pub fn choices(lane: &Lane, steps: &Steps, request: &GoBack) -> Result<Choices> {
    let name = |path: &String| name(lane, path);
    for path in request.paths.iter().chain(&request.include).chain(&request.exclude) {
        let selector = Selector::new([name(path)]);
        if lane.root().join(unspell(path)).symlink_metadata().is_err()
            && lane.state(&name(path)).skip().is_none()
            && !name(path).is_in_git()
            && !steps.contains_key(&name(path))
            && !steps.keys().any(|step| selector.covers(step))
        {
            return Err(Error::bad_input(
                format!("{path} does not exist, and is not among the changes"),
                "Check the spelling against a preview without it.",
            ));
        }
    }
    let selector = |paths: &[String]| Selector::new(paths.iter().map(name));
    let settled =
        merged(lane, request)?.into_keys().chain(request.markers.then_some(LanePath::ROOT));
    Ok(Choices {
        only: selector(&request.paths),
        exclude: selector(&request.exclude),
        include: selector(&request.include),
        overwrite: selector(&request.overwrite),
        settle: Selector::new(settled),
        keeps_git: request.keep_git,
    })
}

/// The results of merges by hand, for the files that are still as they were then.
fn merged(lane: &Lane, request: &GoBack) -> Result<HashMap<LanePath, ObjectId>> {
    let mut merged = HashMap::new();
    for file in &request.merged {
        let path = name(lane, &file.path);
        if lane.state(&path).content() == Some(file.over.parse()?) {
            merged.insert(path, file.content.parse()?);
        }
    }
    Ok(merged)
}

/// Applies the choices about parts of files to plans that have been made for whole ones.
pub fn choose_within_files(
    store: &Store,
    lane: &Lane,
    plans: &mut [PathPlan],
    request: &GoBack,
) -> Result<()> {
    let (merged, mut hunks) = (merged(lane, request)?, HashMap::<_, HashSet<_>>::new());
    for id in request.hunks.iter().filter(|_| request.form != Form::Hunks) {
        let (_, path) = id.split_once(':').unwrap_or_default();
        hunks.entry(name(lane, path)).or_default().insert(id);
    }
    let overwrite = Selector::new(request.overwrite.iter().map(|path| name(lane, path)));
    for plan in plans {
        if let Some(ids) = hunks.remove(&plan.path) {
            narrow(store, lane.id, plan, &ids)?;
        }
        if plan.verdict == Verdict::Overwrite {
            let how = match merged.get(&plan.path) {
                Some(content) => Settlement::ByHand(*content),
                None if overwrite.has_root()
                    || overwrite.covers(&plan.path)
                    || !request.markers =>
                {
                    Settlement::Overwrite
                }
                None => Settlement::Markers,
            };
            settle(store, lane.id, plan, how)?;
        }
    }
    hunks.keys().next().map_or(Ok(()), |path| Err(stale(path)))
}
