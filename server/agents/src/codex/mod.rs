//! Codex CLI. It calls a session a thread, a run a turn, and a transcript a rollout.
//!
//! In direct mode the model calls tools. In code mode it sends a script that calls them: the
//! script is what the conversation holds, and the calls inside it are what hooks report.

mod calls;
mod config;
mod entries;
mod folders;
mod hooks;
mod launch;
mod line;
mod patch;
mod reading;
mod settings;
mod shared_server;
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
use turnback_protocol::{AgentStatus, Launch};

use super::hook_input;
use super::mcp::{self, McpServer};
use super::purpose::Purposes;

const NAME: &str = "codex";
const TITLE: &str = "Codex";
const HOME_VARIABLE: &str = "CODEX_HOME";

pub struct Codex;

impl Agent for Codex {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        TITLE
    }

    fn variables(&self) -> &'static [&'static str] {
        &[HOME_VARIABLE]
    }

    /// A subagent has a thread of its own.
    fn session_variables(&self) -> &'static [&'static str] {
        &["CODEX_SESSION_ID", "CODEX_THREAD_ID"]
    }

    fn status(&self, environment: &Environment, hook: &[String]) -> AgentStatus {
        settings::status(environment, hook)
    }

    fn obstacle_in(&self, environment: &Environment, folder: &Path) -> Option<String> {
        settings::obstacle_in(environment, folder)
    }

    fn stop_unseen_work(
        &self,
        environment: &Environment,
        session: &str,
        transcript: &Path,
    ) -> Result<()> {
        shared_server::stop(environment, session, transcript)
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
        hook_input::added_context("UserPromptSubmit", notice)
    }

    fn refusal(&self, reason: &str) -> String {
        hook_input::denial(reason)
    }

    fn tries_before_asking(&self) -> bool {
        true
    }

    fn placeholders(&self) -> &'static [&'static str] {
        &[".agents", ".aws", ".codex"]
    }

    fn purposes(&self) -> Purposes {
        tools::PURPOSES
    }

    fn plan_in<'a>(&self, reply: &'a str) -> Option<&'a str> {
        Some(reply.split_once("<proposed_plan>")?.1.split("</proposed_plan>").next()?.trim())
    }

    fn mcp_servers(&self, transcript: &Path, cwd: &Path) -> Vec<McpServer> {
        let home = folders::home_of(transcript);
        let folders = mcp::project_folders(cwd).map(|folder| folder.join(".codex"));
        let servers = |folder: PathBuf| {
            let path = folder.join("config.toml");
            mcp::listed(&config::read_at(&path).unwrap_or_default()["mcp_servers"], &path)
        };
        folders.chain(home.map(Path::to_owned)).flat_map(servers).collect()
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

    fn compaction(
        &self,
        environment: &Environment,
        session: &Written,
        cwd: &Path,
    ) -> Result<Launch> {
        super::needs_fifos(TITLE)?;
        Ok(launch::compaction(environment, session, cwd))
    }

    fn headless(
        &self,
        environment: &Environment,
        session: &Written,
        cwd: &Path,
        start: &Start,
    ) -> Launch {
        let mut launch = self.launch(environment, session, cwd, start);
        launch.argv.splice(1..1, ["exec", "--skip-git-repo-check"].map(String::from));
        launch
    }

    fn launch(
        &self,
        environment: &Environment,
        session: &Written,
        cwd: &Path,
        start: &Start,
    ) -> Launch {
        launch::resume(environment, session, cwd, start)
    }
}
