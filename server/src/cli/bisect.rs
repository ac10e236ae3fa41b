//! `turnback bisect`

use std::ffi::{OsStr, OsString};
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
    /// Take COMMAND as a line for the shell
    #[arg(long)]
    shell: bool,
    /// It passes if it exits with 0
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(Arguments { shell, mut command }: Arguments, invocation: &Invocation) -> Result<Exit> {
    if shell {
        command = vec![process::shell().into(), "-c".into(), command.join(OsStr::new(" "))];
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
        command: Some(quote_all(command.iter().map(|word| word.display()))),
        passed: Vec::new(),
    };
    let here = unspell(&params.folder);
    let below_root =
        here.strip_prefix(Location::of(&here)?.root).map(ToOwned::to_owned).unwrap_or_default();
    loop {
        let bisection = invocation.request::<methods::Bisect>(params.clone())?;
        let Some(probe) = &bisection.probe else {
            invocation.print(&bisection, draw)?;
            return Ok(if bisection.found.is_some() { Exit::Done } else { Exit::Failed });
        };
        probe.setup.iter().try_for_each(run_to_end)?;
        let (trying, remaining) = (line(&bisection.message), probe.remaining);
        output::aside(&format!("{trying} (then {remaining} more at most)\n"));
        let mut trial = Command::new(&command[0]);
        start_in(&mut trial, &unspell(&probe.folder).join(&below_root))
            .args(&command[1..])
            .stdin(Stdio::null())
            .stdout(std::io::stderr());
        // Before the step that made it, a script of the project's own is missing: that is no verdict.
        let attempt = || format!("run {} in the scratch lane", command[0].display());
        params.passed.push(trial.status().could_not(attempt)?.success());
    }
}

fn draw(bisection: &Bisection) -> String {
    let mut text = block(&bisection.message);
    if let Some(found) = &bisection.found {
        let (id, row) = (Style::Id.on(&found.checkpoint.id), draw::row(&found.checkpoint.row));
        text += &format!("  {id}  {row}\nIts prompt:\n");
        text.extend(block(&found.prompt).lines().map(|line| format!("  > {line}\n")));
        text += &format!("\n{}", draw::patch(&found.patch));
    }
    text
}
