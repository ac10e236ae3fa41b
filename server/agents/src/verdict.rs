//! What `status` says of hooks, in the same words for every agent.

use std::path::Path;

use serde_json::Value;
use turnback_engine::agent::HookCheck;
use turnback_platform::program::is_executable;
use turnback_protocol::HookState;

use crate::program::{Program, Version};

pub fn installed() -> HookCheck {
    (HookState::Installed, "The hooks are installed.".into())
}

/// For hooks that are in settings which have Claude Code's switch.
pub fn unless_all_disabled(settings: &Value) -> HookCheck {
    if settings["disableAllHooks"] == true {
        return broken("\"disableAllHooks\" switches the hooks off. Remove it from the settings.");
    }
    installed()
}

pub fn not_installed() -> HookCheck {
    (HookState::Missing, "The hooks are not installed. Run `turnback setup`.".into())
}

pub fn no_agent(Program { title, .. }: &Program) -> HookCheck {
    (HookState::NoAgent, format!("{title} was not found. Install it, then run `turnback setup`."))
}

pub fn broken(message: impl Into<String>) -> HookCheck {
    (HookState::Broken, message.into())
}

pub fn needs_setup(cause: &str) -> HookCheck {
    broken(format!("{cause}. Run `turnback setup` again."))
}

pub fn if_too_old(program: &Program, version: Option<Version>) -> Option<HookCheck> {
    let (title, [major, minor, patch]) = (program.title, program.oldest);
    let message = format!("Recording needs {title} {major}.{minor}.{patch}. Update it.");
    (version? < program.oldest).then(|| broken(message))
}

/// `turnback` is the program that the hooks run.
pub fn if_gone(turnback: &Path) -> Option<HookCheck> {
    let is_gone = turnback.is_absolute() && !is_executable(turnback);
    is_gone.then(|| needs_setup(&format!("The hooks run {}, which is missing", turnback.display())))
}
