//! Makes one folder of git's like another. Objects never change, so they are linked and not copied.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use turnback_platform::stat::{Kind, Stat};
use turnback_platform::{attributes, file, path};

/// An object's name is its id without the first two digits, or has a whole one in it.
const LEAST_DIGITS: usize = 38;

/// How far a copy may go.
#[derive(Clone, Copy)]
pub struct Effort {
    /// How many bytes may be written. Links take none.
    pub room: u64,
    /// It stops then with `TimedOut`, and the next goes on from there.
    pub until: Option<Instant>,
    /// Whether what the original no longer has may go. Not while a command may be deleting it.
    pub may_remove: bool,
}

impl Effort {
    pub const WHOLE: Self = Self { room: u64::MAX, until: None, may_remove: false };
}

pub struct Copying<'a> {
    pub from: &'a Path,
    pub to: &'a Path,
    pub effort: Effort,
    /// Where the objects go that the original no longer has.
    pub retired: PathBuf,
    pub syncs: bool,
}

impl Copying<'_> {
    /// A whole copy that outlasts a power cut.
    pub fn once(from: &Path, to: &Path) -> io::Result<()> {
        Copying { from, to, effort: Effort::WHOLE, retired: PathBuf::new(), syncs: true }.run()
    }

    pub fn run(&mut self) -> io::Result<()> {
        fs::create_dir_all(self.to)?;
        self.folder(Path::new(""))
    }

    fn folder(&mut self, folder: &Path) -> io::Result<()> {
        let (from, to) = (self.from.join(folder), self.to.join(folder));
        let modified = |path: &Path| fs::metadata(path).and_then(|it| it.modified()).ok();
        let (began, time) = (SystemTime::now(), modified(&from));
        let has_only_objects = folder
            .parent()
            .is_some_and(|it| it.ends_with("objects") && !it.ends_with("lfs/objects"));
        let has_only_objects = has_only_objects && is_among_objects(folder);
        if has_only_objects && time == modified(&to) {
            return Ok(());
        }
        let mut left_over = names(&to).unwrap_or_default();
        let mut entries =
            Vec::from_iter(names(&from)?.into_iter().filter(|name| !is_passing(name)));
        // Objects come before the references that need them.
        entries.sort_by_key(|name| name != "objects");
        for name in entries {
            let (path, is_there) = (folder.join(&name), left_over.remove(&name));
            match self.entry(&path, is_there) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                copied => copied?,
            }
        }
        let is_exact = left_over.is_empty() || self.effort.may_remove;
        for name in left_over.into_iter().filter(|_| self.effort.may_remove) {
            self.remove(&folder.join(name))?;
        }

        let Ok(opened) = File::open(&to) else { return Ok(()) };
        finish(&opened, &from, &to)?;
        let changed = time.map_or(0, turnback_platform::stat::nanoseconds);
        if let Some(time) =
            time.filter(|_| is_exact && !Stat { changed, ..Stat::default() }.is_fresh_at(began))
        {
            opened.set_modified(time)?;
        }
        if self.syncs { file::sync(&opened) } else { Ok(()) }
    }

    fn entry(&mut self, path: &Path, is_there: bool) -> io::Result<()> {
        let (from, to) = (self.from.join(path), self.to.join(path));
        if is_there && is_object(path) {
            return Ok(());
        }
        if self.effort.until.is_some_and(|until| Instant::now() > until) {
            return Err(ErrorKind::TimedOut.into());
        }
        if is_object(path) && fs::hard_link(&from, &to).is_ok() {
            return Ok(());
        }
        let (stat, mut known) = (Stat::at(&from)?, Stat::at(&to).ok());
        if known
            .take_if(|known| known.kind() != stat.kind() || stat.kind() == Kind::Symlink)
            .is_some()
        {
            self.remove(path)?;
        }
        let facts = |stat: Stat| (stat.size, stat.modified, stat.mode);
        match stat.kind() {
            Kind::Folder => fs::create_dir_all(to).and_then(|()| self.folder(path)),
            Kind::Symlink => file::create_symlink(&path::to_bytes(&fs::read_link(from)?), &to),
            Kind::File if known.map(facts) != Some(facts(stat)) => self.file(&from, &to, stat),
            Kind::File | Kind::Special => Ok(()),
        }
    }

    fn file(&mut self, from: &Path, to: &Path, stat: Stat) -> io::Result<()> {
        /// What a disk copies in a second, at the least.
        const BYTES_PER_SECOND: f64 = 2e8;
        let seconds =
            |until: Instant| until.saturating_duration_since(Instant::now()).as_secs_f64();
        if self
            .effort
            .until
            .is_some_and(|until| stat.size as f64 > seconds(until) * BYTES_PER_SECOND)
        {
            return Err(ErrorKind::TimedOut.into());
        }
        self.effort.room = self.effort.room.checked_sub(stat.size).ok_or(ErrorKind::StorageFull)?;
        let (began, mut original) = (SystemTime::now(), file::open(from)?);
        let time = original.metadata()?.modified()?;
        let mut copy =
            tempfile::Builder::new().prefix("tmp_").tempfile_in(to.parent().unwrap_or(to))?;
        io::copy(&mut original, copy.as_file_mut())?;
        // One that may be written again within the same tick is copied again.
        copy.as_file().set_modified(if stat.is_fresh_at(began) {
            SystemTime::UNIX_EPOCH
        } else {
            time
        })?;
        finish(copy.as_file(), from, copy.path())?;
        if self.syncs {
            file::sync(copy.as_file())?;
        }
        Ok(copy.persist(to).map(drop)?)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let (file, retired) = (self.to.join(path), self.retired.join(path));
        if Stat::at(&file)?.kind() == Kind::Folder {
            names(&file)?.iter().try_for_each(|name| self.remove(&path.join(name)))?;
            return fs::remove_dir(file);
        }
        if is_object(path) {
            fs::create_dir_all(retired.parent().unwrap_or(&retired))?;
            fs::rename(&file, retired)?;
        }
        // Renaming a file to another of its own names does nothing.
        if file.symlink_metadata().is_ok() { fs::remove_file(file) } else { Ok(()) }
    }
}

/// Gives a copy the owner and the permissions of its original.
fn finish(copy: &File, from: &Path, to: &Path) -> io::Result<()> {
    if let Some(own) = attributes::read(from) {
        attributes::set(copy, Some(&own));
    }
    file::set_mode(to, Stat::at(from)?.permissions())
}

fn names(folder: &Path) -> io::Result<BTreeSet<std::ffi::OsString>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect()
}

/// A lock, or something that is only being written.
fn is_passing(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    name.ends_with(".lock")
        || ["tmp_", ".tmp-", ".turnback-"].iter().any(|start| name.starts_with(start))
}

fn is_among_objects(path: &Path) -> bool {
    let mut folders = path.iter().take_while(|name| *name != "refs" && *name != "logs");
    folders.any(|name| name == "objects")
}

fn is_object(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    is_among_objects(path)
        && name.split(|it| !it.is_ascii_hexdigit()).any(|it| it.len() >= LEAST_DIGITS)
}
