//! What connected editors have open: folders to keep them told about, and unsaved files.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::{Engine, Worker};
use crate::error::Result;
use crate::store::ObjectId;
use crate::timeline::{Change, Checkpoint, Circumstances, Effect, Owner, Save};
use crate::workspace::{Depth, LaneId, LanePath, State, resolve};

/// How long after the write an editor's report of a save may arrive.
const SAVE_DELAY: std::time::Duration = std::time::Duration::from_secs(3);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ClientId(pub u64);

type Notify = Box<dyn Fn() + Send>;

#[derive(Default)]
pub struct Editors(Mutex<HashMap<ClientId, Editor>>);

#[derive(Default)]
struct Editor {
    /// By the folder that the client gave: its project's store, and how to tell it of changes.
    folders: HashMap<String, (PathBuf, Notify)>,
    /// As the editor spells them, and with symlinks resolved.
    unsaved: HashMap<PathBuf, PathBuf>,
}

impl Editors {
    pub fn subscribe(&self, client: ClientId, folder: String, store: &Path, notify: Notify) {
        self.0.lock().entry(client).or_default().folders.insert(folder, (store.to_owned(), notify));
    }

    pub fn leave(&self, client: ClientId) {
        self.0.lock().remove(&client);
    }

    pub(super) fn follow(&self, store: &Path) -> bool {
        self.0
            .lock()
            .values()
            .flat_map(|editor| editor.folders.values())
            .any(|(theirs, _)| theirs == store)
    }

    pub(super) fn announce(&self, store: &Path) {
        let editors = self.0.lock();
        let folders = editors.values().flat_map(|editor| editor.folders.values());
        folders.filter(|(theirs, _)| theirs == store).for_each(|(_, notify)| notify());
    }

    /// Returns whether the file had unsaved edits.
    pub fn mark_saved(&self, client: ClientId, file: &Path) -> bool {
        self.0.lock().entry(client).or_default().unsaved.remove(file).is_some()
    }

    /// Returns whether that is news.
    fn mark_unsaved(&self, client: ClientId, file: &Path) -> bool {
        let mut editors = self.0.lock();
        let unsaved = &mut editors.entry(client).or_default().unsaved;
        !unsaved.contains_key(file) && unsaved.insert(file.to_owned(), resolve(file)).is_none()
    }

    /// The editors' own paths of the unsaved files for whose real path `is_wanted` holds.
    pub(super) fn unsaved(&self, is_wanted: impl Fn(&Path) -> bool) -> BTreeSet<PathBuf> {
        let editors = self.0.lock();
        let unsaved = editors.values().flat_map(|editor| &editor.unsaved);
        unsaved.filter(|(_, real)| is_wanted(real)).map(|(file, _)| file.clone()).collect()
    }
}

impl Engine {
    /// The person has typed in a file. What a running call has done to it so far is the call's.
    pub fn note_edit(&self, client: ClientId, file: &Path) {
        if self.editors.mark_unsaved(client, file) {
            self.in_lanes_of(file, |worker, lane, _| worker.snapshot(lane, Depth::Call).map(drop));
        }
    }

    pub fn note_save(&self, client: ClientId, file: &Path, text: Option<String>) {
        let was_edited = self.editors.mark_saved(client, file);
        self.in_lanes_of(file, move |worker, lane, path| {
            record_save(worker, lane, path, text.as_deref(), was_edited)
        });
    }

    fn in_lanes_of(
        &self,
        file: &Path,
        job: impl Fn(&mut Worker, LaneId, LanePath) -> Result<()> + Clone + Send + 'static,
    ) {
        for project in self.open_projects().into_iter().filter(|project| project.has_history()) {
            let (file, job) = (resolve(file), job.clone());
            project.submit(move |worker| {
                let lanes = worker.lanes_holding(&file);
                lanes.into_iter().try_for_each(|(lane, path)| job(worker, lane, path))
            });
        }
    }
}

fn record_save(
    worker: &mut Worker,
    lane: LaneId,
    path: LanePath,
    text: Option<&str>,
    was_edited: bool,
) -> Result<()> {
    let on_disk = path.on_disk(worker.lane(lane)?.root());
    let content =
        on_disk.is_file().then(|| std::fs::read(on_disk).ok()).flatten().unwrap_or_default();
    // A file in another encoding cannot be compared with the editor's text.
    let saved = str::from_utf8(&content).ok().zip(text);
    let matches = saved.is_none_or(|(disk, text)| {
        disk.trim_start_matches('\u{feff}') == text.trim_start_matches('\u{feff}')
    });
    let circumstances =
        Circumstances { save: Some(Save { path: path.clone(), matches }), ..Default::default() };
    let now = worker.snapshot_with(lane, Depth::Call, Default::default(), &circumstances)?;
    if !(was_edited && matches) {
        return Ok(());
    }
    // Another snapshot may have come between the editor's write and its report.
    let store = worker.store();
    let recent = Change::between(store, lane, now.minus(SAVE_DELAY), now)?;
    let Some(last) = recent.into_iter().rfind(|change| change.path == path) else { return Ok(()) };
    let by_file_tool = match last.checkpoint {
        Some(call) => Checkpoint::get(store, call)?.effect() != Some(&Effect::Unknown),
        None => false,
    };
    let is_the_save =
        matches!(last.after, State::File { content: id, .. } if id == ObjectId::of(&content));
    if is_the_save
        && !by_file_tool
        && matches!(last.owner, Owner::Call | Owner::Uncertain | Owner::Unclaimed)
    {
        Change { owner: Owner::Person, checkpoint: None, sessions: Vec::new(), ..last }
            .save(store)?;
    }
    Ok(())
}
