//! Lines that conflict: where they are, and what the person has chosen to write there.

use std::collections::HashSet;
use std::ops::Range;

use bstr::ByteSlice;
use turnback_protocol::Verdict;

use crate::error::Result;
use crate::plan::merge::line_edits;
use crate::plan::{PathPlan, Sides};
use crate::review::{Hunk, Trace, overlap, touch};
use crate::store::{Moment, ObjectId, Store};
use crate::timeline::{Change, Flips, LineEdit, Portion};
use crate::workspace::LaneId;

/// One place where they do.
pub struct Conflict {
    /// In the file as it is now, counted from 0.
    pub lines: Range<usize>,
    pub current: Vec<u8>,
    pub other: Vec<u8>,
    /// `current` is not on disk: a later call, which is undone too, has written over it.
    pub is_covered: bool,
}

/// How conflicting lines are written.
#[derive(Clone, Copy)]
pub enum Settlement {
    Overwrite,
    Markers,
    ByHand(ObjectId),
}

/// From the top down. None unless the plan has sides.
pub fn conflicts(store: &Store, plan: &PathPlan) -> Result<Vec<Conflict>> {
    let Some(sides) = &plan.sides else { return Ok(Vec::new()) };
    let [now, current, other] = [plan.now, sides.current, plan.wanted].map(|it| it.bytes(store));
    let (current, other) = (current?, other?);
    let clean = line_edits(&now?, &current);
    let lines = [&current, &other].map(|text| Vec::from_iter(text.lines_with_terminator()));
    let conflict = |LineEdit { old, new }| {
        let above = clean[..clean.partition_point(|edit| edit.new.end <= old.start)].last();
        let start = above.map_or(old.start, |edit| old.start - edit.new.end + edit.old.end);
        let (current, other) = (lines[0][old.clone()].concat(), lines[1][new].concat());
        let near = &clean[clean.partition_point(|edit| edit.new.end < old.start)..];
        let mut near = near.iter().take_while(|edit| touch(&edit.new, &old));
        let is_covered = near.any(|edit| overlap(&edit.new, &old));
        Conflict { lines: start..start + old.len(), current, other, is_covered }
    };
    Ok(line_edits(&current, &other).into_iter().map(conflict).collect())
}

/// The file with both texts of each conflict between markers, as git writes them.
pub fn marked(store: &Store, plan: &PathPlan, sides: &Sides) -> Result<Vec<u8>> {
    let (current, other) = (sides.current.bytes(store)?, plan.wanted.bytes(store)?);
    let ending = if current.contains_str("\r\n") { "\r\n" } else { "\n" };
    let [ours, theirs] = [&current, &other].map(|it| Vec::from_iter(it.lines_with_terminator()));
    let (mut text, mut done) = (Vec::new(), 0);
    for LineEdit { old, new } in line_edits(&current, &other) {
        let parts = [&ours[done..old.start], &ours[old.clone()], &theirs[new]];
        for (lines, marker) in parts.into_iter().zip(["<<<<<<< now", "=======", ">>>>>>> turnback"])
        {
            text.extend(lines.concat());
            let missing = if text.is_empty() || text.ends_with(b"\n") { "" } else { ending };
            text.extend([missing, marker, ending].concat().bytes());
        }
        done = old.end;
    }
    text.extend(ours[done..].concat());
    Ok(text)
}

pub fn has_markers(text: &[u8]) -> bool {
    text.lines().any(|line| line == b"<<<<<<< now" || line == b">>>>>>> turnback")
}

/// For a plan that is written although its lines conflict.
pub fn settle(store: &Store, lane: LaneId, plan: &mut PathPlan, how: Settlement) -> Result<()> {
    let Some(sides) = plan.sides.clone() else { return Ok(()) };
    let (content, reason) = match how {
        Settlement::Overwrite => return flip_overwritten(store, lane, plan, &sides),
        Settlement::Markers => {
            (store.put(&marked(store, plan, &sides)?)?, "with conflict markers, for you to settle")
        }
        Settlement::ByHand(content) => (content, "as you have merged it"),
    };
    plan.wanted = plan.wanted.with_content(content);
    (plan.verdict, plan.reason, plan.sides) = (Verdict::Merge, Some(reason.into()), None);
    plan.has_markers = matches!(how, Settlement::Markers);
    if plan.has_markers { Ok(()) } else { flip_overwritten(store, lane, plan, &sides) }
}

/// The edits of later calls that are written over are no longer in effect.
fn flip_overwritten(store: &Store, lane: LaneId, plan: &mut PathPlan, sides: &Sides) -> Result<()> {
    let overlays = HashSet::<_>::from_iter(&sides.overlays);
    if overlays.is_empty() {
        return Ok(());
    }
    let mut trace = FileHistory::of(store, lane, plan)?
        .trace(store, |change, _| Portion::whole(overlays.contains(&change.id)))?;
    let current = sides.current.bytes(store)?;
    trace.go_on_to(&current)?;
    let written = line_edits(&current, &plan.wanted.bytes(store)?);
    let is_hit = |hunk: &&Hunk| {
        let is_at = |lines: &Range<usize>| hunk.lines.is_empty() && touch(lines, &hunk.lines);
        written.iter().any(|edit| overlap(&edit.old, &hunk.lines) || is_at(&edit.old))
    };
    plan.flips.extend(trace.flips_without(trace.hunks().filter(is_hit)));
    Ok(())
}

/// All changes to a planned file, and their flips.
pub struct FileHistory {
    pub changes: Vec<Change>,
    pub flips: Flips,
}

impl FileHistory {
    pub fn of(store: &Store, lane: LaneId, plan: &PathPlan) -> Result<Self> {
        let changes = Change::of_path_since(store, lane, &plan.path, Moment(0))?;
        Ok(Self { flips: Flips::of(store, lane, &changes)?, changes })
    }

    /// Follows the portion that `followed` gives of each change.
    pub fn trace(
        self,
        store: &Store,
        followed: impl Fn(&Change, &Flips) -> Portion,
    ) -> Result<Trace<'_>> {
        let Self { changes, flips } = self;
        let portions = Vec::from_iter(changes.iter().map(|change| followed(change, &flips)));
        let mut trace = Trace::new(store, flips);
        changes
            .iter()
            .zip(&portions)
            .try_for_each(|(change, portion)| trace.add(change, portion))?;
        Ok(trace)
    }
}
