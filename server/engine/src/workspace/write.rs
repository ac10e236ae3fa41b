//! One atomic step on disk. No step passes through a symlink or touches `.git`.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use turnback_platform::folder::{Folder, Owner};
use turnback_platform::path::{from_bytes, other_spelling, root_length};
use turnback_platform::stat::{Kind, Stat};
use turnback_platform::syncing::{self, OnDisk};

use super::progress::{GROUP, Mark, Progress};
use super::walk::is_gone;
use super::{LanePath, Skip, State, attributes, database, in_place};
use crate::store::{ObjectId, Store};
use crate::testing::{crash_point, failure_point, tally};

/// Lets its owner write in a folder, whatever mode the folder is to have in the end.
const OWNER_ACCESS: u32 = 0o700;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Write {
    pub path: LanePath,
    pub from: State,
    pub to: State,
}

pub struct Writer<'a> {
    root: &'a Path,
    store: &'a Store,
    /// Begins the names under which content is prepared, beside its place.
    prefix: &'a str,
    /// The paths whose content is there and synced, each with the owner that it was to keep.
    prepared: HashMap<LanePath, Option<Owner>>,
    /// One path in every folder that was written in.
    touched: BTreeSet<LanePath>,
    /// Told of each step just before it is taken.
    progress: Option<Progress>,
    /// The files that have several names, and are written in place so that they keep them.
    in_place: &'a [LanePath],
}

impl<'a> Writer<'a> {
    pub fn new(root: &'a Path, store: &'a Store, prefix: &'a str) -> Self {
        let (prepared, touched, progress) = Default::default();
        Self { root, store, prefix, prepared, touched, progress, in_place: &[] }
    }

    pub fn noting(self, progress: Progress) -> Self {
        Self { progress: Some(progress), ..self }
    }

    pub fn writing_in_place(self, in_place: &'a [LanePath]) -> Self {
        Self { in_place, ..self }
    }

    /// What is at `path` now.
    pub fn examine(&self, path: &LanePath) -> io::Result<(State, Option<Stat>)> {
        match self.open_folder_of(path) {
            Err(error) if is_gone(&error) => Ok((State::Absent, None)),
            folder => examine(&folder?, path.name()),
        }
    }

    /// Writes the new files of up to [`GROUP`] steps beside their places, and syncs them together.
    /// Where that fails, the step tries by itself and reports the cause.
    pub fn prepare(&mut self, steps: &[Write]) {
        let (mut files, mut prepared) = (Vec::new(), HashMap::new());
        for Write { path, from, to } in steps {
            let keeps_content = to.content().is_some() && to.content() == from.content();
            if !to.is_file() || keeps_content || self.in_place.contains(path) {
                continue;
            }
            let create = || -> io::Result<_> {
                let folder = self.open_folder_of(path)?;
                let owner = folder.owner(path.name());
                Ok((self.create(&folder, path, *from, *to, owner)?, owner))
            };
            if let Ok((file, owner)) = create() {
                files.push(file);
                prepared.insert(path.clone(), owner);
            }
        }
        let synced = sync_together(&files);
        self.prepared = if synced.is_ok() { prepared } else { HashMap::new() };
    }

