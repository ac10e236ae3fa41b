//! Where VS Code keeps things. Each workspace has a *storage* folder, below the user's data.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use turnback_engine::agent::Environment;
use turnback_engine::error::Result;

use super::VS_CODE;
use crate::files::{self, children};
use crate::json::text;

/// In a storage, the folder with a file for each chat.
pub const CHATS: &str = "chatSessions";

/// In a storage, the chat that was exported last for Turnback.
pub const EXPORT: &str = "turnback-chat.json";

/// In a storage, the folder with a log for each session.
const LOGS: &str = "GitHub.copilot-chat/transcripts";

/// The folder that it shares with Copilot CLI.
pub fn copilot_home(environment: &Environment) -> Result<PathBuf> {
    files::home(environment, VS_CODE.program.title, "", ".copilot")
}

/// Where a chat that Turnback has written waits for a window to open it.
pub fn waiting_chat(environment: &Environment, session: &str) -> Result<PathBuf> {
    Ok(copilot_home(environment)?.join("turnback-chats").join(format!("{session}.json")))
}

/// The `User` folders that exist: of the desktop editions, of a remote window, and of code-server.
pub fn user_folders(environment: &Environment) -> Vec<PathBuf> {
    let in_home = |path: &str| environment.get("HOME").map(|home| Path::new(home).join(path));
    let named = |variable: &str| environment.get(variable).map(PathBuf::from);
    let settings = [
        named("XDG_CONFIG_HOME").or_else(|| in_home(".config")),
        named("APPDATA").or_else(|| in_home("AppData/Roaming")),
        in_home("Library/Application Support"),
    ];
    let mut editions = Vec::new();
    for folder in settings.into_iter().flatten() {
        editions.extend(["Code", "Code - Insiders"].map(|name| folder.join(name)));
    }
    editions.extend(in_home(".vscode-server/data"));
    editions.extend(in_home(".vscode-server-insiders/data"));
    let data = named("XDG_DATA_HOME").or_else(|| in_home(".local/share"));
    editions.extend(data.map(|folder| folder.join("code-server")));
    editions.iter().map(|it| it.join("User")).filter(|it| it.is_absolute() && it.is_dir()).collect()
}

/// Those of the workspaces that may be `root`, or lie below it.
pub fn storages_for(environment: &Environment, root: &Path) -> Vec<PathBuf> {
    let may_be_for_root = |storage: &PathBuf| {
        if let Some(folder) = folder_of(storage) {
            return Path::new(&files::real_path(&folder)).starts_with(root);
        }
        // In a browser, VS Code notes only the name. A workspace of several folders has neither.
        let noted = files::settings(&storage.join("meta.json"));
        match text(&noted, "name") {
            Some(name) => root.ends_with(name) || root.join(name).is_dir(),
            None => true,
        }
    };
    let users = user_folders(environment);
    let storages = users.iter().flat_map(|user| children(&user.join("workspaceStorage")));
    storages.filter(may_be_for_root).collect()
}

/// The folder that a storage is for, if it says so.
pub fn folder_of(storage: &Path) -> Option<PathBuf> {
    path_of_uri(text(&files::settings(&storage.join("workspace.json")), "folder")?)
}

pub fn path_of_uri(uri: &str) -> Option<PathBuf> {
    let path = percent_decode_str(uri.strip_prefix("file://")?).decode_utf8().ok()?;
    let has_drive = path.as_bytes().get(2) == Some(&b':');
    Some(if has_drive { &path[1..] } else { &path[..] }.into())
}

/// `None` for a path that is no log of VS Code's.
pub fn chat_of_log(log: &Path) -> Option<PathBuf> {
    let storage = log.parent().filter(|folder| folder.ends_with(LOGS))?.parent()?.parent()?;
    Some(storage.join(CHATS).join(log.file_name()?))
}

pub fn log_in(storage: &Path, session: &str) -> PathBuf {
    storage.join(LOGS).join(format!("{session}.jsonl"))
}

/// `None` for a chat that is kept elsewhere, such as one that was exported.
pub fn storage_of(chat: &Path) -> Option<&Path> {
    chat.parent().filter(|folder| folder.ends_with(CHATS))?.parent()
}
