//! A JavaScript file that an agent loads, for agents that have no command hooks.
//!
//! The file is Turnback's alone: a first line that says so, the hook's command, `shim.js`, and
//! the agent's own part, which may call `report` and `guarded`.

use std::fs;
use std::path::{Path, PathBuf};

use turnback_engine::agent::{HookCheck, Installer};
use turnback_engine::error::{Context, Error, Result};

use crate::files::{if_present, write_through_links};
use crate::verdict;

const FIRST_LINE: &str =
    "// Written by `turnback setup`, and removed by `turnback setup --remove`.";
const HOOK_LINE: &str = "const HOOK = ";

pub struct Shim {
    pub path: PathBuf,
    /// The agent's own part.
    pub source: String,
}

impl Installer for Shim {
    fn path(&self) -> &Path {
        &self.path
    }

    fn install(&self, hook: &[String]) -> Result<bool> {
        let text = self.text(hook);
        if self.installed()?.is_some_and(|installed| installed == text) {
            return Ok(false);
        }
        write_through_links(&self.path, &text)?;
        Ok(true)
    }

    /// Somebody else's file stays.
    fn uninstall(&self) -> Result<bool> {
        if !self.read()?.is_some_and(|text| is_ours(&text)) {
            return Ok(false);
        }
        fs::remove_file(&self.path).could_not(|| format!("remove {}", self.path.display()))?;
        Ok(true)
    }
}

impl Shim {
    pub fn check(&self, hook: &[String]) -> Result<HookCheck> {
        let Some(installed) = self.installed()? else { return Ok(verdict::not_installed()) };
        if let Some(gone) = program_in(&installed).and_then(|program| verdict::if_gone(&program)) {
            return Ok(gone);
        }
        if installed != self.text(hook) {
            let cause = format!("{} was changed, or is another Turnback's", self.path.display());
            return Ok(verdict::needs_setup(&cause));
        }
        Ok(verdict::installed())
    }

    fn text(&self, hook: &[String]) -> String {
        let (hook, shared) = (serde_json::Value::from(hook), include_str!("shim.js"));
        format!("{FIRST_LINE}\n{HOOK_LINE}{hook};\n\n{shared}\n{}", self.source)
    }

    fn installed(&self) -> Result<Option<String>> {
        match self.read()? {
            Some(text) if !is_ours(&text) => Err(self.in_the_way()),
            text => Ok(text),
        }
    }

    /// A byte order mark and CRLF, which a repository of dotfiles may add, make no difference.
    fn read(&self) -> Result<Option<String>> {
        if self.path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(self.in_the_way());
        }
        let Some(bytes) = if_present(&self.path, fs::read(&self.path))? else { return Ok(None) };
        let text = String::from_utf8_lossy(&bytes);
        Ok(Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n")))
    }

    fn in_the_way(&self) -> Error {
        Error::bad_input(
            format!("{} was not written by Turnback", self.path.display()),
            "Rename it, then run `turnback setup` again.",
        )
    }
}

fn is_ours(text: &str) -> bool {
    text.trim_start().starts_with(FIRST_LINE)
}

fn program_in(text: &str) -> Option<PathBuf> {
    let line = text.lines().find_map(|line| line.strip_prefix(HOOK_LINE))?;
    let words: Vec<String> = serde_json::from_str(line.strip_suffix(';')?).ok()?;
    words.first().map(PathBuf::from)
}

#[cfg(test)]
mod tests {
    use turnback_protocol::HookState;

    use super::*;

    fn hook(program: &str) -> [String; 3] {
        [program, "hook", "agent"].map(String::from)
    }

    #[test]
    fn it_is_installed_once_checked_and_removed() {
        let folder = tempfile::tempdir().unwrap();
        let shim =
            Shim { path: folder.path().join("plugins/turnback.js"), source: "own();\n".into() };
        let state = |program| shim.check(&hook(program)).unwrap().0;
        assert_eq!(state("/bin/sh"), HookState::Missing);
        assert!(shim.install(&hook("/bin/sh")).unwrap());
        assert!(!shim.install(&hook("/bin/sh")).unwrap());
        assert_eq!([state("/bin/sh"), state("/bin/ls")], [HookState::Installed, HookState::Broken]);

        let gone = hook("/no/\"such\"/turnback");
        assert!(shim.install(&gone).unwrap());
        assert!(shim.check(&gone).unwrap().1.contains("/no/\"such\"/turnback, which is missing"));
        assert_eq!([shim.uninstall().unwrap(), shim.uninstall().unwrap()], [true, false]);
    }

    #[test]
    fn somebody_elses_file_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let shim = Shim { path: folder.path().join("turnback.js"), source: String::new() };
        fs::write(&shim.path, "mine").unwrap();
        assert!(shim.install(&hook("/bin/sh")).unwrap_err().message.contains("not written by"));
        assert!(!shim.uninstall().unwrap());
        assert_eq!(fs::read_to_string(&shim.path).unwrap(), "mine");
    }
}