    /// Takes `path` from one state to the next. If it is not as expected, nothing is written and
    /// the result is `false`. At most one of two unlike states is a folder, and then the other is absent.
    pub fn step(&mut self, path: &LanePath, from: State, to: State) -> io::Result<bool> {
        let folder = match self.open_folder_of(path) {
            Err(error) if is_gone(&error) => return Ok(false),
            folder => folder?,
        };
        let name = path.name();
        if let Some(other) = other_spelling(&folder.path().join(from_bytes(name))) {
            let cause = format!(
                "{} is in its way, since the file system takes them for one name",
                other.display()
            );
            return if from == State::Absent { Err(io::Error::other(cause)) } else { Ok(false) };
        }
        let on_disk = folder.path().join(from_bytes(name));
        let is_in_use = from.is_file() && database::is_in_use(&on_disk);
        let gets_database = || to.is_file() && database::is_stored_in(self.store, to);
        if is_in_use && gets_database() {
            self.remove_temporary(&folder, path);
            failure_point().and_then(|()| self.reach(None))?;
            let is_done = database::restore(&on_disk, self.store, from, to)?;
            crash_point();
            return Ok(is_done);
        }
        if self.in_place.contains(path) && from.is_file() && to.is_file() {
            failure_point().and_then(|()| self.reach(None))?;
            let is_done = in_place::write(&folder, name, self.store, from, to)?;
            return if is_done {
                self.set_mode(&folder, name, from, to).map(|()| true)
            } else {
                Ok(false)
            };
        }

        let (found, stat) = examine(&folder, name)?;
        // It has just been made along with the lane's own folder.
        if from == State::Absent
            && to.is_folder()
            && found.is_folder()
            && self.root.starts_with(&on_disk)
        {
            return self
                .reach(None)
                .and_then(|()| self.set_mode(&folder, name, from, to))
                .map(|()| true);
        }
        let has_rows =
            || database::stat_if_it_holds(&on_disk, self.store, from).map(|it| it.is_some());
        if found != from.as_read(self.store).map_err(io::Error::other)?
            && !(is_in_use && has_rows()?)
        {
            return Ok(false);
        }
        failure_point()?;
        if !from.is_file() && database::has_parts(&on_disk) && gets_database() {
            database::remove_parts(&on_disk)?;
        }
        self.touched.insert(path.beside(self.prefix.as_bytes()));
        match (from, to) {
            (State::Folder { .. }, State::Absent) => {
                self.reach(None)?;
                match folder.remove_folder(name) {
                    Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => return Ok(false),
                    removed => removed?,
                }
            }
            (State::Folder { .. }, State::Folder { .. }) => {
                self.reach(None)?;
                self.set_mode(&folder, name, from, to)?;
            }
            (State::File { content: old, .. }, State::File { content, .. }) if old == content => {
                self.reach(stat)?;
                self.set_mode(&folder, name, from, to)?;
            }
            _ => {
                let replaced = self.replace(&folder, path, stat, from, to);
                if !matches!(replaced, Ok(true)) {
                    self.remove_temporary(&folder, path);
                } else if is_in_use {
                    database::remove_parts(&on_disk)?;
                }
                return replaced;
            }
        }
        crash_point();
        Ok(true)
    }

    fn set_mode(&self, folder: &Folder, name: &[u8], from: State, to: State) -> io::Result<()> {
        if from.attributes() != to.attributes() {
            self.set_attributes(&folder.read(name)?, to)?;
        }
        to.permissions().map_or(Ok(()), |permissions| folder.set_mode(name, permissions))
    }

    fn set_attributes(&self, file: &File, state: State) -> io::Result<()> {
        let wanted = attributes::of(self.store, state).map_err(io::Error::other)?;
        turnback_platform::attributes::set(file, wanted.as_ref());
        Ok(())
    }

    /// `result` is of what the step will leave at its path.
    pub fn reach(&mut self, result: Option<Stat>) -> io::Result<()> {
        let mark = match result {
            Some(stat) if stat.kind() != Kind::Folder => Mark::Modified(stat.modified),
            _ => Mark::None,
        };
        self.progress.as_mut().map_or(Ok(()), |progress| progress.reach(mark))
    }

    fn replace(
        &mut self,
        folder: &Folder,
        path: &LanePath,
        seen: Option<Stat>,
        from: State,
        to: State,
    ) -> io::Result<bool> {
        let (name, temporary) = (path.name(), self.temporary(path));
        let owner = folder.owner(name);
        match to {
            _ if to.is_file() && self.prepared.get(path) == Some(&owner) => {}
            State::File { .. } | State::Protected { .. } => {
                self.remove_temporary(folder, path);
                sync_together(&[self.create(folder, path, from, to, owner)?])?;
            }
            State::Folder { .. } => {
                folder.create_folder(&temporary)?;
                crash_point();
                self.set_mode(folder, &temporary, State::Absent, to)?;
            }
            State::Symlink { target } => {
                let target = self.store.get(target).map_err(io::Error::other)?;
                folder.create_symlink(&temporary, &target)?;
            }
            State::Absent | State::Skipped(_) | State::Unread { .. } => {}
        }
        crash_point();
        let outcome = (to != State::Absent).then_some(temporary.as_slice());
        self.reach(outcome.map(|temporary| folder.stat(temporary)).transpose()?)?;
        // Syncing, or waiting for a lock, takes long enough for an editor to save in between.
        let replaced = folder.replace(name, outcome, || Ok(look(folder, name)? == seen))?;
        if replaced {
            crash_point();
        }
        Ok(replaced)
    }

    /// Writes the temporary file of `path`, and does not sync it.
    fn create(
        &self,
        folder: &Folder,
        path: &LanePath,
        from: State,
        to: State,
        owner: Option<Owner>,
    ) -> io::Result<File> {
        let mode = to.permissions().ok_or(ErrorKind::InvalidInput)?;
        let has_attributes = from.attributes() != 0 || to.attributes() != 0;
        folder.create_file(&self.temporary(path), mode, owner.filter(|_| !has_attributes), |file| {
            crash_point();
            to.write_content(self.store, file).map_err(io::Error::other)?;
            in_place::set_time(file, to)?;
            if has_attributes { self.set_attributes(file, to) } else { Ok(()) }
        })
    }

