//! The user's `config.toml`, which is only ever read.

use std::path::Path;
use std::{fs, io};

use serde_json::Value;
use turnback_engine::agent::Environment;
use turnback_engine::error::{Context, Error, Result};

use super::folders;
use crate::json::text;

pub fn read(environment: &Environment) -> Result<Value> {
    read_at(&folders::home(environment)?.join("config.toml"))
}

pub fn read_at(path: &Path) -> Result<Value> {
    let text = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        read => read.could_not(|| format!("read {}", path.display()))?,
    };
    toml::from_str(&text).map_err(|error| {
        let message = format!("Could not understand {}: {}", path.display(), error.message());
        Error::bad_input(message, "Codex cannot start either until that file is mended.")
    })
}

/// The provider that a new thread would use.
pub fn provider(environment: &Environment) -> Result<String> {
    let config = read(environment)?;
    let profile = &config["profiles"][text(&config, "profile").unwrap_or_default()];
    let chosen = [profile, &config].into_iter().find_map(|table| text(table, "model_provider"));
    Ok(chosen.unwrap_or("openai").into())
}
