//! `turnback checkpoint`

use turnback_engine::error::Result;
use turnback_protocol::{MarkParams, methods};

use super::{Exit, Invocation, draw, text};

#[derive(clap::Args)]
pub struct Arguments {
    /// What to call it in the timeline
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
}

pub fn run(Arguments { message }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let (folder, session) = (invocation.folder()?, invocation.chosen_session(None)?);
    let mark = invocation.request::<methods::Mark>(MarkParams { folder, session, message })?;
    invocation.print(&mark, |mark| {
        format!("Made checkpoint {}\n{}", text::line(&mark.id), draw::gaps(&mark.gaps))
    })
}
