//! What the calls that are taken back have done, or still do, that no plan of paths can undo.

use std::collections::HashSet;

use turnback_protocol::Gap;

use crate::error::Result;
use crate::plan::{Choices, Hold, Steps};
use crate::project::Worker;
use crate::record::witness::uncaptured;
use crate::timeline::{Checkpoint, Loss};
use crate::workspace::{LanePath, State};

/// Without the paths that the plan has, or that the person has chosen to leave.
pub fn gaps(
    worker: &Worker,
    calls: &[Checkpoint],
    choices: &Choices,
    steps: &Steps,
) -> Result<Vec<Gap>> {
    let mut gaps = Vec::new();
    for mut call in calls.iter().cloned() {
        // A command in the background may have got further since its call's end.
        uncaptured::compare(worker.store(), &worker.project.clock, &mut call, true)?;
        let own = call.losses().into_iter().chain(still_running(worker, &call));
        gaps.extend(own.map(|gap| call.labelled(gap)));
    }
    let is_wanted = |path: &String| {
        let path = LanePath::from_bytes(path.clone().into());
        // An ignored folder that is gone has a row in the plan.
        choices.wants(&path) && (path.is_outside() || !steps.contains_key(&path))
    };
    gaps.retain(|gap| gap.path.as_ref().is_none_or(is_wanted));
    Ok(gaps)
}

/// A call that has deleted something not captured may have moved it here from another disk, or packed it.
pub fn keep_only_copies(steps: &mut Steps, calls: &[Checkpoint]) {
    let has_deleted = |call: &&Checkpoint| {
        let mut noted = call.call.iter().flat_map(|it| &it.uncaptured);
        noted.any(|it| matches!(it.loss, Some(Loss::Deleted | Loss::Thinned)))
    };
    let deleting: HashSet<_> = calls.iter().filter(has_deleted).map(|call| call.id).collect();
    for step in steps.values_mut().flat_map(|path| &mut path.steps) {
        let deletes_file =
            matches!((step.from, step.to), (Some(State::File { .. }), State::Absent));
        if deletes_file
            && step.partner.is_none()
            && step.call.is_some_and(|it| deleting.contains(&it))
        {
            step.hold.get_or_insert(Hold::MadeFromLost);
        }
    }
}

/// The commands that are still running and have so far done no harm.
pub fn notes(worker: &Worker, calls: &[Checkpoint]) -> Vec<String> {
    let note = |call: &Checkpoint| {
        let (pid, _) = worker.project.sightings().lingering.lock().process_of(call.id)?;
        Some(format!(
            "“{}” is still running as process {pid}. Going back does not stop it.",
            call.summary
        ))
    };
    calls.iter().filter(|call| still_running(worker, call).is_none()).filter_map(note).collect()
}

/// A server that the agent has started is no gap, unless it has been seen to change sources.
fn still_running(worker: &Worker, call: &Checkpoint) -> Option<Gap> {
    let state = call.call.as_ref()?;
    let (pid, was_stopped) = worker.project.sightings().lingering.lock().process_of(call.id)?;
    let may_write = state.footprint.as_ref().is_some_and(|it| it.may_write_sources());
    let reason = format!(
        "it is still running as process {pid}, and may go on changing files. End that process, and go back again"
    );
    (may_write && (was_stopped || state.lingered.is_some())).then(|| call.gap_at(None, reason))
}
