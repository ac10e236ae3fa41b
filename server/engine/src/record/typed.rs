//! A command that the person types after `!` while one of the agent's is running.
//!
//! No hook reports it, so what it wrote has been taken for the work of the agent's command.

use rusqlite::params;

use super::attribution::doubt;
use crate::error::Result;
use crate::project::Worker;
use crate::shell::{Line, Reach};
use crate::store::Moment;
use crate::timeline::{Change, Checkpoint, CheckpointId, Footprint, Matcher, Native};
use crate::workspace::Depth;

/// What the typed command may have written becomes uncertain, unless the agent's command names it.
pub fn doubt_calls_beside(
    worker: &mut Worker,
    native: &Native,
    typed: CheckpointId,
    ended: Moment,
) -> Result<()> {
    let typed = Checkpoint::get(worker.store(), typed)?;
    let beside = "run = ?1 AND kind = 'tool' AND live AND before < ?2 AND (open OR after > ?2)";
    let mut calls = Checkpoint::select(worker.store(), beside, params![typed.run, ended])?;
    calls.retain(Checkpoint::may_write_anywhere);
    if calls.is_empty() {
        return Ok(());
    }
    worker.snapshot(typed.lane, Depth::Call)?;
    let (lane, store) = worker.lane_and_store(typed.lane)?;
    let line = Line::parse(typed.arguments(store)["command"].as_str().unwrap_or_default());
    let reach = Reach::of(&line, native.cwd.as_deref().unwrap_or(lane.root()));
    let footprint = Matcher::new(&Footprint::new(&line, &reach, lane));
    for call in calls {
        let changes = Change::of_checkpoints(store, &[call.id])?.into_iter();
        let theirs = changes.filter(|it| footprint.reason(&it.path, it.before, it.after).is_some());
        doubt(store, &call, &theirs.map(|change| change.path).collect())?;
    }
    Ok(())
}
