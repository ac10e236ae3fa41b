//! Files that a first snapshot has only noted, and the ways to their content as it was then.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;
use turnback_platform::file;

use super::index::Entry;
use super::{LanePath, Skip, State};
use crate::error::Result;
use crate::store::{BlobId, Object, ObjectId, Packs};

/// How many files a thread reads with the packs open, or copies into one file.
const FILES_AT_ONCE: usize = 64;
const COPIES_IN_ONE_FILE: usize = 1024;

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

/// Has what unread files held, in case they change before they are read. But for the linked packs,
/// it lasts only as long as the daemon.
pub struct Standby {
    store: PathBuf,
    /// Those that could not be linked.
    packs: Mutex<Vec<Packs>>,
    /// Each in a file without a name, with its place there.
    copies: Mutex<HashMap<LanePath, (Arc<File>, u64)>>,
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
        Self { store: store.into(), packs: Mutex::default(), copies: Mutex::default() }
    }

    /// Links packs beside the store, or holds them open where that is another disk.
    pub(super) fn keep_packs<'a>(&self, packs: impl IntoIterator<Item = &'a PathBuf>) {
        let unlinked = packs.into_iter().filter(|pack| Packs::link(&self.store, pack).is_err());
        self.packs.lock().push(Packs::open(unlinked));
    }

    /// For when nothing is unread any more.
    pub fn let_go(&self) {
        self.packs.lock().clear();
        *self.copies.lock() = HashMap::new();
    }

    pub(super) fn has_copy(&self, path: &LanePath) -> bool {
        self.copies.lock().contains_key(path)
    }

    /// Several times quicker than storing them, since nothing is hashed, compressed or synced.
    pub fn copy(
        &self,
        files: &[UnreadFile],
        may_go_on: impl Fn() -> bool + Sync,
    ) -> io::Result<()> {
        let folder = self.store.parent().unwrap_or(&self.store);
        files.par_chunks(COPIES_IN_ONE_FILE).try_for_each(|files| {
            let (copies, mut places) = (Arc::new(tempfile::tempfile_in(folder)?), Vec::new());
            let (mut end, mut at) = (&*copies, 0);
            for file in files.iter().take_while(|_| may_go_on()) {
                if file.read_with(|from| io::copy(&mut from.take(file.bytes()), &mut end))
                    == Some(file.bytes())
                {
                    places.push((file.path.clone(), (Arc::clone(&copies), at)));
                    at += file.bytes();
                } else {
                    at = end.stream_position()?;
                }
            }
            self.copies.lock().extend(places);
            Ok(())
        })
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
        on_disk.or_else(|| self.copy_of(file)).or_else(|| {
            let blob = file.blob()?;
            self.packs.lock().iter_mut().find_map(|packs| packs.read(blob))
        })
    }

    fn copy_of(&self, unread: &UnreadFile) -> Option<Vec<u8>> {
        let (copies, at) = self.copies.lock().get(&unread.path)?.clone();
        let mut content = vec![0; unread.bytes() as usize];
        (file::read_at(&copies, &mut content, at).ok()? == content.len()).then_some(content)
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
