//! Starts Gemini CLI on a written session, so that a first prompt reaches the model with it.
//!
//! The terminal UI submits a prompt from its command line before it has loaded the session that it
//! resumes, and the model gets no history. The prompt's hook runs first, and can wait for that.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, UNIX_EPOCH};

use jiff::Timestamp;
use turnback_engine::agent::{Environment, Start, Written};
use turnback_engine::process;
use turnback_protocol::Launch;

use super::{HOME_VARIABLE, NAME, TITLE, folders, messages, reading, settings};
use crate::files::children;
use crate::program::for_script;

/// Well within the hook's own deadline.
const PATIENCE: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(10);

/// File times are coarser than the clock. Gemini CLI needs longer than this to start.
const CLOCK_SLACK: Duration = Duration::from_millis(100);

/// Where no hook will run, the prompt is answered headless, and then the terminal UI opens.
const PROMPT_THEN_OPEN: &str = r#""$0" --resume "$1" --prompt="$2"; exec "$0" --resume "$1""#;

/// Gemini CLI takes a threshold for compaction from its settings only.
pub fn launch(environment: &Environment, session: &Written, cwd: &Path, start: &Start) -> Launch {
    let found = folders::program(environment);
    let (shell, scripted) = (process::shell(), for_script(found.clone(), NAME));
    let program = found.unwrap_or_else(|| NAME.into());
    let (program, id) = (&*program.to_string_lossy(), session.session.as_str());
    let prompt = as_text(start);
    let (option, is_empty) =
        (format!("--prompt-interactive={prompt}"), !session.transcript.exists());
    let mut argv = vec![program, if is_empty { "--session-id" } else { "--resume" }, id];
    if !prompt.is_empty() && (is_empty || settings::hooks_run_in(environment, cwd)) {
        argv.push(&option);
    } else if !prompt.is_empty() {
        argv = vec![&shell, "-c", PROMPT_THEN_OPEN, &scripted, id, &prompt];
    }
    let home = environment.get(HOME_VARIABLE);
    Launch {
        title: TITLE.into(),
        argv: argv.into_iter().map(String::from).collect(),
        cwd: cwd.to_string_lossy().into(),
        env: home.map(|folder| (HOME_VARIABLE.into(), folder.into())).into_iter().collect(),
    }
}

pub fn headless(environment: &Environment, session: &Written, cwd: &Path, start: &Start) -> Launch {
    let mut launch = launch(environment, session, cwd, &Start::default());
    launch.argv.push(format!("--prompt={}", as_text(start)));
    launch
}

fn as_text(start: &Start) -> String {
    messages::not_a_command(&start.prompt.unwrap_or_default().replace('@', "\\@"))
}

/// The session's transcript. If a prompt that was submitted at `time` names the empty stand-in for
/// it, waits until Gemini CLI has loaded the real one, which it then appends to.
pub fn await_history(named: &Path, session: &str, time: Timestamp) -> PathBuf {
    let time = UNIX_EPOCH + time.as_duration().unsigned_abs();
    let holds_session = |path: &Path| {
        reading::identify(path).is_ok_and(|header| header.is_some_and(|it| it.session == session))
    };
    let ending = format!("-{}", session.get(..8).unwrap_or(session));
    let resumed = named.parent().into_iter().flat_map(children).find(|path| {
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
