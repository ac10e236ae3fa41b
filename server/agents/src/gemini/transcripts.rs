//! Where Gemini CLI keeps its transcripts, and whose they are.
//!
//! A project's sessions are in `tmp/NAME/chats`, and `tmp/NAME/.project_root` says whose they are.

use std::fs;
use std::path::{Path, PathBuf};

use turnback_engine::agent::{Batch, Cursor, Environment, Header, Subagent, Transcripts};
use turnback_engine::error::Result;

use super::messages::{self, text_of};
use super::{Gemini, reading};
use crate::files::{self, children, is_json_lines, real_path, start_time};
use crate::json::{items, text};
use crate::json_lines::objects;

const MARKER: &str = ".project_root";

impl Transcripts for Gemini {
    fn find_transcripts(&self, environment: &Environment, root: &Path) -> Vec<PathBuf> {
        let Ok(home) = self.program.home(environment) else { return Vec::new() };
        let root = real_path(root);
        let projects = children(&home.join("tmp"))
            .filter(|project| owner(project).is_some_and(|owner| owner.starts_with(&root)));
        let mut transcripts: Vec<_> = projects
            .flat_map(|project| children(&project.join("chats")))
            .filter(|path| {
                // Resuming an old session copies its document into a file of lines.
                let is_current =
                    reading::is_document(path) && !path.with_extension("jsonl").exists();
                (is_json_lines(path) || is_current) && path.is_file()
            })
            .collect();
        // A copy starts with the same messages as its source, which must be read first.
        transcripts.sort_by_cached_key(|path| {
            let read = || text(&reading::header(path), "startTime").map(String::from);
            (start_time(path, read), path.clone())
        });
        transcripts
    }

    fn identify(&self, transcript: &Path) -> Result<Option<Header>> {
        let header = reading::header(transcript);
        let session = text(&header, "sessionId").filter(|_| header["projectHash"].is_string());
        let Some(session) = session.filter(|_| header["kind"] != "subagent") else {
            return Ok(None);
        };
        let lines = (!reading::is_document(transcript)).then(|| objects(transcript, 0));
        let all = items(&header["messages"]).iter().cloned().chain(lines.into_iter().flatten());
        let all = all
            .flat_map(|line| items(&line["$set"]["messages"]).to_vec().into_iter().chain([line]));
        // The marker tells where it started, if the transcript still lies in Gemini CLI's folder.
        let (mut cwd, mut has_conversation) =
            (transcript.ancestors().nth(2).and_then(owner), false);
        for message in all {
            if messages::is_session_context(&message) {
                cwd = cwd.or_else(|| workspace(&text_of(&message["content"])));
            } else {
                has_conversation |= message["type"] == "user" || message["type"] == "gemini";
            }
            if has_conversation && cwd.is_some() {
                break;
            }
        }
        // With a folder that no path in it names, absolute paths stay as they are.
        let cwd = cwd.unwrap_or_else(|| transcript.into());
        Ok(has_conversation.then(|| Header { session: session.into(), cwd }))
    }

    fn subagents(&self, transcript: &Path) -> Vec<Subagent> {
        subagents(transcript)
    }

    fn read_transcript(&self, transcript: &Path, cursor: &Cursor) -> Result<Batch> {
        reading::read(transcript, cursor)
    }
}

/// The folder for the sessions that start in `cwd`. Gemini CLI adopts one that is claimed here.
pub fn claim_chats(home: &Path, cwd: &Path) -> Result<PathBuf> {
    let cwd = real_path(cwd);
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

fn workspace(context: &str) -> Option<PathBuf> {
    let folders = context.split_once("**Workspace Directories:**\n")?.1;
    let first = folders.lines().next()?.trim_start().strip_prefix("- ")?;
    Some(PathBuf::from(first)).filter(|folder| folder.is_absolute())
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
