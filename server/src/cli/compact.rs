//! `turnback compact`

use std::process::Stdio;

use turnback_engine::error::Result;
use turnback_engine::process;
use turnback_protocol::{CompactParams, EndCompactionParams, Launch, methods};

use super::launch::{FirstPrompt, become_agent, command};
use super::{Exit, Invocation, draw, output};

/// An agent's last words say why it failed.
const MAX_CAUSE_LINES: usize = 5;

#[derive(clap::Args)]
pub struct Arguments {
    /// Turnback's id of a session, or the agent's own [default: the calling agent's, or the latest]
    #[arg(value_name = "SESSION")]
    id: Option<String>,
    /// Then start the agent, unless the compaction has failed
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    first: FirstPrompt,
}

pub fn run(Arguments { id, resume, first }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let (folder, attach) = (invocation.folder()?, invocation.paths(&first.attach)?);
    let session = invocation.chosen_session(id)?;
    let params = CompactParams { folder: folder.clone(), session, process: process::this() };
    let start = invocation.request::<methods::Compact>(params)?;
    if !invocation.json {
        output::aside("Compacting…\n");
    }
    let (checkpoint, failure) = (start.checkpoint, run_compaction(&start.command));
    let params = EndCompactionParams { folder, checkpoint, failure, prompt: first.prompt, attach };
    let compacted = invocation.request::<methods::EndCompaction>(params)?;
    if resume && !invocation.json {
        return become_agent(&compacted.launch);
    }
    invocation.print(&compacted, |compacted| {
        let (row, resume) = (draw::row(&compacted.checkpoint.row), draw::launch(&compacted.launch));
        format!("{row}\nTo resume the conversation:\n  {resume}\n")
    })
}

/// Returns the agent's last words. Some exit with 0 after a failure, so the server judges by the transcript.
fn run_compaction(launch: &Launch) -> Option<String> {
    let ended = match command(launch).stdin(Stdio::null()).output() {
        Ok(ended) => ended,
        Err(cause) => return Some(format!("could not run {}: {cause}", draw::launch(launch))),
    };
    let said = String::from_utf8_lossy(&[ended.stdout, ended.stderr].join(&b'\n')).into_owned();
    let lines: Vec<_> = said.lines().filter(|line| !line.trim().is_empty()).collect();
    let last = lines[lines.len().saturating_sub(MAX_CAUSE_LINES)..].join("\n");
    if last.is_empty() {
        return (!ended.status.success()).then(|| ended.status.to_string());
    }
    Some(last)
}
