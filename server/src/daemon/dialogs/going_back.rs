//! Going back, in any form: what stands in the way, the preview, the write, and what follows it.
//!
//! Only a preview that the person has seen is ever applied.

use std::path::Path;
use std::time::{Duration, Instant};

use turnback_engine::error::{Error, ErrorCode, Result};
use turnback_engine::timeline::Target;
use turnback_engine::words::count;
use turnback_feed::{local_now, start_of};
use turnback_protocol::{
    ApplyParams, Button, Dialog, Field, Form, GoBack, NoticeLevel, Outcome, Paste, Preview,
    SessionParams, methods,
};

use super::checklist::{self, Groups};
use super::parts::*;
use super::{Flow, Step, hunks};

const STALE: &str =
    "Files changed after the last preview, so nothing was written. This is the new one.";

/// An IDE's windows share their documents, and each reports a save in its own time.
const SAVE_DELAY: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(20);

pub fn begin(flow: &Flow, form: Form) -> Result<Dialog> {
    preview(flow, request(flow, form), &[])
}

pub fn begin_before(flow: &Flow) -> Result<Dialog> {
    preview(flow, GoBack { before: true, ..request(flow, Form::Rollback) }, &[])
}

pub fn undo_last_run(flow: &Flow) -> Result<Dialog> {
    let last = GoBack { checkpoint: Some(Target::LAST.into()), ..request(flow, Form::Rollback) };
    preview(flow, GoBack { before: true, ..last }, &[])
}

pub fn ask_time() -> Dialog {
    let prompt = "What every agent has changed since then is undone. Your own edits stay.";
    let field = line("time", "Time", prompt, "10m, 14:30, yesterday 9:00 or 2026-03-01 14:30");
    let field = Field { required: Some("Give a time.".into()), ..field };
    form("Go Back to a Time", vec![field], "Preview", Step::GoToTime)
}

pub fn go_to_time(flow: &Flow) -> Result<Dialog> {
    let time = start_of(&flow.required("time")?, &local_now(flow.params.time_zone.as_deref())?)?;
    preview(flow, GoBack { checkpoint: Some(time), ..request(flow, Form::Rollback) }, &[])
}

fn request(flow: &Flow, form: Form) -> GoBack {
    let params = flow.params.clone();
    GoBack {
        folder: params.folder,
        form,
        session: params.session,
        lane: params.lane.filter(|_| matches!(form, Form::Revert | Form::Land)),
        checkpoint: params.checkpoint,
        before: params.before.unwrap_or_default(),
        paths: params.path.into_iter().collect(),
        hunks: params.hunks.unwrap_or_default(),
        ..GoBack::default()
    }
}

/// `saved` are the files that the editor has just been asked to save.
pub fn preview(flow: &Flow, request: GoBack, saved: &[String]) -> Result<Dialog> {
    let editors = &flow.request.engine().editors;
    let is_unsaved = |file: &String| !editors.with_unsaved(Path::new(file)).is_empty();
    let deadline = Instant::now() + SAVE_DELAY;
    while saved.iter().any(is_unsaved) && Instant::now() < deadline {
        std::thread::sleep(POLL);
    }
    match flow.read::<methods::Preview>("Making the preview", request.clone()) {
        Ok(preview) if !preview.unsaved.is_empty() => ask_to_save(flow, request, preview, saved),
        Ok(preview) if request.form == Form::Hunks => {
            if let Some(params) = hunks::step_without_preview(&request, &preview) {
                return apply(flow, params);
            }
            let question = hunks::ask_about_edits(&request, &preview);
            Ok(question.unwrap_or_else(|| checklist::ask(request, &preview, "", Groups::new())))
        }
        Ok(preview) => Ok(checklist::ask(request, &preview, "", Groups::new())),
        Err(error) => recover(flow, request, error),
    }
}

pub fn apply(flow: &Flow, params: ApplyParams) -> Result<Dialog> {
    let request = params.request.clone();
    match flow.write::<methods::Apply>("Changing your files", params) {
        Ok(outcome) => Ok(conclude(flow, outcome)),
        Err(error) => recover(flow, request, error),
    }
}

