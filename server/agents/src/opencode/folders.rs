//! Where OpenCode keeps its files.

use std::path::{Path, PathBuf};

use turnback_engine::agent::Environment;
use turnback_engine::error::Result;

use super::{NAME, TITLE};
use crate::{files, program};

const CONFIG_VARIABLE: &str = "XDG_CONFIG_HOME";
const DATA_VARIABLE: &str = "XDG_DATA_HOME";
const DATABASE_VARIABLE: &str = "OPENCODE_DB";
pub const PURE_VARIABLE: &str = "OPENCODE_PURE";

pub const VARIABLES: &[&str] = &[CONFIG_VARIABLE, DATA_VARIABLE, DATABASE_VARIABLE, PURE_VARIABLE];

pub fn config(environment: &Environment) -> Result<PathBuf> {
    Ok(files::home(environment, TITLE, CONFIG_VARIABLE, ".config")?.join(NAME))
}

fn data(environment: &Environment) -> Result<PathBuf> {
    Ok(files::home(environment, TITLE, DATA_VARIABLE, ".local/share")?.join(NAME))
}

/// The folder in which written sessions wait for their launch, given `DATABASE/SESSION`.
pub fn waiting(transcript: &Path) -> PathBuf {
    transcript.parent().unwrap_or(transcript).with_file_name("turnback")
}

pub fn waiting_export(transcript: &Path) -> PathBuf {
    waiting(transcript).join(transcript.file_name().unwrap_or_default()).with_extension("json")
}

/// The usual one first, even if it does not exist yet. Builds other than the official releases,
/// such as a distribution's, each have their own.
pub fn databases(environment: &Environment) -> Result<Vec<PathBuf>> {
    let data = data(environment)?;
    if let Some(chosen) = environment.get(DATABASE_VARIABLE) {
        return Ok(vec![data.join(chosen)]);
    }
    let mut databases: Vec<_> = files::children(&data)
        .filter(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with("opencode-") && name.ends_with(".db")
        })
        .collect();
    databases.sort();
    databases.insert(0, data.join("opencode.db"));
    Ok(databases)
}

pub fn program(environment: &Environment) -> Option<PathBuf> {
    let usual = [".opencode/bin", ".local/bin", ".npm-global/bin", ".bun/bin"];
    program::find(environment, NAME, &usual)
}
