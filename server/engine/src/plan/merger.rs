//! Merges the steps of one path into what is there now, one after another.

use turnback_protocol::Verdict;

use super::Present;
use super::merge::moved::{self, Moved};
use super::merge::{Merged, Settled, Side, choose, is_binary, merge, settle};
use super::path_plan::{PathPlan, Sides};
use super::rebuild::{Rebuilt, deleted, rebuild};
use super::steps::{PathSteps, Step};
use crate::error::{Error, Result};
use crate::timeline::{CheckpointId, Edit};
use crate::workspace::{LanePath, PERMISSIONS, Skip, State};

/// For a file that is known from a transcript only, and is no longer there.
const USUAL_FILE_MODE: u32 = 0o644;

const FETCH_IT: &str = ". Fetch it from a backup, or make it again";
const TRY_ANOTHER: &str = ". `turnback versions PATH` lists the versions that are left";

/// Which conflicts do not keep a path from being written.
#[derive(Clone, Copy, PartialEq)]
pub enum Force {
    Nothing,
    /// Those between lines of a text.
    Lines,
    Everything,
}

/// How a three-way merge of two states has ended.
enum Outcome {
    Merged(State),
    MergedByWords(State),
    MergedWithMoves(State),
    /// The state has one side's lines where they conflict.
    LinesConflict(State),
    Conflict(&'static str),
}

/// Given a merge's three texts and its result, follows the lines that are to go to where they have been pasted.
type FindMoved = fn([&[u8]; 3], &[u8]) -> Moved;

pub struct Merger<'a> {
    present: &'a dyn Present,
    force: Force,
    /// Whose lines are taken where lines conflict.
    side: Side,

    has_conflicting_lines: bool,
    has_other_conflict: bool,
    /// Its `wanted` is the state so far.
    plan: PathPlan,
    /// Steps that follow on from each other, and are merged as one.
    stretch: Option<(State, State)>,
    /// That stretch gives the name to another file.
    changes_files: bool,
    /// The rebuilt edits in that stretch.
    edits: Vec<CheckpointId>,
    /// Where that stretch's flips begin among the plan's.
    first_flip: usize,
    steps: &'a PathSteps,
}

impl<'a> Merger<'a> {
    pub fn run(
        present: &'a dyn Present,
        path: &LanePath,
        steps: &'a PathSteps,
        taken: &[&Step],
        force: Force,
    ) -> Result<PathPlan> {
        let run = |side| Self::take_steps(present, path, steps, taken, force, side);
        let (mut plan, is_only_lines) = run(Side::Theirs)?;
        if is_only_lines && plan.verdict <= Verdict::Conflict {
            let (base, current) = (run(Side::Base)?.0.wanted, run(Side::Ours)?.0.wanted);
            let overlays = steps.overlays.clone();
            plan.sides = (base.is_file() && current.is_file() && plan.wanted.is_file())
                .then_some(Sides { base, current, overlays });
        }
        if plan.sides.is_none() && force == Force::Lines && plan.verdict == Verdict::Overwrite {
            plan.verdict = Verdict::Conflict;
        }
        Ok(plan)
    }

    /// Also returns whether lines conflict, and nothing else does.
    fn take_steps(
        present: &'a dyn Present,
        path: &LanePath,
        steps: &'a PathSteps,
        taken: &[&Step],
        force: Force,
        side: Side,
    ) -> Result<(PathPlan, bool)> {
        let now = present.state(path);
        let plan = PathPlan::new(path.clone(), now, now);
        let mut merger = Self {
            present,
            force,
            side,
            has_conflicting_lines: false,
            has_other_conflict: false,
            plan,
            stretch: None,
            changes_files: false,
            edits: Vec::new(),
            first_flip: 0,
            steps,
        };
        let mut left_out = None;
        for step in taken {
            let from = step.from.unwrap_or(now);
            match &step.edit {
                None if from == step.to && from.skip().is_some_and(Skip::is_by_rule) => {
                    left_out = from.skip()
                }
                Some(edit) => merger.add_edit(step, edit)?,
                None => {
                    merger.add(from, step.to)?;
                    merger.changes_files |= step.changes_files;
                }
            }
            merger.plan.flips.extend(step.outcome());
        }
        merger.merge_stretch()?;
        let Self { mut plan, has_conflicting_lines, mut has_other_conflict, .. } = merger;
        if let Some(skip) = left_out.filter(|_| !plan.is_listed()) {
            let reason = format!("changed, and not captured ({})", skip.cause());
            // Every build rewrites its output. That is named, but makes no rollback partial.
            if skip == Skip::Ignored && !present.is_made_again(path) {
                plan.judge(Verdict::Unrestorable, reason + FETCH_IT);
            } else {
                plan.judge(Verdict::Stay, reason);
            }
        }
        let is_linked =
            now.is_file() && plan.wanted.is_file() && now != plan.wanted && present.is_linked(path);
        plan.is_in_place = is_linked && steps.are_under_all_names();
        if is_linked && !plan.is_in_place {
            has_other_conflict = true;
            let (verdict, effect) = if force == Force::Everything {
                (Verdict::Overwrite, "is not restored with it")
            } else {
                (Verdict::Conflict, "restoring would split off")
            };
            plan.judge(verdict, format!("it has a second name (hard link), which {effect}"));
        }
        Ok((plan, has_conflicting_lines && !has_other_conflict))
    }

