//! Which parts of a repository a command line may change.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::Command;
use super::programs::after_options;
use super::words::Word;

/// How much of a script is searched for git.
const SCRIPT_BYTES: u64 = 256 << 10;

/// How many scripts are searched for one command, with those that they name.
const MAX_SCRIPTS: usize = 8;

/// Programs whose job is to commit, switch or rewrite.
#[rustfmt::skip]
const DRIVES_GIT: &[&str] = &[
    "aider", "bump2version", "bumpversion", "changeset", "cz", "gh", "glab", "gt", "hub", "jj",
    "lerna", "release-it", "semantic-release", "standard-version",
];

#[rustfmt::skip]
const CHANGES_NOTHING: &[&str] = &[
    "blame", "cat-file", "check-ignore", "clean", "describe", "diff", "for-each-ref",
    "grep", "log", "ls-files", "ls-remote", "ls-tree", "merge-base", "push", "rev-list",
    "rev-parse", "shortlog", "show", "show-ref", "status",
];

const STAGES: &[&str] = &["add", "apply", "mv", "read-tree", "restore", "rm", "update-index"];

const LEAVES_STASHES: &[&str] = &["am", "cherry-pick", "commit", "reset", "revert"];

/// With one of these, or with no operand, `git branch` and `git tag` only list.
const LISTING_FLAGS: &[&str] =
    &["--list", "-l", "--contains", "--merged", "--no-merged", "--points-at"];

/// Stored as JSON.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GitUse {
    /// Those that it is known to change.
    pub parts: BTreeSet<GitPart>,
    /// It runs a program that may do anything.
    pub is_unknown: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hiding: Option<Hiding>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum GitPart {
    Index,
    Stashes,
    Tags,
    /// Commits, branches and HEAD.
    History,
    Worktrees,
    /// The configuration and the hooks.
    Settings,
}

/// A way to make git overlook tracked files.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Hiding {
    SparseCheckout,
    SkipWorktree,
    AssumeUnchanged,
}

impl GitUse {
    /// For a tool that has no command line.
    pub fn of_tool(name: &str) -> Self {
        let mut own = Self { is_unknown: true, ..Self::default() };
        let mut words = name.split(|it: char| !it.is_ascii_alphanumeric());
        if words.any(|word| word.eq_ignore_ascii_case("git")) {
            own.add_all();
        }
        own
    }

    pub fn add_all(&mut self) {
        use GitPart::{History, Index, Settings, Stashes, Tags, Worktrees};
        self.parts.extend([Index, Stashes, Tags, History, Worktrees, Settings]);
    }

    pub(super) fn add_git(&mut self, subcommand: &str, arguments: &[Word]) {
        let operand =
            arguments.iter().find(|word| !word.is_option()).map(|word| word.text.as_str());
        let lists = operand.is_none()
            || arguments.iter().any(|it| LISTING_FLAGS.contains(&it.text.as_str()));
        let has = |flag: &str| arguments.iter().any(|word| word.text == flag);
        self.hiding = match (subcommand, operand) {
            ("sparse-checkout", Some("init" | "set" | "add")) => Some(Hiding::SparseCheckout),
            ("update-index", _) if has("--skip-worktree") => Some(Hiding::SkipWorktree),
            ("update-index", _) if has("--assume-unchanged") => Some(Hiding::AssumeUnchanged),
            _ => self.hiding,
        };
        let parts: &[GitPart] = match (subcommand, operand) {
            _ if CHANGES_NOTHING.contains(&subcommand) => &[],
            _ if STAGES.contains(&subcommand) => &[GitPart::Index],
            ("config" | "remote", _) => &[GitPart::Settings],
            ("checkout" | "switch", _) => &[GitPart::Index, GitPart::History, GitPart::Settings],
            _ if LEAVES_STASHES.contains(&subcommand) => &[GitPart::Index, GitPart::History],
            ("branch" | "tag", _) if lists => &[],
            ("branch", _) => &[GitPart::History, GitPart::Settings],
            ("tag", _) => &[GitPart::Tags],
            // They may stash uncommitted edits, and leave that stash behind.
            ("merge" | "pull" | "rebase", _) => {
                &[GitPart::Index, GitPart::Stashes, GitPart::History]
            }
            // Only a refspec makes it move a branch.
            ("fetch", _) if !arguments.iter().any(|word| word.text.contains(':')) => &[],
            ("stash" | "worktree", Some("list" | "show")) | ("reflog", None | Some("show")) => &[],
            ("stash", operand) if operand != Some("branch") => &[GitPart::Index, GitPart::Stashes],
            _ => return self.add_all(),
        };
        self.parts.extend(parts);
    }

