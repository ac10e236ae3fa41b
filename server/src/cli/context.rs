//! `turnback context`

use turnback_engine::error::Result;
use turnback_protocol::{ContextAction, ContextParams, ContextSelection, methods};

use super::launch::become_agent;
use super::style::{Style, Styled};
use super::text::{line, table};
use super::{Exit, Invocation, draw, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// Turnback's id of a session, or the agent's own [default: the calling agent's, or the latest]
    #[arg(value_name = "SESSION")]
    id: Option<String>,
    /// Leave a checkpoint or a run out
    #[arg(long, value_name = "CHECKPOINT")]
    drop: Vec<String>,
    /// Take back a checkpoint or a run that is left out
    #[arg(long, value_name = "CHECKPOINT")]
    keep: Vec<String>,
    /// Make the selection this session's context. `turnback redo` takes that back
    #[arg(long, conflicts_with = "new")]
    apply: bool,
    /// Start a new session from the selection
    #[arg(long)]
    new: bool,
    /// Print the command that starts the agent, and do not run it (implied by --json)
    #[arg(long)]
    print: bool,
}

pub fn run(arguments: Arguments, invocation: &Invocation) -> Result<Exit> {
    let Arguments { id, drop, keep, apply, new, print } = arguments;
    let action = match (apply, new) {
        (true, _) => ContextAction::Apply,
        (_, true) => ContextAction::NewSession,
        _ => ContextAction::Preview,
    };
    let (folder, session) = (invocation.folder()?, invocation.chosen_session(id)?);
    let params = ContextParams { folder, session, drop, keep, action };
    let selection = invocation.request::<methods::Context>(params)?;
    if apply && !selection.changed {
        return invocation.print(&selection, |_| {
            "That is the context already, so nothing was changed.\n".into()
        });
    }
    let Some(launch) = selection.launch.as_ref().filter(|_| !invocation.json) else {
        return invocation.page(&selection, |selection| items(selection) + &totals(selection));
    };
    output::aside(&totals(&selection));
    if new && !print {
        return become_agent(launch);
    }
    output::print(&(draw::launch(launch) + "\n"))?;
    Ok(Exit::Done)
}

fn items(selection: &ContextSelection) -> String {
    let runs = selection.runs.iter().map(|run| {
        let rows = run.items.iter().map(|item| {
            let size =
                if item.summarised { "summarised".into() } else { format!("~{}", item.tokens) };
            [
                Styled::from(if item.kept { "[x] " } else { "[ ] " }) + Style::Id.on(&item.id),
                Style::Faint.on(&size),
                if item.kept { Style::Plain } else { Style::Faint }.on(&item.label),
            ]
        });
        format!("{}\n{}\n", Style::Heading.on(&run.label), table("  ", rows))
    });
    runs.collect()
}

fn totals(selection: &ContextSelection) -> String {
    let reasons = selection.adjustments.iter().map(|adjustment| adjustment.reason.clone());
    let notes: Vec<_> = reasons.chain(selection.disabled.clone()).collect();
    format!("{}{}\n", draw::notes(&notes), line(&selection.label))
}
