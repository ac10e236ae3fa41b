//! What connected editors have open: folders to keep them told about, and unsaved files.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use parking_lot::Mutex;
use turnback_platform::stat::Stat;

use crate::store::ObjectId;
use crate::time;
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
        let editors = self.0.lock();
        editors.values().flat_map(|editor| editor.folders.values()).any(|(it, _)| it == store)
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
    pub fn mark_unsaved(&self, client: ClientId, file: &Path) -> bool {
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
        unsaved.filter(|(_, it)| is_wanted(&it.file)).map(|(file, _)| file.clone()).collect()
    }
}

/// A file with unsaved edits.
pub struct Typing {
    /// Its real path.
    pub file: PathBuf,
    pub since: Timestamp,
    /// What was on disk then.
    pub base: ObjectId,
    pub stat: Option<Stat>,
}

impl Typing {
    fn begin(file: PathBuf) -> Self {
        let (since, base) = (time::now(), ObjectId::of(&content_of(&file)));
        Self { since, base, stat: Stat::at(&file).ok(), file }
    }
}

/// Empty for what is no file, or cannot be read.
pub fn content_of(file: &Path) -> Vec<u8> {
    file.is_file().then(|| std::fs::read(file).ok()).flatten().unwrap_or_default()
}
