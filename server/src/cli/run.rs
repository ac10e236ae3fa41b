//! `turnback run`

use std::ffi::OsString;
use std::process::{Command, ExitStatus};

use serde_json::json;
use turnback_engine::error::{Context, Result};
use turnback_engine::process;
use turnback_engine::shell::quote_all;
use turnback_engine::timeline::WHOLE_PROGRAM;
use turnback_engine::workspace::unspell;
use turnback_platform::child;
use turnback_protocol::{RecordCall, RecordResult, RecordStop, RecordText, RunOutcome, methods};

use super::launch::start_in;
use super::text::block;
use super::{Exit, Invocation, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// The program and its arguments. With --session NAME, commands share one session
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

/// Exits as the command does. If no snapshot can be taken, the command is not run.
pub fn run(Arguments { command }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let (folder, id) = (invocation.folder()?, uuid::Uuid::new_v4().to_string());
    let session = invocation.session.clone().unwrap_or(id.clone());
    let words: Vec<_> = command.iter().map(|word| word.to_string_lossy()).collect();
    let text = quote_all(command.iter().map(|word| word.display()));
    let mut client = invocation.connect()?;
    client.request::<methods::RecordPrompt>(RecordText {
        folder: folder.clone(),
        session: session.clone(),
        text: text.clone(),
        process: process::this(),
    })?;
    client.request::<methods::RecordCall>(RecordCall {
        folder: folder.clone(),
        session: session.clone(),
        id: id.clone(),
        tool: WHOLE_PROGRAM.into(),
        subject: text,
        input: json!({"argv": words}),
        writes: None,
    })?;
    drop(client);

    // Ctrl-C reaches both processes. This one stays, to take the snapshot after the command.
    let ended = child::outlive_interrupts().and_then(|()| {
        start_in(&mut Command::new(&command[0]), &unspell(&folder)).args(&command[1..]).status()
    });
    let (outcome, output) = match &ended {
        Ok(status) => (outcome(*status), status.to_string()),
        Err(cause) => (RunOutcome::Error, cause.to_string()),
    };
    let failure = (outcome == RunOutcome::Error).then(|| output.clone());
    let recorded = invocation.connect().and_then(|mut client| {
        client.request::<methods::RecordResult>(RecordResult {
            folder: folder.clone(),
            session: session.clone(),
            id: id.clone(),
            output,
            failed: outcome != RunOutcome::Completed,
        })?;
        let stop = RecordStop { folder, session, outcome: Some(outcome), failure, cost: None };
        client.request::<methods::RecordStop>(stop)
    });
    let status = ended.could_not(|| format!("run {}", words[0]))?;
    let code = child::exit_code(status);
    match recorded {
        Ok(_) if invocation.json => output::json(&json!({"nativeId": id, "exitCode": code}))?,
        Ok(_) => output::aside(&format!("To undo what it changed: turnback revert {id}\n")),
        Err(error) => {
            output::aside(&block(&format!("The command's end was not recorded. {error}")))
        }
    }
    std::process::exit(code)
}

fn outcome(status: ExitStatus) -> RunOutcome {
    match status.success() {
        true => RunOutcome::Completed,
        false if child::was_interrupted(status) => RunOutcome::Cancelled,
        false => RunOutcome::Error,
    }
}
