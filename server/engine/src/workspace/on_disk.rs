//! What the disk says about a lane's path now, beyond its state in the newest snapshot.

use std::fs::File;
use std::io::Read;

use jiff::Timestamp;
use turnback_platform::folder::Folder;
use turnback_platform::stat::{HAS_EXECUTABLE_BIT, Kind, Stat};

use super::{Lane, LanePath};
use crate::time;

const DATABASE_HEADER: &[u8; 16] = b"SQLite format 3\0";

/// Of Linux, macOS and Windows.
const PROGRAM_HEADERS: &[&[u8]] = &[b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ\x90\0"];

/// A database is made of whole pages, and the smallest page has this size.
const DATABASE_PAGE: u64 = 512;

impl Lane {
    pub fn stat(&self, path: &LanePath) -> Option<Stat> {
        Stat::at(&path.on_disk(self.root())).ok()
    }

    /// For a folder, or a path that is gone: it was last changed no later than this.
    pub fn last_touched(&self, path: &LanePath) -> Option<Timestamp> {
        let on_disk = path.on_disk(self.root());
        let folder = on_disk.ancestors().find_map(|it| Folder::open_unless_link(it.into()).ok())?;
        folder.changed().ok().map(time::from_system)
    }

    pub fn is_compiled(&self, path: &LanePath) -> bool {
        let is_executable = |stat: Stat| !HAS_EXECUTABLE_BIT || stat.permissions() & 0o111 != 0;
        self.starts_with_any(path, is_executable, PROGRAM_HEADERS)
    }

    pub fn is_database(&self, path: &LanePath) -> bool {
        let has_whole_pages = |stat: Stat| stat.size.is_multiple_of(DATABASE_PAGE);
        self.starts_with_any(path, has_whole_pages, &[DATABASE_HEADER])
    }

    /// Only a file whose stat `fits` is opened.
    fn starts_with_any(&self, path: &LanePath, fits: fn(Stat) -> bool, headers: &[&[u8]]) -> bool {
        let mut start = [0; DATABASE_HEADER.len()];
        let mut read = || File::open(path.on_disk(self.root()))?.read_exact(&mut start);
        self.stat(path).is_some_and(|stat| stat.kind() == Kind::File && fits(stat))
            && read().is_ok()
            && headers.iter().any(|header| start.starts_with(header))
    }
}
