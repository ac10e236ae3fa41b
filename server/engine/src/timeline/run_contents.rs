//! The checkpoints of one run, in the order and at the moments that hooks and transcript agree on.

use std::collections::{HashMap, HashSet};

use super::{Checkpoint, CheckpointId, CheckpointKind, Effect, Position, Run};
use crate::error::Result;
use crate::store::{Moment, Store};

/// A run's checkpoints in order, nested ones among them.
pub struct RunContents {
    pub run: Run,
    pub checkpoints: Vec<Checkpoint>,
}

impl RunContents {
    pub fn load(store: &Store, run: Run) -> Result<Self> {
        let all = Checkpoint::select(store, "run = ? ORDER BY id", [run.id])?;
        let (mut spoken, others): (Vec<_>, Vec<_>) = all
            .into_iter()
            .partition(|checkpoint| checkpoint.is_conversation() || checkpoint.container.is_some());
        // What only a hook has reported is newer than all that the transcript has.
        // A script's call that the transcript leaves out stays with its script.
        let records: HashMap<_, _> = spoken.iter().map(|it| (it.id, it.record)).collect();
        spoken.sort_by_key(|checkpoint| {
            let script = checkpoint.container.filter(|_| !checkpoint.by_subagent);
            let record = checkpoint.record.or_else(|| *records.get(&script?)?);
            (checkpoint.kind != CheckpointKind::Prompt, record.unwrap_or(i64::MAX))
        });
        fit_scripts(&mut spoken);
        settle_moments(&mut spoken, run.ended.filter(|_| !run.active));
        let mut others = others.into_iter().peekable();
        let mut checkpoints = Vec::new();
        for checkpoint in spoken {
            let is_earlier = |other: &Checkpoint| {
                checkpoint.container.is_none() && other.after < checkpoint.before
            };
            checkpoints.extend(std::iter::from_fn(|| others.next_if(is_earlier)));
            checkpoints.push(checkpoint);
        }
        checkpoints.extend(others);
        Ok(Self { run, checkpoints })
    }

    pub fn get(&self, id: CheckpointId) -> Option<&Checkpoint> {
        self.checkpoints.iter().find(|checkpoint| checkpoint.id == id)
    }

    pub fn conversation(&self) -> impl DoubleEndedIterator<Item = &Checkpoint> {
        self.checkpoints.iter().filter(|checkpoint| checkpoint.is_conversation())
    }

    /// The last checkpoint that the conversation has at a position in this run.
    pub fn last_at(&self, position: Position) -> Option<CheckpointId> {
        position.through.or_else(|| self.conversation().next_back().map(|checkpoint| checkpoint.id))
    }

    /// The conversation up to a position in this run, with what its subagents did.
    pub fn up_to(&self, position: Position) -> HashSet<CheckpointId> {
        let mut ids = HashSet::new();
        let is_outermost = |it: &&Checkpoint| it.thread.is_some() && it.container.is_none();
        for checkpoint in self.checkpoints.iter().filter(is_outermost) {
            ids.insert(checkpoint.id);
            if position.through == Some(checkpoint.id) {
                break;
            }
        }
        self.with_nested(ids)
    }

    pub fn with_nested(&self, mut ids: HashSet<CheckpointId>) -> HashSet<CheckpointId> {
        loop {
            let known = ids.len();
            for checkpoint in &self.checkpoints {
                if checkpoint.container.is_some_and(|container| ids.contains(&container)) {
                    ids.insert(checkpoint.id);
                }
            }
            if ids.len() == known {
                return ids;
            }
        }
    }
}

/// A script has only its transcript's timestamps, and several are written down before the first
/// runs. This makes it span just the calls that it made.
fn fit_scripts(checkpoints: &mut [Checkpoint]) {
    let mut spans = HashMap::new();
    for call in checkpoints.iter().filter(|it| it.container.is_some()) {
        let span = spans.entry((call.container, call.thread)).or_insert((call.before, call.after));
        *span = (span.0.min(call.before), span.1.max(call.after));
    }
    for script in checkpoints.iter_mut().filter(|it| it.effect() == Some(&Effect::Contains)) {
        if let Some(&span) = spans.get(&(Some(script.id), script.thread)) {
            (script.before, script.after) = span;
        }
    }
}

/// A reply has only its transcript's timestamp. This puts it between the snapshots of its
/// neighbours, so that it can never undo a call before it, or keep a call after it.
fn settle_moments(checkpoints: &mut [Checkpoint], ended: Option<Moment>) {
    let is_fixed = |checkpoint: &Checkpoint| {
        matches!(checkpoint.kind, CheckpointKind::Prompt | CheckpointKind::Tool)
    };
    let mut next = HashMap::new();
    for checkpoint in checkpoints.iter_mut().rev() {
        let latest = next.entry(checkpoint.thread).or_insert(ended.unwrap_or(Moment::END));
        if is_fixed(checkpoint) {
            *latest = checkpoint.before;
        } else {
            checkpoint.after = checkpoint.after.min(*latest);
        }
    }
    let run_has_snapshot = checkpoints.first().is_some_and(|first| first.has_snapshot);
    let mut previous = HashMap::new();
    for checkpoint in checkpoints {
        // The transcript alone may tell of a call that writes nothing itself.
        checkpoint.has_snapshot |=
            run_has_snapshot && checkpoint.effect().is_some_and(|effect| !effect.may_write());
        let (earliest, has_snapshot) =
            previous.entry(checkpoint.thread).or_insert((Moment(0), run_has_snapshot));
        if is_fixed(checkpoint) {
            (*earliest, *has_snapshot) =
                (checkpoint.after.max(*earliest), *has_snapshot || checkpoint.has_snapshot);
        } else {
            checkpoint.after = checkpoint.after.max(*earliest);
            (checkpoint.before, checkpoint.has_snapshot) = (checkpoint.after, *has_snapshot);
        }
    }
}

impl Position {
    /// The same place, which stays put if the run goes on.
    pub fn pinned(self, store: &Store) -> Result<Self> {
        let through = RunContents::load(store, Run::get(store, self.run)?)?.last_at(self);
        Ok(Self { through, ..self })
    }
}
