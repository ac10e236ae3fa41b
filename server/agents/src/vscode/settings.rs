//! Turnback's file of hooks, and the settings of VS Code that bear on it.

use std::path::{Path, PathBuf};

use turnback_engine::agent::{
    CommandFile, CommandFormat, Environment, Extras, HookCheck, Installer, McpFile, McpServer,
    Setup,
};
use turnback_engine::error::Result;

use super::{VsCode, hooks, storage};
use crate::own_hook_file::OwnHookFile;
use crate::{files, mcp, verdict};

const USE_HOOKS: &str = "chat.useHooks";

impl Setup for VsCode {
    fn installer(&self, environment: &Environment) -> Result<Box<dyn Installer>> {
        Ok(Box::new(hook_file(environment)?))
    }

    /// It shares its skills with Copilot CLI.
    fn extras(&self, environment: &Environment) -> Result<Extras> {
        let path = storage::copilot_home(environment)?.join("skills/turnback/SKILL.md");
        let in_folder =
            |user: PathBuf| McpFile { key: "servers", ..McpFile::of_editor(user.join("mcp.json")) };
        let mcp = storage::user_folders(environment).into_iter().next().map(in_folder);
        Ok(Extras { command: Some(CommandFile { path, format: CommandFormat::Skill }), mcp })
    }

    fn check(&self, environment: &Environment, hook: &[String]) -> Result<HookCheck> {
        let file = hook_file(environment)?;
        if storage::user_folders(environment).is_empty() && !file.path.exists() {
            return Ok(verdict::no_agent(&self.program));
        }
        file.check(hook)
    }

    /// A workspace's word overrules the user's.
    fn obstacle_in(&self, environment: &Environment, folder: &Path) -> Option<String> {
        let folders = [self.program.folder_in(folder)].into_iter();
        for folder in folders.chain(storage::user_folders(environment)) {
            let settings = folder.join("settings.json");
            let Some(is_on) = files::settings(&settings)[USE_HOOKS].as_bool() else { continue };
            let settings = settings.display();
            let message = format!("\"{USE_HOOKS}\" is false in {settings}. Set it to true.");
            return (!is_on).then_some(message);
        }
        None
    }

    fn mcp_servers(&self, transcript: &Path, cwd: &Path) -> Vec<McpServer> {
        let user = storage::storage_of(transcript).and_then(|it| it.ancestors().nth(2));
        let folders = [Some(self.program.folder_in(cwd)), user.map(PathBuf::from)];
        mcp::in_files(folders.iter().flatten().map(|it| it.join("mcp.json")), "servers")
    }
}

fn hook_file(environment: &Environment) -> Result<OwnHookFile> {
    let path = storage::copilot_home(environment)?.join("hooks").join("turnback-vscode.json");
    Ok(OwnHookFile { path, events: hooks::EVENTS })
}
