//! `turnback undo`

use turnback_engine::error::Result;
use turnback_protocol::Form;

use super::going_back::{self, Options};
use super::{Exit, Invocation};

pub fn run(options: &Options, invocation: &Invocation) -> Result<Exit> {
    going_back::run(options.request(Form::Undo, invocation)?, options, invocation)
}
