//! Reading a repository's references, whether they are files or in a reftable.
//!
//! gix reads a reftable repository's objects, but not its references, so there git is asked.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use turnback_platform::path::canonical;

use super::Git;
use super::location::{open_repository, shared_folder};

pub const BRANCHES: &str = "refs/heads/";
pub const TAGS: &str = "refs/tags/";
pub(super) const REMOTES: &str = "refs/remotes/";

/// The references that go back.
pub(super) const FOLLOWED: [&str; 4] = [BRANCHES, TAGS, "refs/notes/", "refs/replace/"];

/// Full names, and the ids that they hold.
pub type References = BTreeMap<String, String>;

pub(super) fn has_reftable(git: &Path) -> bool {
    git.join("reftable").is_dir()
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Head {
    pub commit: Option<String>,
    pub branch: Option<String>,
    /// A rebase of the branch has detached it for the time being.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_rebasing: bool,
}

impl Head {
    pub(super) fn of(repository: &gix::Repository) -> Self {
        let folder = repository.git_dir();
        let (commit, branch) = if has_reftable(folder) {
            let git = Git::in_job(folder);
            let name = git.run("symbolic-ref HEAD", &[]).unwrap_or_default();
            (git.commit("HEAD").ok(), name.strip_prefix(BRANCHES).map(Into::into))
        } else {
            let branch =
                repository.head_name().ok().flatten().map(|name| name.shorten().to_string());
            (repository.head_id().ok().map(|id| id.to_string()), branch)
        };
        let rebased = branch.is_none().then(|| rebased_branch(folder)).flatten();
        Self { commit, is_rebasing: rebased.is_some(), branch: branch.or(rebased) }
    }

    pub fn is_detached(&self) -> bool {
        self.branch.is_none() || self.is_rebasing
    }

    /// What HEAD itself holds: a branch's full name, or a commit.
    pub(super) fn target(&self) -> String {
        if self.is_detached() { self.commit.clone().unwrap_or_default() } else { self.reference() }
    }

    /// The full name of what a commit moves: the branch, or a detached HEAD itself.
    pub fn reference(&self) -> String {
        self.branch.as_ref().map_or_else(|| "HEAD".into(), |branch| format!("{BRANCHES}{branch}"))
    }
}

impl std::fmt::Display for Head {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:.10}", self.commit.as_deref().unwrap_or("no commit"))?;
        self.branch.iter().try_for_each(|branch| write!(formatter, " on {branch}"))
    }
}

/// A rebase detaches HEAD while it works, without leaving its branch.
fn rebased_branch(git: &Path) -> Option<String> {
    let files = ["rebase-merge/head-name", "rebase-apply/head-name"];
    let name = files.iter().find_map(|file| first_line(&git.join(file)))?;
    Some(name.strip_prefix(BRANCHES)?.to_owned())
}

fn first_line(file: &Path) -> Option<String> {
    Some(fs::read_to_string(file).ok()?.lines().next()?.to_owned())
}

/// Those whose names start with one of `prefixes`, without symbolic ones. `None` if they cannot be read.
pub(super) fn list(repository: &gix::Repository, prefixes: &[&str]) -> Option<References> {
    let mut found = References::new();
    if has_reftable(repository.git_dir()) {
        let format = "--format=%(refname) %(objectname) %(symref)";
        let printed = Git::in_job(repository.git_dir()).run("for-each-ref", &[&format]).ok()?;
        for line in printed.lines().filter(|line| prefixes.iter().any(|it| line.starts_with(it))) {
            if let [name, id] = line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
                found.insert(name.into(), id.into());
            }
        }
        return Some(found);
    }
    let all = repository.references().ok()?;
    for prefix in prefixes {
        for reference in all.prefixed(*prefix).ok()?.flatten() {
            let id = reference.try_id().map(|id| id.to_string());
            found.extend(id.map(|id| (reference.name().as_bstr().to_string(), id)));
        }
    }
    Some(found)
}

/// The branches that other worktrees have checked out. Only work in those moves them.
pub(super) fn checked_out_elsewhere(git: &Path) -> HashSet<String> {
    let shared = shared_folder(git);
    let linked = fs::read_dir(shared.join("worktrees")).into_iter().flatten().flatten();
    let own = canonical(git).ok();
    let others = linked.map(|entry| entry.path()).chain([shared.clone()]);
    let others = others.filter(|other| canonical(other).ok() != own);
    let opened = others.filter_map(|other| open_repository(&other));
    let heads = opened.filter(|other| !other.is_bare() || other.git_dir() != shared);
    let on_branches = heads.map(|other| Head::of(&other)).filter(|head| head.branch.is_some());
    on_branches.map(|head| head.reference()).collect()
}

/// Their folders. Each is noted as the path of its `.git` file, which may be relative.
pub(super) fn linked_worktrees(git: &Path) -> BTreeSet<String> {
    let notes = fs::read_dir(shared_folder(git).join("worktrees")).into_iter().flatten().flatten();
    let folder = |note: fs::DirEntry| {
        let link = note.path().join(first_line(&note.path().join("gitdir"))?);
        Some(super::resolve(link.parent()?).to_str()?.to_owned())
    };
    notes.filter_map(folder).collect()
}

/// Something that git has begun, and that waits for the person.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Unfinished {
    /// The git command, such as `merge`.
    pub command: String,
    /// The commit that it was given, if it takes one.
    pub commit: Option<String>,
}

impl Unfinished {
    pub(super) fn of(git: &Path) -> Option<Self> {
        let line = |file: &str| first_line(&git.join(file));
        let pick = |name: &str| {
            if has_reftable(git) { Git::in_job(git).commit(name).ok() } else { line(name) }
        };
        if git.join("rebase-apply/applying").exists() {
            return Some(Self { command: "am".into(), commit: None });
        }
        let (command, commit) = None
            .or_else(|| Some(("rebase", line("rebase-merge/onto").or(line("rebase-apply/onto"))?)))
            .or_else(|| Some(("merge", line("MERGE_HEAD")?)))
            .or_else(|| Some(("cherry-pick", pick("CHERRY_PICK_HEAD")?)))
            .or_else(|| Some(("revert", pick("REVERT_HEAD")?)))?;
        Some(Self { command: command.into(), commit: Some(commit) })
    }

    /// The commit whose files are being brought in.
    pub(super) fn incoming(&self, git: &Path) -> Option<String> {
        match self.command.as_str() {
            "merge" | "cherry-pick" => self.commit.clone(),
            "rebase" => ["rebase-merge/stopped-sha", "rebase-apply/original-commit"]
                .iter()
                .find_map(|file| first_line(&git.join(file))),
            _ => None,
        }
    }
}
