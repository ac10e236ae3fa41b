//! Writes to a repository, by git itself wherever git has a lock. None of its hooks runs.
//!
//! Every step first checks that it starts from what was planned. Taking one back does the same, so
//! it spares what somebody has done since, and does nothing if the step was never taken.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write as _};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use turnback_platform::folder::Folder;
use turnback_platform::path::to_bytes;
use turnback_platform::stat::Stat;
use turnback_platform::{attributes, file};

use super::copying::Copying;
use super::writes::Step;
use super::{GitWrite, Mirrors, files};
use crate::error::{Context, Result};
use crate::store::Store;
use crate::testing::{crash_point, failure_point};
use crate::workspace::commits::commit_id;
use crate::workspace::location::{git_folder, open_repository, shared_folder};
use crate::workspace::references::{self, BRANCHES, FOLLOWED, TAGS, has_reftable};
use crate::workspace::write::{Write, Writer, steps};
use crate::workspace::{
    Git, Head, LanePath, References, Staged, StagedPaths, State, Unfinished, reflog, resolve,
    staged, unspell,
};

/// For git's logs.
const MESSAGE: &str = "turnback: going back";

/// Editors and shell prompts run `git status` when files change, which locks the index for a moment.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);

pub struct GitWriter<'a> {
    pub root: &'a Path,
    pub store: &'a Store,
    pub mirrors: &'a Mirrors,
    /// Begins the names under which something is prepared, beside its place.
    pub prefix: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Forward,
    /// The step may have been taken in part, or not at all.
    Back,
}

impl GitWrite {
    /// What takes long and harms nothing, for before the job that writes: it stores the folders that
    /// are to be replaced, and gives git back the objects that it has thrown away.
    pub fn prepare(writes: &[Self], root: &Path, mirrors: &Mirrors) -> Result<()> {
        for write in writes {
            if let Step::Folder(path, [Some(name), _]) = &write.step {
                mirrors
                    .keep_present(&path.on_disk(root), name)
                    .could_not(|| format!("save the present {path}"))?;
            }
        }
        for own in writes.chunk_by(|one, next| one.top == next.top) {
            let objects: BTreeSet<_> = own.iter().flat_map(Self::objects).collect();
            let (top, dot_git) = (own[0].top.on_disk(root), own[0].top.join(b".git"));
            let returning = writes.iter().find_map(|write| match &write.step {
                Step::Folder(path, [_, Some(name)]) if *path == dot_git => Some(mirrors.kept(name)),
                _ => None,
            });
            let present = git_folder(&top).map(|git| resolve(&shared_folder(&git)));
            let spares = mirrors.spares(present.as_ref().unwrap_or(&top.join(".git")));
            if let Some(shared) = returning.or(present).filter(|_| !objects.is_empty()) {
                fetch_spares(&shared, &spares, &objects)?;
            }
        }
        Ok(())
    }
}

/// Only what `objects` need is brought back, since the rest may have been purged on purpose.
fn fetch_spares(shared: &Path, spares: &[PathBuf; 2], objects: &BTreeSet<String>) -> Result<()> {
    let wanted: String = objects.iter().map(|id| format!("{id}\n")).collect();
    let settings = settings(shared);
    let git = Git::for_checkout(shared).with_settings(&settings);
    let check = "rev-list --objects --quiet --missing=allow-promisor --stdin --not --all";
    let asking = git.with_input(wanted.as_bytes());
    // Newer gits pass that check for what is missing altogether.
    if asking.run("cat-file --batch-check", &[])?.contains("missing")
        || asking.run(check, &[]).is_err()
    {
        let folders = spares.iter().map(|spare| spare.join("objects")).filter(|it| it.exists());
        let folders =
            std::env::join_paths(folders).could_not(|| "name the copies of git's objects")?;
        let input =
            format!("{wanted}--not\n{}\n", git.run("for-each-ref --format=%(objectname)", &[])?);
        git.with_variable("GIT_ALTERNATE_OBJECT_DIRECTORIES", &folders)
            .with_input(input.as_bytes())
            .run("pack-objects -q --revs objects/pack/pack", &[])?;
    }
    let large_files = spares[0].join("lfs");
    if !large_files.exists() {
        return Ok(());
    }
    Copying::once(&large_files, &shared.join("lfs")).could_not(|| "give git its large files back")
}

