//! The transcripts that have been imported whole and have lain still since.
//!
//! Every listing looks for new sessions first, and must not open all the old ones to do so.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use turnback_platform::stat::{Kind, Stat, nanoseconds};

use crate::error::Result;
use crate::store::Store;

/// Until then a subagent may be at work, which the main transcript does not show.
const SETTLING_TIME: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Copy, PartialEq)]
pub struct Stamp(Stat);

impl Stamp {
    /// `None` for a transcript that is recent, or no file. Take it before reading.
    pub fn of(transcript: &Path) -> Option<Self> {
        let stat = Stat::of_target(transcript).ok().filter(|stat| stat.kind() == Kind::File)?;
        (stat.modified < nanoseconds(SystemTime::now() - SETTLING_TIME)).then_some(Self(stat))
    }
}

/// By lane and transcript, with the name of its session.
#[derive(Default)]
pub struct Settled(Mutex<HashMap<(PathBuf, PathBuf), (Stamp, String)>>);

impl Settled {
    pub fn note(&self, root: &Path, transcript: &Path, stamp: Stamp, session: String) {
        self.0.lock().insert((root.to_owned(), transcript.to_owned()), (stamp, session));
    }

    pub fn session(&self, root: &Path, transcript: &Path, stamp: Stamp) -> Option<String> {
        let known = self.0.lock().get(&(root.to_owned(), transcript.to_owned())).cloned();
        known.filter(|(noted, _)| *noted == stamp).map(|(_, session)| session)
    }

    /// Drops those whose session has been removed, or was in a store that has been set aside.
    pub fn keep_stored(&self, store: &Store) -> Result<()> {
        let names = store.column("SELECT name FROM sessions", [])?;
        let names: HashSet<String> = names.into_iter().collect();
        self.0.lock().retain(|_, (_, session)| names.contains(session));
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }
}
