//! Turnback's file among Copilot's hooks, and the setting that switches it off.

use std::path::{Path, PathBuf};

use turnback_engine::agent::{
    CommandFormat, Environment, Extras, HookCheck, Installer, McpFile, McpServer, Setup,
};
use turnback_engine::error::Result;
use turnback_protocol::HookState;

use super::Copilot;
use crate::own_hook_file::OwnHookFile;
use crate::{files, mcp, verdict};

const EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "Notification",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "Stop",
    "SessionEnd",
];

impl Setup for Copilot {
    fn installer(&self, environment: &Environment) -> Result<Box<dyn Installer>> {
        Ok(Box::new(self.hook_file(environment)?))
    }

    fn extras(&self, environment: &Environment) -> Result<Extras> {
        let home = self.program.home(environment)?;
        let entry = |program: &str| serde_json::json!({"type": "local", "command": program, "args": ["mcp"], "tools": ["*"]});
        let mcp = McpFile { entry, ..McpFile::usual(home.join("mcp-config.json")) };
        Ok(Extras::new(home.join("skills/turnback/SKILL.md"), CommandFormat::Skill, mcp))
    }

    fn check(&self, environment: &Environment, hook: &[String]) -> Result<HookCheck> {
        let (program, file) = (&self.program, self.hook_file(environment)?);
        // The folder alone proves nothing, since VS Code's chat has its hooks there too.
        let has_run = program.home(environment)?.join("session-state").exists();
        if !has_run && !file.path.exists() && program.find(environment).is_none() {
            return Ok(verdict::no_agent(program));
        }
        let checked = file.check(hook)?;
        match verdict::if_too_old(program, program.version(environment)) {
            Some(too_old) if checked.0 == HookState::Installed => Ok(too_old),
            None if checked.0 == HookState::Installed => {
                let home = program.home(environment)?;
                let switch = switch_in(["settings.json", "config.json"].map(|it| home.join(it)));
                Ok(switch.map_or(checked, verdict::broken))
            }
            _ => Ok(checked),
        }
    }

    fn obstacle_in(&self, _: &Environment, folder: &Path) -> Option<String> {
        let project = folder.join(".github/copilot");
        switch_in(["settings.local.json", "settings.json"].map(|name| project.join(name)))
    }

    fn mcp_servers(&self, transcript: &Path, cwd: &Path) -> Vec<McpServer> {
        let own = transcript.ancestors().nth(3).map(|home| home.join("mcp-config.json"));
        mcp::in_files([cwd.join(".mcp.json")].into_iter().chain(own), "mcpServers")
    }
}

impl Copilot {
    fn hook_file(&self, environment: &Environment) -> Result<OwnHookFile> {
        let path = self.program.home(environment)?.join("hooks/turnback.json");
        Ok(OwnHookFile { path, events: EVENTS })
    }
}

/// What switches the hooks off, in words. The nearest settings that say anything decide.
fn switch_in(nearest_first: [PathBuf; 2]) -> Option<String> {
    let (file, is_off) = nearest_first.into_iter().find_map(|file| {
        let is_off = files::settings(&file)["disableAllHooks"].as_bool()?;
        Some((file, is_off))
    })?;
    is_off.then(|| format!("\"disableAllHooks\" is set in {}. Take it out.", file.display()))
}
