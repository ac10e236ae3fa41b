//! Pi.

mod edits;
mod folders;
mod hooks;
mod reading;
mod switches;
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

use super::mcp::{self, McpServer};
use super::program::{self, Version};
use super::shim::Shim;
use super::status_of;

const NAME: &str = "pi";
const TITLE: &str = "Pi";
const HOME_VARIABLE: &str = "PI_CODING_AGENT_DIR";
const SESSIONS_VARIABLE: &str = "PI_CODING_AGENT_SESSION_DIR";

/// The first version that tells extensions when a run is really over.
const OLDEST: Version = [0, 80, 4];

pub struct Pi;

impl Agent for Pi {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        TITLE
    }

    fn variables(&self) -> &'static [&'static str] {
        &[HOME_VARIABLE, SESSIONS_VARIABLE]
    }

    fn session_variables(&self) -> &'static [&'static str] {
        &["PI_SESSION_ID"]
    }

    /// Only the model's commands get it, and not those that the person types after `!`.
    fn always_names_its_session(&self) -> bool {
        false
    }

    fn status(&self, environment: &Environment, hook: &[String]) -> AgentStatus {
        status_of(NAME, TITLE, shim(environment).map(|shim| shim.path), check(environment, hook))
    }

    fn obstacle_in(&self, environment: &Environment, folder: &Path) -> Option<String> {
        switches::obstacle_in(&shim(environment).ok()?.path, folder)
    }

    fn install(&self, environment: &Environment, hook: &[String]) -> Result<bool> {
        shim(environment)?.install(hook)
    }

    fn uninstall(&self, environment: &Environment) -> Result<bool> {
        shim(environment)?.uninstall()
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

    fn mcp_servers(&self, transcript: &Path, cwd: &Path) -> Vec<McpServer> {
        let folders = [Some(cwd.join(".pi")), transcript.ancestors().nth(3).map(Path::to_owned)];
        mcp::in_files(folders.iter().flatten().map(|it| it.join("mcp.json")), "mcpServers")
    }

    fn find_transcripts(&self, environment: &Environment, root: &Path) -> Vec<PathBuf> {
        folders::transcripts(environment, root)
    }

    fn identify(&self, transcript: &Path) -> Result<Option<Header>> {
        reading::identify(transcript)
    }

    /// Pi has none of its own. What an extension's subagent changes belongs to the call that ran it.
    fn subagents(&self, _: &Path) -> Vec<Subagent> {
        Vec::new()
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
        let mut launch = self.launch(environment, session, cwd, &Start::default());
        let script = ["/bin/sh", "-c", include_str!("compact.sh"), "compact"];
        launch.argv.splice(..0, script.map(String::from));
        Ok(launch)
    }

    fn headless(
        &self,
        environment: &Environment,
        session: &Written,
        cwd: &Path,
        start: &Start,
    ) -> Launch {
        let mut launch = self.launch(environment, session, cwd, start);
        launch.argv.insert(1, "--print".into());
        launch
    }

    /// Pi takes a threshold for compaction from its settings only.
    fn launch(
        &self,
        environment: &Environment,
        session: &Written,
        cwd: &Path,
        start: &Start,
    ) -> Launch {
        let program = folders::program(environment).unwrap_or_else(|| NAME.into());
        let mut argv = vec![program.to_string_lossy().into()];
        argv.extend(match session.cursor.offset {
            0 => ["--session-id".into(), session.session.clone()],
            _ => ["--session".into(), session.transcript.to_string_lossy().into()],
        });
        let files = start.attachments.iter().map(|file| format!("@{}", file.display()));
        // A space of no width keeps a prompt from being taken for a file or a command.
        let prompt = start.prompt.map(|prompt| {
            if prompt.starts_with(['@', '/']) { format!("\u{200b}{prompt}") } else { prompt.into() }
        });
        let words: Vec<_> = files.chain(prompt).collect();
        if !words.is_empty() {
            argv.push("--".into());
            argv.extend(words);
        }
        let set = |&name: &&str| Some((name.into(), environment.get(name)?.into()));
        let env = self.variables().iter().filter_map(set).collect();
        Launch { title: TITLE.into(), argv, cwd: cwd.to_string_lossy().into(), env }
    }
}

fn shim(environment: &Environment) -> Result<Shim> {
    let path = folders::home(environment)?.join("extensions/turnback.js");
    Ok(Shim { path, source: include_str!("extension.js") })
}

fn check(environment: &Environment, hook: &[String]) -> Result<(HookState, String)> {
    let program = folders::program(environment);
    // Other programs are called `pi` too.
    let version = program.and_then(|program| program::package_version(&program));
    if !folders::home(environment)?.exists() && version.is_none() {
        let message = "Pi was not found. Install and start it, then run `turnback setup`.";
        return Ok((HookState::NoAgent, message.into()));
    }
    let (state, message) = shim(environment)?.check(hook)?;
    if state == HookState::Installed && version.is_some_and(|version| version < OLDEST) {
        let [major, minor, patch] = OLDEST;
        let message = format!("Recording needs Pi {major}.{minor}.{patch}. Update it.");
        return Ok((HookState::Broken, message));
    }
    Ok((state, message))
}
