//! Looks before and after a command at what it may harm and no snapshot holds: the paths that it spells
//! out in ignored folders or outside the lane, and the databases in ignored folders.

use std::collections::{BTreeSet, VecDeque};
use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use glob::Pattern;
use turnback_platform::stat::{Kind, Stat};

use crate::actions::Project;
use crate::error::Result;
use crate::shell::{Action, Reach, Target};
use crate::store::{Moment, Store};
use crate::timeline::{AS_IN_A_SHELL, Checkpoint, Fingerprint, Loss, SessionId, Uncaptured};
use crate::workspace::{Lane, LanePath, LaneRow, Skip, State, resolve, unspell};

/// How many of the paths that one glob matches are followed one by one. Past that, their folder is.
const MAX_MATCHES: usize = 20;

/// How many entries of a folder are looked at while the agent waits.
const MAX_ENTRIES: usize = 2_000;

/// For a command that has not yet run.
pub fn note(
    project: &Project,
    store: &Store,
    lane: &Lane,
    call: &Checkpoint,
    reach: &Reach,
) -> Result<Vec<Uncaptured>> {
    let named = reach.targets.iter().flat_map(|target| existing(target, lane));
    let mut paths: BTreeSet<_> = named.filter(|path| is_at_stake(path, lane)).collect();
    if reach.builds() {
        let private = project.home.root();
        let mut known = project.sightings.hidden_databases.lock();
        let (run, databases) =
            known.entry(lane.id).or_insert_with(|| (call.run, hidden_databases(lane, private)));
        if *run != call.run {
            (*run, *databases) = (call.run, hidden_databases(lane, private));
        }
        paths.extend(databases.iter().cloned());
    }
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let own = CallTimes::of(store, call.session)?;
    let noted = paths.into_iter().filter_map(|path| {
        let before = fingerprint(&path.on_disk(lane.root()), lane.root(), &own)?;
        Some(Uncaptured { path: path.to_string(), before, loss: None })
    });
    Ok(noted.collect())
}

/// Notes in `call` what has become of those paths. The ones that are unharmed are dropped, unless
/// the command `goes_on`.
pub fn compare(store: &Store, call: &mut Checkpoint, goes_on: bool) -> Result<()> {
    let (session, lane) = (call.session, call.lane);
    let Some(state) = call.call.as_mut().filter(|it| !it.uncaptured.is_empty()) else {
        return Ok(());
    };
    let (own, root) = (CallTimes::of(store, session)?, &LaneRow::get(store, lane)?.root);
    for noted in state.uncaptured.iter_mut().filter(|noted| noted.loss.is_none()) {
        let path = unspell(&root.join(&noted.path).to_string_lossy());
        noted.loss = match fingerprint(&path, root, &own) {
            None if Stat::at(&path).is_err() => Some(Loss::Deleted),
            Some(Fingerprint::TooLarge) => Some(Loss::MayHaveChanged),
            now => (now != Some(noted.before)).then_some(Loss::Changed),
        };
    }
    state.uncaptured.retain(|noted| goes_on || noted.loss.is_some());
    Ok(())
}

fn existing(target: &Target, lane: &Lane) -> Vec<LanePath> {
    let (fixed, rest) = target.fixed_part();
    let name = |path: &Path| match target.action {
        Action::Remove if !target.path.ends_with('/') => lane.name(path),
        _ => lane.name(&resolve(path)),
    };
    if target.action == Action::MakeFolder
        || (target.action == Action::Write && fixed.is_dir() && !target.is_glob)
    {
        return Vec::new();
    }
    if !target.is_glob {
        return vec![name(&fixed)];
    }
    let mut matches = vec![fixed.clone()];
    for pattern in rest.split('/').flat_map(|part| Pattern::new(part).or(Pattern::new("*"))) {
        let entries = matches.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let is_match =
            |it: &DirEntry| pattern.matches_with(&it.file_name().to_string_lossy(), AS_IN_A_SHELL);
        matches =
            entries.filter(is_match).take(MAX_MATCHES + 1).map(|entry| entry.path()).collect();
        if matches.len() > MAX_MATCHES {
            return vec![lane.name(&resolve(&fixed))];
        }
    }
    matches.iter().map(|path| name(path)).collect()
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
        State::Skipped(Skip::Git) => !["/hooks", "/info", "/config"]
            .iter()
            .any(|part| path.to_string().contains(&format!(".git{part}"))),
        _ => true,
    };
    !is_seen_by_snapshots && !path.is_by_product() && !is_temporary()
}

fn is_temporary_folder(folder: &Path) -> bool {
    folder == resolve(&std::env::temp_dir()) || folder == resolve(Path::new("/tmp"))
}