    fn add(&mut self, from: State, to: State) -> Result<()> {
        if self.stretch.is_some_and(|(_, end)| end != from) {
            self.merge_stretch()?;
        }
        if self.stretch.is_none() {
            self.first_flip = self.plan.flips.len();
        }
        self.stretch.get_or_insert((from, to)).1 = to;
        Ok(())
    }

    fn add_edit(&mut self, step: &Step, edit: &Edit) -> Result<()> {
        // Against the state that the next edit started from, recorded positions are exact.
        let joined = match self.stretch {
            Some((_, end)) => self.rebuild(edit, end)?.ok().filter(|(_, after)| *after == end),
            None => None,
        };
        let rebuilt = match joined {
            Some(joined) => Ok(joined),
            None => {
                self.merge_stretch()?;
                self.rebuild(edit, self.plan.wanted)?
            }
        };
        match rebuilt {
            Ok((before, after)) => {
                self.add(after, before)?;
                self.edits.extend(step.call);
                self.plan.rebuilt.extend(step.flip.map(|(change, _)| (change, before, after)));
            }
            Err(reason) => {
                self.plan.failed.extend(step.call.map(|call| (call, reason.clone())));
                self.plan.judge(Verdict::Unrestorable, reason);
            }
        }
        Ok(())
    }

    /// The states before and after an edit, or why they cannot be told.
    fn rebuild(&self, edit: &Edit, current: State) -> Result<Result<(State, State), String>> {
        let (content, mode) = match current {
            State::File { content, mode } => (Some(self.present.read(content)?), mode),
            State::Absent => (None, USUAL_FILE_MODE),
            State::Skipped(skip) => return Ok(Err(not_captured_now(skip))),
            _ => return Ok(Err("it is no longer a file".into())),
        };
        let file = |content: &[u8]| {
            self.present.keep(content).map(|content| State::File { content, mode })
        };
        if edit.deleted {
            return Ok(match deleted(edit) {
                Ok(before) => Ok((file(before)?, State::Absent)),
                Err(reason) => Err(reason),
            });
        }
        let Rebuilt { before, after } = match rebuild(edit, content.as_deref()) {
            Ok(rebuilt) => rebuilt,
            Err(reason) => return Ok(Err(reason)),
        };
        Ok(Ok((before.as_deref().map_or(Ok(State::Absent), file)?, file(&after)?)))
    }

