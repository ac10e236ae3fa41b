//! Saves a new session, and starts Cline on it.
//!
//! Cline resumes only in its terminal UI, and drops a prompt that is on its command line then.

use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::{Value, json};
use turnback_engine::agent::{Environment, History, Resume, Start, Typing, Written};
use turnback_engine::error::{Error, Result};
use turnback_protocol::Launch;
use uuid::Uuid;

use super::{Cline, reading, transcripts, writing};
use crate::files;
use crate::gemini::attachments;
use crate::json::items;
use crate::prompt_text::guarded;

impl Resume for Cline {
    /// An empty session has its files too, since Cline cannot be told the id of a new one.
    fn write(&self, environment: &Environment, history: History) -> Result<Written> {
        let messages = match history {
            History::Own(conversation) => writing::chosen(conversation)?,
            History::Text(turns, _) => writing::messages_of(turns),
        };
        let random = Uuid::new_v4().simple().to_string();
        let session = format!("{}_{}", Timestamp::now().as_millisecond(), &random[..5]);
        let sessions = transcripts::sessions(&self.program, environment)?;
        let transcript = transcripts::path(&sessions, &session);
        let manifest = transcript.with_file_name(format!("{session}.json"));
        let written = Written::new(session, history.cwd(), transcript);
        files::save_new(&manifest, &writing::manifest(&written, &messages).to_string())?;
        let text = writing::document(&written, &messages).to_string();
        files::save_session(self, written, &text)
    }

    /// Cline has not opened the session yet.
    fn attach(&self, session: &Written, files: &[PathBuf]) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let block = |part: &Value| match part.get("inlineData") {
            Some(file) => {
                json!({"type": "image", "data": file["data"], "mediaType": file["mimeType"]})
            }
            None => json!({"type": "text", "text": part["text"]}),
        };
        let blocks = items(&attachments::content(files)?).iter().map(block).collect();
        let mut messages = reading::messages(&session.transcript)?;
        messages.push(writing::message("user", blocks));
        let text = writing::document(session, &messages).to_string();
        files::write_through_links(&session.transcript, &text)
    }

    fn launch(&self, environment: &Environment, session: &Written, start: &Start) -> Launch {
        let argv = vec![self.program.word(environment), "--id".into(), session.session.clone()];
        let mut launch = self.program.launch(environment, argv, &session.cwd);
        if start.prompt.is_some() {
            // That dialog would get the keys.
            launch.env.insert("CLINE_DISABLE_CLINE_PASS_NOTICE".into(), "1".into());
        }
        launch
    }

    fn headless(&self, environment: &Environment, session: &Written, start: &Start) -> Launch {
        self.launch(environment, session, start)
    }

    fn typing(&self, prompt: &str) -> Option<Typing> {
        let signs = &["Ask anything...", "What can I do for you?", "Plan something..."];
        Some(Typing { signs, text: guarded(prompt) })
    }

    fn compaction(&self, _: &Environment, _: &Written) -> Result<Launch> {
        Err(Error::bad_input(
            format!("{} compacts on request only in its terminal UI", self.program.title),
            "Type /compact there. Turnback records that compaction.",
        ))
    }
}
