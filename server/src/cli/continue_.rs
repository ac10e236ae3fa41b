//! `turnback continue`

use std::os::unix::process::CommandExt;
use std::process::Command;

use turnback_protocol::methods::Continue;
use turnback_protocol::{ContinueParams, Launch};

use super::{Exit, Invocation, draw, output};
use crate::error::{Error, ErrorCode, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// The new session holds the conversation up to this checkpoint
    checkpoint: String,
    /// Stop just before it
    #[arg(long)]
    before: bool,
    /// Send this as the first prompt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// Print the command that starts the agent, and do not run it (implied by --json)
    #[arg(long)]
    print: bool,
}

pub fn run(arguments: Arguments, invocation: &Invocation) -> Result<Exit> {
    let Arguments { checkpoint, before, prompt, print } = arguments;
    let (folder, session) = (invocation.folder()?, invocation.session.clone());
    let params = ContinueParams { folder, session, checkpoint, before, prompt };
    let continuation = invocation.connect()?.request::<Continue>(params)?;

    if !invocation.json {
        output::aside(&draw::notes(&continuation.notes));
    }
    if !print && !invocation.json {
        return Err(become_agent(&continuation.launch));
    }
    invocation.print(&continuation, |continuation| draw::launch(&continuation.launch) + "\n")?;
    Ok(Exit::Done)
}

/// Returns only if that fails.
fn become_agent(launch: &Launch) -> Error {
    let Some((program, arguments)) = launch.argv.split_first() else {
        return Error::failed("The daemon named no program to start");
    };
    let cause =
        Command::new(program).args(arguments).current_dir(&launch.cwd).envs(&launch.env).exec();
    let hint = format!("The new session is ready. Start it with: {}", draw::launch(launch));
    Error::new(ErrorCode::Failed, format!("Could not start {program}: {cause}"), hint)
}
