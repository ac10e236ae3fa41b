//! A session as a person sees it: its own runs, those that it inherits, and where its head is.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::{
    CheckpointId, ContextEdit, LaneRecord, Position, Run, RunContents, RunId, Session, SessionId,
};
use crate::error::{Error, ErrorCode, Result};
use crate::store::{Moment, Store};
use crate::workspace::LaneId;

/// Clones share the runs.
#[derive(Clone)]
pub struct Timeline {
    pub session: Session,
    /// The inherited ones first.
    pub runs: Arc<[Run]>,
    inherited: Arc<HashMap<RunId, Position>>,
    at_head: Arc<HashMap<RunId, Position>>,

    is_active: bool,
    /// What an edit of the context leaves out at the head.
    dropped: Arc<BTreeSet<CheckpointId>>,
}

impl Timeline {
    /// `session` is as the store has it.
    pub fn load(store: &Store, session: Session) -> Result<Self> {
        store.remember(session.id.0, || Self::read(store, session))
    }

    fn read(store: &Store, session: Session) -> Result<Self> {
        let inherited = path_to(store, session.base.and_then(|base| base.position))?;
        let cuts = inherited.iter().map(|(run, cut)| (run.id, *cut)).collect();
        let own = Run::of_session(store, session.id)?;

        let is_active = own.iter().any(|run| run.active);
        let runs: Arc<[Run]> = inherited.into_iter().map(|(run, _)| run).chain(own).collect();

        let parents: HashMap<_, _> = runs.iter().map(|run| (run.id, run.parent)).collect();
        let (mut at_head, mut edit, mut next) = (HashMap::new(), None, session.head);
        while let Some(cut) = next.filter(|cut| !at_head.contains_key(&cut.run)) {
            at_head.insert(cut.run, cut);
            edit = edit.or(cut.edit);
            next = match parents.get(&cut.run) {
                Some(parent) => *parent,
                None => Run::get(store, cut.run)?.parent,
            };
        }
        let edit = edit.map(|edit| ContextEdit::get(store, edit)).transpose()?;
        let (at_head, dropped) = (Arc::new(at_head), Arc::new(edit.unwrap_or_default().dropped));
        Ok(Self { session, runs, inherited: Arc::new(cuts), at_head, is_active, dropped })
    }

    pub fn is_active(&self) -> bool {
        self.is_active
    }

    /// Its first prompt, as lists show it.
    pub fn title(&self) -> String {
        let mut prompted = self.runs.iter().filter(|run| run.title != Run::COMPACTION);
        match prompted.clone().find(|run| run.session == self.session.id) {
            Some(first) => first.shown_title(),
            None => match prompted.next_back() {
                Some(inherited) => format!("Continued: {}", inherited.shown_title()),
                None => "New session".into(),
            },
        }
    }

    /// Follows the word "session" in a sentence: its id for the terminal, and its title for all.
    pub fn name(&self) -> String {
        format!("{} “{}”", self.session.name, self.title())
    }

    /// Files and context are left alone while the agent is working on them.
    pub fn require_rest(&self) -> Result<()> {
        if !self.is_active() {
            return Ok(());
        }
        let error = Error::new(
            ErrorCode::RunActive,
            format!("The agent of session {} is still working", self.name()),
            "Wait for it or interrupt it. If it has stopped, say so with --agent-stopped.",
        );
        Err(Error { session: Some(self.session.name.clone()), ..error })
    }

    /// The head's own place means the context as it is now, with an edit that was made there.
    pub fn as_edited_at_head(
        &self,
        store: &Store,
        position: Option<Position>,
    ) -> Result<Option<Position>> {
        let head = self.session.head.map(|head| head.pinned(store)).transpose()?;
        let is_head = head.map(|head| Position { edit: None, ..head }) == position;
        Ok(if is_head { head } else { position })
    }

    /// Where this session has the files of a call made in `lane`. A fork has its own copy of its source's.
    pub fn lane_for(&self, store: &Store, lane: LaneId) -> Result<LaneId> {
        let ancestry = LaneRecord::ancestry(store, self.session.lane)?;
        let is_inherited = ancestry.iter().any(|(ancestor, _)| *ancestor == lane);
        Ok(if is_inherited { self.session.lane } else { lane })
    }

    pub fn is_at_head(&self, run: RunId) -> bool {
        self.at_head.contains_key(&run)
    }

    /// The sessions whose changes count as this one's, each up to a moment.
    pub fn lineage(&self, store: &Store) -> Result<HashMap<SessionId, Moment>> {
        let mut lineage = HashMap::from([(self.session.id, Moment::END)]);
        let (mut next, mut until) = (self.session.base, Moment::END);
        while let Some(base) = next.filter(|base| !lineage.contains_key(&base.session)) {
            until = until.min(base.moment);
            lineage.insert(base.session, until);
            next = Session::get(store, base.session)?.base;
        }
        Ok(lineage)
    }

    /// What this session shows of a run.
    pub fn contents(&self, store: &Store, run: &Run) -> Result<RunContents> {
        let mut contents = RunContents::load(store, run.clone())?;
        let inherited = self.inherited.get(&run.id).map(|cut| contents.up_to(*cut));
        contents.checkpoints.retain(|checkpoint| {
            checkpoint.session == self.session.id
                || inherited.as_ref().is_some_and(|inherited| inherited.contains(&checkpoint.id))
        });
        if self.inherited.get(&run.id).is_some_and(|cut| cut.through.is_some()) {
            (contents.run.ended, contents.run.active) = (None, false);
        }
        Ok(contents)
    }

    /// The checkpoints of a run that are in the conversation at the head.
    pub fn at_head(&self, contents: &RunContents) -> HashSet<CheckpointId> {
        let reached =
            self.at_head.get(&contents.run.id).map(|cut| contents.up_to(*cut)).unwrap_or_default();
        let all = contents.checkpoints.iter().map(|checkpoint| checkpoint.id);
        let dropped = all.filter(|id| self.dropped.contains(id));
        &reached - &contents.with_nested(dropped.collect())
    }
}

/// The runs that lead to a position, oldest first, each with how much of it counts.
pub fn path_to(store: &Store, position: Option<Position>) -> Result<Vec<(Run, Position)>> {
    let mut path = path_back_from(store, position).collect::<Result<Vec<_>>>()?;
    path.reverse();
    Ok(path)
}

/// The same from the newest on, read only as far as it is followed.
pub fn path_back_from(
    store: &Store,
    mut position: Option<Position>,
) -> impl Iterator<Item = Result<(Run, Position)>> {
    let mut seen = HashSet::new();
    std::iter::from_fn(move || {
        let cut = position.take().filter(|cut| seen.insert(cut.run))?;
        Some(Run::get(store, cut.run).inspect(|run| position = run.parent).map(|run| (run, cut)))
    })
}
