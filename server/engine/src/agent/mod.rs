//! What the engine needs of an agent. The `turnback-agents` crate has those that there are.
//!
//! An [`Agent`] is plain facts and up to three parts: [`Hooks`], [`Transcripts`] and [`Resume`].

mod extras;
mod hooks;
mod resume;
mod transcripts;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use turnback_platform::program::words;
use turnback_protocol::{AgentStatus, HookState, Launch};

pub use self::extras::{CommandFile, CommandFormat, Extras, McpFile};
pub use self::hooks::{HookCheck, HookReply, Hooks, Installer, McpServer, Setup};
pub use self::resume::{Conversation, History, Resume, Start, Typing, Written};
pub use self::transcripts::{Batch, Header, Subagent, Transcripts};
use crate::error::{Error, Result};
pub use crate::timeline::{Cursor, Turn};

static REGISTERED: OnceLock<&[Agent]> = OnceLock::new();

/// Stands for any agent that is recorded through the `turnback/record*` methods.
pub const OTHER: &str = "other";

/// A program calls this first. Later calls change nothing.
pub fn register(agents: &'static [Agent]) {
    REGISTERED.get_or_init(|| agents);
}

pub fn all() -> &'static [Agent] {
    REGISTERED.get().copied().unwrap_or_default()
}

pub fn named(name: &str) -> Result<&'static Agent> {
    all().iter().find(|agent| agent.name == name).ok_or_else(|| {
        let names: Vec<_> = all().iter().map(|agent| agent.name).collect();
        let hint = format!("Choose one of: {}.", names.join(", "));
        Error::bad_input(format!("There is no agent named {name:?}"), hint)
    })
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

/// Makes the link that fills a text in as an agent's prompt. `None` if the text is too long for one.
pub type PromptLink = fn(&str) -> Option<String>;

#[derive(Clone, Copy)]
pub struct Agent {
    pub name: &'static str,
    pub title: &'static str,
    pub hooks: &'static dyn Hooks,
    /// Without them, a session holds what its hooks reported, and none can be imported.
    pub transcripts: Option<&'static dyn Transcripts>,
    /// Without it, a conversation goes on only by a handover to another agent.
    pub resume: Option<&'static dyn Resume>,
    /// With it, an agent that cannot resume can still be handed a brief.
    pub prompt_link: Option<PromptLink>,

    /// The environment variables that move the agent's home folder, or decide whether it runs hooks.
    pub variables: &'static [&'static str],
    /// Those in which a command that the agent starts finds the id of its session.
    pub session_variables: &'static [&'static str],
    /// If not, a command without them may still be the agent's, which its ancestors then tell.
    pub always_names_its_session: bool,

    /// If not, a run begins when the transcript shows its prompt, which is before its first call.
    pub reports_prompts: bool,
    /// If so, the event for a message that is typed during a run comes before the model gets it.
    pub reports_prompts_as_typed: bool,
    /// If not, a session that ends in the middle of a run may have failed as well as been stopped.
    pub reports_every_failure: bool,
    /// If so, a call that has begun may be waiting for permission, and only its duration tells.
    pub asks_without_event: bool,
    /// If not, the end of a reply also stops them, and no event need say so.
    pub subagents_outlive_replies: bool,
    /// If so, a call that asks for permission may already have run in a sandbox, and written files.
    pub tries_before_asking: bool,
    /// If so, it has no program to start, its file tools save through the editor, and its
    /// transcript gets a run only some time after that has ended.
    pub is_part_of_editor: bool,
    /// The names of the empty folders that its sandbox makes for as long as a command runs.
    pub placeholders: &'static [&'static str],

    pub purposes: Purposes,
    /// What the name of an MCP server's tool begins with, before the server's own name.
    pub mcp_prefix: &'static str,
    /// How long the provider keeps a conversation cached, where resuming without that is costly.
    pub cache_lifetime: Option<Duration>,
}

impl Agent {
    /// A check that fails counts as broken hooks, with the error as the message.
    pub fn status(&self, environment: &Environment, hook: &[String]) -> AgentStatus {
        let (hooks, message) = (self.hooks.check(environment, hook))
            .unwrap_or_else(|error| (HookState::Broken, format!("{error}. {}", error.hint)));
        let settings = self.hooks.installer(environment).map(|it| it.path().display().to_string());
        let settings = settings.unwrap_or_default();
        AgentStatus { name: self.name.into(), title: self.title.into(), settings, hooks, message }
    }

    pub fn purpose(&self, tool: &str) -> Option<Purpose> {
        self.purposes.iter().find(|(_, tools)| tools.contains(&tool)).map(|(purpose, _)| *purpose)
    }

    pub fn has_transcript(&self, transcript: &Path) -> bool {
        self.transcripts.is_some_and(|transcripts| transcripts.has_transcript(transcript))
    }

    pub fn require_transcripts(&self) -> Result<&'static dyn Transcripts> {
        self.transcripts.ok_or_else(|| {
            let message = format!("Turnback cannot read the transcripts of {}", self.title);
            let hint = "Run `turnback setup`, and its sessions are recorded from then on.";
            Error::bad_input(message, hint)
        })
    }

    pub fn require_resume(&self) -> Result<&'static dyn Resume> {
        self.resume.ok_or_else(|| {
            Error::bad_input(
                format!("Turnback cannot start {} on a conversation", self.title),
                "Hand the conversation over to another agent with `turnback continue --agent`.",
            )
        })
    }

    pub fn why_no_compaction(&self) -> Option<Error> {
        let (environment, session) = (Environment::default(), Written::default());
        self.require_resume().and_then(|it| it.compaction(&environment, &session)).err()
    }
}

/// The few variables of a client that say where its agents live. The daemon's own are never used.
#[derive(Debug, Clone, Default)]
pub struct Environment(pub BTreeMap<String, String>);

impl Environment {
    /// Leaves out everything else, since an agent's environment holds its keys.
    pub fn of_this_process() -> Self {
        let variables = all().iter().flat_map(|agent| agent.variables);
        let names = ["PATH"].iter().chain(variables).map(|&name| (name, name));
        let names = names.chain([("HOME", turnback_platform::program::HOME_VARIABLE)]);
        let set = names.filter_map(|(name, own)| Some((name.into(), std::env::var(own).ok()?)));
        Self(set.collect())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }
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
