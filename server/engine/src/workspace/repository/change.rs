//! What has changed in a repository between two snapshots, whoever changed it.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Identity, Repository};
use crate::workspace::references::{self, BRANCHES, REMOTES, TAGS, checked_out_elsewhere};
use crate::workspace::{Commits, Head, HeadMove, LanePath, Staged, State, Unfinished, reflog};

/// Stored as JSON.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RepositoryChange {
    /// The repository is gone, and there is no copy of it. HEAD was at that commit.
    Lost {
        commit: String,
    },
    /// A repository, or git's record of a worktree, was deleted or replaced.
    /// Each side is the name under which it is kept. A call's own repository has none.
    Folder {
        path: LanePath,
        /// That of the one that went.
        identity: Option<Identity>,
        before: Option<String>,
        after: Option<String>,
    },
    /// The text of a worktree's or a submodule's `.git` file.
    Link {
        before: Option<String>,
        after: Option<String>,
    },
    /// The configuration, a hook, or a file of an unfinished merge or rebase. `name` is from git's folder.
    File {
        name: String,
        before: State,
        after: State,
    },
    /// HEAD has come to another branch or commit.
    #[serde(rename = "switch")]
    Head {
        before: Head,
        after: Head,
    },
    Reference(ReferenceMove),
    StashMade {
        commit: String,
        #[serde(default)]
        title: String,
    },
    StashRemoved {
        commit: String,
        #[serde(default)]
        title: String,
        /// How many older ones there were.
        #[serde(default)]
        place: usize,
    },
    /// `head` is the commit that HEAD is at afterwards.
    Index {
        head: Option<String>,
        paths: Vec<IndexChange>,
    },
    Unfinished {
        before: Option<Unfinished>,
        after: Option<Unfinished>,
    },
    WorktreeAdded {
        folder: String,
        /// The branch that was made with it.
        branch: Option<String>,
    },
}

/// A branch, a tag or a detached HEAD was made, moved or deleted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReferenceMove {
    /// In full.
    pub name: String,
    pub before: Option<String>,
    pub after: Option<String>,
    pub by: MovedBy,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum MovedBy {
    /// A new commit on top.
    Commit,
    /// Commits came from a remote, with no conflict to resolve.
    Pull,
    /// The same after conflicts were resolved.
    ResolvedPull,
    /// To a commit that has all that it had, as by a merge.
    Forward,
    /// It was set to a commit that was there already, or made at one.
    Reset,
    Other,
}

/// A side is `None` where the index is as HEAD.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct IndexChange {
    pub path: String,
    pub before: Option<Staged>,
    pub after: Option<Staged>,
}

impl RepositoryChange {
    /// Whether it takes something away, unlike the commits, switches and pulls of everyday work.
    pub fn destroys(&self) -> bool {
        match self {
            Self::Lost { .. } | Self::StashRemoved { .. } => true,
            Self::Reference(moved) => {
                moved.before.is_some() && matches!(moved.by, MovedBy::Reset | MovedBy::Other)
            }
            _ => false,
        }
    }
}

/// What git has done, with each move of a reference as its log has it.
pub(super) fn between(
    repository: &gix::Repository,
    then: &Repository,
    now: &Repository,
) -> Vec<RepositoryChange> {
    // It is being read for the first time.
    let Some((old, _)) = then.references.as_ref().zip(now.references.as_ref()) else {
        return Vec::new();
    };
    let mover = Mover { repository, had_stopped: then.incoming.is_some() };
    let elsewhere = LazyCell::new(|| checked_out_elsewhere(repository.git_dir()));
    let mut changes = differences(then, now, |name| {
        let is_anothers = name != now.head.reference() && elsewhere.contains(name);
        if is_anothers { Vec::new() } else { mover.moves(name, then, now) }
    });
    if let Some((known, all)) = then.worktrees.as_ref().zip(now.worktrees.as_ref()) {
        for folder in all.difference(known).cloned() {
            let branch = Commits::open(Path::new(&folder)).and_then(|it| it.head().branch);
            let branch = branch.filter(|it| !old.contains_key(&format!("{BRANCHES}{it}")));
            changes.push(RepositoryChange::WorktreeAdded { folder, branch });
        }
    }
    changes
}

