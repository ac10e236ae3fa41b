//! The rules of `docs/architecture.md` that the compiler cannot check, read off the source.

use std::fs;
use std::path::Path;

const CRATES: [(&str, &str); 4] =
    [("engine", "engine/src"), ("agents", "agents/src"), ("feed", "feed/src"), ("program", "src")];

/// The calls that make, change or remove a file.
#[rustfmt::skip]
const WRITES: &[&str] = &[
    "fs::write", "fs::remove_", "fs::rename", "fs::copy", "fs::hard_link", "create_dir",
    "set_permissions", "File::create", "File::options", "OpenOptions", "DirBuilder", ".persist",
    "set_mode(", "create_symlink", "create_private_folders", "private_options", "platform::folder",
];

/// Who else may use those, since it writes no file of a lane.
#[rustfmt::skip]
const OTHER_WRITERS: &[&str] = &[
    // In Turnback's own home.
    "engine/home", "engine/config", "engine/store", "engine/ledger/chain", "engine/project/engine",
    "engine/project/problems", "engine/conversation/tabs", "feed/index/file",
    "program/daemon/mod", "program/client",
    // In an agent's home.
    "agents",
    // A lane's own folder.
    "engine/lanes/make", "engine/lanes/remove",
    // The demo's project, and what the command line has named.
    "program/cli/demo", "program/cli/export", "program/cli/man", "program/cli/tab",
];

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

/// Each file as `CRATE/PATH`, and its code without comments and tests.
fn sources() -> Vec<(String, String)> {
    let mut sources = Vec::new();
    for (name, folder) in CRATES {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        for file in ignore::WalkBuilder::new(&root).standard_filters(false).build() {
            let file = file.unwrap().path().strip_prefix(&root).unwrap().display().to_string();
            if file.ends_with(".rs") && !file.contains("tests") {
                let text = read(&format!("{folder}/{file}"));
                let lines = text.lines().take_while(|line| *line != "mod tests {");
                let code = lines.filter(|line| !line.trim_start().starts_with("//"));
                sources.push((format!("{name}/{file}"), code.flat_map(|it| [it, "\n"]).collect()));
            }
        }
    }
    assert!(sources.len() > 100);
    sources
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

fn modules(folder: &str) -> Vec<String> {
    let name = |line: &str| Some(line.split_once("mod ")?.1.strip_suffix(';')?.into());
    read(&format!("{folder}/lib.rs")).lines().filter_map(name).collect()
}

#[test]
fn a_module_uses_only_those_declared_above_it() {
    let modules = modules("src");
    let place = |name: &str| modules.iter().position(|module| module == name);
    for (file, code) in sources() {
        let Some(own) = file.strip_prefix("program/").and_then(|it| place(words(it).next()?))
        else {
            continue;
        };
        for path in code.split("crate::").skip(1) {
            let group = path.strip_prefix('{').and_then(|group| group.split(';').next());
            for used in group.unwrap_or(path).split(',').take(group.map_or(1, str::len)) {
                let used = words(used).next().unwrap_or_default();
                assert!(place(used) <= Some(own), "{file} uses `{used}`, which comes after it");
            }
        }
    }
}

#[test]
fn the_map_has_the_modules_in_that_order() {
    let (modules, page) = (modules("engine/src"), read("../docs/architecture.md"));
    let map = page.split("\n## ").find(|section| section.starts_with("Map")).unwrap();
    let cells = map.lines().filter_map(|row| row.split('|').nth(1));
    let places: Vec<_> =
        cells.flat_map(words).filter_map(|name| modules.iter().position(|it| it == name)).collect();
    assert!(places.len() > 10 && places.is_sorted(), "{map}\ndiffers from {modules:?}");
}

#[test]
fn only_agents_knows_an_agents_name() {
    for (file, code) in sources().iter().filter(|(file, _)| !file.starts_with("agents/")) {
        for word in words(code).flat_map(|word| word.split('_')) {
            let is_name =
                turnback_agents::ALL.iter().any(|agent| word.eq_ignore_ascii_case(agent.name));
            assert!(!is_name, "{file} names {word}. Ask its `Agent` instead");
        }
    }
}

#[test]
fn only_workspace_writes_in_a_lane() {
    for (file, code) in sources() {
        let may_write =
            OTHER_WRITERS.iter().chain(&["engine/workspace"]).any(|it| file.starts_with(it));
        let write = WRITES.iter().find(|call| !may_write && code.contains(**call));
        assert_eq!(write, None, "{file} writes files. Use `Lane::write`, or list it here");
    }
}
