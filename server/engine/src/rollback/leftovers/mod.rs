//! What calls have done to a repository that is still in place, and the git commands that undo it.
//!
//! Going back never writes to `.git`, so each leftover makes it partial. They are judged against
//! the repository as it is now: once the person has run the commands, in their order, none is left.
//! No command destroys what is not kept elsewhere, or writes conflict markers.

mod abort;
mod branches;
mod files;
mod index;
mod merges;
mod stashes;
mod worktrees;

use std::path::PathBuf;

use turnback_protocol::Gap;

pub use self::files::FilePlan;
use self::files::Files;
pub use self::merges::keep_merges_whole;
pub use self::worktrees::Uncommitted;
use crate::error::Result;
use crate::shell::{quote, quote_all};
use crate::store::Store;
use crate::timeline::Checkpoint;
use crate::workspace::{BRANCHES, Commits, LanePath, LaneRow, Repository, RepositoryChange};

/// How many paths a sentence names before it counts the rest.
const NAMED_PATHS: usize = 3;

/// For a preview. `calls` are those that it takes back, oldest first.
pub fn of_plan(store: &Store, calls: &[Checkpoint], plan: &FilePlan) -> Result<Vec<Gap>> {
    let calls: Vec<_> = calls.iter().filter(|call| call.lane == plan.lane).collect();
    if calls.is_empty() { Ok(Vec::new()) } else { in_lane(store, &calls, Some(plan)) }
}

/// For a call's row. The commands depend on what else is taken back, so only a preview has them.
pub fn of_call(store: &Store, call: &Checkpoint) -> Result<Vec<Gap>> {
    if call.git_changes().next().is_none() { Ok(Vec::new()) } else { in_lane(store, &[call], None) }
}

struct Leftover<'a> {
    call: &'a Checkpoint,
    cause: String,
    /// A whole sentence.
    next_step: String,
}

/// A change to one repository, with the call that made it.
#[derive(Clone, Copy)]
struct Deed<'a> {
    call: &'a Checkpoint,
    change: &'a RepositoryChange,
    is_certain: bool,
}

/// There is at least one call, and all are of one lane.
fn in_lane(store: &Store, calls: &[&Checkpoint], plan: Option<&FilePlan>) -> Result<Vec<Gap>> {
    let root = &LaneRow::get(store, calls[0].lane)?.root;
    let repositories = Repository::all_now(store, calls[0].lane, root)?;
    let mut gaps = Vec::new();
    for now in &repositories {
        let (top, dot_git) = (now.top.on_disk(root), now.top.join(b".git"));
        if plan.is_some_and(|it| !it.is_for_some_paths() && !it.choices.wants(&dot_git)) {
            continue;
        }
        let deeds = deeds_in(&now.top, calls);
        let found = match Commits::open(&top) {
            None => Vec::from_iter(lost(&deeds, None, "git")),
            Some(git) => {
                let mut files = Files { store, plan, calls, root, top: &now.top, kept: [].into() };
                files.find_kept(&repositories)?;
                let elsewhere = plan.is_some_and(|plan| plan.folder != top).then_some(top);
                let mut survey =
                    Survey { git, now: now.clone(), deeds, files, elsewhere, found: Vec::new() };
                survey.run()?;
                survey.found
            }
        };
        for Leftover { call, cause, next_step } in found {
            let reason = match plan {
                Some(_) => format!("{}: {cause}. {next_step}", call.label()),
                None => format!("{cause}. The preview of going back says how to undo that"),
            };
            gaps.push(call.gap_at(Some(&dot_git), reason));
        }
    }
    Ok(gaps)
}

fn deeds_in<'a>(top: &LanePath, calls: &[&'a Checkpoint]) -> Vec<Deed<'a>> {
    let of_call = |&call: &&'a Checkpoint| {
        let own = call.git_changes().filter(|it| it.top == *top);
        own.map(move |it| Deed { call, change: &it.change, is_certain: it.is_certain })
    };
    calls.iter().flat_map(of_call).collect()
}

