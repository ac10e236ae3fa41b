//! Removes content in steps. Whatever has come to be needed since the search began stays.

use std::sync::Arc;

use turnback_protocol::EventType;

use super::garbage::Garbage;
use crate::error::Result;
use crate::progress;
use crate::project::{Project, Worker};
use crate::store::{Removal, Store};
use crate::timeline::{Note, NoteBody, NoteId, NoteStep};
use crate::workspace::LaneRow;

/// Removes what `find` finds, and returns that.
pub fn sweep(
    project: &Arc<Project>,
    find: impl FnOnce(&Store) -> Result<Garbage>,
) -> Result<Garbage> {
    let on_writer = |call: fn(&Store)| {
        project.run(|worker| {
            call(worker.store());
            Ok(())
        })
    };
    on_writer(Store::begin_sparing)?;
    let swept = project.read_stored(find).and_then(|it| remove(project, &it).map(|()| it));
    on_writer(Store::end_sparing).and(swept)
}

fn remove(project: &Arc<Project>, Garbage { unused, old, old_until, .. }: &Garbage) -> Result<()> {
    crate::testing::gate("sweep");
    progress::stage("Removing content")?;
    let mut note = None;
    if let Some(until) = old_until {
        let (count, until) = (old.ids.len(), until.timestamp().strftime("%F"));
        let summary = format!("Removed old file versions for space: {count}, up to {until}");
        note = Some(project.run(|worker| tell(worker, NoteStep::Removed, &summary))?);
    }
    let ids = project.read_stored(|store| store.in_order_of_removal(&(&unused.ids | &old.ids)))?;
    project.in_steps(ids, |worker, id| {
        // A note has said how many versions go, so all of them must.
        if note.is_none() {
            progress::check()?;
        }
        let store = worker.store();
        if store.remove_unless_spared(id)?
            && let Some(note) = note.filter(|_| old.ids.contains(&id))
        {
            store.note_removal(id, note.0, Removal::ForSpace)?;
            // The note's signature covers its removals, and this has it signed again.
            store.execute("UPDATE notes SET at = at WHERE id = ?", [note])?;
        }
        Ok(())
    })?;
    project.run(|worker| worker.store().remove_unused_reflinks())?;
    project.uncopied.lock().copied_bytes = 0;
    project.editors.announce(&project.store);
    Ok(())
}

/// Adds an event, in the project's first lane.
pub fn tell(worker: &mut Worker, step: NoteStep, summary: &str) -> Result<NoteId> {
    let (now, store) = (worker.tick(), worker.store());
    let lane = LaneRow::find_or_add(store, &worker.project.root)?;
    let note = Note::new(EventType::Cleanup, step, lane, summary, now);
    Ok(note.insert(store, &NoteBody::default())?.id)
}