/// An agent may have written hooks. The daemon's own umask would make every new file private.
fn settings(git: &Path) -> [String; 3] {
    let mode = Stat::at(&git.join("HEAD")).map_or(0o644, |head| head.permissions() & 0o666 | 0o600);
    [
        "core.hooksPath=/dev/null".into(),
        "core.fsmonitor=false".into(),
        format!("core.sharedRepository=0{mode:o}"),
    ]
}

impl GitWriter<'_> {
    /// Returns `false`, having written nothing that cannot be taken back, if git is not as planned.
    pub fn write(&self, write: &GitWrite) -> io::Result<bool> {
        failure_point()?;
        self.take(write, Way::Forward).inspect(|_| crash_point())
    }

    pub fn take_back(&self, write: &GitWrite) -> io::Result<()> {
        self.take(&write.turned_round(), Way::Back).map(drop)
    }

    fn take(&self, GitWrite { top, step }: &GitWrite, way: Way) -> io::Result<bool> {
        let top = top.on_disk(self.root);
        let folder = match step {
            Step::Folder(path, sides) => return self.swap(&path.on_disk(self.root), sides),
            Step::Link(sides) => return link(&top, sides),
            _ => git_folder(&top),
        };
        let Some(folder) = folder else { return Ok(false) };
        if let Step::Files(files) = step {
            return self.files(&folder, files, way);
        }
        let Some(repository) = open_repository(&folder) else { return Ok(false) };
        let settings = settings(&folder);
        let git = Git::in_job(&top).with_settings(&settings);
        let done = match step {
            Step::References(moves) => move_references(git, &repository, moves, way),
            Step::Head([from, _]) if Head::of(&repository).target() != *from => Ok(false),
            Step::Head([_, to]) if to.starts_with(BRANCHES) => {
                git.run("symbolic-ref -m", &[&MESSAGE, &"HEAD", to]).map(|_| true)
            }
            Step::Head([_, to]) => {
                git.run("update-ref --no-deref -m", &[&MESSAGE, &"HEAD", to]).map(|_| true)
            }
            Step::Stashes(sides) => set_stashes(git, &folder, sides, way),
            Step::Index(sides) => return self.index(git, &repository, &top, sides),
            Step::Unfinished(sides) if has_reftable(&folder) => set_pick(git, sides).map(|()| true),
            _ => Ok(true),
        };
        done.map_err(io::Error::other)
    }

    /// For an instant, between two renames, nothing is at `folder`.
    fn swap(&self, folder: &Path, [from, to]: &[Option<String>; 2]) -> io::Result<bool> {
        let [new, old] =
            ["new", "old"].map(|it| folder.with_file_name(format!("{}-{it}", self.prefix)));
        let is_half_done = old.exists() && !folder.exists();
        let _ = [&new, &old].map(fs::remove_dir_all);
        let expected = from.as_ref().and_then(|name| contents(&self.mirrors.kept(name)));
        if !is_half_done && contents(folder) != expected {
            return Ok(false);
        }
        let parent = folder.parent().unwrap_or(folder);
        if let Some(name) = to {
            Copying::once(&self.mirrors.kept(name), &new)
                .inspect_err(|_| drop(fs::remove_dir_all(&new)))?;
            crash_point();
        }
        if folder.exists() {
            fs::rename(folder, &old)?;
            crash_point();
        }
        if to.is_some() {
            fs::rename(&new, folder)?;
            crash_point();
        }
        Folder::open(parent.into())?.sync()?;
        let _ = fs::remove_dir_all(old);
        Ok(true)
    }

    fn files(&self, git: &Path, files: &[(String, [State; 2])], way: Way) -> io::Result<bool> {
        let write = |(name, [from, to]): &(String, [_; 2])| Write {
            path: LanePath::new(name.as_ref()),
            from: *from,
            to: *to,
        };
        for Write { path, from, to } in steps(&Vec::from_iter(files.iter().map(write)), |_| false) {
            let folder = resolve(&files::folder_of(git, &path.to_string()));
            let mut writer = Writer::new(&folder, self.store, self.prefix);
            writer.sweep(&path);
            // These two folders are not followed themselves.
            let above = path.parent().filter(|it| matches!(it.as_bytes(), b"hooks" | b"info"));
            if let Some(above) = above.map(|it| it.on_disk(&folder)).filter(|it| !it.exists()) {
                fs::create_dir(&above).and_then(|()| file::set_mode(&above, 0o755))?;
            }
            if !writer.step(&path, from, to)? && way == Way::Forward {
                return Ok(false);
            }
            writer.sync()?;
        }
        Ok(true)
    }

    /// The new index is made beside the old one, which keeps what git knows of unchanged files.
    fn index(
        &self,
        git: Git,
        repository: &gix::Repository,
        top: &Path,
        [(old_commit, old), (commit, staged)]: &[(Option<String>, StagedPaths); 2],
    ) -> io::Result<bool> {
        let index = repository.git_dir().join("index");
        let (lock, new) =
            (index.with_extension("lock"), index.with_file_name(format!("{}-index", self.prefix)));
        if fs::read(&lock).is_ok_and(|holder| holder == self.prefix.as_bytes()) {
            fs::remove_file(&lock)?;
        }
        let _ = fs::remove_file(&new);
        let is_as_planned = || {
            staged::read(repository, old_commit.as_deref().and_then(commit_id)).as_ref()
                == Some(old)
        };
        // A step that was never taken is not taken back, so it needs no lock.
        if lock.exists() && !is_as_planned() {
            return Ok(false);
        }
        take_lock(&lock)?.write_all(self.prefix.as_bytes())?;
        crash_point();
        let replace = || -> io::Result<bool> {
            if !is_as_planned() {
                return Ok(false);
            }
            if index.exists() {
                fs::copy(&index, &new)?;
                // By this time git knows which entries it cannot trust.
                File::options()
                    .write(true)
                    .open(&new)?
                    .set_modified(index.metadata()?.modified()?)?;
            }
            let zeros = repository.object_hash().null().to_string();
            fill_index(git.with_index(&new), top, commit.as_deref(), staged, &zeros)
                .map_err(io::Error::other)?;
            let filled = File::options().write(true).open(&new)?;
            attributes::read(&index).inspect(|own| attributes::set(&filled, Some(own)));
            file::sync(&filled).and_then(|()| fs::rename(&new, &index)).map(|()| true)
        };
        let replaced = replace();
        crash_point();
        let _ = fs::remove_file(&new);
        fs::remove_file(&lock).and(replaced)
    }
}

