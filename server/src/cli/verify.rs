//! `turnback verify`

use turnback_engine::error::Result;
use turnback_protocol::{Verification, VerifyParams, methods};

use super::style::Style;
use super::text::table;
use super::{Exit, Invocation};

#[derive(clap::Args)]
pub struct Arguments {
    /// A seal that an earlier check printed, which the ledger must still lead through
    #[arg(long)]
    seal: Option<String>,
}

pub fn run(Arguments { seal }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let params = VerifyParams { folder: invocation.folder()?, seal };
    let verification = invocation.request::<methods::Verify>(params)?;
    invocation.print(&verification, draw)?;
    Ok(if verification.fault.is_none() { Exit::Done } else { Exit::Failed })
}

fn draw(verification: &Verification) -> String {
    let Verification { message, fault, public_key, seal, .. } = verification;
    if fault.is_some() {
        return Style::Bad.lines(message)
            + "Keep a copy of the store, and compare it with a backup.\n";
    }
    let seal = seal.iter().map(|seal| ["Seal".into(), seal.clone()]);
    Style::Good.lines(message) + &table("", seal.chain([["Key".into(), public_key.clone()]]))
}
