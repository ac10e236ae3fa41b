//! The typing and the saves that connected editors have reported, until the worker has taken them in.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::actions::Worker;
use crate::error::Result;
use crate::store::{Moment, ObjectId};
use crate::timeline::{Change, Save, claim_as_saved};
use crate::workspace::{Depth, State};

/// How long after the write an editor's report of a save may arrive. Save All writes every file first.
const SAVE_DELAY: Duration = Duration::from_secs(10);

/// By each file's real path. A file that has only been typed in has no saves.
#[derive(Default)]
pub struct Saves(HashMap<PathBuf, Vec<ReportedSave>>);

#[derive(Clone, Copy)]
pub struct ReportedSave {
    arrived: Moment,
    /// What the editor wrote.
    content: ObjectId,
    /// The person had typed in it.
    was_edited: bool,
}

impl ReportedSave {
    pub fn new(file: &Path, text: Option<&str>, was_edited: bool) -> Self {
        let arrived = Moment::now();
        let on_disk =
            file.is_file().then(|| std::fs::read(file).ok()).flatten().unwrap_or_default();
        // A file in another encoding cannot be compared with the editor's text.
        let matches = str::from_utf8(&on_disk).ok().zip(text).is_none_or(|(disk, text)| {
            disk.trim_start_matches('\u{feff}') == text.trim_start_matches('\u{feff}')
        });

        let content = if matches { &on_disk } else { text.unwrap_or_default().as_bytes() };
        Self { arrived, content: ObjectId::of(content), was_edited }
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

/// Takes in all that has been reported so far, with one snapshot for each lane.
pub fn record_saves(worker: &mut Worker) -> Result<()> {
    crate::testing::busy_point();
    let project = worker.project.clone();
    let reported = project.sightings.saves.lock().0.clone();
    let recorded = record(worker, &reported);
    let mut saves = project.sightings.saves.lock();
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
        let typed = files.iter().flat_map(|(path, saves)| saves.iter().map(move |it| (path, it)));
        let typed: Vec<_> = typed.filter(|(_, save)| save.was_edited).collect();
        let Some(first) = typed.iter().map(|(_, save)| save.arrived).min() else { continue };
        let mut recent: HashMap<_, Vec<_>> = HashMap::new();
        for change in Change::between(worker.store(), lane, first.minus(SAVE_DELAY), Moment::END)? {
            recent.entry(change.path.clone()).or_default().push(change);
        }
        for (path, save) in typed {
            let earlier = recent.get(path).into_iter().flatten();
            let last = earlier.filter(|change| change.at <= save.arrived).next_back();
            if let Some(change) = last.filter(|change| save.wrote(change.after)) {
                claim_as_saved(worker.store(), change)?;
            }
        }
    }
    Ok(())
}
