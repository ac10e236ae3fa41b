//! What connected editors have open: folders to keep them told about, and unsaved files.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::Engine;
use crate::record::witness::{ReportedSave, Typing, record_saves};
use crate::workspace::resolve;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ClientId(pub u64);

type Notify = Box<dyn Fn() + Send>;

#[derive(Default)]
pub struct Editors(Mutex<HashMap<ClientId, Editor>>);

#[derive(Default)]
struct Editor {
    /// By the folder that the client gave: its project's store, and how to tell it of changes.
    folders: HashMap<String, (PathBuf, Notify)>,
    /// By their paths as the editor spells them.
    unsaved: HashMap<PathBuf, Typing>,
}

impl Editors {
    pub fn subscribe(&self, client: ClientId, folder: String, store: &Path, notify: Notify) {
        self.0.lock().entry(client).or_default().folders.insert(folder, (store.to_owned(), notify));
    }

    pub fn leave(&self, client: ClientId) {
        self.0.lock().remove(&client);
    }

    pub fn follow(&self, store: &Path) -> bool {
        self.0
            .lock()
            .values()
            .flat_map(|editor| editor.folders.values())
            .any(|(theirs, _)| theirs == store)
    }

    pub fn announce(&self, store: &Path) {
        let editors = self.0.lock();
        let folders = editors.values().flat_map(|editor| editor.folders.values());
        folders.filter(|(theirs, _)| theirs == store).for_each(|(_, notify)| notify());
    }

    /// Returns the unsaved edits that the file had.
    pub fn mark_saved(&self, client: ClientId, file: &Path) -> Option<Typing> {
        self.0.lock().entry(client).or_default().unsaved.remove(file)
    }

    /// Returns whether that is news.
    fn mark_unsaved(&self, client: ClientId, file: &Path) -> bool {
        let mut editors = self.0.lock();
        let unsaved = &mut editors.entry(client).or_default().unsaved;
        !unsaved.contains_key(file)
            && unsaved.insert(file.to_owned(), Typing::begin(resolve(file))).is_none()
    }

    /// The clients that have unsaved edits in a file, which is named as they spell it.
    pub fn with_unsaved(&self, file: &Path) -> Vec<ClientId> {
        let editors = self.0.lock();
        let editing = editors.iter().filter(|(_, editor)| editor.unsaved.contains_key(file));
        editing.map(|(client, _)| *client).collect()
    }

    /// The editors' own paths of the unsaved files for whose real path `is_wanted` holds.
    pub fn unsaved(&self, is_wanted: impl Fn(&Path) -> bool) -> BTreeSet<PathBuf> {
        let editors = self.0.lock();
        let unsaved = editors.values().flat_map(|editor| &editor.unsaved);
        unsaved
            .filter(|(_, typing)| is_wanted(&typing.file))
            .map(|(file, _)| file.clone())
            .collect()
    }
}

impl Engine {
    /// The person has typed in a file. What a running call has done to it so far is the call's.
    pub fn note_edit(&self, client: ClientId, file: &Path) {
        if self.editors.mark_unsaved(client, file) {
            self.report(resolve(file), None);
        }
    }

    /// The time and the content are taken now, since the worker may be busy for long.
    pub fn note_save(&self, client: ClientId, file: &Path, text: Option<String>) {
        let typing = self.editors.mark_saved(client, file);
        let file = resolve(file);
        let save = ReportedSave::new(&file, text.as_deref(), typing);
        self.report(file, save);
    }

    fn report(&self, file: PathBuf, save: Option<ReportedSave>) {
        for project in self.open_projects().into_iter().filter(|project| project.has_history()) {
            project.sightings.saves.lock().add(file.clone(), save);
            project.submit(record_saves);
        }
    }
}
