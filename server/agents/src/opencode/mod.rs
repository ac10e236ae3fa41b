//! OpenCode.
//!
//! Its sessions are rows of a database, which is only ever opened read-only. A transcript is
//! `DATABASE/SESSION`, or a file from `opencode export`.

mod call_ids;
mod database;
mod edits;
mod export;
mod folders;
mod hooks;
mod launching;
mod messages;
mod reading;
mod tools;
mod writing;

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use turnback_engine::agent::{
    Agent, Batch, Conversation, Cursor, Environment, Header, Start, Subagent, Turn, Written,
};
use turnback_engine::error::Result;
use turnback_engine::timeline::HookEvent;
use turnback_protocol::{AgentStatus, HookState, Launch};

use self::database::StoredSession;
use self::export::Export;
use super::mcp::{self, McpServer};
use super::purpose::Purposes;
use super::shim::Shim;
use super::status_of;

const NAME: &str = "opencode";
const TITLE: &str = "OpenCode";

pub struct OpenCode;

impl Agent for OpenCode {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        TITLE
    }

    fn variables(&self) -> &'static [&'static str] {
        folders::VARIABLES
    }

    /// OpenCode sets none, so the plugin does.
    fn session_variables(&self) -> &'static [&'static str] {
        &["TURNBACK_OPENCODE_SESSION"]
    }

    fn status(&self, environment: &Environment, hook: &[String]) -> AgentStatus {
        status_of(
            NAME,
            TITLE,
            plugin(environment).map(|plugin| plugin.path),
            check(environment, hook),
        )
    }

    fn install(&self, environment: &Environment, hook: &[String]) -> Result<bool> {
        plugin(environment)?.install(hook)
    }

    fn uninstall(&self, environment: &Environment) -> Result<bool> {
        plugin(environment)?.uninstall()
    }

    fn read_hook(&self, payload: &str) -> Result<Option<HookEvent>> {
        hooks::read(payload)
    }

    fn notice(&self, notice: &str) -> String {
        notice.into()
    }

    fn refusal(&self, reason: &str) -> String {
        reason.into()
    }

    fn purposes(&self) -> Purposes {
        tools::PURPOSES
    }

    fn plan_in<'a>(&self, reply: &'a str) -> Option<&'a str> {
        Some(reply)
    }

    fn mcp_servers(&self, transcript: &Path, cwd: &Path) -> Vec<McpServer> {
        let home = transcript.ancestors().nth(3).filter(|data| data.ends_with(".local/share"));
        let own =
            home.and_then(|data| data.ancestors().nth(2)).map(|it| it.join(".config").join(NAME));
        let folders = mcp::project_folders(cwd).flat_map(|it| [it.join(".opencode"), it.into()]);
        let files = |folder: PathBuf| ["opencode.jsonc", "opencode.json"].map(|it| folder.join(it));
        mcp::in_files(folders.chain(own).flat_map(files), "mcp")
    }

    fn mcp_prefix(&self) -> &'static str {
        ""
    }

    fn find_transcripts(&self, environment: &Environment, root: &Path) -> Vec<PathBuf> {
        let databases = folders::databases(environment).unwrap_or_default();
        databases.iter().flat_map(|file| database::transcripts(file, root)).collect()
    }

    fn identify(&self, transcript: &Path) -> Result<Option<Header>> {
        match StoredSession::open(transcript)? {
            Some(session) => session.header(),
            None => Ok(Export::open(transcript)?.and_then(|export| export.header())),
        }
    }

    /// A database that cannot be read counts, so that reading it says why.
    fn has_transcript(&self, transcript: &Path) -> bool {
        match StoredSession::open(transcript) {
            Ok(Some(session)) => session.exists().unwrap_or(true),
            Ok(None) => transcript.is_file(),
            Err(_) => true,
        }
    }

    fn subagents(&self, transcript: &Path) -> Vec<Subagent> {
        let session = StoredSession::open(transcript).ok().flatten();
        session.and_then(|session| session.subagents().ok()).unwrap_or_default()
    }

    fn read_transcript(&self, transcript: &Path, cursor: &Cursor) -> Result<Batch> {
        let waiting = folders::waiting_export(transcript);
        match StoredSession::open(transcript)? {
            Some(session) if session.exists()? => reading::read(&session, cursor),
            // It was written, and not yet launched.
            _ if waiting.is_file() => reading::read(&Export::require(&waiting)?, cursor),
            _ => reading::read(&Export::require(transcript)?, cursor),
        }
    }

    fn write_transcript(
        &self,
        environment: &Environment,
        conversation: &Conversation,
    ) -> Result<Written> {
        writing::write(environment, conversation)
    }

    fn write_turns(
        &self,
        environment: &Environment,
        turns: &[Turn],
        cwd: &Path,
    ) -> Result<Written> {
        writing::write_turns(environment, turns, cwd)
    }

    fn compaction(
        &self,
        environment: &Environment,
        session: &Written,
        cwd: &Path,
    ) -> Result<Launch> {
        Ok(launching::compaction(environment, session, cwd))
    }

    fn headless(
        &self,
        environment: &Environment,
        session: &Written,
        cwd: &Path,
        start: &Start,
    ) -> Launch {
        launching::headless(environment, session, cwd, start)
    }

    fn launch(
        &self,
        environment: &Environment,
        session: &Written,
        cwd: &Path,
        start: &Start,
    ) -> Launch {
        launching::launch(environment, session, cwd, start)
    }
}

fn plugin(environment: &Environment) -> Result<Shim> {
    let path = folders::config(environment)?.join("plugins/turnback.js");
    Ok(Shim { path, source: include_str!("plugin.js") })
}

fn check(environment: &Environment, hook: &[String]) -> Result<(HookState, String)> {
    let has_run = folders::config(environment)?.exists()
        || folders::databases(environment)?.iter().any(|database| database.exists());
    if !has_run && folders::program(environment).is_none() {
        let message = "OpenCode was not found. Install it, then run `turnback setup`.";
        return Ok((HookState::NoAgent, message.into()));
    }
    let checked = plugin(environment)?.check(hook)?;
    let is_pure = matches!(environment.get(folders::PURE_VARIABLE), Some("1" | "true"));
    if checked.0 == HookState::Installed && is_pure {
        let message = "OPENCODE_PURE switches all plugins off, Turnback's too. Unset it.";
        return Ok((HookState::Broken, message.into()));
    }
    Ok(checked)
}