    fn merge_stretch(&mut self) -> Result<()> {
        let Some((from, to)) = self.stretch.take() else { return Ok(()) };
        let edits = std::mem::take(&mut self.edits);
        let changes_files = std::mem::take(&mut self.changes_files);
        let ours = self.plan.wanted;
        let in_store = |state| if from == to { Ok(state) } else { self.present.in_store(state) };
        let (from, to) = (in_store(from)?, in_store(to)?);
        // The present version of a protected file may be uncopied too.
        let ours = if ours.is_protected() && to.skip().is_none() && ours != to {
            in_store(ours)?
        } else {
            ours
        };
        if let Some(skip) = to.skip() {
            let (path, reason) = (&self.plan.path, format!("it was {}", skip.describe()));
            let is_made_again = matches!(skip, Skip::Ignored | Skip::Cache)
                && (skip == Skip::Cache || self.present.is_made_again(path));
            let is_unmissed = is_made_again && (ours != State::Absent || path.is_disposable());
            let (verdict, advice) = match skip {
                _ if is_unmissed => (Verdict::Stay, ", and its tool makes it again"),
                _ if is_made_again => (Verdict::Unrestorable, ". Install or build it again"),
                Skip::Git | Skip::OtherLane => (Verdict::Unrestorable, ""),
                Skip::Removed | Skip::Forgotten | Skip::Lost => {
                    (Verdict::Unrestorable, TRY_ANOTHER)
                }
                _ => (Verdict::Unrestorable, FETCH_IT),
            };
            self.plan.judge(verdict, reason + advice);
            self.plan.wanted = to;
            return Ok(());
        }
        let (present, path) = (self.present, self.plan.path.clone());
        let are_alike = |one: State, other: State| {
            Ok::<_, Error>(
                one.attributes() == other.attributes() && present.are_alike(&path, one, other)?,
            )
        };
        if from == to || are_alike(from, to)? {
            return Ok(());
        }
        if ours == to || are_alike(ours, to)? {
            self.leave_in_effect_if_covered();
            return Ok(());
        }
        self.plan.wanted = to;
        match (ours.skip(), from.skip()) {
            (Some(skip), _) | (None, Some(skip))
                if to == State::Absent && skip.is_by_rule() && !ours.is_folder() =>
            {
                self.plan.judge(Verdict::Stay, format!("new, and not captured ({})", skip.cause()));
            }
            (Some(skip), _) => self.plan.judge(Verdict::Unrestorable, not_captured_now(skip)),
            (None, Some(_)) if ours.is_folder() && to == State::Absent => {}
            (None, Some(Skip::NotCopied)) => self.conflict(self.changed_since().into(), &edits),
            (None, Some(skip)) => {
                self.conflict(format!("the agent's version was {}", skip.describe()), &edits)
            }
            (None, None) if ours == from => {}
            (None, None)
                if ours.with_attributes(0) == from.with_attributes(0)
                    || present.are_alike(&path, ours, from)? =>
            {
                if from.attributes() == to.attributes() && from != State::Absent {
                    self.plan.wanted = to.with_attributes(ours.attributes());
                }
            }
            (None, None) if changes_files && holds_other_text(ours, from) => {
                self.conflict("it has been edited since the move".into(), &edits)
            }
            (None, None) => match self.three_way(from, ours, to, moved::find)? {
                Outcome::MergedWithMoves(merged) => {
                    self.plan.wanted = merged;
                    let reason = "lines that were moved since go too; check the result";
                    self.plan.judge(Verdict::Merge, reason);
                }
                Outcome::Merged(merged) | Outcome::MergedByWords(merged) if merged == ours => {
                    self.plan.wanted = ours;
                    self.leave_in_effect_if_covered();
                }
                Outcome::MergedByWords(merged) => {
                    self.plan.wanted = merged;
                    let reason =
                        "merged word by word into lines that were edited since; check the result";
                    self.plan.judge(Verdict::Merge, reason);
                }
                Outcome::Merged(merged) => {
                    self.plan.wanted = merged;
                    // Half a change can be neither in effect nor out of it.
                    if !self.steps.overlays.is_empty()
                        && !merged.is_folder()
                        && (merged == to
                            || matches!(self.three_way(to, merged, from, |_, _| Moved::Nothing)?, Outcome::Merged(again) if again != ours))
                    {
                        let reason = "a later call has already undone part of this change";
                        self.conflict(reason.into(), &edits);
                    }
                }
                Outcome::LinesConflict(settled) => {
                    (self.plan.wanted, self.has_conflicting_lines) = (settled, true);
                    let reason = "the same lines have been edited since".into();
                    self.judge_conflict(reason, &edits, self.force != Force::Nothing);
                }
                Outcome::Conflict(reason) => self.conflict(reason.into(), &edits),
            },
        }
        Ok(())
    }

    /// Going back over the later change, or popping a stash, would bring this change back. It still needs undoing then.
    fn leave_in_effect_if_covered(&mut self) {
        self.plan.is_stashed |= self.present.is_stashed(&self.plan.path);
        if self.steps.is_covered || self.plan.is_stashed {
            let of_stretch = self.plan.flips.split_off(self.first_flip);
            self.plan.flips.extend(of_stretch.into_iter().filter(|(_, it)| it.has_any()));
        }
    }

    fn conflict(&mut self, reason: String, edits: &[CheckpointId]) {
        self.has_other_conflict = true;
        self.judge_conflict(reason, edits, self.force == Force::Everything);
    }

