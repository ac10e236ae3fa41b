//! Plans landing a lane and undoing a commit, which take paths from one state to another.

use std::collections::BTreeSet;
use std::path::Path;

use turnback_protocol::{Form, GoBack, Verdict};

use super::{Prepared, choices, snapshot_planned, whose};
use crate::error::Result;
use crate::lanes::{land, undo};
use crate::plan;
use crate::project::Worker;
use crate::record::session_for;
use crate::timeline::Timeline;
use crate::workspace::LanePath;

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
    let (now, steps) = snapshot_planned(worker, transitions.lane, request.form, select)?;
    let choices = choices(worker.lane(transitions.lane)?, &steps, request)?;
    let plan = Prepared::new(worker, transitions.lane, timeline, now, &steps, &choices)?;
    let kept = plan.paths.iter().filter(|path| path.verdict == Verdict::Keep);
    let kept: BTreeSet<_> = kept.map(|kept| &kept.path).collect();
    let is_chosen = |path: &LanePath| choices.wants(path) && !kept.contains(path);
    let reversal = reversal.map(|it| it.of_chosen(root, is_chosen)).transpose()?.flatten();
    let whose = landed.map(|(lane, _)| whose::latest_in(worker.store(), lane)).transpose()?;
    let notes = whose.flatten().into_iter().chain(transitions.notes).collect();
    Ok(Prepared { title: transitions.title, notes, landed, reversal, ..plan })
}
