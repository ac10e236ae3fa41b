//! Turnback's hooks in the user's `settings.json`.

use std::path::{Path, PathBuf};

use turnback_engine::agent::{
    CommandFormat, Environment, Extras, HookCheck, Installer, McpFile, McpServer, Setup,
};
use turnback_engine::error::Result;
use turnback_platform::shell::Shell;

use super::Claude;
use crate::hook_file::HookFile;
use crate::{files, mcp, verdict};

#[rustfmt::skip]
const HOOKS: HookFile = HookFile {
    shell: Shell::GITS_OR_USUAL,
    // PostCompact would tell no more than SessionStart does, and the model is shown its command.
    events: &[
        "SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PermissionDenied",
        "PostToolUse", "PostToolUseFailure", "PostToolBatch", "SubagentStart", "SubagentStop",
        "PreCompact", "Stop", "StopFailure", "Interrupt", "SessionEnd",
    ],
    // Versions before 2.1.101 ignore a whole settings file that names an event that they do not know.
    since: &[
        ("PostToolUseFailure", [2, 0, 56]), ("StopFailure", [2, 1, 78]),
        ("PermissionDenied", [2, 1, 89]), ("PostToolBatch", [2, 1, 118]), ("Interrupt", [2, 1, 339]),
    ],
    ..HookFile::USUAL
};

impl Setup for Claude {
    fn installer(&self, environment: &Environment) -> Result<Box<dyn Installer>> {
        Ok(Box::new(HOOKS.of(&self.program, environment)?))
    }

    fn extras(&self, environment: &Environment) -> Result<Extras> {
        let (program, home) = (&self.program, self.program.home(environment)?);
        let name = format!(".{}.json", program.name);
        let is_moved = environment.get(program.home_variable()).is_some();
        let mcp =
            McpFile::usual(if is_moved { home.join(name) } else { home.with_file_name(name) });
        Ok(Extras::new(home.join("commands/turnback.md"), CommandFormat::Markdown, mcp))
    }

    fn check(&self, environment: &Environment, hook: &[String]) -> Result<HookCheck> {
        HOOKS
            .of(&self.program, environment)?
            .check(hook, |settings| Ok(verdict::unless_all_disabled(&settings.value)))
    }

    /// The person's own settings for a project overrule those that it shares.
    fn obstacle_in(&self, _: &Environment, folder: &Path) -> Option<String> {
        let own = |name| {
            mcp::project_folders(folder).map(move |it| self.program.folder_in(it).join(name))
        };
        let switch =
            |path: PathBuf| Some((files::settings(&path)["disableAllHooks"].as_bool()?, path));
        let (is_off, path) =
            own("settings.local.json").chain(own("settings.json")).find_map(switch)?;
        let (path, name) = (path.display(), self.program.name);
        is_off.then(|| format!(
            "\"disableAllHooks\" in {path} switches the hooks off here. Remove it, or set it to false in .{name}/settings.local.json."
        ))
    }

    fn mcp_servers(&self, transcript: &Path, cwd: &Path) -> Vec<McpServer> {
        // `.claude.json` is beside the usual folder, and inside one that has been moved.
        let name = format!(".{}.json", self.program.name);
        let homes = transcript.ancestors().skip(3).take(2).map(|it| it.join(&name));
        let path = homes.into_iter().find(|path| path.exists()).unwrap_or_default();
        let own = files::settings(&path);
        let folders = || mcp::project_folders(cwd);
        let local = folders().flat_map(|folder| {
            mcp::listed(&own["projects"][&*folder.to_string_lossy()]["mcpServers"], &path)
        });
        let shared = mcp::in_files(folders().map(|it| it.join(".mcp.json")), "mcpServers");
        local.chain(shared).chain(mcp::listed(&own["mcpServers"], &path)).collect()
    }
}
