//! Plans landing a lane and undoing a commit, which take paths from one state to another.

use std::collections::BTreeSet;

use turnback_protocol::{Form, GoBack, Verdict};

use super::{Prepared, choices, digest, snapshot_planned, whose};
use crate::error::Result;
use crate::lanes::land::{self, Transitions};
use crate::lanes::undo::{self, Reversal};
use crate::plan::{self, Choices};
use crate::project::{Place, Worker};
use crate::record::session_for;
use crate::timeline::Timeline;
use crate::workspace::LanePath;

/// Asks git beside the queue. `None` for the forms that need only the store.
pub fn find(place: &Place, request: &GoBack) -> Result<Option<(Transitions, Option<Reversal>)>> {
    Ok(match request.form {
        Form::Land => Some((land::transitions(place, request.lane.as_deref())?, None)),
        Form::Undo => Some(undo::transitions(place).map(|(found, commit)| (found, Some(commit)))?),
        _ => None,
    })
}

/// With an undo's commit, which holds the files that are chosen.
pub fn preview(
    place: &Place,
    transitions: &Transitions,
    reversal: Option<Reversal>,
    request: &GoBack,
) -> Result<Prepared> {
    let (plan, choices) = place.project.run(|worker| plan_files(worker, transitions, request))?;
    let kept = plan.paths.iter().filter(|path| path.verdict == Verdict::Keep);
    let kept: BTreeSet<_> = kept.map(|kept| &kept.path).collect();
    let is_chosen = |path: &LanePath| choices.wants(path) && !kept.contains(path);
    let reversal = reversal.map(|it| it.of_chosen(&place.root, is_chosen)).transpose()?.flatten();
    Ok(Prepared { reversal, ..plan })
}

pub fn plan_files(
    worker: &mut Worker,
    transitions: &Transitions,
    request: &GoBack,
) -> Result<(Prepared, Choices)> {
    let Transitions { title, landed, .. } = transitions;
    let (lane, now) = (transitions.lane.row.id, worker.tick());
    transitions.begin_planning(worker.store())?;
    let timeline = Timeline::load(worker.store(), session_for(worker.store(), lane, now)?)?;
    let select = |_: &_| Ok(plan::transitions(&transitions.paths));
    let (now, steps) = snapshot_planned(worker, lane, request.form, select)?;
    let choices = choices(worker.lane(lane)?, &steps, request)?;
    let plan = Prepared::new(worker, lane, timeline, now, request, |disk| {
        Ok((plan::plan(disk, &steps, &choices)?, Default::default()))
    })?;
    let whose = landed.map(|(lane, _)| whose::latest_in(worker.store(), lane)).transpose()?;
    let notes = whose.flatten().into_iter().chain(transitions.notes.clone()).collect();
    let plan = Prepared { title: title.clone(), notes, landed: *landed, ..plan };
    Ok((Prepared { id: digest(&plan), ..plan }, choices))
}
