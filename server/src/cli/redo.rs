//! `turnback redo`

use turnback_engine::error::Result;
use turnback_protocol::{Form, GoBack};

use super::{Exit, Invocation, going_back};

#[derive(clap::Args)]
pub struct Arguments {
    /// The rollback or revert to undo, if not the newest
    checkpoint: Option<String>,
    #[command(flatten)]
    options: going_back::Options,
}

pub fn run(Arguments { checkpoint, options }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let request = options.request(Form::Redo, invocation)?;
    going_back::run(GoBack { checkpoint, ..request }, &options, invocation)
}
