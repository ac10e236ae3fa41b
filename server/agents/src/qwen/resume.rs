//! Saves a new session, and starts Qwen Code on it.

use std::path::PathBuf;

use serde_json::Value;
use turnback_engine::agent::{Environment, History, Resume, Start, Written};
use turnback_engine::error::Result;
use turnback_protocol::Launch;
use uuid::Uuid;

use super::{Qwen, transcripts, writing};
use crate::files;
use crate::gemini::attachments;
use crate::json_lines::objects;
use crate::prompt_text::guarded;

impl Resume for Qwen {
    fn write(&self, environment: &Environment, history: History) -> Result<Written> {
        let records = match history {
            History::Own(conversation) => writing::chosen(conversation)?,
            History::Text(turns, _) => writing::records_of(turns),
        };
        let (session, cwd) = (Uuid::new_v4().to_string(), history.cwd());
        let chats = transcripts::chats(&self.program, environment, cwd)?;
        let transcript = chats.join(format!("{session}.jsonl"));
        let written = Written::new(session, cwd, transcript);
        let text = writing::lines(&written, Value::Null, records);
        files::save_session(self, written, &text)
    }

    /// Its own `@FILE` leaves out ignored files, and those outside the project.
    fn attach(&self, session: &Written, files: &[PathBuf]) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let record = writing::record("user", attachments::content(files)?);
        let last = objects(&session.transcript, 0).last().unwrap_or_default();
        let line = writing::lines(session, last["uuid"].clone(), vec![record]);
        files::append(&session.transcript, &line)
    }

    /// Qwen Code takes a threshold for compaction from its settings only.
    fn launch(&self, environment: &Environment, session: &Written, start: &Start) -> Launch {
        let prompt = start.prompt.map(|prompt| format!("--prompt-interactive={}", guarded(prompt)));
        self.command(environment, session, prompt)
    }

    fn headless(&self, environment: &Environment, session: &Written, start: &Start) -> Launch {
        let prompt = guarded(start.prompt.unwrap_or_default());
        self.command(environment, session, Some(format!("--prompt={prompt}")))
    }

    fn compaction(&self, environment: &Environment, session: &Written) -> Result<Launch> {
        Ok(self.command(environment, session, Some("--prompt=/compress".into())))
    }
}

impl Qwen {
    fn command(
        &self,
        environment: &Environment,
        session: &Written,
        more: Option<String>,
    ) -> Launch {
        let flag = if session.transcript.exists() { "--resume" } else { "--session-id" };
        let mut argv = vec![self.program.word(environment), flag.into(), session.session.clone()];
        argv.extend(more);
        self.program.launch(environment, argv, &session.cwd)
    }
}
