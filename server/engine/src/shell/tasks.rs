//! Looks through `npm run`, `make` and `just` to the command lines that they run.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::file_programs::Arguments;
use super::programs::Habit;
use super::words::Word;

/// A task of such a name leaves sources alone, unless it runs a known fixer.
const TESTS_AND_SERVERS: &[&str] =
    &["test", "tests", "t", "e2e", "coverage", "dev", "start", "serve", "watch"];

/// So does one of these, unless it runs a script that nobody knows.
const BUILDS: &[&str] = &["", "all", "build", "compile", "check", "lint", "typecheck"];

const FOLDER_OPTIONS: &[&str] = &["-C", "--prefix", "--cwd", "--dir", "--directory"];

const OTHER_OPTIONS: &[&str] = &["-w", "--workspace", "-F", "--filter", "-f", "--file", "-j"];

pub struct Task {
    /// What it runs, as far as that can be found.
    pub lines: Vec<String>,
    pub folder: PathBuf,
    /// What a program in those lines that nobody knows is taken to do.
    pub unknown_programs: Habit,
    /// The least that it is taken to do.
    pub habit: Habit,
}

/// `None` if the program runs no tasks.
pub fn find(program: &str, arguments: &[Word], folder: &Path) -> Option<Vec<Task>> {
    let is_package_manager = ["npm", "pnpm", "yarn", "bun"].contains(&program);
    if !is_package_manager && !["make", "gmake", "just"].contains(&program) {
        return None;
    }
    let end = arguments.iter().position(|word| word.text == "--").unwrap_or(arguments.len());
    let options = Arguments(&arguments[..end]);
    let folder =
        options.values(FOLDER_OPTIONS).iter().fold(folder.to_owned(), |at, to| at.join(&to.text));
    let operands = options.operands(&[FOLDER_OPTIONS, OTHER_OPTIONS].concat());
    let mut names = operands.iter().map(|word| word.text.as_str());
    if is_package_manager {
        let name = names.find(|name| !["run", "run-script"].contains(name)).unwrap_or("install");
        return Some(vec![package_script(name, &arguments[end..], &folder)]);
    }
    let mut names: Vec<_> = names.filter(|name| !name.contains('=')).collect();
    if names.is_empty() {
        names.push("");
    }
    Some(names.into_iter().map(|name| recipe(name, &folder)).collect())
}

/// `passed` are the arguments from `--` on.
fn package_script(name: &str, passed: &[Word], folder: &Path) -> Task {
    let package = folder.ancestors().find_map(|folder| {
        let package: Value = serde_json::from_str(&read(&folder.join("package.json"))?).ok()?;
        Some((folder, package))
    });
    let (folder, package) = package.unwrap_or((folder, Value::Null));
    let script = |name: &str| package["scripts"][name].as_str().map(String::from);
    let passed = shlex::try_join(passed.iter().skip(1).map(|word| word.text.as_str()));
    let own = script(name).map(|line| format!("{line} {}", passed.unwrap_or_default()));
    let is_test = is_among(name, TESTS_AND_SERVERS);
    let is_known = own.is_some() || is_test || is_among(name, BUILDS);
    let lines = [script(&format!("pre{name}")), own, script(&format!("post{name}"))];
    Task {
        lines: lines.into_iter().flatten().collect(),
        folder: folder.into(),
        unknown_programs: if is_test { Habit::Builds } else { Habit::Unknown },
        habit: if is_known { Habit::Builds } else { Habit::Unknown },
    }
}

/// Recipes are full of variables and of other recipes, so their names count for more than a script's.
fn recipe(name: &str, folder: &Path) -> Task {
    let files = ["GNUmakefile", "Makefile", "makefile", "justfile"];
    let text = files.iter().find_map(|file| read(&folder.join(file))).unwrap_or_default();
    let is_heading = |line: &&str| line.split_once(':').is_some_and(|(task, _)| task == name);
    let body = text.lines().skip_while(|line| !is_heading(line)).skip(1);
    let lines = body.take_while(|line| line.starts_with(['\t', ' ']));
    let is_known = is_among(name, TESTS_AND_SERVERS) || is_among(name, BUILDS);
    Task {
        lines: lines.map(|line| line.trim_start_matches(['\t', ' ', '@', '-']).into()).collect(),
        folder: folder.into(),
        unknown_programs: Habit::Builds,
        habit: if is_known { Habit::Builds } else { Habit::Unknown },
    }
}

/// `test:unit` is a test, and `lint-fix` is no lint.
fn is_among(name: &str, kinds: &[&str]) -> bool {
    let mut parts = name.split([':', '-', '_']);
    parts.next().is_some_and(|kind| kinds.contains(&kind))
        && !parts.any(|part| ["fix", "update", "write"].contains(&part))
}

/// Opening a pipe of that name would never return.
fn read(file: &Path) -> Option<String> {
    let text = file.is_file().then(|| fs::read_to_string(file).ok())??;
    Some(text.trim_start_matches('\u{feff}').into())
}
