//! Gemini CLI.

mod attachments;
mod call_ids;
mod edits;
mod folders;
mod hooks;
mod launching;
mod messages;
mod reading;
mod settings;
mod tools;
mod writing;

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use turnback_engine::agent::{
    Agent, Batch, Conversation, Cursor, Environment, Header, Start, Subagent, Turn, Written,
};
use turnback_engine::error::{Error, Result};
use turnback_engine::timeline::HookEvent;
use turnback_protocol::{AgentStatus, Launch};

use super::mcp::{self, McpServer};
use super::purpose::Purposes;

const NAME: &str = "gemini";
const TITLE: &str = "Gemini CLI";
const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";
const TRUST_VARIABLE: &str = "GEMINI_CLI_TRUST_WORKSPACE";
const SANDBOX_VARIABLE: &str = "GEMINI_SANDBOX";

pub struct Gemini;

impl Agent for Gemini {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        TITLE
    }

    fn variables(&self) -> &'static [&'static str] {
        &[HOME_VARIABLE, TRUST_VARIABLE, SANDBOX_VARIABLE]
    }

    fn status(&self, environment: &Environment, hook: &[String]) -> AgentStatus {
        settings::status(environment, hook)
    }

    fn obstacle_in(&self, environment: &Environment, folder: &Path) -> Option<String> {
        settings::obstacle_in(environment, folder)
    }

    fn install(&self, environment: &Environment, hook: &[String]) -> Result<bool> {
        settings::install(environment, hook)
    }

    fn uninstall(&self, environment: &Environment) -> Result<bool> {
        settings::uninstall(environment)
    }

    fn read_hook(&self, payload: &str) -> Result<Option<HookEvent>> {
        hooks::read(payload)
    }

    fn notice(&self, notice: &str) -> String {
        super::hook_input::added_context("BeforeAgent", notice)
    }

    fn subagents_outlive_replies(&self) -> bool {
        false
    }

    fn reports_every_failure(&self) -> bool {
        false
    }

    fn refusal(&self, reason: &str) -> String {
        serde_json::json!({"decision": "deny", "reason": reason}).to_string()
    }

    fn purposes(&self) -> Purposes {
        tools::PURPOSES
    }

    fn mcp_servers(&self, transcript: &Path, cwd: &Path) -> Vec<McpServer> {
        let folders =
            [Some(cwd.join(".gemini")), transcript.ancestors().nth(4).map(Path::to_owned)];
        mcp::in_files(folders.iter().flatten().map(|it| it.join("settings.json")), "mcpServers")
    }

    fn mcp_prefix(&self) -> &'static str {
        "mcp_"
    }

    fn find_transcripts(&self, environment: &Environment, root: &Path) -> Vec<PathBuf> {
        folders::transcripts(environment, root)
    }

    fn identify(&self, transcript: &Path) -> Result<Option<Header>> {
        reading::identify(transcript)
    }

    fn subagents(&self, transcript: &Path) -> Vec<Subagent> {
        folders::subagents(transcript)
    }

    fn read_transcript(&self, transcript: &Path, cursor: &Cursor) -> Result<Batch> {
        reading::read(transcript, cursor)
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

    /// With `--prompt`, Gemini CLI sends `/compress` to the model as a prompt, and ACP lacks it.
    fn compaction(&self, _: &Environment, _: &Written, _: &Path) -> Result<Launch> {
        Err(Error::bad_input(
            "Gemini CLI compacts on request only in its terminal UI",
            "Type /compress there. Turnback records that compaction.",
        ))
    }

    fn attach(&self, session: &Written, cwd: &Path, files: &[PathBuf]) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        writing::append(session, cwd, attachments::content(files)?)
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
