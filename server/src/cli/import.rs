//! `turnback import`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use turnback_engine::error::Result;
use turnback_protocol::{ImportParams, ImportResult, methods};

use super::text::{count, line};
use super::{Exit, Invocation, output};
use crate::client::{Client, Progress};

#[derive(clap::Args)]
pub struct Arguments {
    /// Transcripts to read [default: all that the agents keep for this project]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(Arguments { files }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let params = ImportParams { folder: invocation.folder()?, files: invocation.paths(&files)? };
    let result = import(&mut invocation.connect()?, params)?;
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
    import(&mut client, params)?;
    Ok(client)
}

fn import(client: &mut Client, params: ImportParams) -> Result<ImportResult> {
    if !io::stderr().is_terminal() {
        return client.request::<methods::Import>(params);
    }
    let result = client.request_with_progress::<methods::Import>(params, show_progress);
    output::progress("");
    result
}

fn show_progress(Progress { title, message, percentage }: Progress) {
    let percentage = percentage.map(|percentage| format!("{percentage:3}% ")).unwrap_or_default();
    // A line that wraps could not be cleared again.
    let words: String = line(&message.or(title).unwrap_or_default()).chars().take(70).collect();
    output::progress(&format!("{percentage}{words}"));
}

fn draw(result: &ImportResult) -> String {
    let records = count(result.records, "new record");
    let mut text =
        format!("Read {records} of {}\n", count(result.sessions.len() as u64, "session"));
    text.extend(result.sessions.iter().map(|session| format!("  {}\n", line(session))));
    text.extend(result.problems.iter().map(|problem| format!("  ! {}\n", line(problem))));
    text
}
