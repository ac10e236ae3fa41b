//! Tells a command line that runs tests from one that only mentions them.

use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use super::{Command, Line};

#[rustfmt::skip]
const RUNNERS: &[&str] = &[
    "pytest", "py.test", "jest", "vitest", "mocha", "jasmine", "ava", "rspec", "ctest", "phpunit", "pest",
    "tox", "nox",
];

/// Programs that run tests when one of their first arguments says so.
#[rustfmt::skip]
const TOOLS: &[&str] = &[
    "cargo", "go", "npm", "pnpm", "yarn", "bun", "deno", "make", "just", "rake", "dotnet", "mvn",
    "mvnw", "gradle", "gradlew", "mix", "swift", "zig", "bazel", "playwright", "rails", "composer",
];

/// Words that lead to the real command.
#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "env", "time", "timeout", "nice", "exec", "npx", "bunx", "uv", "uvx", "poetry", "pipenv", "pdm",
    "hatch", "bundle", "run",
];

const INTERPRETERS: &[&str] = &["sh", "bash", "zsh", "python", "node", "ruby"];

#[rustfmt::skip]
const RUNS_NONE: &[&str] = &[
    "--no-run", "--list", "-list", "--collect-only", "--co", "--listTests", "--help", "-h",
    "--version", "--dry-run", "install", "add", "new", "list", "build", "clippy", "fmt", "vet",
];

/// After the tests, these neither change a file nor drop the end of the output.
#[rustfmt::skip]
const HARMLESS: &[&[&str]] = &[
    &["tail"], &["cat"], &["tee"], &["echo"], &["printf"], &["true"], &["exit"], &["ls"], &["git", "add"],
    &["git", "commit"], &["git", "push"], &["git", "status"], &["git", "diff"], &["git", "log"],
];

/// Stored as JSON.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TestCommand {
    /// If not, it is a task such as `make check`, and only counts in its output tell.
    pub is_sure: bool,
    /// The line fails if the tests do: no pipe or later command hides that.
    pub exit_tells: bool,
    /// The tests saw this lane's files as the line left them, and their output is whole at its end.
    pub vouches: bool,
}

impl TestCommand {
    /// `root` is the folder of the lane.
    pub fn in_line(line: &Line, root: &Path) -> Option<Self> {
        let commands = &line.commands;
        let is_harmless = |command: &Command| {
            let words = texts(command);
            HARMLESS.iter().any(|known| words.starts_with(known)) || Self::of(&words).is_some()
        };
        let found = commands.iter().enumerate().filter_map(|(index, command)| {
            Some(Self {
                is_sure: Self::of(&texts(command))?,
                exit_tells: commands[index..].iter().all(|it| it.exit_counts),
                vouches: is_inside(command, root) && commands[index + 1..].iter().all(is_harmless),
            })
        });
        // Of several, the one whose failure could be missed decides.
        found.min_by_key(|command| (!command.is_sure, command.vouches, command.exit_tells))
    }

    pub(super) fn is_run_by(command: &Command) -> bool {
        Self::of(&texts(command)) == Some(true)
    }

    /// Whether the command surely runs tests, or only may.
    fn of(words: &[&str]) -> Option<bool> {
        let is_lead = |word: &str| {
            WRAPPERS.contains(&word)
                || word.contains('=')
                || word.starts_with(|it: char| it == '-' || it.is_ascii_digit())
        };
        let start = words.iter().position(|word| !is_lead(word))?;
        let (path, arguments) = (words[start], &words[start + 1..]);
        let program =
            path.rsplit('/').next()?.trim_end_matches(|it: char| "0123456789.".contains(it));
        let has = |wanted: &str| arguments.contains(&wanted);
        let mut plain = arguments.iter().copied().filter(|word| !word.starts_with(['-', '+']));
        let is_sure = match program {
            _ if INTERPRETERS.contains(&program) => match plain.next() {
                _ if has("--test") => true,
                Some(module) if has("-m") => {
                    (module == "unittest" || RUNNERS.contains(&module)).then_some(true)?
                }
                Some(_) if has("-c") || has("-lc") || has("-e") => return None,
                script => is_test_script(script?)?,
            },
            _ if RUNNERS.contains(&program) => true,
            "make" if has("-n") => return None,
            _ if TOOLS.contains(&program) => {
                let is_test = |task: &&str| {
                    let kind = task.split(':').next().unwrap_or(task);
                    ["test", "tests", "t", "nextest"].contains(&kind) || RUNNERS.contains(task)
                };
                let tasks: Vec<_> = plain.take(3).collect();
                let is_other = !["cargo", "go"].contains(&program);
                let leads_on = ["run", "exec", "dlx", "clean"];
                match tasks.iter().position(is_test) {
                    Some(at) => tasks[..at].iter().all(|it| is_other && leads_on.contains(it)),
                    None => is_other.then_some(false)?,
                }
            }
            _ if path.contains('/') => is_test_script(path)?,
            _ => return None,
        };
        let is_option_or_task = |(at, word): &(usize, &&str)| *at == 0 || word.starts_with('-');
        let mut telling = arguments.iter().enumerate().filter(is_option_or_task);
        let runs_none = telling.any(|(_, word)| RUNS_NONE.contains(word));
        (!runs_none).then_some(is_sure)
    }
}

