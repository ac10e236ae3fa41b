//! Changes to a repository in words: what a call has done, and what going back will do.

use super::name_some;
use crate::timeline::{Checkpoint, headline};
use crate::workspace::RepositoryChange::{
    self, File, Folder, Index, Link, Lost, Reference, StashMade, StashRemoved, Unfinished,
    WorktreeAdded,
};
use crate::workspace::{
    BRANCHES, Head, LanePath, MovedBy, ReferenceMove, State, TAGS, is_of_unfinished_work,
};

/// The path by which the person ticks a change, or leaves it out.
pub(super) fn path_of(top: &LanePath, change: &RepositoryChange) -> LanePath {
    let part = match change {
        Reference(moved) => &moved.name,
        StashMade { .. } | StashRemoved { .. } => "refs/stash",
        File { name, .. } if !is_of_unfinished_work(name) => name,
        Index { .. } => "index",
        _ => "HEAD",
    };
    top.join(b".git").join(part.as_bytes())
}

pub(super) fn will_do(change: &RepositoryChange) -> Option<String> {
    Some(match change {
        RepositoryChange::Head { before, after } if before.branch != after.branch => {
            format!("git switches from {} to {}", place(before), place(after))
        }
        Reference(moved @ ReferenceMove { before, after, .. }) => match (before, after) {
            (Some(from), Some(to)) => {
                format!("{} goes back from {from:.7} to {to:.7}", short_name(&moved.name))
            }
            (None, Some(to)) if moved.name.ends_with(&format!("-{to:.10}")) => {
                format!("the dropped commits get {}", title(&moved.name))
            }
            (None, Some(to)) => format!("{} comes back, at {to:.7}", title(&moved.name)),
            (from, None) => format!(
                "{}, at {:.7}, is deleted",
                title(&moved.name),
                from.as_deref().unwrap_or_default()
            ),
        },
        StashMade { title, .. } => format!("the stash “{}” comes back", headline(title)),
        StashRemoved { title, .. } => format!("the stash “{}” is dropped", headline(title)),
        File { name, before, after } if is_shown(name, *before, *after) => match (before, after) {
            (State::Absent, _) => format!("{} comes back", setting(name)),
            (_, State::Absent) => format!("{} is deleted", setting(name)),
            _ => format!("{} is put back", setting(name)),
        },
        Index { paths, .. } => {
            format!("what is staged of {} is put back", name_some(paths.iter().map(|it| &it.path)))
        }
        Unfinished { after: Some(it), .. } => format!("the {} is unfinished again", it.command),
        Unfinished { before: Some(it), .. } => format!("the unfinished {} is given up", it.command),
        _ => return None,
    })
}

/// For a call's row.
pub fn what_was_done(call: &Checkpoint) -> Vec<String> {
    let deeds = || call.git_changes().filter(|deed| deed.is_certain);
    let has_more_than_index = deeds().any(|deed| !matches!(deed.change, Index { .. }));
    let told = deeds().filter(|deed| !(has_more_than_index && matches!(deed.change, Index { .. })));
    let mut lines: Vec<_> =
        told.filter_map(|deed| Some(in_repository(&deed.top, has_done(&deed.change)?))).collect();
    lines.dedup();
    lines
}

fn has_done(change: &RepositoryChange) -> Option<String> {
    Some(match change {
        Lost { .. } => "deleted the repository".into(),
        Folder { path, before: None, .. } => format!("brought {} back", name_of_folder(path)),
        Folder { path, after: Some(_), .. } => format!("replaced {}", name_of_folder(path)),
        Folder { path, .. } => format!("deleted {}", name_of_folder(path)),
        RepositoryChange::Head { before, after }
            if before.branch != after.branch && before.commit.is_some() =>
        {
            format!("switched to {}", place(after))
        }
        Reference(ReferenceMove { name, before, after, by }) => match (before, after, by) {
            (_, Some(to), MovedBy::Commit) => format!("committed {to:.7} on {}", short_name(name)),
            (Some(_), Some(_), MovedBy::Pull | MovedBy::ResolvedPull) => {
                format!("pulled into {}", short_name(name))
            }
            (Some(from), Some(to), _) => {
                format!("moved {} from {from:.7} to {to:.7}", short_name(name))
            }
            (None, _, _) => format!("made {}", title(name)),
            (_, None, _) => format!("deleted {}", title(name)),
        },
        StashMade { .. } => "made a stash".into(),
        StashRemoved { .. } => "removed a stash".into(),
        File { name, before, after } if is_shown(name, *before, *after) => {
            format!("changed {}", setting(name))
        }
        Index { .. } => "changed what is staged".into(),
        Unfinished { after: Some(it), .. } => format!("left a {} unfinished", it.command),
        Unfinished { before: Some(it), .. } => format!("ended the {}", it.command),
        WorktreeAdded { folder, .. } => format!("added the worktree {folder}"),
        RepositoryChange::Head { .. } | Link { .. } | File { .. } | Unfinished { .. } => {
            return None;
        }
    })
}

fn is_shown(name: &str, before: State, after: State) -> bool {
    !is_of_unfinished_work(name) && !before.is_folder() && !after.is_folder()
}

pub(super) fn in_repository(top: &LanePath, text: String) -> String {
    if top.is_root() { text } else { format!("{text} (in {top})") }
}

fn place(head: &Head) -> String {
    head.branch
        .clone()
        .unwrap_or_else(|| format!("{:.7}", head.commit.as_deref().unwrap_or("no commit")))
}

pub(super) fn short_name(reference: &str) -> &str {
    reference.strip_prefix(BRANCHES).or(reference.strip_prefix(TAGS)).unwrap_or(reference)
}

pub(super) fn title(reference: &str) -> String {
    match (reference.strip_prefix(BRANCHES), reference.strip_prefix(TAGS)) {
        (Some(branch), _) => format!("the branch {branch}"),
        (_, Some(tag)) => format!("the tag {tag}"),
        _ => reference.into(),
    }
}

pub(super) fn setting(name: &str) -> String {
    match name.strip_prefix("hooks/") {
        Some(hook) => format!("git's hook {hook}"),
        None if name == "config" => "git's configuration".into(),
        None => format!("git's {name}"),
    }
}

/// Whether a folder of git's is its record of a worktree.
pub(super) fn is_record(folder: &LanePath) -> bool {
    folder.parent().is_some_and(|above| above.name() == b"worktrees")
}

pub(super) fn name_of_folder(folder: &LanePath) -> String {
    let name = String::from_utf8_lossy(folder.name());
    match folder.parent() {
        _ if is_record(folder) => format!("the worktree {name}"),
        None => "the repository".into(),
        Some(top) if name == ".git" => format!("the repository in {top}"),
        Some(_) => format!("the repository of {name}"),
    }
}
