//! The daemon's state: the open projects, and how a folder or an agent's session finds its own.

use std::path::PathBuf;
use std::sync::Arc;

use bstr::ByteSlice;
use dashmap::DashMap;

use turnback_platform::path::{canonical, from_bytes, to_bytes};

use super::{Editors, Problems, Project};
use crate::error::{Context, Result};
use crate::home::Home;
use crate::store::Store;
use crate::timeline::{HookEvent, HookKind, Session};
use crate::workspace::{LaneId, LaneRow, Location, unspell};

pub struct Engine {
    pub home: Home,
    pub problems: Arc<Problems>,
    pub editors: Arc<Editors>,
    projects: DashMap<PathBuf, Arc<Project>>,
}

/// A lane with its project.
pub struct Place {
    pub root: PathBuf,
    pub project: Arc<Project>,
}

impl Place {
    /// With no name, the latest.
    pub fn session(&self, name: Option<&str>) -> Result<Session> {
        self.project.read(|store| Session::find(store, name, self.lane(store)?))
    }

    pub fn lane(&self, store: &Store) -> Result<Option<LaneId>> {
        Ok(LaneRow::find(store, &self.root)?.map(|lane| lane.id))
    }
}

impl Engine {
    pub fn new(home: Home) -> Self {
        let problems = Arc::new(Problems::load(home.root().join("problems.json")));
        Self { home, problems, editors: Arc::default(), projects: DashMap::new() }
    }

    /// The lane that a session started in `folder` would have.
    pub fn place(&self, folder: &str) -> Result<Place> {
        Ok(self.place_at(&Location::of(&unspell(folder))?))
    }

    /// The lane with history that `folder` is in. It may be that of a plain folder further up.
    pub fn recorded_place(&self, folder: &str) -> Result<Place> {
        let own = Location::of(&unspell(folder))?;
        let above = own
            .root
            .ancestors()
            .skip(1)
            .map(Location::at)
            .take_while(|above| !above.is_named_only());
        let recorded = std::iter::once(own.clone())
            .chain(above)
            .find(|location| self.store_of(location).exists());
        Ok(self.place_at(&recorded.unwrap_or(own)))
    }

    /// A session stays in the lane where it started, wherever the agent's `cd` goes.
    pub(super) fn place_of_session(&self, agent: &str, event: &HookEvent) -> Result<Place> {
        let key = blake3::hash(format!("{agent} {}", event.session).as_bytes());
        let note = self.home.root().join("sessions").join(&key.to_hex()[..32]);
        // The project is noted too, since a worktree that has been removed no longer leads to it.
        let known = std::fs::read(&note).ok().and_then(|note| {
            let (root, project) = note.split_once_str(b"\0")?;
            let [root, project] = [root, project].map(|path| from_bytes(path).into());
            Some(Location { root, project })
        });
        let resumed_elsewhere = |root: &PathBuf| {
            event.kind == HookKind::SessionStarted
                && canonical(&event.cwd).is_ok_and(|cwd| !cwd.starts_with(root))
        };
        if let Some(known) =
            known.filter(|it| it.root.is_absolute() && !resumed_elsewhere(&it.root))
        {
            return Ok(self.place_at(&known));
        }
        let location = Location::of(&event.cwd)?;
        let write = || -> std::io::Result<()> {
            let folder = note.parent().unwrap_or(&note);
            std::fs::create_dir_all(folder)?;
            let file = tempfile::NamedTempFile::new_in(folder)?;
            let paths = [&location.root, &location.project].map(|path| to_bytes(path));
            std::fs::write(&file, paths.join(&0))?;
            Ok(file.persist(&note).map(drop)?)
        };
        write().could_not(|| format!("write {}", note.display()))?;
        Ok(self.place_at(&location))
    }

    fn place_at(&self, location: &Location) -> Place {
        let store = self.store_of(location);
        let open = || {
            Project::new(
                self.project_of(location),
                store.clone(),
                self.home.clone(),
                self.problems.clone(),
                self.editors.clone(),
            )
        };
        let project = Arc::clone(&self.projects.entry(store.clone()).or_insert_with(open));
        Place { root: location.root.clone(), project }
    }

    fn project_of(&self, location: &Location) -> PathBuf {
        self.home.project_of_copy(&location.root).unwrap_or_else(|| location.project.clone())
    }

    /// The name helps a person find it, and the hash tells projects of one name apart.
    fn store_of(&self, location: &Location) -> PathBuf {
        let project = self.project_of(location);
        let name = project.file_name().unwrap_or_default().to_string_lossy();
        let name: String =
            name.chars().filter(|character| character.is_alphanumeric()).take(32).collect();
        let hash = blake3::hash(project.as_os_str().as_encoded_bytes());
        self.home.projects().join(format!("{name}-{}", &hash.to_hex()[..16])).join("store.sqlite")
    }

    pub(super) fn open_projects(&self) -> Vec<Arc<Project>> {
        self.projects.iter().map(|project| Arc::clone(&project)).collect()
    }

    /// Whether a run is active or work is queued.
    pub fn is_busy(&self) -> bool {
        self.open_projects().iter().any(|project| project.is_busy())
    }

    /// Waits for the queued work, and closes the stores.
    pub fn finish(&self) {
        self.open_projects().iter().for_each(|project| project.finish());
    }
}
