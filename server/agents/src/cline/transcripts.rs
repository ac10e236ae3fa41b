//! Where Cline keeps its sessions, and whose they are.
//!
//! A session is a folder with a manifest, its messages, its subagents' and its last compaction.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use dashmap::DashMap;
use serde_json::Value;
use turnback_engine::agent::{Batch, Cursor, Environment, Header, Subagent, Transcripts};
use turnback_engine::error::Result;
use turnback_engine::workspace::resolve;

use super::writing::FORMAT;
use super::{Cline, reading};
use crate::files::{self, children};
use crate::json::text;
use crate::program::Program;

const ENDING: &str = ".messages.json";

impl Transcripts for Cline {
    fn find_transcripts(&self, environment: &Environment, root: &Path) -> Vec<PathBuf> {
        let Ok(sessions) = sessions(&self.program, environment) else { return Vec::new() };
        let began_here = |path: PathBuf| {
            let manifest = manifest(&path);
            let is_here = resolve(Path::new(text(&manifest, "cwd")?)).starts_with(root);
            is_here.then(|| (text(&manifest, "started_at").map(String::from), path))
        };
        let mut found: Vec<_> = all(&sessions).into_iter().filter_map(began_here).collect();
        found.sort();
        found.into_iter().map(|(_, path)| path).collect()
    }

    fn identify(&self, transcript: &Path) -> Result<Option<Header>> {
        let manifest = manifest(transcript);
        let Some((session, cwd)) = text(&manifest, "session_id").zip(text(&manifest, "cwd")) else {
            return Ok(None);
        };
        let header = Header { session: session.into(), cwd: cwd.into() };
        Ok((!reading::messages(transcript)?.is_empty()).then_some(header))
    }

    fn subagents(&self, transcript: &Path) -> Vec<Subagent> {
        let mut files: Vec<_> = transcript.parent().into_iter().flat_map(children).collect();
        files.retain(|path| path != transcript);
        // A subagent comes after the one that started it.
        files.sort_by_cached_key(|path| (files::created(path), path.clone()));
        let subagent = |path: &PathBuf| {
            let id = name(path)?.to_owned();
            let call =
                starting_call(path, [transcript].into_iter().chain(files.iter().map(|it| &**it)));
            Some(Subagent { id, call, transcript: path.clone() })
        };
        files.iter().filter_map(subagent).collect()
    }

    fn read_transcript(&self, transcript: &Path, cursor: &Cursor) -> Result<Batch> {
        reading::read(transcript, cursor)
    }
}

/// The folder that holds a folder for each session.
pub fn sessions(program: &Program, environment: &Environment) -> Result<PathBuf> {
    let usual = data(program, environment)?.join("sessions");
    Ok(named_by(environment, "CLINE_SESSION_DATA_DIR").unwrap_or(usual))
}

pub fn data(program: &Program, environment: &Environment) -> Result<PathBuf> {
    let usual = program.home(environment)?.join("data");
    Ok(named_by(environment, "CLINE_DATA_DIR").unwrap_or(usual))
}

fn named_by(environment: &Environment, variable: &str) -> Option<PathBuf> {
    environment.get(variable).map(PathBuf::from).filter(|folder| folder.is_absolute())
}

pub fn path(sessions: &Path, session: &str) -> PathBuf {
    sessions.join(session).join(format!("{session}{ENDING}"))
}

/// The main transcripts, in no order.
pub fn all(sessions: &Path) -> Vec<PathBuf> {
    let transcript = |folder: PathBuf| Some(path(sessions, folder.file_name()?.to_str()?));
    children(sessions).filter_map(transcript).filter(|path| path.is_file()).collect()
}

/// The id of a transcript's session or subagent.
pub fn name(transcript: &Path) -> Option<&str> {
    transcript.file_name()?.to_str()?.strip_suffix(ENDING)
}

/// The session's file with this ending.
pub fn beside(transcript: &Path, ending: &str) -> Option<PathBuf> {
    Some(transcript.with_file_name(format!("{}{ending}", name(transcript)?)))
}

/// Null for a subagent.
pub fn manifest(transcript: &Path) -> Value {
    beside(transcript, ".json").map(|path| files::settings(&path)).unwrap_or_default()
}

/// The last call before the subagent began that has its task. Every reading asks, so it is kept.
fn starting_call<'a>(subagent: &Path, family: impl Iterator<Item = &'a Path>) -> Option<String> {
    static KNOWN: LazyLock<DashMap<PathBuf, String>> = LazyLock::new(DashMap::new);
    let find = || {
        let first = reading::messages(subagent).ok()?.into_iter().next()?;
        let task = FORMAT.blocks(&first).first()?.get("text")?;
        let has_task = |block: &&Value| {
            block["input"].as_object().is_some_and(|input| input.values().any(|it| it == task))
        };
        family.filter(|path| name(path).is_some()).find_map(|path| {
            let messages = reading::messages(path).ok()?;
            let earlier = messages.iter().filter(|it| it["ts"].as_i64() <= first["ts"].as_i64());
            let call = earlier.flat_map(|message| FORMAT.blocks(message)).rfind(has_task)?;
            text(call, "id").map(String::from)
        })
    };
    let known = KNOWN.entry(subagent.into()).or_try_insert_with(|| find().ok_or(()));
    known.ok().map(|call| call.clone())
}
