//! Reads sessions that no hook reported. Reading one again adds only what is new.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use turnback_protocol::ImportResult;

use super::follow::{self, Part};
use super::import_order::{Span, newest_first};
use crate::agent::{self, Agent, Cursor, Environment, Header};
use crate::error::{Error, Result};
use crate::project::settled::Stamp;
use crate::project::{Place, Worker};
use crate::store::{Moment, Store};
use crate::timeline::{Native, NativeId, Session, Thread};
use crate::workspace::{LaneRow, Location, resolve};

/// A transcript's last part and the mark of its end, so that the next is parsed in the meantime.
const MESSAGES_AHEAD: usize = 2;

/// Each commit writes most pages of the indexes of hashes and ids anew, so there are few.
const JOB_TIME: Duration = Duration::from_millis(500);

struct Found {
    agent: &'static Agent,
    transcript: PathBuf,
    header: Header,
    /// The folder in the transcript that stands for the lane's root.
    recorded_in: PathBuf,
    /// The person gave its path.
    is_named: bool,
    stamp: Option<Stamp>,
}

/// With no `files`, searches the agents' own folders. `go_on` is told how many of how many
/// transcripts are done, and may stop the import.
pub fn import(
    place: &Place,
    environment: &Environment,
    files: &[PathBuf],
    go_on: impl Fn(usize, usize) -> bool,
) -> Result<ImportResult> {
    let mut imported = ImportResult::default();
    let found = match files {
        [] => search(place, environment, &mut imported)?,
        files => files.iter().map(|file| recognise(&place.root, file)).collect::<Result<_>>()?,
    };
    if found.is_empty() {
        return Ok(imported);
    }
    thread::scope(|scope| {
        // One thread parses the next part while the worker stores the last.
        let (sender, parts) = mpsc::sync_channel(MESSAGES_AHEAD);
        let found = &found;
        scope.spawn(move || found.iter().try_for_each(|it| read_ahead(place, it, &sender)));
        let mut import = Import {
            place,
            found,
            parts,
            imported,
            done: 0,
            current: None,
            settled: Vec::new(),
            has_large_cache: false,
        };
        let mut stored = Ok(());
        while stored.is_ok() && import.done < found.len() && go_on(import.done, found.len()) {
            stored = place.project.borrow_worker(|worker| import.job(worker));
        }
        if import.has_large_cache {
            // A connection that has failed has taken its cache with it.
            let _ = place.project.borrow_worker(|worker| worker.store().use_large_cache(false));
        }
        stored.map(|()| import.imported)
    })
}

struct Import<'a> {
    place: &'a Place,
    found: &'a [Found],
    /// Each transcript's, and then `None`.
    parts: mpsc::Receiver<Option<Part>>,
    imported: ImportResult,
    /// How many of `found`.
    done: usize,
    current: Option<Current>,
    /// Those that this job has finished, each with its session.
    settled: Vec<(&'a Path, Stamp, String)>,
    has_large_cache: bool,
}

/// The transcript that is being read.
struct Current {
    native: NativeId,
    session: String,
    has_problems: bool,
    /// Its `None` has come.
    has_no_parts_left: bool,
}

impl Import<'_> {
    /// It ends after any part if another job waits, so that no hook waits for a whole transcript.
    fn job(&mut self, worker: &mut Worker) -> Result<()> {
        let (Place { project, root, .. }, until) = (self.place, Instant::now() + JOB_TIME);
        // Most imports are done in one job.
        if self.imported.records > 0 {
            self.has_large_cache = true;
            worker.store().use_large_cache(true)?;
        }
        worker.run_job(|worker| {
            loop {
                self.step(worker)?;
                if self.done == self.found.len()
                    || Instant::now() >= until
                    || project.has_waiting_job()
                {
                    return Ok(());
                }
            }
        })?;
        for (transcript, stamp, session) in self.settled.drain(..) {
            project.settled.note(root, transcript, stamp, session);
        }
        Ok(())
    }

    /// Stores one part.
    fn step(&mut self, worker: &mut Worker) -> Result<()> {
        let found = &self.found[self.done];
        let current =
            self.current.take().map_or_else(|| self.begin(worker, found), |it| Ok(Some(it)));
        let Some(mut current) = current? else {
            self.end(false);
            return Ok(());
        };
        let ahead = if current.has_no_parts_left { None } else { self.parts.recv().ok().flatten() };
        current.has_no_parts_left = ahead.is_none();
        let followed = follow::step(worker, current.native, ahead)?;
        current.has_problems |= !followed.problems.is_empty();
        self.imported.records += followed.records;
        self.imported.problems.extend(followed.problems);
        if followed.more {
            self.current = Some(current);
            return Ok(());
        }
        if let Some(stamp) = found.stamp.filter(|_| !current.has_problems) {
            self.settled.push((&found.transcript, stamp, current.session));
        }
        self.end(current.has_no_parts_left);
        Ok(())
    }

    /// `None` for a session that has been forgotten.
    fn begin(&mut self, worker: &Worker, found: &Found) -> Result<Option<Current>> {
        let Some((native, session)) = register(worker.store(), &self.place.root, found)? else {
            let problem = "A session that has been forgotten is not read again";
            self.imported.problems.extend(found.is_named.then(|| problem.into()));
            return Ok(None);
        };
        if !self.imported.sessions.contains(&session) {
            self.imported.sessions.push(session.clone());
        }
        Ok(Some(Current { native, session, has_problems: false, has_no_parts_left: false }))
    }

    fn end(&mut self, has_no_parts_left: bool) {
        if !has_no_parts_left {
            self.parts.iter().map_while(|part| part).for_each(drop);
        }
        self.done += 1;
    }
}