fn take_lock(lock: &Path) -> io::Result<File> {
    let deadline = Instant::now() + LOCK_PATIENCE;
    loop {
        match File::create_new(lock) {
            Err(cause) if cause.kind() != ErrorKind::AlreadyExists => return Err(cause),
            Err(_) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(5)),
            Err(_) => {
                return Err(io::Error::other(format!(
                    "git is at work, or has left {}",
                    lock.display()
                )));
            }
            Ok(file) => return Ok(file),
        }
    }
}

/// What tells one repository from another. `None` if nothing is there.
fn contents(folder: &Path) -> Option<Option<References>> {
    // A worktree's record is no repository by itself.
    let opened = Some(folder).filter(|it| it.join("objects").exists()).and_then(open_repository);
    folder.exists().then(|| references::list(&opened?, &[BRANCHES, TAGS, "refs/stash"]))
}

fn link(top: &Path, [from, to]: &[Option<String>; 2]) -> io::Result<bool> {
    let path = top.join(".git");
    if fs::read_to_string(&path).ok() != *from || path.is_dir() {
        return Ok(false);
    }
    match to {
        // Its folder has been left out of the plan.
        Some(_) if !top.exists() => {}
        Some(text) => fs::write(&path, text).and_then(|()| file::set_mode(&path, 0o644))?,
        None => fs::remove_file(path)?,
    }
    Ok(true)
}

