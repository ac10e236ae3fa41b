//! `turnback diff`

use turnback_engine::error::Result;
use turnback_protocol::{Diff, DiffParams, methods};

use super::style::Style;
use super::{Exit, Invocation, draw};

#[derive(clap::Args)]
pub struct Arguments {
    /// A call or run. Alone, shows what it changed
    checkpoint: String,
    /// A second checkpoint, or `now`: compare the whole folder at the two points
    other: Option<String>,
}

pub fn run(Arguments { checkpoint, other }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let (folder, session) =
        (invocation.folder()?, invocation.session_of(other.iter().chain([&checkpoint]))?);
    let params = DiffParams { folder, session, checkpoint, other, patch: true };
    invocation.page(&invocation.request::<methods::Diff>(params)?, draw)
}

fn draw(diff: &Diff) -> String {
    let title = Style::Heading.on(&diff.title);
    if diff.files.is_empty() {
        return format!("{title}\nNo file changed.\n");
    }
    format!("{title}\n{}", draw::differences(&diff.files, diff.patch.as_deref()))
}
