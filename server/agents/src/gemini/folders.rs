//! Where Gemini CLI keeps its files.
//!
//! A project's sessions are in `tmp/NAME/chats`, and `tmp/NAME/.project_root` says whose they are.

use std::fs;
use std::path::{Path, PathBuf};

use turnback_engine::agent::{Environment, Subagent};
use turnback_engine::error::Result;

use super::{HOME_VARIABLE, NAME, TITLE, reading};
use crate::files::{self, children, is_json_lines, real_path};
use crate::json::text;
use crate::program;

const MARKER: &str = ".project_root";

pub fn home(environment: &Environment) -> Result<PathBuf> {
    Ok(files::home(environment, TITLE, HOME_VARIABLE, "")?.join(".gemini"))
}

pub fn program(environment: &Environment) -> Option<PathBuf> {
    program::find(environment, NAME, &[".local/bin", ".npm-global/bin", ".bun/bin"])
}

/// The folder for the sessions that start in `cwd`. Gemini CLI adopts one that is claimed here.
pub fn claim_chats(environment: &Environment, cwd: &Path) -> Result<PathBuf> {
    let (home, cwd) = (home(environment)?, real_path(cwd));
    let (projects, registry) = (home.join("tmp"), files::settings(&home.join("projects.json")));
    let registry = &registry["projects"];
    let is_own = |project: &PathBuf| owner(project).is_some_and(|owner| owner == Path::new(&cwd));
    let registered = text(registry, &cwd).filter(|name| *name == slug(name));
    let registered = registered.map(|name| projects.join(name));
    let registered = registered.filter(|project| is_own(project) || owner(project).is_none());
    if let Some(project) = registered.or_else(|| children(&projects).find(is_own)) {
        return Ok(project.join("chats"));
    }
    let is_taken = |name: &str| {
        registry.as_object().is_some_and(|all| all.values().any(|taken| taken == name))
            || ["tmp", "history"].iter().any(|folder| home.join(folder).join(name).exists())
    };
    let base = slug(cwd.rsplit(std::path::is_separator).next().unwrap_or_default());
    let (mut name, mut number) = (base.clone(), 0);
    while is_taken(&name) {
        number += 1;
        name = format!("{base}-{number}");
    }
    files::save_new(&projects.join(&name).join(MARKER), &cwd)?;
    Ok(projects.join(name).join("chats"))
}

fn slug(name: &str) -> String {
    let words = name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let slug = words.collect::<Vec<_>>().join("-").to_lowercase();
    if slug.is_empty() { "project".into() } else { slug }
}

fn owner(project: &Path) -> Option<PathBuf> {
    let marker = Some(project.join(MARKER)).filter(|marker| marker.is_file())?;
    let root = PathBuf::from(fs::read_to_string(marker).ok()?.trim());
    // On Windows it is written in lower case.
    root.is_absolute().then(|| real_path(&root).into())
}

/// Where a session started, if its transcript still lies in Gemini CLI's folder.
pub fn started_in(transcript: &Path) -> Option<PathBuf> {
    owner(transcript.parent()?.parent()?)
}

pub fn transcripts(environment: &Environment, root: &Path) -> Vec<PathBuf> {
    let Ok(home) = home(environment) else { return Vec::new() };
    let root = real_path(root);
    let projects = children(&home.join("tmp"))
        .filter(|project| owner(project).is_some_and(|owner| owner.starts_with(&root)));
    let mut transcripts: Vec<_> = projects
        .flat_map(|project| children(&project.join("chats")))
        .filter(|path| {
            // Resuming an old session copies its document into a file of lines.
            let is_current = reading::is_document(path) && !path.with_extension("jsonl").exists();
            (is_json_lines(path) || is_current) && path.is_file()
        })
        .collect();
    // A copy starts with the same messages as its source, which must be read first.
    transcripts.sort_by_cached_key(|path| {
        (text(&reading::header(path), "startTime").map(String::from), path.clone())
    });
    transcripts
}

/// The result of the call that started a subagent names it.
pub fn subagents(transcript: &Path) -> Vec<Subagent> {
    let header = reading::header(transcript);
    let is_name = |id: &&str| id.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
    let Some(session) = text(&header, "sessionId").filter(is_name) else { return Vec::new() };
    let mut files: Vec<_> = children(&transcript.with_file_name(session)).collect();
    files.sort();
    let subagent = |transcript: PathBuf| {
        Some(Subagent { id: transcript.file_stem()?.to_str()?.into(), call: None, transcript })
    };
    files.into_iter().filter(|path| is_json_lines(path)).filter_map(subagent).collect()
}
