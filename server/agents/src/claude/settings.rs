//! Turnback's hooks in the user's `settings.json`.

use std::path::{Path, PathBuf};

use turnback_engine::agent::Environment;
use turnback_engine::error::Result;
use turnback_platform::shell::Shell;
use turnback_protocol::{AgentStatus, HookState};

use super::{NAME, TITLE, folders};
use crate::hook_settings::{self, Handler, HookSettings};
use crate::program::{self, Version};
use crate::{files, mcp, status_of};

/// The oldest version known to report subagents, permission requests and the ids of calls.
const OLDEST: Version = [2, 0, 45];

/// Each event with a version that is sure to know it. Versions before 2.1.101 ignore a whole
/// settings file that names an event that they do not know.
const EVENTS: &[(&str, Version)] = &[
    ("SessionStart", OLDEST),
    ("UserPromptSubmit", OLDEST),
    ("PreToolUse", OLDEST),
    ("PermissionRequest", OLDEST),
    ("PermissionDenied", [2, 1, 89]),
    ("PostToolUse", OLDEST),
    ("PostToolUseFailure", [2, 0, 56]),
    ("PostToolBatch", [2, 1, 118]),
    ("SubagentStart", OLDEST),
    ("SubagentStop", OLDEST),
    // PostCompact would tell no more than SessionStart does, and the model is shown its command.
    ("PreCompact", OLDEST),
    ("Stop", OLDEST),
    ("StopFailure", [2, 1, 78]),
    ("Interrupt", [2, 1, 339]),
    ("SessionEnd", OLDEST),
];

pub fn install(environment: &Environment, hook: &[String]) -> Result<bool> {
    // This can take seconds, in which the file that was read could become stale.
    let version = version(environment);
    let settings = HookSettings::read(&path(environment)?, NAME)?;
    let events = events(version, &settings.handlers());
    settings.set(&events, &hook_settings::command(Shell::GITS_OR_USUAL, hook)?)
}

pub fn uninstall(environment: &Environment) -> Result<bool> {
    HookSettings::read(&path(environment)?, NAME)?.set(&[], "")
}

pub fn status(environment: &Environment, hook: &[String]) -> AgentStatus {
    status_of(NAME, TITLE, path(environment), check(environment, hook))
}

fn check(environment: &Environment, hook: &[String]) -> Result<(HookState, String)> {
    if !folders::home(environment)?.exists() && folders::program(environment).is_none() {
        let message = "Claude Code was not found. Install it, then run `turnback setup`.";
        return Ok((HookState::NoAgent, message.into()));
    }
    let settings = HookSettings::read(&path(environment)?, NAME)?;
    let handlers = settings.handlers();
    if handlers.is_empty() {
        return Ok((
            HookState::Missing,
            "The hooks are not installed. Run `turnback setup`.".into(),
        ));
    }
    let broken = |message: &str| Ok((HookState::Broken, message.to_owned()));
    if settings.value["disableAllHooks"] == true {
        return broken("\"disableAllHooks\" switches the hooks off. Remove it from the settings.");
    }
    let version = version(environment);
    if version.is_some_and(|version| version < OLDEST) {
        let [major, minor, patch] = OLDEST;
        return broken(&format!("Recording needs Claude Code {major}.{minor}.{patch}. Update it."));
    }
    let command = hook_settings::command(Shell::GITS_OR_USUAL, hook)?;
    if let Some(fault) = settings.fault(TITLE, &events(version, &handlers), &command) {
        return broken(&fault);
    }
    Ok((HookState::Installed, "The hooks are installed.".into()))
}

/// The person's own settings for a project overrule those that it shares.
pub fn obstacle_in(folder: &Path) -> Option<String> {
    let named = |name| mcp::project_folders(folder).map(move |it| it.join(".claude").join(name));
    let (path, is_off) =
        named("settings.local.json").chain(named("settings.json")).find_map(|path| {
            files::settings(&path)["disableAllHooks"].as_bool().map(|it| (path, it))
        })?;
    is_off.then(|| {
        format!(
            "\"disableAllHooks\" in {} switches the hooks off here. Remove it, or set it to false in .claude/settings.local.json.",
            path.display()
        )
    })
}

/// With no version to go by, what an earlier set-up found to be known stays.
fn events(version: Option<Version>, installed: &[Handler]) -> Vec<&'static str> {
    let known = EVENTS.iter().filter(|(event, since)| match version {
        Some(version) => *since <= version.max(OLDEST),
        None => *since == OLDEST || installed.iter().any(|handler| handler.event == *event),
    });
    known.map(|(event, _)| *event).collect()
}

fn version(environment: &Environment) -> Option<Version> {
    program::version(environment, &folders::program(environment)?)
}

fn path(environment: &Environment) -> Result<PathBuf> {
    Ok(folders::home(environment)?.join("settings.json"))
}
