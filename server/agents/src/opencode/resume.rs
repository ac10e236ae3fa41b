//! Saves a new session, and starts OpenCode on it.
//!
//! Only OpenCode writes to its database, so `launch.sh` first has it import the session. It has
//! no option to prompt a resumed session, attach a file or compact, so `start.js` does those.

use std::fs;

use serde_json::json;
use turnback_engine::agent::{Environment, History, Resume, Start, Written};
use turnback_engine::error::Result;
use turnback_engine::process;
use turnback_protocol::Launch;

use super::settings::with_own_variables;
use super::{OpenCode, acp, database, reading, transcripts, writing};
use crate::files;
use crate::json::text;
use crate::program::{Program, for_script};

const SCRIPT: &str = "launch.sh";

const HELPERS: &[(&str, &str)] = &[
    (SCRIPT, include_str!("launch.sh")),
    ("start.js", include_str!("start.js")),
    ("start.json", r#"{"$schema": "https://opencode.ai/config.json", "plugin": ["./start.js"]}"#),
];

/// What `start.js` is to do, as JSON.
const START_VARIABLE: &str = "TURNBACK_OPENCODE_START";

impl Resume for OpenCode {
    /// Puts the session's export where its launch will look for it.
    fn write(&self, environment: &Environment, history: History) -> Result<Written> {
        let (program, cwd) = (&self.program, history.cwd());
        let messages = match history {
            History::Own(conversation) => writing::history(conversation)?,
            History::Text(turns, _) => {
                // OpenCode goes on with the model of the last prompt, so that should be one that it has.
                let databases = transcripts::databases(program, environment)?;
                let model = databases.iter().find_map(|file| database::latest_model(program, file));
                writing::messages_of(turns, model, cwd)
            }
        };
        let (export, last) = writing::export(messages, cwd);
        let session = text(&export["info"], "id").unwrap_or_default().to_owned();
        let transcript = transcripts::database(program, environment)?.join(&session);
        files::save_new(&transcripts::waiting_export(&transcript), &export.to_string())?;
        for (name, text) in HELPERS {
            let path = transcripts::waiting(&transcript).join(name);
            let text = with_own_variables(program, text);
            if !fs::read_to_string(&path).is_ok_and(|present| present == text) {
                files::write_through_links(&path, &text)?;
            }
        }
        Ok(Written { session, cwd: cwd.into(), transcript, cursor: reading::cursor_after(last) })
    }

    fn add_to_list(&self, environment: &Environment, session: &Written) -> Result<()> {
        acp::import(&self.program, environment, session)
    }

    /// OpenCode has no option for the size at which to compact.
    fn launch(&self, environment: &Environment, session: &Written, start: &Start) -> Launch {
        let mut launch = command(&self.program, environment, session);
        if start.prompt.is_some() || !start.attachments.is_empty() {
            let files: Vec<_> =
                start.attachments.iter().map(|file| file.to_string_lossy()).collect();
            let start = json!({"session": session.session, "prompt": start.prompt, "files": files});
            launch.env.insert(with_own_variables(&self.program, START_VARIABLE), start.to_string());
        }
        launch
    }

    fn headless(&self, environment: &Environment, session: &Written, start: &Start) -> Launch {
        let mut launch = command(&self.program, environment, session);
        launch.argv.push("run".into());
        let files = start.attachments.iter().map(|file| format!("--file={}", file.display()));
        launch.argv.extend(files);
        launch.argv.extend(["--", start.prompt.unwrap_or_default()].map(String::from));
        launch
    }

    fn compaction(&self, environment: &Environment, session: &Written) -> Result<Launch> {
        let mut launch = command(&self.program, environment, session);
        launch.argv.extend(["run", "--command", "turnback-compact"].map(String::from));
        let start = json!({"compact": true});
        launch.env.insert(with_own_variables(&self.program, START_VARIABLE), start.to_string());
        Ok(launch)
    }
}

fn command(program: &Program, environment: &Environment, session: &Written) -> Launch {
    let script = for_script(transcripts::waiting(&session.transcript).join(SCRIPT));
    let path = for_script(program.word(environment));
    let argv =
        [&*process::shell(), &script, &path, "--session", &session.session].map(String::from);
    program.launch(environment, argv.into(), &session.cwd)
}
