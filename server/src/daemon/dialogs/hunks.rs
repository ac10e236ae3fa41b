//! Keeping and undoing hunks, which takes one click where nothing else is at stake.

use turnback_engine::error::Result;
use turnback_protocol::{
    ApplyParams, Dialog, GoBack, KeepParams, Preview, Question, Verdict, methods,
};

use super::parts::*;
use super::{Flow, Step};

pub fn keep(flow: &Flow, all: bool) -> Result<Dialog> {
    let params = flow.params.clone();
    let (folder, hunks) = (params.folder, params.hunks.unwrap_or_default());
    let (session, checkpoint) = (params.session, params.checkpoint);
    flow.call::<methods::Keep>(KeepParams { folder, hunks, session, checkpoint, all })?;
    Ok(Dialog::default())
}

/// The hunks that the person points at are their own preview. `None` if there is more to it.
pub fn step_without_preview(request: &GoBack, preview: &Preview) -> Option<ApplyParams> {
    let is_plain = request.checkpoint.is_none() && !preview.partial && preview.notes.is_empty();
    is_plain.then(|| ApplyParams { request: request.clone(), preview: preview.id.clone() })
}

/// `None` unless the only obstacle is that the hunks have been edited.
pub fn ask_about_edits(request: &GoBack, preview: &Preview) -> Option<Dialog> {
    let [file] = &preview.files[..] else { return None };
    let reason = file
        .reason
        .as_ref()
        .filter(|_| file.verdict == Verdict::Conflict && request.checkpoint.is_none())?;
    let detail = format!("In {}, {reason}. You can undo this too.", file.change.path);
    let next = Step::Preview(GoBack { overwrite: vec![".".into()], ..request.clone() });
    let question = question(&format!("{}?", preview.title), &detail, "Undo Anyway", next);
    Some(asking(Question { risky: true, ..question }))
}
