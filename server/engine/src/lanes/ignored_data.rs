//! Makes a lane's ignored files its own, and those of the point that it stands for.
//!
//! They are [supplied](super::supplies) as they are today, so what has changed since is taken back here.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::files::Files;
use crate::error::Result;
use crate::project::Project;
use crate::protect::copy_now;
use crate::store::{Moment, Store};
use crate::timeline::Change;
use crate::workspace::{Ignores, LaneId, LanePath, State, lead_into_lane, replace_ignored};

/// Gives each ignored file that has changed in `source` after `since` what it held at `moment`.
/// Returns those for which the store cannot do that.
pub fn turn_back(
    project: &Arc<Project>,
    (source, source_root): (LaneId, &Path),
    [since, moment]: [Moment; 2],
    lane: &Path,
) -> Result<Vec<LanePath>> {
    let mut wanted = project.read_stored(|store| data_at(store, source, since, moment))?;
    let ignores = Ignores::of(lane);
    // A few files of a folder that was too large to copy would pass for all of it.
    let is_left_behind = |path: &LanePath| {
        let lacking = path.ancestors().filter(|it| !it.on_disk(lane).exists()).last();
        lacking.is_some_and(|folder| folder.on_disk(source_root).exists())
    };
    wanted.retain(|path, _| ignores.has(path) && !is_left_behind(path));
    copy_now(project, &Vec::from_iter(wanted.values().filter_map(|state| state.copy())))?;
    project.read_stored(|store| {
        let mut missed = Vec::new();
        for (path, state) in wanted {
            match replace_ignored(lane, &path, state.in_store(store)?, store)? {
                true => lead_into_lane(&path, source_root, lane)?,
                false => missed.push(path),
            }
        }
        Ok(missed)
    })
}

fn data_at(store: &Store, lane: LaneId, since: Moment, moment: Moment) -> Result<Files> {
    let mut changes = Change::between(store, lane, since, Moment::END)?;
    changes.retain(is_of_data);
    let (earlier, later): (Vec<_>, Vec<_>) = changes.into_iter().partition(|it| it.at <= moment);
    let mut states = BTreeMap::from_iter(earlier.into_iter().map(|it| (it.path, it.after)));
    states.extend(later.into_iter().rev().map(|it| (it.path, it.before)));
    Ok(states)
}

/// Of an ignored file that no build makes again, such as a database or an upload.
pub fn is_of_data(Change { path, before, after, owner, .. }: &Change) -> bool {
    (before.is_data() || after.is_data())
        && !(owner.is_rebuilt() || path.is_outside() || path.is_made_again() || path.is_fetched())
}

/// A `.env` that spells the source's folder would have the lane's programs write there.
pub fn redirect_settings(files: &Files, source_root: &Path, lane: &Path) -> Result<()> {
    let ignores = Ignores::of(lane);
    let is_setting = |(path, state): &(&LanePath, &State)| {
        matches!(state, State::File { .. }) && ignores.has(path)
    };
    files.iter().filter(is_setting).try_for_each(|it| lead_into_lane(it.0, source_root, lane))
}
