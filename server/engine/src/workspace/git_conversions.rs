//! Which files git may store otherwise than they are on disk, going by its attributes.
//!
//! Converting line ends always changes a file's size, so that needs no rule here.

use std::fs;
use std::path::Path;

use bstr::ByteSlice;
use gix::glob::Pattern;
use gix::glob::pattern::Case;
use gix::glob::wildmatch::Mode;
use gix_attributes::parse::Kind;
use gix_attributes::{Source, StateRef};

use super::LanePath;
use super::git_settings::{attributes_file, has_filter};
use super::location::shared_folder;

const CONVERTING: [&str; 3] = ["filter", "ident", "working-tree-encoding"];

/// Each pattern with the folder that it starts from. A rule that takes another back is not heeded.
pub struct Conversions(Vec<(LanePath, Pattern)>);

impl Conversions {
    /// `own` are the `.gitattributes` files below `top`, which is the repository's.
    pub fn of(root: &Path, top: &LanePath, git: &Path, own: &[&LanePath]) -> Self {
        let shared = shared_folder(git);
        let general = [
            Some(shared.join("info/attributes")),
            attributes_file(&top.on_disk(root), git, &shared),
            Source::System.storage_location(&mut gix::path::env::var),
        ];
        let general = general.into_iter().flatten().map(|file| (top.clone(), file));
        let own = own.iter().map(|file| (file.parent().unwrap_or_default(), file.on_disk(root)));
        let (mut patterns, all) = (Vec::new(), || Pattern::from_bytes(b"*"));
        // It may have been used under attributes that have since been removed.
        if has_filter(&top.on_disk(root), git, &shared) {
            patterns.extend(all().map(|pattern| (top.clone(), pattern)));
        }
        for (folder, file) in general.chain(own).filter(|(_, file)| file.is_file()) {
            let text = fs::read(file).unwrap_or_default();
            for (kind, assignments, _) in gix_attributes::parse(&text).flatten() {
                let mut set = assignments
                    .flatten()
                    .filter(|it| !matches!(it.state, StateRef::Unset | StateRef::Unspecified));
                if set.any(|it| CONVERTING.contains(&it.name.as_str())) {
                    let pattern = match kind {
                        Kind::Pattern(pattern) => Some(pattern),
                        // Any file may use it.
                        Kind::Macro(_) => all(),
                    };
                    patterns.extend(pattern.map(|pattern| (folder.clone(), pattern)));
                }
            }
        }
        Self(patterns)
    }

    pub fn may_touch(&self, file: &LanePath) -> bool {
        self.0.iter().any(|(folder, pattern)| {
            file.below(folder).is_some_and(|path| {
                let name = path.rfind_byte(b'/').map(|at| at + 1);
                let mode = Mode::NO_MATCH_SLASH_LITERAL;
                pattern.matches_repo_relative_path(path.as_bstr(), name, None, Case::Fold, mode)
            })
        })
    }
}
