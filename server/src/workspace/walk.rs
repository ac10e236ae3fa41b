//! Lists paths and applies the capture rules, without reading any content.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rayon::prelude::*;

use super::index::Index;
use super::rules::{Rules, Ruling};
use super::state::Stat;
use super::watch::Watcher;
use super::{LanePath, Skip};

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
    pub fn everything(&self) -> io::Result<Vec<Found>> {
        match self.contents(&LanePath::ROOT) {
            Err(error) if is_gone(&error) => Ok(Vec::new()),
            contents => contents,
        }
    }

    /// `path` and everything in it.
    pub fn tree(&self, path: LanePath) -> Vec<Found> {
        let metadata = fs::symlink_metadata(path.on_disk(self.root));
        self.visit(path, metadata)
    }

    /// `path` alone. It is absent if a symlink has taken the place of a folder above it.
    pub fn single(&self, path: LanePath) -> Option<Found> {
        let is_link = |folder: LanePath| folder.on_disk(self.root).is_symlink();
        if path.ancestors().any(is_link) {
            return None;
        }
        let metadata = fs::symlink_metadata(path.on_disk(self.root));
        self.classify(path, metadata)
    }

    fn visit(&self, path: LanePath, metadata: io::Result<Metadata>) -> Vec<Found> {
        let Some(mut found) = self.classify(path, metadata) else { return Vec::new() };
        let mut all = Vec::new();
        if found.kind == Kind::Folder {
            match self.contents(&found.path) {
                Ok(contents) => all = contents,
                Err(error) if is_gone(&error) => return all,
                Err(_) => found.kind = Kind::Skipped(Skip::Unreadable),
            }
        }
        all.push(found);
        all
    }

    fn contents(&self, folder: &LanePath) -> io::Result<Vec<Found>> {
        if folder.as_bytes().iter().filter(|&&byte| byte == b'/').count() >= MAX_DEPTH {
            return Err(io::Error::other("nested too deeply"));
        }
        let on_disk = folder.on_disk(self.root);
        if let Some(watcher) = self.watcher {
            watcher.watch(folder, &on_disk);
        }
        // Listed whole before going down, so that only one folder per thread is open.
        let entries = fs::read_dir(on_disk)?.map(|entry| {
            entry.map(|entry| (folder.join(entry.file_name().as_bytes()), entry.metadata()))
        });
        let entries = entries.collect::<io::Result<Vec<_>>>()?;
        Ok(entries
            .into_par_iter()
            .flat_map_iter(|(path, metadata)| self.visit(path, metadata))
            .collect())
    }

    fn classify(&self, path: LanePath, metadata: io::Result<Metadata>) -> Option<Found> {
        let (stat, kind) = match metadata {
            Ok(metadata) => (Stat::of(&metadata), self.kind(&path, &metadata)),
            Err(error) if is_gone(&error) => return None,
            Err(_) => (Stat::default(), Kind::Skipped(Skip::Unreadable)),
        };
        Some(Found { path, stat, kind })
    }

    fn kind(&self, path: &LanePath, metadata: &Metadata) -> Kind {
        if (metadata.is_dir() || path.is_in_git() || self.index.is_loose(path))
            && let Some(skip) = self.rules.forbid(path)
        {
            return Kind::Skipped(skip);
        }
        let captured = self.index.get(path).is_some_and(|entry| {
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
