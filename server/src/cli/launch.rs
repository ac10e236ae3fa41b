//! Starting an agent, for the commands that end by doing so.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use turnback_engine::error::{Error, ErrorCode, Result};
use turnback_platform::child::become_program;
use turnback_protocol::Launch;

use super::{Exit, draw, output};

#[derive(clap::Args)]
pub struct FirstPrompt {
    /// Send this as the first prompt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub prompt: Option<String>,
    /// Add a text file or an image to the first prompt
    #[arg(long, value_name = "FILE")]
    pub attach: Vec<PathBuf>,
}

pub fn command(launch: &Launch) -> Command {
    let mut command = Command::new(launch.argv.first().map_or("", String::as_str));
    start_in(&mut command, Path::new(&launch.cwd));
    command.args(launch.argv.iter().skip(1)).envs(&launch.env);
    command
}

/// Programs such as `make` believe `PWD`, which would lead them back to the folder that we were started in.
pub fn start_in<'a>(command: &'a mut Command, folder: &Path) -> &'a mut Command {
    command.current_dir(folder).env("PWD", folder.components().as_path())
}

/// What it prints goes to standard error, since it is not the command's result.
pub fn run_to_end(launch: &Launch) -> Result<()> {
    let ended = command(launch).stdin(Stdio::null()).stdout(std::io::stderr()).status();
    let cause = match ended {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => status.to_string(),
        Err(cause) => cause.to_string(),
    };
    let hint = format!("Mend that, and run it again: {}", draw::launch(launch));
    Err(Error::new(ErrorCode::Failed, format!("{} failed ({cause})", launch.title), hint))
}

/// Returns only if that fails, or if the agent has no program. Then it says what to do.
pub fn become_agent(launch: &Launch) -> Result<Exit> {
    if launch.argv.is_empty() {
        output::print(&(draw::launch(launch) + "\n"))?;
        return Ok(Exit::Done);
    }
    let mut command = command(launch);
    let cause = become_program(&mut command);
    let hint = format!("The session is ready. Start it with: {}", draw::launch(launch));
    let message = format!("Could not start {}: {cause}", command.get_program().display());
    Err(Error::new(ErrorCode::Failed, message, hint))
}
