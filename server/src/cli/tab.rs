//! `turnback tab`: what an editor runs in a terminal tab.
//!
//! A tab closes when its process ends, which would take a program's last words along.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::PathBuf;
use std::process::Command;

use turnback_platform::child;

use super::{Exit, output, report};
use crate::error::{Error, ErrorCode};

#[derive(clap::Args)]
pub struct Arguments {
    /// Wait for Enter after a success too
    #[arg(long)]
    stay: bool,
    /// Remove this file first. If it is gone, the tab was restored, and nothing is run again
    #[arg(long, value_name = "TICKET")]
    once: Option<PathBuf>,
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

/// Exits with 0 whatever the program does, since an editor would report a failure a second time.
pub fn run(Arguments { stay, once, command }: Arguments) -> Exit {
    if once.is_some_and(|ticket| std::fs::remove_file(ticket).is_err()) {
        return Exit::Done;
    }
    let ended = child::outlive_interrupts()
        .and_then(|()| Command::new(&command[0]).args(&command[1..]).status());
    match ended {
        Ok(status) if status.success() && !stay || child::was_interrupted(status) => {
            return Exit::Done;
        }
        Ok(_) => {}
        Err(cause) => {
            let message = format!("Could not start {}: {cause}", command[0].display());
            let hint = "Check that it is installed, and on the editor's PATH.";
            report(&Error::new(ErrorCode::Failed, message, hint), false);
        }
    }
    output::aside("\nPress Enter to close this tab. ");
    // A program that crashed may have left the terminal raw, where Enter is a carriage return.
    let mut typed = io::stdin().lock().bytes().map_while(Result::ok);
    typed.find(|byte| b"\r\n".contains(byte));
    Exit::Done
}
