//! Installs and checks the hooks of an agent that runs the commands which its settings name.

use std::path::{Path, PathBuf};

use turnback_engine::agent::{Environment, HookCheck, Installer};
use turnback_engine::error::{Context, Result};
use turnback_platform::shell::Shell;

use crate::hook_settings::{Handler, HookSettings};
use crate::program::{Program, Version};
use crate::verdict;

/// In seconds. A hook waits up to 30 for the first snapshot and then gives up by itself.
pub const TIMEOUT: u64 = 60;

/// What an agent expects of the settings file that holds its hooks.
pub struct HookFile {
    /// In the agent's folder.
    pub name: &'static str,
    /// The one that runs a hook's command.
    pub shell: Shell,
    pub events: &'static [&'static str],
    /// The events that older versions refuse, each with a version that is sure to know it.
    pub since: &'static [(&'static str, Version)],
    /// The events for which the agent allows no more than this timeout.
    pub hurried: &'static [(&'static str, u64)],
    pub milliseconds: bool,
    pub comments: bool,
    /// An event's entries stand in groups, each with a matcher. A file without groups has a version.
    pub has_groups: bool,
    /// The agent carries on quietly after a hook that fails, so the command need not hide that.
    pub may_fail: bool,
    /// Each entry has to ask for PowerShell, or it would be run by another shell.
    pub asks_for_powershell: bool,
}

impl HookFile {
    pub const USUAL: Self = Self {
        name: "settings.json",
        shell: Shell::USUAL,
        events: &[],
        since: &[],
        hurried: &[],
        milliseconds: false,
        comments: false,
        has_groups: true,
        may_fail: false,
        asks_for_powershell: false,
    };

    pub fn of(&'static self, program: &Program, environment: &Environment) -> Result<CommandHooks> {
        let path = program.home(environment)?.join(self.name);
        Ok(CommandHooks { file: self, program: *program, environment: environment.clone(), path })
    }

    pub fn timeout(&self, event: &str) -> u64 {
        let usual = if self.milliseconds { TIMEOUT * 1000 } else { TIMEOUT };
        self.hurried.iter().find(|(name, _)| *name == event).map_or(usual, |(_, limit)| *limit)
    }

    /// With no version to go by, what an earlier set-up found to be known stays.
    fn events(&self, version: Option<Version>, installed: &[Handler]) -> Vec<&'static str> {
        let is_known = |event: &&str| match self.since.iter().find(|(name, _)| name == event) {
            None => true,
            Some((_, since)) if let Some(version) = version => *since <= version,
            Some(_) => installed.iter().any(|handler| handler.event == *event),
        };
        self.events.iter().copied().filter(is_known).collect()
    }

    /// A missing or crashing program neither blocks the agent nor shows in it.
    fn command(&self, hook: &[String]) -> Result<String> {
        let line = if self.may_fail { self.shell.plain_line(hook) } else { self.shell.line(hook) };
        line.ok_or("it holds a character that no path can").could_not(|| "quote the hook's command")
    }
}

/// A [`HookFile`] in one person's home.
pub struct CommandHooks {
    file: &'static HookFile,
    program: Program,
    environment: Environment,
    path: PathBuf,
}

impl Installer for CommandHooks {
    fn path(&self) -> &Path {
        &self.path
    }

    fn install(&self, hook: &[String]) -> Result<bool> {
        let Self { file, program, environment, .. } = self;
        // This can take seconds, in which a file that was read could become stale.
        let version = if file.since.is_empty() { None } else { program.version(environment) };
        let settings = self.read()?;
        let events = file.events(version, &settings.handlers());
        settings.set(&events, &file.command(hook)?)
    }

    fn uninstall(&self) -> Result<bool> {
        self.read()?.set(&[], "")
    }
}

impl CommandHooks {
    pub fn read(&self) -> Result<HookSettings> {
        HookSettings::read(&self.path, self.program.name, self.file)
    }

    /// Once the entries are as they should be, `finish` checks what only this agent demands.
    pub fn check(
        &self,
        hook: &[String],
        finish: impl FnOnce(&HookSettings) -> Result<HookCheck>,
    ) -> Result<HookCheck> {
        let Self { file, program, environment, .. } = self;
        if !program.home(environment)?.exists() && program.find(environment).is_none() {
            return Ok(verdict::no_agent(program));
        }
        let settings = self.read()?;
        let handlers = settings.handlers();
        if handlers.is_empty() {
            return Ok(verdict::not_installed());
        }
        let version = program.version(environment);
        let (events, command) = (file.events(version, &handlers), file.command(hook)?);
        let fault = verdict::if_too_old(program, version)
            .or_else(|| handlers.iter().find_map(|handler| verdict::if_gone(&handler.program)))
            .or_else(|| difference(program.title, &handlers, &events, &command));
        fault.map_or_else(|| finish(&settings), Ok)
    }
}

/// The program and the agent's name in one of Turnback's commands. Other tools also end in
/// `hook AGENT`, so the program's name counts too.
pub fn our_hook(command: &str) -> Option<(PathBuf, String)> {
    let [program, verb, agent] = Shell::words(command)?.try_into().ok()?;
    let is_named = Path::new(&program).file_name()?.to_str()?.starts_with("turnback");
    (is_named && verb == "hook").then(|| (program.into(), agent))
}

/// How the entries differ from those that installing would leave.
fn difference(
    title: &str,
    handlers: &[Handler],
    events: &[&str],
    command: &str,
) -> Option<HookCheck> {
    let mut missing = events.to_vec();
    missing.retain(|event| !handlers.iter().any(|it| it.event == *event && it.sound));
    let cause = if let Some(handler) = handlers.iter().find(|it| !events.contains(&&*it.event)) {
        format!("The hook for {} does not suit this {title}", handler.event)
    } else if !missing.is_empty() {
        format!("There is no working hook for {}", missing.join(", "))
    } else {
        let other = handlers.iter().find(|handler| handler.command != command)?;
        format!("The hooks run another Turnback: {}", other.command)
    };
    Some(verdict::needs_setup(&cause))
}
