//! `turnback undo`

use turnback_protocol::Form;

use super::going_back::{self, Options};
use super::{Exit, Invocation};
use crate::error::Result;

pub fn run(options: &Options, invocation: &Invocation) -> Result<Exit> {
    going_back::run(options.request(Form::Undo, invocation)?, options, invocation)
}