    fn judge_conflict(&mut self, reason: String, edits: &[CheckpointId], is_forced: bool) {
        if is_forced {
            return self.plan.judge(Verdict::Overwrite, reason);
        }
        self.plan.failed.extend(edits.iter().map(|&call| (call, reason.clone())));
        self.plan.judge(Verdict::Conflict, reason);
    }

    fn changed_since(&self) -> &'static str {
        match self.present.is_database(&self.plan.path) {
            true => "rows have been written to it since, and would be lost",
            false => "it has been changed since",
        }
    }

    /// All three states differ.
    fn three_way(
        &mut self,
        from: State,
        ours: State,
        to: State,
        find_moved: FindMoved,
    ) -> Result<Outcome> {
        use State::{Absent, File, Folder};
        const BOTH_SET_MODES: Outcome =
            Outcome::Conflict("its permissions have been changed since");
        Ok(match (from, ours, to) {
            (
                File { content: base, mode: base_mode },
                File { content, mode },
                File { content: theirs, mode: their_mode },
            ) => {
                // A mode is chosen as a whole, so the bits of two are never mixed.
                let Some(mode) = merged_mode([base_mode, mode, their_mode]) else {
                    return Ok(BOTH_SET_MODES);
                };
                let [base, now, theirs] = [base, content, theirs].map(|it| self.present.read(it));
                self.merge_contents([&base?, &now?, &theirs?], mode, find_moved)?
            }
            (Folder { mode: base }, Folder { mode }, Folder { mode: theirs }) => {
                let mode = merged_mode([base, mode, theirs]);
                mode.map_or(BOTH_SET_MODES, |mode| Outcome::Merged(Folder { mode }))
            }
            // Whether a folder may go depends on what is in it, not on its mode.
            (Folder { .. }, Folder { .. }, _) => Outcome::Merged(to),
            (_, Folder { .. }, Folder { .. }) | (Folder { .. }, Absent, Folder { .. }) => {
                Outcome::Merged(ours)
            }
            (_, Absent, _) => Outcome::Conflict("it has been deleted since"),
            (Absent, _, _) => Outcome::Conflict("something else has been made there since"),
            _ => Outcome::Conflict(self.changed_since()),
        })
    }

    fn merge_contents(
        &mut self,
        texts: [&[u8]; 3],
        mode: u32,
        find_moved: FindMoved,
    ) -> Result<Outcome> {
        let present = self.present;
        let file = |text: &[u8]| present.keep(text).map(|content| State::File { content, mode });
        let with_moves =
            |merged: &[u8], usual: fn(State) -> Outcome| match find_moved(texts, merged) {
                Moved::Nothing => file(merged).map(usual),
                Moved::Whole(text) => file(&text).map(Outcome::MergedWithMoves),
                Moved::InPart => {
                    Ok(Outcome::Conflict("its lines have been moved and edited since"))
                }
            };
        let is_database = present.is_database(&self.plan.path);
        let (merged, how) = if is_database || texts.into_iter().any(is_binary) {
            match merge(texts[0], texts[1], texts[2]) {
                Merged::Clean(merged) => (merged, Settled::Cleanly),
                _ if is_database => return Ok(Outcome::Conflict(self.changed_since())),
                _ => return Ok(Outcome::Conflict("it is not text, and has been changed since")),
            }
        } else {
            settle(texts, self.side)
        };
        match how {
            Settled::Cleanly => {}
            Settled::LineForLine => {
                let reason = "merged line by line next to a later edit; check the result";
                self.plan.judge(Verdict::Merge, reason);
            }
            Settled::ByWords => return with_moves(&merged, Outcome::MergedByWords),
            Settled::BySide => return file(&merged).map(Outcome::LinesConflict),
        }
        self.plan.verdict = self.plan.verdict.max(Verdict::Merge);
        with_moves(&merged, Outcome::Merged)
    }
}

/// Of the base, ours and theirs. Where both have changed the attributes, ours stay.
fn merged_mode(modes: [u32; 3]) -> Option<u32> {
    let [base, ours, theirs] = modes.map(|mode| mode & PERMISSIONS);
    let permissions = choose(base, ours, theirs)?;
    let [base, ours, theirs] = modes.map(|mode| mode & !PERMISSIONS);
    Some(permissions | choose(base, ours, theirs).unwrap_or(ours))
}

fn holds_other_text(ours: State, from: State) -> bool {
    ours.content().zip(from.content()).is_some_and(|(ours, from)| ours != from)
}

fn not_captured_now(skip: Skip) -> String {
    format!("what is there now is not captured ({}), so it is not replaced", skip.cause())
}
