//! The typing and the saves that connected editors have reported, until the worker has taken them in.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use turnback_platform::stat::Stat;

use crate::project::editors::{Typing, content_of};
use crate::store::ObjectId;
use crate::time;
use crate::timeline::owner::Save;
use crate::workspace::State;

/// How long after a quick save the report of the typing before it may arrive.
const TYPING_DELAY: Duration = Duration::from_secs(1);

/// By each file's real path. A file that has only been typed in has no saves.
#[derive(Default)]
pub struct Saves(pub HashMap<PathBuf, Vec<ReportedSave>>);

#[derive(Clone, Copy)]
pub struct ReportedSave {
    /// When the person began to type what was saved, if that was reported.
    pub typed_since: Option<Timestamp>,
    pub arrived: Timestamp,
    /// What the editor wrote.
    content: ObjectId,
    /// The file's time, if it held that. A protected file is known by this.
    modified: Option<i64>,
}

impl ReportedSave {
    /// `None` for a save that only wrote again what was there, which may be an agent's work.
    pub fn new(file: &Path, text: Option<&str>, typing: Option<Typing>) -> Option<Self> {
        let (arrived, on_disk) = (time::now(), content_of(file));
        // A file in another encoding cannot be compared with the editor's text.
        let matches = str::from_utf8(&on_disk).ok().zip(text).is_none_or(|(disk, text)| {
            disk.trim_start_matches('\u{feff}') == text.trim_start_matches('\u{feff}')
        });
        let content =
            ObjectId::of(if matches { &on_disk } else { text.unwrap_or_default().as_bytes() });
        let typed_since = match typing {
            None => None,
            Some(typing) if typing.base != content => Some(typing.since),
            // The save was quicker than the report of the typing.
            Some(typing) if typing.stat == Stat::at(file).ok() => Some(typing.since - TYPING_DELAY),
            Some(_) => return None,
        };
        let modified = Stat::at(file).ok().filter(|_| matches).map(|stat| stat.modified);
        Some(Self { typed_since, arrived, content, modified })
    }

    pub fn wrote(&self, state: State) -> bool {
        match state {
            State::File { content, .. } => content == self.content,
            State::Protected { modified, .. } => Some(modified) == self.modified,
            _ => false,
        }
    }
}

impl Saves {
    pub fn add(&mut self, file: PathBuf, save: Option<ReportedSave>) {
        self.0.entry(file).or_default().extend(save);
    }

    /// What the reports say about a file that a snapshot has found in this state.
    pub fn of(&self, file: &Path, state: State) -> Option<Save> {
        let saves = self.0.get(file).filter(|saves| !saves.is_empty())?;
        Some(if saves.iter().any(|save| save.wrote(state)) { Save::Intact } else { Save::Mixed })
    }
}
