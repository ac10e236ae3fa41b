//! Saves a new session, and starts Pi on it.

use turnback_engine::agent::{Environment, History, Resume, Start, Written};
use turnback_engine::error::Result;
use turnback_protocol::Launch;
use uuid::Uuid;

use super::{Pi, transcripts, writing};
use crate::{files, json, program};

impl Resume for Pi {
    fn write(&self, environment: &Environment, history: History) -> Result<Written> {
        let entries = match history {
            History::Own(conversation) => writing::chosen(conversation)?,
            History::Text(turns, _) => writing::entries_of(turns),
        };
        let (session, now, cwd) = (Uuid::new_v4().to_string(), json::now(), history.cwd());
        let name = format!("{}_{session}.jsonl", now.replace([':', '.'], "-"));
        let transcript = transcripts::sessions(&self.program, environment, cwd)?.join(name);
        let written = Written::new(session, cwd, transcript);
        let text = writing::text_of_session(&written, &now, entries);
        files::save_session(self, written, &text)
    }

    /// Pi takes a threshold for compaction from its settings only.
    fn launch(&self, environment: &Environment, session: &Written, start: &Start) -> Launch {
        let mut argv = vec![self.program.word(environment)];
        argv.extend(match session.cursor.offset {
            0 => ["--session-id".into(), session.session.clone()],
            _ => ["--session".into(), session.transcript.to_string_lossy().into()],
        });
        let files = start.attachments.iter().map(|file| format!("@{}", file.display()));
        // A space of no width keeps a prompt from being taken for a file or a command.
        let prompt = start.prompt.map(|prompt| {
            if prompt.starts_with(['@', '/']) { format!("\u{200b}{prompt}") } else { prompt.into() }
        });
        let words: Vec<_> = files.chain(prompt).collect();
        if !words.is_empty() {
            argv.push("--".into());
            argv.extend(words);
        }
        self.program.launch(environment, argv, &session.cwd)
    }

    fn headless(&self, environment: &Environment, session: &Written, start: &Start) -> Launch {
        let mut launch = self.launch(environment, session, start);
        launch.argv.insert(1, "--print".into());
        launch
    }

    fn compaction(&self, environment: &Environment, session: &Written) -> Result<Launch> {
        let launch = self.launch(environment, session, &Start::default());
        program::through_fifo(include_str!("compact.sh"), launch)
    }
}
