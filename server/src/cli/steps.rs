//! `turnback steps`

use turnback_engine::error::Result;
use turnback_protocol::{FolderParams, Steps, methods};

use super::{Exit, Invocation, draw};

pub fn run(invocation: &Invocation) -> Result<Exit> {
    let steps =
        invocation.request::<methods::Steps>(FolderParams { folder: invocation.folder()? })?;
    invocation.page(&steps, |Steps { since, steps }| {
        let since =
            since.as_ref().map_or("recording began".into(), |commit| draw::row(&commit.row));
        match steps.is_empty() {
            true => format!("No call has changed a file since {since}\n"),
            false => format!("Since {since}\n{}", draw::checkpoints(steps)),
        }
    })
}
