//! `turnback status`

use turnback_engine::error::Result;
use turnback_protocol::{FolderParams, Status, methods};

use super::style::Style;
use super::text::{local_time, table};
use super::{Exit, Invocation, draw};

pub fn run(invocation: &Invocation) -> Result<Exit> {
    let params = FolderParams { folder: invocation.folder()? };
    let status = invocation.request::<methods::Status>(params)?;
    invocation.print(&status, draw)
}

fn draw(status: &Status) -> String {
    let size = match status.store_bytes {
        0 => "nothing recorded yet".into(),
        bytes => turnback_engine::words::bytes(bytes),
    };
    let facts = [
        ("Folder", status.lane.clone()),
        ("Protected", status.protection.clone()),
        ("Watcher", status.watcher_message.clone()),
        ("Store", format!("{} ({size})", status.store)),
        ("Daemon", format!("version {}, process {}", status.version, status.pid)),
        ("Log", status.log.clone()),
    ];
    let mut text = table("", facts.map(|(name, value)| [Style::Faint.on(name), value.into()]));
    text += &format!("\n{}", draw::agents(&status.agents));
    if !status.unprotected.is_empty() {
        let rows = status
            .unprotected
            .iter()
            .map(|it| [it.path.clone().unwrap_or_default(), it.reason.clone()]);
        text += &format!("\n{}\n{}", Style::Heading.on("Not protected:"), table("  ", rows));
    }
    if !status.gaps.is_empty() {
        text += &format!("\n{}\n{}", Style::Warning.on("Not captured:"), draw::gaps(&status.gaps));
    }
    if !status.problems.is_empty() {
        let rows =
            status.problems.iter().map(|each| [local_time(&each.time), each.message.clone()]);
        text += &format!("\n{}\n{}", Style::Bad.on("Problems:"), table("  ", rows));
    }
    text
}
