//! A file of hooks that is Turnback's alone, in a folder of which the agent reads every file.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use turnback_engine::agent::{HookCheck, Installer};
use turnback_engine::error::{Context, Error, Result};
use turnback_platform::shell::Shell;

use crate::files::{self, write_through_links};
use crate::hook_file::TIMEOUT;
use crate::json::{items, text};
use crate::verdict;

/// Of the shape `{"version": 1, "hooks": {EVENT: [{"command": ...}]}}`.
pub struct OwnHookFile {
    pub path: PathBuf,
    pub events: &'static [&'static str],
}

impl Installer for OwnHookFile {
    fn path(&self) -> &Path {
        &self.path
    }

    fn install(&self, hook: &[String]) -> Result<bool> {
        let wanted = self.wanted(hook)?;
        if self.installed()?.is_some_and(|installed| installed == wanted) {
            return Ok(false);
        }
        write_through_links(&self.path, &format!("{wanted:#}\n"))?;
        Ok(true)
    }

    /// Somebody else's file stays.
    fn uninstall(&self) -> Result<bool> {
        if !matches!(self.installed(), Ok(Some(_))) {
            return Ok(false);
        }
        fs::remove_file(&self.path).could_not(|| format!("remove {}", self.path.display()))?;
        Ok(true)
    }
}

impl OwnHookFile {
    pub fn check(&self, hook: &[String]) -> Result<HookCheck> {
        let Some(installed) = self.installed()? else { return Ok(verdict::not_installed()) };
        if let Some(gone) = programs(&installed).flatten().find_map(|it| verdict::if_gone(&it)) {
            return Ok(gone);
        }
        if installed != self.wanted(hook)? {
            let cause = format!("{} was changed, or is another Turnback's", self.path.display());
            return Ok(verdict::needs_setup(&cause));
        }
        Ok(verdict::installed())
    }

    /// The command succeeds even if the program is gone, since a hook that fails denies the call.
    fn wanted(&self, hook: &[String]) -> Result<Value> {
        let line = Shell::USUAL.line(hook).ok_or("it holds a character that no path can");
        let command = line.could_not(|| "quote the hook's command")?;
        // Copilot CLI and VS Code each have a name of their own for the limit.
        let entry = json!([{"type": "command", "command": command, "timeoutSec": TIMEOUT, "timeout": TIMEOUT}]);
        let hooks: Map<_, _> = self.events.iter().map(|&it| (it.into(), entry.clone())).collect();
        Ok(json!({"version": 1, "hooks": hooks}))
    }

    fn installed(&self) -> Result<Option<Value>> {
        if !self.path.exists() {
            return Ok(None);
        }
        let installed = files::settings(&self.path);
        if programs(&installed).next().is_none() || programs(&installed).any(|it| it.is_none()) {
            return Err(Error::bad_input(
                format!("{} holds what Turnback did not write", self.path.display()),
                "Rename it, then run `turnback setup` again.",
            ));
        }
        Ok(Some(installed))
    }
}

/// For each entry, the Turnback that it runs. `None` for an entry that runs something else.
fn programs(file: &Value) -> impl Iterator<Item = Option<PathBuf>> {
    let lists = file["hooks"].as_object().into_iter().flat_map(Map::values);
    lists.flat_map(items).map(|entry| Some(crate::hook_file::our_hook(text(entry, "command")?)?.0))
}
