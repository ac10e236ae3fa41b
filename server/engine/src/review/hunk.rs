//! Neighbouring lines that one or more changes have made.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::difference::hash;
use crate::timeline::{ChangeId, LineEdit, Portion};
use crate::workspace::LanePath;

/// An id has this many digits for the edits in the hunk, and as many again for its text.
const DIGITS: usize = 8;

#[derive(Clone)]
pub struct Hunk {
    /// In the text as it is now. Among repeated lines, it takes in all places where its edits could be.
    pub lines: Range<usize>,
    pub(super) old: Rc<[OldLine]>,
    pub(super) new: Rc<[u64]>,
    /// The oldest first.
    pub parts: Rc<[Part]>,
    /// It also holds an edit that is none of its parts.
    pub is_edited: bool,
    pub is_binary: bool,
    /// Somebody else has put its old lines back, as a stash does. It was like this until then.
    pub(super) set_aside: Option<Look>,
}

/// What a hunk replaces with what, wherever it is.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Look {
    pub lines: u64,
    pub is_edited: bool,
}

#[derive(Clone, Copy)]
pub(super) struct OldLine {
    pub hash: u64,
    /// Which of the trace's texts has it, and where.
    pub text: u32,
    pub number: u32,
}

/// One edit of one change.
#[derive(Clone, Hash)]
pub struct Part {
    pub change: ChangeId,
    pub edit: LineEdit,
    /// How many edits that change has.
    pub count: usize,
}

impl Part {
    /// For each of their changes, the portion that they make up and its number of edits.
    pub fn by_change<'a>(
        parts: impl IntoIterator<Item = &'a Self>,
    ) -> Vec<(ChangeId, Portion, usize)> {
        let mut edits = BTreeMap::<_, Vec<_>>::new();
        for part in parts {
            edits.entry((part.change, part.count)).or_default().push(part.edit.clone());
        }
        edits.into_iter().map(|((change, count), own)| (change, Portion::of(own), count)).collect()
    }
}

impl Hunk {
    /// It holds no line number, so an edit elsewhere leaves it as it is.
    pub fn id(&self, path: &LanePath) -> String {
        let old = Vec::from_iter(self.old.iter().map(|line| line.hash));
        let [parts, text] = [hash(&self.parts), hash((old, &self.new))].map(|hash| hash as u32);
        format!("{parts:0DIGITS$x}{text:0DIGITS$x}:{path}")
    }

    pub fn path_in(id: &str) -> Option<&str> {
        id.get(2 * DIGITS..)?.strip_prefix(':')
    }

    /// The start of an id, which stays when the person edits the hunk.
    pub fn edits_in(id: &str) -> &str {
        id.get(..DIGITS).unwrap_or(id)
    }

    /// The lines that really differ: those among its old ones, and those of the present text.
    pub fn trimmed(&self) -> LineEdit {
        let (old, new) = (self.old.iter().map(|line| line.hash), self.new.iter().copied());
        let top = old.clone().zip(new.clone()).take_while(|(old, new)| old == new).count();
        let bottom = old.skip(top).rev().zip(new.skip(top).rev());
        let bottom = bottom.take_while(|(old, new)| old == new).count();
        LineEdit {
            old: top..self.old.len() - bottom,
            new: self.lines.start + top..self.lines.end - bottom,
        }
    }

    pub(super) fn look(&self) -> Look {
        let LineEdit { old, new } = self.trimmed();
        let old = Vec::from_iter(self.old[old].iter().map(|line| line.hash));
        let new = &self.new[new.start - self.lines.start..new.end - self.lines.start];
        Look { lines: hash((old, new)), is_edited: self.is_edited }
    }

    pub fn changes_nothing(&self) -> bool {
        !self.is_binary && self.old.iter().map(|line| &line.hash).eq(self.new.iter())
    }

    pub(super) fn moved_by(self, lines: isize) -> Self {
        let [start, end] =
            [self.lines.start, self.lines.end].map(|at| at.wrapping_add_signed(lines));
        Self { lines: start..end, ..self }
    }
}

/// For example "lines 3–5". `lines` count from 0.
pub fn lines_in_words(lines: &Range<usize>) -> String {
    match lines.len() {
        0 if lines.start == 0 => "the lines removed at the top".into(),
        0 => format!("the lines removed after line {}", lines.start),
        1 => format!("line {}", lines.end),
        _ => format!("lines {}–{}", lines.start + 1, lines.end),
    }
}
