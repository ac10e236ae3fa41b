//! `turnback rollback`

use turnback_engine::error::Result;
use turnback_protocol::{Form, GoBack, Scope};

use super::{Exit, Invocation, going_back};

#[derive(clap::Args)]
pub struct Arguments {
    /// The point to go back to: just after this checkpoint
    checkpoint: String,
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
    #[arg(long, conflicts_with_all = ["files_only", "paths"])]
    chat_only: bool,
    #[command(flatten)]
    options: going_back::Options,
}

pub fn run(arguments: Arguments, invocation: &Invocation) -> Result<Exit> {
    let Arguments { checkpoint, before, exact, files_only, chat_only, options } = arguments;
    let form = if exact { Form::Exact } else { Form::Rollback };
    let scope = match (files_only, chat_only) {
        (true, _) => Scope::FilesOnly,
        (_, true) => Scope::ChatOnly,
        _ => Scope::Both,
    };
    let point = GoBack { form, checkpoint: Some(checkpoint), before, scope, ..GoBack::default() };
    going_back::run(point, &options, invocation)
}
