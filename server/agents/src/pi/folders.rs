//! Where Pi keeps its files.

use std::path::{Path, PathBuf};

use turnback_engine::agent::Environment;
use turnback_engine::error::Result;
use turnback_platform::path::from_shell;

use super::{HOME_VARIABLE, NAME, SESSIONS_VARIABLE, TITLE};
use crate::files::{self, children, is_json_lines, real_path};
use crate::{json, program};

pub fn home(environment: &Environment) -> Result<PathBuf> {
    match environment.get(HOME_VARIABLE).filter(|folder| folder.starts_with('~')) {
        Some(folder) if environment.get("HOME").is_some() => {
            Ok(expand(folder, environment.get("HOME")))
        }
        _ => files::home(environment, TITLE, HOME_VARIABLE, ".pi/agent"),
    }
}

pub fn program(environment: &Environment) -> Option<PathBuf> {
    program::find(environment, NAME, &[".local/bin", ".npm-global/bin", ".bun/bin"])
}

/// Pi takes `~` for the home folder in every path, and on Windows `/c/` for a drive.
pub fn expand(path: &str, home: Option<&str>) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => Path::new(home).join(rest),
        _ => from_shell(path),
    }
}

/// The folder for the sessions that start in `cwd`.
pub fn sessions(environment: &Environment, cwd: &Path) -> Result<PathBuf> {
    let home = home(environment)?;
    // A project's own settings count only once Pi trusts it, and must not steer Turnback's writes.
    let settings = files::settings(&home.join("settings.json"));
    let chosen = environment.get(SESSIONS_VARIABLE).or(json::text(&settings, "sessionDir"));
    Ok(match chosen {
        Some(folder) => cwd.join(expand(folder, environment.get("HOME"))),
        None => home.join("sessions").join(format!("{}--", dashed(cwd))),
    })
}

fn dashed(folder: &Path) -> String {
    format!("--{}", real_path(folder).trim_start_matches('/').replace(['/', '\\', ':'], "-"))
}

/// Names are lossy and a chosen folder is shared, so these may include other projects' sessions.
pub fn transcripts(environment: &Environment, root: &Path) -> Vec<PathBuf> {
    let Ok(home) = home(environment) else { return Vec::new() };
    let prefix = dashed(root);
    let usual = children(&home.join("sessions")).filter(|folder| {
        folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix))
    });
    let mut transcripts: Vec<_> = usual
        .chain(sessions(environment, root).ok())
        .flat_map(|folder| children(&folder))
        .filter(|path| is_json_lines(path) && path.is_file())
        .collect();
    // Names begin with the time, so a fork comes after its source.
    transcripts.sort_by(|a, b| (a.file_name(), a).cmp(&(b.file_name(), b)));
    transcripts.dedup();
    transcripts
}
