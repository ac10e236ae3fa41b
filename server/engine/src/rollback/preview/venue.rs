//! Which lane going back writes: the one that the person is in, whenever it holds the work.

use turnback_protocol::{Form, Scope};

use super::goal::{Aim, Goal, lanes_changed};
use crate::error::Result;
use crate::project::Worker;
use crate::record::session_for;
use crate::store::Store;
use crate::timeline::holdings::{Holdings, lane_seen_from};
use crate::timeline::{Change, Checkpoint, LaneRecord, Timeline};
use crate::workspace::{LaneId, LaneRow};

pub struct Venue {
    pub lane: LaneId,
    /// The session that records it.
    pub timeline: Timeline,
    /// The lane only has a copy of the target session's work. That session keeps its own files,
    /// and so its conversation too.
    pub is_copy: bool,
    pub notes: Vec<String>,
}

/// One lane is written at a time. No agent may be working in the session that it belongs to.
pub fn choose(
    worker: &mut Worker,
    aim: &Aim,
    calls: &[Checkpoint],
    here: Option<LaneId>,
) -> Result<Venue> {
    let Aim { request, target, goal, .. } = aim;
    let now = worker.tick();
    let store = worker.store();
    let named = request.lane.as_deref().filter(|_| matches!(goal, Goal::Revert));
    let named = named.map(|name| LaneRecord::find(store, name)).transpose()?.map(|it| it.row.id);
    let here = named.or(here);
    let changed = lanes_changed(store, target, calls)?;
    let own = target.timeline.lane_for(store, target.lane())?;
    let preferred = here.into_iter().chain([own]).find(|lane| changed.contains(lane));
    let lane = preferred.or(changed.first().copied()).unwrap_or(own);

    let mut venue =
        Venue { lane, timeline: target.timeline.clone(), is_copy: false, notes: Vec::new() };
    if let Some(here) = here.filter(|here| *here != lane && request.scope != Scope::ChatOnly) {
        let calls: Vec<_> = calls.iter().map(|call| call.id).collect();
        let changes = Change::of_checkpoints(store, &calls)?;
        if named.is_some() || has_copy(store, aim, &changes, here)? {
            let timeline = Timeline::load(store, session_for(store, here, now)?)?;
            venue = Venue { lane: here, timeline, is_copy: true, notes: Vec::new() };
        } else if has_received(store, here, &changes)? {
            venue.notes.push(format!(
                "Some of this work has been brought into {}, and stays there. Revert its runs to undo it there too.",
                LaneRow::get(store, here)?.root.display()
            ));
        }
    }
    if Some(venue.lane) != here {
        let root = LaneRow::get(store, venue.lane)?.root;
        let note =
            format!("This session worked in {}, so the files are changed there.", root.display());
        venue.notes.insert(0, note);
    }
    match &aim.asker {
        Some(asker) => asker.require_rest(store, &venue.timeline)?,
        None => venue.timeline.require_rest()?,
    }
    Ok(venue)
}

/// Whether `here`, in which the session has not worked, has something for the goal to take back.
/// `changes` are those of its calls, oldest first.
fn has_copy(store: &Store, aim: &Aim, changes: &[Change], here: LaneId) -> Result<bool> {
    let Aim { request, target, goal, .. } = aim;
    let is_fork_since =
        |moment| -> Result<bool> { Ok(lane_seen_from(store, target, Some(here), moment)? == here) };
    let is_inherited = changes.first().map_or(Ok(false), |first| is_fork_since(first.at))?;
    match goal {
        Goal::Point(point) if request.form == Form::Exact => is_fork_since(point.moment),
        // A lane that has only received the work was never at that point.
        Goal::Point(_) => Ok(is_inherited),
        Goal::Revert => Ok(is_inherited || has_received(store, here, changes)?),
        Goal::Redo(_) => Ok(false),
    }
}

fn has_received(store: &Store, lane: LaneId, changes: &[Change]) -> Result<bool> {
    let holdings = Holdings::of(store, lane)?;
    for change in changes {
        if holdings.received(store, change)? {
            return Ok(true);
        }
    }
    Ok(false)
}