/// The question that gets past a refusal, if there is one.
fn recover(flow: &Flow, request: GoBack, error: Error) -> Result<Dialog> {
    match (error.code, &error.preview) {
        (ErrorCode::StalePreview, Some(new)) => {
            Ok(checklist::ask(request, new, STALE, Groups::new()))
        }
        (ErrorCode::UnsavedBuffers, _) => preview(flow, request, &[]),
        (ErrorCode::RunActive, _) => {
            Ok(ask_whether_stopped(&sentence(&error.message), error.session, Some(request)))
        }
        _ => Err(error),
    }
}

fn ask_to_save(flow: &Flow, request: GoBack, preview: Preview, saved: &[String]) -> Result<Dialog> {
    let name = |file: &String| {
        let file = Path::new(file);
        file.strip_prefix(&request.folder).unwrap_or(file).display().to_string()
    };
    let refuse = |message, hint| Err(Error::new(ErrorCode::UnsavedBuffers, message, hint));
    let (editors, caller) = (&flow.request.engine().editors, flow.request.caller.id);
    let is_here = |file: &String| editors.with_unsaved(Path::new(file)).contains(&caller);
    let (here, elsewhere): (Vec<_>, Vec<_>) = preview.unsaved.into_iter().partition(is_here);
    if !elsewhere.is_empty() {
        let names = joined(", ", elsewhere.iter().map(name));
        return refuse(format!("Another editor has unsaved edits in {names}"), "Save them first.");
    }
    if let Some(file) = here.iter().find(|file| saved.contains(file)) {
        let message = format!("Could not save {}, so nothing was changed", name(file));
        return refuse(message, "Save or revert it, and try again.");
    }

    let title = format!("Save {} first?", count(here.len(), "file"));
    let why = "These have unsaved edits. Once they are saved, the preview takes them into account.";
    let detail = paragraphs([why.into(), bullets(here.iter().map(name))]);
    let next = Step::PreviewSaved { request, saved: here.clone() };
    let mut question = question(&title, &detail, "Save and Preview", next);
    question.buttons[0].save = here;
    Ok(asking(question))
}

pub fn ask_whether_stopped(reason: &str, session: Option<String>, then: Option<GoBack>) -> Dialog {
    let advice = "Stop the agent or let it finish. If it has stopped and Turnback did not notice, say so here.";
    let detail = paragraphs([reason.into(), advice.into()]);
    let next = Step::EndRun { session, then };
    confirm("Has the agent stopped?", &detail, "The Agent Has Stopped", next)
}

pub fn end_run(flow: &Flow, session: Option<String>, then: Option<GoBack>) -> Result<Dialog> {
    flow.call::<methods::EndRun>(SessionParams { folder: flow.folder(), session })?;
    then.map_or(Ok(Dialog::default()), |request| preview(flow, request, &[]))
}

fn conclude(flow: &Flow, outcome: Outcome) -> Dialog {
    let Preview { session, partial, lane, files, .. } = &outcome.plan;
    let written = files.iter().filter(|file| file.verdict.writes());
    let written =
        written.map(|it| Path::new(lane).join(&it.change.path).display().to_string()).collect();
    let mut buttons = Vec::new();
    if let Some(prompt) = outcome.undone_prompt {
        buttons.push(button("Edit Undone Prompt", show(paste(session, prompt))));
    }
    if outcome.redoable {
        buttons.push(redo_button(flow, session, outcome.checkpoint));
    }
    let level = if *partial { NoticeLevel::Warning } else { NoticeLevel::Information };
    let tab = outcome.launch.map(|launch| resuming(session, launch));
    Dialog { tab, written, ..notify(level, &outcome.notice, buttons) }
}

pub fn redo_button(flow: &Flow, session: &str, checkpoint: Option<String>) -> Button {
    let session = Some(session.into());
    button("Undo This", Step::Preview(GoBack { session, checkpoint, ..request(flow, Form::Redo) }))
}

fn paste(session: &str, prompt: String) -> Dialog {
    // In a bracketed paste a line break is not Enter. A control character could end it early.
    let text = prompt.replace(|it: char| it.is_control() && !matches!(it, '\n' | '\t'), "");
    let copied = inform("The session has no open tab, so the prompt was copied to the clipboard.");
    let paste = Paste {
        session: session.into(),
        keys: format!("\x1b[200~{text}\x1b[201~"),
        otherwise: show(Dialog { copy: Some(prompt), ..copied }).into(),
    };
    Dialog { paste: Some(paste), ..Dialog::default() }
}
