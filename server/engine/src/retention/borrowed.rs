//! Lets go of the packs that git no longer has, which would otherwise take room and keep secrets,
//! and of those that are no longer read-only.
//!
//! What was borrowed from them is borrowed from git's new packs, or else becomes the store's own.

use std::path::PathBuf;
use std::sync::Arc;

use turnback_platform::stat::Stat;

use crate::error::{Context, Result};
use crate::project::{Errand, Project};
use crate::store::{Object, ObjectId, Packs, Store};
use crate::workspace::{LaneRow, Repository};

const OBJECTS_AT_ONCE: usize = 256;

pub const ERRAND: Errand =
    Errand { is_due: |worker| Ok(!linked(worker.store(), false).is_empty()), run: release_packs };

pub fn release_packs(project: &Arc<Project>) -> Result<()> {
    let _lock = project.flow_lock.lock();
    if project.read_stored(|store| Ok(linked(store, false).is_empty()))? {
        return Ok(());
    }
    crate::protect::read_the_rest(project)?;
    for pack in project.read_stored(packs_of_repositories)? {
        // On another disk there is nothing to borrow.
        let _ = Packs::link(&project.store, &pack);
    }
    let (going, staying, borrowed) = project.read_stored(|store| {
        Ok((linked(store, false), linked(store, true), store.all_borrowed()?))
    })?;
    for batch in borrowed.chunks(OBJECTS_AT_ONCE) {
        let (mut old, mut new) = (Packs::open(&going), Packs::open(&staying));
        let mut own = Vec::new();
        for &(id, blob) in batch {
            let is_whole = |content: &Vec<u8>| ObjectId::of(content) == id;
            if old.locate(blob).is_some() && new.read(blob).filter(is_whole).is_none() {
                let content = old.read(blob).filter(is_whole);
                own.extend(content.map(|content| Object::new(id, &content)).transpose()?);
            }
        }
        project.in_steps(own, |worker, object| worker.store().put_object(&object))?;
    }
    for pack in &going {
        Packs::unlink(pack).could_not(|| format!("remove {}", pack.display()))?;
    }
    Ok(())
}

/// Those that may stay, or the others. A pack has a second name while git or a mirror has it too.
fn linked(store: &Store, may_stay: bool) -> Vec<PathBuf> {
    let folder = Packs::folder(store.path());
    let (mut packs, safe) = (Packs::list(&folder), Packs::list_safe(&folder));
    let is_shared = |pack: &PathBuf| Stat::at(pack).is_ok_and(|stat| stat.linked);
    packs.retain(|pack| may_stay == (safe.contains(pack) && is_shared(pack)));
    packs
}

fn packs_of_repositories(store: &Store) -> Result<Vec<PathBuf>> {
    let mut packs = Vec::new();
    for lane in LaneRow::all(store)? {
        let repositories = Repository::stored(store, lane.id)?;
        let originals = repositories.iter().filter_map(|it| it.original(&lane.root));
        packs.extend(originals.flat_map(|it| Packs::list_safe(&it.folder.join("objects/pack"))));
    }
    Ok(packs)
}
