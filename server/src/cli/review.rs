//! `turnback review`

use std::path::{Path, PathBuf};

use turnback_engine::error::{ErrorCode, Result};
use turnback_protocol::{
    ApplyParams, Form, GoBack, KeepParams, Review, ReviewParams, ReviewedFile, ReviewedHunk,
    methods,
};

use super::style::Style;
use super::text::{block, count, line};
use super::{Exit, Invocation, draw, output};
use crate::client::Client;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only print the hunks (implied by --json)
    #[arg(long)]
    list: bool,
    /// Keep them all, without asking
    #[arg(long, conflicts_with = "list")]
    keep_all: bool,
    /// Only these files and folders
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

const CHOICES: &[(char, &str)] = &[
    ('k', "keep this hunk"),
    ('u', "undo it"),
    ('s', "skip it for now"),
    ('a', "keep it and the rest of the file"),
    ('q', "stop here"),
];

pub fn run(
    Arguments { list, keep_all, paths }: Arguments,
    invocation: &Invocation,
) -> Result<Exit> {
    let (folder, paths) = (invocation.folder()?, invocation.paths(&paths)?);
    let mut client = invocation.connect()?;
    let params = ReviewParams { folder: folder.clone(), patch: true, ..ReviewParams::default() };
    let read = |client: &mut Client| -> Result<Review> {
        let mut review = client.request::<methods::Review>(params.clone())?;
        if !paths.is_empty() {
            review
                .files
                .retain(|file| paths.iter().any(|path| Path::new(&file.file).starts_with(path)));
            review.summary =
                format!("{} in the named files", count(hunks(&review).count(), "hunk"));
        }
        Ok(review)
    };
    let review = read(&mut client)?;
    if review.files.is_empty() {
        super::diff::require_existing(&paths)?;
    }
    if review.files.is_empty() || list || (invocation.json && !keep_all) {
        return invocation.page(&review, draw_all);
    }
    if keep_all {
        keep(&mut client, &folder, hunks(&review).map(|(_, hunk)| hunk.id.clone()).collect())?;
        return invocation.print(&review, |review| format!("Kept {}.\n", review.summary));
    }

    let (total, mut kept, mut undone, mut kept_file) = (hunks(&review).count(), 0, 0, None);
    for (at, (file, hunk)) in hunks(&review).enumerate() {
        let answer = if kept_file == Some(&file.path) {
            'k'
        } else {
            output::aside(&draw_hunk(file, hunk));
            output::choose(&format!("({}/{total}) Keep, undo or skip?", at + 1), CHOICES)
        };
        kept_file = if answer == 'a' { Some(&file.path) } else { kept_file };
        let done = match answer {
            'k' | 'a' => keep(&mut client, &folder, vec![hunk.id.clone()]).map(|()| kept += 1),
            'u' => {
                undo(&mut client, &folder, hunk).map(|is_undone| undone += usize::from(is_undone))
            }
            's' => Ok(()),
            _ => break,
        };
        match done {
            Err(error)
                if matches!(
                    error.code,
                    ErrorCode::NotFound | ErrorCode::BadInput | ErrorCode::UnsavedBuffers
                ) =>
            {
                output::aside(&block(&format!("{}. {}", error.message, error.hint)));
            }
            done => done?,
        }
    }
    let redo =
        if undone > 0 { " `turnback redo` brings back the last that was undone." } else { "" };
    let left = hunks(&read(&mut client)?).count();
    output::print(&format!("\n{kept} kept, {undone} undone, {left} left to review.{redo}\n"))?;
    Ok(Exit::Done)
}

fn hunks(review: &Review) -> impl Iterator<Item = (&ReviewedFile, &ReviewedHunk)> {
    review.files.iter().flat_map(|file| file.hunks.iter().map(move |hunk| (file, hunk)))
}

fn keep(client: &mut Client, folder: &str, hunks: Vec<String>) -> Result<()> {
    let params = KeepParams { folder: folder.into(), hunks, ..KeepParams::default() };
    client.request::<methods::Keep>(params).map(drop)
}

/// Returns whether it did.
fn undo(client: &mut Client, folder: &str, hunk: &ReviewedHunk) -> Result<bool> {
    if hunk.edited
        && !output::confirm(
            "It has been edited since, and those edits would go with it. Undo it anyway?",
        )
    {
        return Ok(false);
    }
    let request = GoBack {
        folder: folder.into(),
        form: Form::Hunks,
        hunks: vec![hunk.id.clone()],
        overwrite: Vec::from_iter(hunk.edited.then(|| ".".into())),
        ..GoBack::default()
    };
    let preview = client.request::<methods::Preview>(request.clone())?;
    if preview.partial {
        output::aside(&draw::preview(&preview));
        return Ok(false);
    }
    output::aside(&draw::notes(&preview.notes));
    client.request::<methods::Apply>(ApplyParams { request, preview: preview.id }).map(|_| true)
}

fn draw_hunk(file: &ReviewedFile, hunk: &ReviewedHunk) -> String {
    let heading = Style::Heading.on(&file.path) + draw::described(&hunk.description);
    format!("\n{heading}\n{}", draw::patch(hunk.patch.as_deref().unwrap_or_default()))
}

fn draw_all(review: &Review) -> String {
    let drawn = String::from_iter(hunks(review).map(|(file, hunk)| draw_hunk(file, hunk)));
    format!("{}.\n{drawn}", line(&review.summary))
}
