//! Worktrees that were added, and the branches that were made with them.

use std::path::Path;

use super::{Deed, Survey, name_some, quote};
use crate::workspace::{BRANCHES, Commits, Git, RepositoryChange};

impl<'a> Survey<'a> {
    pub(super) fn worktrees(&mut self) {
        for deed in self.deeds.clone() {
            let RepositoryChange::WorktreeAdded { folder, branch } = deed.change else { continue };
            let is_there = self.now.worktrees.as_ref().is_some_and(|all| all.contains(folder));
            let is_free = !is_there || self.worktree(deed, folder);
            if let Some(branch) = branch {
                self.branch_of_worktree(deed, branch, is_free);
            }
        }
    }

    /// Returns whether the commands remove it.
    fn worktree(&mut self, deed: Deed<'a>, folder: &str) -> bool {
        let cause = format!("the worktree {folder} was added");
        // Git would delete ignored files along with it.
        let unsaved = if self.files.has_plan() { uncommitted(folder) } else { Vec::new() };
        if !unsaved.is_empty() {
            let cause = format!("{cause}, and only it has what is in {}", name_some(unsaved));
            let next_step = "Commit, move or delete that, and go back again.";
            self.found.push(deed.leftover(cause, next_step));
            return false;
        }
        let head = Commits::open(Path::new(folder)).map(|it| it.head()).unwrap_or_default();
        let loose = head.commit.filter(|it| head.branch.is_none() && !self.is_kept(it, ""));
        let rescue = loose.map(|commit| format!("branch worktree-{commit:.10} {commit:.10}"));
        let remove = format!("worktree remove {}", quote(folder));
        self.add(deed, cause, &Vec::from_iter(rescue.into_iter().chain([remove])));
        if let Some(all) = self.now.worktrees.as_mut() {
            all.remove(folder);
        }
        true
    }

    fn branch_of_worktree(&mut self, deed: Deed<'a>, branch: &str, is_free: bool) {
        let name = format!("{BRANCHES}{branch}");
        let Some(tip) = self.now.value_of(&name).filter(|_| name != self.now.head.reference())
        else {
            return;
        };
        let cause = format!("the branch {branch} was made");
        if !self.is_kept(tip, &name) {
            let cause = format!("{cause}, and only it has commit {tip:.10}");
            let next_step = "Merge it, or delete it if you do not want its commits.";
            self.found.push(deed.leftover(cause, next_step));
        } else if is_free {
            self.add(deed, cause, &[format!("branch -D {}", quote(branch))]);
            if let Some(all) = self.now.references.as_mut() {
                all.remove(&name);
            }
        } else {
            self.found.push(deed.leftover(cause, "Go back again once its worktree is gone."));
        }
    }

    /// Whether a remote has a commit, or a branch other than `except`.
    fn is_kept(&self, commit: &str, except: &str) -> bool {
        let others = self.branches().filter(|(name, _)| *name != except);
        self.git.leads_to(commit, others.map(|(_, tip)| tip.as_str())) || self.git.is_pushed(commit)
    }
}

/// The changed, untracked and ignored paths of a worktree.
fn uncommitted(folder: &str) -> Vec<String> {
    if !Path::new(folder).exists() {
        return Vec::new();
    }
    let git = Git::in_job(Path::new(folder));
    match git.run("status --porcelain --ignored -unormal", &[]) {
        Ok(status) => {
            let paths = status.lines().filter_map(|line| line.trim_start().split_once(' '));
            paths.map(|(_, path)| path.trim_start().to_owned()).collect()
        }
        Err(_) => vec![folder.into()],
    }
}
