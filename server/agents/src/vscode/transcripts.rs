//! Finds chats, and follows a session through the files that hold it.
//!
//! A session's transcript is named as its chat's file. That file may not exist yet, and newer
//! requests may be in a fork of the chat or in an export, so those are read with it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use turnback_engine::agent::{Batch, Cursor, Environment, Header, Transcripts};
use turnback_engine::error::Result;
use turnback_platform::stat::Stat;

use super::storage::{self, CHATS, EXPORT};
use super::{VsCode, chat, reading};
use crate::BATCH_BYTES;
use crate::files::{children, is_json_lines};
use crate::json::{items, text};

impl Transcripts for VsCode {
    fn find_transcripts(&self, environment: &Environment, root: &Path) -> Vec<PathBuf> {
        let storages = storage::storages_for(environment, root);
        let mut chats: Vec<_> = storages.iter().flat_map(|it| chats_in(it)).collect();
        chats.sort_by_cached_key(|chat| modified(chat));
        chats
    }

    fn identify(&self, transcript: &Path) -> Result<Option<Header>> {
        let chat = chat::load(transcript)?;
        let requests = items(&chat["requests"]);
        if requests.iter().all(chat::is_inherited) {
            return Ok(None);
        }
        let storage = storage::storage_of(transcript);
        let in_other_chat =
            || chats_in(storage?).find_map(|it| noted_folder(&chat::load(&it).ok()?));
        let cwd = storage.and_then(storage::folder_of);
        let cwd = cwd.or_else(|| noted_folder(&chat)).or_else(in_other_chat);
        Ok(chat::session(&chat).zip(cwd).map(|(id, cwd)| Header { session: id.into(), cwd }))
    }

    fn has_transcript(&self, transcript: &Path) -> bool {
        transcript.exists() || storage::storage_of(transcript).is_some_and(Path::is_dir)
    }

    fn read_transcript(&self, transcript: &Path, cursor: &Cursor) -> Result<Batch> {
        let mut state = State::deserialize(&cursor.state).unwrap_or_default();
        let mut batch = Batch::default();
        let storage = storage::storage_of(transcript);
        for file in state.files_with_news(transcript, storage)? {
            let stamp = stamp(&file);
            let chat = chat::load(&file)?;
            if let Some(version @ 4..) = chat["version"].as_u64() {
                batch.unknown = Some(format!("chat of version {version}"));
            }
            if file == transcript || chat::session(&chat) == state.session.as_deref() {
                // Outside a storage it is an export, or a chat that has just been written.
                state.read(items(&chat["requests"]), storage.is_some(), &mut batch);
            }
            if batch.more {
                break;
            }
            state.stamps.insert(name(&file), stamp);
        }
        Ok(Batch { cursor: Cursor { state: json!(state), ..Cursor::default() }, ..batch })
    }
}

/// Stored in the cursor, so fields may only be added.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    session: Option<String>,
    /// Other files that were last changed before this have nothing new.
    since: Option<i64>,
    /// Of the files that have been read, by name.
    stamps: BTreeMap<String, (u64, i64)>,
    /// The ids of the requests that have been read.
    requests: BTreeSet<String>,
}

impl State {
    /// The oldest first.
    fn files_with_news(&mut self, own: &Path, storage: Option<&Path>) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        if let Some(storage) = storage {
            if self.since.is_none() {
                let saved = if own.exists() { chat::load(own)? } else { json!({}) };
                let named = own.file_stem().unwrap_or_default().to_string_lossy();
                let session = chat::session(&saved).unwrap_or(&named).to_owned();
                let log = storage::log_in(storage, &session);
                self.since = [modified(own), modified(&log)].into_iter().flatten().min();
                self.session = Some(session);
            }
            files.extend(chats_in(storage).chain([storage.join(EXPORT)]));
            files
                .retain(|file| file != own && self.since.is_some() && modified(file) >= self.since);
        }
        files.push(own.to_owned());
        files.retain(|file| file.is_file() && self.stamps.get(&name(file)) != Some(&stamp(file)));
        files.sort_by_cached_key(|file| modified(file));
        Ok(files)
    }

    fn read(&mut self, requests: &[Value], skips_inherited: bool, batch: &mut Batch) {
        let mut size = 0;
        for (index, request) in requests.iter().enumerate() {
            let ids = reading::ids(request);
            if !reading::has_ended(request)
                || (skips_inherited && chat::is_inherited(request))
                || ids.iter().any(|id| self.requests.contains(*id))
            {
                continue;
            }
            if size >= BATCH_BYTES {
                batch.more = true;
                return;
            }
            self.requests.extend(ids.into_iter().map(String::from));
            let records = reading::records(request, requests[..index].last());
            size += records.iter().map(|record| record.raw.len() as u64).sum::<u64>();
            batch.records.extend(records);
        }
    }
}

/// The agent notes the workspace's folders in a first request, unless that is stopped.
fn noted_folder(chat: &Value) -> Option<PathBuf> {
    let mut requests = items(&chat["requests"]).iter().rev();
    let folders = requests.find_map(|request| text(chat::metadata(request), "cacheKey"))?;
    storage::path_of_uri(folders.split(",file:").next()?)
}

fn chats_in(storage: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_json = |file: &PathBuf| file.extension().is_some_and(|it| it == "json");
    // A chat that VS Code has saved again leaves its file of the older kind behind.
    let is_current = move |file: &PathBuf| {
        is_json_lines(file) || (is_json(file) && !file.with_extension("jsonl").exists())
    };
    children(&storage.join(CHATS)).filter(is_current)
}

fn name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into()
}

fn modified(file: &Path) -> Option<i64> {
    Stat::at(file).ok().map(|stat| stat.modified)
}

fn stamp(file: &Path) -> (u64, i64) {
    Stat::at(file).map_or((0, 0), |stat| (stat.size, stat.modified))
}
