//! Takes in the typing and the saves that connected editors report.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::attribution::claim_as_saved;
use super::witness::saves::ReportedSave;
use crate::error::Result;
use crate::project::{ClientId, Engine, Worker};
use crate::timeline::Change;
use crate::workspace::{Depth, resolve};

impl Engine {
    /// The person has typed in a file. What a running call has done to it so far is the call's.
    pub fn note_edit(&self, client: ClientId, file: &Path) {
        if self.editors.mark_unsaved(client, file) {
            self.report_to_projects(resolve(file), None);
        }
    }

    /// The person is about to save a file. An editor announces no save that its own agent makes.
    pub fn note_coming_save(&self, file: &Path) {
        for project in self.open_projects() {
            project.sightings().expected_saves.lock().note_announcement(&resolve(file));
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
            by_lane.entry(lane).or_default().push((file, path, saves));
        }
    }
    for (lane, files) in by_lane {
        worker.snapshot(lane, Depth::Call)?;
        // Another snapshot may have come between the editor's write and its report.
        for (file, path, saves) in files {
            for save in saves {
                let Some(since) = save.typed_since else { continue };
                let [from, to] =
                    [since, save.arrived].map(|time| worker.project.clock.moment_at(time));
                let last = Change::last_of_path(worker.store(), lane, &path, from, to)?;
                let expected = &worker.project.sightings().expected_saves;
                if let Some(change) = last.filter(|change| save.wrote(change.after))
                    && !expected.lock().has_found(file, change.after)
                {
                    claim_as_saved(worker.store(), &change)?;
                }
            }
        }
    }
    Ok(())
}
