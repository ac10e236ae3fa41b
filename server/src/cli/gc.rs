//! `turnback gc`

use turnback_engine::error::Result;
use turnback_engine::words::bytes;
use turnback_protocol::{GcParams, Space, SpaceUse, methods};

use super::style::Style;
use super::text::{block, table};
use super::{Exit, Invocation};

#[derive(clap::Args)]
pub struct Arguments {
    /// Only show what takes space, and what would go
    #[arg(long)]
    dry_run: bool,
}

pub fn run(Arguments { dry_run }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let params = GcParams { folder: invocation.folder()?, dry_run };
    let space = invocation.request::<methods::Gc>(params)?;
    invocation.print(&space, |space| draw(space, if dry_run { "Would go" } else { "Removed" }))
}

fn draw(space: &Space, going: &str) -> String {
    let list = |title: &str, parts: &[SpaceUse]| {
        if parts.is_empty() {
            return String::new();
        }
        let rows = parts.iter().map(|part| [bytes(part.bytes), part.label.clone()]);
        format!("{}\n{}", Style::Heading.on(&format!("{title}:")), table("  ", rows))
    };
    list("Kept", &space.uses) + &list(going, &space.freed) + &block(&space.message)
}
