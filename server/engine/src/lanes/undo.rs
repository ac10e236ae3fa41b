//! Reverts a commit as a new commit. Uncommitted work is merged around it, and stays uncommitted.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;

use super::checks::require_rest;
use super::land::{Paths, Transitions};
use super::survey::survey;
use crate::error::{Context, Error, Result};
use crate::project::Place;
use crate::store::Store;
use crate::testing::crash_point;
use crate::timeline::{Checkpoint, Run, Session, headline};
use crate::workspace::{CommitInfo, Commits, Depth, Git, GitEntry, LanePath, LaneRow};

const REVERTS: &str = "This reverts commit ";

/// Such a commit leaves the other one standing, so that the next undo offers the rest of it.
const REVERTS_PART: &str = "This reverts part of commit ";

/// A commit that is ready to be made.
#[derive(Clone)]
pub struct Reversal {
    head: String,
    tree: String,
    message: String,
}

pub fn transitions(place: &Place) -> Result<(Transitions, Reversal)> {
    let (Place { project, root }, lane) = (place, survey(place)?);
    project.read_stored(|store| require_rest(store, &lane))?;
    let found = Commits::open(root).and_then(|commits| Some((commits.head().commit?, commits)));
    let Some((head, commits)) = found else {
        let message = format!("There is no commit in {}", root.display());
        return Err(Error::bad_input(
            message,
            "To undo an agent's edits, use `turnback rollback`.",
        ));
    };
    let (sha, parent, info) = newest_standing(&commits, Git::at(root), &head)?;
    let subject = info.message.lines().next().unwrap_or_default();
    let tree = in_scratch_index(Git::at(root), |git| reverted_tree(git, &head, &sha, &parent))?;

    crate::protect::read_the_rest(project)?;
    project.run(|worker| worker.snapshot(lane.row.id, Depth::Watched))?;
    let (mut paths, mut from_git) = (Paths::new(), Vec::new());
    project.read_stored(|store| {
        for (path, (from, to)) in commits.differences(Some(&head), &tree)? {
            let like = LaneRow::state(store, lane.row.id, &path)?;
            let (from, old) = commits.version(from)?.as_state(store, like)?;
            let (to, new) = commits.version(to)?.as_state(store, like)?;
            from_git.extend(old.into_iter().chain(new));
            paths.insert(path, (from, to));
        }
        Ok(())
    })?;
    let title = format!("Revert commit {sha:.7} “{}”", headline(subject));
    let mut notes = vec![
        project.read_stored(|store| whose(store, &sha, &info))?,
        "A new commit takes its changes out of your files. To take that back, run `git revert HEAD`.".into(),
        "To undo what an agent has just done, use `turnback rollback` instead.".into(),
    ];
    if info.is_merge {
        notes.push("It is a merge, so all that it brought in goes. Merging that branch again will not bring it back.".into());
    }
    let message = format!("Revert \"{subject}\"\n\n{REVERTS}{sha}.");
    let transitions = Transitions { lane, title, paths, from_git, notes, landed: None };
    Ok((transitions, Reversal { head, tree, message }))
}

fn whose(store: &Store, sha: &str, info: &CommitInfo) -> Result<String> {
    let around = "kind = 'tool' AND EXISTS (SELECT 1 FROM checkpoints AS made
                  WHERE made.native_id = ? AND made.kind = 'commit' AND made.lane = checkpoints.lane
                  AND made.after BETWEEN checkpoints.before AND checkpoints.after)";
    let mut calls = Checkpoint::select(store, around, [sha])?.into_iter();
    let Some(call) = calls.find(|it| !it.is_typed() && it.git_changes().next().is_some()) else {
        let author = headline(&info.author);
        return Ok(format!(
            "No agent is known to have made this commit, so it may be your own. Its author is {author}."
        ));
    };
    let (session, run) = (Session::get(store, call.session)?, Run::get(store, call.run)?);
    let agent = crate::agent::named(&session.agent).map_or("An agent", |agent| agent.title);
    Ok(format!("{agent} made this commit, in Run {} “{}”.", run.number, run.title))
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
        let Some(parent) = info.parent.clone() else {
            let message = "Only the first commit is left, which cannot be undone";
            return Err(Error::bad_input(message, "`git log` shows what has been reverted."));
        };
        let reverted =
            info.message.lines().find_map(|line| line.strip_prefix(REVERTS)?.get(..sha.len()));
        if let Some(index) = rewritten.iter().position(|message| *message == info.message) {
            rewritten.swap_remove(index);
            undone.insert(sha.clone());
        }
        match reverted {
            // A revert that has itself been reverted no longer undoes anything.
            _ if undone.contains(&sha) => {}
            _ if info.message.lines().any(|line| line.starts_with(REVERTS_PART)) => {}
            Some(reverted) if git.leads_to(reverted, &sha) => {
                undone.insert(reverted.to_owned());
            }
            Some(reverted) => rewritten.extend(commits.info(reverted).map(|old| old.message)),
            None => return Ok((sha, parent, info)),
        }
        sha = parent;
    }
}

