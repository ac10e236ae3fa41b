//! Turnback's hooks in the user's `settings.json`, and what else those settings say.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use turnback_engine::agent::{
    CommandFormat, Environment, Extras, HookCheck, Installer, McpFile, McpServer, Setup,
};
use turnback_engine::error::Result;
use turnback_engine::timeline::Limits;
use turnback_platform::program::is_executable;
use turnback_protocol::HookState;

use super::{Gemini, messages};
use crate::files::{self, real_path};
use crate::hook_file::HookFile;
use crate::hook_settings::{Handler, HookSettings};
use crate::json::items;
use crate::program::{self, Program};
use crate::{mcp, verdict};

#[rustfmt::skip]
const HOOKS: HookFile = HookFile {
    events: &[
        "SessionStart", "BeforeAgent", "BeforeTool", "Notification", "AfterTool", "PreCompress",
        "AfterAgent", "SessionEnd",
    ],
    milliseconds: true,
    comments: true,
    ..HookFile::USUAL
};

impl Setup for Gemini {
    fn installer(&self, environment: &Environment) -> Result<Box<dyn Installer>> {
        Ok(Box::new(HOOKS.of(&self.program, environment)?))
    }

    fn extras(&self, environment: &Environment) -> Result<Extras> {
        let home = self.program.home(environment)?;
        let mcp = McpFile::usual(home.join(HOOKS.name));
        Ok(Extras::new(home.join("commands/turnback.toml"), CommandFormat::Toml, mcp))
    }

    fn check(&self, environment: &Environment, hook: &[String]) -> Result<HookCheck> {
        let hooks = HOOKS.of(&self.program, environment)?;
        let (state, mut message) =
            hooks.check(hook, |settings| check_switches(&self.program, environment, settings))?;
        if state == HookState::Installed {
            message += " Its shell commands are not recorded under --acp, as in Zed.";
        }
        Ok((state, message))
    }

    fn obstacle_in(&self, environment: &Environment, cwd: &Path) -> Option<String> {
        let program @ Program { name, title, .. } = &self.program;
        let settings = HOOKS.of(program, environment).ok()?.read().ok()?;
        if trust_rules(program, environment, &settings)
            .is_some_and(|rules| !is_trusted(&rules, cwd))
        {
            return Some(format!(
                "{title} runs hooks in trusted folders only, and this is not one. \
                 Start it here and answer its question, or type /permissions there."
            ));
        }
        let path = program.folder_in(cwd).join(HOOKS.name);
        let own = files::settings(&path);
        if settings.handlers().iter().any(|handler| switches_off(&own, handler)) {
            let path = path.display();
            return Some(format!(
                "\"hooksConfig\" in {path} switches the hooks off here. Take that out."
            ));
        }
        let variable_name = program.variable("_SANDBOX");
        let variable =
            environment.get(variable_name).map(|it| Value::from(it.trim().to_lowercase()));
        let places = [
            (variable_name.into(), &variable.unwrap_or_default()),
            (format!("\"tools\".\"sandbox\" in {}", path.display()), &own["tools"]["sandbox"]),
            ("\"tools\".\"sandbox\" in the settings".into(), &settings.value["tools"]["sandbox"]),
        ];
        let (place, sandbox) = places.iter().find(|(_, sandbox)| !sandbox.is_null())?;
        let message = format!(
            "{place} runs {title} in a container, from which its hooks cannot reach Turnback. \
             Use \"security\".\"toolSandboxing\" instead, or record each session as one step with `turnback run -- {name}`."
        );
        is_container(environment, sandbox).then_some(message)
    }

    fn mcp_servers(&self, transcript: &Path, cwd: &Path) -> Vec<McpServer> {
        mcp::in_files(files_for(&self.program, transcript, cwd), "mcpServers")
    }
}

fn check_switches(
    program: &Program,
    environment: &Environment,
    settings: &HookSettings,
) -> Result<HookCheck> {
    if settings.value["hooksConfig"]["enabled"] == false {
        let message = "\"hooksConfig\".\"enabled\" switches the hooks off. Set it to true.";
        return Ok(verdict::broken(message));
    }
    if settings.handlers().iter().any(|handler| switches_off(&settings.value, handler)) {
        let message = "The hooks are listed in \"hooksConfig\".\"disabled\". Take them out.";
        return Ok(verdict::broken(message));
    }
    let Some(rules) = trust_rules(program, environment, settings) else {
        return Ok(verdict::installed());
    };
    let title = program.title;
    if rules.values().any(|level| level != "DO_NOT_TRUST") {
        let message =
            format!("The hooks are installed. {title} runs them in trusted folders only.");
        return Ok((HookState::Installed, message));
    }
    let message = format!(
        "{title} runs hooks in trusted folders only, and has none yet. \
         Start it in your project and answer its question, or type /permissions there."
    );
    Ok((HookState::AwaitingTrust, message))
}

pub fn hooks_run_in(gemini: &Gemini, environment: &Environment, cwd: &Path) -> bool {
    let Ok(settings) = HOOKS.of(&gemini.program, environment).and_then(|it| it.read()) else {
        return false;
    };
    let is_working = |handler: &Handler| {
        handler.event == "BeforeAgent"
            && handler.sound
            && is_executable(&handler.program)
            && !switches_off(&settings.value, handler)
    };
    settings.handlers().iter().any(is_working) && gemini.obstacle_in(environment, cwd).is_none()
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

/// A level for each folder that the person was asked about. An editor may trust more folders.
type TrustRules = Map<String, Value>;

/// `None` if every folder is trusted.
fn trust_rules(
    program: &Program,
    environment: &Environment,
    settings: &HookSettings,
) -> Option<TrustRules> {
    if settings.value["security"]["folderTrust"]["enabled"] == false
        || environment.get(program.variable("_TRUST_WORKSPACE")) == Some("true")
    {
        return None;
    }
    let rules = files::settings(&settings.path.with_file_name("trustedFolders.json"));
    Some(rules.as_object().cloned().unwrap_or_default())
}

fn is_trusted(rules: &TrustRules, cwd: &Path) -> bool {
    let rules = rules.iter().filter(|&(folder, level)| {
        let above = Path::new(folder).parent().filter(|_| level == "TRUST_PARENT");
        Path::new(&real_path(cwd)).starts_with(real_path(above.unwrap_or(Path::new(folder))))
    });
    let closest = rules.max_by_key(|(folder, _)| folder.len());
    closest.is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}

/// A project's settings overrule the user's, which lie four levels above a transcript.
fn files_for(program: &Program, transcript: &Path, cwd: &Path) -> impl Iterator<Item = PathBuf> {
    let folders = [Some(program.folder_in(cwd)), transcript.ancestors().nth(4).map(Path::to_owned)];
    folders.into_iter().flatten().map(|folder| folder.join(HOOKS.name))
}

pub fn limits(program: &Program, transcript: &Path, cwd: &Path, model: &str) -> Limits {
    let share = |file: PathBuf| files::settings(&file)["model"]["compressionThreshold"].as_f64();
    let share = files_for(program, transcript, cwd).filter_map(share).find(|share| *share > 0.0);
    let window = messages::window(model);
    let compacts_at = window as f64 * share.unwrap_or(messages::USUAL_THRESHOLD);
    Limits { window: Some(window), compacts_at: Some(compacts_at as u64) }
}