/// Whether a script surely runs tests, or only may.
fn is_test_script(path: &str) -> Option<bool> {
    let name = path.rsplit('/').next()?;
    // A `test.py` is as often a scratch script.
    let stem = name.strip_suffix(".sh").unwrap_or(name);
    let is_sure = ["test", "tests", "runtests", "run_tests", "run-tests"].contains(&stem);
    let mut words = path.split(|it: char| !it.is_alphanumeric());
    let may =
        words.any(|word| ["test", "tests", "check", "ci", "verify", "manage"].contains(&word));
    (is_sure || may).then_some(is_sure)
}

fn texts(command: &Command) -> Vec<&str> {
    command.words.iter().map(|word| word.text.as_str()).collect()
}

fn is_inside(command: &Command, root: &Path) -> bool {
    command.folder.as_ref().map(|folder| root.join(folder)).is_some_and(|folder| {
        folder.starts_with(root) && folder.components().all(|part| part != Component::ParentDir)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(expected: Option<(bool, bool)>, lines: &[&str]) {
        for line in lines {
            let found = TestCommand::in_line(&Line::parse(line), Path::new("/shop"))
                .map(|it| (it.is_sure, it.exit_tells));
            assert_eq!(found, expected, "{line}");
        }
    }

    #[test]
    fn runners_are_found_behind_wrappers_and_other_commands() {
        check(
            Some((true, true)),
            &[
                "cargo +nightly test -p build 2>&1",
                "cd 'a; b' && RUST_LOG=x timeout 60 cargo nextest run && git push",
                "uv run python3.12 -m pytest -q",
                "npx vitest run",
                "npm run test:unit;",
                "(go test ./...)",
                "bash -lc '.venv/bin/pytest'",
                "sh test.sh",
                "node --test",
                "cat > a <<'EOF'\nit's\nEOF\njest\n",
            ],
        );
    }

    #[test]
    fn a_pipe_or_a_later_command_hides_the_exit_status() {
        let lines = ["cargo test 2>&1 | tail", "pytest || true", "jest; echo é", "pytest &"];
        check(Some((true, false)), &lines);
    }

    #[test]
    fn a_task_of_another_name_may_run_tests() {
        check(Some((false, true)), &["make check", "./scripts/ci.sh", "python test_cart.py"]);
        check(
            Some((false, true)),
            &["npm i -D vitest", "./gradlew assemble -x test", "python test.py"],
        );
    }

    #[test]
    fn tests_vouch_only_for_the_files_that_the_line_leaves_in_its_lane() {
        let vouches =
            |line| TestCommand::in_line(&Line::parse(line), Path::new("/shop")).unwrap().vouches;
        for line in ["cd /shop/api && pytest | tail", "git stash pop; jest && git commit -m x"] {
            assert!(vouches(line), "{line}");
        }
        for line in [
            "git stash && pytest; git stash pop",
            "cd /other && pytest",
            "cd ..; jest",
            "pytest && sed -i s/a/b/ c",
            "cargo test | head -5",
        ] {
            assert!(!vouches(line), "{line}");
        }
    }

    #[test]
    fn a_mention_of_tests_runs_none() {
        check(
            None,
            &[
                "test -f a",
                "ls tests",
                "sed -i s/a/b/ tests/a.py",
                "git commit -m 'Fix it; cargo test'",
                "cat > run.sh <<EOF\npytest\nEOF",
                "cargo test --no-run",
                "make -n test",
                "pip install pytest",
                "npm install jest",
                "pytest --version",
                "python -c 'import test'",
                "echo 'unclosed \\",
                "\\é",
                "",
            ],
        );
    }
}
