//! `turnback bisect`

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use turnback_engine::error::{Context, Error, ErrorCode, Result};
use turnback_engine::process;
use turnback_engine::shell::quote_all;
use turnback_engine::workspace::{Location, unspell};
use turnback_protocol::{BisectParams, Bisection, methods};

use super::launch::{run_to_end, start_in};
use super::style::Style;
use super::text::{block, line};
use super::{Exit, Invocation, draw, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// A checkpoint at which it passed [default: the session's start]
    #[arg(long, value_name = "CHECKPOINT")]
    from: Option<String>,
    /// Take COMMAND as a line for the shell
    #[arg(long)]
    shell: bool,
    /// It passes if it exits with 0
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

/// An activated environment names the project's folder in these, and would run its present code.
const SEARCH_PATHS: [&str; 5] = ["PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"];

pub fn run(arguments: Arguments, invocation: &Invocation) -> Result<Exit> {
    let Arguments { from, shell, mut command } = arguments;
    let mut as_typed = quote_all(command.iter().map(|word| word.display()));
    if shell {
        let line = command.join(OsStr::new(" "));
        as_typed = line.display().to_string();
        command = vec![process::shell().into(), "-c".into(), line];
    }
    let process = process::this().ok_or_else(|| {
        let hint =
            "Bisect needs it to clean up after itself. Check that the system lists processes.";
        Error::new(ErrorCode::Failed, "Could not read this process's start time", hint)
    })?;
    let mut params = BisectParams {
        folder: invocation.folder()?,
        session: invocation.chosen_session(None)?,
        process,
        command: Some(as_typed),
        from,
        passed: Vec::new(),
    };
    let here = unspell(&params.folder);
    let root = Location::of(&here)?.root;
    let below_root = here.strip_prefix(&root).unwrap_or(Path::new(""));
    loop {
        let bisection = invocation.request::<methods::Bisect>(params.clone())?;
        let Some(probe) = &bisection.probe else {
            invocation.print(&bisection, draw)?;
            return Ok(if bisection.found.is_some() { Exit::Done } else { Exit::Failed });
        };
        probe.setup.iter().try_for_each(run_to_end)?;
        output::aside(&format!("{}\n", line(&bisection.message)));
        let lane = unspell(&probe.folder);
        let in_lane =
            |path: PathBuf| path.strip_prefix(&root).map_or(path.clone(), |it| lane.join(it));
        let mut trial = Command::new(in_lane(command[0].clone().into()));
        start_in(&mut trial, &lane.join(below_root))
            .args(&command[1..])
            .stdin(Stdio::null())
            .stdout(std::io::stderr());
        for (name, value) in SEARCH_PATHS.iter().filter_map(|it| Some((it, env::var_os(it)?))) {
            trial
                .env(name, env::join_paths(env::split_paths(&value).map(in_lane)).unwrap_or(value));
        }
        params.passed.push(match trial.status() {
            // It is a script of the project's own, and a later step has made it.
            Err(cause) if cause.kind() == ErrorKind::NotFound && !params.passed.is_empty() => false,
            status => {
                let hint = "Give a command that runs in this shell. Activate its environment first, if it has one.";
                let status = status.could_not(|| format!("run {}", command[0].display()));
                status.map_err(|error| error.with_hint(hint))?.success()
            }
        });
    }
}

fn draw(bisection: &Bisection) -> String {
    let mut text = block(&bisection.message);
    if let Some(found) = &bisection.found {
        let (id, row) = (Style::Id.on(&found.checkpoint.id), draw::row(&found.checkpoint.row));
        text += &format!("  {id}  {row}\nIts prompt:\n");
        text.extend(block(&found.prompt).lines().map(|line| format!("  > {line}\n")));
        text += &format!("\n{}", draw::patch(&found.patch));
        let id = line(&found.checkpoint.id);
        text += &format!("\nTo see the call:   turnback show {id}\n");
        if !found.before {
            text += &format!("To undo only that: turnback revert {id}\n");
        }
    }
    text
}
