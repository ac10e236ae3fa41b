//! Finds the files of ignore patterns and of attributes that git's settings name for a repository.

use std::env;
use std::path::{Path, PathBuf};

use gix::config::file::{Metadata, includes, init};
use gix::config::path::interpolate;
use gix::config::{File, Source};

use super::Location;
use crate::config::ToolVariables;

/// `git` is the worktree's own folder, and `shared` the one that all worktrees have in common.
pub fn excludes_file(top: &Path, git: &Path, shared: &Path) -> Option<PathBuf> {
    named_file(top, git, shared, "core.excludesFile", "ignore")
}

pub fn attributes_file(top: &Path, git: &Path, shared: &Path) -> Option<PathBuf> {
    named_file(top, git, shared, "core.attributesFile", "attributes")
}

fn named_file(top: &Path, git: &Path, shared: &Path, key: &str, usual: &str) -> Option<PathBuf> {
    let persons = ToolVariables::of(&Location::at(top).project);
    let mut variable = |name: &str| persons.get(name).map(Into::into).or(gix::path::env::var(name));
    let home = env::home_dir();
    let paths = interpolate::Context { home_dir: home.as_deref(), ..Default::default() };
    let conditions = includes::conditional::Context { git_dir: Some(git), branch_name: None };
    let options = init::Options {
        includes: includes::Options::follow(paths, conditions),
        ..Default::default()
    };

    // The first that has the key wins.
    let own = [(Source::Worktree, git), (Source::Local, shared)];
    let others = [Source::User, Source::Git, Source::System].map(|source| (source, top));
    let named = own.into_iter().chain(others).find_map(|(source, folder)| {
        let file = folder.join(source.storage_location(&mut variable)?);
        let file = file.is_file().then(|| Metadata::from(source).at(file))?;
        let settings = File::from_paths_metadata([file], options).ok()??;
        Some(settings.path(key)?.interpolate(paths))
    });
    match named {
        Some(file) => file.ok().map(|file| top.join(file)),
        None => gix::path::env::xdg_config(usual, &mut variable),
    }
}
