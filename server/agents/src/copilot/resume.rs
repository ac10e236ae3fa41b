//! Saves a new session, and starts Copilot on it.

use turnback_engine::agent::{Environment, History, Resume, Start, Written};
use turnback_engine::error::Result;
use turnback_protocol::Launch;
use uuid::Uuid;

use super::{Copilot, writing};
use crate::files;

impl Resume for Copilot {
    fn write(&self, environment: &Environment, history: History) -> Result<Written> {
        let events = match history {
            History::Own(conversation) => writing::chosen(conversation)?,
            History::Text(turns, _) => writing::events_of(turns),
        };
        let session = Uuid::new_v4().to_string();
        let transcript = self.transcript(environment, &session)?;
        let written = Written::new(session, history.cwd(), transcript);
        let text = writing::text_of_session(&written, events);
        files::save_session(self, written, &text)
    }

    fn launch(&self, environment: &Environment, session: &Written, start: &Start) -> Launch {
        self.start(environment, session, start, "--interactive")
    }

    fn headless(&self, environment: &Environment, session: &Written, start: &Start) -> Launch {
        self.start(environment, session, start, "--prompt")
    }

    fn compaction(&self, environment: &Environment, session: &Written) -> Result<Launch> {
        let mut launch = self.launch(environment, session, &Start::default());
        launch.argv.push("--prompt=/compact".into());
        Ok(launch)
    }
}

impl Copilot {
    /// `option` is the one that takes the prompt.
    fn start(
        &self,
        environment: &Environment,
        session: &Written,
        start: &Start,
        option: &str,
    ) -> Launch {
        let which = if session.cursor.offset == 0 { "--session-id" } else { "--resume" };
        let mut argv = vec![self.program.word(environment), format!("{which}={}", session.session)];
        if let Some(prompt) = start.prompt {
            // A space of no width keeps a prompt from being taken for a command.
            let guard = if prompt.trim_start().starts_with(['/', '!']) { "\u{200b}" } else { "" };
            let files = start.attachments.iter().map(|file| format!("\n@{}", file.display()));
            argv.push(format!("{option}={guard}{prompt}{}", String::from_iter(files)));
        }
        self.program.launch(environment, argv, &session.cwd)
    }
}
