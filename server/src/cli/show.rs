//! `turnback show`

use base64::prelude::{BASE64_STANDARD, Engine};
use turnback_engine::error::{Context, ErrorCode, Result};
use turnback_engine::timeline::{Target, Version};
use turnback_protocol::{CheckpointParams, Detail, FileAtParams, TranscriptParams, methods};

use super::style::Style;
use super::text::{block, count, line, local_time, table};
use super::{Exit, Invocation, draw, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// A checkpoint, a run, a version, or CHECKPOINT:PATH for a file as it was then
    checkpoint: String,
}

pub fn run(Arguments { checkpoint }: Arguments, invocation: &Invocation) -> Result<Exit> {
    // A colon may also be part of a name, of an agent's id of a call, or of the path.
    let has_prefix = checkpoint.starts_with("run:") || Version::is_id(&checkpoint);
    let mut first_error = None;
    for (at, _) in checkpoint.match_indices(':').skip(usize::from(has_prefix)) {
        match show_file(&checkpoint[..at], Some(&checkpoint[at + 1..]), invocation) {
            Err(error) if error.code == ErrorCode::NotFound => {
                first_error = first_error.or(Some(error))
            }
            shown => return shown,
        }
    }
    let whole = match Version::is_id(&checkpoint) {
        true => show_file(&checkpoint, None, invocation),
        false => show_checkpoint(checkpoint, invocation),
    };
    whole.map_err(|error| first_error.unwrap_or(error))
}

fn show_checkpoint(checkpoint: String, invocation: &Invocation) -> Result<Exit> {
    let (folder, session) = (invocation.folder()?, invocation.session_of([&checkpoint])?);
    let is_run = checkpoint.starts_with("run:") || checkpoint == Target::LAST;
    let params = CheckpointParams { folder: folder.clone(), session, checkpoint };
    let detail = invocation.request::<methods::Show>(params)?;
    if !is_run || invocation.json {
        return invocation.page(&detail, draw);
    }
    let checkpoint = Some(format!("run:{}", detail.run));
    let params = TranscriptParams { folder, session: detail.session, checkpoint, time_zone: None };
    invocation.page(&invocation.request::<methods::Transcript>(params)?, |run| draw_run(&run.text))
}

/// Recorded text is indented there, so it is never taken for a heading.
fn draw_run(text: &str) -> String {
    let styled = |line: &str| match line.starts_with(['━', '─']) {
        true => format!("{}\n", Style::Heading.on(line)),
        false => format!("{line}\n"),
    };
    block(text).lines().map(styled).collect()
}

/// Byte for byte, unless a terminal is to show it.
fn show_file(checkpoint: &str, path: Option<&str>, invocation: &Invocation) -> Result<Exit> {
    let checkpoint = checkpoint.to_owned();
    let (folder, session) = (invocation.folder()?, invocation.session_of([&checkpoint])?);
    let path = invocation.paths(&Vec::from_iter(path.map(Into::into)))?.pop();
    let file = invocation.request::<methods::FileAt>(FileAtParams {
        folder,
        session,
        checkpoint,
        path,
    })?;
    let bytes = BASE64_STANDARD.decode(&file.base64).could_not(|| "read the daemon's answer")?;
    if !invocation.json && !output::is_terminal() {
        return output::print_bytes(&bytes).map(|()| Exit::Done);
    }
    invocation.page(&file, |file| match file.binary {
        true => format!(
            "{} is not text. Send its {} bytes to a file with >.\n",
            line(&file.path),
            bytes.len()
        ),
        false => block(&String::from_utf8_lossy(&bytes).replace("\r\n", "\n")),
    })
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
