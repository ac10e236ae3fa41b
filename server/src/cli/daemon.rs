//! `turnback daemon`

use serde_json::json;
use turnback_engine::error::Result;
use turnback_engine::home::Home;

use super::{Exit, Invocation, output};
use crate::client::{self, start};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Stop the daemon once its queued work is done. The next command or hook starts it again
    Stop,
    /// Start the daemon in a new session, and return when it listens
    #[command(hide = true)]
    Start,
    /// Be the daemon
    #[command(hide = true)]
    Serve,
}

pub fn run(command: Command, invocation: &Invocation) -> Result<Exit> {
    let home = Home::from_environment()?;
    match command {
        Command::Stop => {
            let pid = client::stop_daemon(&home)?;
            invocation.print(&json!({"stopped": pid.is_some(), "pid": pid}), |_| match pid {
                Some(pid) => format!("Stopped the daemon (process {pid}).\n"),
                None => "No daemon is running.\n".into(),
            })
        }
        // The client reads the cause of a failed start from the output of `Start`, and that reads it
        // from the last line of the log. So each is one bare line.
        Command::Start => {
            let Err(error) = start::in_new_session(&home) else { return Ok(Exit::Done) };
            output::print(&format!("{error}\n"))?;
            Ok(Exit::Failed)
        }
        Command::Serve => {
            let Err(error) = crate::daemon::serve(home) else { return Ok(Exit::Done) };
            output::aside(&format!("{error}\n"));
            Ok(Exit::Failed)
        }
    }
}
