//! The part that every agent has: hooks that report its work. They suffice to record and go back.

use std::path::{Path, PathBuf};

use turnback_protocol::HookState;

use super::{Environment, Extras};
use crate::error::Result;
use crate::timeline::HookEvent;

/// What the agent says to a hook, and what the hook answers.
pub trait Hooks: Setup {
    /// `None` for an event of no interest, and for another product's payload.
    fn read_hook(&self, payload: &str) -> Result<Option<HookEvent>>;

    /// What the hook prints so that the agent acts on `reply`.
    fn answer(&self, reply: HookReply) -> String {
        let (HookReply::Notice(text) | HookReply::Refusal(text)) = reply;
        text
    }

    /// What the hook prints when there is no reply, also if the daemon could not be reached.
    fn usual_answer(&self, _payload: &str) -> &'static str {
        ""
    }

    /// The same, for an agent whose programs differ in what they expect.
    fn answer_to(&self, _payload: &str, reply: HookReply) -> String {
        self.answer(reply)
    }

    /// What to print if the payload is from another program that runs this agent's hooks, and
    /// that would stop for want of an answer.
    fn answer_for_another(&self, _payload: &str) -> Option<&'static str> {
        None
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

    /// The plan in the last reply of a run that only planned, for an agent that proposes it so.
    fn plan_in<'a>(&self, _reply: &'a str) -> Option<&'a str> {
        None
    }
}

/// All that a hook ever tells an agent.
#[derive(Clone)]
pub enum HookReply {
    /// For the model, with its prompt.
    Notice(String),
    /// Why the call must not run.
    Refusal(String),
}

/// The half of [`Hooks`] that deals with the agent's settings.
///
/// `hook` is the command line that the agent should run for every event.
pub trait Setup: Sync {
    fn installer(&self, environment: &Environment) -> Result<Box<dyn Installer>>;

    fn install(&self, environment: &Environment, hook: &[String]) -> Result<bool> {
        self.installer(environment)?.install(hook)
    }

    fn uninstall(&self, environment: &Environment) -> Result<bool> {
        self.installer(environment)?.uninstall()
    }

    fn check(&self, environment: &Environment, hook: &[String]) -> Result<HookCheck>;

    fn extras(&self, _environment: &Environment) -> Result<Extras> {
        Ok(Extras::default())
    }

    /// What keeps installed hooks from running in `folder`, and what to do about it.
    fn obstacle_in(&self, _environment: &Environment, _folder: &Path) -> Option<String> {
        None
    }

    /// Those of the session with this main transcript. The settings that take precedence come first.
    fn mcp_servers(&self, _transcript: &Path, _cwd: &Path) -> Vec<McpServer> {
        Vec::new()
    }
}

/// Puts the hooks into the file at `path`, or takes them out. Each returns whether the file changed.
pub trait Installer {
    fn path(&self) -> &Path;
    fn install(&self, hook: &[String]) -> Result<bool>;
    fn uninstall(&self) -> Result<bool>;
}

/// The state of the hooks, and what to tell the person about it.
pub type HookCheck = (HookState, String);

#[derive(Debug, Clone, PartialEq)]
pub struct McpServer {
    pub name: String,
    /// `None` for a program on this machine.
    pub host: Option<String>,
    pub settings: PathBuf,
}
