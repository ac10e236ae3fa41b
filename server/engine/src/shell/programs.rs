//! What well-known programs do to a project's sources. Any other program may do anything.

use super::words::Word;

/// From the least to the most.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Habit {
    /// It writes no file, apart from those that it is told to.
    Reads,
    /// It tests, builds, checks or serves: it writes its own output and leaves sources alone.
    Builds,
    #[default]
    Unknown,
    /// Changing sources is its job.
    Fixes,
}

/// Programs that run the rest of their arguments, with their options that take a value.
#[rustfmt::skip]
const WRAPPERS: &[(&str, &[&str])] = &[
    ("env", &["-u"]), ("time", &[]), ("timeout", &["-s", "-k"]), ("nice", &["-n"]), ("exec", &[]),
    ("nohup", &[]), ("setsid", &[]), ("sudo", &["-u", "-g"]), ("stdbuf", &[]), ("cross-env", &[]),
    ("npx", &["-p", "--package"]), ("bunx", &[]), ("uvx", &["--from", "--with"]),
];

/// The same for those that need a second word.
#[rustfmt::skip]
const RUNNERS: &[(&str, &str)] = &[
    ("uv", "run"), ("poetry", "run"), ("pipenv", "run"), ("pdm", "run"), ("bundle", "exec"),
    ("npm", "exec"), ("pnpm", "exec"), ("pnpm", "dlx"), ("yarn", "dlx"), ("python", "-m"),
];

#[rustfmt::skip]
const READERS: &[&str] = &[
    ":", "[", "ag", "basename", "break", "cat", "cd", "cmp", "column", "comm", "continue", "cut",
    "date", "declare", "df", "diff", "dirname", "du", "echo", "egrep", "exit", "export", "false",
    "file", "grep", "head", "hostname", "id", "jobs", "jq", "kill", "less", "local", "ls", "lsof",
    "md5sum", "nl", "nproc", "od", "paste", "pgrep", "pkill", "popd", "printenv", "printf", "ps",
    "pushd", "pwd", "read", "readlink", "readonly", "realpath", "return", "rg", "seq", "set",
    "sha1sum", "sha256sum", "shasum", "sleep", "stat", "strings", "tac", "tail", "test", "tr",
    "tree", "true", "type", "uname", "unset", "wait", "wc", "which", "whoami", "yes",
];

/// Whatever these commands of Turnback write is recorded as Turnback's, and not as their caller's.
const OWN_COMMANDS: &[&str] = &["checkpoint", "redo", "revert", "rollback", "timeline"];

/// Compilers, linters and servers. A fixing flag makes any of them a fixer.
#[rustfmt::skip]
const BUILDERS: &[&str] = &[
    "c++", "cc", "clang", "clang++", "clang-tidy", "cmake", "esbuild", "eslint", "flake8", "g++",
    "gcc", "golangci-lint", "gunicorn", "http.server", "javac", "mypy", "ninja", "nodemon",
    "oxlint", "pylint", "pyright", "rollup", "rubocop", "rustc", "shellcheck", "stylelint",
    "ts-standard", "tsc", "tsup", "uvicorn", "vite", "vue-tsc", "webpack",
    // These formatters print their result unless they are told to write it.
    "biome", "clang-format", "gofmt", "goimports", "prettier", "shfmt",
];

/// Programs that leave sources alone with one of these as their first plain argument.
#[rustfmt::skip]
const BUILD_COMMANDS: &[(&str, &[&str])] = &[
    ("cargo", &["b", "bench", "build", "c", "check", "clippy", "doc", "metadata", "tree"]),
    ("go", &["build", "list", "vet"]),
    ("dotnet", &["build"]), ("swift", &["build"]), ("zig", &["build"]), ("bazel", &["build"]),
    ("mix", &["compile"]), ("mvn", &["compile", "package", "verify"]),
    ("gradle", &["assemble", "build", "check"]), ("gradlew", &["assemble", "build", "check"]),
    ("next", &["build", "dev", "lint", "start"]), ("astro", &["build", "check", "dev"]),
    ("ng", &["build", "lint", "serve", "test"]), ("react-scripts", &["build", "start", "test"]),
    ("deno", &["check", "lint"]), ("ruff", &["check"]),
];

/// Formatters that write unless they are told only to check, and the same for subcommands.
const FORMATTERS: &[&str] = &["black", "isort", "rustfmt", "dprint"];
const FORMAT_COMMANDS: &[&str] = &["fmt", "format"];

#[rustfmt::skip]
const FIXING_FLAGS: &[&str] = &[
    "--fix", "--write", "--apply", "--update", "--snapshot-update", "--autocorrect", "--auto-correct",
    "--bless", "--in-place", "--accept", "-update",
];

