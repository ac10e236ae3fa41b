//! The part of an agent that writes a conversation as a new session, and starts the agent on it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use turnback_protocol::{EditorCommand, Launch, Panel};

use super::{Cursor, Environment, Transcripts, Turn};
use crate::error::Result;

/// A new session is made of records that were read from transcripts.
pub trait Resume: Transcripts {
    /// Writes a new session in the agent's own folder.
    fn write(&self, environment: &Environment, history: History) -> Result<Written>;

    /// Has a written session show where editors pick one, for an agent that does not look for new
    /// files. It may start the agent, so it never runs in a job.
    fn add_to_list(&self, _environment: &Environment, _session: &Written) -> Result<()> {
        Ok(())
    }

    /// Adds files to a session that was just written, for an agent that would lose them otherwise.
    fn attach(&self, _session: &Written, _files: &[PathBuf]) -> Result<()> {
        Ok(())
    }

    /// Resumes a written session, or starts an empty one under that id.
    fn launch(&self, environment: &Environment, session: &Written, start: &Start) -> Launch;

    /// Shows a written session in the agent's own panel, if `origin` began there. That is the
    /// transcript of the first session that it comes from.
    fn panel(&self, _origin: &Path, _session: &Written, _start: &Start) -> Option<Panel> {
        None
    }

    /// Has a window with this storage save the conversation that it shows, for an agent that is slow to.
    fn save_command(&self, _storage: &Path) -> Option<EditorCommand> {
        None
    }

    /// Like [`Self::launch`], but the agent answers the prompt and exits, with its usual permissions.
    fn headless(&self, environment: &Environment, session: &Written, start: &Start) -> Launch;

    /// For an agent that takes no prompt on the command line of a resumed session. Its launches
    /// then leave the prompt out, and Turnback types it into the terminal UI.
    fn typing(&self, _prompt: &str) -> Option<Typing> {
        None
    }

    /// A command that compacts a written session in place and exits, without asking anything.
    /// It has no effect of its own, and the error says why the agent has none.
    fn compaction(&self, environment: &Environment, session: &Written) -> Result<Launch>;
}

/// How to give a prompt to a terminal UI.
pub struct Typing {
    /// It draws one of these when it is ready.
    pub signs: &'static [&'static str],
    pub text: String,
}

/// What a new session is to hold.
#[derive(Clone, Copy)]
pub enum History<'a> {
    Own(&'a Conversation),
    /// Plain text, such as another agent's conversation, and the folder to go on in.
    Text(&'a [Turn], &'a Path),
}

impl<'a> History<'a> {
    pub fn cwd(self) -> &'a Path {
        match self {
            Self::Own(conversation) => &conversation.cwd,
            Self::Text(_, cwd) => cwd,
        }
    }
}

/// History in the agent's own format.
#[derive(Debug, Default)]
pub struct Conversation {
    /// [`Record::raw`] of the chosen records of main transcripts, in their original order.
    /// Empty before the first prompt.
    pub records: Vec<Vec<u8>>,
    /// How many of them, from the start, have all that the model had seen before them.
    /// Signed reasoning in the others is no longer valid, and is dropped.
    pub intact: usize,
    /// The calls to keep. A record may name others, and a kept call may lack its result.
    pub calls: HashSet<String>,
    pub cwd: PathBuf,
}

/// How a launch begins.
#[derive(Debug, Default)]
pub struct Start<'a> {
    /// Sent at once, as text.
    pub prompt: Option<&'a str>,
    /// Absolute paths of text files and images that go with the prompt.
    pub attachments: &'a [PathBuf],
    /// The size of the context at which to compact, if the agent has such an option.
    pub compact_at: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Written {
    /// The agent's own id of the new session.
    pub session: String,
    /// The folder to start the agent in.
    pub cwd: PathBuf,
    /// Where the agent will append to it. An empty conversation has no file yet.
    pub transcript: PathBuf,
    /// The end of what was written. The session's own records start there.
    pub cursor: Cursor,
}

impl Written {
    /// One that holds nothing yet.
    pub fn new(session: String, cwd: &Path, transcript: PathBuf) -> Self {
        Self { session, cwd: cwd.into(), transcript, cursor: Cursor::default() }
    }
}
