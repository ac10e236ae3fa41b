//! Turnback's hooks in the user's `hooks.json`, and whether the user has trusted them.
//!
//! Codex skips a hook until the person has trusted it. Only the person grants that.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use turnback_engine::agent::Environment;
use turnback_engine::error::Result;
use turnback_platform::shell::Shell;
use turnback_protocol::{AgentStatus, HookState};

use super::{NAME, TITLE, config, folders};
use crate::hook_settings::{self, Dialect, Handler, HookSettings};
use crate::program::{self, Version};
use crate::{files, mcp, status_of};

/// The oldest version known to report calls and subagents.
const OLDEST: Version = [0, 135, 0];

#[rustfmt::skip]
const EVENTS: &[&str] = &[
    "SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse",
    "PreCompact", "PostCompact", "SubagentStart", "SubagentStop", "Stop", "Interrupt", "SessionEnd",
];

/// The feature's name, and its former one.
const SWITCHES: &[&str] = &["hooks", "codex_hooks"];

/// In seconds. Codex warns at every start about a longer timeout for these.
const HURRIED: &[(&str, u64)] = &[("Interrupt", 3), ("SessionEnd", 3)];

pub fn install(environment: &Environment, hook: &[String]) -> Result<bool> {
    read(environment)?.set(EVENTS, &hook_settings::command(Shell::USUAL, hook)?)
}

pub fn uninstall(environment: &Environment) -> Result<bool> {
    read(environment)?.set(&[], "")
}

pub fn status(environment: &Environment, hook: &[String]) -> AgentStatus {
    status_of(NAME, TITLE, path(environment), check(environment, hook))
}

fn check(environment: &Environment, hook: &[String]) -> Result<(HookState, String)> {
    let (home, program) = (folders::home(environment)?, folders::program(environment));
    let say = |state, message: &str| Ok((state, message.to_owned()));
    if !home.exists() && program.is_none() {
        return say(
            HookState::NoAgent,
            "Codex was not found. Install it, then run `turnback setup`.",
        );
    }
    let settings = read(environment)?;
    let handlers = settings.handlers();
    if handlers.is_empty() {
        return say(HookState::Missing, "The hooks are not installed. Run `turnback setup`.");
    }
    let version = program.and_then(|program| program::version(environment, &program));
    if version.is_some_and(|version| version < OLDEST) {
        let [major, minor, patch] = OLDEST;
        return say(
            HookState::Broken,
            &format!("Recording needs Codex {major}.{minor}.{patch}. Update it."),
        );
    }
    if let Some(fault) = settings.fault(TITLE, EVENTS, &hook_settings::command(Shell::USUAL, hook)?)
    {
        return say(HookState::Broken, &fault);
    }
    let config = config::read(environment)?;
    if let Some(name) = SWITCHES.iter().find(|it| config["features"][it] == false) {
        let message = format!(
            "`features.{name} = false` switches the hooks off. Remove it from config.toml."
        );
        return say(HookState::Broken, &message);
    }
    let state = |handler: &Handler| state_of(handler, &home, &config);
    let events = |is_meant: &dyn Fn(&Handler) -> bool| {
        let meant = handlers.iter().filter(|handler| is_meant(handler));
        meant.map(|handler| &*handler.event).collect::<Vec<_>>()
    };
    let disabled = events(&|handler| state(handler)["enabled"] == false);
    if !disabled.is_empty() {
        let events = disabled.join(", ");
        let message = format!(
            "The hooks for {events} are switched off. Switch them on with /hooks in Codex."
        );
        return say(HookState::Broken, &message);
    }
    let untrusted = events(&|handler| {
        let trusted = &state(handler)["trusted_hash"];
        // A version that does not know an event never asks about its hook.
        let may_be_unknown = HURRIED.iter().any(|(event, _)| *event == handler.event);
        *trusted != fingerprint(handler, &settings) && !(trusted.is_null() && may_be_unknown)
    });
    if untrusted.is_empty() {
        return say(HookState::Installed, "The hooks are installed and trusted.");
    }
    let message = format!(
        "Codex skips hooks until you trust them. Start `codex`, enter /hooks, and trust the hooks that end in `turnback hook codex` ({}).",
        untrusted.join(", ")
    );
    say(HookState::AwaitingTrust, &message)
}

/// The closest of a project's settings counts.
pub fn obstacle_in(environment: &Environment, folder: &Path) -> Option<String> {
    let (own, folders) = (config::read(environment).ok()?, || mcp::project_folders(folder));
    // Codex reads them in a trusted project only.
    let trust = |folder: &Path| own["projects"][files::real_path(folder)]["trust_level"].as_str();
    if folders().find_map(trust) == Some("untrusted") {
        return None;
    }
    let (path, name, is_on) = folders().find_map(|folder| {
        let path = folder.join(".codex/config.toml");
        let features = &config::read_at(&path).ok()?["features"];
        SWITCHES.iter().find_map(|name| Some((path.clone(), name, features[name].as_bool()?)))
    })?;
    (!is_on).then(|| {
        format!(
            "`features.{name} = false` in {} switches the hooks off here. Remove it.",
            path.display()
        )
    })
}

/// Codex files it under the hook's place.
fn state_of<'a>(handler: &Handler, home: &Path, config: &'a Value) -> &'a Value {
    let Handler { event, group, index, .. } = handler;
    let homes = [files::real_path(home), home.to_string_lossy().into()];
    let keys = homes.map(|home| {
        format!(
            "{}:{}:{group}:{index}",
            Path::new(&home).join("hooks.json").display(),
            snake_case(event)
        )
    });
    keys.iter().find_map(|key| config["hooks"]["state"].get(key)).unwrap_or(&Value::Null)
}

/// What the person's trust is given to: the hook's definition, with defaults filled in.
fn fingerprint(handler: &Handler, settings: &HookSettings) -> String {
    let Handler { event, group, index, .. } = handler;
    let at = |pointer: String| settings.value.pointer(&pointer).cloned().unwrap_or_default();
    let mut definition = at(format!("/hooks/{event}/{group}/hooks/{index}"));
    definition["async"] = false.into();
    let mut identity = json!({"event_name": snake_case(event), "hooks": [definition]});
    if let matcher @ Value::String(_) = at(format!("/hooks/{event}/{group}/matcher")) {
        identity["matcher"] = matcher;
    }
    identity.sort_all_objects();
    format!("sha256:{:x}", Sha256::digest(identity.to_string()))
}

fn snake_case(event: &str) -> String {
    let words = event.chars().flat_map(|it| [it.is_ascii_uppercase().then_some('_'), Some(it)]);
    words.flatten().skip(1).collect::<String>().to_ascii_lowercase()
}

fn read(environment: &Environment) -> Result<HookSettings> {
    let dialect = Dialect { hurried: HURRIED, ..Dialect::default() };
    HookSettings::read_as(&path(environment)?, NAME, dialect)
}

fn path(environment: &Environment) -> Result<PathBuf> {
    Ok(folders::home(environment)?.join("hooks.json"))
}
