//! What one path holds once its steps have been merged into what is there now.

use std::collections::BTreeMap;

use turnback_protocol::Verdict;

use super::merge::{Merged, choose, is_binary, merge};
use super::rebuild::{Rebuilt, deleted, rebuild};
use super::steps::{PathSteps, Step};
use super::{Hold, Present};
use crate::error::{Error, Result};
use crate::timeline::{ChangeId, CheckpointId, Edit};
use crate::workspace::{LanePath, PERMISSIONS, Skip, State};

/// For a file that is known from a transcript only, and is no longer there.
const USUAL_FILE_MODE: u32 = 0o644;

const FETCH_IT: &str = ". Fetch it from a backup, or make it again";

pub type Plans = BTreeMap<LanePath, PathPlan>;

#[derive(Debug, Clone)]
pub struct PathPlan {
    pub path: LanePath,
    pub now: State,
    /// What is written, or would be if the path were ticked or overwritten.
    pub wanted: State,
    pub verdict: Verdict,
    pub reason: Option<String>,
    /// They happen only if the verdict is to write.
    pub flips: Vec<(ChangeId, bool)>,
    /// The states before and after each edit that was rebuilt from a transcript.
    pub rebuilt: Vec<(ChangeId, State, State)>,
    /// The rebuilt edits that could not be reversed, and why.
    pub failed: Vec<(CheckpointId, String)>,
    /// All of it is kept unless the person ticks it.
    pub is_held: bool,
    /// What is kept of it may be the agent's, and the person has not chosen to leave it.
    pub is_leftover: bool,
    pub row: Option<MoveRow>,
    /// It is written under its other names (hard links) too.
    pub is_in_place: bool,
}

/// How a path is shown when it is part of a move, or of a folder that has one row.
#[derive(Debug, Clone, PartialEq)]
pub enum MoveRow {
    /// Its row stands for the whole move, under this name.
    Leads(String),
    /// It is in the row of this path.
    Follows(LanePath),
}

impl PathPlan {
    pub fn new(path: LanePath, now: State, wanted: State) -> Self {
        let (reason, flips, rebuilt, failed, is_held, is_leftover, row) = Default::default();
        let verdict = Verdict::Restore;
        Self {
            path,
            now,
            wanted,
            verdict,
            reason,
            flips,
            rebuilt,
            failed,
            is_held,
            is_leftover,
            row,
            is_in_place: false,
        }
    }

    /// What the path holds afterwards.
    pub fn result(&self) -> State {
        if self.verdict.writes() { self.wanted } else { self.now }
    }

    /// A path that is already as wanted only has its changes flipped.
    pub fn is_listed(&self) -> bool {
        !self.verdict.writes() || self.wanted != self.now
    }

    pub fn is_blocked(&self) -> bool {
        matches!(self.verdict, Verdict::Conflict | Verdict::Unrestorable)
    }

    /// Whether it keeps the result from being a full success.
    pub fn is_partial(&self) -> bool {
        self.is_blocked() || self.is_leftover
    }

    /// The graver verdict stands.
    pub fn judge(&mut self, verdict: Verdict, reason: impl Into<String>) {
        if verdict > self.verdict || (verdict == self.verdict && self.reason.is_none()) {
            (self.verdict, self.reason) = (verdict, Some(reason.into()));
        }
    }
}

pub fn plan_path(
    present: &dyn Present,
    path: &LanePath,
    steps: &PathSteps,
    ticked: bool,
    overwrite: bool,
) -> Result<PathPlan> {
    // A file that is gone already cannot be deleted by mistake.
    let is_gone = present.state(path) == State::Absent;
    let hold = |step: &Step| step.hold.filter(|&hold| !(is_gone && hold == Hold::MayHaveReplaced));
    let all: Vec<_> = steps.steps.iter().collect();
    let free: Vec<_> = steps.steps.iter().filter(|step| ticked || hold(step).is_none()).collect();
    let mut plan = Merger::run(present, path, steps, &free, overwrite)?;
    if let Some(hold) = steps.steps.iter().find_map(hold).filter(|_| !ticked) {
        let whole = Merger::run(present, path, steps, &all, overwrite)?;
        let mut holds = steps.steps.iter().filter_map(|step| step.hold);
        let is_leftover = holds.any(Hold::keeps_agents_work) && is_missed(present, &whole);
        if plan.is_listed() {
            if whole.result() != plan.result() || !whole.verdict.writes() {
                plan.reason.get_or_insert_with(|| format!("part of it is kept: {hold}"));
                plan.is_leftover = is_leftover;
            } else if hold == Hold::Uncertain {
                // The path ends up as if the held steps were taken too, so they count as taken.
                (plan.flips, plan.rebuilt) = (whole.flips, whole.rebuilt);
            }
        } else if whole.is_listed() || steps.is_switched_away() {
            // A tick could do nothing for what is not captured.
            let is_beyond_reach = whole.verdict == Verdict::Stay || whole.wanted.skip().is_some();
            return Ok(PathPlan {
                verdict: if is_beyond_reach { Verdict::Stay } else { Verdict::Keep },
                reason: Some(hold.to_string()),
                failed: Vec::new(),
                is_held: true,
                is_leftover,
                ..whole
            });
        }
    }
    if let Some(end) = steps.end.filter(|end| *end != plan.wanted)
        && free.len() == all.len()
        && plan.verdict.writes()
        && plan.now.skip().is_none()
        && !plan.now.is_protected()
        && !end.is_protected()
        && present.in_store(end)?.skip().is_none()
        && !(matches!(plan.now, State::File { .. }) && present.is_linked(path))
    {
        (plan.wanted, plan.verdict, plan.reason) = (end, Verdict::Restore, None);
    }
    if let Some(name) = steps.taken_to.as_ref().filter(|name| is_gone && present.exists(name)) {
        let reason = format!("a later call has moved it to {name}. Revert that call first");
        (plan.verdict, plan.reason) = (Verdict::Unrestorable, Some(reason));
    }
    // What has been written over is no longer in effect either.
    if plan.verdict == Verdict::Overwrite && free.last().is_some_and(|last| last.to == plan.wanted)
    {
        plan.flips.extend(steps.overlays.iter().map(|&change| (change, false)));
    }
    // Riders stand for what the steps undo, so they too stay if the steps have flipped nothing.
    if !(steps.is_covered && plan.flips.is_empty()) {
        plan.flips.extend(&steps.riders);
    }
    Ok(plan)
}

