//! The typing and the saves that connected editors have reported, until the worker has taken them in.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use turnback_platform::stat::Stat;

use crate::error::Result;
use crate::project::editors::{Typing, content_of};
use crate::project::{ClientId, Engine, Worker};
use crate::store::ObjectId;
use crate::time;
use crate::timeline::{Change, Save, claim_as_saved};
use crate::workspace::{Depth, State, resolve};

/// How long after a quick save the report of the typing before it may arrive.
const TYPING_DELAY: Duration = Duration::from_secs(1);

/// By each file's real path. A file that has only been typed in has no saves.
#[derive(Default)]
pub struct Saves(HashMap<PathBuf, Vec<ReportedSave>>);

#[derive(Clone, Copy)]
pub struct ReportedSave {
    /// When the person began to type what was saved, if that was reported.
    typed_since: Option<Timestamp>,
    arrived: Timestamp,
    /// What the editor wrote.
    content: ObjectId,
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
        Some(Self { typed_since, arrived, content })
    }

    fn wrote(&self, state: State) -> bool {
        matches!(state, State::File { content, .. } if content == self.content)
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

impl Engine {
    /// The person has typed in a file. What a running call has done to it so far is the call's.
    pub fn note_edit(&self, client: ClientId, file: &Path) {
        if self.editors.mark_unsaved(client, file) {
            self.report_to_projects(resolve(file), None);
        }
    }

    /// The time and the content are taken now, since the worker may be busy for long.
    pub fn note_save(&self, client: ClientId, file: &Path, text: Option<String>) {
        let typing = self.editors.mark_saved(client, file);
        let file = resolve(file);
        let save = ReportedSave::new(&file, text.as_deref(), typing);
        self.report_to_projects(file, save);
    }

    fn report_to_projects(&self, file: PathBuf, save: Option<ReportedSave>) {
        for project in self.open_projects().into_iter().filter(|project| project.has_history()) {
            project.sightings().saves.lock().add(file.clone(), save);
            project.submit(record_saves);
        }
    }
}

/// Takes in all that has been reported so far, with one snapshot for each lane.
fn record_saves(worker: &mut Worker) -> Result<()> {
    crate::testing::busy_point();
    let project = worker.project.clone();
    let reported = project.sightings().saves.lock().0.clone();
    let recorded = record(worker, &reported);
    let mut saves = project.sightings().saves.lock();
    for (file, taken) in reported {
        let mut newer = saves.0.remove(&file).unwrap_or_default();
        newer.drain(..taken.len());
        saves.0.extend((!newer.is_empty()).then_some((file, newer)));
    }
    recorded
}

fn record(worker: &mut Worker, reported: &HashMap<PathBuf, Vec<ReportedSave>>) -> Result<()> {
    let mut by_lane: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (file, saves) in reported {
        for (lane, path) in worker.lanes_holding(file) {
            by_lane.entry(lane).or_default().push((path, saves));
        }
    }
    for (lane, files) in by_lane {
        worker.snapshot(lane, Depth::Call)?;
        // Another snapshot may have come between the editor's write and its report.
        for (path, saves) in files {
            for save in saves {
                let Some(since) = save.typed_since else { continue };
                let [from, to] =
                    [since, save.arrived].map(|time| worker.project.clock.moment_at(time));
                let last = Change::last_of_path(worker.store(), lane, &path, from, to)?;
                if let Some(change) = last.filter(|change| save.wrote(change.after)) {
                    claim_as_saved(worker.store(), &change)?;
                }
            }
        }
    }
    Ok(())
}
