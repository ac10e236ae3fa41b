//! Which folder a store belongs to. A path alone does not tell: folders are moved, and others take their names.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use turnback_platform::stat::Stat;

use super::Worker;
use crate::error::Result;
use crate::home::replace_file;
use crate::store::{ObjectId, Store};
use crate::timeline::Checkpoint;
use crate::workspace::{Commits, LanePath, LaneRow, Repository, State};

const NOTE: &str = "folder.json";

/// How many files are compared to know a folder again.
const SAMPLES: usize = 20;

/// Stored as JSON, beside the store.
#[derive(Serialize, Deserialize, PartialEq)]
pub struct Identity {
    /// The main folder, as the store's rows have it.
    root: LanePath,
    pub folder: (u64, i64),
    /// The hash of the first line in the log of git's HEAD. A copy has the same, and a clone its own.
    origin: Option<String>,
}

impl Identity {
    pub fn of(root: &Path) -> Option<Self> {
        let log = File::open(root.join(".git/logs/HEAD")).ok();
        let first_line = log.and_then(|log| BufReader::new(log).split(b'\n').next()?.ok());
        let origin = first_line.map(|line| ObjectId::of(&line).to_string());
        Some(Self { root: LanePath::new(root), folder: Self::of_folder(root)?, origin })
    }

    pub fn of_folder(root: &Path) -> Option<(u64, i64)> {
        Stat::of_target(root).ok().map(|stat| stat.identity())
    }

    pub fn noted(store: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(store.with_file_name(NOTE)).ok()?).ok()
    }

    /// The stores in a home, or in a computer's own folder of one.
    pub fn all_noted(folder: &Path) -> Vec<(PathBuf, Self)> {
        let entries = fs::read_dir(folder.join("projects")).into_iter().flatten().flatten();
        let stores = entries.map(|entry| entry.path().join("store.sqlite"));
        stores.filter_map(|store| Some((store.clone(), Self::noted(&store)?))).collect()
    }

    /// Without a note, a project is known by its path alone. That is no reason to stop recording.
    pub fn note(&self, store: &Path) {
        let _ = replace_file(
            &store.with_file_name(NOTE),
            serde_json::json!(self).to_string().as_bytes(),
        );
    }

    pub fn root(&self) -> PathBuf {
        self.root.as_path().into_owned()
    }

    /// For a store whose rows are still to follow.
    pub fn with_root_of(self, noted: &Self) -> Self {
        Self { root: noted.root.clone(), ..self }
    }

    /// Whether the folder that this was noted of is `found` now. A move to another disk is a copy.
    pub fn has_become(&self, found: &Self) -> bool {
        let old = self.root();
        let is_renamed = self.folder == found.folder && self.folder.1 != 0;
        let is_copied = self.origin.is_some() && self.origin == found.origin;
        // A disk that is not mounted lacks the folder above too.
        let is_gone = !old.exists() && old.parent().is_some_and(Path::exists);
        (is_renamed && (self.root == found.root || Self::of_folder(&old) != Some(self.folder)))
            || (is_copied && is_gone)
    }

    /// For another folder at the same path, such as a new clone, a restored backup or a disk that
    /// numbers its files anew. In doubt it is the same project.
    pub fn is_same_project(&self, found: &Self, store: &Path) -> bool {
        (self.origin.is_some() && self.origin == found.origin)
            || Store::read(store).and_then(|store| is_alike(&store, &found.root())).unwrap_or(true)
    }
}

fn is_alike(store: &Store, root: &Path) -> Result<bool> {
    let Some(lane) = LaneRow::find(store, root)? else { return Ok(true) };
    let is_empty = fs::read_dir(root).is_ok_and(|mut entries| entries.next().is_none());
    if is_empty || Checkpoint::all_open(store)?.iter().any(Checkpoint::is_running_command) {
        return Ok(true);
    }
    let head = Repository::stored(store, lane.id)?.into_iter().find(|it| it.top.is_root());
    let commit = head.and_then(|it| it.head.commit);
    if Commits::open(root).zip(commit).is_some_and(|(git, commit)| git.has(&commit)) {
        return Ok(true);
    }
    let mut files = Vec::from_iter(LaneRow::states(store, lane.id)?);
    files.retain(|(_, state)| matches!(state, State::File { .. }));
    let samples = Vec::from_iter(files.iter().step_by(files.len().div_ceil(SAMPLES).max(1)));
    let is_there = |(path, state): &&&(LanePath, State)| {
        let file = Some(path.on_disk(root)).filter(|file| file.is_file());
        file.and_then(|it| File::open(it).and_then(ObjectId::of_stream).ok()) == state.content()
    };
    Ok(!samples.is_empty() && 2 * samples.iter().filter(is_there).count() >= samples.len())
}

/// A worker's first job: the rows of a project that has moved get its new path.
pub fn follow_move(worker: &mut Worker) -> Result<()> {
    let (project, store) = (worker.project.clone(), worker.store());
    let (Some(found), noted) = (Identity::of(&project.root), Identity::noted(&project.store))
    else {
        return Ok(());
    };
    if let Some(old) = noted.as_ref().map(Identity::root).filter(|old| *old != project.root) {
        for (table, column) in [("lanes", "root"), ("natives", "cwd"), ("natives", "recorded_in")] {
            let sql = format!("SELECT id, {column} FROM {table} WHERE {column} IS NOT NULL");
            for (id, path) in store.rows::<(i64, LanePath)>(&sql, [], |row| row.try_into())? {
                let Some(below) = path.below(&LanePath::new(&old)) else { continue };
                let new =
                    if below.is_empty() { found.root.clone() } else { found.root.join(below) };
                store.execute(
                    &format!("UPDATE OR IGNORE {table} SET {column} = ? WHERE id = ?"),
                    (new, id),
                )?;
            }
        }
        for lane in LaneRow::all(store)? {
            if project.home.project_of_copy(&lane.root).as_ref() == Some(&old) {
                project.home.link_copy(&lane.root, &project.root)?;
            }
        }
    }
    if noted.as_ref() != Some(&found) {
        worker.after_commit(move || {
            found.note(&project.store);
            Ok(())
        });
    }
    Ok(())
}