    /// Puts `whole` back in a file that a crash has left half way between the two states.
    pub fn mend(&self, path: &LanePath, whole: State, other: State) -> io::Result<()> {
        if !self.in_place.contains(path) {
            return Ok(());
        }
        in_place::mend(&self.open_folder_of(path)?, path.name(), self.store, whole, other)
    }

    /// The path's own name may be as long as a name can be, so its hash stands for it.
    fn temporary(&self, path: &LanePath) -> Vec<u8> {
        format!("{}-{}.tmp", self.prefix, &blake3::hash(path.name()).to_hex()[..16]).into()
    }

    /// Removes what an interrupted step, or one that was only prepared, may have left beside `path`.
    pub fn sweep(&self, path: &LanePath) {
        if let Ok(folder) = self.open_folder_of(path) {
            self.remove_temporary(&folder, path);
        }
    }

    fn remove_temporary(&self, folder: &Folder, path: &LanePath) {
        let name = self.temporary(path);
        let _ = folder.stat(&name).and_then(|stat| match stat.kind() {
            Kind::Folder => folder.remove_folder(&name),
            _ => folder.replace(&name, None, || Ok(true)).map(drop),
        });
    }

    /// Makes the new and removed names durable.
    pub fn sync(&mut self) -> io::Result<()> {
        for paths in Vec::from_iter(std::mem::take(&mut self.touched)).chunks(GROUP) {
            let folders = paths.iter().filter_map(|path| self.open_folder_of(path).ok());
            sync_together(&folders.collect::<Vec<_>>())?;
        }
        Ok(())
    }

    fn open_folder_of(&self, path: &LanePath) -> io::Result<Folder> {
        let (top, below) = path.as_bytes().split_at(root_length(path.as_bytes()));
        let mut names: Vec<_> = below.split_str("/").filter(|name| !name.is_empty()).collect();
        if path.is_in_git()
            || names.iter().any(|name| matches!(*name, b"." | b".."))
            || names.pop().is_none()
        {
            return Err(ErrorKind::PermissionDenied.into());
        }
        let top = if top.is_empty() { self.root.into() } else { from_bytes(top).into_owned() };
        names
            .into_iter()
            .try_fold(Folder::open_unless_link(top)?, |folder, name| folder.enter(name))
    }
}

fn sync_together(all: &[impl OnDisk]) -> io::Result<()> {
    syncing::sync_together(all).map(|flushes| (0..flushes).for_each(|_| tally("flush")))
}

fn look(folder: &Folder, name: &[u8]) -> io::Result<Option<Stat>> {
    match folder.stat(name) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        stat => stat.map(Some),
    }
}

/// Reads the content itself: timestamps are not trusted with a file that is about to be replaced.
fn examine(folder: &Folder, name: &[u8]) -> io::Result<(State, Option<Stat>)> {
    let Some(stat) = look(folder, name)? else { return Ok((State::Absent, None)) };
    let mode = stat.permissions();
    let state = match stat.kind() {
        Kind::Folder => State::Folder { mode },
        Kind::Symlink => State::Symlink { target: ObjectId::of(&folder.read_symlink(name)?) },
        Kind::File => State::File { content: ObjectId::of_stream(folder.read(name)?)?, mode },
        Kind::Special => State::Skipped(Skip::Special),
    };
    Ok((state, Some(stat)))
}

/// Opens folders up, removes from the inside out, creates from the outside in, and sets folders' modes.
/// A file that `goes_first` is removed and made anew, where others are replaced in one step.
pub fn steps(writes: &[Write], goes_first: impl Fn(&Write) -> bool) -> Vec<Write> {
    let (mut opening, mut removing, mut creating, mut closing) = (vec![], vec![], vec![], vec![]);
    for write in writes {
        let step = |from, to| Write { path: write.path.clone(), from, to };
        let mut state = write.from;
        if let State::Folder { mode } = state
            && mode & OWNER_ACCESS != OWNER_ACCESS
        {
            state = State::Folder { mode: mode | OWNER_ACCESS };
            opening.push(step(write.from, state));
        }
        if state != State::Absent
            && (write.to == State::Absent
                || state.is_folder() != write.to.is_folder()
                || goes_first(write))
        {
            removing.push(step(state, State::Absent));
            state = State::Absent;
        }
        if let State::Folder { mode } = write.to {
            if state == State::Absent {
                state = State::Folder { mode: mode | OWNER_ACCESS };
                creating.push(step(State::Absent, state));
            }
            closing.extend((state != write.to).then(|| step(state, write.to)));
        } else if write.to != State::Absent {
            creating.push(step(state, write.to));
        }
    }
    removing.reverse();
    // A file can be prepared only once its folder is there, so this leaves the files in few groups.
    creating.sort_by_key(|step| !step.to.is_folder());
    closing.reverse();
    [opening, removing, creating, closing].concat()
}
