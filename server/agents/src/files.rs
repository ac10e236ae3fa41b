//! Looking through an agent's folders, and adding a session to them.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use dashmap::DashMap;
use serde_json::Value;
use turnback_engine::agent::{Environment, Transcripts, Written};
use turnback_engine::error::{Context, Error, Result};
use turnback_platform::file::create_private_folders;
use turnback_platform::path::{canonical, from_shell};
use turnback_platform::stat::Stat;

use crate::json;

/// The folder that `variable` names, or else `usual` in the home folder.
pub fn home(
    environment: &Environment,
    title: &str,
    variable: &str,
    usual: &str,
) -> Result<PathBuf> {
    let (variable, folder) = match environment.get(variable) {
        Some(folder) => (variable, Some(PathBuf::from(folder))),
        None => ("HOME", environment.get("HOME").map(|home| Path::new(home).join(usual))),
    };
    folder.filter(|folder| folder.is_absolute()).ok_or_else(|| {
        Error::bad_input(
            format!("{title}'s folder is unknown, since {variable} is not an absolute path"),
            format!("Set {variable} to an absolute path."),
        )
    })
}

/// Takes `~` for the home folder, and on Windows `/c/` for a drive.
pub fn expand(path: &str, home: Option<&str>) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => Path::new(home).join(rest),
        _ => from_shell(path),
    }
}

/// A folder that cannot be read has none.
pub fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// A small JSON file that may have comments, or null.
pub fn settings(path: &Path) -> Value {
    let text = path.is_file().then(|| fs::read_to_string(path).ok()).flatten().unwrap_or_default();
    json::parse_settings(&text, &json::LENIENT).unwrap_or_default()
}

/// What reading `path` gave, or `None` if there is no such file.
pub fn if_present<T>(path: &Path, read: io::Result<T>) -> Result<Option<T>> {
    match read {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).could_not(|| format!("read {}", path.display())),
    }
}

pub fn is_json_lines(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "jsonl")
}

/// When a transcript began, as `read` finds it in the file. That never changes, and every listing asks.
pub fn start_time(transcript: &Path, read: impl FnOnce() -> Option<String>) -> Option<String> {
    static KNOWN: LazyLock<DashMap<PathBuf, String>> = LazyLock::new(DashMap::new);
    let known = KNOWN.entry(transcript.into()).or_try_insert_with(|| read().ok_or(()));
    known.ok().map(|time| time.clone())
}

/// When it was last written, on a disk that does not keep the time of creation.
pub fn created(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.created().or(file.modified())).ok()
}

/// A working directory as the agent's process sees it.
pub fn real_path(path: &Path) -> String {
    canonical(path).as_deref().unwrap_or(path).to_string_lossy().into()
}

/// The file is the user's alone, replaces no other, and is never seen half written.
pub fn save_new(path: &Path, text: &str) -> Result<()> {
    let save = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        create_private_folders(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        turnback_platform::file::sync(file.as_file())?;
        file.persist_noclobber(path)?;
        Ok(())
    };
    save().could_not(|| format!("write {}", path.display()))
}

/// For a session that Turnback has just written. An empty one has no file yet.
pub fn append(path: &Path, text: &str) -> Result<()> {
    if !path.exists() {
        return save_new(path, text);
    }
    let file = fs::File::options().append(true).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .could_not(|| format!("write {}", path.display()))
}

/// Replaces the file at once. Settings are often a link into a repository of dotfiles.
pub fn write_through_links(path: &Path, text: &str) -> Result<()> {
    replace(path, text).could_not(|| format!("write {}", path.display()))
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let mut target = path.to_owned();
    // A loop of links has already failed the read.
    while let Ok(link) = fs::read_link(&target) {
        target.pop();
        target.push(link);
    }
    let folder = target.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    if let Ok(metadata) = target.metadata() {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    turnback_platform::file::sync(file.as_file())?;
    if !Stat::at(&target).is_ok_and(|stat| stat.linked) {
        file.persist(&target)?;
        return Ok(());
    }
    // A rename would part it from its other names. Should this write fail, the copy has the text.
    write_in_place(&target, text).map_err(|cause| match file.keep() {
        Ok((_, copy)) => io::Error::other(format!("{cause}. Its text is in {}", copy.display())),
        Err(_) => cause,
    })
}

/// The file is never empty in between, which an agent would take for having no settings.
fn write_in_place(path: &Path, text: &str) -> io::Result<()> {
    let mut file = fs::File::options().write(true).open(path)?;
    file.write_all(text.as_bytes())?;
    file.set_len(text.len() as u64)?;
    turnback_platform::file::sync(&file)
}

/// Saves a session's transcript, unless `text` is empty. Its own records will follow that text.
pub fn save_session(agent: &dyn Transcripts, mut session: Written, text: &str) -> Result<Written> {
    if !text.is_empty() {
        save_new(&session.transcript, text)?;
        // A reader has to know what came before, or it would take repeated figures for new ones.
        let mut more = true;
        while more {
            let batch = agent.read_transcript(&session.transcript, &session.cursor)?;
            (session.cursor, more) = (batch.cursor, batch.more);
        }
    }
    Ok(session)
}
