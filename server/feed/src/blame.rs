//! Who wrote each line of a file.
//!
//! Lines are followed back through the file's versions until the step that added them. Where a
//! version's content is unknown, so is the author of every line that no older version has.

mod lines;
mod log;
mod versions;

use std::rc::Rc;

use turnback_engine::error::Result;
use turnback_engine::plan::rebuild::{before_move, rebuild};
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::{Change, Checkpoint, Flips, Owner, Portion};
use turnback_engine::workspace::{LaneId, LanePath, LaneRow, Origin, Skip, State};

pub use self::lines::lines;
use self::lines::{Shared, Text};
use self::log::{Log, Position};
pub use self::versions::versions;

/// Of the files that one step removed, how many are looked at as the old name of a new one.
const MAX_RENAME_CANDIDATES: usize = 20;

#[derive(Clone)]
pub enum Source {
    Change(Rc<Change>),
    /// This change or an earlier one. What the file held before it is not known.
    Unknown(Rc<Change>),
    /// It was there when recording began.
    Earlier,
    /// It is in an editor only.
    Unsaved,
    /// It is on disk, and in no snapshot.
    Uncaptured(Option<Skip>),
}

/// A file as a person sees it.
pub struct Present<'a> {
    pub lane: Option<LaneId>,
    pub path: &'a LanePath,
    pub on_disk: &'a [u8],
    pub unsaved: Option<&'a [u8]>,
}

/// The source of each of the `wanted` lines, which count from 0.
pub fn blame(store: &Store, file: &Present, wanted: &[usize]) -> Result<Vec<Source>> {
    let sources = vec![Source::Earlier; wanted.len()];
    let mut tracer = Tracer { store, log: Log::new(store), sources, trails: Vec::new() };
    let mut lines = Lines {
        text: Text::new(file.unsaved.unwrap_or(file.on_disk).into()),
        lines: wanted.iter().enumerate().map(|(slot, &now)| Line { slot, now }).collect(),
    };
    tracer.step_back(&mut lines, Text::new(file.on_disk.into()), &Source::Unsaved)?;
    let Some(lane) = file.lane else { return Ok(tracer.sources) };

    let mut otherwise = Source::Earlier;
    if LaneRow::get(store, lane)?.since.is_some() {
        let state = LaneRow::state(store, lane, file.path)?;
        let uncaptured = Source::Uncaptured(state.without_protection().skip());
        match Text::of(state).filter(|_| state != State::Absent) {
            Some(text) => tracer.step_back(&mut lines, text, &uncaptured)?,
            None => otherwise = uncaptured,
        }
    }
    let position = Position::at(lane, file.path.clone(), Moment::END);
    tracer.trails.push(Trail { lines, position, otherwise });
    while let Some(trail) = tracer.trails.pop() {
        tracer.follow(trail)?;
    }
    Ok(tracer.sources)
}

#[derive(Clone, Copy)]
struct Line {
    /// Its place in the result.
    slot: usize,
    /// Its place in the text that it has been followed to.
    now: usize,
}

/// Some lines of one text.
struct Lines {
    text: Text,
    lines: Vec<Line>,
}

/// Lines whose source lies before a position.
struct Trail {
    lines: Lines,
    position: Position,
    /// The source of those that the next known version lacks.
    otherwise: Source,
}

struct Tracer<'a> {
    store: &'a Store,
    log: Log<'a>,
    sources: Vec<Source>,
    trails: Vec<Trail>,
}