    /// A program that nobody knows is taken to run git if it, its arguments or its script say so.
    pub(super) fn add_unknown(&mut self, command: &Command, folder: Option<&Path>) {
        let Some((name, arguments)) = command.program().filter(|(name, _)| *name != "git") else {
            return;
        };
        self.is_unknown = true;
        let first = arguments.iter().find(|word| !word.is_option());
        let program =
            command.words.iter().find(|word| word.text.ends_with(name) && word.text.contains('/'));
        let scripts = program.into_iter().chain(first).filter_map(|it| it.path_from(folder));
        if DRIVES_GIT.contains(&name)
            || first.is_some_and(|word| ["version", "release"].contains(&word.text.as_str()))
            || arguments.iter().any(|word| word.text == "git")
        {
            return self.add_all();
        }
        arguments.iter().for_each(|word| self.add_script(word.text.as_bytes()));
        let mut scripts = Vec::from_iter(scripts);
        for next in 0..MAX_SCRIPTS {
            let Some(script) = scripts.get(next).cloned() else { break };
            let text = start_of(&script);
            self.add_script(&text);
            for helper in helpers_in(&text, [script.parent(), folder]) {
                if !scripts.contains(&helper) {
                    scripts.push(helper);
                }
            }
        }
    }

    /// Adds the git commands in a text of any language. One that cannot be read may do anything.
    fn add_script(&mut self, text: &[u8]) {
        if text.contains(&0) {
            return;
        }
        let is_comment = |line: &[u8]| ["#", "//"].iter().any(|it| line.trim().starts_with_str(it));
        for line in text.lines().filter(|line| !is_comment(line)) {
            for at in line.find_iter("git").filter(|at| is_git_command(line, *at)) {
                match words_of_command(&line[at + "git".len()..]).split_first() {
                    Some((subcommand, arguments)) => self.add_git(&subcommand.text, arguments),
                    None => self.add_all(),
                }
            }
        }
    }
}

fn start_of(script: &Path) -> Vec<u8> {
    let mut text = Vec::new();
    // Opening a pipe would wait for its writer.
    if let Some(file) = script.is_file().then(|| std::fs::File::open(script).ok()).flatten() {
        let _ = file.take(SCRIPT_BYTES).read_to_end(&mut text);
    }
    text
}

/// The shell scripts that a script names, and that are in one of `folders`.
fn helpers_in(text: &[u8], folders: [Option<&Path>; 2]) -> Vec<PathBuf> {
    let words = text.split(|byte| b" \t\r\n\"'`();&|}".contains(byte));
    let names = words.filter(|word| word.ends_with(b".sh") || word.ends_with(b".bash"));
    let paths = names.filter_map(|name| name.to_str().ok()).take(MAX_SCRIPTS).flat_map(|name| {
        // As in `$HERE/lib.sh`.
        let name = name
            .split_once('/')
            .filter(|(start, _)| start.is_empty() || start.starts_with('$'))
            .map_or(name, |(_, rest)| rest);
        folders.into_iter().flatten().map(move |folder| folder.join(name))
    });
    paths.filter(|path| path.is_file()).collect()
}

/// Whether the word at `at` stands as a command has it, and not as in `.git` or `which git`.
fn is_git_command(line: &[u8], at: usize) -> bool {
    let is_edge = |byte: Option<&u8>| byte.is_none_or(|byte| b" \t\"'`(;&|".contains(byte));
    let (before, after) = (&line[..at], &line[at + "git".len()..]);
    is_edge(before.last())
        && is_edge(after.first())
        && !["which ", "command -v "].iter().any(|it| before.ends_with_str(it))
}

/// What follows `git`, in a shell's spelling or as a list of strings, from the subcommand on.
fn words_of_command(rest: &[u8]) -> Vec<Word> {
    let rest = rest.to_str_lossy();
    let command = rest.split([';', '&', '|', ')', '>']).next().unwrap_or_default();
    let words = command.split([' ', '\t', '"', '\'', '`', ',', '[', ']']);
    let words: Vec<_> = words.filter(|word| !word.is_empty()).map(Word::unknown).collect();
    after_options(&words, &["-C", "-c"]).to_vec()
}
