//! Follows some edits of a file through all its later changes, to the hunks that they make up now.
//!
//! An edit that is followed joins the hunks that it touches. Anybody else's joins one only if it
//! overlaps it, and otherwise moves it. A hunk that has been undone sleeps in its place, since a
//! redo may bring it back. So does one that was stashed or cut, until the same lines return.

use std::collections::HashMap;
use std::ops::Range;

use bstr::ByteSlice;

use super::difference::{Difference, HashedEdit};
use super::hunk::{Hunk, OldLine, Part};
use crate::error::Result;
use crate::store::{Moment, Store};
use crate::timeline::{Change, ChangeId, Flips, LineEdit, Portion};
use crate::workspace::State;

/// What a change of a binary file has in place of edits of lines.
const WHOLE: LineEdit = LineEdit { old: 0..0, new: 0..0 };

pub struct Trace<'a> {
    store: &'a Store,
    flips: Flips,
    changes: HashMap<ChangeId, Change>,
    /// The versions that the hunks' old lines are in.
    texts: Vec<State>,
    /// From the top down.
    hunks: Vec<Hunk>,
    /// As they were with each content, for when one comes back from a stash, a branch or another name.
    earlier: HashMap<State, Vec<Hunk>>,
    /// What the last change has left.
    pub now: State,
}

impl<'a> Trace<'a> {
    /// `flips` are those of all changes that will be added.
    pub fn new(store: &'a Store, flips: Flips) -> Self {
        let (changes, texts, hunks, earlier) = Default::default();
        Self { store, flips, changes, texts, hunks, earlier, now: State::Absent }
    }

    /// Takes in the file's next change, and follows that portion of it.
    pub fn add(&mut self, change: &Change, followed: &Portion) -> Result<()> {
        if std::mem::replace(&mut self.now, change.after).content() != change.before.content() {
            self.hunks.clear();
        }
        if change.owner.is_git() || change.after == State::Absent {
            self.earlier.insert(change.before, self.hunks.clone());
        }
        let returns =
            change.before == State::Absent && self.hunks.is_empty() && !followed.has_any();
        if let Some(earlier) =
            self.earlier.get(&change.after).filter(|_| change.owner.is_git() || returns)
        {
            self.hunks = earlier.clone();
            return Ok(());
        }
        self.changes.insert(change.id, change.clone());
        if self.hunks.is_empty() && !followed.has_any() {
            return Ok(());
        }
        let is_ended = !followed.has_any() && !change.owner.is_operation();
        match Difference::between(self.store, change.before, change.after)? {
            Some(found) if is_ended && (found.is_binary || change.after == State::Absent) => {
                self.hunks.clear();
            }
            Some(found) if found.is_binary => self.add_binary(change, followed.has(&WHOLE)),
            Some(found) => self.add_edits(&found.edits, change.before, Some((change, followed))),
            None => self.hunks.clear(),
        }
        Ok(())
    }

    /// Goes on to a text that no change has recorded.
    pub fn go_on_to(&mut self, text: &[u8]) -> Result<()> {
        let difference = Difference::of(&self.now.bytes(self.store)?, text);
        self.add_edits(&difference.edits, self.now, None);
        Ok(())
    }

    /// Those that are not asleep.
    pub fn hunks(&self) -> impl Iterator<Item = &Hunk> {
        self.hunks.iter().filter(|hunk| !self.is_asleep(hunk, Moment::END))
    }

    /// `is_wanted` also gets the moment of each hunk's newest change.
    pub(super) fn retain(&mut self, is_wanted: impl Fn(&Hunk, Moment) -> bool) {
        let newest = |hunk: &Hunk| hunk.parts.iter().map(|it| self.changes[&it.change].at).max();
        self.hunks.retain(|hunk| {
            hunk.set_aside.is_some() || is_wanted(hunk, newest(hunk).unwrap_or_default())
        });
    }

    pub fn change(&self, part: &Part) -> &Change {
        &self.changes[&part.change]
    }

