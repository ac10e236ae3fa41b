//! `turnback revert`

use turnback_engine::error::Result;
use turnback_protocol::{Form, GoBack};

use super::{Exit, Invocation, going_back};

#[derive(clap::Args)]
pub struct Arguments {
    /// The call or run to undo
    checkpoint: String,
    #[command(flatten)]
    options: going_back::Options,
}

pub fn run(Arguments { checkpoint, options }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let point = GoBack { form: Form::Revert, checkpoint: Some(checkpoint), ..GoBack::default() };
    going_back::run(point, &options, invocation)
}
