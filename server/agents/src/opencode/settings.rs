//! Turnback's plugin, and what else OpenCode's settings say.

use std::path::{Path, PathBuf};

use turnback_engine::agent::{
    CommandFormat, Environment, Extras, HookCheck, Installer, McpFile, McpServer, Setup,
};
use turnback_engine::error::Result;
use turnback_protocol::HookState;

use super::{OpenCode, transcripts};
use crate::program::Program;
use crate::shim::Shim;
use crate::{mcp, verdict};

impl Setup for OpenCode {
    fn installer(&self, environment: &Environment) -> Result<Box<dyn Installer>> {
        Ok(Box::new(plugin(&self.program, environment)?))
    }

    fn extras(&self, environment: &Environment) -> Result<Extras> {
        let home = self.program.home(environment)?;
        let [commented, plain] =
            ["jsonc", "json"].map(|it| home.join(format!("{}.{it}", self.program.name)));
        let entry =
            |program: &str| serde_json::json!({"type": "local", "command": [program, "mcp"]});
        let mcp = McpFile {
            path: if commented.exists() && !plain.exists() { commented } else { plain },
            key: "mcp",
            entry,
        };
        Ok(Extras::new(home.join("commands/turnback.md"), CommandFormat::Markdown, mcp))
    }

    fn check(&self, environment: &Environment, hook: &[String]) -> Result<HookCheck> {
        let program = &self.program;
        let has_run = program.home(environment)?.exists()
            || transcripts::database(program, environment)?.exists();
        if !has_run && program.find(environment).is_none() {
            return Ok(verdict::no_agent(program));
        }
        let checked = plugin(program, environment)?.check(hook)?;
        let pure = program.variable("_PURE");
        let is_pure = matches!(environment.get(pure), Some("1" | "true"));
        if checked.0 == HookState::Installed && is_pure {
            let message = format!("{pure} switches all plugins off, Turnback's too. Unset it.");
            return Ok(verdict::broken(message));
        }
        Ok(checked)
    }

    fn mcp_servers(&self, transcript: &Path, cwd: &Path) -> Vec<McpServer> {
        let program @ Program { name, .. } = &self.program;
        let data = transcript.ancestors().nth(3).filter(|data| data.ends_with(".local/share"));
        let own = data.and_then(|data| data.ancestors().nth(2)).map(|it| it.join(program.folder));
        let folders = mcp::project_folders(cwd).flat_map(|it| [program.folder_in(it), it.into()]);
        let files =
            |folder: PathBuf| ["jsonc", "json"].map(|it| folder.join(format!("{name}.{it}")));
        mcp::in_files(folders.chain(own).flat_map(files), "mcp")
    }
}

fn plugin(program: &Program, environment: &Environment) -> Result<Shim> {
    let path = program.home(environment)?.join("plugins/turnback.js");
    Ok(Shim { path, source: with_own_variables(program, include_str!("plugin.js")) })
}

/// A relative's variables have its name in place of OpenCode's.
pub fn with_own_variables(program: &Program, text: &str) -> String {
    text.replace("OPENCODE_", &format!("{}_", program.name.to_uppercase()))
}
