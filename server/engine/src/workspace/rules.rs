//! Which new paths are captured. A path that is captured already is not asked about.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dashmap::DashMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::git::Tracked;
use super::git_settings::excludes_file;
use super::location::{git_folder, shared_folder};
use super::patterns::for_lane;
use super::unprotected::{SERVER_MARKERS, Unprotected, holds_too_much};
use super::{LanePath, Location, Skip};
use crate::config::Capture;

const CACHE_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// Of the tools that build into `out`.
#[rustfmt::skip]
const BUILD_FILES: &[&str] = &[
    ".gn", "CMakeLists.txt", "build.gradle", "build.gradle.kts", "build.mill", "foundry.toml", "package.json",
    "pom.xml", "tsconfig.json",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ruling {
    Capture,
    /// An ignored file such as `.env`: captured if it is small and holds text.
    IfSmallText,
    /// Kept only so that it can be restored.
    Protect,
    Skip(Skip),
}

pub struct Rules {
    location: Location,
    pub config: Capture,
    /// Turnback's own folder, which may lie in the lane.
    private: PathBuf,
    include: Gitignore,
    /// The patterns of `include`, read as paths. The folders above them are entered.
    included_paths: Vec<LanePath>,
    exclude: Gitignore,
    scopes: DashMap<LanePath, Arc<Scope>>,
    /// By folder and file, with the text. These outlast the scopes, since compiling one is slow.
    compiled: DashMap<(PathBuf, PathBuf), (Vec<u8>, Arc<Gitignore>)>,
    /// By top and git's folder. Each notices by itself when it is out of date.
    tracked: DashMap<(LanePath, PathBuf), Arc<Tracked>>,
    /// The ignored folders that have been counted, and whether each holds too much to protect.
    pub crowded: DashMap<LanePath, bool>,
}

/// Which files git would ignore, or lie in a cache.
pub struct Ignores(Rules);

impl Ignores {
    pub fn of(root: &Path) -> Self {
        let config = Capture { max_protected_bytes: 0, ..Capture::default() };
        Self(Rules::new(Location::at(root), config, PathBuf::new()))
    }

    pub fn has_folder(&self, folder: &LanePath) -> bool {
        self.0.folder(folder).is_some()
    }

    /// `file` is inside the lane.
    pub fn has(&self, file: &LanePath) -> bool {
        !file.is_root() && (file.is_in_git() || self.0.file(file) != Ruling::Capture)
    }
}

/// Whether a folder says of itself that a tool fills it again.
pub fn is_cache(folder: &Path) -> bool {
    CACHE_MARKERS.iter().any(|marker| folder.join(marker).exists())
}

/// The rules inside one folder.
#[derive(Default)]
struct Scope {
    /// Nearest first. A repository's top starts a new list.
    ignores: Vec<Arc<Gitignore>>,
    repository: Option<Arc<Tracked>>,
    /// Set inside a folder whose files are captured only if they are tracked or named.
    left_out: Option<Skip>,
    /// Why its other files are not protected either, if so.
    unprotected: Option<Unprotected>,
    /// It is left out and no submodule, so a repository here means nothing to the project.
    is_foreign: bool,
}

impl Rules {
    pub fn new(location: Location, config: Capture, private: PathBuf) -> Self {
        let patterns = [&config.include, &config.exclude].map(|it| for_lane(it, &location));
        let as_path = |pattern: &String| LanePath::new(Path::new(pattern.trim_start_matches('/')));
        let included_paths = patterns[0].iter().map(as_path).collect();
        let [include, exclude] =
            patterns.map(|patterns| matcher(&location.root, patterns.iter().map(String::as_str)));
        let (scopes, compiled, tracked, crowded) = Default::default();
        Self {
            location,
            config,
            private,
            include,
            included_paths,
            exclude,
            scopes,
            compiled,
            tracked,
            crowded,
        }
    }

    /// Whether a change of `path` may change the rules for its folder.
    pub fn depend_on(path: &LanePath) -> bool {
        let mut names = [".gitignore", ".git"].iter().chain(&CACHE_MARKERS);
        names.any(|name| name.as_bytes() == path.name())
    }

    /// Drops what was read about `tops` and the folders in them.
    pub fn forget(&self, tops: &[LanePath]) {
        let tops: HashSet<_> = tops.iter().filter(|top| self.scopes.contains_key(top)).collect();
        if tops.contains(&LanePath::ROOT) {
            self.scopes.clear();
        } else if !tops.is_empty() {
            self.scopes.retain(|folder, _| {
                !tops.contains(folder) && !folder.ancestors().any(|above| tops.contains(&above))
            });
        }
    }

    /// Why new files in a folder are not captured, if so.
    pub fn inside(&self, folder: &LanePath) -> Option<Skip> {
        self.scope(folder).left_out
    }

    /// Why the files in a folder that is left out are not protected, if so.
    pub fn why_unprotected(&self, folder: &LanePath) -> Option<Unprotected> {
        self.scope(folder).unprotected
    }

    /// The same for an ignored file, unless it is one that nobody misses.
    pub fn why_file_is_unprotected(&self, path: &LanePath) -> Option<Unprotected> {
        if self.is_excluded(path) {
            return Some(Unprotected::Excluded);
        }
        let is_off = !self.config.protects_ignored_files() && !path.is_made_again();
        is_off.then_some(Unprotected::SwitchedOff)
    }

    pub fn is_foreign_repository(&self, top: &LanePath) -> bool {
        self.scope(top).is_foreign
    }

    pub fn is_excluded(&self, path: &LanePath) -> bool {
        !path.is_outside() && matches!(self.configured(path, false), Some(Ruling::Skip(_)))
    }

    /// For an ignored file that is not captured.
    pub fn protects(&self, path: &LanePath) -> bool {
        let scope = self.scope(&path.parent().unwrap_or_default());
        let is_output = scope.left_out.is_none() && path.is_made_again();
        self.config.protects_ignored_files()
            && scope.unprotected.is_none()
            && !(is_output || path.is_by_product() || path.is_editors_own())
    }

    /// What is never captured, not even when a tool names it.
    pub fn forbid(&self, path: &LanePath) -> Option<Skip> {
        if path.is_in_git() {
            return Some(Skip::Git);
        }
        path.on_disk(&self.location.root).starts_with(&self.private).then_some(Skip::Ignored)
    }

    pub fn is_other_lane(&self, folder: &LanePath) -> bool {
        let top = folder.on_disk(&self.location.root);
        git_folder(&top).is_some() && Location::at(&top).project == self.location.project
    }

    pub fn file(&self, path: &LanePath) -> Ruling {
        let scope = self.scope(&path.parent().unwrap_or_default());
        if let Some(ruling) = self.configured(path, false) {
            return ruling;
        }
        let ignored = scope.left_out.is_some()
            || path.is_editors_own()
            || self.is_ignored(&scope, path, false);
        if !ignored || scope.repository.as_ref().is_some_and(|git| git.has_file(path)) {
            return Ruling::Capture;
        }
        match scope.left_out {
            Some(_) if self.protects(path) => Ruling::Protect,
            Some(skip) => Ruling::Skip(skip),
            None if path.is_log() || path.is_editors_own() => Ruling::Skip(Skip::Ignored),
            None => Ruling::IfSmallText,
        }
    }

    /// Why the folder is not entered, if so.
    pub fn folder(&self, path: &LanePath) -> Option<Skip> {
        if self.is_other_lane(path) {
            return Some(Skip::OtherLane);
        }
        let above = self.scope(&path.parent().unwrap_or_default());
        let skip = self.left_out(&above, path)?;
        let leads_to_include = self.included_paths.iter().any(|it| it.below(path).is_some());
        let tracked = self.configured(path, true).is_none()
            && above.repository.as_ref().is_some_and(|git| git.has_folder(path));
        let is_protected = self.why_unprotected(path).is_none();
        (!leads_to_include && !tracked && !is_protected).then_some(skip)
    }

    /// For a folder that is left out.
    fn unprotected(&self, above: &Scope, folder: &LanePath) -> Option<Unprotected> {
        let (on_disk, is_top) = (folder.on_disk(&self.location.root), above.left_out.is_none());
        let has_any = |names: &[&str]| names.iter().any(|name| on_disk.join(name).exists());
        // Experiments and reports write to a folder of this name too, and nothing makes those again.
        let holds_results = || {
            folder.name() == b"out"
                && !BUILD_FILES.iter().any(|it| on_disk.with_file_name(it).exists())
        };
        let is_crowded = || {
            let known = self.crowded.get(folder).map(|known| *known);
            let is_crowded = known.unwrap_or_else(|| holds_too_much(&on_disk, folder));
            self.crowded.insert(folder.clone(), is_crowded);
            is_crowded
        };
        Some(match above.unprotected {
            Some(cause) => cause,
            None if self.configured(folder, true).is_some() => Unprotected::Excluded,
            None if folder.is_by_product() || folder.is_fetched() => Unprotected::Cache,
            None if is_cache(&on_disk) => Unprotected::Cache,
            None if is_top && folder.is_made_again() && !holds_results() => Unprotected::Output,
            None if !self.config.protects_ignored_files() => Unprotected::SwitchedOff,
            None if has_any(&SERVER_MARKERS) => Unprotected::ServerData,
            None if is_top && is_crowded() => Unprotected::Crowded,
            None => return None,
        })
    }

    fn configured(&self, path: &LanePath, is_folder: bool) -> Option<Ruling> {
        let matches = |patterns: &Gitignore| {
            patterns.matched_path_or_any_parents(path.as_path(), is_folder).is_ignore()
        };
        if matches(&self.exclude) {
            return Some(Ruling::Skip(Skip::Ignored));
        }
        matches(&self.include).then_some(Ruling::Capture)
    }

    fn left_out(&self, above: &Scope, folder: &LanePath) -> Option<Skip> {
        match self.configured(folder, true) {
            Some(Ruling::Skip(skip)) => return Some(skip),
            Some(_) => return None,
            None => {}
        }
        let on_disk = folder.on_disk(&self.location.root);
        let is_untracked_cache = || {
            (is_cache(&on_disk) || folder.name() == b"node_modules")
                && !above.repository.as_ref().is_some_and(|git| git.has_folder(folder))
        };
        above
            .left_out
            .or_else(|| is_untracked_cache().then_some(Skip::Cache))
            .or_else(|| self.is_ignored(above, folder, true).then_some(Skip::Ignored))
    }

    fn is_ignored(&self, scope: &Scope, path: &LanePath, is_folder: bool) -> bool {
        let path = path.on_disk(&self.location.root);
        let mut matches = scope.ignores.iter().map(|ignore| ignore.matched(&path, is_folder));
        matches.find(|found| !found.is_none()).is_some_and(|found| found.is_ignore())
    }

    fn scope(&self, folder: &LanePath) -> Arc<Scope> {
        if let Some(scope) = self.scopes.get(folder) {
            return Arc::clone(&scope);
        }
        let on_disk = folder.on_disk(&self.location.root);
        let mut scope = Scope::default();
        if !folder.is_root() {
            let above = self.scope(&folder.parent().unwrap_or_default());
            scope.left_out = self.left_out(&above, folder);
            if scope.left_out.is_some() {
                scope.unprotected = self.unprotected(&above, folder);
                scope.is_foreign = !above.repository.as_ref().is_some_and(|it| it.has_file(folder));
            }
            scope.ignores.clone_from(&above.ignores);
            scope.repository.clone_from(&above.repository);
        }
        if !scope.is_foreign
            && let Some(git) = git_folder(&on_disk)
        {
            let shared = shared_folder(&git);
            let files = [Some(shared.join("info/exclude")), excludes_file(&on_disk, &git, &shared)];
            scope.ignores =
                files.iter().flatten().filter_map(|file| self.read(&on_disk, file)).collect();
            let new = || Arc::new(Tracked::new(folder.clone(), &git));
            let tracked = self.tracked.entry((folder.clone(), git.clone())).or_insert_with(new);
            scope.repository = Some(Arc::clone(&tracked));
        }
        scope.ignores.splice(0..0, self.read(&on_disk, &on_disk.join(".gitignore")));
        Arc::clone(&self.scopes.entry(folder.clone()).or_insert(Arc::new(scope)))
    }

    fn read(&self, folder: &Path, file: &Path) -> Option<Arc<Gitignore>> {
        let bytes = file.is_file().then(|| std::fs::read(file).ok()).flatten()?;
        let key = (folder.to_owned(), file.to_owned());
        if let Some(known) = self.compiled.get(&key).filter(|known| known.0 == bytes) {
            return Some(Arc::clone(&known.1));
        }
        let text = String::from_utf8_lossy(&bytes);
        let compiled = Arc::new(matcher(folder, text.trim_start_matches('\u{feff}').lines()));
        self.compiled.insert(key, (bytes, Arc::clone(&compiled)));
        Some(compiled)
    }
}

fn matcher<'a>(folder: &Path, patterns: impl Iterator<Item = &'a str>) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    for pattern in patterns {
        // Like git, pass over a pattern that makes no sense.
        let _ = builder.add_line(None, pattern);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
