//! Conversations that go on in an agent's own panel. Any flow's tab becomes one where that can be.

use std::path::{Path, PathBuf};

use turnback_engine::agent;
use turnback_engine::error::{Context, Result};
use turnback_engine::home::replace_file;
use turnback_engine::workspace::{resolve, unspell};
use turnback_protocol::{
    Dialog, EditorCommands, EditorWindow, LaunchParams, Panel, PanelFile, methods,
};

use super::parts::*;
use super::{Flow, Step, sessions};

/// The flows that may write a conversation.
const WRITING: &[&str] = &[
    "rollback",
    "rollbackBefore",
    "undoLastRun",
    "goBackToTime",
    "redo",
    "continue",
    "continueWith",
    "fork",
    "replay",
    "editContext",
];

/// Has the window save the conversation before such a flow begins, where its agent is slow to.
pub fn save_first(flow: &Flow) -> Option<Dialog> {
    if !WRITING.contains(&flow.params.flow.as_deref()?) {
        return None;
    }
    let storage = unspell(flow.params.window.as_ref()?.storage.as_ref()?);
    let agent = agent::named(&sessions::chosen(flow).ok()?.agent).ok()?;
    let list = vec![agent.resume?.save_command(&storage)?];
    let begin = || Step::Begin(Box::new(flow.params.clone())).into();
    let commands = EditorCommands { list, next: Some(begin()), otherwise: begin() };
    Some(Dialog { commands: Some(commands), ..Dialog::default() })
}

/// Opens a session's conversation as it is now.
pub fn open_session(flow: &Flow) -> Result<Dialog> {
    let (folder, session) = (flow.folder(), sessions::chosen(flow)?.id);
    let params =
        LaunchParams { folder, session, prompt: None, attach: Vec::new(), headless: false };
    let launch = flow.call::<methods::Launch>(params.clone())?;
    Ok(Dialog { tab: Some(resuming(&params.session, launch)), ..Dialog::default() })
}

/// Replaces a dialog's tab with a panel, or with instructions if it has no program to run.
pub fn prefer_panel(window: Option<&EditorWindow>, mut dialog: Dialog) -> Dialog {
    let Some(mut tab) = dialog.tab.take() else { return dialog };
    let Some(in_editor) = tab.launch.in_editor.take() else {
        return Dialog { tab: Some(tab), ..dialog };
    };
    let real = |folder: &str| resolve(&unspell(folder));
    let window = window.filter(|window| real(&window.folder) == real(&tab.launch.cwd));
    let panel = window.and_then(|it| in_editor.panels.into_iter().find(|panel| prepare(it, panel)));
    let without_panel = |dialog| match in_editor.instructions {
        Some(instructions) if tab.launch.argv.is_empty() => adding_notice(dialog, &instructions),
        _ => Dialog { tab: Some(tab), ..dialog },
    };
    let Some(panel) = panel else { return without_panel(dialog) };
    let otherwise = show(without_panel(Dialog::default())).into();
    let commands = EditorCommands { list: panel.commands, next: None, otherwise };
    Dialog { commands: Some(commands), ..dialog }
}

fn adding_notice(mut dialog: Dialog, text: &str) -> Dialog {
    match &mut dialog.notice {
        Some(notice) => notice.text = format!("{} {text}", sentence(&notice.text)),
        None => dialog.notice = inform(text).notice,
    }
    dialog
}

/// Returns whether the window can open it now.
fn prepare(window: &EditorWindow, panel: &Panel) -> bool {
    let is_enabled = |id: &String| window.extensions.iter().any(|it| it.eq_ignore_ascii_case(id));
    panel.extension.as_ref().is_none_or(is_enabled)
        && panel.file.as_ref().is_none_or(|file| {
            place_of(window, file).is_some_and(|to| copy(Path::new(&file.from), &to).is_ok())
        })
}

/// A remote window's own state is here only if it has already kept such files here.
fn place_of(window: &EditorWindow, file: &PanelFile) -> Option<PathBuf> {
    let place = unspell(window.storage.as_ref()?).join(&file.to);
    (!window.is_remote || place.parent()?.is_dir()).then_some(place)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    if to.exists() {
        return Ok(());
    }
    let attempt = || format!("copy {} to {}", from.display(), to.display());
    std::fs::create_dir_all(to.parent().unwrap_or(to)).could_not(attempt)?;
    replace_file(to, &std::fs::read(from).could_not(attempt)?).could_not(attempt)
}
