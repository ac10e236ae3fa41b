//! Owners, groups and extended attributes. Few files have their own, so a state only has a number.

use std::path::Path;

use rayon::prelude::*;
use turnback_platform::folder::Folder;
use turnback_platform::{Attributes, attributes};

use super::index::Updates;
use super::state::PERMISSION_BITS;
use super::{LanePath, State};
use crate::error::Result;
use crate::store::{Packed, Store};

/// Reading fewer takes no longer than waking other threads to share them.
const SHARED_PATHS: usize = 256;

/// Gives each state the number of what its path has on disk.
pub fn add(store: &Store, root: &Path, updates: &mut Updates) -> Result<()> {
    let entries = updates.iter_mut().filter_map(|(path, entry)| Some((path, entry.as_mut()?)));
    let entries: Vec<_> = entries.filter(|(_, it)| it.state.permissions().is_some()).collect();
    let read = |(path, _): &(&LanePath, _)| attributes::read(&path.on_disk(root)).map(Box::new);
    let found: Vec<_> = match entries.len() {
        ..SHARED_PATHS => entries.iter().map(read).collect(),
        _ => entries.par_iter().map(read).collect(),
    };
    let mut last = (None, 0);
    for ((_, entry), found) in entries.into_iter().zip(found) {
        if found != last.0 {
            let number = found.as_deref().map_or(Ok(0), |found| number_of(store, found))?;
            last = (found, number);
        }
        entry.state = entry.state.with_attributes(last.1);
    }
    Ok(())
}

/// Those that may have attributes of their own.
pub fn unusual(root: &Path, paths: &[LanePath]) -> Vec<LanePath> {
    let in_one_folder = |paths: &[LanePath]| -> Vec<_> {
        let folder = Folder::open(paths[0].parent().unwrap_or_default().on_disk(root)).ok();
        let is_usual = |path: &LanePath| {
            !path.is_outside()
                && folder.as_ref().is_some_and(|it| attributes::are_usual(it, path.name()))
        };
        paths.iter().filter(|path| !is_usual(path)).cloned().collect()
    };
    let folders: Vec<_> = paths.chunk_by(|one, next| one.parent() == next.parent()).collect();
    folders.into_par_iter().flat_map_iter(in_one_folder).collect()
}

/// `None` for the usual ones.
pub fn of(store: &Store, state: State) -> Result<Option<Attributes>> {
    let sql = "SELECT attributes FROM attributes WHERE id = ?";
    store.row(sql, [state.attributes()], |row| row.get(0).map(|Packed(found)| found))
}

/// Past the million that a mode has room for, new ones count as usual.
fn number_of(store: &Store, found: &Attributes) -> Result<u32> {
    store.execute("INSERT OR IGNORE INTO attributes (attributes) VALUES (?)", [Packed(found)])?;
    let id: u32 = store.value("SELECT id FROM attributes WHERE attributes = ?", [Packed(found)])?;
    Ok(if id.leading_zeros() >= PERMISSION_BITS { id } else { 0 })
}
