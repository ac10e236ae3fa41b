//! Reverts a commit as a new commit. Uncommitted work is merged around it, and stays uncommitted.

use std::collections::HashSet;
use std::path::Path;

use super::land::Transitions;
use super::{find_lane, require_rest};
use crate::actions::Worker;
use crate::error::{Context, Error, Result};
use crate::testing::crash_point;
use crate::timeline::headline;
use crate::workspace::{CommitInfo, Commits, Depth, Git};

const REVERTS: &str = "This reverts commit ";

/// A commit that is ready to be made.
pub struct Reversal {
    head: String,
    tree: String,
    message: String,
}

pub fn transitions(worker: &mut Worker, root: &Path) -> Result<(Transitions, Reversal)> {
    let lane = find_lane(worker, root, None)?;
    require_rest(worker, &lane)?;
    let found = Commits::open(root).and_then(|commits| Some((commits.head().commit?, commits)));
    let (head, commits) = found.ok_or_else(|| {
        Error::bad_input(
            format!("There is no commit in {}", root.display()),
            "To undo an agent's edits, use `turnback rollback`.",
        )
    })?;
    let (sha, parent, info) = newest_standing(&commits, Git::at(root), &head)?;
    let subject = info.message.lines().next().unwrap_or_default();
    let tree = reverted_tree(Git::at(root), &head, &sha, &parent)?;

    worker.snapshot(lane.row.id, Depth::Watched)?;
    let (present, store) = worker.lane_and_store(lane.row.id)?;
    let mut paths = std::collections::BTreeMap::new();
    for (path, (from, to)) in commits.differences(Some(&head), &tree)? {
        let state = |entry| commits.version(entry)?.as_state(store, present.state(&path));
        paths.insert(path.clone(), (state(from)?, state(to)?));
    }
    let title = format!("Undo commit {sha:.7} “{}”", headline(subject));
    let mut notes =
        vec!["This makes a new commit. To take that back, run `git revert HEAD`.".into()];
    if info.is_merge {
        notes.push("It is a merge, so all that it brought in goes. Merging that branch again will not bring it back.".into());
    }
    let message = format!("Revert \"{subject}\"\n\n{REVERTS}{sha}.");
    Ok((Transitions { lane: lane.row.id, title, paths, notes }, Reversal { head, tree, message }))
}

/// The newest commit that is neither a revert nor reverted, with its first parent.
fn newest_standing(
    commits: &Commits,
    git: Git,
    head: &str,
) -> Result<(String, String, CommitInfo)> {
    let (mut sha, mut undone) = (head.to_owned(), HashSet::new());
    // A rebase gives commits new ids and leaves the old ones in their reverts. Their messages stay.
    let mut rewritten = Vec::new();
    loop {
        let info = commits.info(&sha)?;
        let parent = info.parent.clone().ok_or_else(|| {
            Error::bad_input(
                "Only the first commit is left, which cannot be undone",
                "`git log` shows what has been reverted.",
            )
        })?;
        let reverted =
            info.message.lines().find_map(|line| line.strip_prefix(REVERTS)?.get(..sha.len()));
        if let Some(index) = rewritten.iter().position(|message| *message == info.message) {
            rewritten.swap_remove(index);
            undone.insert(sha.clone());
        }
        match reverted {
            // A revert that has itself been reverted no longer undoes anything.
            _ if undone.contains(&sha) => {}
            Some(reverted) if git.leads_to(reverted, &sha) => {
                undone.insert(reverted.to_owned());
            }
            Some(reverted) => rewritten.extend(commits.info(reverted).map(|old| old.message)),
            None => return Ok((sha, parent, info)),
        }
        sha = parent;
    }
}

/// Works in an index of its own, and checks that the user's staged changes can be carried over.
fn reverted_tree(git: Git, head: &str, commit: &str, parent: &str) -> Result<String> {
    let scratch = tempfile::tempdir().could_not(|| "make a temporary folder")?;
    let index = scratch.path().join("index");
    let merged = git.with_index(&index);
    merged.run(&[&"read-tree", &"-i", &"-m", &"--aggressive", &commit, &head, &parent])?;
    let tree = merged.run(&[&"write-tree"]).map_err(|_| {
        Error::bad_input(
            format!("Later commits have changed the same files as {commit:.7}"),
            format!("Use `git revert {commit:.7}`."),
        )
    })?;
    git.run(&[&"read-tree", &"--dry-run", &"-i", &"-m", &head, &tree]).map_err(|error| {
        error.with_hint("A file of that commit has staged changes. Commit or unstage them first.")
    })?;
    git.run(&[&"var", &"GIT_COMMITTER_IDENT"])?;
    Ok(tree)
}

impl Reversal {
    /// Makes the commit, which nothing leads to yet.
    pub fn make(&self, root: &Path) -> Result<String> {
        Git::at(root).run(&[&"commit-tree", &self.tree, &"-p", &self.head, &"-m", &self.message])
    }

    /// Fails, with HEAD and the index as they were, if HEAD has moved in the meantime.
    pub fn put_on_head(&self, root: &Path, commit: &str) -> Result<()> {
        let (git, Self { head, tree, message }) = (Git::at(root), self);
        git.run(&[&"read-tree", &"-i", &"-m", head, tree])?;
        crash_point();
        let reason = format!("commit: {}", message.lines().next().unwrap_or_default());
        git.run(&[&"update-ref", &"-m", &reason, &"HEAD", &commit, head]).map(drop).inspect_err(
            |_| {
                let _ = git.run(&[&"read-tree", &"-i", &"-m", tree, head]);
            },
        )
    }
}
