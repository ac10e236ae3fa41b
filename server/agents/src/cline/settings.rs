//! Where Cline looks for hooks, and what else its settings say.

use std::path::Path;

use turnback_engine::agent::{
    CommandFormat, Environment, Extras, HookCheck, Installer, McpFile, McpServer, Setup,
};
use turnback_engine::error::Result;

use super::scripts::Scripts;
use super::{Cline, transcripts};
use crate::{files, mcp, verdict};

const MCP_FILE: &str = "settings/cline_mcp_settings.json";

impl Setup for Cline {
    fn installer(&self, environment: &Environment) -> Result<Box<dyn Installer>> {
        Ok(Box::new(self.scripts(environment)?))
    }

    /// What follows the name of a workflow is added to its text.
    fn extras(&self, environment: &Environment) -> Result<Extras> {
        let workflow = self.program.home(environment)?.join("workflows/turnback.md");
        let mcp = McpFile::usual(transcripts::data(&self.program, environment)?.join(MCP_FILE));
        Ok(Extras::new(workflow, CommandFormat::Skill, mcp))
    }

    fn check(&self, environment: &Environment, hook: &[String]) -> Result<HookCheck> {
        let (program, scripts) = (&self.program, self.scripts(environment)?);
        let has_run = program.home(environment)?.exists() || scripts.extension_folder.is_some();
        if !has_run && program.find(environment).is_none() {
            return Ok(verdict::no_agent(program));
        }
        scripts.check(hook)
    }

    fn mcp_servers(&self, transcript: &Path, _: &Path) -> Vec<McpServer> {
        let Some(data) = transcript.ancestors().nth(3) else { return Vec::new() };
        let path = data.join(MCP_FILE);
        let mut servers = files::settings(&path)["mcpServers"].take();
        // Newer versions put how to reach a server one level down.
        for server in servers.as_object_mut().into_iter().flat_map(|all| all.values_mut()) {
            if let Some(transport) = server.get_mut("transport").filter(|it| it.is_object()) {
                *server = transport.take();
            }
        }
        mcp::listed(&servers, &path)
    }
}

impl Cline {
    fn scripts(&self, environment: &Environment) -> Result<Scripts> {
        let documents = environment.get("HOME").map(|it| Path::new(it).join("Documents/Cline"));
        let extension_folder = documents.filter(|it| it.is_dir()).map(|it| it.join("Hooks"));
        Ok(Scripts::new(self.program.home(environment)?.join("hooks"), extension_folder))
    }
}
