//! How far a journal's steps have come, so that recovery can tell its own writes from others'.
//!
//! A line is added just before each step, and outlives a killed process without a sync. The file is
//! synced once for every [`GROUP`] steps, so a power cut loses at most that many lines.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use turnback_platform::stat::Stat;
use turnback_platform::{file, host};

use crate::store::Store;

/// How many steps have their files open at once, and synced together.
pub const GROUP: usize = 64;

/// What a step leaves at its path, beyond what its state says.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Mark {
    /// A file or symlink with this modification time. Whoever writes it again gives it another.
    Modified(i64),
    /// A folder or nothing, or it is no longer known.
    None,
}

/// The first line.
#[derive(Serialize, Deserialize)]
struct Header {
    journal: String,
    boot: String,
    root: Option<(u64, i64)>,
}

pub struct Progress {
    file: File,
    steps: usize,
}

impl Progress {
    /// Takes the place of the last journal's. `journal` is a name that no other has.
    pub fn begin(store: &Store, root: &Path, journal: &str, steps: usize) -> io::Result<Self> {
        let mut progress = Self { file: File::create(path(store))?, steps: 0 };
        let header = Header { journal: journal.into(), boot: host::boot(), root: identity(root) };
        progress.add(&header)?;
        // With no record, all steps may have been taken. For one group, a power cut tells no more.
        if steps > GROUP {
            progress.sync()?;
        }
        Ok(progress)
    }

    /// The next step is about to be taken.
    pub fn reach(&mut self, mark: Mark) -> io::Result<()> {
        self.add(&mark)?;
        self.steps += 1;
        if self.steps.is_multiple_of(GROUP) { self.sync() } else { Ok(()) }
    }

    fn sync(&self) -> io::Result<()> {
        crate::testing::tally("flush");
        file::sync(&self.file)
    }

    /// A mark for each step that may have been taken. `None` if no record of this journal is kept.
    pub fn read(store: &Store, root: &Path, journal: &str) -> Option<Vec<Mark>> {
        let bytes = fs::read(path(store)).ok()?;
        let mut lines = bytes.split(|&byte| byte == b'\n');
        let header: Header = serde_json::from_slice(lines.next()?).ok()?;
        if header.journal != journal {
            return None;
        }
        let mut marks: Vec<_> = lines.map_while(|line| serde_json::from_slice(line).ok()).collect();
        // A copy of the folder, as from a backup, has times of its own.
        if header.root != identity(root) {
            marks.fill(Mark::None);
        }
        if header.boot != host::boot() {
            marks.resize((marks.len() / GROUP + 1) * GROUP, Mark::None);
        }
        Some(marks)
    }

    fn add(&mut self, line: &impl Serialize) -> io::Result<()> {
        self.file.write_all((serde_json::to_string(line)? + "\n").as_bytes())
    }
}

impl Mark {
    pub fn fits(self, found: Option<Stat>) -> bool {
        match self {
            Self::Modified(time) => found.is_some_and(|stat| stat.modified == time),
            Self::None => true,
        }
    }
}

fn path(store: &Store) -> PathBuf {
    store.path().with_file_name("journal.progress")
}

fn identity(root: &Path) -> Option<(u64, i64)> {
    Stat::of_target(root).ok().map(|stat| stat.identity())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_a_restart_of_the_system_the_steps_since_the_last_sync_may_have_been_taken() {
        let folder = tempfile::tempdir().unwrap();
        let (root, store) = (folder.path(), Store::open(&folder.path().join("store")).unwrap());
        let mut progress = Progress::begin(&store, root, "one", 2 * GROUP).unwrap();
        (0..=GROUP).for_each(|_| progress.reach(Mark::Modified(7)).unwrap());
        assert_eq!(Progress::read(&store, root, "one").unwrap(), [Mark::Modified(7); GROUP + 1]);
        assert_eq!(Progress::read(&store, root, "other"), None);

        let text = fs::read_to_string(path(&store)).unwrap();
        fs::write(path(&store), text.replace(r#""boot":""#, r#""boot":"earlier "#) + "{\"Mod")
            .unwrap();

        let marks = Progress::read(&store, root, "one").unwrap();
        assert_eq!(marks[..=GROUP], [Mark::Modified(7); GROUP + 1]);
        assert_eq!(marks[GROUP + 1..], [Mark::None; GROUP - 1]);
    }
}
