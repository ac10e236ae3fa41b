//! Where Pi keeps its transcripts, and whose they are.

use std::path::{Path, PathBuf};

use turnback_engine::agent::{Batch, Cursor, Environment, Header, Transcripts};
use turnback_engine::error::Result;

use super::{Pi, reading};
use crate::files::{self, children, expand, is_json_lines, real_path};
use crate::json::{self, text};
use crate::json_lines::JsonLines;
use crate::program::Program;

impl Transcripts for Pi {
    /// Names are lossy and a chosen folder is shared, so these may include other projects' sessions.
    fn find_transcripts(&self, environment: &Environment, root: &Path) -> Vec<PathBuf> {
        let Ok(home) = home(&self.program, environment) else { return Vec::new() };
        let prefix = dashed(root);
        let usual = children(&home.join("sessions")).filter(|folder| {
            folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix))
        });
        let mut transcripts: Vec<_> = usual
            .chain(sessions(&self.program, environment, root).ok())
            .flat_map(|folder| children(&folder))
            .filter(|path| is_json_lines(path) && path.is_file())
            .collect();
        // Names begin with the time, so a fork comes after its source.
        transcripts.sort_by(|a, b| (a.file_name(), a).cmp(&(b.file_name(), b)));
        transcripts.dedup();
        transcripts
    }

    fn identify(&self, transcript: &Path) -> Result<Option<Header>> {
        let mut entries = JsonLines::from_start(transcript)?.objects();
        let header =
            entries.next().filter(|header| header["type"] == "session").unwrap_or_default();
        let Some((session, cwd)) = text(&header, "id").zip(text(&header, "cwd")) else {
            return Ok(None);
        };
        let header = Header { session: session.into(), cwd: cwd.into() };
        Ok(entries.any(|entry| reading::is_spoken(&entry)).then_some(header))
    }

    fn read_transcript(&self, transcript: &Path, cursor: &Cursor) -> Result<Batch> {
        reading::read(transcript, cursor)
    }
}

pub fn home(program: &Program, environment: &Environment) -> Result<PathBuf> {
    match environment.get(program.home_variable()).filter(|folder| folder.starts_with('~')) {
        Some(folder) if environment.get("HOME").is_some() => {
            Ok(expand(folder, environment.get("HOME")))
        }
        _ => program.home(environment),
    }
}

/// The folder for the sessions that start in `cwd`.
pub fn sessions(program: &Program, environment: &Environment, cwd: &Path) -> Result<PathBuf> {
    let home = home(program, environment)?;
    // A project's own settings count only once Pi trusts it, and must not steer Turnback's writes.
    let settings = files::settings(&home.join("settings.json"));
    let chosen =
        environment.get(program.variable("_SESSION_DIR")).or(json::text(&settings, "sessionDir"));
    Ok(match chosen {
        Some(folder) => cwd.join(expand(folder, environment.get("HOME"))),
        None => home.join("sessions").join(format!("{}--", dashed(cwd))),
    })
}

fn dashed(folder: &Path) -> String {
    format!("--{}", real_path(folder).trim_start_matches('/').replace(['/', '\\', ':'], "-"))
}
