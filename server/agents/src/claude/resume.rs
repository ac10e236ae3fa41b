//! Saves a new session, and starts Claude Code on it.

use std::path::Path;

use turnback_engine::agent::{Cursor, Environment, History, Resume, Start, Written};
use turnback_engine::error::{Context, Result};
use turnback_protocol::{Launch, Panel};
use uuid::Uuid;

use super::{Claude, transcripts, writing};
use crate::json::text;
use crate::{files, json_lines, panel};

/// Claude Code takes a window, keeps this much of it free for a reply, and compacts
/// [`MARGIN_TOKENS`] before the rest is full.
const REPLY_TOKENS: u64 = 20_000;
const MARGIN_TOKENS: u64 = 13_000;
const SMALLEST_WINDOW: u64 = 100_000;

impl Resume for Claude {
    fn write(&self, environment: &Environment, history: History) -> Result<Written> {
        let conversation = match history {
            History::Own(conversation) => conversation,
            History::Text(turns, cwd) => &writing::conversation_of(turns, cwd),
        };
        let session = Uuid::new_v4().to_string();
        let folder = transcripts::project(&self.program.home(environment)?, history.cwd());
        let transcript = folder.join(format!("{session}.jsonl"));
        let lines = writing::lines(conversation, &session)
            .could_not(|| "read a stored record of the session")?;
        let text = lines.concat();
        if !lines.is_empty() {
            files::save_new(&transcript, &text)?;
        }
        let (offset, line) = (text.len() as u64, lines.len() as u64);
        let cursor = Cursor { offset, line, ..Cursor::default() };
        Ok(Written { session, cwd: history.cwd().into(), transcript, cursor })
    }

    fn launch(&self, environment: &Environment, session: &Written, start: &Start) -> Launch {
        let flag = if session.cursor.offset == 0 { "--session-id" } else { "--resume" };
        let mut argv = vec![self.program.word(environment), flag.into(), session.session.clone()];
        argv.extend(prompt(start).into_iter().flat_map(|prompt| ["--".into(), prompt]));
        let mut launch = self.program.launch(environment, argv, &session.cwd);
        launch.env.extend(start.compact_at.into_iter().flat_map(threshold));
        launch
    }

    /// Its panel fills a prompt in, and leaves the sending to the person.
    fn panel(&self, origin: &Path, session: &Written, start: &Start) -> Option<Panel> {
        let began =
            json_lines::objects(origin, 0).find(|record| record["entrypoint"].is_string())?;
        if text(&began, "entrypoint") != Some("claude-vscode") {
            return None;
        }
        let arguments = [session.session.clone()].into_iter().chain(prompt(start)).map(Into::into);
        let open = panel::command("claude-vscode.primaryEditor.open", arguments);
        Some(panel::of_extension("anthropic.claude-code", open))
    }

    fn headless(&self, environment: &Environment, session: &Written, start: &Start) -> Launch {
        let mut launch = self.launch(environment, session, start);
        launch.argv.insert(1, "-p".into());
        launch
    }

    fn compaction(&self, environment: &Environment, session: &Written) -> Result<Launch> {
        let mut launch = self.launch(environment, session, &Start::default());
        launch.argv.extend(["-p", "/compact"].map(String::from));
        Ok(launch)
    }
}

fn prompt(start: &Start) -> Option<String> {
    let attachments = start.attachments.iter().map(|file| attachment(file));
    let paragraphs: Vec<_> =
        start.prompt.map(String::from).into_iter().chain(attachments).collect();
    let mut prompt = paragraphs.join("\n\n");
    let first_word = prompt.split_whitespace().next()?;
    // A command would be run, even after white space. A path is left alone.
    if first_word.strip_prefix('/').is_some_and(|name| !name.contains('/')) {
        prompt.insert(0, '\\');
    }
    // A word such as `update` would be taken for a subcommand, even after `--`.
    let is_word = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_lowercase());
    if prompt.split('-').all(is_word) {
        prompt.push(' ');
    }
    Some(prompt)
}

/// A mention cannot hold a quotation mark, and `#` would start a range of lines.
fn attachment(file: &Path) -> String {
    let path = file.to_string_lossy();
    match path.contains(['"', '#', '\n']) {
        true => format!("Read this file too: {path:?}"),
        false => format!("@\"{path}\""),
    }
}

/// Variables, since a version that does not know an option would refuse to start.
fn threshold(tokens: u64) -> Vec<(String, String)> {
    let window = tokens.saturating_add(REPLY_TOKENS + MARGIN_TOKENS);
    let mut variables =
        vec![("CLAUDE_CODE_AUTO_COMPACT_WINDOW".into(), window.max(SMALLEST_WINDOW).to_string())];
    if window < SMALLEST_WINDOW {
        let percent = 100.0 * tokens as f64 / (SMALLEST_WINDOW - REPLY_TOKENS) as f64;
        variables.push(("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE".into(), percent.to_string()));
    }
    variables
}