/// Lets git work in an index of its own.
fn in_scratch_index<T>(git: Git, work: impl FnOnce(Git) -> Result<T>) -> Result<T> {
    let scratch = tempfile::tempdir().could_not(|| "make a temporary folder")?;
    work(git.with_index(&scratch.path().join("index")))
}

fn reverted_tree(merged: Git, head: &str, commit: &str, parent: &str) -> Result<String> {
    merged.run("read-tree -i -m --aggressive", &[&commit, &head, &parent])?;
    merged.run("write-tree", &[]).map_err(|_| {
        let message = format!("Later commits have changed the same files as {commit:.7}");
        Error::bad_input(message, format!("Use `git revert {commit:.7}`."))
    })
}

/// A tree with some of its files replaced or removed.
fn tree_with(git: Git, tree: &str, files: &[(LanePath, Option<GitEntry>)]) -> Result<String> {
    /// Few enough for any system's command line.
    const FILES_AT_ONCE: usize = 50;
    git.run("read-tree -i --reset", &[&tree])?;
    for files in files.chunks(FILES_AT_ONCE) {
        let mut added: Vec<OsString> = Vec::new();
        let mut removed = vec!["--force-remove".into(), "--".into()];
        for (path, entry) in files {
            let path = path.as_path().into_owned().into_os_string();
            match entry.filter(|entry| !entry.is_folder()) {
                Some(it) => {
                    added.extend(["--cacheinfo".into(), it.mode().into(), it.id().into(), path])
                }
                None => removed.push(path),
            }
        }
        git.output("update-index --add --replace", &[added, removed].concat())?;
    }
    git.run("write-tree", &[])
}

impl Reversal {
    /// Leaves the files that are not chosen out of the commit, and checks that it can be made.
    /// `None` if no file is left.
    pub fn of_chosen(
        mut self,
        root: &Path,
        is_chosen: impl Fn(&LanePath) -> bool,
    ) -> Result<Option<Self>> {
        let git = Git::at(root);
        let files = Commits::open(root).map(|it| it.changed_files(Some(&self.head), &self.tree));
        let (chosen, left): (Vec<_>, Vec<_>) =
            files.into_iter().flatten().partition(|(path, _)| is_chosen(path));
        if chosen.is_empty() && !left.is_empty() {
            return Ok(None);
        }
        if !left.is_empty() {
            let left: Vec<_> = left.into_iter().map(|(path, (kept, _))| (path, kept)).collect();
            self.tree = in_scratch_index(git, |git| tree_with(git, &self.tree, &left))?;
            let message = self.message.replacen("Revert ", "Revert part of ", 1);
            self.message = message.replace(REVERTS, REVERTS_PART);
        }
        let hint = "A file of that commit has staged changes. Commit or unstage them first.";
        let dry_run = git.run("read-tree --dry-run -i -m", &[&self.head, &self.tree]);
        dry_run.map_err(|error| error.with_hint(hint))?;
        git.run("var GIT_COMMITTER_IDENT", &[])?;
        Ok(Some(self))
    }

    /// Makes the commit, which nothing leads to yet.
    pub fn make(&self, root: &Path) -> Result<String> {
        Git::at(root).run("commit-tree", &[&self.tree, &"-p", &self.head, &"-m", &self.message])
    }

    /// Fails, with HEAD and the index as they were, if HEAD has moved in the meantime.
    pub fn put_on_head(&self, root: &Path, commit: &str) -> Result<()> {
        let (git, Self { head, tree, message }) = (Git::in_job(root), self);
        git.run("read-tree -i -m", &[head, tree])?;
        crash_point();
        let reason = format!("commit: {}", message.lines().next().unwrap_or_default());
        let moved = git.run("update-ref -m", &[&reason, &"HEAD", &commit, head]);
        moved.map(drop).inspect_err(|_| drop(git.run("read-tree -i -m", &[tree, head])))
    }
}