fn move_references(
    git: Git,
    repository: &gix::Repository,
    moves: &[(String, [Option<String>; 2])],
    way: Way,
) -> Result<bool> {
    let present = references::list(repository, &FOLLOWED).unwrap_or_default();
    let zeros = repository.object_hash().null().to_string();
    let possible: Vec<_> =
        moves.iter().filter(|(name, [from, _])| present.get(name) == from.as_ref()).collect();
    if possible.len() < moves.len() && way == Way::Forward {
        return Ok(false);
    }
    let line = |(name, sides): &(String, [Option<String>; 2])| {
        let [from, to] = sides.each_ref().map(|side| side.as_ref().unwrap_or(&zeros));
        format!("update {name}\0{to}\0{from}\0")
    };
    let input: String = possible.into_iter().map(line).collect();
    git.with_input(input.as_bytes()).run("update-ref -z --stdin -m", &[&MESSAGE]).map(|_| true)
}

/// Git can only add one on top, so those above the first difference go and come again.
fn set_stashes(
    git: Git,
    folder: &Path,
    [from, to]: &[Vec<(String, String)>; 2],
    way: Way,
) -> Result<bool> {
    let present: Vec<_> =
        reflog::of_reference(folder, "refs/stash").into_iter().map(|it| it.to).collect();
    let alike = |list: &[(String, String)]| {
        list.iter().zip(&present).take_while(|((one, _), other)| one == *other).count()
    };
    let is_as_planned = match way {
        Way::Forward => alike(from) == present.len() && from.len() == present.len(),
        Way::Back => alike(from).max(alike(to)) == present.len(),
    };
    if !is_as_planned {
        return Ok(false);
    }
    for _ in alike(to)..present.len() {
        git.run("stash drop -q", &[]).inspect(|_| crash_point())?;
    }
    for (commit, title) in &to[alike(to)..] {
        git.run("stash store -q -m", &[title, commit]).inspect(|_| crash_point())?;
    }
    Ok(true)
}

/// A reftable has as a reference what is otherwise one of the files.
fn set_pick(git: Git, [from, to]: &[Option<Unfinished>; 2]) -> Result<()> {
    let pick = |side: &Option<Unfinished>| match side.clone()? {
        Unfinished { command, commit } if command == "cherry-pick" => {
            Some(("CHERRY_PICK_HEAD", commit?))
        }
        Unfinished { command, commit } if command == "revert" => Some(("REVERT_HEAD", commit?)),
        _ => None,
    };
    if let Some((name, _)) = pick(from) {
        git.run("update-ref -d", &[&name])?;
    }
    pick(to).map_or(Ok(()), |(name, commit)| git.run("update-ref", &[&name, &commit]).map(drop))
}

fn fill_index(
    git: Git,
    top: &Path,
    commit: Option<&str>,
    staged: &StagedPaths,
    zeros: &str,
) -> Result<()> {
    match commit {
        Some(commit) => git.run("read-tree -i --reset", &[&commit])?,
        None => git.run("read-tree --empty", &[])?,
    };
    let (mut removals, mut entries, mut intents) = (Vec::new(), Vec::new(), Vec::new());
    for (spelled, staged) in staged {
        let file = unspell(&top.join(spelled).to_string_lossy());
        let path = to_bytes(file.strip_prefix(top).unwrap_or(&file));
        let line = |facts: String| [facts.as_bytes(), b"\t", &path, b"\0"].concat();
        removals.extend(line(format!("0 {zeros}")));
        for (stage, mode, blob) in staged.entries() {
            entries.extend(line(format!("{mode:o} {blob} {stage}")));
        }
        if *staged == Staged::Intent && file.exists() {
            intents.extend([b":(literal)", &path[..], b"\0"].concat());
        }
    }
    if !staged.is_empty() {
        git.with_input(&[removals, entries].concat()).run("update-index -z --index-info", &[])?;
    }
    if !intents.is_empty() {
        git.with_input(&intents)
            .run("add -N -f --pathspec-from-file=- --pathspec-file-nul", &[])?;
    }
    Ok(())
}
