//! `turnback show`

use turnback_engine::error::Result;
use turnback_protocol::{CheckpointParams, Detail, methods};

use super::style::Style;
use super::text::{block, count, line, local_time, table};
use super::{Exit, Invocation, draw};

#[derive(clap::Args)]
pub struct Arguments {
    /// The checkpoint to show
    checkpoint: String,
}

pub fn run(Arguments { checkpoint }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let (folder, session) = (invocation.folder()?, invocation.session_of([&checkpoint])?);
    let params = CheckpointParams { folder, session, checkpoint };
    invocation.page(&invocation.request::<methods::Show>(params)?, draw)
}

fn draw(detail: &Detail) -> String {
    let checkpoint = &detail.checkpoint;
    let facts = [
        ("Checkpoint", Some(checkpoint.id.clone())),
        ("Session", Some(format!("{}, run {}", detail.session, detail.run))),
        ("Time", Some(local_time(&checkpoint.time))),
        ("Commit", detail.commit.as_ref().map(|commit| commit.sha.clone())),
        ("Tool", checkpoint.tool.clone()),
        ("Call", checkpoint.native_id.clone()),
        ("Status", checkpoint.status.map(|status| format!("{status:?}").to_lowercase())),
    ];
    let facts =
        facts.into_iter().filter_map(|(name, value)| Some([Style::Faint.on(name), value?.into()]));
    let mut text = format!("{}\n\n{}", draw::row(&checkpoint.row), table("", facts));

    let mut files = draw::files(&checkpoint.files);
    if let more @ 1.. = (checkpoint.diff.files as usize).saturating_sub(checkpoint.files.len()) {
        let (more, id) = (count(more, "more file"), line(&checkpoint.id));
        files += &format!("  and {more}: turnback diff {id}\n");
    }
    let sections = [
        ("Files", files),
        ("Steps", draw::checkpoints(detail.commit.as_ref().map_or(&[], |commit| &commit.steps))),
        ("Cannot be undone", draw::gaps(&checkpoint.gaps)),
        ("Input", block(detail.input.as_deref().unwrap_or_default())),
        (if detail.input.is_some() { "Output" } else { "Text" }, block(&detail.output)),
    ];
    for (title, body) in sections.iter().filter(|(_, body)| !body.is_empty()) {
        text += &format!("\n{}\n{body}", Style::Heading.on(&format!("{title}:")));
    }
    text
}
