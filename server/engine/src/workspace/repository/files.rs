//! The few files in git's folder that are followed like a lane's own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use turnback_platform::stat::{Kind, Stat};
use turnback_platform::{file, path};

use crate::error::Result;
use crate::store::{ObjectId, Store};
use crate::workspace::location::shared_folder;
use crate::workspace::{LanePath, State};

/// In the folder that all worktrees share, beside the hooks.
const SETTINGS: [&str; 3] = ["config", "info/exclude", "info/attributes"];

/// In a worktree's own folder, while git is in the middle of something.
#[rustfmt::skip]
const UNFINISHED: [&str; 10] = [
    "CHERRY_PICK_HEAD", "MERGE_AUTOSTASH", "MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "REVERT_HEAD",
    "SQUASH_MSG", "rebase-apply", "rebase-merge", "sequencer",
];

const MAX_BYTES: u64 = 64 << 20;

/// `known` is what the store has already.
pub fn read(
    git: &Path,
    store: &Store,
    known: Option<&BTreeMap<String, State>>,
) -> Result<BTreeMap<String, State>> {
    let mut names = settings(&shared_folder(git));
    names.extend(of_unfinished_work(git));
    let mut states = BTreeMap::new();
    for name in names {
        let Some((state, content)) = read_one(&folder_of(git, &name).join(&name)) else { continue };
        if state.content().is_some() && known.and_then(|known| known.get(&name)) != Some(&state) {
            store.put(&content)?;
        }
        states.insert(name, state);
    }
    Ok(states)
}

/// Those that may be there, from the shared folder.
pub fn settings(shared: &Path) -> Vec<String> {
    let mut names = Vec::from(SETTINGS.map(String::from));
    add_tree(shared, "hooks".into(), &mut names);
    names.retain(|name| !name.ends_with(".sample") && name != "hooks");
    names
}

/// Those that may be there, from a worktree's own folder.
pub fn of_unfinished_work(git: &Path) -> Vec<String> {
    let mut names = Vec::new();
    UNFINISHED.iter().for_each(|name| add_tree(git, name.to_string(), &mut names));
    names
}

pub fn is_of_unfinished_work(name: &str) -> bool {
    UNFINISHED.iter().any(|top| Path::new(name).starts_with(top))
}

/// Whether a path in a `.git` is one of these.
pub fn is_followed_in_git(path: &LanePath) -> bool {
    let spelled = path.to_string();
    let name = spelled.split_once(".git/").map_or("", |(_, name)| name);
    SETTINGS.contains(&name) || name.starts_with("hooks/") || is_of_unfinished_work(name)
}

/// The folder that a name is from.
pub fn folder_of(git: &Path, name: &str) -> PathBuf {
    if is_of_unfinished_work(name) { git.into() } else { shared_folder(git) }
}

fn add_tree(folder: &Path, name: String, names: &mut Vec<String>) {
    if Stat::at(&folder.join(&name)).is_ok_and(|stat| stat.kind() == Kind::Folder) {
        let entries = fs::read_dir(folder.join(&name)).into_iter().flatten().flatten();
        for inner in entries.filter_map(|entry| entry.file_name().into_string().ok()) {
            add_tree(folder, format!("{name}/{inner}"), names);
        }
    }
    names.push(name);
}

fn read_one(path: &Path) -> Option<(State, Vec<u8>)> {
    let stat = Stat::at(path).ok()?;
    let (mode, id) = (stat.permissions(), ObjectId::of);
    Some(match stat.kind() {
        Kind::Folder => (State::Folder { mode }, Vec::new()),
        Kind::Symlink => {
            let target = path::to_bytes(&fs::read_link(path).ok()?).into_owned();
            (State::Symlink { target: id(&target) }, target)
        }
        _ => {
            let (content, _) = file::read(path, MAX_BYTES).ok()?;
            (State::File { content: id(&content), mode }, content)
        }
    })
}
