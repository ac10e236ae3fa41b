//! Where Claude Code keeps its transcripts, and whose they are.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use turnback_engine::agent::{Batch, Cursor, Environment, Header, Subagent, Transcripts};
use turnback_engine::error::Result;

use super::{Claude, reading};
use crate::files::{self, children, is_json_lines, real_path};
use crate::json::{self, text};
use crate::json_lines::{JsonLines, objects};

/// A longer name of a project's folder is cut here and given a hash.
const MAX_NAME: usize = 200;

impl Transcripts for Claude {
    /// Names are lossy, so these may include sessions of a folder such as `root-2`.
    fn find_transcripts(&self, environment: &Environment, root: &Path) -> Vec<PathBuf> {
        let Ok(home) = self.program.home(environment) else { return Vec::new() };
        let mut prefix = dashed(&real_path(root));
        prefix.truncate(MAX_NAME);
        // On Windows the drive's letter comes in either case.
        prefix.make_ascii_lowercase();
        let projects = children(&home.join("projects")).filter(|project| {
            let name =
                project.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
            let rest = name.strip_prefix(&prefix);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('-') || prefix == "-")
        });
        let mut transcripts: Vec<_> = projects
            .flat_map(|project| children(&project))
            .filter(|path| is_json_lines(path) && subagent_id(path).is_none() && path.is_file())
            .map(|path| (files::start_time(&path, || first_text(&path, "timestamp")), path))
            .collect();
        // A fork starts with the same records as its source, which must be read first.
        transcripts.sort_by(|(one, _), (other, _)| one.cmp(other));
        for forks in transcripts.chunk_by_mut(|(one, _), (next, _)| one == next) {
            forks.sort_by_cached_key(|(_, path)| (files::created(path), path.clone()));
        }
        transcripts.into_iter().map(|(_, path)| path).collect()
    }

    fn identify(&self, transcript: &Path) -> Result<Option<Header>> {
        // Old versions start a resumed session with records that carry the former id.
        let name = transcript.file_stem().and_then(|stem| stem.to_str());
        let name = name.filter(|name| uuid::Uuid::try_parse(name).is_ok());
        Ok(JsonLines::from_start(transcript)?.objects().find_map(|record| {
            let (session, cwd) = (text(&record, "sessionId")?, text(&record, "cwd")?);
            let is_spoken = matches!(text(&record, "type"), Some("user" | "assistant"));
            (is_spoken && record["message"].is_object() && record["isSidechain"] != true)
                .then(|| Header { session: name.unwrap_or(session).into(), cwd: cwd.into() })
        }))
    }

    fn reaches_back_to(&self, transcript: &Path) -> Option<Timestamp> {
        let first = first_record(transcript)?;
        let follows = ["parentUuid", "logicalParentUuid"].iter().any(|key| first[key].is_string());
        json::time(&first).filter(|_| !follows)
    }

    fn subagents(&self, transcript: &Path) -> Vec<Subagent> {
        let mut files = Vec::new();
        let mut level = vec![transcript.with_extension("").join("subagents")];
        // A workflow's agents are two folders further down.
        for _ in 0..3 {
            level = level.iter().flat_map(|folder| children(folder)).collect();
            files.extend(level.extract_if(.., |path| path.extension().is_some()));
        }
        // Up to 2.1.1 they lay beside the main transcripts.
        let session = transcript.file_stem().and_then(|stem| stem.to_str());
        files.extend(transcript.parent().into_iter().flat_map(children).filter(|path| {
            subagent_id(path).is_some() && first_text(path, "sessionId").as_deref() == session
        }));
        files.sort();
        files.into_iter().filter_map(subagent).collect()
    }

    fn read_transcript(&self, transcript: &Path, cursor: &Cursor) -> Result<Batch> {
        reading::read(transcript, cursor)
    }
}

/// The folder for the transcripts of sessions that start in `cwd`.
pub fn project(home: &Path, cwd: &Path) -> PathBuf {
    let cwd = real_path(cwd);
    let mut name = dashed(&cwd);
    if name.len() > MAX_NAME {
        name = format!("{}-{}", &name[..MAX_NAME], hash(&cwd));
    }
    home.join("projects").join(name)
}

/// Counts in UTF-16, as JavaScript does, so an emoji becomes two dashes.
pub fn dashed(path: &str) -> String {
    let bytes = path.encode_utf16().map(|unit| u8::try_from(unit).ok());
    bytes.map(|byte| byte.filter(u8::is_ascii_alphanumeric).map_or('-', char::from)).collect()
}

/// The size of Java's string hash, in base 36.
fn hash(path: &str) -> String {
    let step = |hash: i32, unit: u16| hash.wrapping_mul(31).wrapping_add(unit.into());
    let hash = path.encode_utf16().fold(0, step).unsigned_abs();
    let rests = std::iter::successors(Some(hash), |rest| Some(rest / 36).filter(|&rest| rest > 0));
    let digits: Vec<_> = rests.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    digits.into_iter().rev().collect()
}

pub fn subagent(transcript: PathBuf) -> Option<Subagent> {
    let id = subagent_id(&transcript)?.to_owned();
    // Claude Code's own helpers, which start with a copy of the main conversation.
    if ["acompact-", "aprompt_suggestion-"].iter().any(|helper| id.starts_with(helper)) {
        return None;
    }
    let meta = files::settings(&transcript.with_extension("meta.json"));
    Some(Subagent { id, call: text(&meta, "toolUseId").map(String::from), transcript })
}

pub fn subagent_id(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.strip_prefix("agent-")?.strip_suffix(".jsonl")
}

/// That member of the first record of the conversation.
pub fn first_text(transcript: &Path, key: &str) -> Option<String> {
    text(&first_record(transcript)?, key).map(String::from)
}

fn first_record(transcript: &Path) -> Option<serde_json::Value> {
    objects(transcript, 0).find(|record| record["uuid"].is_string())
}
