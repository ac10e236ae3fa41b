//! Turnback's hooks in the user's `settings.json`, and what else those settings say.

use std::path::{Path, PathBuf};

use serde_json::Value;
use turnback_engine::agent::Environment;
use turnback_engine::error::Result;
use turnback_engine::timeline::Limits;
use turnback_platform::shell::Shell;
use turnback_protocol::{AgentStatus, HookState};

use super::{NAME, SANDBOX_VARIABLE, TITLE, TRUST_VARIABLE, folders, messages};
use crate::files::{self, real_path};
use crate::hook_settings::{self, Dialect, Handler, HookSettings};
use crate::json::items;
use crate::program::{self, Version};
use crate::status_of;

/// The first version that writes a call down before it runs, which is how a hook learns its id.
const OLDEST: Version = [0, 72, 0];

#[rustfmt::skip]
const EVENTS: &[&str] = &[
    "SessionStart", "BeforeAgent", "BeforeTool", "Notification", "AfterTool", "PreCompress",
    "AfterAgent", "SessionEnd",
];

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
    if !home.exists() && program.is_none() {
        let message = "Gemini CLI was not found. Install it, then run `turnback setup`.";
        return Ok((HookState::NoAgent, message.into()));
    }
    let settings = read(environment)?;
    if settings.handlers().is_empty() {
        let message = "The hooks are not installed. Run `turnback setup`.";
        return Ok((HookState::Missing, message.into()));
    }
    let broken = |message: &str| Ok((HookState::Broken, message.to_owned()));
    let (command, switches) =
        (hook_settings::command(Shell::USUAL, hook)?, &settings.value["hooksConfig"]);
    if switches["enabled"] == false {
        return broken("\"hooksConfig\".\"enabled\" switches the hooks off. Set it to true.");
    }
    if items(&switches["disabled"]).iter().any(|name| *name == *command) {
        return broken("The hooks are listed in \"hooksConfig\".\"disabled\". Take them out.");
    }
    let version = program.and_then(|program| program::package_version(&program));
    if version.is_some_and(|version| version < OLDEST) {
        let [major, minor, patch] = OLDEST;
        return broken(&format!("Recording needs Gemini CLI {major}.{minor}.{patch}. Update it."));
    }
    if let Some(fault) = settings.fault(TITLE, EVENTS, &command) {
        return broken(&fault);
    }
    if trusts_every_folder(environment, &settings) {
        return Ok((HookState::Installed, "The hooks are installed.".into()));
    }
    let folders = files::settings(&home.join("trustedFolders.json"));
    if folders.as_object().is_some_and(|all| all.values().any(|level| level != "DO_NOT_TRUST")) {
        let message = "The hooks are installed. Gemini CLI runs them in trusted folders only.";
        return Ok((HookState::Installed, message.into()));
    }
    let message = "Gemini CLI runs hooks in trusted folders only, and has none yet. \
                   Start it in your project and answer its question, or type /permissions there.";
    Ok((HookState::AwaitingTrust, message.into()))
}

pub fn hooks_run_in(environment: &Environment, cwd: &Path) -> bool {
    let Ok(settings) = read(environment) else { return false };
    let is_working = |handler: &Handler| {
        handler.event == "BeforeAgent"
            && handler.sound
            && program::is_executable(&handler.program)
            && !switches_off(&settings.value, handler)
    };
    settings.handlers().iter().any(is_working) && obstacle_in(environment, cwd).is_none()
}

