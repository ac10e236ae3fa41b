//! Turnback's hooks in the user's `settings.json`.

use std::path::Path;

use turnback_engine::agent::{
    CommandFormat, Environment, Extras, HookCheck, Installer, McpFile, McpServer, Setup,
};
use turnback_engine::error::Result;

use super::Qwen;
use crate::hook_file::HookFile;
use crate::{files, mcp, verdict};

#[rustfmt::skip]
const HOOKS: HookFile = HookFile {
    // It asks for permission before PreToolUse, so no call is under way while it waits.
    events: &[
        "SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure",
        "SubagentStart", "SubagentStop", "PreCompact", "Stop", "StopFailure", "Notification",
        "SessionEnd",
    ],
    comments: true,
    asks_for_powershell: cfg!(windows),
    ..HookFile::USUAL
};

impl Setup for Qwen {
    fn installer(&self, environment: &Environment) -> Result<Box<dyn Installer>> {
        Ok(Box::new(HOOKS.of(&self.program, environment)?))
    }

    fn extras(&self, environment: &Environment) -> Result<Extras> {
        let home = self.program.home(environment)?;
        let mcp = McpFile::usual(home.join(HOOKS.name));
        Ok(Extras::new(home.join("skills/turnback/SKILL.md"), CommandFormat::Skill, mcp))
    }

    fn check(&self, environment: &Environment, hook: &[String]) -> Result<HookCheck> {
        let safe_mode = self.program.variable("_SAFE_MODE");
        HOOKS.of(&self.program, environment)?.check(hook, |settings| {
            Ok(if matches!(environment.get(safe_mode), Some("1" | "true")) {
                verdict::broken(format!("{safe_mode} switches the hooks off. Unset it."))
            } else {
                verdict::unless_all_disabled(&settings.value)
            })
        })
    }

    fn obstacle_in(&self, _: &Environment, folder: &Path) -> Option<String> {
        let path = self.program.folder_in(folder).join(HOOKS.name);
        (files::settings(&path)["disableAllHooks"] == true).then(|| {
            let path = path.display();
            format!("\"disableAllHooks\" in {path} switches the hooks off here. Remove it.")
        })
    }

    fn mcp_servers(&self, transcript: &Path, cwd: &Path) -> Vec<McpServer> {
        let own = transcript.ancestors().nth(4).map(Path::to_owned);
        let folders = [self.program.folder_in(cwd)].into_iter().chain(own);
        mcp::in_files(folders.map(|folder| folder.join(HOOKS.name)), "mcpServers")
    }
}
