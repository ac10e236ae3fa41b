//! `turnback redo`

use turnback_protocol::Form;

use super::{Exit, Invocation, going_back};
use crate::error::Result;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    options: going_back::Options,
}

pub fn run(Arguments { options }: Arguments, invocation: &Invocation) -> Result<Exit> {
    going_back::run(options.request(Form::Redo, invocation)?, &options, invocation)
}
