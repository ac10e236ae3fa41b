//! Where OpenCode keeps its sessions, and whose they are.

use std::path::{Path, PathBuf};

use turnback_engine::agent::{Batch, Cursor, Environment, Header, Subagent, Transcripts};
use turnback_engine::error::{Error, Result};

use super::database::{self, StoredSession};
use super::export::Export;
use super::{OpenCode, reading};
use crate::files;
use crate::program::Program;

impl Transcripts for OpenCode {
    fn find_transcripts(&self, environment: &Environment, root: &Path) -> Vec<PathBuf> {
        let databases = databases(&self.program, environment).unwrap_or_default();
        databases.iter().flat_map(|file| database::transcripts(&self.program, file, root)).collect()
    }

    fn identify(&self, transcript: &Path) -> Result<Option<Header>> {
        match StoredSession::open(&self.program, transcript)? {
            Some(session) => session.header(),
            None => Ok(Export::open(&self.program, transcript)?.and_then(|export| export.header())),
        }
    }

    /// A database that cannot be read counts, so that reading it says why.
    fn has_transcript(&self, transcript: &Path) -> bool {
        transcript.is_file() || !matches!(StoredSession::open(&self.program, transcript), Ok(None))
    }

    fn subagents(&self, transcript: &Path) -> Vec<Subagent> {
        let session = StoredSession::open(&self.program, transcript).ok().flatten();
        session.and_then(|session| session.subagents().ok()).unwrap_or_default()
    }

    fn read_transcript(&self, transcript: &Path, cursor: &Cursor) -> Result<Batch> {
        if let Some(session) = StoredSession::open(&self.program, transcript)? {
            return reading::read(&session, transcript, cursor);
        }
        // It may have been written, and not yet launched.
        let waiting = waiting_export(transcript);
        let path = if waiting.is_file() { &waiting } else { transcript };
        let export = Export::open(&self.program, path)?.ok_or_else(|| {
            Error::not_found(
                format!("There is no session of {} at {}", self.program.title, path.display()),
                "Check the path. The session may have been deleted.",
            )
        })?;
        reading::read(&export, path, cursor)
    }
}

/// The folder in which written sessions wait for their launch, given `DATABASE/SESSION`.
pub fn waiting(transcript: &Path) -> PathBuf {
    transcript.parent().unwrap_or(transcript).with_file_name("turnback")
}

pub fn waiting_export(transcript: &Path) -> PathBuf {
    waiting(transcript).join(transcript.file_name().unwrap_or_default()).with_extension("json")
}

/// The first that exists, or else the usual one.
pub fn database(program: &Program, environment: &Environment) -> Result<PathBuf> {
    let all = databases(program, environment)?;
    Ok(all.iter().find(|database| database.exists()).unwrap_or(&all[0]).clone())
}

/// The usual one first, even if it does not exist yet. Builds other than the official releases,
/// such as a distribution's, each have their own.
pub fn databases(program: &Program, environment: &Environment) -> Result<Vec<PathBuf>> {
    let Program { name, title, .. } = program;
    let data = files::home(environment, title, "XDG_DATA_HOME", ".local/share")?.join(name);
    if let Some(chosen) = environment.get(program.variable("_DB")) {
        return Ok(vec![data.join(chosen)]);
    }
    let mut databases: Vec<_> = files::children(&data)
        .filter(|path| {
            let file = path.file_name().unwrap_or_default().to_string_lossy();
            file.starts_with(&format!("{name}-")) && file.ends_with(".db")
        })
        .collect();
    databases.sort();
    databases.insert(0, data.join(format!("{name}.db")));
    Ok(databases)
}
