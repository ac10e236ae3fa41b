//! The user's `config.toml`. Every key is optional.
//!
//! While the file has a mistake, the last good one applies, or else the defaults. The mistake may be
//! in a key that keeps a secret out or history in, so clean-up waits and no exclusion is dropped.
//! Recording goes on: a file that was not captured cannot be had back.

mod exclusions;
mod keys;
mod pattern;
mod table;
mod tool_variables;

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use self::pattern::in_home;
use self::table::{Mistake, Table};
pub use self::tool_variables::ToolVariables;
use crate::error::{Error, Result};
use crate::home::{Home, replace_file};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Config {
    pub capture: Capture,
    pub continuing: Continuing,
    retention: Retention,
    pub background: Background,
    /// By the agent's name.
    pub agents: BTreeMap<String, AgentSettings>,
    /// By the real path of the project's main folder.
    projects: BTreeMap<PathBuf, ProjectSettings>,
    file: PathBuf,
    /// In the order of their lines.
    mistakes: Vec<Mistake>,
}

/// Kept here and not in the project, so that no cloned repository can name a command.
#[derive(Debug, Clone, PartialEq)]
pub struct ProjectSettings {
    /// A shell command that brings ignored dependencies into a new lane.
    pub lane_setup: Option<String>,
    pub automations: Vec<Automation>,
    /// Whether `gh` is asked about them.
    pub pull_requests: bool,
    /// How often.
    pub pull_request_seconds: u64,
}

