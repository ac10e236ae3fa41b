//! Caches are not kept. Where one is gone or out of step, the plan names the command that fills it again.

use std::collections::BTreeMap;
use std::path::Path;

use crate::plan::PathPlan;
use crate::workspace::{LanePath, Skip, State};

struct Cache {
    folders: &'static [&'static str],
    /// The files that say what it holds, each with its command. The first that is there has the say.
    lists: &'static [(&'static str, &'static str)],
}

#[rustfmt::skip]
const CACHES: &[Cache] = &[
    Cache { folders: &["node_modules"], lists: &[
        ("pnpm-lock.yaml", "pnpm install"), ("yarn.lock", "yarn install"), ("bun.lock", "bun install"),
        ("package-lock.json", "npm install"), ("package.json", "npm install"),
    ] },
    Cache { folders: &[".venv", "venv"], lists: &[
        ("uv.lock", "uv sync"), ("poetry.lock", "poetry install"), ("Pipfile.lock", "pipenv install"),
        ("requirements.txt", "pip install -r requirements.txt"), ("pyproject.toml", "pip install -e ."),
    ] },
    Cache { folders: &["Pods"], lists: &[("Podfile.lock", "pod install"), ("Podfile", "pod install")] },
    Cache { folders: &["vendor"], lists: &[("composer.lock", "composer install"), ("composer.json", "composer install")] },
];

/// Adds the command to the row of a cache that is gone, and returns notes for those whose lists change.
pub fn name_cures(root: &Path, paths: &mut [PathPlan]) -> Vec<String> {
    let results: BTreeMap<_, _> =
        paths.iter().map(|plan| (plan.path.clone(), plan.result())).collect();
    let is_there = |path: LanePath| {
        results.get(&path).map_or_else(|| path.on_disk(root).exists(), |it| *it != State::Absent)
    };
    let mut notes = BTreeMap::new();
    for plan in paths.iter_mut().filter(|plan| plan.is_listed()) {
        let (name, beside) = (plan.path.name(), |name: &str| plan.path.beside(name.as_bytes()));
        for Cache { folders, lists } in CACHES {
            let is_cache = folders.iter().any(|it| it.as_bytes() == name)
                && matches!(plan.wanted.skip(), Some(Skip::Cache | Skip::Ignored));
            let is_list =
                lists.iter().any(|(list, _)| list.as_bytes() == name) && plan.verdict.writes();
            let mut present =
                lists.iter().filter(|(list, _)| (is_cache || is_list) && is_there(beside(list)));
            let Some((_, command)) = present.next() else { continue };
            let place =
                plan.path.parent().map(|folder| format!(" in {folder}")).unwrap_or_default();
            if is_cache {
                plan.reason = Some(format!("a cache, which is not kept. Run `{command}`{place}"));
                break;
            }
            if folders.iter().any(|folder| beside(folder).on_disk(root).is_dir()) {
                notes
                    .entry((*command, place.clone()))
                    .or_insert(format!("{} changes: run `{command}`{place}.", plan.path));
            }
        }
    }
    notes.into_values().collect()
}
