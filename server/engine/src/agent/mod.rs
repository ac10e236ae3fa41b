//! What the engine needs of an agent. The `turnback-agents` crate has those that there are.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use turnback_platform::program::words;
use turnback_protocol::{AgentStatus, Launch};

use crate::error::{Error, Result};
pub use crate::timeline::Turn;
use crate::timeline::{HookEvent, Record};

static REGISTERED: OnceLock<&[&dyn Agent]> = OnceLock::new();

/// Stands for any agent that is recorded through the `turnback/record*` methods.
pub const OTHER: &str = "other";

/// A program calls this first. Later calls change nothing.
pub fn register(agents: &'static [&'static dyn Agent]) {
    REGISTERED.get_or_init(|| agents);
}

pub fn all() -> &'static [&'static dyn Agent] {
    REGISTERED.get().copied().unwrap_or_default()
}

pub fn named(name: &str) -> Result<&'static dyn Agent> {
    all().iter().copied().find(|agent| agent.name() == name).ok_or_else(|| {
        let names: Vec<_> = all().iter().map(|agent| agent.name()).collect();
        Error::bad_input(
            format!("There is no agent named {name:?}"),
            format!("Choose one of: {}.", names.join(", ")),
        )
    })
}

pub fn why_no_compaction(agent: &dyn Agent) -> Option<Error> {
    agent.compaction(&Environment::default(), &Written::default(), Path::new("/")).err()
}

/// Takes a batch file out of a launch, since it would read the prompt as a command.
pub fn direct(mut launch: Launch) -> Result<Launch> {
    let Some(program) = launch.argv.first().map(PathBuf::from) else { return Ok(launch) };
    let words = words(&program).ok_or_else(|| {
        Error::bad_input(
            format!("{} is a batch file, which cannot be given a prompt safely", program.display()),
            format!("Install {} with npm or its own installer.", launch.title),
        )
    })?;
    launch.argv.splice(..1, words);
    Ok(launch)
}

pub trait Agent: Sync {
    fn name(&self) -> &'static str;
    fn title(&self) -> &'static str;
    /// The environment variables that move the agent's home folder, or decide whether it runs hooks.
    fn variables(&self) -> &'static [&'static str];
    /// Those in which a command that the agent starts finds the id of its session.
    fn session_variables(&self) -> &'static [&'static str] {
        &[]
    }
    /// If not, a command without them may still be the agent's, which its ancestors then tell.
    fn always_names_its_session(&self) -> bool {
        !self.session_variables().is_empty()
    }

    /// `hook` is the command line that the agent should run for every event.
    fn status(&self, environment: &Environment, hook: &[String]) -> AgentStatus;
    /// What keeps installed hooks from running in `folder`, and what to do about it.
    fn obstacle_in(&self, _environment: &Environment, _folder: &Path) -> Option<String> {
        None
    }
    /// Returns whether the settings changed.
    fn install(&self, environment: &Environment, hook: &[String]) -> Result<bool>;
    /// Returns whether the settings changed.
    fn uninstall(&self, environment: &Environment) -> Result<bool>;

    /// `None` for an event of no interest, and for another product's payload.
    fn read_hook(&self, payload: &str) -> Result<Option<HookEvent>>;
    /// What to print if the payload is from another program that runs this agent's hooks, and
    /// that would stop for want of an answer.
    fn answer_for_another(&self, _payload: &str) -> Option<&'static str> {
        None
    }
    /// What a prompt's hook prints so that the model reads `notice` with that prompt.
    fn notice(&self, notice: &str) -> String;
    /// If so, the event for a message that is typed during a run comes before the model gets it.
    fn reports_prompts_as_typed(&self) -> bool {
        false
    }

    /// If not, the end of a reply also stops them, and no event need say so.
    fn subagents_outlive_replies(&self) -> bool {
        true
    }

    /// For an agent that works on in a server after its window is closed. Returns once it has stopped.
    fn stop_unseen_work(
        &self,
        _environment: &Environment,
        _session: &str,
        _transcript: &Path,
    ) -> Result<()> {
        Ok(())
    }

    /// If so, a call that asks for permission may already have run in a sandbox, and written files.
    fn tries_before_asking(&self) -> bool {
        false
    }

    /// The names of the empty folders that its sandbox makes for as long as a command runs.
    fn placeholders(&self) -> &'static [&'static str] {
        &[]
    }

    /// If not, a session that ends in the middle of a run may have failed as well as been stopped.
    fn reports_every_failure(&self) -> bool {
        true
    }

    /// What the hook before a call prints so that the call does not run, and the model reads `reason`.
    fn refusal(&self, reason: &str) -> String;

    fn purposes(&self) -> Purposes {
        &[]
    }
    fn purpose(&self, tool: &str) -> Option<Purpose> {
        self.purposes().iter().find(|(_, tools)| tools.contains(&tool)).map(|(purpose, _)| *purpose)
    }
    /// The plan in the last reply of a run that only planned, for an agent that proposes it so.
    fn plan_in<'a>(&self, _reply: &'a str) -> Option<&'a str> {
        None
    }
    /// Those of the session with this main transcript. The settings that take precedence come first.
    fn mcp_servers(&self, transcript: &Path, cwd: &Path) -> Vec<McpServer>;
    /// What the names of their tools begin with, before the server's own name.
    fn mcp_prefix(&self) -> &'static str {
        "mcp__"
    }

    /// Main transcripts that may have been recorded in `root` or below it, oldest first.
    fn find_transcripts(&self, environment: &Environment, root: &Path) -> Vec<PathBuf>;
    /// `None` if the file is not a main transcript of this agent, or holds no conversation.
    fn identify(&self, transcript: &Path) -> Result<Option<Header>>;
    /// A path need not be a file: it may name a session in a database.
    fn has_transcript(&self, transcript: &Path) -> bool {
        transcript.exists()
    }
    fn subagents(&self, transcript: &Path) -> Vec<Subagent>;
    /// Reads a bounded part of a main or subagent transcript, starting at `cursor`.
    fn read_transcript(&self, transcript: &Path, cursor: &Cursor) -> Result<Batch>;

    /// Writes a new session in the agent's own folder.
    fn write_transcript(
        &self,
        environment: &Environment,
        conversation: &Conversation,
    ) -> Result<Written>;
    /// Writes a new session whose history is plain text, such as another agent's conversation.
    fn write_turns(&self, environment: &Environment, turns: &[Turn], cwd: &Path)
    -> Result<Written>;
    /// A command that compacts a written session in place and exits, without asking anything.
    /// It has no effect of its own, and the error says why the agent has none.
    fn compaction(
        &self,
        environment: &Environment,
        session: &Written,
        cwd: &Path,
    ) -> Result<Launch>;
    /// How long the provider keeps a conversation cached, where resuming without that is costly.
    fn cache_lifetime(&self) -> Option<std::time::Duration> {
        None
    }
    /// Adds files to a session that was just written, for an agent that would lose them otherwise.
    fn attach(&self, _session: &Written, _cwd: &Path, _files: &[PathBuf]) -> Result<()> {
        Ok(())
    }
    /// Like [`Agent::launch`], but the agent answers the prompt and exits, with its usual permissions.
    fn headless(
        &self,
        environment: &Environment,
        session: &Written,
        cwd: &Path,
        start: &Start,
    ) -> Launch;
    /// Resumes a written session, or starts an empty one under that id.
    fn launch(
        &self,
        environment: &Environment,
        session: &Written,
        cwd: &Path,
        start: &Start,
    ) -> Launch;
}

