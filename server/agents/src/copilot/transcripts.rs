//! Where Copilot keeps its transcripts, and whose they are.

use std::path::{Path, PathBuf};

use turnback_engine::agent::{Batch, Cursor, Environment, Header, Transcripts};
use turnback_engine::error::Result;

use super::{Copilot, reading};
use crate::files::{self, children};
use crate::json::text;
use crate::json_lines::{JsonLines, object_at};

const EVENTS: &str = "events.jsonl";

impl Transcripts for Copilot {
    /// All projects' sessions share one folder.
    fn find_transcripts(&self, environment: &Environment, _root: &Path) -> Vec<PathBuf> {
        let Ok(sessions) = self.sessions(environment) else { return Vec::new() };
        let started = |transcript: PathBuf| {
            let read = || text(&object_at(&transcript, 0), "timestamp").map(String::from);
            Some((files::start_time(&transcript, read)?, transcript))
        };
        let mut all: Vec<_> =
            children(&sessions).filter_map(|it| started(it.join(EVENTS))).collect();
        all.sort();
        all.into_iter().map(|(_, transcript)| transcript).collect()
    }

    fn identify(&self, transcript: &Path) -> Result<Option<Header>> {
        let mut events = JsonLines::from_start(transcript)?.objects();
        let start = events.next().filter(|it| it["type"] == "session.start").unwrap_or_default();
        let (session, cwd) =
            (text(&start["data"], "sessionId"), text(&start["data"]["context"], "cwd"));
        let Some((session, cwd)) = session.zip(cwd) else { return Ok(None) };
        let header = Header { session: session.into(), cwd: cwd.into() };
        Ok(events.any(|event| reading::is_spoken(&event)).then_some(header))
    }

    fn transcript_of(&self, environment: &Environment, session: &str) -> Option<PathBuf> {
        self.transcript(environment, session).ok()
    }

    fn read_transcript(&self, transcript: &Path, cursor: &Cursor) -> Result<Batch> {
        reading::read(transcript, cursor)
    }
}

impl Copilot {
    fn sessions(&self, environment: &Environment) -> Result<PathBuf> {
        Ok(self.program.home(environment)?.join("session-state"))
    }

    pub(super) fn transcript(&self, environment: &Environment, session: &str) -> Result<PathBuf> {
        Ok(self.sessions(environment)?.join(session).join(EVENTS))
    }
}
