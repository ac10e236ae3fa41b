//! Lists paths, applies the capture rules and keeps what may be new, without reading any content.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::SystemTime;

use rayon::prelude::*;
use turnback_platform::folder::Folder;
use turnback_platform::path::other_spelling;
use turnback_platform::stat::{self, Stat};

use super::database::{has_whole_pages, stat_with_log};
use super::followed::Followed;
use super::index::{Entry, Index};
use super::rules::{Rules, Ruling};
use super::watch::Watcher;
use super::{LanePath, Skip, State};

/// The deepest folder that is entered. It bounds the recursion.
const MAX_DEPTH: usize = 200;

/// Looking at fewer paths than this takes no longer than waking other threads to share them.
const SMALL_LANE: usize = 100;

pub struct Found {
    pub path: LanePath,
    pub stat: Stat,
    pub kind: Kind,
    /// As in [`Entry`].
    pub listed: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Folder,
    File,
    FileIfText,
    /// With the reason why it is not captured.
    Protected(Skip),
    Symlink,
    Skipped(Skip),
}

/// How the disk may differ from the index. It grows with the changes, not with the lane.
#[derive(Default)]
pub struct Findings {
    pub found: Vec<Found>,
    pub gone: Vec<LanePath>,
}

impl Findings {
    pub fn join(mut self, mut other: Self) -> Self {
        // Or a first scan would move each file once for every folder above it.
        if self.found.len() < other.found.len() {
            std::mem::swap(&mut self.found, &mut other.found);
        }
        self.found.append(&mut other.found);
        self.gone.append(&mut other.gone);
        self
    }
}

pub struct Walk<'a> {
    pub root: &'a Path,
    pub index: &'a Index,
    pub rules: &'a Rules,
    pub watcher: Option<&'a Watcher>,
    /// Captured whatever the rules say, with the folders that lead to them.
    pub named: &'a BTreeSet<LanePath>,
    /// Loose paths that are protected, unless they are captured.
    pub followed: &'a Followed,
    /// Whether a path that is captured stays so, also once the rules would leave it out.
    /// If not, every folder is listed anew too.
    pub keep_captured: bool,
    /// Set if all that is found will be in the index, so that a later walk may go by its names.
    pub began: Option<SystemTime>,
}

