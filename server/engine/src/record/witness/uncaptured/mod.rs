//! Looks before and after a command at what it may harm and no snapshot holds: the paths that its line
//! spells out in ignored folders or outside the lane, and the data in ignored folders.

mod fingerprint;
mod hidden;

use std::collections::BTreeSet;

use std::path::{Path, PathBuf};

use turnback_platform::stat::Stat;

pub use self::fingerprint::CallTimes;
use self::fingerprint::{fingerprint, is_temporary_folder};
pub use self::hidden::HiddenData;
use crate::error::Result;
use crate::project::Shared;
use crate::shell::{Action, Reach, Target};
use crate::store::{Clock, Store};
use crate::timeline::{Checkpoint, Fingerprint, Loss, Uncaptured};
use crate::workspace::{Lane, LanePath, LaneRow, Skip, State, resolve, unspell};

/// How many of the paths that one glob matches are followed one by one. Past that, their folder is.
const MAX_MATCHES: usize = 20;

/// How many of the paths that a line merely mentions are followed.
const MAX_MENTIONS: usize = 4;

/// The system's own files, which lines mention often and an agent has no right to change.
const SYSTEM_FOLDERS: &[&str] = &["/bin", "/dev", "/lib", "/nix", "/proc", "/run", "/sys", "/usr"];

/// For a command that has not yet run. The snapshots hold all that its `followed` targets stand for.
pub fn note(
    project: &Shared,
    store: &Store,
    lane: &Lane,
    call: &Checkpoint,
    reach: &Reach,
    followed: &[Target],
) -> Result<Vec<Uncaptured>> {
    let mut named = BTreeSet::new();
    for target in reach.targets.iter().filter(|target| !followed.contains(target)) {
        // No install undoes an edit by hand in a dependency.
        let is_patch = |path: &LanePath| {
            target.action == Action::Write
                && !path.is_log()
                && lane.state(path) == State::Skipped(Skip::Cache)
        };
        named.extend(
            existing(target, lane).into_iter().filter(|it| is_patch(it) || is_at_stake(it, lane)),
        );
    }
    named.extend(elsewhere(&reach.repositories, lane));
    let mut possible = BTreeSet::new();
    if reach.builds() {
        let hidden = hidden_data(project, lane, call);
        possible.extend(hidden.databases);
        if reach.is_open_ended() {
            possible.extend(hidden.folders);
            possible.extend(elsewhere(&reach.mentions, lane).take(MAX_MENTIONS));
        }
    }
    if named.is_empty() && possible.is_empty() {
        return Ok(Vec::new());
    }
    let calls = CallTimes::of(store, &project.clock, call.session)?;
    let is_followed = |path: &LanePath| {
        let mut tops =
            followed.iter().filter(|it| !it.is_glob).flat_map(|it| it.paths(1)).flatten();
        tops.any(|top| path.on_disk(lane.root()).starts_with(top))
    };
    let noted = named.union(&possible).filter(|path| !is_followed(path)).filter_map(|path| {
        let before = fingerprint(&path.on_disk(lane.root()), lane.root(), &calls)?;
        let tells_nothing = before == Fingerprint::TooLarge && !named.contains(path);
        (!tells_nothing).then(|| Uncaptured { path: path.to_string(), before, loss: None })
    });
    Ok(noted.collect())
}

/// It is looked for once in each run.
fn hidden_data(project: &Shared, lane: &Lane, call: &Checkpoint) -> HiddenData {
    let mut known = project.sightings().hidden_data.lock();
    known.retain(|id, (run, _)| *id != lane.id || *run == call.run);
    let find = || (call.run, HiddenData::find(lane, project.home.root()));
    known.entry(lane.id).or_insert_with(find).1.clone()
}

/// Those of `paths` that lie outside the lane, and are the person's own.
pub fn elsewhere<'a>(
    paths: &'a BTreeSet<PathBuf>,
    lane: &'a Lane,
) -> impl Iterator<Item = LanePath> + 'a {
    let is_own = |path: &PathBuf| {
        !SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
            && !lane.root().starts_with(path)
            && !is_temporary_folder(path)
    };
    let real = paths.iter().filter(|path| path.exists()).map(|path| resolve(path)).filter(is_own);
    real.map(|path| lane.name(&path)).filter(|path| path.is_outside() && is_at_stake(path, lane))
}

/// Notes in `call` what has become of those paths. The ones that are unharmed are dropped, unless
/// the command `goes_on`.
pub fn compare(store: &Store, clock: &Clock, call: &mut Checkpoint, goes_on: bool) -> Result<()> {
    let (session, lane) = (call.session, call.lane);
    let Some(state) = call.call.as_mut().filter(|it| !it.uncaptured.is_empty()) else {
        return Ok(());
    };
    let (calls, root) = (CallTimes::of(store, clock, session)?, &LaneRow::get(store, lane)?.root);
    for noted in &mut state.uncaptured {
        let path = unspell(&root.join(&noted.path).to_string_lossy());
        let entries = |it| if let Some(Fingerprint::Of { entries, .. }) = it { entries } else { 0 };
        let now = fingerprint(&path, root, &calls);
        noted.loss = match now {
            // It may also have been put back since.
            Some(Fingerprint::Of { .. }) if now == Some(noted.before) => None,
            _ if noted.loss.is_some() => noted.loss,
            None if Stat::at(&path).is_err() => Some(Loss::Deleted),
            Some(Fingerprint::TooLarge) => Some(Loss::MayHaveChanged),
            _ if path.is_dir() && entries(now) < entries(Some(noted.before)) => Some(Loss::Thinned),
            _ => Some(Loss::Changed),
        };
    }
    state.uncaptured.retain(|noted| goes_on || noted.loss.is_some());
    Ok(())
}

/// Not the system's, and not the agent's own scratch.
pub fn is_persons_own(path: &Path, stat: Stat, calls: &CallTimes) -> bool {
    let is_system = SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder));
    let is_temporary = path.ancestors().any(is_temporary_folder);
    !is_temporary_folder(path) && if is_temporary { !calls.has_made(stat) } else { !is_system }
}

fn existing(target: &Target, lane: &Lane) -> Vec<LanePath> {
    let (fixed, _) = target.fixed_part();
    if target.action == Action::MakeFolder
        || (target.action == Action::Write && fixed.is_dir() && !target.is_glob)
    {
        return Vec::new();
    }
    let paths = target.paths(MAX_MATCHES).unwrap_or_else(|| vec![resolve(&fixed)]);
    paths.iter().map(|path| lane.name(path)).collect()
}

fn is_at_stake(path: &LanePath, lane: &Lane) -> bool {
    let on_disk = path.on_disk(lane.root());
    let is_temporary = || on_disk.parent().is_some_and(is_temporary_folder) && !on_disk.is_dir();
    let is_seen_by_snapshots = match lane.state(path) {
        State::File { .. } | State::Symlink { .. } => true,
        _ if path.is_outside() || lane.is_named_only() => false,
        // What is ignored has an entry of its own if its folder is captured, but nothing in it has.
        State::Skipped(Skip::Ignored) => {
            let has_entry = path.parent().is_none_or(|folder| lane.state(&folder).is_folder());
            (has_entry && !on_disk.is_dir()) || path.is_in_output_folder()
        }
        // The rest of a repository is followed through git.
        State::Skipped(Skip::Git) => !path.to_string().contains(".git/lfs"),
        _ => true,
    };
    !is_seen_by_snapshots && !path.is_by_product() && !is_temporary()
}
