//! Plans landing a lane and undoing a commit, which take paths from one state to another.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use turnback_protocol::{Form, GoBack, Verdict};

use super::{Disk, Prepared, choices, plan_request, whose};
use crate::error::Result;
use crate::lanes::{land, undo};
use crate::project::Worker;
use crate::record::mark::session_for;
use crate::rollback::plan::{self, Choices, PathPlan};
use crate::timeline::Timeline;
use crate::workspace::{LaneId, LanePath, State};

pub(super) fn preview(worker: &mut Worker, root: &Path, request: &GoBack) -> Result<Prepared> {
    let (transitions, landed, reversal) = match request.form {
        Form::Land => land::transitions(worker, root, request.lane.as_deref())
            .map(|(paths, source)| (paths, Some(source), None))?,
        _ => undo::transitions(worker, root)
            .map(|(paths, reversal)| (paths, None, Some(reversal)))?,
    };
    let now = worker.tick();
    let timeline =
        Timeline::load(worker.store(), session_for(worker.store(), transitions.lane, now)?)?;
    let select = |_: &_| Ok(plan::transitions(&transitions.paths));
    let (plan, steps) = plan_request(worker, transitions.lane, timeline, request, select)?;
    let choices = choices(worker.lane(transitions.lane)?, &steps, request)?;
    let kept = plan.paths.iter().filter(|path| path.verdict == Verdict::Keep);
    let kept: BTreeSet<_> = kept.map(|kept| &kept.path).collect();
    let is_chosen = |path: &LanePath| {
        (choices.only.is_empty() || choices.only.covers(path))
            && !choices.exclude.covers(path)
            && !kept.contains(path)
    };
    let reversal = reversal.map(|it| it.of_chosen(root, is_chosen)).transpose()?.flatten();
    let whose = landed.map(|(lane, _)| whose::latest_in(worker.store(), lane)).transpose()?;
    let notes = whose.flatten().into_iter().chain(transitions.notes).collect();
    Ok(Prepared { title: transitions.title, notes, landed, reversal, ..plan })
}

/// For a lane that has just had a snapshot.
pub fn plan_transitions(
    worker: &mut Worker,
    lane: LaneId,
    paths: &BTreeMap<LanePath, (State, State)>,
) -> Result<Vec<PathPlan>> {
    let (lane, store) = worker.lane_and_store(lane)?;
    plan::plan(&Disk { lane, store }, &plan::transitions(paths), &Choices::default())
}