impl Tracer<'_> {
    fn follow(&mut self, mut trail: Trail) -> Result<()> {
        while !trail.lines.lines.is_empty() {
            match self.log.previous(&trail.position)? {
                Some(change) if change.owner.is_rebuilt() => self.undo_edit(&mut trail, change)?,
                Some(change) => self.undo(&mut trail, change)?,
                None => match self.in_older_lane(&trail)? {
                    Some(position) => trail.position = position,
                    None => break,
                },
            }
        }
        self.attribute(&trail.lines, &trail.otherwise);
        Ok(())
    }

    /// A worktree that began from a commit has files that were written in another lane.
    fn in_older_lane(&mut self, trail: &Trail) -> Result<Option<Position>> {
        let Trail { lines, position, otherwise } = trail;
        let since = LaneRow::get(self.store, position.lane)?.since;
        let (Source::Earlier, Some(since)) = (otherwise, since) else { return Ok(None) };
        let start = since.min(position.moment()).previous();
        self.log
            .last_with(&Position::at(position.lane, position.path.clone(), start), lines.text.id)
    }

    /// Takes the trail back over a change that a snapshot saw.
    fn undo(&mut self, trail: &mut Trail, change: Rc<Change>) -> Result<()> {
        trail.position = Position::before(&change);
        let Some(after) = Text::of(change.after) else {
            if matches!(trail.otherwise, Source::Earlier) {
                trail.otherwise = Source::Unknown(change.clone());
            }
            if let Some(before) = Text::of(change.before) {
                self.step_back(&mut trail.lines, before, &trail.otherwise)?;
                trail.otherwise = Source::Earlier;
            }
            return Ok(());
        };
        self.step_back(&mut trail.lines, after, &trail.otherwise)?;
        let Some(before) = Text::of(change.before) else {
            let began =
                change.owner == Owner::Nobody && change.before.skip().is_some_and(Skip::is_by_rule);
            trail.otherwise = if began { Source::Earlier } else { Source::Unknown(change) };
            return Ok(());
        };
        trail.otherwise = Source::Earlier;
        let (mut added, are_new) = self.split_off_added(&mut trail.lines, before)?;
        let mut unseen = self.edits_within(&change)?;
        if let Some(oldest) = unseen.last() {
            trail.position = Position::before(oldest);
        }
        if added.lines.is_empty() {
            return Ok(());
        }
        if !are_new {
            self.attribute(&added, &Source::Unknown(change));
            return Ok(());
        }
        self.pass_on(&mut added, &change)?;
        let otherwise = Source::Change(change.clone());
        if let Some((lane, moment)) = self.landed(&change)? {
            let position = Position::at(lane, change.path.clone(), moment);
            self.trails.push(Trail { lines: added, position, otherwise });
            return Ok(());
        }
        let mut rest = Trail { lines: added, position: Position::before(&change), otherwise };
        unseen.retain(|edit| edit.edit.as_ref().is_none_or(|edit| edit.moved.is_none()));
        unseen.into_iter().try_for_each(|edit| self.undo_edit(&mut rest, edit))?;
        self.attribute(&rest.lines, &rest.otherwise);
        Ok(())
    }

    /// What transcripts tell of the time, without hooks, that one snapshot has summed up as `change`.
    fn edits_within(&mut self, change: &Change) -> Result<Vec<Rc<Change>>> {
        let (mut edits, mut position) = (Vec::new(), Position::before(change));
        while let Some(edit) = self.log.previous(&position)?
            && edit.owner.is_rebuilt()
            && edit.lane == change.lane
            && LaneRow::get(self.store, edit.lane)?.since.is_some_and(|since| since < edit.at)
        {
            position = Position::before(&edit);
            edits.push(edit);
        }
        Ok(edits)
    }

    /// Takes the trail back over an edit that only a transcript has. One that no longer fits is passed over.
    fn undo_edit(&mut self, trail: &mut Trail, change: Rc<Change>) -> Result<()> {
        trail.position = Position::before(&change);
        let text = trail.lines.text.clone();
        let (before, after) = match (&change.edit, &change.origin) {
            (None, _) => (Text::of(change.before), Text::of(change.after)),
            (Some(edit), _) if edit.deleted => (None, Text::of(State::Absent)),
            (Some(_), Origin::Renamed(old)) => {
                trail.position = Position::beside(&change, old);
                let (removal, bytes) = (self.log.beside(&change, old)?, text.bytes(self.store)?);
                let before = removal.and_then(|it| before_move(it.edit.as_ref()?, bytes));
                let Some(before) = before else { return Ok(()) };
                (Some(Text::new(before)), None)
            }
            (Some(edit), _) if let Ok(both) = rebuild(edit, Some(text.bytes(self.store)?)) => {
                (Some(Text::new(both.before.unwrap_or_default())), Some(Text::new(both.after)))
            }
            (Some(edit), _) => match &edit.written {
                Some(written) => (None, Some(Text::new(written.clone().into()))),
                None => return Ok(()),
            },
        };
        if let Some(after) = after {
            self.step_back(&mut trail.lines, after, &trail.otherwise)?;
        }
        match before {
            Some(before) => self.step_back(&mut trail.lines, before, &Source::Change(change))?,
            None => trail.otherwise = Source::Unknown(change),
        }
        Ok(())
    }

    /// Sends those of the `added` lines that `change` only brought back, or moved here, on to where they were.
    fn pass_on(&mut self, added: &mut Lines, change: &Change) -> Result<()> {
        let mut places = Vec::new();
        if change.owner.is_operation() {
            places = self.flipped_by(change)?;
        }
        let restores = change.owner.is_operation() || change.owner.is_git();
        if restores && self.landed(change)?.is_none() {
            let same = self.log.last_with(&Position::before(change), added.text.id)?;
            places.extend(same.map(|position| (position, change.after)));
            // A stash comes back with the edits that no snapshot saw before it was made.
            let stashed = self.log.previous(&Position::before(change))?.filter(|it| {
                matches!(change.owner, Owner::Git(_))
                    && matches!(it.owner, Owner::Person | Owner::Git(_))
            });
            places.extend(stashed.map(|stashed| (Position::before(&stashed), stashed.before)));
        }
        if let Some(removal) = self.old_name(change, &added.text)? {
            places.push((Position::beside(change, &removal.path), removal.before));
        }
        for (position, state) in places {
            let state = state.in_store(self.store)?;
            let Some(text) = Text::of(state).filter(|_| !added.lines.is_empty()) else { continue };
            let (rest, _) = self.split_off_added(added, text)?;
            let lines = std::mem::replace(added, rest);
            self.trails.push(Trail { lines, position, otherwise: Source::Earlier });
        }
        Ok(())
    }

    /// The versions that an operation has put back in effect, the likeliest first.
    fn flipped_by(&self, operation: &Change) -> Result<Vec<(Position, State)>> {
        let flipped = Change::of_path_flipped_at(self.store, &operation.path, operation.at)?;
        let flips = Flips::of(self.store, operation.lane, &flipped)?;
        let portion = |change| flips.portion(change, operation.at);
        let redone = flipped.iter().rev().filter(|it| portion(it).has_any());
        let undone = flipped.iter().filter(|it| *portion(it) != Portion::ALL);
        let redone = redone.map(|it| (Position::after(it), it.after));
        Ok(redone.chain(undone.map(|it| (Position::before(it), it.before))).collect())
    }

    /// The removal of the file that `change` renamed. Like git, it goes by half of the lines if need be.
    fn old_name(&mut self, change: &Change, text: &Text) -> Result<Option<Rc<Change>>> {
        if let Origin::Renamed(old) = &change.origin {
            return self.log.beside(change, old);
        }
        if change.before != State::Absent {
            return Ok(None);
        }
        let (mut best, mut most) = (None, lines(text.bytes(self.store)?).len() / 2);
        for removal in Change::removals_beside(self.store, change, MAX_RENAME_CANDIDATES)? {
            let Some(old) = Text::of(removal.before.in_store(self.store)?) else { continue };
            let shared = Shared::between(self.store, &old, text)?.count();
            if shared > most {
                (best, most) = (Some(Rc::new(removal)), shared);
            }
        }
        Ok(best)
    }

    /// The lane that `change` was landed from, and when.
    fn landed(&self, change: &Change) -> Result<Option<(LaneId, Moment)>> {
        let operation = change.owner.checkpoint().filter(|_| change.owner.is_operation());
        let operation = operation.map(|id| Checkpoint::get(self.store, id)).transpose()?;
        Ok(operation.and_then(|checkpoint| checkpoint.operation?.landed))
    }

    /// Follows `lines` into an older text. Those that it lacks come from `source`.
    fn step_back(&mut self, lines: &mut Lines, older: Text, source: &Source) -> Result<()> {
        match (self.split_off_added(lines, older)?, source) {
            ((added, false), Source::Change(change)) => {
                self.attribute(&added, &Source::Unknown(change.clone()))
            }
            ((added, _), _) => self.attribute(&added, source),
        }
        Ok(())
    }

    /// Follows `lines` into an older text. Returns those that it lacks, and whether that is sure.
    fn split_off_added(&self, lines: &mut Lines, older: Text) -> Result<(Lines, bool)> {
        let mut added = Lines { text: lines.text.clone(), lines: Vec::new() };
        if older.id == lines.text.id || lines.lines.is_empty() {
            return Ok((added, true));
        }
        let shared = Shared::between(self.store, &older, &lines.text)?;
        lines.lines.retain_mut(|line| {
            let old = shared.old_line(line.now);
            match old {
                Some(old) => line.now = old,
                None => added.lines.push(*line),
            }
            old.is_some()
        });
        lines.text = older;
        Ok((added, shared.complete))
    }

    fn attribute(&mut self, lines: &Lines, source: &Source) {
        lines.lines.iter().for_each(|line| self.sources[line.slot] = source.clone());
    }
}
