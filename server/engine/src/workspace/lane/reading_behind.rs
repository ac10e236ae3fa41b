//! Lets a large first snapshot note its files without reading them, and takes their content in later.
//!
//! An unread file has not changed since, so its content joins the snapshot without making a change.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::SystemTime;

use rayon::prelude::*;

use super::Lane;
use crate::error::Result;
use crate::store::Store;
use crate::workspace::capture::cost;
use crate::workspace::index::{Entry, Updates};
use crate::workspace::unread::Reading;
use crate::workspace::walk::{Found, Kind};
use crate::workspace::{
    LanePath, ProtectedNews, Standby, State, UnreadFile, attributes, git_blobs,
};

/// Storing this much takes about 50 ms, which is not worth putting off.
const QUICK_BYTES: u64 = 16 << 20;

/// Storing a smaller file takes little longer than noting it, so putting it off would double the work.
const TINY_BYTES: u64 = 1 << 10;

/// How much is in memory while it is read, unless one file is larger.
const BATCH_BYTES: u64 = 8 << 20;

impl Lane {
    pub fn standby(&self) -> Arc<Standby> {
        Arc::clone(&self.standby)
    }

    /// The files that are still to be read, in the order of their paths.
    pub fn unread_after(&self, path: &LanePath) -> impl Iterator<Item = UnreadFile> {
        self.index.after(path).filter_map(|(path, entry)| self.as_unread(path, entry))
    }

    /// Those of them that lie in one of `tops`, and whose content is nowhere but in the file.
    pub fn only_on_disk_after(
        &self,
        path: &LanePath,
        tops: &BTreeSet<LanePath>,
    ) -> impl Iterator<Item = UnreadFile> {
        let is_all = tops.contains(&LanePath::ROOT);
        let is_wanted = move |(path, entry): &(&LanePath, &Entry)| {
            matches!(entry.state, State::Unread { blob: None, .. })
                && (is_all || tops.contains(path) || path.ancestors().any(|it| tops.contains(&it)))
        };
        let wanted = self.index.after(path).filter(is_wanted);
        wanted.filter_map(|(path, entry)| self.as_unread(path, entry))
    }

    /// Takes as many as should be read at once.
    pub fn batch_of(files: &mut impl Iterator<Item = UnreadFile>) -> Vec<UnreadFile> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES
            && let Some(file) = files.next()
        {
            bytes += cost(file.bytes());
            batch.push(file);
        }
        batch
    }

    /// Does nothing if the file has been read meanwhile.
    pub fn note_reading(&mut self, store: &Store, reading: Reading) -> Result<()> {
        let Reading { file, entry, object } = reading;
        if self.index.get(&file.path) != Some(&file.entry) {
            return Ok(());
        }
        object.map_or(Ok(()), |object| store.put_object(&object))?;
        self.index.update(store, [(file.path, Some(entry))].into())
    }

    /// Takes out of `found` the files that can be read later, and gives their entries.
    pub(super) fn leave_unread(&self, found: &mut Vec<Found>, room: u64) -> Updates {
        let now = SystemTime::now();
        let can_wait = |it: &Found| {
            it.kind == Kind::File && !it.stat.is_fresh_at(now) && !self.index.is_loose(&it.path)
        };
        if found.iter().filter(|it| can_wait(it)).map(|it| cost(it.stat.size)).sum::<u64>()
            < QUICK_BYTES
        {
            return Updates::new();
        }
        found.par_sort_unstable_by(|one, other| one.path.cmp(&other.path));
        let blobs = git_blobs::of(self.root(), found);
        self.standby.keep_packs(&blobs.packs);

        let is_worth_it = |it: &Found| it.stat.size >= TINY_BYTES;
        let others = found.iter().zip(&blobs.ids);
        let others = others.filter(|(it, blob)| blob.is_none() && can_wait(it) && is_worth_it(it));
        // With too little room, the ordinary reading chooses what to leave out.
        let others_wait =
            (QUICK_BYTES..room).contains(&others.map(|(it, _)| cost(it.stat.size)).sum());
        if !others_wait && blobs.ids.iter().all(Option::is_none) {
            return Updates::new();
        }
        let mut unread = Vec::with_capacity(found.len());
        for (file, blob) in std::mem::take(found).into_iter().zip(blobs.ids) {
            if can_wait(&file) && (blob.is_some() || (others_wait && is_worth_it(&file))) {
                let state = State::Unread { blob, mode: file.stat.permissions() };
                unread.push((file.path, Some(Entry::new(state, file.stat))));
            } else {
                found.push(file);
            }
        }
        unread.into_iter().collect()
    }

    /// Adds the attributes too. Other threads ask for those while this one writes the rows.
    pub(super) fn fill_index(&mut self, store: &Store, updates: Updates) -> Result<ProtectedNews> {
        let (root, paths) = (self.root().to_owned(), Vec::from_iter(updates.keys().cloned()));
        let mut unusual = Vec::new();
        let news = rayon::in_place_scope(|scope| {
            scope.spawn(|_| unusual = attributes::unusual(&root, &paths));
            self.update_index(store, updates)
        })?;
        let with_entry = |path: LanePath| Some((path.clone(), Some(*self.index.get(&path)?)));
        let mut again = unusual.into_iter().filter_map(with_entry).collect();
        attributes::add(store, &root, &mut again)?;
        self.index.update(store, again).map(|()| news)
    }

    /// Before `updates` are compared with the snapshot, which must know what their paths held.
    pub(super) fn read_before_changes(&mut self, store: &Store, updates: &Updates) -> Result<()> {
        let unread = updates.keys().filter_map(|path| self.as_unread(path, self.index.get(path)?));
        let mut unread = Vec::from_iter(unread).into_iter();
        while unread.len() > 0 {
            for reading in self.standby.read(Self::batch_of(&mut unread))? {
                self.note_reading(store, reading)?;
            }
        }
        Ok(())
    }

    fn as_unread(&self, path: &LanePath, entry: &Entry) -> Option<UnreadFile> {
        let file =
            || UnreadFile { path: path.clone(), on_disk: path.on_disk(self.root()), entry: *entry };
        entry.state.is_unread().then(file)
    }
}
