//! Turnback's hooks in the user's `hooks.json`, and whether the user has trusted them.
//!
//! Codex skips a hook until the person has trusted it. Only the person grants that.

use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use turnback_engine::agent::{
    CommandFormat, Environment, Extras, HookCheck, Installer, McpFile, McpServer, Setup,
};
use turnback_engine::error::Result;
use turnback_protocol::HookState;

use super::{Codex, config, transcripts};
use crate::hook_file::HookFile;
use crate::hook_settings::{Handler, HookSettings};
use crate::program::Program;
use crate::{files, mcp, verdict};

#[rustfmt::skip]
const HOOKS: HookFile = HookFile {
    name: "hooks.json",
    events: &[
        "SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse",
        "PreCompact", "PostCompact", "SubagentStart", "SubagentStop", "Stop", "Interrupt", "SessionEnd",
    ],
    // Codex warns at every start about a longer timeout for these.
    hurried: &[("Interrupt", 3), ("SessionEnd", 3)],
    ..HookFile::USUAL
};

/// The feature's name, and its former one.
const SWITCHES: &[&str] = &["hooks", "codex_hooks"];

impl Setup for Codex {
    fn installer(&self, environment: &Environment) -> Result<Box<dyn Installer>> {
        Ok(Box::new(HOOKS.of(&self.program, environment)?))
    }

    fn extras(&self, environment: &Environment) -> Result<Extras> {
        let home = self.program.home(environment)?;
        let mcp = McpFile { key: "mcp_servers", ..McpFile::usual(config::path(&home)) };
        Ok(Extras::new(home.join("skills/turnback/SKILL.md"), CommandFormat::Skill, mcp))
    }

    fn check(&self, environment: &Environment, hook: &[String]) -> Result<HookCheck> {
        let home = self.program.home(environment)?;
        let hooks = HOOKS.of(&self.program, environment)?;
        hooks.check(hook, |settings| check_trust(&self.program, &home, settings))
    }

    /// The closest of a project's settings counts.
    fn obstacle_in(&self, environment: &Environment, folder: &Path) -> Option<String> {
        let own = config::read(&self.program.home(environment).ok()?).ok()?;
        let folders = || mcp::project_folders(folder);
        // Codex reads them in a trusted project only.
        let trust =
            |folder: &Path| own["projects"][files::real_path(folder)]["trust_level"].as_str();
        if folders().find_map(trust) == Some("untrusted") {
            return None;
        }
        for folder in folders().map(|folder| self.program.folder_in(folder)) {
            let features = &config::read(&folder).unwrap_or_default()["features"];
            let Some(name) = SWITCHES.iter().find(|it| features[it].is_boolean()) else { continue };
            let path = config::path(&folder).display().to_string();
            let message = format!(
                "`features.{name} = false` in {path} switches the hooks off here. Remove it."
            );
            return (features[name] == false).then_some(message);
        }
        None
    }

    fn mcp_servers(&self, transcript: &Path, cwd: &Path) -> Vec<McpServer> {
        let folders = mcp::project_folders(cwd).map(|folder| self.program.folder_in(folder));
        let home = transcripts::home_of(transcript).map(Path::to_owned);
        folders.chain(home).flat_map(config::mcp_servers).collect()
    }
}

fn check_trust(program: &Program, home: &Path, settings: &HookSettings) -> Result<HookCheck> {
    let (Program { name, title, .. }, handlers) = (program, settings.handlers());
    let config = config::read(home)?;
    if let Some(name) = SWITCHES.iter().find(|it| config["features"][it] == false) {
        let message = format!(
            "`features.{name} = false` switches the hooks off. Remove it from config.toml."
        );
        return Ok(verdict::broken(message));
    }
    let state = |handler: &Handler| state_of(handler, home, &config);
    let events = |is_meant: &dyn Fn(&Handler) -> bool| {
        let meant = handlers.iter().filter(|handler| is_meant(handler));
        meant.map(|handler| &*handler.event).collect::<Vec<_>>()
    };
    let disabled = events(&|handler| state(handler)["enabled"] == false);
    if !disabled.is_empty() {
        let events = disabled.join(", ");
        let message = format!(
            "The hooks for {events} are switched off. Switch them on with /hooks in {title}."
        );
        return Ok(verdict::broken(message));
    }
    let untrusted = events(&|handler| {
        let trusted = &state(handler)["trusted_hash"];
        // A version that does not know an event never asks about its hook.
        let may_be_unknown = HOOKS.hurried.iter().any(|(event, _)| *event == handler.event);
        *trusted != fingerprint(handler, settings) && !(trusted.is_null() && may_be_unknown)
    });
    if untrusted.is_empty() {
        return Ok((HookState::Installed, "The hooks are installed and trusted.".into()));
    }
    let message = format!(
        "{title} skips hooks until you trust them. Start `{name}`, enter /hooks, and trust the hooks that end in `turnback hook {name}` ({}).",
        untrusted.join(", ")
    );
    Ok((HookState::AwaitingTrust, message))
}

/// Codex files it under the hook's place.
fn state_of<'a>(handler: &Handler, home: &Path, config: &'a Value) -> &'a Value {
    let Handler { event, group, index, .. } = handler;
    let files = [Path::new(&files::real_path(home)), home].map(|home| home.join(HOOKS.name));
    let keys =
        files.map(|file| format!("{}:{}:{group}:{index}", file.display(), snake_case(event)));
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
