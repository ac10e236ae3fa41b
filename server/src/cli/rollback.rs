//! `turnback rollback`

use turnback_engine::error::Result;
use turnback_engine::timeline::Target;
use turnback_feed::{local_now, start_of};
use turnback_protocol::{Form, GoBack, Scope};

use super::{Exit, Invocation, going_back, timeline};

#[derive(clap::Args)]
pub struct Arguments {
    /// The point to go back to: just after this checkpoint [default: before the newest run that changed files]
    checkpoint: Option<String>,
    /// Undo what every agent has changed since this time, such as 10m, 14:30 or 2026-03-01
    #[arg(long, value_name = "TIME", conflicts_with_all = ["checkpoint", "before", "chat_only"])]
    to: Option<String>,
    /// Pick the point from the timeline
    #[arg(long, short, conflicts_with_all = ["checkpoint", "to", "before"])]
    interactive: bool,
    /// Go to just before it
    #[arg(long)]
    before: bool,
    /// Put every captured path back, whoever changed it
    #[arg(long)]
    exact: bool,
    /// Leave the conversation as it is
    #[arg(long)]
    files_only: bool,
    /// Leave the files as they are
    #[arg(long, conflicts_with_all = ["files_only", "paths", "patch"])]
    chat_only: bool,
    #[command(flatten)]
    options: going_back::Options,
}

pub fn run(arguments: Arguments, invocation: &Invocation) -> Result<Exit> {
    let Arguments { checkpoint, to, interactive, before, exact, files_only, chat_only, options } =
        arguments;
    let (checkpoint, before, session) = match (checkpoint, to) {
        (Some(checkpoint), _) => (checkpoint, before, None),
        (_, Some(time)) => (start_of(&time, &local_now(None)?)?, false, None),
        _ if interactive => {
            timeline::pick(invocation).map(|(session, it)| (it, true, Some(session)))?
        }
        _ => (Target::LAST.into(), true, None),
    };
    let form = if exact { Form::Exact } else { Form::Rollback };
    let scope = match (files_only, chat_only) {
        (true, _) => Scope::FilesOnly,
        (_, true) => Scope::ChatOnly,
        _ => Scope::Both,
    };
    let point =
        GoBack { form, session, checkpoint: Some(checkpoint), before, scope, ..GoBack::default() };
    going_back::run(point, &options, invocation)
}