    /// Those of a hunk's parts that have not been undone.
    pub fn parts<'h>(&self, hunk: &'h Hunk) -> impl DoubleEndedIterator<Item = &'h Part> {
        hunk.parts.iter().filter(|part| self.is_in_effect(part, Moment::END))
    }

    /// What is left in effect of each change once these hunks are undone.
    pub fn flips_without<'h>(
        &self,
        hunks: impl Iterator<Item = &'h Hunk>,
    ) -> Vec<(ChangeId, Portion)> {
        let flip = |(id, undone, count): (ChangeId, Portion, usize)| {
            let change = &self.changes[&id];
            let left = self.flips.portion(change, Moment::END).without(&undone);
            let [before, after] = [change.before, change.after].map(State::permissions);
            // A new mode is in no hunk, and stays.
            let has_new_mode = before.zip(after).is_some_and(|(before, after)| before != after);
            (id, if has_new_mode { left } else { left.simplified(count) })
        };
        Part::by_change(hunks.flat_map(|hunk| self.parts(hunk))).into_iter().map(flip).collect()
    }

    /// The lines that each of `hunks` has replaced.
    pub fn old_lines(&self, hunks: &[&Hunk]) -> Result<Vec<Vec<Vec<u8>>>> {
        let mut found = Vec::from_iter(hunks.iter().map(|hunk| vec![Vec::new(); hunk.old.len()]));
        let mut wanted = HashMap::<u32, Vec<_>>::new();
        for (hunk, own) in hunks.iter().zip(&mut found) {
            for (line, slot) in hunk.old.iter().zip(own) {
                wanted.entry(line.text).or_default().push((line.number as usize, slot));
            }
        }
        for (text, slots) in wanted {
            let text = self.texts[text as usize].bytes(self.store)?;
            let lines = Vec::from_iter(text.lines_with_terminator());
            slots.into_iter().for_each(|(number, slot)| *slot = lines[number].into());
        }
        Ok(found)
    }

    fn is_in_effect(&self, part: &Part, moment: Moment) -> bool {
        self.flips.portion(self.change(part), moment).has(&part.edit)
    }

    fn is_asleep(&self, hunk: &Hunk, moment: Moment) -> bool {
        hunk.changes_nothing() || !hunk.parts.iter().any(|part| self.is_in_effect(part, moment))
    }

    /// All that has been done to the file becomes one hunk.
    fn add_binary(&mut self, change: &Change, is_followed: bool) {
        let own = is_followed.then_some(Part { change: change.id, edit: WHOLE, count: 1 });
        let earlier = self.hunks.iter().flat_map(|hunk| hunk.parts.iter().cloned());
        let (parts, old, new) = (earlier.chain(own).collect(), [].into(), [].into());
        self.hunks = vec![Hunk {
            lines: 0..0,
            old,
            new,
            parts,
            is_edited: false,
            is_binary: true,
            set_aside: None,
        }];
    }

    fn add_edits(&mut self, edits: &[HashedEdit], before: State, by: Option<(&Change, &Portion)>) {
        let mut hunks = std::mem::take(&mut self.hunks);
        let moment = by.map_or(Moment::END, |(change, _)| change.at);
        if !by.is_some_and(|(change, _)| change.owner.is_operation()) {
            hunks.retain(|hunk| {
                let next =
                    edits.get(edits.partition_point(|it| it.place.old.end < hunk.lines.start));
                let Some(edit) = next.filter(|edit| touch(&edit.place.old, &hunk.lines)) else {
                    return true;
                };
                if by.is_some_and(|(_, followed)| followed.has(&edit.place)) {
                    // What the agent writes over is then the other's text, and is shown as such.
                    let is_replaced = hunk.is_edited && covers(&edit.place.old, &hunk.lines);
                    return !is_replaced && !self.is_asleep(hunk, moment.previous());
                }
                hunk.set_aside.is_some() || !self.is_asleep(hunk, moment.previous())
            });
        }
        let part = |edit: &HashedEdit| {
            let (change, _) = by.filter(|(_, followed)| followed.has(&edit.place))?;
            Some(Part { change: change.id, edit: edit.place.clone(), count: edits.len() })
        };
        let is_flipped = |hunk: &Hunk| {
            let differs =
                |it| self.is_in_effect(it, moment) != self.is_in_effect(it, moment.previous());
            by.is_some_and(|(change, _)| change.owner.is_operation())
                && hunk.parts.iter().any(differs)
        };
        let joins = |hunk: &Hunk, edit: &HashedEdit| {
            overlap(&hunk.lines, &edit.place.old)
                || (touch(&hunk.lines, &edit.place.old)
                    && (part(edit).is_some() || is_flipped(hunk)))
        };

        let (mut result, mut shift, mut next_hunk, mut next_edit) = (Vec::new(), 0, 0, 0);
        while let Some(first) = edits.get(next_edit) {
            let is_above = |it: &&Hunk| it.lines.end <= first.place.old.start && !joins(it, first);
            while let Some(hunk) = hunks.get(next_hunk).filter(is_above) {
                result.push(hunk.clone().moved_by(shift));
                next_hunk += 1;
            }
            let (mut met, mut made) = (next_hunk..next_hunk, next_edit..next_edit + 1);
            loop {
                let last = hunks[met.clone()].last();
                if hunks.get(met.end).is_some_and(|hunk| joins(hunk, &edits[made.end - 1])) {
                    met.end += 1;
                } else if last
                    .zip(edits.get(made.end))
                    .is_some_and(|(hunk, edit)| joins(hunk, edit))
                {
                    made.end += 1;
                } else {
                    break;
                }
            }
            (next_hunk, next_edit) = (met.end, made.end);
            let (met, made) = (&hunks[met], &edits[made]);
            let own = Vec::from_iter(made.iter().filter_map(part));
            if !met.is_empty() || !own.is_empty() {
                let is_edited = own.len() < made.len() && !met.iter().any(is_flipped);
                let joined =
                    join(met, made, own, is_edited, self.texts.len() as u32).moved_by(shift);
                result.extend(if is_edited {
                    after_others_edit(met, joined)
                } else {
                    Some(joined)
                });
            }
            shift +=
                made.iter().map(|it| it.new.len() as isize - it.old.len() as isize).sum::<isize>();
        }
        result.extend(hunks[next_hunk..].iter().map(|hunk| hunk.clone().moved_by(shift)));
        self.hunks = result;
        self.texts.push(before);
    }
}

