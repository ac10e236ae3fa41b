//! The user's `config.toml`. Every key is optional.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::error::{Error, Result};

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub capture: Capture,
    #[serde(rename = "continue")]
    pub continuing: Continuing,
    pub retention: Retention,
    pub background: Background,
    /// By the agent's name.
    pub agents: BTreeMap<String, AgentSettings>,
    /// By the path of the project's main folder.
    pub projects: BTreeMap<PathBuf, ProjectSettings>,
}

/// Kept here and not in the project, so that no cloned repository can name a command.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ProjectSettings {
    /// A shell command that brings ignored dependencies into a new lane.
    pub lane_setup: Option<String>,
    pub automations: Vec<Automation>,
    /// Whether `gh` is asked about them.
    pub pull_requests: bool,
    /// How often.
    pub pull_request_seconds: NonZeroU64,
}

impl Default for ProjectSettings {
    fn default() -> Self {
        Self {
            lane_setup: None,
            automations: Vec::new(),
            pull_requests: false,
            pull_request_seconds: seconds::<120>(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Automation {
    pub name: String,
    pub on: Trigger,
    /// A shell command.
    pub run: String,
    /// In seconds.
    #[serde(default = "seconds::<600>")]
    pub time_limit: NonZeroU64,
    /// Not after a run or a rollback that changed no file.
    #[serde(default)]
    pub only_if_changed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trigger {
    RunEnd,
    SessionEnd,
    Commit,
    Rollback,
    Conflict,
}

fn seconds<const N: u64>() -> NonZeroU64 {
    const { NonZeroU64::new(N).unwrap() }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Background {
    pub packs: bool,
    pub conflicts: bool,
}

impl Default for Background {
    fn default() -> Self {
        Self { packs: true, conflicts: true }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Continuing {
    /// For a large conversation whose cache has expired.
    pub compact_first: CompactWhen,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CompactWhen {
    #[default]
    Ask,
    Always,
    Never,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct AgentSettings {
    /// The size of the context, in tokens, at which sessions that Turnback launches compact.
    pub compact_at: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Capture {
    /// Patterns in `.gitignore` syntax that are captured although ignored.
    pub include: Vec<String>,
    /// Patterns that are left out unless a file tool names them.
    pub exclude: Vec<String>,
    pub max_file_bytes: u64,
    pub max_ignored_file_bytes: u64,
    /// How much changed content one snapshot reads while an agent waits for it.
    pub max_call_bytes: u64,
    /// Without the watcher, every snapshot scans the whole lane.
    pub watch: bool,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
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

/// SQLite refuses a value of a gigabyte.
const MAX_STORABLE_BYTES: u64 = 900 << 20;

impl Default for Capture {
    fn default() -> Self {
        Self {
            include: Vec::new(),
            exclude: Vec::new(),
            max_file_bytes: 64 << 20,
            max_ignored_file_bytes: 1 << 20,
            max_call_bytes: 1 << 30,
            watch: true,
        }
    }
}

impl Config {
    pub fn project(&self, root: &Path) -> Option<&ProjectSettings> {
        self.projects
            .iter()
            .find(|(path, _)| path.canonicalize().is_ok_and(|path| path == root))
            .map(|(_, settings)| settings)
    }

    pub fn load(path: &Path) -> Result<Self> {
        let invalid = |cause: String| {
            Error::bad_input(
                format!("{} is not used: {}", path.display(), cause.trim_end()),
                "Mend the file. Until then the defaults apply.",
            )
        };
        let text = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            text => text.map_err(|error| invalid(error.to_string()))?,
        };
        let config: Self = toml::from_str(&text).map_err(|error| invalid(error.to_string()))?;
        if config.capture.max_file_bytes > MAX_STORABLE_BYTES {
            return Err(invalid(format!("max-file-bytes may be {MAX_STORABLE_BYTES} at most")));
        }
        Ok(config)
    }
}
