//! Gives a new lane what it needs to run, and git ignores: dependencies, settings and small data.
//!
//! Builds' outputs stay behind, since they may be of other sources than the lane's.

use std::path::Path;
use std::sync::Arc;

use super::files::Files;
use crate::error::Result;
use crate::progress;
use crate::project::Project;
use crate::protect::spare_room;
use crate::workspace::{
    IgnoredTree, Ignores, LanePath, Skip, State, is_cache, is_in_plain_folders, lead_into_lane,
};

/// For all that is no dependency. Larger data would make each lane slow to make.
const MAX_DATA_BYTES: u64 = 512 << 20;

/// The folder that they are copied from.
pub struct Donor<'a> {
    pub root: &'a Path,
    /// As they are now.
    pub files: &'a Files,
}

/// `then` are the files of the snapshot that the lane was filled from, if it was.
/// Returns what was copied.
pub fn supply(
    project: &Arc<Project>,
    donor: Donor,
    then: Option<&Files>,
    lane: &Path,
    threads: &rayon::ThreadPool,
) -> Result<Vec<LanePath>> {
    let (theirs, own) = (Ignores::of(donor.root), Ignores::of(lane));
    let is_left_out = |(path, state): &(&LanePath, &State)| match state.skip() {
        Some(skip) => matches!(skip, Skip::Ignored | Skip::Cache),
        // A commit lacks files such as `.env`, which a snapshot has.
        None => then.is_none() && state.content().is_some() && theirs.has(path),
    };
    let (mut room, mut data_room, mut copied) = (spare_room(project), MAX_DATA_BYTES, Vec::new());
    for (path, state) in donor.files.iter().filter(is_left_out) {
        let (from, to) = (path.on_disk(donor.root), path.on_disk(lane));
        let is_dependency = holds_dependencies(path, &from);
        let is_disposable =
            path.is_made_again() || path.is_fetched() || path.is_editors_own() || is_cache(&from);
        let is_data = !is_disposable && then.is_none_or(|files| files.contains_key(path));
        // Under an older `.gitignore` it would count as the lane's own work.
        let stays_ignored = *state == State::Skipped(Skip::Cache)
            || if from.is_dir() { own.has_folder(path) } else { own.has(path) };
        let has_place = to.symlink_metadata().is_err() && is_in_plain_folders(path, lane);
        if !(is_dependency || is_data) || !stays_ignored || !has_place {
            continue;
        }
        progress::stage("Copying dependencies and ignored files")?;
        let limit = if is_dependency { room } else { room.min(data_room) };
        let Some(tree) = IgnoredTree::list(donor.root, path, limit, project.home.root()) else {
            continue;
        };
        if let Err(error) = tree.copy_to(lane, &project.store, threads) {
            progress::check()?;
            project.problems.report(error);
            continue;
        }
        lead_into_lane(path, donor.root, lane)?;
        room -= tree.bytes;
        data_room -= if is_dependency { 0 } else { tree.bytes };
        copied.push(path.clone());
    }
    Ok(copied)
}

/// With its [newest change](IgnoredTree::newest_change). A cache goes with its lane, changed or not.
pub fn stamped(path: LanePath, lane: &Path) -> (LanePath, i64) {
    let is_watched = !path.is_by_product() && !is_cache(&path.on_disk(lane));
    let changed = is_watched.then(|| IgnoredTree::newest_change(lane, &path)).flatten();
    (path, changed.unwrap_or_default())
}

fn holds_dependencies(path: &LanePath, on_disk: &Path) -> bool {
    path.is_named_like_dependencies()
        || ["pyvenv.cfg", "conda-meta"].iter().any(|marker| on_disk.join(marker).exists())
}
