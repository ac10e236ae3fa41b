//! Which files a command line may write.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::file_programs::{self, Arguments, Writes};
use super::programs::{self, GIT_READERS, Habit, after_options};
use super::words::Word;
use super::{Action, Command, GitUse, Line, Target, TestCommand, tasks};

/// How many scripts are looked through for one line. A script may run itself.
const MAX_TASKS: usize = 16;

#[derive(Debug, Default)]
pub struct Reach {
    /// The paths that the line spells out.
    pub targets: Vec<Target>,
    /// The folders in which it has git change something.
    pub repositories: BTreeSet<PathBuf>,
    /// The folders that its commands run in, and their arguments that lead out of those.
    pub mentions: BTreeSet<PathBuf>,
    pub git: GitUse,
    /// It deletes paths that only running it would tell.
    pub deletes_unknown_paths: bool,
    /// `xargs` runs a program that may write.
    pub pipes_paths_to_a_writer: bool,
    habit: Habit,
    tasks_read: usize,
}

impl Reach {
    /// `cwd` is where the line starts. The disk is asked about folders and scripts, so this must
    /// come before the line runs.
    pub fn of(line: &Line, cwd: &Path) -> Self {
        let mut reach = Self::default();
        let habit = reach.line(line, cwd, Habit::Unknown);
        // Whatever the call is, it is not described by its line.
        reach.habit = if line.commands.is_empty() { Habit::Unknown } else { habit };
        reach.git.is_unknown |= line.commands.is_empty() || line.has_unread_parts;
        if reach.targets.iter().any(|target| target.path.split('/').any(|name| name == ".git")) {
            reach.git.add_all();
        }
        // What a line deletes after `mktemp` is as a rule its own scratch.
        let makes_scratch = |it: &Command| it.program().is_some_and(|(name, _)| name == "mktemp");
        reach.deletes_unknown_paths &= !line.commands.iter().any(makes_scratch);
        reach
    }

    /// Whether it may change sources that it does not name.
    pub fn is_open_ended(&self) -> bool {
        self.habit >= Habit::Unknown
    }

    /// Whether it is known to change no file and no repository.
    pub fn only_reads(&self) -> bool {
        self.habit == Habit::Reads && self.targets.is_empty() && self.git == GitUse::default()
    }

    /// Whether it runs tests, compilers or servers, which write output of their own.
    pub fn builds(&self) -> bool {
        self.habit >= Habit::Builds
    }

    /// `unknown` is what a program that nobody knows is taken to do.
    fn line(&mut self, line: &Line, cwd: &Path, unknown: Habit) -> Habit {
        let mut most = if line.has_unread_parts { unknown } else { Habit::Reads };
        for command in &line.commands {
            let folder = command.folder.as_ref().map(|folder| cwd.join(folder));
            let leads_out = |word: &&Word| {
                word.is_literal()
                    && (word.text.starts_with("..") || Path::new(&word.text).is_absolute())
            };
            let arguments = command.words.iter().skip(1).filter(leads_out);
            self.mentions.extend(arguments.filter_map(|word| word.path_from(folder.as_deref())));
            self.mentions.extend(folder.clone());
            let outputs = Writes::of(Action::Write, command.outputs.iter().cloned());
            let habits =
                [self.add(outputs, folder.as_deref()), self.command(command, folder.as_deref())];
            let habits = habits.map(|habit| if habit == Habit::Unknown { unknown } else { habit });
            if habits.contains(&Habit::Unknown) {
                self.git.add_unknown(command, folder.as_deref());
            }
            most = habits.into_iter().fold(most, Habit::max);
        }
        most
    }

    fn command(&mut self, command: &Command, folder: Option<&Path>) -> Habit {
        let Some((name, arguments)) = command.program() else { return Habit::Reads };
        if let Some(writes) = file_programs::writes(name, arguments, folder) {
            return self.add(writes, folder);
        }
        // Many test tools rewrite their expected results when a variable tells them to.
        if command.variables.iter().any(|name| name.contains("UPDATE") || name.contains("BLESS")) {
            return Habit::Fixes;
        }
        if let Some(tasks) = folder.and_then(|folder| tasks::find(name, arguments, folder)) {
            let least =
                if programs::has_fixing_flag(arguments) { Habit::Fixes } else { Habit::Reads };
            return tasks.iter().map(|task| self.task(task)).fold(least, Habit::max);
        }
        if name == "git" {
            return self.git(arguments, folder);
        }
        if name == "xargs" {
            let mut words = after_options(arguments, &["-I", "-n", "-P", "-d"]).to_vec();
            words.push(Word::unknown("{}"));
            let habit = self.command(&Command { words, ..command.clone() }, None);
            self.pipes_paths_to_a_writer |= habit >= Habit::Unknown;
            return habit;
        }
        let habit = programs::habit(name, arguments, TestCommand::is_run_by(command));
        let arguments = Arguments(arguments);
        match habit {
            Habit::Builds => {
                let outputs = arguments.values(&["-o", "--outfile", "--outDir", "--out-dir"]);
                habit.max(self.add(Writes::of(Action::WriteTree, outputs), folder))
            }
            Habit::Fixes if programs::fixes_its_arguments(name) => {
                let files = arguments.operands(&["--config", "-c", "--ignore-path"]);
                habit.max(self.add(Writes::of(Action::Write, files), folder))
            }
            _ => habit,
        }
    }

