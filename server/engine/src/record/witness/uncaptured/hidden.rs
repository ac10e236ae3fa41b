//! Finds the data that lies in a lane's ignored folders, as far as that is quickly done.

use std::collections::VecDeque;
use std::path::Path;

use crate::workspace::{Lane, LanePath, Skip, State};

/// How many entries are listed in all, the shallowest first.
const MAX_ENTRIES: usize = 2_000;

/// How many entries the folders that are watched as a whole may have together.
const MAX_WATCHED_ENTRIES: usize = 500;

const MAX_DATABASES: usize = 20;

/// Running programs and package managers keep their own files in these.
const BUSY_FOLDERS: &[&str] = &["bin", "cache", "log", "logs", "temp", "tmp", "var", "vendor"];

#[derive(Clone, Default)]
pub struct HiddenData {
    pub databases: Vec<LanePath>,
    /// The ignored folders that are small enough to look at around every script.
    pub folders: Vec<LanePath>,
}

impl HiddenData {
    /// `private` is Turnback's own folder.
    pub fn find(lane: &Lane, private: &Path) -> Self {
        let ignored = lane.states().filter(|(_, state)| *state == State::Skipped(Skip::Ignored));
        let ignored = ignored.map(|(path, _)| path).filter(|path| !path.is_made_again());
        let tops = ignored.take(MAX_ENTRIES).filter(|top| {
            let on_disk = top.on_disk(lane.root());
            !private.starts_with(&on_disk) && !on_disk.is_symlink() && on_disk.is_dir()
        });
        // Each with the number of entries that have been seen in it.
        let mut tops: Vec<_> = tops.map(|top| (0, top.clone())).collect();
        let mut pending: VecDeque<_> =
            tops.iter().map(|(_, top)| top.clone()).enumerate().collect();
        let (mut found, mut left) = (Self::default(), MAX_ENTRIES);
        while let Some((top, folder)) = pending.pop_front() {
            let entries = std::fs::read_dir(folder.on_disk(lane.root())).into_iter().flatten();
            for entry in entries.flatten().take(left.min(MAX_WATCHED_ENTRIES + 1)) {
                let path = folder.join(entry.file_name().as_encoded_bytes());
                (left, tops[top].0) = (left - 1, tops[top].0 + 1);
                match entry.file_type() {
                    _ if path.is_made_again() || path.is_in_git() => {}
                    Ok(kind) if kind.is_dir() => pending.push_back((top, path)),
                    _ if path.is_named_like_a_database() => found.databases.push(path),
                    _ => {}
                }
            }
            if left == 0 {
                let unfinished = pending.drain(..).map(|(top, _)| top).chain([top]);
                unfinished.for_each(|top| tops[top].0 = MAX_ENTRIES);
            }
        }
        found.databases.truncate(MAX_DATABASES);
        tops.retain(|(_, top)| !is_busy(top));
        tops.sort();
        let mut total = 0;
        let fitting = tops.into_iter().take_while(|(entries, _)| {
            total += entries + 1;
            total <= MAX_WATCHED_ENTRIES
        });
        found.folders = fitting.map(|(_, top)| top).collect();
        found
    }
}

/// Hidden folders hold the state of editors and agents.
fn is_busy(folder: &LanePath) -> bool {
    folder.name().starts_with(b".") || BUSY_FOLDERS.iter().any(|it| it.as_bytes() == folder.name())
}
