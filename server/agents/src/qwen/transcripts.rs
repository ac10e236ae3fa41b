//! Where Qwen Code keeps its transcripts, and whose they are.

use std::path::{Path, PathBuf};

use turnback_engine::agent::{Batch, Cursor, Environment, Header, Subagent, Transcripts};
use turnback_engine::error::Result;

use super::{Qwen, reading};
use crate::claude::transcripts::{dashed, first_text, subagent};
use crate::files::{self, children, is_json_lines, real_path};
use crate::json::text;
use crate::json_lines::JsonLines;
use crate::program::Program;

impl Transcripts for Qwen {
    /// Names are lossy, so these may include sessions of a folder such as `root-2`.
    fn find_transcripts(&self, environment: &Environment, root: &Path) -> Vec<PathBuf> {
        let Ok(projects) = projects(&self.program, environment) else { return Vec::new() };
        let prefix = project_name(root);
        let mut transcripts: Vec<_> = children(&projects)
            .filter(|it| it.file_name().is_some_and(|it| it.to_string_lossy().starts_with(&prefix)))
            .flat_map(|project| children(&project.join("chats")))
            .filter(|path| is_json_lines(path) && path.is_file())
            .collect();
        // A fork starts with the same records as its source, which must be read first.
        transcripts.sort_by_cached_key(|path| {
            let began = files::start_time(path, || first_text(path, "timestamp"));
            (began, files::created(path), path.clone())
        });
        transcripts
    }

    /// Claude Code's records look the same, but have no `parts`.
    fn identify(&self, transcript: &Path) -> Result<Option<Header>> {
        let mut records = JsonLines::from_start(transcript)?.objects();
        let first = records.find(|record| record["message"].is_object()).unwrap_or_default();
        let is_main = first["message"]["parts"].is_array() && first["isSidechain"] != true;
        let names = text(&first, "sessionId").zip(text(&first, "cwd")).filter(|_| is_main);
        Ok(names.map(|(session, cwd)| Header { session: session.into(), cwd: cwd.into() }))
    }

    fn subagents(&self, transcript: &Path) -> Vec<Subagent> {
        let (Some(chats), Some(session)) = (transcript.parent(), transcript.file_stem()) else {
            return Vec::new();
        };
        let mut files: Vec<_> =
            children(&chats.with_file_name("subagents").join(session)).collect();
        // A subagent comes after the one that started it.
        files.sort_by_cached_key(|path| (files::created(path), path.clone()));
        files.into_iter().filter_map(subagent).collect()
    }

    fn read_transcript(&self, transcript: &Path, cursor: &Cursor) -> Result<Batch> {
        reading::read(transcript, cursor)
    }
}

/// The folder for the transcripts of sessions that start in `cwd`.
pub fn chats(program: &Program, environment: &Environment, cwd: &Path) -> Result<PathBuf> {
    Ok(projects(program, environment)?.join(project_name(cwd)).join("chats"))
}

/// Sessions can be kept apart from the settings.
fn projects(program: &Program, environment: &Environment) -> Result<PathBuf> {
    let home = program.home(environment)?;
    let settings = files::settings(&home.join("settings.json"));
    let chosen = environment.get(program.variable("_RUNTIME_DIR"));
    let chosen = chosen.or(text(&settings["advanced"], "runtimeOutputDir"));
    let chosen = chosen.map(|folder| files::expand(folder, environment.get("HOME")));
    Ok(chosen.filter(|folder| folder.is_absolute()).unwrap_or(home).join("projects"))
}

fn project_name(folder: &Path) -> String {
    let name = dashed(&real_path(folder));
    if cfg!(windows) { name.to_lowercase() } else { name }
}
