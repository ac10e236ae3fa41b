//! `turnback restore`

use turnback_engine::error::Result;
use turnback_protocol::{Form, GoBack};

use super::{Exit, Invocation, going_back};

#[derive(clap::Args)]
pub struct Arguments {
    /// An id from `turnback versions`
    version: String,
    #[command(flatten)]
    options: going_back::Options,
}

pub fn run(Arguments { version, options }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let point = GoBack { form: Form::Restore, checkpoint: Some(version), ..GoBack::default() };
    going_back::run(point, &options, invocation)
}