/// `moves` tells how a reference that differs got there. Taken back from the last to the first, they
/// lead from `now` to `then`.
pub fn differences(
    then: &Repository,
    now: &Repository,
    moves: impl Fn(&str) -> Vec<ReferenceMove>,
) -> Vec<RepositoryChange> {
    let mut changes = Vec::new();
    if then.head != now.head {
        changes.push(RepositoryChange::Head { before: then.head.clone(), after: now.head.clone() });
    }
    let all = [then, now].into_iter().flat_map(|side| side.references.iter().flatten());
    let mut names: BTreeSet<_> = all.map(|(name, _)| name.as_str()).collect();
    names.extend((then.head.branch.is_none() && now.head.branch.is_none()).then_some("HEAD"));
    names.retain(|name| then.value_of(name) != now.value_of(name));
    changes.extend(names.into_iter().flat_map(moves).map(RepositoryChange::Reference));

    for (place, commit) in then.stashes.iter().cloned().enumerate().rev() {
        let title = then.title_of(&commit);
        let is_gone = !now.stashes.contains(&commit);
        changes.extend(is_gone.then_some(RepositoryChange::StashRemoved { commit, title, place }));
    }
    for commit in now.stashes.iter().filter(|it| !then.stashes.contains(it)).cloned() {
        changes.push(RepositoryChange::StashMade { title: now.title_of(&commit), commit });
    }
    if let Some((old, new)) = then.files.as_ref().zip(now.files.as_ref()) {
        for name in BTreeSet::from_iter(old.keys().chain(new.keys())).into_iter().cloned() {
            let [before, after] =
                [old, new].map(|it| it.get(&name).copied().unwrap_or(State::Absent));
            changes.extend((before != after).then_some(RepositoryChange::File {
                name,
                before,
                after,
            }));
        }
    }
    changes.extend(of_index(then, now));
    if then.unfinished != now.unfinished {
        let (before, after) = (then.unfinished.clone(), now.unfinished.clone());
        changes.push(RepositoryChange::Unfinished { before, after });
    }
    changes
}

fn of_index(then: &Repository, now: &Repository) -> Option<RepositoryChange> {
    let (old, new) = then.staged.as_ref().zip(now.staged.as_ref())?;
    let paths: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let changed = paths.into_iter().filter(|path| old.get(*path) != new.get(*path));
    let paths = Vec::from_iter(changed.map(|path| IndexChange {
        path: path.clone(),
        before: old.get(path).cloned(),
        after: new.get(path).cloned(),
    }));
    (!paths.is_empty()).then(|| RepositoryChange::Index { head: now.head.commit.clone(), paths })
}

/// Tells from a reference's log how it got from one commit to another.
struct Mover<'a> {
    repository: &'a gix::Repository,
    /// Git was waiting for conflicts to be resolved.
    had_stopped: bool,
}

