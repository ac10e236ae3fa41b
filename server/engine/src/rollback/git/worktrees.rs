//! Worktrees that were added, and the branches that were made with them. Like all that is new outside
//! the lane they stay, with the commands that remove them once nothing would be lost.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

use super::rewind::Rewind;
use super::{Scope, name_some};
use crate::shell::quote;
use crate::timeline::Checkpoint;
use crate::workspace::{BRANCHES, Commits, Git, RepositoryChange};

/// `git` is the program, with the option that it needs from where the person is.
pub fn added<'a>(scope: &Scope<'a>, rewind: &Rewind, git: &str) -> Vec<(&'a Checkpoint, String)> {
    let (state, mut found) = (&rewind.state, Vec::new());
    for &call in &scope.calls {
        for deed in call.git_changes().filter(|deed| deed.top == state.top) {
            let RepositoryChange::WorktreeAdded { folder, branch } = &deed.change else { continue };
            let is_there = state.worktrees.as_ref().is_some_and(|all| all.contains(folder));
            // Git would delete ignored files along with it.
            let unsaved = if is_there { scope.uncommitted.of(folder) } else { Vec::new() };
            if !unsaved.is_empty() {
                let named = name_some(unsaved);
                found.push((call, format!("the worktree {folder} was added, and only it has what is in {named}. Commit, move or delete that, and go back again.")));
                continue;
            }
            if is_there {
                let head = Commits::open(Path::new(folder)).map(|it| it.head()).unwrap_or_default();
                let loose =
                    head.commit.filter(|it| head.branch.is_none() && !is_kept(rewind, it, ""));
                let rescue = loose
                    .map(|it| format!("{git} branch worktree-{it:.10} {it:.10} && "))
                    .unwrap_or_default();
                let command = format!("{rescue}{git} worktree remove {}", quote(folder));
                found.push((
                    call,
                    format!("the worktree {folder} was added. After going back, run `{command}`."),
                ));
            }
            found.extend(
                branch
                    .as_ref()
                    .and_then(|it| branch_left(rewind, it, git))
                    .map(|reason| (call, reason)),
            );
        }
    }
    found
}

fn branch_left(rewind: &Rewind, branch: &str, git: &str) -> Option<String> {
    let name = format!("{BRANCHES}{branch}");
    let tip = rewind.state.value_of(&name).filter(|_| name != rewind.state.head.reference())?;
    Some(match is_kept(rewind, tip, &name) {
        true => format!(
            "the branch {branch} was made. After going back, run `{git} branch -D {}`.",
            quote(branch)
        ),
        false => format!(
            "the branch {branch} was made, and only it has commit {tip:.10}. Merge it, or delete it if you do not want its commits."
        ),
    })
}

/// Whether a remote has a commit, or a branch other than `except`.
fn is_kept(rewind: &Rewind, commit: &str, except: &str) -> bool {
    let others = rewind
        .state
        .references
        .iter()
        .flatten()
        .filter(|(name, _)| name.starts_with(BRANCHES) && *name != except);
    rewind.site.git.leads_to(commit, others.map(|(_, tip)| tip.as_str()))
        || rewind.site.git.is_pushed(commit)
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
