//! Turnback's extension, and the entries of Pi's settings that switch it off.

use std::path::Path;

use gix::glob::wildmatch::Mode;
use turnback_engine::agent::{
    CommandFormat, Environment, Extras, HookCheck, Installer, McpFile, McpServer, Setup,
};
use turnback_engine::error::Result;
use turnback_protocol::HookState;

use super::{Pi, transcripts};
use crate::json::items;
use crate::program::Program;
use crate::shim::Shim;
use crate::{files, mcp, verdict};

impl Setup for Pi {
    fn installer(&self, environment: &Environment) -> Result<Box<dyn Installer>> {
        Ok(Box::new(extension(&self.program, environment)?))
    }

    fn extras(&self, environment: &Environment) -> Result<Extras> {
        let home = transcripts::home(&self.program, environment)?;
        // Without `exposure`, only a script of the model's could call the tools.
        let entry = |program: &str| serde_json::json!({"command": program, "args": ["mcp"], "exposure": "direct"});
        let mcp = McpFile { entry, ..McpFile::usual(home.join("mcp.json")) };
        Ok(Extras::new(home.join("prompts/turnback.md"), CommandFormat::Markdown, mcp))
    }

    fn check(&self, environment: &Environment, hook: &[String]) -> Result<HookCheck> {
        let program @ Program { title, .. } = &self.program;
        // Other programs are called `pi` too.
        let version = program.version(environment);
        if !transcripts::home(program, environment)?.exists() && version.is_none() {
            let message =
                format!("{title} was not found. Install and start it, then run `turnback setup`.");
            return Ok((HookState::NoAgent, message));
        }
        let checked = extension(program, environment)?.check(hook)?;
        match verdict::if_too_old(program, version) {
            Some(too_old) if checked.0 == HookState::Installed => Ok(too_old),
            _ => Ok(checked),
        }
    }

    /// A project's word overrules the user's.
    fn obstacle_in(&self, environment: &Environment, folder: &Path) -> Option<String> {
        let extension = &extension(&self.program, environment).ok()?.path;
        let home = extension.parent()?.parent()?;
        for base in [&self.program.folder_in(folder), home] {
            let settings = base.join("settings.json");
            let Some(is_on) = is_switched_on(extension, base, &settings) else { continue };
            let (settings, name) = (settings.display(), self.program.name);
            let message = format!(
                "\"extensions\" in {settings} switches Turnback's extension off. Switch it on with `{name} config`."
            );
            return (!is_on).then_some(message);
        }
        None
    }

    fn mcp_servers(&self, transcript: &Path, cwd: &Path) -> Vec<McpServer> {
        let folders =
            [Some(self.program.folder_in(cwd)), transcript.ancestors().nth(3).map(Path::to_owned)];
        mcp::in_files(folders.iter().flatten().map(|it| it.join("mcp.json")), "mcpServers")
    }
}

fn extension(program: &Program, environment: &Environment) -> Result<Shim> {
    let path = transcripts::home(program, environment)?.join("extensions/turnback.js");
    Ok(Shim { path, source: include_str!("extension.js").into() })
}

/// `-PATH` overrules `+PATH`, which overrules `!PATTERN`.
fn is_switched_on(extension: &Path, base: &Path, settings: &Path) -> Option<bool> {
    let settings = files::settings(settings);
    let marked = |mark: char| {
        let entries = items(&settings["extensions"]).iter();
        entries.filter_map(move |entry| entry.as_str()?.strip_prefix(mark))
    };
    let is_named = |mark| marked(mark).any(|path| base.join(path) == extension);
    // A project's patterns reach only the extensions that it has itself.
    let relative = extension.strip_prefix(base).ok();
    let names = relative.map(|it| [it, extension, Path::new(it.file_name().unwrap_or_default())]);
    let matches = |pattern: &str| {
        names.iter().flatten().any(|name| {
            let name = turnback_platform::path::to_bytes(name);
            gix::glob::wildmatch(pattern.into(), name[..].into(), Mode::NO_MATCH_SLASH_LITERAL)
        })
    };
    if is_named('-') {
        return Some(false);
    }
    if is_named('+') {
        return Some(true);
    }
    marked('!').any(matches).then_some(false)
}
