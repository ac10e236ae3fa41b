//! Tells a model, with its next prompt, that files are not as its history has them.

use crate::error::Result;
use crate::plan;
use crate::store::{Moment, Store};
use crate::timeline::{Change, Flips, Native, Timeline};
use crate::words::list;
use crate::workspace::LanePath;

pub const RESUMED: &str = "This conversation was resumed from an earlier point with Turnback. These files are not as they were at that point";

/// Each hunk that the person undoes takes one.
const MAX_LINES: usize = 30;

/// The paths on which the session's own changes are not as they were at `moment`.
pub fn later_changes(store: &Store, timeline: &Timeline, moment: Moment) -> Result<Vec<LanePath>> {
    let changes = Change::touched_since(store, timeline.session.lane, moment)?;
    let flips = Flips::of(store, timeline.session.lane, &changes)?;
    let mut steps = plan::rollback(&changes, &flips, &timeline.lineage(store)?, moment);
    steps.retain(|_, steps| steps.changes_a_file());
    Ok(steps.into_keys().collect())
}

pub fn tell_model(
    store: &Store,
    native: &mut Native,
    news: &str,
    paths: &[LanePath],
) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    let line = format!("{news}, so read them again before relying on them: {}.", list(paths));
    tell(store, native, &line)
}

pub fn tell(store: &Store, native: &mut Native, line: &str) -> Result<()> {
    let earlier = native.notice.take().unwrap_or_default();
    let lines: Vec<_> = earlier.lines().chain([line]).collect();
    native.notice = Some(lines[lines.len().saturating_sub(MAX_LINES)..].join("\n"));
    native.save(store)
}
