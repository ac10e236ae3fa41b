//! Starts Claude Code on a written session.

use std::path::Path;

use turnback_engine::agent::{Environment, Start, Written};
use turnback_protocol::Launch;

use super::{CONFIG_VARIABLE, NAME, TITLE, folders};

/// Claude Code takes a window, keeps this much of it free for a reply, and compacts
/// [`MARGIN_TOKENS`] before the rest is full.
const REPLY_TOKENS: u64 = 20_000;
const MARGIN_TOKENS: u64 = 13_000;
const SMALLEST_WINDOW: u64 = 100_000;

pub fn launch(environment: &Environment, session: &Written, cwd: &Path, start: &Start) -> Launch {
    let program = folders::program(environment).unwrap_or_else(|| NAME.into());
    let flag = if session.cursor.offset == 0 { "--session-id" } else { "--resume" };
    let mut argv = vec![program.to_string_lossy().into(), flag.into(), session.session.clone()];
    argv.extend(prompt(start).into_iter().flat_map(|prompt| ["--".into(), prompt]));
    let config = environment.get(CONFIG_VARIABLE).map(|folder| (CONFIG_VARIABLE, folder.into()));
    let variables = config.into_iter().chain(start.compact_at.into_iter().flat_map(threshold));
    Launch {
        title: TITLE.into(),
        argv,
        cwd: cwd.to_string_lossy().into(),
        env: variables.map(|(name, value)| (name.into(), value)).collect(),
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
    if prompt
        .split('-')
        .all(|part| !part.is_empty() && part.bytes().all(|it| it.is_ascii_lowercase()))
    {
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
fn threshold(tokens: u64) -> Vec<(&'static str, String)> {
    let window = tokens.saturating_add(REPLY_TOKENS + MARGIN_TOKENS);
    let mut variables =
        vec![("CLAUDE_CODE_AUTO_COMPACT_WINDOW", window.max(SMALLEST_WINDOW).to_string())];
    if window < SMALLEST_WINDOW {
        let percent = 100.0 * tokens as f64 / (SMALLEST_WINDOW - REPLY_TOKENS) as f64;
        variables.push(("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", percent.to_string()));
    }
    variables
}