impl Default for ProjectSettings {
    fn default() -> Self {
        Self {
            lane_setup: None,
            automations: Vec::new(),
            pull_requests: false,
            pull_request_seconds: 120,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Automation {
    pub name: String,
    pub on: Trigger,
    /// A shell command.
    pub run: String,
    /// In seconds.
    pub time_limit: u64,
    /// Not after a run or a rollback that changed no file.
    pub only_if_changed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Trigger {
    RunEnd,
    SessionEnd,
    Commit,
    Rollback,
    Conflict,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Background {
    pub packs: bool,
    pub conflicts: bool,
}

impl Default for Background {
    fn default() -> Self {
        Self { packs: true, conflicts: true }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Continuing {
    /// For a large conversation whose cache has expired.
    pub compact_first: CompactWhen,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum CompactWhen {
    #[default]
    Ask,
    Always,
    Never,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct AgentSettings {
    /// The size of the context, in tokens, at which sessions that Turnback launches compact.
    pub compact_at: Option<u64>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Capture {
    /// Patterns in `.gitignore` syntax that are captured although ignored.
    pub include: Vec<String>,
    /// Patterns that are left out unless a file tool names them.
    pub exclude: Vec<String>,
    pub max_file_bytes: u64,
    pub max_ignored_file_bytes: u64,
    /// How much changed content one snapshot reads while an agent waits for it.
    pub max_call_bytes: u64,
    /// How much of a project's ignored data and large files is copied ahead of need.
    pub max_protected_bytes: u64,
    /// Without the watcher, every snapshot scans the whole lane.
    pub watch: bool,
}

impl Default for Capture {
    fn default() -> Self {
        Self {
            include: Vec::new(),
            exclude: Vec::new(),
            max_file_bytes: 64 << 20,
            max_ignored_file_bytes: 1 << 20,
            max_call_bytes: 1 << 30,
            max_protected_bytes: 2 << 30,
            watch: true,
        }
    }
}

impl Capture {
    /// Someone who keeps `.env` out of the store wants no other ignored file in it either.
    pub fn protects_ignored_files(&self) -> bool {
        self.max_protected_bytes > 0 && self.max_ignored_file_bytes > 0
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Retention {
    /// For each project. Over it, the oldest versions of files go.
    pub max_store_bytes: u64,
    /// The versions of this many days stay, whatever the size.
    pub recent_days: u32,
    pub deleted_lane_days: u32,
}

impl Default for Retention {
    fn default() -> Self {
        Self { max_store_bytes: 5 << 30, recent_days: 7, deleted_lane_days: 30 }
    }
}

/// An editor that saves in place empties the file first. Taken at its word, that would drop every exclusion.
fn is_being_saved(file: &Path, bytes: &[u8]) -> bool {
    const SAVING_TIME: Duration = Duration::from_secs(10);
    let age = || fs::metadata(file).ok()?.modified().ok()?.elapsed().ok();
    bytes.is_empty() && age().is_none_or(|age| age < SAVING_TIME)
}

impl Config {
    /// `agents` are the names that `[agents]` may have.
    pub fn load(home: &Home, agents: &[&str]) -> Self {
        let (file, copy) = (home.config(), home.root().join("last-good-config.toml"));
        let (bytes, given) = match fs::read(&file) {
            Ok(bytes) => {
                let bytes = if is_being_saved(&file, &bytes) {
                    fs::read(&copy).unwrap_or(bytes)
                } else {
                    bytes
                };
                let given = Self::parse(&bytes, agents);
                (bytes, given)
            }
            // A link that leads nowhere is a file that cannot be read.
            Err(error) if error.kind() == ErrorKind::NotFound && !file.is_symlink() => {
                let _ = fs::remove_file(copy);
                return Self::default();
            }
            Err(error) => {
                let cause = format!("it cannot be read: {error}");
                let step = "Make it a file that you can read, or remove it.";
                let mistakes = vec![Mistake::new(None, cause, step)];
                (Vec::new(), Self { mistakes, ..Self::default() })
            }
        };
        let last_good = fs::read(&copy).unwrap_or_default();
        if given.first_harmful().is_none() {
            if last_good != bytes
                && let Err(error) = replace_file(&copy, &bytes)
            {
                tracing::warn!("Could not write {}: {error}", copy.display());
            }
            return Self { file, ..given };
        }
        let mut config = Self { file, mistakes: given.mistakes, ..Self::parse(&last_good, agents) };
        let Capture { exclude, max_ignored_file_bytes: max_ignored, .. } = &mut config.capture;
        // These come first, so that no `!` among them takes back an exclusion of the good file.
        let mut added = exclusions::possibly_meant(&bytes);
        added.retain(|pattern| !exclude.contains(pattern));
        exclude.splice(..0, added);
        *max_ignored = given.capture.max_ignored_file_bytes.min(*max_ignored);
        let protected = &mut config.capture.max_protected_bytes;
        *protected = given.capture.max_protected_bytes.min(*protected);
        config
    }

    pub fn project(&self, root: &Path) -> Option<&ProjectSettings> {
        self.projects.get(root)
    }

    /// Refused while the file has a mistake, which may be in a key that raises a limit.
    pub fn retention(&self) -> Result<&Retention> {
        self.first_harmful().map_or(Ok(&self.retention), |mistake| {
            let hint = format!("{} Until then nothing is cleaned up.", mistake.step);
            Err(Error::bad_input(self.locate(mistake), hint))
        })
    }

    /// Each mistake with its line and a next step, and then what waits for them.
    pub fn problems(&self) -> Vec<String> {
        let mistakes = self.mistakes.iter().map(|it| format!("{}. {}", self.locate(it), it.step));
        let waiting = self.first_harmful().map(|_| {
            "Until config.toml is mended nothing is cleaned up, and recording goes on with the last good file, or else the defaults."
        });
        mistakes.chain(waiting.map(String::from)).collect()
    }

    fn parse(bytes: &[u8], agents: &[&str]) -> Self {
        let mut config = Self::default();
        let mistakes = Table::read(bytes, |file| keys::read(file, agents, &mut config));
        Self { mistakes, ..config }
    }

    fn first_harmful(&self) -> Option<&Mistake> {
        self.mistakes.iter().find(|mistake| !mistake.is_harmless)
    }

    fn locate(&self, mistake: &Mistake) -> String {
        let line = mistake.line.map(|line| format!(", line {line}")).unwrap_or_default();
        format!("{}{line}: {}", self.file.display(), mistake.cause)
    }
}
