//! An editor that runs OpenCode over ACP lists the sessions in its database, and runs no launch
//! that would import a new one. Importing takes seconds, so it is done early only for who needs it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use turnback_engine::agent::{Environment, Written};
use turnback_engine::error::{Context, Result};
use turnback_platform::running::{End, Errors, Limits, Running};

use super::transcripts;
use crate::files;
use crate::program::{self, Program};

const LIMITS: Limits = Limits { time: Duration::from_secs(60), output_bytes: 64 << 10 };

/// An import needs no plugin, and nothing from the network.
const SWITCHES: &[&str] = &["PURE", "DISABLE_AUTOUPDATE", "DISABLE_MODELS_FETCH"];

/// Without the note, a session is still imported by its launch.
pub fn note_use(transcript: &Path) {
    if !note(transcript).exists() {
        let _ = files::save_new(&note(transcript), "");
    }
}

pub fn import(program: &Program, environment: &Environment, session: &Written) -> Result<()> {
    let export = transcripts::waiting_export(&session.transcript);
    let is_needed = note(&session.transcript).exists() && export.exists();
    let Some(path) = program.find(environment).filter(|_| is_needed) else { return Ok(()) };
    let mut command = program::command(environment, &path);
    let prefix = program.name.to_uppercase();
    command.envs(SWITCHES.iter().map(|name| (format!("{prefix}_{name}"), "1")));
    command.arg("import").arg(&export).current_dir(&session.cwd);

    let attempt = || format!("have {} import the session {}", program.title, session.session);
    let mut running = Running::start(command, LIMITS, Errors::Apart).could_not(attempt)?;
    match running.wait() {
        End::Exited(status) if status.success() => fs::remove_file(export).could_not(attempt),
        End::Exited(status) => Err(status).could_not(attempt),
        _ => Err("it did not finish").could_not(attempt),
    }
}

fn note(transcript: &Path) -> PathBuf {
    transcripts::waiting(transcript).join("used-over-acp")
}
