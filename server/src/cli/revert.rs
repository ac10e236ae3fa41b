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
    let request = options.request(Form::Revert, invocation)?;
    let session = invocation.session_of([&checkpoint])?;
    let request = GoBack { session, checkpoint: Some(checkpoint), ..request };
    going_back::run(request, &options, invocation)
}
