//! `turnback import`

use std::path::PathBuf;

use turnback_engine::error::Result;
use turnback_protocol::{ImportParams, ImportResult, methods};

use super::text::{count, line};
use super::{Exit, Invocation};
use crate::client::Client;

#[derive(clap::Args)]
pub struct Arguments {
    /// Transcripts to read [default: all that the agents keep for this project]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(Arguments { files }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let params = ImportParams { folder: invocation.folder()?, files: invocation.paths(&files)? };
    let result = invocation.request::<methods::Import>(params)?;
    invocation.print(&result, draw)?;
    Ok(match (result.problems.is_empty(), result.sessions.is_empty()) {
        (true, _) => Exit::Done,
        (false, true) => Exit::Failed,
        (false, false) => Exit::Partial,
    })
}

/// Connects, and reads the sessions that no hook has reported. What goes wrong shows in `status`.
pub fn connect_and_import(invocation: &Invocation) -> Result<Client> {
    let params = ImportParams { folder: invocation.folder()?, files: Vec::new() };
    let mut client = invocation.connect()?;
    client.request::<methods::Import>(params)?;
    Ok(client)
}

fn draw(result: &ImportResult) -> String {
    let records = count(result.records, "new record");
    let mut text =
        format!("Read {records} of {}\n", count(result.sessions.len() as u64, "session"));
    text.extend(result.sessions.iter().map(|session| format!("  {}\n", line(session))));
    text.extend(result.problems.iter().map(|problem| format!("  ! {}\n", line(problem))));
    text
}
