//! The daemon's state: the open projects, and how a folder or an agent's session finds its own.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use dashmap::DashMap;
use parking_lot::Mutex;

use turnback_platform::path::{canonical, from_bytes, to_bytes};

use super::identity::Identity;
use super::{Companion, Duties, Editors, Problems, Project, Shared};
use crate::error::{Context, Error, Result};
use crate::home::{Home, replace_file};
use crate::store::{Claim, Lease, Need, Reserve, Store};
use crate::timeline::{HookEvent, HookKind, Session};
use crate::workspace::{LaneId, LaneRow, Location, resolve, unspell};

/// How long a daemon of this computer that is on its way out may keep a store.
const HANDOVER_TIME: Duration = Duration::from_secs(5);

/// Makes the companion of each project that is opened.
pub type NewCompanion = fn(Weak<Project>) -> Box<dyn Companion>;

pub struct Engine {
    pub home: Home,
    pub problems: Arc<Problems>,
    pub editors: Arc<Editors>,
    pub reserve: Arc<Reserve>,
    new_companion: NewCompanion,
    duties: &'static Duties,
    /// By the name of the store's folder.
    projects: DashMap<String, Arc<Project>>,
    /// Held while a store is given to another folder.
    moving: Mutex<()>,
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
    pub(crate) fn with_duties(
        home: Home,
        new_companion: NewCompanion,
        duties: &'static Duties,
    ) -> Self {
        let problems = Arc::new(Problems::load(home.daemon_folder().join("problems.json")));
        let reserve = Arc::new(Reserve::new(home.root().into()));
        let (editors, projects, moving) = Default::default();
        Self { home, problems, editors, reserve, new_companion, duties, projects, moving }
    }

    /// The lane that a session started in `folder` would have.
    pub fn place(&self, folder: &str) -> Result<Place> {
        let location = self.locate(&unspell(folder))?;
        self.find_store(&location).and_then(|()| self.place_at(&location))
    }

    /// The lane with history that `folder` is in. It may be that of a plain folder further up, or
    /// of the one project in `folder` that has been removed.
    pub fn recorded_place(&self, folder: &str) -> Result<Place> {
        let own = self.locate(&unspell(folder))?;
        let above = own.root.ancestors().skip(1).map(Location::at);
        let above = above.take_while(|above| !above.is_named_only());
        for location in [own.clone()].into_iter().chain(above) {
            self.find_store(&location)?;
            if self.store_of(&location).is_some() {
                return self.place_at(&location);
            }
        }
        let roots = self.noted_stores().into_iter().map(|(_, noted)| noted.root());
        match &roots.filter(|it| it.parent() == Some(&own.root) && !it.exists()).collect::<Vec<_>>()
            [..]
        {
            [removed] if !own.root.join(".git").exists() => self.place_at(&Location::at(removed)),
            _ => self.place_at(&own),
        }
    }

    /// A folder that has been removed counts as long as it has a history.
    fn locate(&self, folder: &Path) -> Result<Location> {
        Location::of(folder).or_else(|error| {
            let removed = Location::at(&resolve(folder));
            if folder.is_absolute() && self.store_of(&removed).is_some() {
                Ok(removed)
            } else {
                Err(error)
            }
        })
    }

    /// Sets the store of another project at that path aside, and fetches this one's from where it was.
    fn find_store(&self, location: &Location) -> Result<()> {
        let (root, name) = (self.project_of(location), self.name_of(location));
        let folder = Identity::of_folder(&root);
        if self.projects.get(&name).is_some_and(|open| *open.folder.lock() == folder) {
            return Ok(());
        }
        let (Some(found), _one_at_a_time) = (Identity::of(&root), self.moving.lock()) else {
            return Ok(());
        };
        if let Some(store) = self.store_of(location) {
            let noted = Identity::noted(&store).filter(|noted| noted.folder != found.folder);
            match noted {
                Some(noted) if !noted.is_same_project(&found, &store) => {
                    self.move_store(&store, &format!("{name}-{}", uuid::Uuid::new_v4().simple()))?;
                }
                noted => {
                    if let Some(noted) = noted {
                        found.with_root_of(&noted).note(&store);
                    }
                    if let Some(open) = self.projects.get(&name) {
                        *open.folder.lock() = folder;
                    }
                    return Ok(());
                }
            }
        }
        let moved = self.noted_stores().into_iter().find(|(_, noted)| noted.has_become(&found));
        moved.map_or(Ok(()), |(store, _)| self.move_store(&store, &name))
    }

