//! What the calls that are taken back have done, or still do, that no plan of paths can undo.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use turnback_protocol::Gap;

use crate::error::Result;
use crate::plan::{Choices, Hold, Step, Steps};
use crate::project::Worker;
use crate::record::witness::uncaptured;
use crate::store::Store;
use crate::timeline::{Checkpoint, Loss};
use crate::workspace::{Lane, LanePath, State};

/// Without the paths that the plan has, or that the person has chosen to leave.
pub fn gaps(
    worker: &Worker,
    root: &Path,
    calls: &[Checkpoint],
    choices: &Choices,
    steps: &Steps,
) -> Result<Vec<Gap>> {
    let mut gaps = Vec::new();
    for mut call in calls.iter().cloned() {
        // A command in the background may have got further since its call's end.
        uncaptured::compare(worker.store(), &worker.project.clock, &mut call, true)?;
        let own = call
            .losses()
            .into_iter()
            .chain(still_running(worker, &call))
            .chain(moved_project(&call, root));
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

fn moved_project(call: &Checkpoint, root: &Path) -> Option<Gap> {
    let old = call.call.as_ref()?.footprint.as_ref()?.removed_root.as_ref()?;
    let reason = format!(
        "it moved the project to {}, where it stays. Move it back yourself, and its history follows. If it may stay, pass --exclude PATH",
        root.display()
    );
    (old.as_path() != root).then(|| call.gap_at(Some(old), reason))
}

/// For a project that is now where a call moved or copied it to. What arrived there is the project
/// itself, and what vanished from its old place was not deleted.
pub fn drop_move_of_project(lane: &Lane, steps: &mut Steps) {
    let root = LanePath::new(lane.root());
    let Some(arrival) = steps.get(&root) else { return };
    let movers: HashSet<_> = arrival.steps.iter().filter_map(|step| step.call).collect();
    steps.retain(|path, own| {
        let is_departure = |step: &Step| {
            step.from == Some(State::Absent) && step.call.is_some_and(|it| movers.contains(&it))
        };
        own.steps.retain(|step| path.is_outside() || !is_departure(step));
        path.below(&root).is_none() && !own.steps.is_empty()
    });
}

/// A call that has deleted something not captured may have moved it here from another disk, or packed it.
pub fn keep_only_copies(store: &Store, steps: &mut Steps, calls: &[Checkpoint]) -> Result<()> {
    let has_deleted = |call: &&Checkpoint| {
        let mut noted = call.call.iter().flat_map(|it| &it.uncaptured);
        noted.any(|it| matches!(it.loss, Some(Loss::Deleted | Loss::Thinned)))
    };
    let mut deleting: HashSet<_> = calls.iter().filter(has_deleted).map(|call| call.id).collect();
    for step in
        steps.values().flat_map(|path| &path.steps).filter(|it| it.from == Some(State::Absent))
    {
        let is_uncopied =
            step.to.copy().map_or(Ok(false), |copy| store.has_copy(copy).map(|has| !has))?;
        deleting.extend(step.call.filter(|_| is_uncopied));
    }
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
    Ok(())
}

/// Outside the lane, only what a file tool has edited stays unless it is ticked.
pub fn free_commands_outside(store: &Store, steps: &mut Steps) -> Result<()> {
    let mut commands = HashMap::new();
    for step in steps.values_mut().flat_map(|path| &mut path.steps) {
        let Some(call) = step.call.filter(|_| step.hold == Some(Hold::Outside)) else { continue };
        if let Entry::Vacant(vacancy) = commands.entry(call) {
            vacancy.insert(
                Checkpoint::with_id(store, call)?.is_some_and(|it| it.may_write_anywhere()),
            );
        }
        step.hold = step.hold.filter(|_| !commands[&call]);
    }
    Ok(())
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
