//! Cline runs the files in its hook folders that are named after an event. Each of Turnback's says
//! so in its first lines, and no other file is ever replaced or removed.

use std::fs;
use std::path::{Path, PathBuf};

use turnback_engine::agent::{HookCheck, Installer};
use turnback_engine::error::{Context, Error, Result};
use turnback_platform::program::is_executable;
use turnback_platform::shell::Shell;

use crate::{files, verdict};

const MARK: &str = "# Written by `turnback setup`, and removed by `turnback setup --remove`.";

/// Each reads the event whole, so that Cline never meets a closed pipe. The command line also runs
/// the extension's scripts, which then leave the event to its own.
struct Language {
    shell: Shell,
    opening: &'static str,
    read_event: &'static str,
    leave_if_from_command_line: &'static str,
    print_folder_and_event: &'static str,
    /// Those that the command line accepts, in the order in which they are tried.
    endings: &'static [&'static str],
    /// The extension accepts only this one.
    extension_ending: &'static [&'static str],
}

const POSIX: Language = Language {
    shell: Shell::Posix,
    opening: "#!/bin/sh\n",
    read_event: r#"event=$(cat)
sessions=${CLINE_SESSION_DATA_DIR:-${CLINE_DATA_DIR:-${CLINE_DIR:-$HOME/.cline}/data}/sessions}
"#,
    leave_if_from_command_line: "case $event in *'\"sessionContext\":{'*) exit 0 ;; esac\n",
    print_folder_and_event: r#"printf '%s\n' "$sessions" "$event" 2>/dev/null"#,
    endings: &[".sh", ".bash", ""],
    extension_ending: &[""],
};

const POWERSHELL: Language = Language {
    shell: Shell::PowerShell,
    // Without this mark, PowerShell reads a script in the system's code page.
    opening: "\u{feff}",
    read_event: r#"$OutputEncoding = [Text.UTF8Encoding]::new($false)
$payload = [IO.StreamReader]::new([Console]::OpenStandardInput()).ReadToEnd()
$sessions = "$HOME/.cline/data/sessions"
if ($env:CLINE_DIR) { $sessions = "$env:CLINE_DIR/data/sessions" }
if ($env:CLINE_DATA_DIR) { $sessions = "$env:CLINE_DATA_DIR/sessions" }
if ($env:CLINE_SESSION_DATA_DIR) { $sessions = $env:CLINE_SESSION_DATA_DIR }
"#,
    leave_if_from_command_line: "if ($payload.Contains('\"sessionContext\":{')) { exit 0 }\n",
    print_folder_and_event: "$sessions, $payload",
    endings: &[".ps1"],
    extension_ending: &[".ps1"],
};

const LANGUAGE: &Language = if cfg!(windows) { &POWERSHELL } else { &POSIX };

#[rustfmt::skip]
const COMMAND_LINE_EVENTS: &[&str] = &[
    "TaskStart", "TaskResume", "PreToolUse", "PostToolUse", "TaskComplete", "TaskError",
    "SessionShutdown",
];

const EXTENSION_EVENTS: &[&str] = &["PreToolUse", "PostToolUse", "TaskComplete", "TaskCancel"];

/// The scripts in one person's home.
pub struct Scripts {
    command_line_folder: PathBuf,
    /// The one that stands for them all in `status`.
    shown: PathBuf,
    /// `None` unless the extension has been used.
    pub extension_folder: Option<PathBuf>,
}

/// The place for one event's script.
struct Slot {
    paths: Vec<PathBuf>,
    is_for_extension: bool,
}

impl Installer for Scripts {
    fn path(&self) -> &Path {
        &self.shown
    }

    fn install(&self, hook: &[String]) -> Result<bool> {
        let mut changed = false;
        for slot in self.slots() {
            let Some(path) = slot.own_or_free()? else { continue };
            let text = slot.text(hook)?;
            if !is_current(path, &text) {
                files::write_through_links(path, &text)?;
                turnback_platform::file::set_mode(path, 0o700)
                    .could_not(|| format!("make {} executable", path.display()))?;
                changed = true;
            }
        }
        Ok(changed)
    }