impl Mover<'_> {
    fn moves(&self, name: &str, then: &Repository, now: &Repository) -> Vec<ReferenceMove> {
        let (before, after) = (then.value_of(name), now.value_of(name));
        let whole = |by| {
            let (before, after) = (before.cloned(), after.cloned());
            vec![ReferenceMove { name: name.into(), before, after, by }]
        };
        if let Some(tag) = name.strip_prefix(TAGS) {
            let is_fetched =
                before.is_none() && self.fetched().contains(&format!("\ttag '{tag}' of "));
            return whole(if is_fetched { MovedBy::Pull } else { MovedBy::Other });
        }
        let mut log = reflog::of_reference(self.repository.git_dir(), name);
        // Git logs a move before it makes it.
        log.truncate(
            log.iter().rposition(|entry| Some(&entry.to) == after).map_or(0, |end| end + 1),
        );
        let is_start = |entry: &HeadMove| known(&entry.from) == before && entry.from != entry.to;
        let Some(start) = log.iter().rposition(is_start) else { return whole(MovedBy::Other) };
        // A branch that is renamed or copied brings the log of its old name along.
        if log[start..].iter().any(|entry| entry.message.starts_with("Branch: ")) {
            return whole(MovedBy::Other);
        }
        let entries = log[start..].iter().filter(|entry| entry.from != entry.to);
        let moves = entries.map(|entry| ReferenceMove {
            name: name.into(),
            before: known(&entry.from).cloned(),
            after: Some(entry.to.clone()),
            by: self.moved_by(entry),
        });
        moves.collect()
    }

    fn moved_by(&self, entry: &HeadMove) -> MovedBy {
        let (action, detail) = entry.message.split_once(": ").unwrap_or((&entry.message, ""));
        let (command, rest) = action.split_once(' ').unwrap_or((action, ""));
        let commits = Commits::of(self.repository);
        let is_news = |commit: Option<&String>| commit.is_some_and(|it| self.is_from_remote(it));
        let is_pulled = match command {
            "commit" if rest == "(amend)" => false,
            "commit" if is_news(commits.parents(&entry.to).get(1)) => return MovedBy::ResolvedPull,
            "commit" | "cherry-pick" | "revert" | "am" => return MovedBy::Commit,
            "reset" | "branch" | "checkout" => return MovedBy::Reset,
            "pull" => true,
            "rebase"
                if self.had_stopped
                    && is_news(detail.rsplit(' ').next().map(Into::into).as_ref()) =>
            {
                return MovedBy::ResolvedPull;
            }
            _ if self.had_stopped => false,
            "fetch" => !detail.contains("forced"),
            "merge" => self.is_remote_name(rest),
            "rebase" => self.is_rebase_onto_news(detail, &entry.from),
            _ => false,
        };
        if is_pulled {
            MovedBy::Pull
        } else if commits.leads_to(&entry.from, [entry.to.as_str()]) {
            MovedBy::Forward
        } else {
            MovedBy::Other
        }
    }

    /// Whether a commit is the tip of a remote's branch, and of none of the person's own.
    fn is_from_remote(&self, commit: &str) -> bool {
        let is_tip = |prefix| {
            references::list(self.repository, &[prefix])
                .into_iter()
                .flatten()
                .any(|(_, tip)| tip == commit)
        };
        let is_fetched = self.fetched().lines().any(|line| line.split('\t').next() == Some(commit));
        (is_fetched || is_tip(REMOTES)) && !is_tip(BRANCHES)
    }

    fn is_remote_name(&self, name: &str) -> bool {
        let remotes = references::list(self.repository, &[REMOTES]).unwrap_or_default();
        name == "FETCH_HEAD"
            || name.contains("@{u")
            || name.starts_with(REMOTES)
            || remotes.contains_key(&format!("{REMOTES}{name}"))
            || self.fetched().lines().any(|line| line.split('\t').next() == Some(name))
    }

    /// Whether the rebase that ended `onto` a commit was given a remote's branch that `tip` lacked.
    fn is_rebase_onto_news(&self, onto: &str, tip: &str) -> bool {
        let onto = onto.rsplit(' ').next().unwrap_or_default();
        let log = reflog::of_reference(self.repository.git_dir(), "HEAD");
        let mut starts = log.iter().rev().filter(|entry| entry.to == onto);
        let name = starts.find_map(|entry| Some(entry.message.split_once("(start): checkout ")?.1));
        name.is_some_and(|name| self.is_remote_name(name))
            && !Commits::of(self.repository).leads_to(onto, [tip])
    }

    fn fetched(&self) -> String {
        fs::read_to_string(self.repository.git_dir().join("FETCH_HEAD")).unwrap_or_default()
    }
}

/// A log writes zeros for "nothing".
fn known(id: &String) -> Option<&String> {
    id.bytes().any(|digit| digit != b'0').then_some(id)
}