    /// One that another computer has open stays where it is.
    fn move_store(&self, store: &Path, name: &str) -> Result<()> {
        let mut folders = store.ancestors().skip(1);
        let (Some(folder), Some(projects), Some(home)) =
            (folders.next(), folders.next(), folders.next())
        else {
            return Ok(());
        };
        let old_name = folder.file_name().unwrap_or_default().to_string_lossy();
        for (_, open) in [&*old_name, name].into_iter().filter_map(|it| self.projects.remove(it)) {
            open.finish();
            open.lease.give_up_now();
        }
        let Some(lease) = claim(home, &old_name)? else { return Ok(()) };
        let moved = std::fs::rename(folder, projects.join(name));
        lease.give_up();
        self.editors.announce(store);
        moved.could_not(|| format!("move {}", folder.display()))
    }

    fn noted_stores(&self) -> Vec<(PathBuf, Identity)> {
        [&self.home.host_folder(), self.home.root()]
            .into_iter()
            .flat_map(Identity::all_noted)
            .collect()
    }

    /// A session stays in the lane where it started, wherever the agent's `cd` goes.
    pub fn place_of_session(&self, agent: &str, event: &HookEvent) -> Result<Place> {
        let key = blake3::hash(format!("{agent} {}", event.session).as_bytes());
        let notes = self.home.root().join("sessions");
        let note = notes.join(&key.to_hex()[..32]);
        // The project is noted too, since a worktree that has been removed no longer leads to it.
        let known = std::fs::read(&note).ok().and_then(|note| {
            let (root, project) = note.split_once_str(b"\0")?;
            let [root, project] = [root, project].map(|path| from_bytes(path).into());
            Some(Location { root, project })
        });
        let is_starting = event.kind == HookKind::SessionStarted;
        let is_elsewhere = |known: &Location| {
            let cwd = || canonical(&event.cwd).ok().filter(|cwd| !cwd.starts_with(&known.root));
            let has_moved_to = |cwd: PathBuf| {
                let noted = self.store_of(known).and_then(|store| Identity::noted(&store));
                noted.is_some_and(|noted| {
                    cwd.ancestors().any(|it| Identity::of_folder(it) == Some(noted.folder))
                })
            };
            match is_starting {
                true => cwd().is_some(),
                false => {
                    !event.cwd.starts_with(&known.root)
                        && !known.root.exists()
                        && cwd().is_some_and(has_moved_to)
                }
            }
        };
        if let Some(known) = known.filter(|it| it.root.is_absolute() && !is_elsewhere(it)) {
            if is_starting {
                self.find_store(&known)?;
            }
            return self.place_at(&known);
        }
        let location = Location::of(&event.cwd)?;
        self.find_store(&location)?;
        self.reserve.make_room(Need::Recording);
        let paths = [&location.root, &location.project].map(|path| to_bytes(path)).join(&0);
        let written = std::fs::create_dir_all(notes).and_then(|()| replace_file(&note, &paths));
        written.could_not(|| format!("write {}", note.display()))?;
        self.place_at(&location)
    }

    fn place_at(&self, location: &Location) -> Result<Place> {
        let name = self.name_of(location);
        let project = self.projects.entry(name.clone()).or_try_insert_with(|| {
            let (store, lease) = self.lease_store(&name)?;
            let shared = |project: &Weak<Project>| Shared {
                root: self.project_of(location),
                store,
                lease,
                home: self.home.clone(),
                reserve: Arc::clone(&self.reserve),
                problems: Arc::clone(&self.problems),
                editors: Arc::clone(&self.editors),
                companion: (self.new_companion)(project.clone()),
                clock: Default::default(),
                flow_lock: Default::default(),
                reading_lock: Default::default(),
                has_unread: Default::default(),
                wakeups: Default::default(),
                wants_changes: Default::default(),
                has_active_run: Default::default(),
                waiting_jobs: Default::default(),
                settled: Default::default(),
                uncopied: Default::default(),
                mirror_lock: Default::default(),
                small_copies_lock: Default::default(),
                folder: Default::default(),
                sightings: Default::default(),
            };
            Ok::<_, Error>(Arc::new_cyclic(|it| Project::new(shared(it), self.duties)))
        })?;
        Ok(Place { root: location.root.clone(), project: Arc::clone(&project) })
    }