    fn task(&mut self, task: &tasks::Task) -> Habit {
        self.tasks_read += 1;
        if self.tasks_read > MAX_TASKS {
            return Habit::Unknown;
        }
        let read =
            |line: &String| self.line(&Line::parse(line), &task.folder, task.unknown_programs);
        task.lines.iter().map(read).fold(task.habit, Habit::max)
    }

    fn git(&mut self, arguments: &[Word], folder: Option<&Path>) -> Habit {
        let rest = after_options(arguments, &["-C", "-c"]);
        let moves = Arguments(&arguments[..arguments.len() - rest.len()]).values(&["-C"]);
        let folder = moves.iter().fold(folder.map(Path::to_owned), |at, to| {
            to.path_from(at.as_deref()).filter(|_| to.is_literal())
        });
        let Some((subcommand, arguments)) = rest.split_first() else { return Habit::Reads };
        self.git.add_git(&subcommand.text, arguments);
        if GIT_READERS.contains(&subcommand.text.as_str()) {
            return Habit::Reads;
        }
        self.repositories.extend(folder.clone());
        let folder = folder.as_deref();
        match subcommand.text.as_str() {
            "commit" if !folder.is_none_or(may_have_commit_hook) => Habit::Reads,
            name @ ("mv" | "rm") => {
                let writes = file_programs::writes(name, arguments, folder).unwrap_or_default();
                self.add(writes.open_ended_if(true), folder)
            }
            "worktree" if arguments.first().is_some_and(|it| it.text == "remove") => {
                let trees = Arguments(&arguments[1..]).operands(&[]);
                self.add(Writes::of(Action::Remove, trees).open_ended_if(true), folder)
            }
            _ => Habit::Unknown,
        }
    }

    fn add(&mut self, writes: Writes, folder: Option<&Path>) -> Habit {
        let mut habit = if writes.is_open_ended { Habit::Unknown } else { Habit::Reads };
        for (action, word) in writes.paths {
            if word.is_unknown || word.path_from(folder).is_none() {
                habit = Habit::Unknown;
                self.deletes_unknown_paths |= matches!(action, Action::Remove | Action::Prune);
            } else if !word.text.is_empty() && !word.text.starts_with("/dev/") {
                let folder = folder.unwrap_or(Path::new("/")).to_owned();
                let Word { text: path, is_glob, .. } = word;
                self.targets.push(Target { folder, path, is_glob, action });
            }
        }
        habit
    }
}