/// One hunk from those that some edits of `text` have met. Between them, they cover all its lines.
fn join(
    hunks: &[Hunk],
    edits: &[HashedEdit],
    parts: Vec<Part>,
    is_edited: bool,
    text: u32,
) -> Hunk {
    let of_hunks = hunks.iter().map(|hunk| (&hunk.lines, &hunk.new[..]));
    let known = of_hunks.chain(edits.iter().map(|edit| (&edit.place.old, &edit.old[..])));
    let start = known.clone().map(|(lines, _)| lines.start).min().unwrap_or_default();
    let end = known.clone().map(|(lines, _)| lines.end).max().unwrap_or_default();
    let mut between = vec![0; end - start];
    known.for_each(|(lines, own)| {
        between[lines.start - start..lines.end - start].copy_from_slice(own)
    });

    let numbered =
        (start as u32..).zip(&between).map(|(number, &hash)| OldLine { hash, text, number });
    let old =
        replace(&Vec::from_iter(numbered), start, hunks.iter().map(|it| (&it.lines, &it.old[..])));
    let new = replace(&between, start, edits.iter().map(|it| (&it.place.old, &it.new[..])));
    let mut parts =
        Vec::from_iter(hunks.iter().flat_map(|it| it.parts.iter().cloned()).chain(parts));
    parts.sort_by_key(|part| part.change);
    Hunk {
        lines: start..start + new.len(),
        old: old.into(),
        new: new.into(),
        parts: parts.into(),
        is_edited: is_edited || hunks.iter().any(|hunk| hunk.is_edited),
        is_binary: hunks.iter().any(|hunk| hunk.is_binary),
        set_aside: None,
    }
}

/// `None` if a hunk that was set aside has made way for other text.
fn after_others_edit(earlier: &[Hunk], joined: Hunk) -> Option<Hunk> {
    match earlier {
        [only] if joined.changes_nothing() => {
            Some(Hunk { set_aside: only.set_aside.or(Some(only.look())), ..joined })
        }
        [Hunk { set_aside: Some(look), .. }] if look.lines == joined.look().lines => {
            Some(Hunk { is_edited: look.is_edited, ..joined })
        }
        _ => (!earlier.iter().all(|hunk| hunk.set_aside.is_some())).then_some(joined),
    }
}

fn covers(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// `lines`, the first of which is number `start`, with some of them replaced from the top down.
pub fn replace<'a, T: Clone + 'a>(
    lines: &[T],
    start: usize,
    replacements: impl Iterator<Item = (&'a Range<usize>, &'a [T])>,
) -> Vec<T> {
    let (mut result, mut done) = (Vec::new(), 0);
    for (gone, instead) in replacements {
        result.extend_from_slice(&lines[done..gone.start - start]);
        result.extend_from_slice(instead);
        done = gone.end - start;
    }
    result.extend_from_slice(&lines[done..]);
    result
}

/// They overlap, or no line lies between them.
pub fn touch(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start <= other.end && other.start <= one.end
}

/// They share a line, one lies inside the other, or both are the same place between two lines.
pub fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one == other || (one.start < other.end && other.start < one.end)
}
