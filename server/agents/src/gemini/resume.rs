//! Saves a new session and starts Gemini CLI on it, so that a first prompt reaches the model with it.
//!
//! The terminal UI submits a prompt from its command line before it has loaded the session that it
//! resumes, and the model gets no history. The prompt's hook runs first, and can wait for that.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, UNIX_EPOCH};

use jiff::Timestamp;

use turnback_engine::agent::{Environment, History, Resume, Start, Transcripts, Written};
use turnback_engine::error::{Error, Result};
use turnback_engine::process;
use turnback_protocol::Launch;
use uuid::Uuid;

use super::{Gemini, attachments, messages, settings, transcripts, writing};
use crate::files;
use crate::program::for_script;

/// Well within the hook's own deadline.
const PATIENCE: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(10);

/// File times are coarser than the clock. Gemini CLI needs longer than this to start.
const CLOCK_SLACK: Duration = Duration::from_millis(100);

/// Where no hook will run, the prompt is answered headless, and then the terminal UI opens.
const PROMPT_THEN_OPEN: &str = r#""$0" --resume "$1" --prompt="$2"; exec "$0" --resume "$1""#;

impl Resume for Gemini {
    fn write(&self, environment: &Environment, history: History) -> Result<Written> {
        let messages = match history {
            History::Own(conversation) => writing::chosen(conversation)?,
            History::Text(turns, _) => writing::messages_of(turns),
        };
        let (session, now) = (Uuid::new_v4().to_string(), Timestamp::now());
        let name = format!("session-{}-{}.jsonl", now.strftime("%Y-%m-%dT%H-%M"), &session[..8]);
        let chats = transcripts::claim_chats(&self.program.home(environment)?, history.cwd())?;
        let written = Written::new(session, history.cwd(), chats.join(name));
        let text = writing::text_of_session(&written, &messages);
        files::save_session(self, written, &text)
    }

    /// Gemini CLI has not opened the session yet, and an empty one has no file.
    fn attach(&self, session: &Written, attachments: &[PathBuf]) -> Result<()> {
        if attachments.is_empty() {
            return Ok(());
        }
        let path = &session.transcript;
        let message = writing::message("user", attachments::content(attachments)?);
        if !path.exists() {
            return files::save_new(path, &writing::text_of_session(session, &[message]));
        }
        files::append(path, &format!("{message}\n"))
    }

    /// Gemini CLI takes a threshold for compaction from its settings only.
    fn launch(&self, environment: &Environment, session: &Written, start: &Start) -> Launch {
        let (program, id) = (self.program.word(environment), session.session.clone());
        let (prompt, is_empty) = (as_text(start), !session.transcript.exists());
        let flag = if is_empty { "--session-id" } else { "--resume" };
        let argv = if prompt.is_empty() {
            vec![program, flag.into(), id]
        } else if is_empty || settings::hooks_run_in(self, environment, &session.cwd) {
            vec![program, flag.into(), id, format!("--prompt-interactive={prompt}")]
        } else {
            let script = PROMPT_THEN_OPEN.into();
            vec![process::shell(), "-c".into(), script, for_script(program), id, prompt]
        };
        let mut launch = self.program.launch(environment, argv, &session.cwd);
        launch.env.retain(|name, _| name == self.program.home_variable());
        launch
    }

    fn headless(&self, environment: &Environment, session: &Written, start: &Start) -> Launch {
        let mut launch = self.launch(environment, session, &Start::default());
        launch.argv.push(format!("--prompt={}", as_text(start)));
        launch
    }

    /// With `--prompt`, Gemini CLI sends `/compress` to the model as a prompt, and ACP lacks it.
    fn compaction(&self, _: &Environment, _: &Written) -> Result<Launch> {
        Err(Error::bad_input(
            format!("{} compacts on request only in its terminal UI", self.program.title),
            "Type /compress there. Turnback records that compaction.",
        ))
    }
}

fn as_text(start: &Start) -> String {
    messages::not_a_command(&start.prompt.unwrap_or_default().replace('@', "\\@"))
}

/// The session's transcript. If a prompt that was submitted at `time` names the empty stand-in for
/// it, waits until Gemini CLI has loaded the real one, which it then appends to.
pub fn await_history(gemini: &Gemini, named: &Path, session: &str, time: Timestamp) -> PathBuf {
    let time = UNIX_EPOCH + time.as_duration().unsigned_abs();
    let holds_session = |path: &Path| {
        gemini.identify(path).is_ok_and(|header| header.is_some_and(|it| it.session == session))
    };
    let ending = format!("-{}", session.get(..8).unwrap_or(session));
    let resumed = named.parent().into_iter().flat_map(files::children).find(|path| {
        let has_name = path.file_stem().is_some_and(|it| it.to_string_lossy().ends_with(&ending));
        has_name && path != named && !holds_session(named) && holds_session(path)
    });
    let Some(resumed) = resumed.map(|path| path.with_extension("jsonl")) else {
        return named.into();
    };
    let written = || resumed.metadata().and_then(|metadata| metadata.modified());
    let deadline = Instant::now() + PATIENCE;
    while !written().is_ok_and(|written| written + CLOCK_SLACK >= time) && Instant::now() < deadline
    {
        std::thread::sleep(POLL);
    }
    resumed
}
