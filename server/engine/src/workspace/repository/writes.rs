//! The steps that take a repository from one state to another. Each can be turned round.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Repository;
use crate::workspace::{LanePath, StagedPaths, State, Unfinished};

/// Stored as JSON, in a journal.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GitWrite {
    pub top: LanePath,
    pub(super) step: Step,
}

/// Each pair is from what to what.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Step {
    /// By the names under which they are kept.
    Folder(LanePath, [Option<String>; 2]),
    Link([Option<String>; 2]),
    Files(Vec<(String, [State; 2])>),
    References(Vec<(String, [Option<String>; 2])>),
    /// A branch's full name, or a commit.
    Head([String; 2]),
    /// The commits and their titles, oldest first.
    Stashes([Vec<(String, String)>; 2]),
    /// A commit, and what is staged on top of it.
    Index([(Option<String>, StagedPaths); 2]),
    Unfinished([Option<Unfinished>; 2]),
}

impl GitWrite {
    pub fn folder(top: LanePath, path: LanePath, from: Option<String>, to: Option<String>) -> Self {
        Self { top, step: Step::Folder(path, [from, to]) }
    }

    pub fn link(top: LanePath, from: Option<String>, to: Option<String>) -> Self {
        Self { top, step: Step::Link([from, to]) }
    }

    pub fn between(now: &Repository, wanted: &Repository) -> Vec<Self> {
        let sides = [now, wanted];
        let files = differing(sides.map(|it| it.files.as_ref()));
        let files = files
            .into_iter()
            .map(|(name, states)| (name, states.map(|it| it.unwrap_or(State::Absent))));
        // A branch `a` must have gone before there can be a branch `a/b`.
        let references = differing(sides.map(|it| it.references.as_ref())).into_iter();
        let (deletions, others) = references.partition(|(_, [_, to])| to.is_none());
        let stashes =
            |it: &Repository| it.stashes.iter().map(|id| (id.clone(), it.title_of(id))).collect();
        let steps = [
            Step::Files(files.collect()),
            Step::References(deletions),
            Step::References(others),
            Step::Head(sides.map(|it| it.head.target())),
            Step::Index(
                sides.map(|it| (it.head.commit.clone(), it.staged.clone().unwrap_or_default())),
            ),
            Step::Stashes(sides.map(stashes)),
            Step::Unfinished(sides.map(|it| it.unfinished.clone())),
        ];
        let needed = steps.into_iter().filter(|step| !step.does_nothing());
        needed.map(|step| Self { top: now.top.clone(), step }).collect()
    }

    /// For a message.
    pub fn path(&self) -> LanePath {
        match &self.step {
            Step::Folder(path, _) => path.clone(),
            _ => self.top.join(b".git"),
        }
    }

    pub fn removes_git(&self) -> bool {
        matches!(self.step, Step::Folder(_, [_, None]) | Step::Link([_, None]))
    }

    /// The objects that the repository must have for it.
    pub(super) fn objects(&self) -> Vec<String> {
        match &self.step {
            Step::References(moves) => moves.iter().filter_map(|(_, [_, to])| to.clone()).collect(),
            Step::Stashes([_, to]) => to.iter().map(|(commit, _)| commit.clone()).collect(),
            Step::Index([_, (commit, staged)]) => {
                commit.iter().cloned().chain(staged.values().flat_map(|it| it.blobs())).collect()
            }
            Step::Unfinished([_, Some(to)]) => to.commit.iter().cloned().collect(),
            _ => Vec::new(),
        }
    }

    pub(super) fn turned_round(&self) -> Self {
        let mut turned = self.clone();
        match &mut turned.step {
            Step::Folder(_, sides) | Step::Link(sides) => sides.reverse(),
            Step::Files(files) => files.iter_mut().for_each(|(_, sides)| sides.reverse()),
            Step::References(moves) => moves.iter_mut().for_each(|(_, sides)| sides.reverse()),
            Step::Head(sides) => sides.reverse(),
            Step::Stashes(sides) => sides.reverse(),
            Step::Index(sides) => sides.reverse(),
            Step::Unfinished(sides) => sides.reverse(),
        }
        turned
    }
}

impl Step {
    fn does_nothing(&self) -> bool {
        match self {
            Self::Folder(_, [from, to]) | Self::Link([from, to]) => from == to,
            Self::Files(files) => files.is_empty(),
            Self::References(moves) => moves.is_empty(),
            Self::Head([from, to]) => from == to,
            Self::Stashes([from, to]) => from == to,
            Self::Index([from, to]) => from == to,
            Self::Unfinished([from, to]) => from == to,
        }
    }
}

fn differing<T: Clone + PartialEq>(
    sides: [Option<&BTreeMap<String, T>>; 2],
) -> Vec<(String, [Option<T>; 2])> {
    let names: BTreeSet<_> = sides.into_iter().flatten().flat_map(BTreeMap::keys).collect();
    let values =
        names.into_iter().map(|name| (name.clone(), sides.map(|side| side?.get(name).cloned())));
    values.filter(|(_, [from, to])| from != to).collect()
}
