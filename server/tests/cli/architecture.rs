//! The rules of `docs/architecture.md` that the compiler cannot check, read off the source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex_automata::meta::Regex;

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
    "engine/testing", "engine/home", "engine/config", "engine/store", "engine/ledger/chain", "engine/project/engine",
    "engine/project/home_files", "engine/project/problems", "engine/conversation/tabs", "feed/index/file",
    "engine/record/unknown", "engine/rollback/merge_files", "program/cli/mergetool",
    "program/daemon/dialogs/panels",
    "program/daemon/mod", "program/client",
    // In an agent's home.
    "agents",
    // A lane's own folder.
    "engine/lanes/make", "engine/lanes/discard",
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

/// The paths that a `use` tree or an expression names, with its braces multiplied out.
fn expand(tree: &str) -> Vec<Vec<&str>> {
    let (mut paths, mut prefixes, mut path) = (Vec::new(), vec![Vec::new()], Vec::new());
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let names = piece.trim_end_matches(['{', '}', ',']).split(" as ").next().unwrap();
        path.extend(words(names));
        if piece.ends_with('{') {
            prefixes.push(path.clone());
            continue;
        }
        if words(names).next().is_some() {
            paths.push(path);
        }
        if piece.ends_with('}') {
            prefixes.pop();
        }
        path = prefixes.last().unwrap().clone();
    }
    paths
}

/// Each module of a crate, with the whole path of all that it names in that crate.
fn imports(of_crate: &str) -> BTreeMap<Vec<String>, Vec<Vec<String>>> {
    let mention = Regex::new(r"(?-u)\buse [\w\s:{},*]+;|\b(crate|super)(::\w+)+").unwrap();
    let mut imports = BTreeMap::new();
    for (file, code) in sources().iter().filter(|(file, _)| file.starts_with(of_crate)) {
        let names = words(file).skip(1).filter(|name| !["rs", "mod", "lib"].contains(name));
        let module: Vec<String> = names.map(String::from).collect();
        let mut paths = Vec::new();
        for found in mention.find_iter(code) {
            for path in expand(code[found.range()].trim_start_matches("use ")) {
                let ups = path.iter().take_while(|name| **name == "super").count();
                let start = if path[0] == "crate" { &[] } else { &module[..module.len() - ups] };
                let rest = path.iter().filter(|name| !["crate", "super", "self"].contains(name));
                paths.push(start.iter().cloned().chain(rest.map(|it| it.to_string())).collect());
            }
        }
        imports.insert(module, paths);
    }
    imports
}

#[test]
fn a_module_uses_only_those_declared_above_it() {
    for (name, folder) in [CRATES[0], CRATES[3]] {
        let modules = modules(folder);
        let place = |path: &[String]| modules.iter().position(|it| Some(it) == path.first());
        for (module, paths) in imports(name).iter().filter(|(module, _)| place(module).is_some()) {
            for path in paths {
                assert!(
                    place(path) <= place(module),
                    "{module:?} uses {path:?}, which comes after it"
                );
            }
        }
    }
}

/// Among the files and folders of each folder. A module may use what its own parent defines.
#[test]
fn the_engine_has_no_circle_of_imports() {
    let imports = imports("engine");
    let mut arrows = BTreeSet::new();
    for (module, paths) in &imports {
        for path in paths {
            // A name that a parent passes on belongs to the child that defines it.
            let known = (0..=path.len()).rfind(|end| imports.contains_key(&path[..*end])).unwrap();
            let is_passed_on =
                |it: &&Vec<String>| it.starts_with(&path[..known]) && it.last() == path.get(known);
            let path = imports[&path[..known]].iter().find(is_passed_on).unwrap_or(path);
            let fork = module.iter().zip(path).position(|(own, other)| own != other);
            if let Some(fork) = fork.filter(|fork| imports.contains_key(&path[..=*fork])) {
                arrows.insert((module[..=fork].join("/"), path[..=fork].join("/")));
            }
        }
    }
    assert!(arrows.contains(&("record/hook".into(), "record/events".into())), "{arrows:#?}");
    loop {
        let (starts, ends): (BTreeSet<_>, BTreeSet<_>) = arrows.iter().cloned().unzip();
        let count = arrows.len();
        arrows.retain(|(from, to)| ends.contains(from) && starts.contains(to));
        if arrows.len() == count {
            break;
        }
    }
    assert_eq!(arrows, BTreeSet::new());
}

#[test]
fn sql_stays_in_the_crate_that_owns_the_table() {
    // The index is the feed's own, one agent keeps its transcripts in a database, and the demo has a shop's.
    let owners = ["engine", "feed/index", "agents/opencode", "program/cli/demo/database"];
    for (file, code) in sources() {
        let is_owner = owners.iter().any(|owner| file.starts_with(owner));
        assert!(is_owner || !code.contains("rusqlite"), "{file} needs a typed query");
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
            // A cursor is also a place in a transcript, and `.vscode` is the editor's folder.
            let has_other_meaning = word.eq_ignore_ascii_case("cursor")
                || (word == "vscode" && file == "engine/workspace/names.rs");
            let is_name = !has_other_meaning
                && turnback_agents::ALL.iter().any(|agent| word.eq_ignore_ascii_case(agent.name));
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
