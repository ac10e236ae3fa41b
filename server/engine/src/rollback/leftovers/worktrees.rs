//! Worktrees that were added, and the branches that were made with them.

use std::cell::RefCell;
use std::collections::BTreeMap;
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
        let unsaved = self.files.plan.map(|it| it.uncommitted.of(folder)).unwrap_or_default();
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

/// The changed, untracked and ignored paths of worktrees, by folder. Git may take long to list them,
/// so a job only notes which it needs, and is run again once git has been asked.
#[derive(Default)]
pub struct Uncommitted(RefCell<BTreeMap<String, Option<Vec<String>>>>);

impl Uncommitted {
    fn of(&self, folder: &str) -> Vec<String> {
        if !Path::new(folder).exists() {
            return Vec::new();
        }
        self.0.borrow_mut().entry(folder.into()).or_default().clone().unwrap_or_default()
    }

    /// If not, the leftovers that were found with it are wrong.
    pub fn is_known(&self) -> bool {
        self.0.borrow().values().all(Option::is_some)
    }

    pub fn ask_git(&mut self) {
        for (folder, paths) in self.0.get_mut() {
            paths.get_or_insert_with(|| status(folder));
        }
    }
}

fn status(folder: &str) -> Vec<String> {
    match Git::at(Path::new(folder)).run("status --porcelain --ignored -unormal", &[]) {
        Ok(status) => {
            let paths = status.lines().filter_map(|line| line.trim_start().split_once(' '));
            paths.map(|(_, path)| path.trim_start().to_owned()).collect()
        }
        Err(_) => vec![folder.into()],
    }
}