/// Short flags mean something else to each program.
#[rustfmt::skip]
const SHORT_FIXING_FLAGS: &[(&str, &[&str])] = &[
    ("-w", &["prettier", "gofmt", "goimports", "shfmt"]), ("-i", &["clang-format"]),
    ("-a", &["rubocop"]), ("-A", &["rubocop"]), ("-u", &["jest", "vitest", "playwright", "bun"]),
];

const CHECKING_FLAGS: &[&str] = &["--check", "--check-only", "--diff", "--verify-no-changes"];

/// These change no file outside `.git`.
#[rustfmt::skip]
pub const GIT_READERS: &[&str] = &[
    "add", "blame", "branch", "cat-file", "check-ignore", "config", "describe", "diff", "fetch",
    "grep", "log", "ls-files", "ls-tree", "merge-base", "push", "reflog", "remote", "rev-list",
    "rev-parse", "shortlog", "show", "status", "tag",
];

/// Without its folder or version.
pub fn name(program: &str) -> &str {
    let name = program.rsplit('/').next().unwrap_or(program);
    if name.starts_with("python") { "python" } else { name }
}

/// The program's name and its arguments.
pub fn unwrap(mut words: &[Word]) -> Option<(&str, &[Word])> {
    loop {
        let (first, arguments) = words.split_first()?;
        let name = name(&first.text);
        let second = arguments.first().map_or("", |word| &word.text);
        let (rest, valued) = match WRAPPERS.iter().find(|(wrapper, _)| *wrapper == name) {
            Some((_, valued)) => (arguments, *valued),
            None if RUNNERS.contains(&(name, second)) => (&arguments[1..], &["--with"][..]),
            None => return Some((name, arguments)),
        };
        words = after_options(rest, valued);
        let is_setting = |word: &&Word| {
            word.text.contains('=') || word.text.starts_with(|it: char| it.is_ascii_digit())
        };
        words = &words[words.iter().take_while(is_setting).count()..];
    }
}

/// From the first word on that is neither an option nor the value of one in `valued`.
pub fn after_options<'a>(mut words: &'a [Word], valued: &[&str]) -> &'a [Word] {
    while let Some(option) = words.first().filter(|word| word.is_option()) {
        let length = if valued.contains(&option.text.as_str()) { 2 } else { 1 };
        words = words.get(length..).unwrap_or_default();
    }
    words
}

/// The line that `sh -c` or `eval` is given.
pub fn inner_line(name: &str, arguments: &[Word]) -> Option<String> {
    let is_known = arguments.iter().all(|word| !word.is_unknown);
    match (name, arguments) {
        ("eval", [line]) if is_known => Some(line.text.clone()),
        ("sh" | "bash" | "zsh" | "dash", [flags, line]) if is_known => {
            (flags.is_option() && flags.text.ends_with('c')).then(|| line.text.clone())
        }
        _ => None,
    }
}

/// `runs_tests` says that the command is known as a test run.
pub fn habit(name: &str, arguments: &[Word], runs_tests: bool) -> Habit {
    let has = |flag: &str| arguments.iter().any(|word| word.text == flag);
    let mut plain = arguments.iter().filter(|word| !word.text.starts_with(['-', '+']));
    let subcommand = plain.next().map_or("", |word| &word.text);
    let is_build_command =
        |(program, commands): &(&str, &[&str])| *program == name && commands.contains(&subcommand);
    let is_known =
        runs_tests || BUILDERS.contains(&name) || BUILD_COMMANDS.iter().any(is_build_command);
    if READERS.contains(&name) || (name == "turnback" && OWN_COMMANDS.contains(&subcommand)) {
        Habit::Reads
    } else if has_fixing_flag(arguments)
        || SHORT_FIXING_FLAGS.iter().any(|(flag, names)| names.contains(&name) && has(flag))
    {
        Habit::Fixes
    } else if is_known {
        Habit::Builds
    } else if FORMATTERS.contains(&name) || FORMAT_COMMANDS.contains(&subcommand) {
        if CHECKING_FLAGS.iter().any(|flag| has(flag)) { Habit::Builds } else { Habit::Fixes }
    } else {
        Habit::Unknown
    }
}

pub fn has_fixing_flag(arguments: &[Word]) -> bool {
    arguments.iter().any(|word| FIXING_FLAGS.iter().any(|flag| word.text.starts_with(flag)))
}

/// Whether the fixer's plain arguments are the files that it rewrites.
pub fn fixes_its_arguments(name: &str) -> bool {
    BUILDERS.contains(&name) || FORMATTERS.contains(&name) || name == "ruff"
}
