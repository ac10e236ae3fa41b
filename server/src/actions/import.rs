//! Reads sessions that no hook reported. Reading one again adds only what is new.

use std::path::{Path, PathBuf};

use super::{Place, Worker, follow};
use crate::agents::{self, Agent, Environment, Header};
use crate::error::{Error, Result};
use crate::store::Moment;
use crate::timeline::{Native, NativeId, Session, Thread};
use crate::workspace::{LaneRow, Location, resolve};

#[derive(Debug, Default)]
pub struct Imported {
    pub sessions: Vec<String>,
    pub records: u64,
    pub problems: Vec<String>,
}

struct Found {
    agent: &'static dyn Agent,
    transcript: PathBuf,
    header: Header,
    /// The folder in the transcript that stands for the lane's root.
    recorded_in: PathBuf,
}

/// With no `files`, searches the agents' own folders. `go_on` is told how many of how many
/// transcripts are done, and may stop the import.
pub fn import(
    place: &Place,
    environment: &Environment,
    files: &[PathBuf],
    go_on: impl Fn(usize, usize) -> bool,
) -> Result<Imported> {
    let mut imported = Imported::default();
    let found = match files {
        [] => search(&place.root, environment, &mut imported.problems),
        files => files.iter().map(|file| recognise(&place.root, file)).collect::<Result<_>>()?,
    };
    let total = found.len();
    for (done, found) in found.into_iter().enumerate() {
        let root = place.root.clone();
        let registered = place.project.run(move |worker| register(worker, &root, found))?;
        let Some((native, session)) = registered else {
            let problem = "A session that has been forgotten is not read again";
            imported.problems.extend((!files.is_empty()).then(|| problem.into()));
            continue;
        };
        if !imported.sessions.contains(&session) {
            imported.sessions.push(session);
        }
        // One job for each part, so that a hook never waits for a whole transcript.
        let mut more = true;
        while more {
            if !go_on(done, total) {
                return Ok(imported);
            }
            let followed = place.project.run(move |worker| follow::step(worker, native))?;
            imported.records += followed.records;
            imported.problems.extend(followed.problems);
            more = followed.more;
        }
    }
    Ok(imported)
}

fn search(root: &Path, environment: &Environment, problems: &mut Vec<String>) -> Vec<Found> {
    let mut found = Vec::new();
    for &agent in agents::ALL {
        for transcript in agent.find_transcripts(environment, root) {
            match agent.identify(&transcript) {
                Ok(Some(header)) => {
                    let recorded_in = own_spelling(root, &header.cwd);
                    found.extend(recorded_in.map(|recorded_in| Found {
                        agent,
                        transcript,
                        header,
                        recorded_in,
                    }));
                }
                Ok(None) => {}
                Err(error) => problems.push(error.message),
            }
        }
    }
    found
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
    let mut candidates = agents::ALL.to_vec();
    candidates.retain(|agent| file.is_file() || (!file.exists() && agent.has_transcript(file)));
    if !file.is_absolute() || candidates.is_empty() {
        return Err(Error::bad_input(format!("{} is not a file", file.display()), hint));
    }
    for agent in candidates {
        if let Some(header) = agent.identify(file)? {
            let recorded_in = own_spelling(root, &header.cwd).unwrap_or_else(|| header.cwd.clone());
            return Ok(Found { agent, transcript: file.to_owned(), header, recorded_in });
        }
    }
    Err(Error::bad_input(
        format!("{} holds no conversation of an agent that Turnback knows", file.display()),
        hint,
    ))
}

/// `None` for a session that has been forgotten.
fn register(worker: &mut Worker, root: &Path, found: Found) -> Result<Option<(NativeId, String)>> {
    let store = worker.store();
    let agent = found.agent.name();
    if Native::is_forgotten(store, agent, &found.header.session)? {
        return Ok(None);
    }
    let native = match Native::find(store, agent, &found.header.session)? {
        Some(native) => native,
        None => {
            let session =
                Session::add(store, agent, LaneRow::find_or_add(store, root)?, None, Moment(0))?;
            let native = Native::add(store, session.id, agent, &found.header.session)?;
            let cwd = found.header.cwd.strip_prefix(&found.recorded_in).ok();
            let cwd = cwd.map(|below| root.join(below).components().collect());
            let native = Native { recorded_in: Some(found.recorded_in), cwd, ..native };
            native.save(store)?;
            native
        }
    };
    let mut main = Thread::find_or_add(store, native.id, None)?;
    // A running agent's own file stays the one that is followed.
    if main.transcript.as_ref().is_none_or(|known| {
        !found.agent.has_transcript(known) || (!native.open && *known != found.transcript)
    }) {
        (main.transcript, main.cursor) = (Some(found.transcript), serde_json::json!({}));
        main.save(store)?;
    }
    Ok(Some((native.id, Session::get(store, native.session)?.name)))
}