pub fn obstacle_in(environment: &Environment, cwd: &Path) -> Option<String> {
    let settings = read(environment).ok()?;
    if !is_trusted(environment, &settings, cwd) {
        let message = "Gemini CLI runs hooks in trusted folders only, and this is not one. \
                       Start it here and answer its question, or type /permissions there.";
        return Some(message.into());
    }
    let path = cwd.join(".gemini/settings.json");
    let own = files::settings(&path);
    if settings.handlers().iter().any(|handler| switches_off(&own, handler)) {
        let path = path.display();
        return Some(format!(
            "\"hooksConfig\" in {path} switches the hooks off here. Take that out."
        ));
    }
    let variable =
        environment.get(SANDBOX_VARIABLE).map(|it| Value::from(it.trim().to_lowercase()));
    let (place, sandbox) = [
        (SANDBOX_VARIABLE.into(), &variable.unwrap_or_default()),
        (format!("\"tools\".\"sandbox\" in {}", path.display()), &own["tools"]["sandbox"]),
        ("\"tools\".\"sandbox\" in the settings".into(), &settings.value["tools"]["sandbox"]),
    ]
    .into_iter()
    .find_map(|(place, sandbox)| (!sandbox.is_null()).then(|| (place, sandbox.clone())))?;
    is_container(environment, &sandbox).then(|| {
        format!(
            "{place} runs Gemini CLI in a container, from which its hooks cannot reach Turnback. \
             Use \"security\".\"toolSandboxing\" instead, or record each session as one step with `turnback run -- gemini`."
        )
    })
}

fn switches_off(settings: &Value, handler: &Handler) -> bool {
    let switches = &settings["hooksConfig"];
    switches["enabled"] == false
        || items(&switches["disabled"]).iter().any(|name| *name == *handler.command)
}

/// Left to choose, Gemini CLI takes the system's own sandbox where there is one.
fn is_container(environment: &Environment, sandbox: &Value) -> bool {
    let by_choice = || program::find(environment, "sandbox-exec", &[]).is_none();
    match sandbox {
        Value::Bool(is_on) => *is_on && by_choice(),
        Value::String(word) if word == "1" || word == "true" => by_choice(),
        Value::String(word) => ["docker", "podman", "runsc", "lxc"].contains(&word.as_str()),
        Value::Object(_) if sandbox["enabled"] == true => {
            sandbox.get("command").map_or_else(by_choice, |it| is_container(environment, it))
        }
        _ => false,
    }
}

/// As far as Gemini CLI's files tell. An editor may trust more folders.
fn is_trusted(environment: &Environment, settings: &HookSettings, cwd: &Path) -> bool {
    let Ok(home) = folders::home(environment) else { return false };
    let rules = files::settings(&home.join("trustedFolders.json"));
    let rules = rules.as_object().into_iter().flatten().filter(|&(folder, level)| {
        let above = Path::new(folder).parent().filter(|_| level == "TRUST_PARENT");
        Path::new(&real_path(cwd)).starts_with(real_path(above.unwrap_or(Path::new(folder))))
    });
    let closest = rules.max_by_key(|(folder, _)| folder.len());
    closest.is_some_and(|(_, level)| level != "DO_NOT_TRUST")
        || trusts_every_folder(environment, settings)
}

fn trusts_every_folder(environment: &Environment, settings: &HookSettings) -> bool {
    settings.value["security"]["folderTrust"]["enabled"] == false
        || environment.get(TRUST_VARIABLE) == Some("true")
}

/// A project's settings overrule the user's, which lie four levels above a transcript.
pub fn limits(transcript: &Path, cwd: &Path, model: &str) -> Limits {
    let folders = [Some(cwd.join(".gemini")), transcript.ancestors().nth(4).map(Path::to_owned)];
    let share = folders.iter().flatten().find_map(|folder| {
        let share =
            files::settings(&folder.join("settings.json"))["model"]["compressionThreshold"].take();
        share.as_f64().filter(|share| *share > 0.0)
    });
    let window = messages::window(model);
    let compacts_at = window as f64 * share.unwrap_or(messages::USUAL_THRESHOLD);
    Limits { window: Some(window), compacts_at: Some(compacts_at as u64) }
}

fn read(environment: &Environment) -> Result<HookSettings> {
    HookSettings::read_as(
        &path(environment)?,
        NAME,
        Dialect { comments: true, milliseconds: true, hurried: &[] },
    )
}

fn path(environment: &Environment) -> Result<PathBuf> {
    Ok(folders::home(environment)?.join("settings.json"))
}