/// Sends what seems to be unread, and then `None`. The worker reads for itself, and reports the
/// problems, wherever this has guessed wrong or failed.
fn read_ahead(place: &Place, found: &Found, parts: &mpsc::SyncSender<Option<Part>>) -> Option<()> {
    let mut next = place.project.read_stored(|store| unread_from(store, found)).ok().flatten();
    while let Some(part) = next.and_then(|it| Part::read(found.agent, &found.transcript, it).ok()) {
        next = part.next();
        parts.send(Some(part)).ok()?;
    }
    parts.send(None).ok()
}

fn unread_from(store: &Store, found: &Found) -> Result<Option<Cursor>> {
    let (agent, name) = (found.agent.name, &found.header.session);
    let Some(native) = Native::find(store, agent, name)? else {
        return Ok((!Native::is_forgotten(store, agent, name)?).then(Cursor::default));
    };
    let main = Thread::of_native(store, native.id)?.into_iter().find(Thread::is_main);
    let main = main.filter(|main| main.transcript.as_ref() == Some(&found.transcript));
    Ok(main.map(|main| main.cursor))
}

/// The sessions of settled transcripts go straight into `imported`.
fn search(
    place: &Place,
    environment: &Environment,
    imported: &mut ImportResult,
) -> Result<Vec<Found>> {
    let (root, settled, mut found) = (&place.root, &place.project.settled, Vec::new());
    if !settled.is_empty() {
        place.project.read_stored(|store| settled.keep_stored(store))?;
    }
    for agent in agent::all() {
        let Some(transcripts) = agent.transcripts else { continue };
        for transcript in transcripts.find_transcripts(environment, root) {
            let stamp = Stamp::of(&transcript);
            if let Some(session) = stamp.and_then(|stamp| settled.session(root, &transcript, stamp))
            {
                if !imported.sessions.contains(&session) {
                    imported.sessions.push(session);
                }
                continue;
            }
            match transcripts.identify(&transcript) {
                Ok(Some(header)) => {
                    let Some(recorded_in) = own_spelling(root, &header.cwd) else { continue };
                    let is_named = false;
                    let span = Span::of(agent, &transcript);
                    found.push((
                        span,
                        Found { agent, transcript, header, recorded_in, is_named, stamp },
                    ));
                }
                Ok(None) => {}
                Err(error) => imported.problems.push(error.message),
            }
        }
    }
    Ok(newest_first(found))
}

/// How a session that started in `cwd` spells the lane's root, if this is its lane.
fn own_spelling(root: &Path, cwd: &Path) -> Option<PathBuf> {
    let existing = cwd.ancestors().find(|folder| folder.is_dir())?;
    let location = Location::of(existing).ok()?;
    // A removed folder in a plain one, or a removed worktree, was a lane of its own.
    let is_own = location.root == root && (existing == cwd || root.join(".git").exists());
    cwd.ancestors().find(|folder| resolve(folder) == root).filter(|_| is_own).map(Path::to_owned)
}

fn recognise(root: &Path, file: &Path) -> Result<Found> {
    let hint = "Give the path of a session's main transcript, or no path to search for them.";
    // A session in a database is no file, and only its own agent can tell that it is there.
    let mut candidates = Vec::from_iter(agent::all());
    candidates.retain(|agent| file.is_file() || (!file.exists() && agent.has_transcript(file)));
    if !file.is_absolute() || candidates.is_empty() {
        return Err(Error::bad_input(format!("{} is not a file", file.display()), hint));
    }
    for agent in candidates {
        let Some(transcripts) = agent.transcripts else { continue };
        if let Some(header) = transcripts.identify(file)? {
            let recorded_in = own_spelling(root, &header.cwd).unwrap_or_else(|| header.cwd.clone());
            let (transcript, is_named) = (file.to_owned(), true);
            return Ok(Found { agent, transcript, header, recorded_in, is_named, stamp: None });
        }
    }
    let problem = "holds no conversation of an agent that Turnback knows";
    Err(Error::bad_input(format!("{} {problem}", file.display()), hint))
}

/// `None` for a session that has been forgotten.
fn register(store: &Store, root: &Path, found: &Found) -> Result<Option<(NativeId, String)>> {
    let (agent, name) = (found.agent.name, &found.header.session);
    if Native::is_forgotten(store, agent, name)? {
        return Ok(None);
    }
    let native = match Native::find(store, agent, name)? {
        Some(native) => native,
        None => {
            let session =
                Session::add(store, agent, LaneRow::find_or_add(store, root)?, None, Moment(0))?;
            let native = Native::add(store, session.id, agent, name)?;
            let cwd = found.header.cwd.strip_prefix(&found.recorded_in).ok();
            let cwd = cwd.map(|below| root.join(below).components().collect());
            let native = Native { recorded_in: Some(found.recorded_in.clone()), cwd, ..native };
            native.save(store)?;
            native
        }
    };
    let mut main = Thread::find_or_add(store, native.id, None)?;
    // A running agent's own file stays the one that is followed.
    if main.transcript.as_ref().is_none_or(|known| {
        !found.agent.has_transcript(known) || (!native.open && *known != found.transcript)
    }) {
        (main.transcript, main.cursor) = (Some(found.transcript.clone()), Cursor::default());
        main.save(store)?;
    }
    Ok(Some((native.id, Session::get(store, native.session)?.name)))
}
