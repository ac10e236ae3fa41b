//! `turnback continue`

use turnback_engine::error::Result;
use turnback_engine::timeline::Target;
use turnback_protocol::{ContinueParams, NewLane, methods};

use super::launch::{FirstPrompt, become_agent};
use super::{Exit, Invocation, draw, output, text};

#[derive(clap::Args)]
pub struct Arguments {
    /// The new session holds the conversation up to this checkpoint [default: before the newest run that changed files]
    checkpoint: Option<String>,
    /// Stop just before it
    #[arg(long)]
    before: bool,
    /// Hand the conversation over to another agent
    #[arg(long)]
    agent: Option<String>,
    /// Start from a brief of the conversation, and not from all of it
    #[arg(long)]
    summary: bool,
    /// Continue in a new lane that holds the files as they were there
    #[arg(long, value_name = "NAME", num_args = 0..=1)]
    lane: Option<Option<String>>,
    /// Put that lane on this commit [default: the checkpoint's]
    #[arg(long, value_name = "COMMIT", requires = "lane")]
    base: Option<String>,
    /// Send the prompts that followed again. --prompt replaces the first
    #[arg(long)]
    rerun: bool,
    #[command(flatten)]
    first: FirstPrompt,
    /// Print the command that starts the agent, and do not run it (implied by --json)
    #[arg(long)]
    print: bool,
}

pub fn run(arguments: Arguments, invocation: &Invocation) -> Result<Exit> {
    let Arguments { checkpoint, before, agent, summary, lane, base, rerun, first, print } =
        arguments;
    let (before, checkpoint) =
        (before || checkpoint.is_none(), checkpoint.unwrap_or(Target::LAST.into()));
    let continuation = invocation.request::<methods::Continue>(ContinueParams {
        folder: invocation.folder()?,
        session: invocation.session_of([&checkpoint])?,
        checkpoint,
        before,
        agent,
        summary,
        lane: lane.map(|name| NewLane { name, base }),
        rerun,
        prompt: first.prompt,
        attach: invocation.paths(&first.attach)?,
    })?;
    if !invocation.json {
        output::aside(&draw::notes(&continuation.notes));
        let offer = continuation.compact_first.as_ref();
        if !print {
            if continuation.lane.is_some() {
                let folder = text::line(&continuation.launch.cwd);
                output::aside(&format!("Going on in the new lane, in {folder}\n"));
            }
            let accepted = offer.filter(|offer| output::confirm(&text::line(&offer.question)));
            return become_agent(accepted.map_or(&continuation.launch, |offer| &offer.launch));
        }
        if let Some(offer) = offer {
            let (question, command) = (text::line(&offer.question), draw::launch(&offer.launch));
            output::aside(&format!("{question}\n  {command}\nOtherwise:\n"));
        }
    }
    invocation.print(&continuation, |continuation| draw::launch(&continuation.launch) + "\n")
}
