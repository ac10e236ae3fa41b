//! Why the files of an ignored folder are not protected.

use std::fmt;
use std::path::Path;

use super::LanePath;

/// The data folders of PostgreSQL, MySQL and MongoDB.
pub const SERVER_MARKERS: [&str; 3] = ["PG_VERSION", "ibdata1", "WiredTiger"];

/// In one ignored folder. Each takes memory, and time in every scan.
const MAX_PATHS: usize = 150_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unprotected {
    Excluded,
    Cache,
    Output,
    SwitchedOff,
    /// Its files fit together only as the server leaves them, so some of them must never go back alone.
    ServerData,
    Crowded,
}

/// Lists no more than it must, and no caches.
pub fn holds_too_much(on_disk: &Path, folder: &LanePath) -> bool {
    let (top, folder) = (on_disk.to_owned(), folder.clone());
    let counts = move |entry: &ignore::DirEntry| {
        let below = LanePath::new(entry.path().strip_prefix(&top).unwrap_or(entry.path()));
        !entry.file_type().is_some_and(|kind| kind.is_dir())
            || !(below.is_in_git() || folder.join(below.as_bytes()).is_by_product())
    };
    let mut walk = ignore::WalkBuilder::new(on_disk);
    walk.standard_filters(false).filter_entry(counts).build().nth(MAX_PATHS).is_some()
}

impl fmt::Display for Unprotected {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Excluded => "`capture.exclude` names it",
            Self::Cache => "a cache, which its tool fills again",
            Self::Output => "a build's output. Add it to `capture.include` if it holds more",
            Self::SwitchedOff => {
                "`capture.max-protected-bytes` or `capture.max-ignored-file-bytes` is 0"
            }
            Self::ServerData => "a database server's own files. Back them up with its tools",
            Self::Crowded => "it holds over 150,000 paths. Add what matters to `capture.include`",
        })
    }
}
