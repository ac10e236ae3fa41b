//! Claude Code.

mod backups;
mod edits;
mod folders;
mod foreign;
mod hooks;
mod launching;
mod permissions;
mod prompts;
mod reading;
pub mod script;
mod settings;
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

const NAME: &str = "claude";
const TITLE: &str = "Claude Code";
const CONFIG_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

pub struct Claude;

impl Agent for Claude {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        TITLE
    }

    fn variables(&self) -> &'static [&'static str] {
        &[CONFIG_VARIABLE]
    }

    fn session_variables(&self) -> &'static [&'static str] {
        &["CLAUDE_CODE_SESSION_ID"]
    }

    fn status(&self, environment: &Environment, hook: &[String]) -> AgentStatus {
        settings::status(environment, hook)
    }

    fn obstacle_in(&self, _: &Environment, folder: &Path) -> Option<String> {
        settings::obstacle_in(folder)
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

    fn answer_for_another(&self, payload: &str) -> Option<&'static str> {
        foreign::answer(payload)
    }

    fn reports_prompts_as_typed(&self) -> bool {
        true
    }

    fn notice(&self, notice: &str) -> String {
        hook_input::added_context("UserPromptSubmit", notice)
    }

    fn refusal(&self, reason: &str) -> String {
        super::hook_input::denial(reason)
    }

    fn purposes(&self) -> Purposes {
        tools::PURPOSES
    }

    fn mcp_servers(&self, transcript: &Path, cwd: &Path) -> Vec<McpServer> {
        // `.claude.json` is beside the usual folder, and inside one that has been moved.
        let homes = transcript.ancestors().skip(3).take(2).map(|it| it.join(".claude.json"));
        let path = homes.into_iter().find(|path| path.exists()).unwrap_or_default();
        let own = super::files::settings(&path);
        let folders = || mcp::project_folders(cwd);
        let local = folders().flat_map(|folder| {
            mcp::listed(&own["projects"][&*folder.to_string_lossy()]["mcpServers"], &path)
        });
        let shared = mcp::in_files(folders().map(|it| it.join(".mcp.json")), "mcpServers");
        local.chain(shared).chain(mcp::listed(&own["mcpServers"], &path)).collect()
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
        let mut launch = self.launch(environment, session, cwd, &Start::default());
        launch.argv.extend(["-p", "/compact"].map(String::from));
        Ok(launch)
    }

    fn cache_lifetime(&self) -> Option<std::time::Duration> {
        Some(std::time::Duration::from_hours(1))
    }

    fn headless(
        &self,
        environment: &Environment,
        session: &Written,
        cwd: &Path,
        start: &Start,
    ) -> Launch {
        let mut launch = self.launch(environment, session, cwd, start);
        launch.argv.insert(1, "-p".into());
        launch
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