    /// SQLite's locks and log work on one computer only. One that finds a project's store in use
    /// elsewhere begins its own, and stays with that so that its sessions remain together.
    fn lease_store(&self, name: &str) -> Result<(PathBuf, Lease)> {
        self.reserve.make_room(Need::Opening);
        let (common, own) = (self.home.root(), self.home.host_folder());
        let store = store_in(&own, name);
        if !store.exists() {
            if let Some(lease) = claim(common, name)? {
                return Ok((store_in(common, name), lease));
            }
            self.problems.report(format!(
                "{} is in use on another computer, so this one records in {}.",
                store_in(common, name).display(),
                store.display()
            ));
        }
        let in_use = || Error::failed(format!("{} is in use on another computer", store.display()));
        let lease = claim(&own, name)?.ok_or_else(in_use)?;
        Ok((store, lease))
    }

    fn store_of(&self, location: &Location) -> Option<PathBuf> {
        let name = self.name_of(location);
        let stores = [&self.home.host_folder(), self.home.root()].map(|it| store_in(it, &name));
        stores.into_iter().find(|store| store.exists())
    }

    fn project_of(&self, location: &Location) -> PathBuf {
        self.home.project_of_copy(&location.root).unwrap_or_else(|| location.project.clone())
    }

    /// The name helps a person find it, and the hash tells projects of one name apart.
    fn name_of(&self, location: &Location) -> String {
        let project = self.project_of(location);
        let name = project.file_name().unwrap_or_default().to_string_lossy();
        let name: String =
            name.chars().filter(|character| character.is_alphanumeric()).take(32).collect();
        let hash = blake3::hash(project.as_os_str().as_encoded_bytes());
        format!("{name}-{}", &hash.to_hex()[..16])
    }

    pub fn open_projects(&self) -> Vec<Arc<Project>> {
        self.projects.iter().map(|project| Arc::clone(&project)).collect()
    }

    /// Whether a run is active or work is queued.
    pub fn is_busy(&self) -> bool {
        self.open_projects().iter().any(|project| project.is_busy())
    }

    pub fn holds_its_stores(&self) -> bool {
        self.open_projects().iter().all(|project| project.lease.is_held())
    }

    pub fn renew_leases(&self) {
        self.open_projects().iter().for_each(|project| project.lease.renew());
    }

    /// The very last step, since requests go on reading after the stores are closed.
    pub fn give_up_leases(&self) {
        self.open_projects().iter().for_each(|project| project.lease.give_up());
    }

    /// Waits for the queued work, and closes the stores.
    pub fn finish(&self) {
        self.open_projects().iter().for_each(|project| project.finish());
    }
}

/// `folder` is the home, or a computer's own folder in it.
fn store_in(folder: &Path, name: &str) -> PathBuf {
    folder.join("projects").join(name).join("store.sqlite")
}

/// `None` if another computer has the store. The lock lies apart from it, and outlives its removal.
fn claim(folder: &Path, name: &str) -> Result<Option<Lease>> {
    let lock = folder.join("locks").join(format!("{name}.lock"));
    let attempt = || format!("lock {}", lock.display());
    std::fs::create_dir_all(folder.join("locks")).could_not(attempt)?;
    let deadline = Instant::now() + HANDOVER_TIME;
    loop {
        match Lease::claim(&lock).could_not(attempt)? {
            Claim::Granted(lease) => return Ok(Some(lease)),
            Claim::HeldElsewhere => return Ok(None),
            Claim::HeldHere if Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(5));
            }
            Claim::HeldHere => return Err("another daemon has it").could_not(attempt),
        }
    }
}