/// Nothing else can be mended while the repository lacks its history.
fn lost<'a>(deeds: &[Deed<'a>], commits: Option<&Commits>, git: &str) -> Option<Leftover<'a>> {
    deeds.iter().find_map(|deed| match deed.change {
        RepositoryChange::Lost { commit } if !commits.is_some_and(|it| it.has(commit)) => {
            Some(deed.leftover(
                format!("the repository was deleted or replaced, and no longer has commit {commit:.10}"),
                format!(
                    "Turnback has no copy of it. Restore `.git` from a backup, or get the history from a remote or another clone with `{git} fetch URL && {git} reset -q {commit:.10}`."
                ),
            ))
        }
        _ => None,
    })
}

impl<'a> Deed<'a> {
    fn leftover(self, cause: String, next_step: impl Into<String>) -> Leftover<'a> {
        let cause =
            if self.is_certain { cause } else { format!("while it ran, perhaps by you, {cause}") };
        Leftover { call: self.call, cause, next_step: next_step.into() }
    }
}

/// The search for one repository's leftovers.
struct Survey<'a> {
    git: Commits,
    /// The repository as it will be once the commands given so far have been run.
    now: Repository,
    /// Oldest first.
    deeds: Vec<Deed<'a>>,
    files: Files<'a>,
    /// The repository's top, if the person is in another folder.
    elsewhere: Option<PathBuf>,
    found: Vec<Leftover<'a>>,
}

impl<'a> Survey<'a> {
    /// In an order in which git accepts the commands.
    fn run(&mut self) -> Result<()> {
        if self.files.plan.is_some_and(FilePlan::is_for_some_paths) {
            return self.unstage();
        }
        self.found.extend(lost(&self.deeds, Some(&self.git), &self.program()));
        if !self.found.is_empty() || self.unfinished_work()? {
            return Ok(());
        }
        self.worktrees();
        self.deleted_references();
        self.unstage()?;
        self.current_branch()?;
        self.restage();
        self.switch_and_other_references()?;
        self.stashes()?;
        self.kept_files();
        Ok(())
    }

    /// Adds a leftover that git `commands` undo.
    fn add(&mut self, deed: Deed<'a>, cause: String, commands: &[String]) {
        let next_step = format!("After going back, run {}.", self.line(commands));
        self.found.push(deed.leftover(cause, next_step));
    }

    /// Each by its full name, with its tip.
    fn branches(&self) -> impl Iterator<Item = (&String, &String)> {
        self.now.references.iter().flatten().filter(|(name, _)| name.starts_with(BRANCHES))
    }

    /// Git commands as one line to copy.
    fn line(&self, commands: &[String]) -> String {
        let git = self.program();
        let commands: Vec<_> = commands.iter().map(|command| format!("{git} {command}")).collect();
        format!("`{}`", commands.join(" && "))
    }

    fn program(&self) -> String {
        match &self.elsewhere {
            Some(top) => format!("git -C {}", quote(&top.to_string_lossy())),
            None => "git".into(),
        }
    }
}

/// A git command that reads no patterns into its paths, so that it writes to no other file.
fn for_exactly(command: &str, paths: impl IntoIterator<Item = impl ToString>) -> String {
    let paths: Vec<_> = paths.into_iter().map(|path| path.to_string()).collect();
    let has_pattern = paths.iter().any(|path| path.contains(['*', '?', '[', ':', '\\']));
    let option = if has_pattern { "--literal-pathspecs " } else { "" };
    format!("{option}{command} -- {}", quote_all(paths))
}

/// For a sentence.
fn name_some(paths: impl IntoIterator<Item = impl ToString>) -> String {
    let paths: Vec<_> = paths.into_iter().map(|path| path.to_string()).collect();
    match paths.split_at_checked(NAMED_PATHS) {
        Some((named, rest)) if !rest.is_empty() => {
            format!("{} and {} more", named.join(", "), rest.len())
        }
        _ => paths.join(", "),
    }
}
