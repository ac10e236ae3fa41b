//! `turnback lsp`

use super::{Exit, report};
use crate::client::bridge;

#[derive(clap::Args)]
pub struct Arguments {
    /// Language clients pass this by convention. There is no other transport.
    #[arg(long, hide = true)]
    stdio: bool,
}

/// LSP asks for exit code 0 after `shutdown`, and 1 without it.
pub fn run() -> Exit {
    match bridge::run() {
        Ok(true) => Exit::Done,
        Ok(false) => Exit::Failed,
        Err(error) => report(&error, false),
    }
}
