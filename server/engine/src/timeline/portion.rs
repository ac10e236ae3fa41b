//! Some of a change, counted in its edits of lines.

use std::ops::Range;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

/// Some lines of one text, and those that replace them in another. Both count from 0. Stored as JSON.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LineEdit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// All or none of a change, but for some of its edits. So it needs no list of the others.
#[derive(Debug, Clone, PartialEq)]
pub struct Portion {
    pub(crate) has_rest: bool,
    /// From the top down.
    pub(crate) but_for: Vec<LineEdit>,
}

impl Portion {
    pub const ALL: Self = Self::whole(true);
    pub const NONE: Self = Self::whole(false);

    pub const fn whole(has_it: bool) -> Self {
        Self { has_rest: has_it, but_for: Vec::new() }
    }

    pub fn of(edits: Vec<LineEdit>) -> Self {
        Self { has_rest: false, but_for: in_order(edits) }
    }

    pub fn is_partial(&self) -> bool {
        !self.but_for.is_empty()
    }

    pub fn has_any(&self) -> bool {
        self.has_rest || self.is_partial()
    }

    pub fn has(&self, edit: &LineEdit) -> bool {
        self.has_rest != self.but_for.binary_search_by_key(&place(edit), place).is_ok()
    }

    /// It has what `rule` says, given which of `portions` have it.
    pub fn combine<const N: usize>(portions: [&Self; N], rule: impl Fn([bool; N]) -> bool) -> Self {
        let has_rest = rule(portions.map(|portion| portion.has_rest));
        let named = portions.iter().flat_map(|portion| &portion.but_for);
        let others = named.filter(|edit| rule(portions.map(|it| it.has(edit))) != has_rest);
        Self { has_rest, but_for: in_order(others.cloned().collect()) }
    }

    pub fn with(&self, other: &Self) -> Self {
        Self::combine([self, other], |[own, other]| own || other)
    }

    pub fn without(&self, other: &Self) -> Self {
        Self::combine([self, other], |[own, other]| own && !other)
    }

    /// A whole one if it names all of the change's `count` edits.
    pub fn simplified(self, count: usize) -> Self {
        if self.but_for.len() == count { Self::whole(!self.has_rest) } else { self }
    }

    /// What the change would have left if it had been only this much.
    pub fn text(&self, before: &[u8], after: &[u8]) -> Vec<u8> {
        let [before, after] = [before, after].map(|it| Vec::from_iter(it.lines_with_terminator()));
        let (usual, other) = if self.has_rest { (after, before) } else { (before, after) };
        let (mut lines, mut done) = (Vec::<&[u8]>::new(), 0);
        for LineEdit { old, new } in &self.but_for {
            let (gone, instead) = if self.has_rest { (new, old) } else { (old, new) };
            if let Some((kept, instead)) =
                usual.get(done..gone.start).zip(other.get(instead.clone()))
            {
                lines.extend(kept.iter().chain(instead));
                done = gone.end;
            }
        }
        lines.extend(usual.iter().skip(done));
        lines.concat()
    }
}

fn place(edit: &LineEdit) -> [usize; 4] {
    [edit.old.start, edit.old.end, edit.new.start, edit.new.end]
}

fn in_order(mut edits: Vec<LineEdit>) -> Vec<LineEdit> {
    edits.sort_by_key(place);
    edits.dedup();
    edits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn either_way_of_naming_a_half_gives_the_same_text() {
        let (before, after) = (b"a\nb\nc\n", b"X\nY\nb\n");
        let top = Portion::of(vec![LineEdit { old: 0..1, new: 0..2 }]);
        let bottom = Portion::of(vec![LineEdit { old: 2..3, new: 3..3 }]);

        assert_eq!(top.text(before, after), b"X\nY\nb\nc\n");
        assert_eq!(Portion::ALL.without(&bottom).text(before, after), b"X\nY\nb\nc\n");
        assert_eq!(top.with(&bottom).simplified(2), Portion::ALL);
        assert_eq!(Portion::ALL.without(&top).without(&bottom).simplified(2), Portion::NONE);
    }
}
