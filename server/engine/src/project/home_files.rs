//! Turnback's own files, held open so that they can be written again if an agent's command deletes them.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use turnback_platform::file;

use crate::error::{Context, Result};
use crate::home::Home;
use crate::store::{Packs, Store};
use crate::timeline::{Checkpoint, Footprint, Matcher};
use crate::workspace::{LanePath, State};

#[derive(Default)]
pub struct HomeFiles(Vec<(PathBuf, File)>);

impl HomeFiles {
    pub fn hold(home: &Home, store: &Path) -> Self {
        let paths = [home.config(), home.signing_key(), home.hook_program(), home.hook_version()];
        let packs = Packs::list(&Packs::folder(store));
        let paths = paths.into_iter().chain(packs.iter().flat_map(|pack| Packs::files(pack)));
        Self(paths.filter_map(|path| Some((path.clone(), file::hold(&path)?))).collect())
    }

    /// Whether a command is running that may have deleted the store. Otherwise the person has.
    pub fn may_be_deleted(&self, store: &Store) -> bool {
        let (path, anywhere) = (LanePath::new(store.path()), Footprint::anywhere());
        let reaches = |call: &Checkpoint| {
            let footprint = call.call.as_ref().and_then(|it| it.footprint.as_ref());
            let matcher = Matcher::new(footprint.unwrap_or(&anywhere));
            matcher.reason(&path, State::Folder { mode: 0 }, State::Absent).is_some()
        };
        let open = Checkpoint::all_open(store).unwrap_or_default();
        open.iter().filter(|call| call.is_running_command()).any(reaches)
    }

    pub fn write_again(&self, store: &Store) -> Result<()> {
        // A pack still has its name in the repository.
        let packs = Packs::folder(store.path());
        let is_lost =
            |(path, held): &&(PathBuf, File)| file::is_deleted(held) || path.starts_with(&packs);
        for (path, held) in self.0.iter().filter(is_lost) {
            write_if_missing(path, held).could_not(|| format!("write {} again", path.display()))?;
        }
        store.write_again()
    }
}

/// What was written again in the middle of an `rm -r` would be deleted in turn.
pub fn let_deletion_finish(folder: &Path) {
    let until = Instant::now() + Duration::from_secs(2);
    while folder.exists() && Instant::now() < until {
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn write_if_missing(path: &Path, mut held: &File) -> io::Result<()> {
    if path.exists() {
        return Ok(());
    }
    let folder = path.parent().unwrap_or(path);
    file::create_private_folders(folder)?;
    let mut copy = tempfile::NamedTempFile::new_in(folder)?;
    held.rewind().and_then(|()| io::copy(&mut held, &mut copy))?;
    copy.as_file().set_permissions(held.metadata()?.permissions())?;
    Ok(copy.into_temp_path().persist(path)?)
}
