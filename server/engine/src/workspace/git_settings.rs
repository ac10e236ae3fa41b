//! What git's settings say of a repository's ignore patterns, attributes and filters.

use std::env;
use std::ffi::OsString;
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

/// Other than Git LFS, whose pointers are not as large as their files.
pub fn has_filter(top: &Path, git: &Path, shared: &Path) -> bool {
    settings(top, git, shared).iter().any(|file| {
        let mut filters = file.sections_by_name("filter").into_iter().flatten();
        filters.any(|filter| filter.header().subsection_name().is_some_and(|name| name != "lfs"))
    })
}

fn named_file(top: &Path, git: &Path, shared: &Path, key: &str, usual: &str) -> Option<PathBuf> {
    let home = env::home_dir();
    let paths = interpolate::Context { home_dir: home.as_deref(), ..Default::default() };
    match settings(top, git, shared)
        .iter()
        .find_map(|file| Some(file.path(key)?.interpolate(paths)))
    {
        Some(file) => file.ok().map(|file| top.join(file)),
        None => gix::path::env::xdg_config(usual, &mut variables(top)),
    }
}

/// Each file with what it includes. The first that has a key wins.
fn settings(top: &Path, git: &Path, shared: &Path) -> Vec<File> {
    let own = [(Source::Worktree, git), (Source::Local, shared)];
    let others = [Source::User, Source::Git, Source::System].map(|source| (source, top));
    let (home, mut variable) = (env::home_dir(), variables(top));
    own.into_iter()
        .chain(others)
        .filter_map(move |(source, folder)| {
            let paths = interpolate::Context { home_dir: home.as_deref(), ..Default::default() };
            let conditions =
                includes::conditional::Context { git_dir: Some(git), branch_name: None };
            let includes = includes::Options::follow(paths, conditions);
            let file = folder.join(source.storage_location(&mut variable)?);
            let file = file.is_file().then(|| Metadata::from(source).at(file))?;
            File::from_paths_metadata([file], init::Options { includes, ..Default::default() })
                .ok()?
        })
        .collect()
}

fn variables(top: &Path) -> impl FnMut(&str) -> Option<OsString> + use<> {
    let persons = ToolVariables::of(&Location::at(top).project);
    move |name| persons.get(name).map(Into::into).or(gix::path::env::var(name))
}
