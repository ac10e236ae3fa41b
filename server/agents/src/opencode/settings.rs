//! Turnback's plugin, and what else OpenCode's settings say.

use std::path::{Path, PathBuf};

use turnback_engine::agent::{Environment, HookCheck, McpServer, Setup};
use turnback_engine::error::Result;
use turnback_protocol::HookState;

use super::{OpenCode, transcripts};
use crate::program::Program;
use crate::shim::Shim;
use crate::{mcp, verdict};

impl Setup for OpenCode {
    fn settings_file(&self, environment: &Environment) -> Result<PathBuf> {
        Ok(plugin(&self.program, environment)?.path)
    }

    fn install(&self, environment: &Environment, hook: &[String]) -> Result<bool> {
        plugin(&self.program, environment)?.install(hook)
    }

    fn uninstall(&self, environment: &Environment) -> Result<bool> {
        plugin(&self.program, environment)?.uninstall()
    }

    fn check(&self, environment: &Environment, hook: &[String]) -> Result<HookCheck> {
        let program = &self.program;
        let has_run = program.home(environment)?.exists()
            || transcripts::databases(program, environment)?
                .iter()
                .any(|database| database.exists());
        if !has_run && program.find(environment).is_none() {
            return Ok(verdict::no_agent(program));
        }
        let (checked, pure) =
            (plugin(program, environment)?.check(hook)?, program.variable("_PURE"));
        if checked.0 == HookState::Installed && matches!(environment.get(pure), Some("1" | "true"))
        {
            return Ok(verdict::broken(format!(
                "{pure} switches all plugins off, Turnback's too. Unset it."
            )));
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
