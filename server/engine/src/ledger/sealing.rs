//! Makes events of what has been written, and signs them.

use rusqlite::params;
use turnback_protocol::EventType;

use super::digest::digest;
use super::sources::Derived;
use super::{Event, Ledger, Source};
use crate::error::Result;
use crate::store::Store;
use crate::timeline::{Checkpoint, repository};

const BATCH: usize = 256;

pub fn has_pending(store: &Store) -> Result<bool> {
    store.value("SELECT EXISTS (SELECT 1 FROM unsealed)", [])
}

/// How many sources wait for [`seal`].
pub fn pending(store: &Store) -> Result<u32> {
    store.value("SELECT count(*) FROM unsealed", [])
}

/// Works until nothing is left or `go_on` says no, and returns whether something is left.
/// `derive` may add the notes that follow from a source.
pub fn seal(
    store: &Store,
    ledger: &mut Ledger,
    mut derive: impl FnMut(Source),
    go_on: impl Fn() -> bool,
) -> Result<bool> {
    loop {
        let sources =
            store.rows("SELECT source, key FROM unsealed LIMIT ?", [BATCH], Source::read)?;
        if sources.is_empty() {
            return Ok(false);
        }
        for source in sources {
            derive(source);
            seal_one(store, ledger, source)?;
            store.execute("DELETE FROM unsealed WHERE source = ? AND key = ?", source.stored())?;
            if !go_on() {
                return Ok(true);
            }
        }
    }
}

fn seal_one(store: &Store, ledger: &mut Ledger, source: Source) -> Result<()> {
    let (mut derived, stored) = (Derived::of(store, source)?, Event::of(store, source)?);
    let id = stored.as_ref().map(|stored| stored.id);
    derived.iter_mut().for_each(|derived| derived.event.id = id.unwrap_or_default());
    if let Some(id) = id {
        let sql = "SELECT EXISTS (SELECT 1 FROM events JOIN ledger ON number = entry WHERE id = ? AND digest = ?)";
        if derived.as_ref().map(|derived| &derived.event) == stored.as_ref()
            && store.value(sql, params![id, digest(store, id, source)?])?
        {
            return Ok(());
        }
        store.execute("DELETE FROM events WHERE id = ?", [id])?;
        store.execute("DELETE FROM event_paths WHERE event = ?", [id])?;
    }
    let Some(Derived { mut event, mut paths }) = derived else {
        return id.map_or(Ok(()), |id| ledger.append(store, id, None));
    };
    event.insert(store, ledger.next_number())?;
    if let Some(commit) = event.checkpoint.filter(|_| event.kind == EventType::Commit)
        && let Some(git) = repository(store)?
    {
        paths.extend(Checkpoint::get(store, commit)?.committed(&git).into_keys());
    }
    let sql = "INSERT OR IGNORE INTO event_paths (event, path) VALUES (?, ?)";
    paths.iter().try_for_each(|path| store.execute(sql, (event.id, path)))?;
    ledger.append(store, event.id, Some(&digest(store, event.id, source)?))
}
