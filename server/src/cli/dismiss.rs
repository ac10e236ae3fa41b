//! `turnback dismiss`

use turnback_engine::error::Result;
use turnback_protocol::{DismissParams, methods};

use super::{Exit, Invocation};

#[derive(clap::Args)]
pub struct Arguments {
    /// An id from `turnback history --type conflict`
    event: String,
}

pub fn run(Arguments { event }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let params = DismissParams { folder: invocation.folder()?, event };
    let done = invocation.request::<methods::DismissConflict>(params)?;
    invocation
        .print(&done, |_| "Dismissed. It is reported again if another file conflicts.\n".into())
}
