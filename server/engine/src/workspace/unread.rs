//! Files that a first snapshot has only noted, and the ways to their content as it was then.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rayon::prelude::*;
use turnback_platform::file;

use super::index::Entry;
use super::{LanePath, Skip, State};
use crate::error::Result;
use crate::store::{BlobId, Object, ObjectId, Packs};

/// How many files a thread reads with the packs open.
const FILES_AT_ONCE: usize = 64;

#[derive(Clone)]
pub struct UnreadFile {
    pub path: LanePath,
    pub on_disk: PathBuf,
    pub(super) entry: Entry,
}

/// What an unread file turns out to have held.
pub struct Reading {
    pub(super) file: UnreadFile,
    pub(super) entry: Entry,
    pub(super) object: Option<Object>,
}

/// Keeps git's packs, which have what unread files held, in case those change before they are read.
pub struct Standby {
    store: PathBuf,
    /// Those that could not be linked.
    packs: Mutex<Vec<Packs>>,
}

impl UnreadFile {
    pub fn bytes(&self) -> u64 {
        self.entry.stat.size
    }

    fn blob(&self) -> Option<BlobId> {
        if let State::Unread { blob, .. } = self.entry.state { blob } else { None }
    }

    /// `None` if it has changed, before or meanwhile.
    fn read_with<T>(&self, read: impl FnOnce(&File) -> io::Result<T>) -> Option<T> {
        let opened = file::open(&self.on_disk).ok()?;
        let is_as_noted = || file::stat_of_open(&opened).is_ok_and(|now| now == self.entry.stat);
        is_as_noted().then(|| read(&opened).ok())?.filter(|_| is_as_noted())
    }
}

impl Standby {
    pub fn new(store: &Path) -> Self {
        Self { store: store.into(), packs: Mutex::default() }
    }

    /// Links packs beside the store, or holds them open where that is another disk.
    pub(super) fn keep_packs<'a>(&self, packs: impl IntoIterator<Item = &'a PathBuf>) {
        let unlinked = packs.into_iter().filter(|pack| Packs::link(&self.store, pack).is_err());
        self.packs.lock().push(Packs::open(unlinked));
    }

    /// For when nothing is unread any more.
    pub fn let_go(&self) {
        self.packs.lock().clear();
    }

    pub fn read(&self, files: Vec<UnreadFile>) -> Result<Vec<Reading>> {
        let linked = Packs::list(&Packs::folder(&self.store));
        let read = |files: &[UnreadFile]| -> Vec<_> {
            let mut packs = Packs::open(&linked);
            files.iter().map(|file| self.read_one(file, &mut packs)).collect()
        };
        files.par_chunks(FILES_AT_ONCE).flat_map_iter(read).collect()
    }

    fn read_one(&self, file: &UnreadFile, linked: &mut Packs) -> Result<Reading> {
        let object = match borrow(file, linked) {
            None if let Some(content) = self.content_of(file) => {
                Some(Object::new(ObjectId::of(&content), &content)?)
            }
            borrowed => borrowed,
        };
        let entry = match (&object, file.entry.state) {
            (Some(object), State::Unread { mode, .. }) => {
                Entry { state: State::File { content: object.id, mode }, ..file.entry }
            }
            _ => Entry { state: State::Skipped(Skip::NotCopied), ..file.entry },
        };
        Ok(Reading { file: file.clone(), entry, object })
    }

    fn content_of(&self, file: &UnreadFile) -> Option<Vec<u8>> {
        let on_disk = file.read_with(|mut from| {
            let mut content = vec![0; file.bytes() as usize];
            from.read_exact(&mut content).map(|()| content)
        });
        on_disk.or_else(|| {
            let blob = file.blob()?;
            self.packs.lock().iter_mut().find_map(|packs| packs.read(blob))
        })
    }
}

/// The disk is the truth, so git's version is borrowed only if it is the same, or the only one left.
fn borrow(file: &UnreadFile, linked: &mut Packs) -> Option<Object> {
    let blob = file.blob()?;
    let content = linked.read(blob)?;
    let id = ObjectId::of(&content);
    let on_disk = file.read_with(|from| ObjectId::of_stream(from));
    on_disk.is_none_or(|on_disk| on_disk == id).then(|| Object::borrowed(id, blob, content.len()))
}