/// The few variables of a client that say where its agents live. The daemon's own are never used.
#[derive(Debug, Clone, Default)]
pub struct Environment(pub BTreeMap<String, String>);

impl Environment {
    /// Leaves out everything else, since an agent's environment holds its keys.
    pub fn of_this_process() -> Self {
        let variables = all().iter().flat_map(|agent| agent.variables());
        let names = ["PATH"].iter().chain(variables).map(|&name| (name, name));
        let names = names.chain([("HOME", turnback_platform::program::HOME_VARIABLE)]);
        Self(
            names.filter_map(|(name, own)| Some((name.into(), std::env::var(own).ok()?))).collect(),
        )
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Header {
    pub session: String,
    /// Where the session started.
    pub cwd: PathBuf,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Subagent {
    pub id: String,
    /// The call that started it, where the agent says so.
    pub call: Option<String>,
    pub transcript: PathBuf,
}

/// How far a transcript has been read. Stored as JSON, so fields may only be added.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Cursor {
    pub offset: u64,
    pub line: u64,
    /// Whatever else the agent's reader has to remember.
    pub state: serde_json::Value,
}

impl Cursor {
    /// After all that `read` gives, for a reader that must know a written session to follow it.
    pub fn at_end(read: impl Fn(&Self) -> Result<Batch>) -> Result<Self> {
        let mut batch = read(&Self::default())?;
        while batch.more {
            batch = read(&batch.cursor)?;
        }
        Ok(batch.cursor)
    }
}

#[derive(Debug, Default)]
pub struct Batch {
    pub records: Vec<Record>,
    /// One message for each line that could not be read, naming file and line.
    pub problems: Vec<String>,
    pub cursor: Cursor,
    /// There is more to read after `cursor`.
    pub more: bool,
}

/// The history that a new session is to hold.
#[derive(Debug)]
pub struct Conversation {
    /// [`Record::raw`] of the chosen records of main transcripts, in their original order.
    /// Empty before the first prompt.
    pub records: Vec<Vec<u8>>,
    /// How many of them, from the start, have all that the model had seen before them.
    /// Signed reasoning in the others is no longer valid, and is dropped.
    pub intact: usize,
    /// The calls to keep. A record may name others, and a kept call may lack its result.
    pub calls: HashSet<String>,
    pub cwd: PathBuf,
}

/// How a launch begins.
#[derive(Debug, Default)]
pub struct Start<'a> {
    /// Sent at once, as text.
    pub prompt: Option<&'a str>,
    /// Absolute paths of text files and images that go with the prompt.
    pub attachments: &'a [PathBuf],
    /// The size of the context at which to compact, if the agent has such an option.
    pub compact_at: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Written {
    /// The agent's own id of the new session.
    pub session: String,
    /// Where the agent will append to it. An empty conversation has no file yet.
    pub transcript: PathBuf,
    /// The end of what was written. The session's own records start there.
    pub cursor: Cursor,
}

#[derive(Debug, Clone, PartialEq)]
pub struct McpServer {
    pub name: String,
    /// `None` for a program on this machine.
    pub host: Option<String>,
    pub settings: PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Purpose {
    EntersPlanning,
    /// Asks the person to approve a plan.
    ProposesPlan,
    /// Makes or changes the list of tasks.
    ListsTasks,
    /// Starts a subagent.
    Delegates,
    Fetches,
    /// Through the model's provider, or a service of the agent's choice.
    SearchesWeb,
    ReadsMcpResource,
}

/// An agent's tools, by purpose.
pub type Purposes = &'static [(Purpose, &'static [&'static str])];
