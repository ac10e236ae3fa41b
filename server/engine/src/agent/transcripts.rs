//! The part of an agent that finds and reads its own record of a session, which is never written to.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::Environment;
use crate::error::Result;
use crate::timeline::{Cursor, Record};

pub trait Transcripts: Sync {
    /// Main transcripts that may have been recorded in `root` or below it, oldest first.
    fn find_transcripts(&self, environment: &Environment, root: &Path) -> Vec<PathBuf>;

    /// `None` if the file is not a main transcript of this agent, or holds no conversation.
    fn identify(&self, transcript: &Path) -> Result<Option<Header>>;

    /// It copies or continues no transcript that had ended by this time, which is its first record's
    /// if copies keep their times. With none, all older ones are imported before it.
    fn reaches_back_to(&self, _transcript: &Path) -> Option<Timestamp> {
        None
    }

    /// For an agent whose hooks do not name a session's transcript.
    fn transcript_of(&self, _environment: &Environment, _session: &str) -> Option<PathBuf> {
        None
    }

    /// A path need not be a file: it may name a session in a database.
    fn has_transcript(&self, transcript: &Path) -> bool {
        transcript.exists()
    }

    fn subagents(&self, _transcript: &Path) -> Vec<Subagent> {
        Vec::new()
    }

    /// Reads a bounded part of a main or subagent transcript, starting at `cursor`.
    fn read_transcript(&self, transcript: &Path, cursor: &Cursor) -> Result<Batch>;
}

#[derive(Debug, Clone, PartialEq)]
pub struct Header {
    pub session: String,
    /// Where the session started.
    pub cwd: PathBuf,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Subagent {
    pub id: String,
    /// The call that started it, where the agent says so.
    pub call: Option<String>,
    pub transcript: PathBuf,
}

#[derive(Debug, Default)]
pub struct Batch {
    pub records: Vec<Record>,
    /// One message for each line that could not be read, naming file and line.
    pub problems: Vec<String>,
    pub cursor: Cursor,
    /// There is more to read after `cursor`.
    pub more: bool,
    /// The first kind of record that Turnback does not know. Such a record is kept like any other.
    pub unknown: Option<String>,
}

impl Batch {
    /// Notes the kind of a record, unless it is among the `known`.
    pub fn expect(&mut self, kind: &str, known: &[&str]) {
        if !known.contains(&kind) {
            self.unknown.get_or_insert_with(|| kind.into());
        }
    }
}
