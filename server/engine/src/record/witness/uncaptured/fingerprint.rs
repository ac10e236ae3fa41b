//! Sums up what a file or a folder holds, by names, sizes and times.

use std::path::{Path, PathBuf};

use turnback_platform::stat::{Kind, Stat};

use crate::error::Result;
use crate::store::{Clock, Moment, Store};
use crate::time;
use crate::timeline::{Fingerprint, SessionId};
use crate::workspace::{LanePath, resolve};

/// How many entries of a folder are looked at while the agent waits.
const MAX_ENTRIES: usize = 2_000;

/// `None` if nothing is there that could be missed. `root` is the lane's folder.
pub fn fingerprint(top: &Path, root: &Path, calls: &CallTimes) -> Option<Fingerprint> {
    let is_inside = top.starts_with(root);
    let is_temporary = !is_inside && top.ancestors().any(is_temporary_folder);
    let paths = match Stat::at(top).ok()?.kind() {
        Kind::Folder => contents(top, is_inside),
        _ => vec![top.to_owned()],
    };
    // A database's newest rows are in its log.
    let log = PathBuf::from(format!("{}-wal", top.display()));
    let log = Stat::at(&log).ok().filter(|log| log.size > 0).map(|log| (log.size, log.modified));
    let stats = paths.iter().filter_map(|path| Some((path, Stat::at(path).ok()?)));
    // Whatever is new in a folder may stay, and so may what the agent made for itself.
    let counts = |(_, stat): &(&PathBuf, Stat)| {
        let is_scratch = ((is_temporary || is_inside) && calls.is_in_a_call(stat.born))
            || (is_temporary && calls.is_in_earlier_call(stat.changed));
        !(stat.kind() == Kind::Special || calls.is_in_running_call(stat.born) || is_scratch)
    };
    let hash = |(path, stat): (&PathBuf, Stat)| {
        let facts = format!("{:?}", (path, stat.size, stat.modified, stat.mode, log));
        let digest = blake3::hash(facts.as_bytes());
        u64::from_le_bytes(std::array::from_fn(|at| digest.as_bytes()[at]))
    };
    let hashes: Vec<_> = stats.filter(counts).map(hash).collect();
    let (entries, sum) = (hashes.len(), hashes.into_iter().reduce(u64::wrapping_add)?);
    let is_whole = paths.len() < MAX_ENTRIES;
    Some(if is_whole { Fingerprint::Of { entries, sum } } else { Fingerprint::TooLarge })
}

/// The folder and what matters in it. The databases in a lane are watched one by one.
fn contents(top: &Path, is_inside: bool) -> Vec<PathBuf> {
    let folder = top.to_owned();
    let matters = move |entry: &ignore::DirEntry| {
        let path = LanePath::new(entry.path().strip_prefix(&folder).unwrap_or(entry.path()));
        let is_database =
            path.without_database_part().as_ref().unwrap_or(&path).is_named_like_a_database();
        // Merely looking at a repository rewrites its index.
        let is_branch = path.name() == b".git" || path.to_string().contains(".git/refs");
        !(path.is_by_product() || (is_inside && is_database) || (path.is_in_git() && !is_branch))
    };
    let walk = ignore::WalkBuilder::new(top).standard_filters(false).filter_entry(matters).build();
    walk.flatten().take(MAX_ENTRIES).map(ignore::DirEntry::into_path).collect()
}

pub fn is_temporary_folder(folder: &Path) -> bool {
    folder == resolve(&std::env::temp_dir()) || folder == resolve(Path::new("/tmp"))
}

/// When a session's calls ran.
pub struct CallTimes<'a> {
    clock: &'a Clock,
    spans: Vec<(Moment, Moment)>,
}

impl<'a> CallTimes<'a> {
    pub fn of(store: &Store, clock: &'a Clock, session: SessionId) -> Result<Self> {
        let sql = "SELECT before, iif(open, ?, after) FROM checkpoints WHERE session = ? AND kind = 'tool' AND live";
        let spans = store.rows(sql, (Moment::END, session), |row| row.try_into())?;
        Ok(Self { clock, spans })
    }

    /// The ends of the calls that ran at a file's time.
    fn ends_around(&self, nanoseconds: i64) -> impl Iterator<Item = Moment> {
        let moment = self.clock.moment_at(time::from_system(nanoseconds));
        let around = self.spans.iter().filter(move |(from, to)| (*from..=*to).contains(&moment));
        around.map(|(_, to)| *to)
    }

    /// Whether the file was made, or last written, by one of them.
    pub fn has_made(&self, stat: Stat) -> bool {
        self.is_in_a_call(stat.born) || self.is_in_earlier_call(stat.changed)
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