/// Whether it matters that this plan is not carried out. What is new and no part of the project may stay.
fn is_missed(present: &dyn Present, plan: &PathPlan) -> bool {
    let is_new_elsewhere =
        plan.wanted == State::Absent && (plan.path.is_outside() || present.is_ignored(&plan.path));
    plan.verdict != Verdict::Stay && !is_new_elsewhere && !plan.path.is_by_product()
}

struct Merger<'a> {
    present: &'a dyn Present,
    overwrite: bool,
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
    fn run(
        present: &'a dyn Present,
        path: &LanePath,
        steps: &'a PathSteps,
        taken: &[&Step],
        overwrite: bool,
    ) -> Result<PathPlan> {
        let now = present.state(path);
        let plan = PathPlan::new(path.clone(), now, now);
        let mut merger = Self {
            present,
            overwrite,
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
            merger.plan.flips.extend(step.flip);
        }
        merger.merge_stretch()?;
        let mut plan = merger.plan;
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
            let (verdict, effect) = if overwrite {
                (Verdict::Overwrite, "is not restored with it")
            } else {
                (Verdict::Conflict, "restoring would split off")
            };
            plan.judge(verdict, format!("it has a second name (hard link), which {effect}"));
        }
        Ok(plan)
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
            (None, None) => match self.three_way(from, ours, to)? {
                Ok(merged) if merged == ours => {
                    self.plan.wanted = ours;
                    self.leave_in_effect_if_covered();
                }
                Ok(merged) => {
                    self.plan.wanted = merged;
                    // Half a change can be neither in effect nor out of it.
                    if !self.steps.overlays.is_empty()
                        && !merged.is_folder()
                        && (merged == to
                            || self.three_way(to, merged, from)?.is_ok_and(|again| again != ours))
                    {
                        let reason = "a later call has already undone part of this change";
                        self.conflict(reason.into(), &edits);
                    }
                }
                Err(reason) => self.conflict(reason.into(), &edits),
            },
        }
        Ok(())
    }

    /// Going back over the later change would bring this change back, so it still needs undoing then.
    fn leave_in_effect_if_covered(&mut self) {
        if self.steps.is_covered {
            let of_stretch = self.plan.flips.split_off(self.first_flip);
            self.plan.flips.extend(of_stretch.into_iter().filter(|(_, in_effect)| *in_effect));
        }
    }

    fn conflict(&mut self, reason: String, edits: &[CheckpointId]) {
        if self.overwrite {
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
    ) -> Result<Result<State, &'static str>> {
        use State::{Absent, File, Folder};
        const BOTH_SET_MODES: &str = "its permissions have been changed since";
        Ok(Ok(match (from, ours, to) {
            (
                File { content: base, mode: base_mode },
                File { content, mode },
                File { content: theirs, mode: their_mode },
            ) => {
                // A mode is chosen as a whole, so the bits of two are never mixed.
                let Some(mode) = merged_mode([base_mode, mode, their_mode]) else {
                    return Ok(Err(BOTH_SET_MODES));
                };
                let (base, now) = (self.present.read(base)?, self.present.read(content)?);
                let merged = match merge(&base, &now, &self.present.read(theirs)?) {
                    Merged::Clean(merged) => merged,
                    Merged::LineForLine(merged) => {
                        let reason = "merged line by line next to a later edit; check the result";
                        self.plan.judge(Verdict::Merge, reason);
                        merged
                    }
                    Merged::Conflict if self.present.is_database(&self.plan.path) => {
                        return Ok(Err(self.changed_since()));
                    }
                    Merged::Conflict if is_binary(&now) => {
                        return Ok(Err("it is not text, and has been changed since"));
                    }
                    Merged::Conflict => return Ok(Err("the same lines have been edited since")),
                };
                self.plan.verdict = self.plan.verdict.max(Verdict::Merge);
                File { content: self.present.keep(&merged)?, mode }
            }
            (Folder { mode: base }, Folder { mode }, Folder { mode: theirs }) => {
                let Some(mode) = merged_mode([base, mode, theirs]) else {
                    return Ok(Err(BOTH_SET_MODES));
                };
                Folder { mode }
            }
            // Whether a folder may go depends on what is in it, not on its mode.
            (Folder { .. }, Folder { .. }, _) => to,
            (_, Folder { .. }, Folder { .. }) | (Folder { .. }, Absent, Folder { .. }) => ours,
            (_, Absent, _) => return Ok(Err("it has been deleted since")),
            (Absent, _, _) => return Ok(Err("something else has been made there since")),
            _ => return Ok(Err(self.changed_since())),
        }))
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
