//! Reads sessions that no hook reported. Reading one again adds only what is new.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;

use turnback_protocol::ImportResult;

use super::follow::{self, Part};
use crate::agent::{self, Agent, Cursor, Environment, Header};
use crate::error::{Error, Result};
use crate::project::Place;
use crate::project::settled::Stamp;
use crate::store::{Moment, Store};
use crate::timeline::{Native, NativeId, Session, Thread};
use crate::workspace::{LaneRow, Location, resolve};

/// A transcript's last part and the mark of its end, so that the next is parsed in the meantime.
const MESSAGES_AHEAD: usize = 2;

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
        for (done, each) in found.iter().enumerate() {
            let mut parts = parts.iter().map_while(|part| part).fuse();
            if !import_one(place, each, &mut parts, &mut imported, || go_on(done, found.len()))? {
                break;
            }
            parts.for_each(drop);
        }
        Ok(imported)
    })
}

/// Returns whether to go on.
fn import_one(
    place: &Place,
    found: &Found,
    parts: &mut impl Iterator<Item = Part>,
    imported: &mut ImportResult,
    go_on: impl Fn() -> bool,
) -> Result<bool> {
    let registered = place.project.run(|worker| register(worker.store(), &place.root, found))?;
    let Some((native, session)) = registered else {
        let problem = "A session that has been forgotten is not read again";
        imported.problems.extend(found.is_named.then(|| problem.into()));
        return Ok(true);
    };
    if !imported.sessions.contains(&session) {
        imported.sessions.push(session.clone());
    }
    let problems = imported.problems.len();
    // One job for each part, so that a hook never waits for a whole transcript.
    while go_on() {
        let ahead = parts.next();
        let followed = place.project.run(move |worker| follow::step(worker, native, ahead))?;
        imported.records += followed.records;
        imported.problems.extend(followed.problems);
        if !followed.more {
            if let Some(stamp) = found.stamp.filter(|_| imported.problems.len() == problems) {
                place.project.settled.note(&place.root, &found.transcript, stamp, session);
            }
            return Ok(true);
        }
    }
    Ok(false)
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
                    found.push(Found { agent, transcript, header, recorded_in, is_named, stamp });
                }
                Ok(None) => {}
                Err(error) => imported.problems.push(error.message),
            }
        }
    }
    Ok(found)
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