/// Such hooks often run formatters.
fn may_have_commit_hook(folder: &Path) -> bool {
    let Ok(repository) = gix::discover(folder) else { return false };
    repository.config_snapshot().string("core.hooksPath").is_some()
        || repository.common_dir().join("hooks/pre-commit").exists()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PACKAGE: &str = r#"{"scripts": {
        "test": "node run.js", "build": "tsc -p . && vite build", "format": "prettier --write .",
        "lint": "eslint src", "prelint": "echo linting", "gen": "node gen.js", "loop": "npm run loop",
        "verify": "npm run lint && npm test", "test:golden": "eslint --fix . && jest",
        "clean": "rm -rf dist"
    }}"#;

    /// In a project with a `src` folder, a package and a Makefile.
    fn reach(line: &str) -> (Habit, Vec<String>) {
        let project = tempfile::tempdir().unwrap();
        let root = project.path();
        std::fs::create_dir(root.join("src")).unwrap();
        std::fs::write(root.join("package.json"), PACKAGE).unwrap();
        std::fs::write(root.join("Makefile"), "all:\n\t$(CC) a.c\nlint:\n\t@ruff check --fix\n")
            .unwrap();
        let reach = Reach::of(&Line::parse(line), root);
        let show = |target: &Target| {
            let path = target.folder.join(&target.path);
            let glob = if target.is_glob { " glob" } else { "" };
            format!(
                "{:?} {}{glob}",
                target.action,
                path.strip_prefix(root).unwrap_or(&path).display()
            )
        };
        (reach.habit, reach.targets.iter().map(show).collect())
    }

    #[track_caller]
    fn check_habit(expected: &[Habit], lines: &[&str]) {
        for line in lines {
            assert!(expected.contains(&reach(line).0), "{line}: {:?}", reach(line));
        }
    }

    #[test]
    fn readers_write_nothing() {
        let lines = [
            "ls -la && cat a | grep -n x 2>/dev/null | head -3",
            "sed -n 1,5p a; find . -name '*.js' | xargs wc -l",
            "git -C src status && git diff HEAD~1 >&2",
            "git add -A && git commit -m \"$(cat <<'EOF'\nFix (it)\nEOF\n)\"",
            "while true; do sleep 1; done",
        ];
        lines.iter().for_each(|line| assert_eq!(reach(line), (Habit::Reads, vec![]), "{line}"));
    }

    #[test]
    fn tests_builds_and_linters_leave_sources_alone() {
        check_habit(
            &[Habit::Builds],
            &[
                "npm test 2>&1 | tail -8",
                "npm run build",
                "yarn verify",
                "cd src && CI=1 timeout 60 npx vitest run",
                "uv run python3.12 -m pytest -q",
                "cargo +nightly clippy --all-targets",
                "cargo fmt --check",
                "bash -lc 'go vet ./...'",
                "make -j 4",
                "prettier --check .",
                "./test.sh",
                "node --test",
            ],
        );
    }

    #[test]
    fn formatters_and_scripts_may_write_anywhere() {
        check_habit(
            &[Habit::Unknown, Habit::Fixes],
            &[
                "npm run format",
                "npm run lint -- --fix",
                "npm run gen",
                "npm run loop",
                "npm run test:golden",
                "npm install",
                "yarn",
                "make lint",
                "make generate",
                "cargo fmt",
                "cargo clippy --fix",
                "npx jest -u",
                "UPDATE_EXPECT=1 cargo test",
                "npm test && ./fix.sh",
                "echo $(python gen.py)",
                "rm $FILE",
                "cd \"$WHERE\" && rm a",
                "grep -l a * | xargs sed -i s/a/b/",
                "git checkout main",
                "rm src\\a.txt",
                "echo 'unclosed",
                "",
            ],
        );
    }

    #[test]
    fn the_paths_that_a_line_spells_out_are_its_targets() {
        let cases: &[(&str, &[&str])] = &[
            ("sed -i s/1/2/ a.js 'b c'", &["Write a.js", "Write b c"]),
            ("sed -i '' -e s/1/2/ -e s/3/4/ a", &["Write a"]),
            (
                "cat > a <<'EOF'\nrm b\nEOF\necho x 2>>log | tee -a c",
                &["Write a", "Write log", "Write c"],
            ),
            (
                "(cd src && rm -rf -- -a *.o); rm b",
                &["Remove src/-a", "Remove src/*.o glob", "Remove b"],
            ),
            ("mv a src", &["WriteTree src/a", "Remove a"]),
            ("mv src lib", &["WriteTree lib", "Remove src"]),
            ("cp -r /x/. src", &["WriteTree src"]),
            ("mkdir -p a/{b,c}", &["MakeFolder a/b", "MakeFolder a/c"]),
            ("chmod -x a; chmod 600 b", &["SetMode a", "SetMode b"]),
            ("D=/data; for f in a b; do rm \"$D/$f\"; done", &["Remove /data/a", "Remove /data/b"]),
            ("sudo sh -c 'cd /etc; : > hosts'", &["Write /etc/hosts"]),
            ("npm run clean", &["Remove dist"]),
        ];
        for (line, expected) in cases {
            let (habit, targets) = reach(line);
            assert_eq!(targets, *expected, "{line}");
            assert!(habit < Habit::Unknown, "{line}");
        }
    }

    #[test]
    fn the_home_folder_is_spelled_out() {
        let home = std::env::home_dir().unwrap();
        let expected = ["a", "b"].map(|name| format!("Write {}", home.join(name).display()));
        assert_eq!(reach("touch ~/a \"$HOME/b\"").1, expected);
    }

    #[test]
    fn deep_nesting_is_not_read() {
        let nested = [
            ("(", ")"),
            ("echo $(", ")"),
            ("{ ", "; }"),
            ("if a; then ", "; fi"),
            ("echo {a,", "}"),
            ("echo \"${a:-", "}\""),
            ("[[ ! ", " ]]"),
        ];
        for (open, close) in nested {
            for depth in [5, 30, 20_000] {
                let line = format!("{}fix{}; fix", open.repeat(depth), close.repeat(depth));
                assert_eq!(reach(&line).0, Habit::Unknown, "{open}");
            }
        }
    }
}