/// The shallowest first, as far as [`MAX_ENTRIES`] reaches.
fn hidden_databases(lane: &Lane, private: &Path) -> Vec<LanePath> {
    let may_hold_data = |path: &LanePath| !path.is_by_product() && !path.is_in_output_folder();
    let ignored = lane.states().filter(|(_, state)| *state == State::Skipped(Skip::Ignored));
    let ignored = ignored.map(|(path, _)| path.clone());
    let ignored = ignored
        .filter(|path| may_hold_data(path) && !private.starts_with(path.on_disk(lane.root())));
    let (mut folders, mut databases, mut left): (VecDeque<_>, _, _) =
        (ignored.collect(), Vec::new(), MAX_ENTRIES);
    while let Some(folder) = folders.pop_front().filter(|_| left > 0) {
        left -= 1;
        for entry in std::fs::read_dir(folder.on_disk(lane.root()))
            .into_iter()
            .flatten()
            .flatten()
            .take(left)
        {
            let path = folder.join(entry.file_name().as_encoded_bytes());
            left -= 1;
            match entry.file_type() {
                Ok(kind) if kind.is_dir() && may_hold_data(&path) => folders.push_back(path),
                Ok(kind)
                    if kind.is_file()
                        && path.is_named_like_a_database()
                        && may_hold_data(&path) =>
                {
                    databases.push(path)
                }
                _ => {}
            }
        }
    }
    databases.truncate(MAX_MATCHES);
    databases
}

/// `None` if nothing is there that could be missed.
fn fingerprint(top: &Path, root: &Path, own: &CallTimes) -> Option<Fingerprint> {
    let is_temporary = !top.starts_with(root) && top.ancestors().any(is_temporary_folder);
    let mut paths = vec![top.to_owned()];
    if Stat::at(top).ok()?.kind() == Kind::Folder {
        let walk = ignore::WalkBuilder::new(top).standard_filters(false).build().flatten();
        paths = walk.take(MAX_ENTRIES).map(ignore::DirEntry::into_path).collect();
    }
    // A database's newest rows are in its log.
    let log = PathBuf::from(format!("{}-wal", top.display()));
    let log = Stat::at(&log).ok().filter(|log| log.size > 0);
    let stats = paths.iter().filter_map(|path| Some((path, Stat::at(path).ok()?)));
    // Whatever is new in a folder may stay, and so may what the agent made for itself.
    let counts = |(path, stat): &(&PathBuf, Stat)| {
        stat.kind() != Kind::Special
            && !own.is_in_running_call(stat.born)
            && !((is_temporary || top.starts_with(root)) && own.is_in_a_call(stat.born))
            && !(is_temporary && own.is_in_earlier_call(stat.changed))
            && !LanePath::new(path.strip_prefix(top).unwrap_or(path)).is_by_product()
    };
    let hash = |(path, stat): (&PathBuf, Stat)| {
        let log = log.map(|log| (log.size, log.modified));
        let facts = format!("{:?}", (path, stat.size, stat.modified, stat.mode, log));
        let digest = blake3::hash(facts.as_bytes());
        u64::from_le_bytes(std::array::from_fn(|at| digest.as_bytes()[at]))
    };
    let sum = stats.filter(counts).map(hash).reduce(u64::wrapping_add)?;
    Some(if paths.len() < MAX_ENTRIES { Fingerprint::Of(sum) } else { Fingerprint::TooLarge })
}

/// When a session's calls ran.
struct CallTimes(Vec<(Moment, Moment)>);

impl CallTimes {
    fn of(store: &Store, session: SessionId) -> Result<Self> {
        let sql = "SELECT before, iif(open, ?, after) FROM checkpoints WHERE session = ? AND kind = 'tool' AND live";
        store.rows(sql, (Moment::END, session), |row| Ok((row.get(0)?, row.get(1)?))).map(Self)
    }

    /// The ends of the calls that ran at a file's time.
    fn ends_around(&self, nanoseconds: i64) -> impl Iterator<Item = Moment> {
        let time = Moment::from_system(nanoseconds / 1000);
        self.0.iter().filter(move |(from, to)| (*from..=*to).contains(&time)).map(|(_, to)| *to)
    }

    fn is_in_a_call(&self, nanoseconds: i64) -> bool {
        self.ends_around(nanoseconds).next().is_some()
    }

    fn is_in_running_call(&self, nanoseconds: i64) -> bool {
        self.ends_around(nanoseconds).any(|end| end == Moment::END)
    }

    fn is_in_earlier_call(&self, nanoseconds: i64) -> bool {
        self.ends_around(nanoseconds).any(|end| end != Moment::END)
    }
}
