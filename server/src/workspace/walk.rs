//! Lists paths, applies the capture rules and keeps what may be new, without reading any content.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rayon::prelude::*;

use super::index::{Entry, Index};
use super::rules::{Rules, Ruling};
use super::state::Stat;
use super::watch::Watcher;
use super::{LanePath, Skip, State};

/// The deepest folder that is entered. It bounds the recursion.
const MAX_DEPTH: usize = 200;

pub struct Found {
    pub path: LanePath,
    pub stat: Stat,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Folder,
    File,
    FileIfText,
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
    /// Whether a path that is captured stays so, also once the rules would leave it out.
    pub keep_captured: bool,
}

impl Walk<'_> {
    /// Everything in the lane.
    pub fn everything(&self) -> io::Result<Findings> {
        match self.contents(&LanePath::ROOT) {
            Err(error) if is_gone(&error) => {
                Ok(Findings { found: Vec::new(), gone: self.known_in(&LanePath::ROOT).collect() })
            }
            contents => contents,
        }
    }

    /// `path` and everything in it.
    pub fn tree(&self, path: LanePath) -> Findings {
        let (known, mut findings) = (self.index.get(&path), Findings::default());
        let metadata = fs::symlink_metadata(path.on_disk(self.root));
        match self.visit(path, known, metadata, &mut findings) {
            Some(folder) => self.enter(folder, known),
            None => findings,
        }
    }

    /// `path` alone, changed or not. It is absent if a symlink has taken the place of a folder above it.
    pub fn single(&self, path: LanePath) -> Option<Found> {
        let is_link = |folder: LanePath| folder.on_disk(self.root).is_symlink();
        if path.ancestors().any(is_link) {
            return None;
        }
        let metadata = fs::symlink_metadata(path.on_disk(self.root));
        let (stat, kind) = self.classify(&path, self.index.get(&path), metadata)?;
        Some(Found { path, stat, kind })
    }

    /// Returns a folder that is still to be entered. Anything else is settled in `findings`.
    fn visit(
        &self,
        path: LanePath,
        known: Option<&Entry>,
        metadata: io::Result<Metadata>,
        findings: &mut Findings,
    ) -> Option<Found> {
        match self.classify(&path, known, metadata) {
            Some((stat, kind @ Kind::Folder)) => return Some(Found { path, stat, kind }),
            Some((stat, kind)) => self.note(Found { path, stat, kind }, known, findings),
            None => findings.gone.extend(self.known_in(&path)),
        }
        None
    }

    fn enter(&self, mut folder: Found, known: Option<&Entry>) -> Findings {
        let mut findings = Findings::default();
        match self.contents(&folder.path) {
            Ok(contents) => findings = contents,
            Err(error) if is_gone(&error) => {
                findings.gone.extend(self.known_in(&folder.path));
                return findings;
            }
            Err(_) => folder.kind = Kind::Skipped(Skip::Unreadable),
        }
        self.note(folder, known, &mut findings);
        findings
    }

    fn contents(&self, folder: &LanePath) -> io::Result<Findings> {
        if folder.as_bytes().iter().filter(|&&byte| byte == b'/').count() >= MAX_DEPTH {
            return Err(io::Error::other("nested too deeply"));
        }
        let on_disk = folder.on_disk(self.root);
        if let Some(watcher) = self.watcher {
            watcher.watch(folder, &on_disk);
        }
        let children = self.index.children(folder);
        let mut is_listed = vec![false; children.len()];
        let (mut findings, mut folders) = (Findings::default(), Vec::new());
        // Listed whole before going down, so that only one folder per thread is open.
        for entry in fs::read_dir(on_disk)? {
            let entry = entry?;
            let path = folder.join(entry.file_name().as_bytes());
            let known = children.binary_search_by_key(&&path, |(child, _)| child).ok().map(|at| {
                is_listed[at] = true;
                children[at].1
            });
            let unentered = self.visit(path, known, entry.metadata(), &mut findings);
            folders.extend(unentered.map(|folder| (folder, known)));
        }
        for ((path, _), _) in children.iter().zip(is_listed).filter(|(_, is_listed)| !is_listed) {
            findings.gone.extend(self.known_in(path));
        }
        let below = folders.into_par_iter().map(|(folder, known)| self.enter(folder, known));
        Ok(below.reduce(Findings::default, Findings::join).join(findings))
    }

    fn note(&self, found: Found, known: Option<&Entry>, findings: &mut Findings) {
        let Some(known) = known else { return findings.found.push(found) };
        let is_same_kind = match (found.kind, known.state) {
            (Kind::Folder, state) => state.is_folder(),
            (_, State::Folder { .. }) => {
                findings.gone.extend(self.known_in(&found.path).skip(1));
                false
            }
            (Kind::Skipped(skip), state) => state == State::Skipped(skip),
            (_, state) => state.is_captured(),
        };
        if !is_same_kind
            || known.stat != found.stat
            || known.fresh
            || self.named.contains(&found.path)
        {
            findings.found.push(found);
        }
    }

    /// The index's paths for `top`, which comes first, and everything in it.
    fn known_in(&self, top: &LanePath) -> impl Iterator<Item = LanePath> {
        self.index.tree(top).map(|(path, _)| path.clone())
    }

    fn classify(
        &self,
        path: &LanePath,
        known: Option<&Entry>,
        metadata: io::Result<Metadata>,
    ) -> Option<(Stat, Kind)> {
        match metadata {
            Ok(metadata) => Some((Stat::of(&metadata), self.kind(path, known, &metadata))),
            Err(error) if is_gone(&error) => None,
            Err(_) => Some((Stat::default(), Kind::Skipped(Skip::Unreadable))),
        }
    }

    fn kind(&self, path: &LanePath, known: Option<&Entry>, metadata: &Metadata) -> Kind {
        if (metadata.is_dir() || path.is_in_git() || self.index.is_loose(path))
            && let Some(skip) = self.rules.forbid(path)
        {
            return Kind::Skipped(skip);
        }
        let captured = known.is_some_and(|entry| {
            entry.state.is_captured() && entry.state.is_folder() == metadata.is_dir()
        });
        let wanted = (captured && self.keep_captured)
            || self.index.is_loose(path)
            || self.named.contains(path);
        if metadata.is_dir() {
            let skip = match wanted || self.named.range(path.contents()).next().is_some() {
                true if self.index.is_loose(path) => None,
                true => self.rules.is_other_lane(path).then_some(Skip::OtherLane),
                false => self.rules.folder(path),
            };
            return skip.map_or(Kind::Folder, Kind::Skipped);
        }
        let limits = &self.rules.config;
        match if wanted { Ruling::Capture } else { self.rules.file(path) } {
            Ruling::Skip(skip) => Kind::Skipped(skip),
            _ if metadata.is_symlink() => Kind::Symlink,
            Ruling::IfSmallText
                if metadata.is_file() && metadata.len() <= limits.max_ignored_file_bytes =>
            {
                Kind::FileIfText
            }
            Ruling::IfSmallText => Kind::Skipped(Skip::Ignored),
            Ruling::Capture if !metadata.is_file() => Kind::Skipped(Skip::Special),
            Ruling::Capture if metadata.len() > limits.max_file_bytes => {
                Kind::Skipped(Skip::TooLarge)
            }
            Ruling::Capture => Kind::File,
        }
    }
}

pub fn is_gone(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}