impl Walk<'_> {
    /// Everything in the lane.
    pub fn everything(&self) -> io::Result<Findings> {
        match self.contents(&LanePath::ROOT, 0) {
            Err(error) if is_gone(&error) => {
                Ok(Findings { found: Vec::new(), gone: self.known_in(&LanePath::ROOT).collect() })
            }
            contents => contents.map(|(findings, _)| findings),
        }
    }

    /// `path` and everything in it.
    pub fn tree(&self, path: LanePath) -> Findings {
        let (known, stat, mut findings) =
            (self.index.get(&path), self.stat(&path), Findings::default());
        match self.visit(Cow::Owned(path), known, stat, &mut findings) {
            Some(folder) => self.enter(folder, known),
            None => findings,
        }
    }

    /// Each path alone, changed or not. One is absent if a symlink has taken the place of a folder above it.
    pub fn singles(&self, paths: &BTreeSet<LanePath>) -> Vec<Found> {
        let mut folders = HashMap::new();
        let mut is_another = |folder: LanePath| {
            *folders.entry(folder).or_insert_with_key(|folder| {
                let on_disk = folder.on_disk(self.root);
                on_disk.is_symlink() || other_spelling(&on_disk).is_some()
            })
        };
        let found = |path: &LanePath| {
            let (stat, kind) = self.classify(path, self.index.get(path), self.stat(path))?;
            Some(Found { path: path.clone(), stat, kind, listed: 0 })
        };
        paths
            .iter()
            .filter(|path| !path.ancestors().any(&mut is_another))
            .filter_map(found)
            .collect()
    }

    /// Returns a folder that is still to be entered. Anything else is settled in `findings`.
    fn visit(
        &self,
        path: Cow<LanePath>,
        known: Option<&Entry>,
        stat: io::Result<Stat>,
        findings: &mut Findings,
    ) -> Option<Found> {
        let Some((stat, kind)) = self.classify(&path, known, stat) else {
            findings.gone.extend(self.known_in(&path));
            return None;
        };
        if kind != Kind::Folder && self.is_as_known(&path, stat, kind, known) {
            return None;
        }
        let found = Found { path: path.into_owned(), stat, kind, listed: 0 };
        if kind == Kind::Folder {
            return Some(found);
        }
        self.note(found, known, findings);
        None
    }

    fn enter(&self, mut folder: Found, known: Option<&Entry>) -> Findings {
        let same =
            known.filter(|it| self.is_as_known(&folder.path, folder.stat, Kind::Folder, Some(it)));
        let listed = same.filter(|_| self.keep_captured).map_or(0, |same| same.listed);
        let mut findings = Findings::default();
        match self.contents(&folder.path, listed) {
            Ok(contents) => (findings, folder.listed) = contents,
            Err(error) if is_gone(&error) => {
                findings.gone.extend(self.known_in(&folder.path));
                return findings;
            }
            Err(_) => folder.kind = Kind::Skipped(Skip::Unreadable),
        }
        if same.is_none_or(|same| (Kind::Folder, same.listed) != (folder.kind, folder.listed)) {
            self.note(folder, known, &mut findings);
        }
        findings
    }

    /// Takes the folder's [`Entry::listed`], and gives the new one.
    fn contents(&self, path: &LanePath, mut listed: i64) -> io::Result<(Findings, i64)> {
        if path.as_bytes().iter().filter(|&&byte| byte == b'/').count() >= MAX_DEPTH {
            return Err(io::Error::other("nested too deeply"));
        }
        let on_disk = path.on_disk(self.root);
        if let Some(watcher) = self.watcher {
            watcher.watch(path, &on_disk);
        }
        let (folder, children) = (Folder::open(on_disk)?, self.index.children(path));
        let (mut findings, mut folders) = (Findings::default(), Vec::new());
        let mut visit = |child: Cow<LanePath>, known| {
            let stat = folder.stat(child.name());
            folders.extend(self.visit(child, known, stat, &mut findings).map(|it| (it, known)));
        };
        let changed = folder.changed()?;
        // While a folder's ctime stays the same its names do, just as a file's content does.
        let names_hold = listed != 0 && listed == changed;
        let mut is_there = vec![names_hold; children.len()];
        if !names_hold {
            let vouches = self.began.is_some_and(|began| folder.vouches_from(changed, began));
            listed = if vouches { changed } else { 0 };
            folder.each_name(|name| {
                match children.binary_search_by_key(&name, |it| it.0.name()) {
                    Ok(at) => is_there[at] = true,
                    Err(_) => visit(Cow::Owned(path.join(name)), None),
                }
            })?;
        }
        let mut gone = Vec::new();
        for ((child, known), is_there) in children.into_iter().zip(is_there) {
            match is_there {
                true => visit(Cow::Borrowed(child), Some(known)),
                false => gone.extend(self.known_in(child)),
            }
        }
        findings.gone.append(&mut gone);
        // Closed before going down, so that only one folder per thread is open.
        drop(folder);
        let is_small = self.index.len() < SMALL_LANE && folders.iter().all(|it| it.1.is_some());
        let below = folders.into_par_iter().with_min_len(if is_small { SMALL_LANE } else { 1 });
        let below = below.map(|(folder, known)| self.enter(folder, known));
        Ok((below.reduce(Findings::default, Findings::join).join(findings), listed))
    }

    fn is_as_known(&self, path: &LanePath, stat: Stat, kind: Kind, known: Option<&Entry>) -> bool {
        let Some(known) = known.filter(|known| known.stat == stat && !known.fresh) else {
            return false;
        };
        match kind {
            Kind::Folder => known.state.is_folder(),
            Kind::Skipped(skip) => known.state == State::Skipped(skip),
            Kind::Protected(_) => known.state.is_protected(),
            Kind::File if known.state.is_protected() => false,
            _ => known.state.is_captured() && !self.named.contains(path),
        }
    }

    fn note(&self, found: Found, known: Option<&Entry>, findings: &mut Findings) {
        if found.kind != Kind::Folder && known.is_some_and(|known| known.state.is_folder()) {
            findings.gone.extend(self.known_in(&found.path).skip(1));
        }
        findings.found.push(found);
    }

    /// The index's paths for `top`, which comes first, and everything in it.
    fn known_in(&self, top: &LanePath) -> impl Iterator<Item = LanePath> {
        self.index.tree(top).map(|(path, _)| path.clone())
    }

    /// A file has one name in the index, also where the file system answers to others.
    fn stat(&self, path: &LanePath) -> io::Result<Stat> {
        let on_disk = path.on_disk(self.root);
        let stat = Stat::at(&on_disk)?;
        if other_spelling(&on_disk).is_some() { Err(ErrorKind::NotFound.into()) } else { Ok(stat) }
    }

    fn classify(
        &self,
        path: &LanePath,
        known: Option<&Entry>,
        stat: io::Result<Stat>,
    ) -> Option<(Stat, Kind)> {
        match stat {
            Ok(stat) if has_whole_pages(stat) => {
                let with_log = stat_with_log(&path.on_disk(self.root), stat);
                let kind = match (self.kind(path, known, &stat), with_log) {
                    (Kind::File, Some(_)) => Kind::Protected(Skip::InUse),
                    (Kind::FileIfText, Some(_)) => self.protected_if_allowed(path),
                    (kind, _) => kind,
                };
                Some((with_log.unwrap_or(stat), kind))
            }
            Ok(stat) => Some((stat, self.kind(path, known, &stat))),
            Err(error) if is_gone(&error) => None,
            Err(_) => Some((Stat::default(), Kind::Skipped(Skip::Unreadable))),
        }
    }

    fn kind(&self, path: &LanePath, known: Option<&Entry>, stat: &Stat) -> Kind {
        let [is_folder, is_file, is_symlink] =
            [stat::Kind::Folder, stat::Kind::File, stat::Kind::Symlink].map(|it| stat.kind() == it);
        if (is_folder || path.is_in_git() || self.index.is_loose(path))
            && let Some(skip) = self.rules.forbid(path)
        {
            return Kind::Skipped(skip);
        }
        if is_file && self.is_part_of_database(path) {
            return Kind::Skipped(Skip::Ignored);
        }
        let state = known.map_or(State::Absent, |entry| entry.state);
        let captured =
            state.is_captured() && !state.is_protected() && state.is_folder() == is_folder;
        let is_loose = self.index.is_loose(path);
        let wanted = (captured && self.keep_captured) || self.named.contains(path);
        if is_loose && is_file && !wanted && (state.is_protected() || self.followed.has(path)) {
            return Kind::Protected(Skip::Ignored);
        }
        let wanted = wanted || is_loose;
        if is_folder {
            let skip = match wanted || self.named.range(path.contents()).next().is_some() {
                true if is_loose => None,
                true => self.rules.is_other_lane(path).then_some(Skip::OtherLane),
                false => self.rules.folder(path),
            };
            return skip.map_or(Kind::Folder, Kind::Skipped);
        }
        let limits = &self.rules.config;
        match if wanted { Ruling::Capture } else { self.rules.file(path) } {
            Ruling::Skip(skip) => Kind::Skipped(skip),
            _ if is_symlink => Kind::Symlink,
            Ruling::IfSmallText if is_file && stat.size <= limits.max_ignored_file_bytes => {
                Kind::FileIfText
            }
            Ruling::IfSmallText | Ruling::Protect if !is_file => Kind::Skipped(Skip::Ignored),
            Ruling::IfSmallText | Ruling::Protect => self.protected_if_allowed(path),
            Ruling::Capture if !is_file => Kind::Skipped(Skip::Special),
            Ruling::Capture if stat.size > limits.max_file_bytes => Kind::Protected(Skip::TooLarge),
            Ruling::Capture => Kind::File,
        }
    }

    fn protected_if_allowed(&self, ignored: &LanePath) -> Kind {
        match self.rules.protects(ignored) {
            true => Kind::Protected(Skip::Ignored),
            false => Kind::Skipped(Skip::Ignored),
        }
    }

    fn is_part_of_database(&self, path: &LanePath) -> bool {
        path.without_database_part().is_some_and(|database| {
            database.is_named_like_a_database() || self.stat(&database).is_ok_and(has_whole_pages)
        })
    }
}

pub fn is_gone(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}
