//! The `/turnback` command: a prompt that has the model run Turnback for its own session.
//!
//! A file without [`MARK`] is the person's, and is never replaced or removed.

use std::fs;

use turnback_engine::agent::{CommandFile, CommandFormat};
use turnback_engine::error::{Context, Error, Result};

use crate::files::write_through_links;

/// A comment in YAML and in TOML.
const MARK: &str = "# Written by `turnback setup`. Delete this line to keep your own changes.";

const DESCRIPTION: &str =
    "Undo this session's last run with Turnback, redo it, or list its timeline, when the user asks";

/// Returns whether the file changed.
pub fn install(file: &CommandFile, program: &str) -> Result<bool> {
    let (text, installed) = (text(file.format, program), installed(file));
    if installed.is_none() && file.path.symlink_metadata().is_ok() {
        let message = format!("{} is your own, and stays", file.path.display());
        return Err(Error::bad_input(
            message,
            "To get Turnback's, rename it and run set-up again.",
        ));
    }
    if installed.is_some_and(|installed| installed == text) {
        return Ok(false);
    }
    write_through_links(&file.path, &text)?;
    Ok(true)
}

pub fn uninstall(file: &CommandFile) -> Result<bool> {
    if installed(file).is_none() {
        return Ok(false);
    }
    fs::remove_file(&file.path).could_not(|| format!("remove {}", file.path.display()))?;
    Ok(true)
}

/// The file's text, if it is Turnback's.
pub fn installed(CommandFile { path, .. }: &CommandFile) -> Option<String> {
    let text = path.is_file().then(|| fs::read_to_string(path).ok())??;
    text.lines().any(|line| line == MARK).then(|| text.replace("\r\n", "\n"))
}

fn text(format: CommandFormat, program: &str) -> String {
    let program = shlex::try_quote(program).unwrap_or("turnback".into());
    let body = include_str!("command.md").replace("TURNBACK", &program);
    // Where hooks see only the whole prompt, its first line becomes the run's title.
    let prompt = |arguments| format!("The user typed: /turnback {arguments}\n\n{body}");
    let markdown =
        |member, text| format!("---\n{MARK}\n{member}\ndescription: {DESCRIPTION}\n---\n{text}");
    match format {
        CommandFormat::Markdown => markdown("disable-model-invocation: true", prompt("$ARGUMENTS")),
        CommandFormat::Skill => markdown("name: turnback", body),
        CommandFormat::Toml => {
            let prompt = toml::Value::from(prompt("{{args}}"));
            format!("{MARK}\ndescription = {DESCRIPTION:?}\nprompt = {prompt}\n")
        }
    }
}