    fn uninstall(&self) -> Result<bool> {
        let own: Vec<_> = self.slots().flat_map(|it| it.paths).filter(|it| is_ours(it)).collect();
        for path in &own {
            fs::remove_file(path).could_not(|| format!("remove {}", path.display()))?;
        }
        Ok(!own.is_empty())
    }
}

impl Scripts {
    pub fn new(command_line_folder: PathBuf, extension_folder: Option<PathBuf>) -> Self {
        let shown = command_line_folder.join(format!("PreToolUse{}", LANGUAGE.endings[0]));
        Self { command_line_folder, shown, extension_folder }
    }

    pub fn check(&self, hook: &[String]) -> Result<HookCheck> {
        if !self.slots().flat_map(|slot| slot.paths).any(|path| is_ours(&path)) {
            return Ok(verdict::not_installed());
        }
        let mut verdict = verdict::installed();
        for slot in self.slots() {
            match slot.own_or_free()? {
                Some(path) if !is_current(path, &slot.text(hook)?) => {
                    let cause = format!("{} is missing or has been changed", path.display());
                    return Ok(verdict::needs_setup(&cause));
                }
                Some(_) => {}
                None => verdict.1.extend(self.advice_on(&slot.paths[0])),
            }
        }
        Ok(hook.first().and_then(|program| verdict::if_gone(Path::new(program))).unwrap_or(verdict))
    }

    /// The extension runs one file for an event, so the person's own has to hand the event on.
    fn advice_on(&self, taken: &Path) -> Option<String> {
        let own = self.slots().find(|slot| slot.paths[0] == self.shown)?;
        let own = own.own_or_free().ok()??;
        let own_name = own.file_name()?.to_string_lossy();
        let hands_on = text_of(taken).contains(&*own_name);
        (!hands_on).then(|| {
            let (taken, own) = (taken.display(), own.display());
            format!(" To record the extension too, have your {taken} pass its input to {own}.")
        })
    }

    fn slots(&self) -> impl Iterator<Item = Slot> {
        let in_folder = |folder: &Path, events: &[&str], is_for_extension| {
            let endings =
                if is_for_extension { LANGUAGE.extension_ending } else { LANGUAGE.endings };
            let slot = |event| {
                let paths = endings.iter().map(|it| folder.join(format!("{event}{it}"))).collect();
                Slot { paths, is_for_extension }
            };
            events.iter().map(slot).collect::<Vec<_>>()
        };
        let mut slots = in_folder(&self.command_line_folder, COMMAND_LINE_EVENTS, false);
        if let Some(folder) = &self.extension_folder {
            slots.extend(in_folder(folder, EXTENSION_EVENTS, true));
        }
        slots.into_iter()
    }
}

impl Slot {
    /// `None` if the extension's one name for the event is taken.
    fn own_or_free(&self) -> Result<Option<&PathBuf>> {
        let own = self.paths.iter().find(|path| is_ours(path));
        let found = own.or_else(|| self.paths.iter().find(|path| path.symlink_metadata().is_err()));
        if found.is_none() && !self.is_for_extension {
            return Err(Error::bad_input(
                format!("{} was not written by Turnback", self.paths[0].display()),
                "Give it another ending that Cline runs, then run `turnback setup` again.",
            ));
        }
        Ok(found)
    }

    fn text(&self, hook: &[String]) -> Result<String> {
        let Language { shell, opening, read_event, print_folder_and_event, .. } = LANGUAGE;
        let leave = if self.is_for_extension { LANGUAGE.leave_if_from_command_line } else { "" };
        let line = shell.line_fed_by(print_folder_and_event, hook);
        let line = line.ok_or("it holds a character that no path can");
        let line = line.could_not(|| "quote the hook's command")?;
        Ok(format!("{opening}{MARK}\n{read_event}{leave}{line}\n"))
    }
}

fn text_of(path: &Path) -> String {
    // Opening a pipe would wait for ever.
    if path.is_file() { fs::read_to_string(path).unwrap_or_default() } else { String::new() }
}

fn is_ours(path: &Path) -> bool {
    text_of(path).lines().take(2).any(|line| line.contains(MARK))
}

/// The extension passes over a script that is not executable.
fn is_current(path: &Path, text: &str) -> bool {
    text_of(path) == text && (cfg!(windows) || is_executable(path))
}
