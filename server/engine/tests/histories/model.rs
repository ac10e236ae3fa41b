//! What a history has shown so far, and what must hold of going back in it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};

use super::repository::TRACKED;
use crate::picture::{Node, Picture};

pub const PERSONS_DATA: &str = "data/person";

pub struct Model {
    /// The folder as it is now.
    pub last: Rc<Picture>,
    /// Who has ever changed each path.
    writers: HashMap<PathBuf, BTreeSet<usize>>,
    /// Every line that any file has held.
    lines: HashSet<BString>,
}

impl Model {
    pub fn new(picture: Picture) -> Self {
        let lines = lines(&picture).map(BString::from).collect();
        Self { last: picture.into(), writers: HashMap::new(), lines }
    }

    /// Takes in what `actor` has done since the last picture.
    pub fn note(&mut self, actor: Option<usize>, picture: Picture) {
        for (path, node) in changes(&self.last, &picture) {
            self.writers.entry(path.clone()).or_default().extend(actor);
            let content = node.and_then(content).into_iter();
            self.lines.extend(content.flat_map(|it| it.lines()).map(BString::from));
        }
        self.last = picture.into();
    }

    /// The paths that nobody but `actor` has had a hand in, nor in a folder above or a file below.
    pub fn only_by(&self, actor: usize, picture: &Picture) -> Picture {
        let theirs = self.writers.iter().filter(|(_, all)| all.iter().any(|it| *it != actor));
        let theirs: Vec<_> = theirs.map(|(path, _)| path).collect();
        only(picture, |path| !theirs.iter().any(|it| it.starts_with(path) || path.starts_with(it)))
    }

    /// No file holds text that was never on disk, or markers of a conflict that is at neither end.
    pub fn assert_no_new_text(&self, end: &Picture, start: &Picture, target: Option<&Picture>) {
        let new: Vec<_> = lines(end).filter(|line| !self.lines.contains(*line)).collect();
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

/// Without what git writes, and without the person's data, which not even restoring everything replaces.
pub fn untracked(picture: &Picture) -> Picture {
    only(picture, |path| !path.starts_with(TRACKED) && !path.starts_with(PERSONS_DATA))
}

pub fn only(picture: &Picture, is_wanted: impl Fn(&Path) -> bool) -> Picture {
    let wanted = picture.0.iter().filter(|(path, _)| is_wanted(path));
    Picture(wanted.map(|(path, node)| (path.clone(), node.clone())).collect())
}

/// The paths that differ, each with what it holds afterwards.
pub fn changes<'a>(
    before: &'a Picture,
    after: &'a Picture,
) -> Vec<(&'a PathBuf, Option<&'a Node>)> {
    let gone = before.0.keys().filter(|path| !after.0.contains_key(*path));
    let written = after.0.iter().filter(|(path, node)| before.0.get(*path) != Some(node));
    gone.map(|path| (path, None)).chain(written.map(|(path, node)| (path, Some(node)))).collect()
}

fn content(node: &Node) -> Option<&BString> {
    match node {
        Node::File { content, .. } => content.as_ref(),
        _ => None,
    }
}

fn contents(picture: &Picture) -> impl Iterator<Item = &BString> {
    picture.0.values().filter_map(content)
}

fn lines(picture: &Picture) -> impl Iterator<Item = &BStr> {
    contents(picture).flat_map(|content| content.lines()).map(BStr::new)
}
