//! What the file system says of the files that git rewrites when a repository changes.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use turnback_platform::stat::{Stat, nanoseconds};

use super::files;
use crate::workspace::location::shared_folder;
use crate::workspace::references::{FOLLOWED, REMOTES};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stamps {
    pub index: Option<Stat>,
    /// HEAD's log comes first.
    files: Vec<Option<Stat>>,
    /// From the shared folder: those that hold references and objects, the settings and their folders,
    /// and the files of unfinished work.
    #[serde(rename = "folders")]
    paths: Vec<PathBuf>,
    /// When each was last changed. Git writes a file by renaming it into its folder.
    times: Vec<Option<i64>>,
    /// A later change is sure to alter one of them.
    pub are_trusted: bool,
}

impl Stamps {
    pub fn of(git: &Path) -> Self {
        let shared = shared_folder(git);
        let mut paths = reference_folders(&shared);
        paths.extend(["objects", "worktrees", "hooks", "info"].map(PathBuf::from));
        paths.extend(files::settings(&shared).into_iter().map(PathBuf::from));
        let own = git.strip_prefix(&shared).unwrap_or(git);
        paths.extend(files::of_unfinished_work(git).iter().map(|name| own.join(name)));
        Self { paths, ..Self::default() }.again(git)
    }

    /// Of the same paths. A new one shows in the time of its folder.
    pub fn again(&self, git: &Path) -> Self {
        let (shared, now) = (shared_folder(git), SystemTime::now());
        let stat = |path: PathBuf| Stat::of_target(&path).ok();
        let own = ["logs/HEAD", "HEAD", "reftable/tables.list"].into_iter();
        let common = ["logs/refs/stash", "packed-refs", "reftable/tables.list", "objects"];
        let files = own.map(|name| git.join(name)).chain(common.map(|name| shared.join(name)));
        let time = |path| {
            let metadata = fs::symlink_metadata(shared.join(path)).ok()?;
            // A hook is switched on and off by its mode, which moves only its ctime.
            match metadata.is_file() {
                true => Stat::at(&shared.join(path)).ok().map(|stat| stat.changed),
                false => metadata.modified().ok().map(nanoseconds),
            }
        };
        let times: Vec<_> = self.paths.iter().map(time).collect();
        let is_fresh = |&changed: &i64| Stat { changed, ..Stat::default() }.is_fresh_at(now);
        Self {
            index: stat(git.join("index")),
            files: files.map(stat).collect(),
            paths: self.paths.clone(),
            are_trusted: !times.iter().flatten().any(is_fresh),
            times,
        }
    }

    /// Whether HEAD's log has changed.
    pub fn has_logged_since(&self, earlier: &Self) -> bool {
        self.files.first() != earlier.files.first()
    }
}

fn reference_folders(shared: &Path) -> Vec<PathBuf> {
    let tops = FOLLOWED.into_iter().chain([REMOTES]).map(PathBuf::from);
    let (mut folders, mut next) = (Vec::from_iter(tops), 0);
    while let Some(folder) = folders.get(next).cloned() {
        let entries = fs::read_dir(shared.join(&folder)).into_iter().flatten().flatten();
        let inner = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let inner = inner.filter_map(|entry| entry.file_name().into_string().ok());
        folders.extend(inner.map(|name| folder.join(name)));
        next += 1;
    }
    folders
}
