//! What `rollback`, `revert` and `redo` share: preview, ask, apply.
//!
//! Only a plan that the person has seen, or waived with `--yes`, is ever applied.

use std::path::PathBuf;

use turnback_engine::error::{Error, ErrorCode, Result};
use turnback_protocol::{ApplyParams, Form, GoBack, Outcome, Preview, methods};

use super::{Exit, Invocation, draw, mergetool, output, patch, text};
use crate::client::Client;

#[derive(clap::Args)]
pub struct Options {
    /// Ask about each hunk, where y undoes it. The conversation and git stay as they are
    #[arg(long, short, conflicts_with_all = ["markers", "mergetool", "overwrite"])]
    patch: bool,
    /// Print the diff with the preview
    #[arg(long)]
    diff: bool,
    /// Where lines conflict, write the old ones over them
    #[arg(long)]
    overwrite: bool,
    /// Where lines conflict, write both between conflict markers
    #[arg(long, conflicts_with = "overwrite")]
    markers: bool,
    /// Settle conflicting lines in your git mergetool
    #[arg(long, conflicts_with_all = ["markers", "overwrite"])]
    mergetool: bool,
    /// Also undo a path that would be kept
    #[arg(long, value_name = "PATH")]
    include: Vec<PathBuf>,
    /// Leave a path as it is
    #[arg(long, value_name = "PATH")]
    exclude: Vec<PathBuf>,
    /// Leave branches, stashes, the index and all else in git as they are
    #[arg(long)]
    keep_git: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Stop after the preview
    #[arg(long)]
    dry_run: bool,
    /// Only these files and folders
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

/// `point` has the form and where to go, and the options give the rest.
pub fn run(point: GoBack, options: &Options, invocation: &Invocation) -> Result<Exit> {
    let mut request = GoBack {
        folder: invocation.folder()?,
        session: match point.form {
            _ if point.session.is_some() => point.session.clone(),
            Form::Redo => invocation.session.clone(),
            _ => invocation.session_of(&point.checkpoint)?,
        },
        caller: invocation.calling_session()?,
        paths: invocation.paths(&options.paths)?,
        exclude: invocation.paths(&options.exclude)?,
        include: invocation.paths(&options.include)?,
        overwrite: if options.overwrite { vec![".".into()] } else { Vec::new() },
        keep_git: options.keep_git,
        diff: options.diff,
        markers: options.markers,
        ..point
    };
    let mut client = invocation.connect()?;
    let mut preview = client.request::<methods::Preview>(request.clone())?;
    // The answers about the hunks are the confirmation.
    let mut is_confirmed = options.yes;
    if options.patch && preview.unsaved.is_empty() {
        (preview, is_confirmed) = (patch::choose(&mut client, &mut request)?, true);
    } else if options.mergetool && preview.unsaved.is_empty() {
        preview = mergetool::settle(&mut client, &mut request, preview)?;
    }
    loop {
        let asks = !is_confirmed && !options.dry_run && preview.effective;
        if !invocation.json {
            output::print(&draw::preview(&preview))?;
        } else if asks {
            output::aside(&draw::preview(&preview));
        }
        if !preview.unsaved.is_empty() {
            return Err(unsaved(preview));
        }
        if options.dry_run {
            invocation.print(&preview, |_| "Dry run: nothing was changed.\n".into())?;
            return Ok(exit(&preview));
        }
        if asks {
            preview = confirm(&mut client, &request, preview)?;
        }

        let params = ApplyParams { request: request.clone(), preview: preview.id };
        preview = match client.request::<methods::Apply>(params) {
            Ok(outcome) => {
                // Files have been written, so no failure may now claim that nothing changed.
                let _ = invocation.print(&outcome, draw_outcome);
                return Ok(exit(&outcome.plan));
            }
            Err(Error { code: ErrorCode::StalePreview, preview: Some(new), message, .. })
                if !is_confirmed =>
            {
                output::aside(&format!("\n{}\n", text::block(&message)));
                *new
            }
            Err(error) => return Err(error),
        };
    }
}

/// Returns the preview that the person has agreed to.
fn confirm(client: &mut Client, request: &GoBack, mut preview: Preview) -> Result<Preview> {
    loop {
        let answer = output::ask("Go ahead? [y/N, or d for the diff]").unwrap_or_default();
        if output::is_yes(&answer) {
            return Ok(preview);
        }
        if !matches!(answer.as_str(), "d" | "diff") {
            return Err(output::not_confirmed());
        }
        let shown = client.request::<methods::Preview>(GoBack { diff: true, ..request.clone() })?;
        let patch = || match shown.diff.as_deref() {
            None | Some("") => "No file's text would change.\n".into(),
            Some(diff) => draw::patch(diff),
        };
        output::aside(&if shown.id == preview.id { patch() } else { draw::preview(&shown) });
        preview = shown;
    }
}

fn unsaved(preview: Preview) -> Error {
    let message = format!("An editor has unsaved edits in {}", preview.unsaved.join(", "));
    let error = Error::new(ErrorCode::UnsavedBuffers, message, "Save them, then try again.");
    Error { preview: Some(Box::new(preview)), ..error }
}

fn exit(plan: &Preview) -> Exit {
    if plan.partial { Exit::Partial } else { Exit::Done }
}

fn draw_outcome(outcome: &Outcome) -> String {
    let mut text = format!("\n{}", text::block(&outcome.message));
    if let Some(prompt) = &outcome.undone_prompt {
        text += "The prompt that was undone:\n";
        text.extend(text::block(prompt).lines().map(|line| format!("  > {line}\n")));
    }
    if let Some(launch) = &outcome.launch {
        text += &format!("To resume the conversation from there:\n  {}\n", draw::launch(launch));
    }
    text
}
