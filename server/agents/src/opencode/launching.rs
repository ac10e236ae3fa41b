//! Starts OpenCode on a written session.
//!
//! Only OpenCode writes to its database, so `launch.sh` first has it import the session. It has
//! no option to prompt a resumed session, attach a file or compact, so `start.js` does those.

use std::fs;
use std::path::Path;

use serde_json::json;
use turnback_engine::agent::{Environment, Start, Written};
use turnback_engine::error::{Context, Result};
use turnback_engine::process;
use turnback_protocol::Launch;

use super::{NAME, TITLE, folders};
use crate::files;
use crate::hook_settings::write_through_links;
use crate::program::for_script;

const SCRIPT: &str = "launch.sh";

const HELPERS: &[(&str, &str)] = &[
    (SCRIPT, include_str!("launch.sh")),
    ("start.js", include_str!("start.js")),
    ("start.json", r#"{"$schema": "https://opencode.ai/config.json", "plugin": ["./start.js"]}"#),
];

/// What `start.js` is to do, as JSON.
const START_VARIABLE: &str = "TURNBACK_OPENCODE_START";

/// Puts a session's export where its launch will look for it.
pub fn prepare(transcript: &Path, export: &str) -> Result<()> {
    files::save_new(&folders::waiting_export(transcript), export)?;
    let folder = folders::waiting(transcript);
    for (name, text) in HELPERS {
        let path = folder.join(name);
        if !fs::read_to_string(&path).is_ok_and(|present| present == *text) {
            write_through_links(&path, text).could_not(|| format!("write {}", path.display()))?;
        }
    }
    Ok(())
}

/// OpenCode has no option for the size at which to compact.
pub fn launch(environment: &Environment, session: &Written, cwd: &Path, start: &Start) -> Launch {
    let mut launch = command(environment, session, cwd);
    if start.prompt.is_some() || !start.attachments.is_empty() {
        let files: Vec<_> = start.attachments.iter().map(|file| file.to_string_lossy()).collect();
        let start = json!({"session": session.session, "prompt": start.prompt, "files": files});
        launch.env.insert(START_VARIABLE.into(), start.to_string());
    }
    launch
}

pub fn headless(environment: &Environment, session: &Written, cwd: &Path, start: &Start) -> Launch {
    let mut launch = command(environment, session, cwd);
    launch.argv.push("run".into());
    launch.argv.extend(start.attachments.iter().map(|file| format!("--file={}", file.display())));
    launch.argv.extend(["--", start.prompt.unwrap_or_default()].map(String::from));
    launch
}

pub fn compaction(environment: &Environment, session: &Written, cwd: &Path) -> Launch {
    let mut launch = command(environment, session, cwd);
    launch.argv.extend(["run", "--command", "turnback-compact"].map(String::from));
    launch.env.insert(START_VARIABLE.into(), json!({"compact": true}).to_string());
    launch
}

fn command(environment: &Environment, written: &Written, cwd: &Path) -> Launch {
    let (session, script) = (&written.session, folders::waiting(&written.transcript).join(SCRIPT));
    let (script, program) =
        (for_script(Some(script), SCRIPT), for_script(folders::program(environment), NAME));
    let argv = [&*process::shell(), &script, &program, "--session", session].map(String::from);
    let variable = |&name: &&str| Some((name.into(), environment.get(name)?.into()));
    Launch {
        title: TITLE.into(),
        argv: argv.into(),
        cwd: cwd.to_string_lossy().into(),
        env: folders::VARIABLES.iter().filter_map(variable).collect(),
    }
}
