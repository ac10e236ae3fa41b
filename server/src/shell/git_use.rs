//! Which parts of a repository a command line may change.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::Command;
use super::words::Word;

/// How much of a script is searched for git.
const SCRIPT_BYTES: u64 = 256 << 10;

/// Programs whose job is to commit, switch or rewrite.
#[rustfmt::skip]
const DRIVES_GIT: &[&str] = &[
    "aider", "bump2version", "bumpversion", "changeset", "cz", "gh", "glab", "gt", "hub", "jj",
    "lerna", "release-it", "semantic-release", "standard-version",
];

#[rustfmt::skip]
const CHANGES_NOTHING: &[&str] = &[
    "blame", "cat-file", "check-ignore", "clean", "config", "describe", "diff", "for-each-ref",
    "grep", "log", "ls-files", "ls-remote", "ls-tree", "merge-base", "push", "remote", "rev-list",
    "rev-parse", "shortlog", "show", "show-ref", "status",
];

const STAGES: &[&str] = &["add", "apply", "mv", "read-tree", "restore", "rm", "update-index"];

#[rustfmt::skip]
const LEAVES_STASHES: &[&str] =
    &["am", "checkout", "cherry-pick", "commit", "reset", "revert", "switch"];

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
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum GitPart {
    Index,
    Stashes,
    Tags,
    /// Commits, branches and HEAD.
    History,
}

impl GitUse {
    /// For a tool that has no command line.
    pub fn of_tool(name: &str) -> Self {
        let mut own = Self { is_unknown: true, ..Self::default() };
        if mentions_git(name.as_bytes()) {
            own.add_all();
        }
        own
    }

    pub fn add_all(&mut self) {
        self.parts.extend([GitPart::Index, GitPart::Stashes, GitPart::Tags, GitPart::History]);
    }

    pub(super) fn add_git(&mut self, subcommand: &str, arguments: &[Word]) {
        let operand =
            arguments.iter().find(|word| !word.is_option()).map(|word| word.text.as_str());
        let lists = operand.is_none()
            || arguments.iter().any(|it| LISTING_FLAGS.contains(&it.text.as_str()));
        let parts: &[GitPart] = match (subcommand, operand) {
            _ if CHANGES_NOTHING.contains(&subcommand) => &[],
            _ if STAGES.contains(&subcommand) => &[GitPart::Index],
            _ if LEAVES_STASHES.contains(&subcommand) => &[GitPart::Index, GitPart::History],
            ("branch" | "tag", _) if lists => &[],
            ("branch", _) => &[GitPart::History],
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
        let mut scripts = program.into_iter().chain(first).filter_map(|it| it.path_from(folder));
        if DRIVES_GIT.contains(&name)
            || first.is_some_and(|word| ["version", "release"].contains(&word.text.as_str()))
            || arguments.iter().any(|word| runs_git(word.text.as_bytes()))
            || scripts.any(|script| runs_git(&start_of(&script)))
        {
            self.add_all();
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

/// Text with the word as a command has it, and not as in `.git` or `git+https`.
fn runs_git(text: &[u8]) -> bool {
    let is_edge = |byte: Option<&u8>| byte.is_none_or(|byte| b" \t\r\n\"'`(;&|".contains(byte));
    !text.contains(&0)
        && text.find_iter("git").any(|at| is_edge(text[..at].last()) && is_edge(text.get(at + 3)))
}

fn mentions_git(name: &[u8]) -> bool {
    name.split(|byte| !byte.is_ascii_alphanumeric()).any(|word| word.eq_ignore_ascii_case(b"git"))
}
