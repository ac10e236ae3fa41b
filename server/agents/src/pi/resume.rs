//! Saves a new session, and starts Pi on it.

use std::path::Path;

use jiff::Timestamp;
use serde_json::{Value, json};
use turnback_engine::agent::{Conversation, Environment, Resume, Start, Turn, Written};
use turnback_engine::error::Result;
use turnback_protocol::Launch;
use uuid::Uuid;

use super::{Pi, reading, transcripts, writing};
use crate::{files, program};

impl Resume for Pi {
    fn write_transcript(
        &self,
        environment: &Environment,
        conversation: &Conversation,
    ) -> Result<Written> {
        save(self, environment, writing::chosen(conversation)?, &conversation.cwd)
    }

    fn write_turns(
        &self,
        environment: &Environment,
        turns: &[Turn],
        cwd: &Path,
    ) -> Result<Written> {
        save(self, environment, writing::entries_of(turns), cwd)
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

fn save(pi: &Pi, environment: &Environment, entries: Vec<Value>, cwd: &Path) -> Result<Written> {
    let (session, now) = (Uuid::new_v4().to_string(), format!("{:.3}", Timestamp::now()));
    let name = format!("{}_{session}.jsonl", now.replace([':', '.'], "-"));
    let transcript = transcripts::sessions(&pi.program, environment, cwd)?.join(name);
    if !entries.iter().any(reading::is_spoken) {
        return Ok(Written::new(session, cwd, transcript));
    }
    let folder = files::real_path(cwd);
    let header =
        json!({"type": "session", "version": 3, "id": session, "timestamp": now, "cwd": folder});
    let (mut lines, mut parent) = (format!("{header}\n"), Value::Null);
    for mut entry in entries {
        // A link that leads nowhere would silently drop all before it.
        entry["parentId"] = std::mem::replace(&mut parent, entry["id"].clone());
        lines += &format!("{entry}\n");
    }
    files::save_session(pi, Written::new(session, cwd, transcript), &lines)
}
