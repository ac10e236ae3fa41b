//! One atomic step on disk. No step passes through a symlink or touches `.git`.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, ErrorKind, Write as _};
use std::panic::resume_unwind;
use std::path::Path;
use std::thread;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use turnback_platform::file;
use turnback_platform::folder::{Folder, Owner};
use turnback_platform::path::{from_bytes, other_spelling, root_length};
use turnback_platform::stat::{Kind, Stat};

use super::progress::{GROUP, Mark, Progress};
use super::walk::is_gone;
use super::{LanePath, Skip, State};
use crate::store::{ObjectId, Store};
use crate::testing::{crash_point, failure_point};

/// A file system joins the syncs that wait at the same time into one.
const SYNCING_THREADS: usize = 16;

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
}

impl<'a> Writer<'a> {
    pub fn new(root: &'a Path, store: &'a Store, prefix: &'a str) -> Self {
        let (prepared, touched, progress) = Default::default();
        Self { root, store, prefix, prepared, touched, progress }
    }

    pub fn noting(self, progress: Progress) -> Self {
        Self { progress: Some(progress), ..self }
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
            let &State::File { content, mode } = to else { continue };
            if matches!(*from, State::File { content: old, .. } if old == content) {
                continue;
            }
            let create = || -> io::Result<_> {
                let folder = self.open_folder_of(path)?;
                let owner = folder.owner(path.name());
                Ok((self.create(&folder, path, content, mode, owner)?, owner))
            };
            if let Ok((file, owner)) = create() {
                files.push(file);
                prepared.insert(path.clone(), owner);
            }
        }
        let synced = sync_together(&files, file::sync);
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
        let (found, stat) = examine(&folder, name)?;
        if found != from {
            return Ok(false);
        }
        failure_point()?;
        self.touched.insert(path.beside(self.prefix.as_bytes()));
        match (from, to) {
            (State::Folder { .. }, State::Absent) => {
                self.reach(None)?;
                match folder.remove_folder(name) {
                    Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => return Ok(false),
                    removed => removed?,
                }
            }
            (State::Folder { .. }, State::Folder { mode }) => {
                self.reach(None)?;
                folder.set_mode(name, mode)?;
            }
            (State::File { content: old, .. }, State::File { content, mode }) if old == content => {
                self.reach(stat)?;
                folder.set_mode(name, mode)?;
            }
            _ => {
                let replaced = self.replace(&folder, path, stat, to);
                if !matches!(replaced, Ok(true)) {
                    self.remove_temporary(&folder, path);
                }
                return replaced;
            }
        }
        crash_point();
        Ok(true)
    }

    /// `result` is of what the step will leave at its path.
    fn reach(&mut self, result: Option<Stat>) -> io::Result<()> {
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
        to: State,
    ) -> io::Result<bool> {
        let (name, temporary) = (path.name(), self.temporary(path));
        let owner = folder.owner(name);
        match to {
            State::File { .. } if self.prepared.get(path) == Some(&owner) => {}
            State::File { content, mode } => {
                self.remove_temporary(folder, path);
                file::sync(&self.create(folder, path, content, mode, owner)?)?;
            }
            State::Folder { mode } => {
                folder.create_folder(&temporary)?;
                crash_point();
                folder.set_mode(&temporary, mode)?;
            }
            State::Symlink { target } => {
                let target = self.store.get(target).map_err(io::Error::other)?;
                folder.create_symlink(&temporary, &target)?;
            }
            State::Absent | State::Skipped(_) => {}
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
        content: ObjectId,
        mode: u32,
        owner: Option<Owner>,
    ) -> io::Result<File> {
        let content = self.store.get(content).map_err(io::Error::other)?;
        folder.create_file(&self.temporary(path), mode, owner, |file| {
            crash_point();
            file.write_all(&content)
        })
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
            sync_together(&folders.collect::<Vec<_>>(), Folder::sync)?;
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

/// Each is synced even if another fails.
fn sync_together<T: Sync>(all: &[T], sync_one: fn(&T) -> io::Result<()>) -> io::Result<()> {
    let sync = |share: &[T]| share.iter().map(sync_one).fold(Ok(()), Result::and);
    let mut shares = all.chunks(all.len().div_ceil(SYNCING_THREADS).max(1));
    let own = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        let start = |share| thread::Builder::new().spawn_scoped(scope, move || sync(share));
        let threads: Vec<_> = shares.map(start).collect();
        threads.into_iter().fold(sync(own), |synced, thread| {
            synced.and(thread.and_then(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic))))
        })
    })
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
