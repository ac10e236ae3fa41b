//! What a history has shown so far, and what must hold of going back in it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use super::repository::TRACKED;
use crate::support::{Node, Picture};

pub struct Model {
    last: Picture,
    /// Who has ever changed each path.
    writers: HashMap<PathBuf, BTreeSet<usize>>,
    /// Every line that any file has held.
    lines: HashSet<BString>,
}

impl Model {
    pub fn new(picture: Picture) -> Self {
        let lines = lines(&picture).collect();
        Self { last: picture, writers: HashMap::new(), lines }
    }

    /// Takes in what `actor` has done since the last picture. Returns that in words.
    pub fn note(&mut self, actor: Option<usize>, picture: Picture) -> String {
        let paths: BTreeSet<_> = self.last.0.keys().chain(picture.0.keys()).collect();
        let changed =
            paths.into_iter().filter(|path| self.last.0.get(*path) != picture.0.get(*path));
        let changed: Vec<_> = changed.map(|path| (path.clone(), picture.0.get(path))).collect();
        for (path, _) in &changed {
            self.writers.entry(path.clone()).or_default().extend(actor);
        }
        let words = format!("{changed:?}");
        self.lines.extend(lines(&picture));
        self.last = picture;
        words
    }

    /// The paths that nobody but `actor` has had a hand in, nor in a folder above or a file below.
    pub fn only_by(&self, actor: usize, picture: &Picture) -> Picture {
        let theirs = self.writers.iter().filter(|(_, all)| all.iter().any(|it| *it != actor));
        let theirs: Vec<_> = theirs.map(|(path, _)| path).collect();
        let mut part = picture.clone();
        part.0.retain(|path, _| {
            !theirs.iter().any(|it| it.starts_with(path) || path.starts_with(it))
        });
        part
    }

    /// No file holds text that was never on disk, or markers of a conflict that is at neither end.
    pub fn assert_no_new_text(&self, end: &Picture, start: &Picture, target: Option<&Picture>) {
        let new: Vec<_> = lines(end).filter(|line| !self.lines.contains(line)).collect();
        assert!(new.is_empty(), "these lines were never on disk: {new:?}");
        let has_markers =
            |picture: &Picture| lines(picture).any(|line| line.starts_with(b"<<<<<<<"));
        assert!(!has_markers(end) || has_markers(start) || target.is_none_or(has_markers));
    }
}

/// A content that was there at both ends has only been moved, and must still be under some name.
pub fn assert_nothing_moved_is_lost(end: &Picture, start: &Picture, target: &Picture) {
    let [end, start, target] =
        [end, start, target].map(|it| HashSet::<_>::from_iter(contents(&untracked(it)).cloned()));
    // Equal contents of a few bytes are a coincidence.
    let lost: Vec<_> =
        start.intersection(&target).filter(|it| it.len() > 8 && !end.contains(*it)).collect();
    assert!(lost.is_empty(), "these are under no name: {lost:?}");
}

pub fn untracked(picture: &Picture) -> Picture {
    let mut part = picture.clone();
    part.0.retain(|path, _| !path.starts_with(Path::new(TRACKED)));
    part
}

fn contents(picture: &Picture) -> impl Iterator<Item = &BString> {
    picture.0.values().filter_map(|node| match node {
        Node::File { content, .. } => content.as_ref(),
        _ => None,
    })
}

fn lines(picture: &Picture) -> impl Iterator<Item = BString> {
    contents(picture).flat_map(|content| content.lines()).map(BString::from)
}
